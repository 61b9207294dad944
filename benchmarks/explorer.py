"""How soon the magic and the explorer answer, in a real kernel. Drawing in a browser is extra."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

from jupyter_client.manager import start_new_kernel

import fim_magics as fm
from benchmarks.timing import table

FIVE_BASKETS = "%%mine -s 50% -c 50%\nM N P X Z\nM A P X O\nD N P X Z\nM O C P Z\nM K I Z O"

# Just under a million rules, the most that an explorer makes unasked.
MILLION_RULES = """
import numpy as np
import fim_magics as fm

random = np.random.default_rng(0)
shares = random.uniform(0.1, 0.6, 40)
result = fm.mine([np.flatnonzero(random.random(40) < shares) for _ in range(5000)], support=110)
floor = np.sort(result.at(confidence=0.05).rules.column("confidence", ordered=False))[-990_000]
explorer = result.at(confidence=float(floor)).explore()
assert 900_000 < len(explorer.rules) <= 1_000_000
display(explorer)  # so that each move also updates what a saved notebook shows

def control(name, widget=explorer):
    if f"fim-{name}" in widget._dom_classes:
        return widget
    return next(filter(None, (control(name, c) for c in getattr(widget, "children", ()))), None)
"""

MOVES = {
    "page turn": 'control("next").click()',
    "confidence slider": "explorer.confidence = float(floor) + 0.001 * {turn}",
    "support slider": "explorer.support = 110 + {turn}",
    "lift slider": 'control("lift").value = {turn} % 2',
}
TURNS = range(1, 8)
SORT_BY_LAST_COLUMN = 'control("header").children[-1].click()'


@contextmanager
def new_kernel() -> Iterator[Any]:
    manager, client = start_new_kernel()
    try:
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def seconds(kernel: Any, code: str) -> float:
    """From sending a cell until its last output has arrived."""
    start = time.perf_counter()
    reply = kernel.execute_interactive(code, output_hook=_refuse_errors)["content"]
    elapsed = time.perf_counter() - start
    assert reply["status"] == "ok", reply
    return elapsed


def _refuse_errors(message: dict[str, Any]) -> None:
    assert message["msg_type"] != "error", message["content"]
    assert 'role="alert"' not in str(message["content"]), message["content"]


def first_sorts(kernel: Any) -> dict[str, float]:
    """Add each further measure as a column, and sort by it once: a second sort is cached."""
    seconds(kernel, 'control("pager").children[-2].click()')
    times = {}
    for at, measure in enumerate(fm.mine([["a"]]).rules.available_measures):
        if measure not in ("count", "support", "confidence", "lift"):
            toggle = f'control("columns").children[{at}].click()'
            seconds(kernel, toggle)
            times[measure] = seconds(kernel, SORT_BY_LAST_COLUMN)
            seconds(kernel, toggle)
    return times


def main() -> None:
    with new_kernel() as kernel:
        seconds(kernel, "%load_ext fim_magics")
        usual = median(seconds(kernel, FIVE_BASKETS) for _ in range(21))
        rows = [("five baskets through the magic, drawn", f"{usual * 1000:.0f} ms", "50 ms")]
        seconds(kernel, MILLION_RULES)
        sorts = first_sorts(kernel)
        worst = max(sorts, key=sorts.__getitem__)
        for name, took in (("usual", median(sorts.values())), (f"worst ({worst})", sorts[worst])):
            rows.append((f"a million rules: sort, {name}", f"{took * 1000:.0f} ms", "100 ms"))
        for name, code in MOVES.items():
            usual = median(seconds(kernel, code.format(turn=turn)) for turn in TURNS)
            rows.append((f"a million rules: {name}", f"{usual * 1000:.0f} ms", "100 ms"))
    table(rows)


if __name__ == "__main__":
    main()
