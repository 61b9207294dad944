"""Exercises to work by hand: baskets are drawn until an algorithm's trace shows its point."""

import random
from collections.abc import Callable
from typing import Any

from fim_magics.algorithms.registry import ALGORITHMS
from fim_magics.algorithms.trace.recorder import Step, Trace
from fim_magics.api import mine
from fim_magics.errors import MiningError, brief
from fim_magics.options import parsers
from fim_magics.options.command_line import flags_text

_BASKETS, _SUPPORT, _MOST_ITEMSETS = 8, 3, 15


def exercise(algorithm: str, seed: int = 0, *, retry: bool = False) -> str:
    """The text of a `%%mine` cell whose few baskets show what an algorithm is about.

    Each seed gives another. With `retry`, Toivonen's first sample fails.

    >>> exercise("apriori").startswith("%%mine -s 3")
    True
    """
    name = parsers.one_of(tuple(ALGORITHMS))(algorithm, "algorithm")
    if parsers.switch(retry, "retry") and name != "toivonen":
        raise MiningError(f"retry has a meaning only for toivonen, not for {brief(name)}.")
    dice = random.Random(f"{name} {parsers.whole(0)(seed, 'seed')}")
    # A hash function is stated for numbers.
    items = "12345" if ALGORITHMS[name].hash_tables else "abcde"
    while True:
        baskets = [sorted(dice.sample(items, dice.choice([2, 3, 3, 4]))) for _ in range(_BASKETS)]
        options = {"support": _SUPPORT, "confidence": "70%", "algorithm": name}
        options |= _own_options(name, dice) | {"explain": True}
        result = mine(baskets, **options)
        assert result.trace is not None
        has_triple = len(result.itemsets.filter(min_size=3)) > 0
        is_short = len(result.itemsets) <= _MOST_ITEMSETS and result.n_items == len(items)
        makes_its_point = _fails_once if retry else _POINTS[name]
        if has_triple and is_short and len(result.rules) and makes_its_point(result.trace):
            break
    return "\n".join([f"%%mine {flags_text(options)}", *map(", ".join, baskets)])


def _own_options(name: str, dice: random.Random) -> dict[str, Any]:
    if ALGORITHMS[name].hash_tables:
        return {"buckets": dice.choice([7, 11] if name != "multihash" else [5, 7])}
    if "sample" in ALGORITHMS[name].options:
        positions = sorted(dice.sample(range(1, _BASKETS + 1), _BASKETS // 2))
        return {"sample_baskets": ",".join(map(str, positions)), "sample_support": 2}
    return {"chunks": 2} if name == "son" else {}


def _steps(trace: Trace, kind: str) -> list[Step]:
    return [step for step in trace.steps if step.kind == kind]


def _prunes(trace: Trace) -> bool:
    return any(step.totals["pruned"] for step in _steps(trace, "level")[2:])


def _saves_and_errs(trace: Trace) -> bool:
    """A bitmap saves a pair, and lets through one that is not frequent."""
    pairs = _steps(trace, "level")[1].totals
    return bool(pairs["pruned"] and pairs["counted"] > pairs["kept"])


def _shares_and_branches(trace: Trace) -> bool:
    def branches(step: Step) -> bool:
        parents = [node["parent"] for node in step.details["nodes"]]
        return len(set(parents)) < len(parents)

    shares = any(node["count"] > 1 for node in _steps(trace, "tree")[0].details["nodes"])
    return shares and any(map(branches, _steps(trace, "conditional")))


def _backs_up(trace: Trace) -> bool:
    deeper = (step for step in _steps(trace, "intersect") if len(step.details["prefix"]) > 1)
    return any(row["count"] < _SUPPORT for step in deeper for row in step.details["tried"])


def _has_false_positive(trace: Trace) -> bool:
    return any(step.totals["removed"] for step in _steps(trace, "verify"))


def _succeeds_at_once(trace: Trace) -> bool:
    borders = _steps(trace, "border")
    return len(_steps(trace, "sample")) == len(borders) == 1 and borders[0].totals["border"] > 1


def _fails_once(trace: Trace) -> bool:
    return [step.totals["success"] for step in _steps(trace, "border")] == [False, True]


_POINTS: dict[str, Callable[[Trace], bool]] = {
    "apriori": _prunes,
    **dict.fromkeys(["pcy", "multistage", "multihash"], _saves_and_errs),
    "fpgrowth": _shares_and_branches,
    "eclat": _backs_up,
    **dict.fromkeys(["son", "sample"], _has_false_positive),
    "toivonen": _succeeds_at_once,
}
