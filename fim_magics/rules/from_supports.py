"""Rules from nothing but itemsets and their supports, as another program or a file has them."""

import ast
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.baskets import Recipe
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Patterns, RuleRows, Sets
from fim_magics.errors import LimitError, MiningError, brief
from fim_magics.options.declarations import Options
from fim_magics.options.thresholds import Ratio
from fim_magics.rules.generate import RuleForm, TooManyRules, splits
from fim_magics.rules.measures import Contingency, Measure
from fim_magics.runtime.run import Run
from fim_magics.search.job import Mined
from fim_magics.store.store import Origin, Store, SupportCache

# A float tells apart any two fractions with denominators up to the first. The second fits a count.
_SURE_DENOMINATOR, _MOST_BASKETS = 10**7, 2**30
# A frozenset's text, with NumPy's way of writing its own numbers and strings inside it.
_WRAPPING = re.compile(r"""^frozenset\((.*)\)$|(?<=[{ ])np\.\w+\(('[^']*'|[\d.-]+)\)(?=[,}])""")


def supports_by_set(cells: Sequence[Any], supports: Array) -> dict[frozenset[Any], float]:
    """A cell is any collection of items, or the text that a CSV file has for one."""
    if not ((supports >= 0) & (supports < math.inf)).all():
        raise MiningError("A support is missing or negative. Drop that row.")
    sets = (cell if type(cell) is frozenset else _as_set(cell) for cell in cells)
    return dict(zip(sets, supports.tolist(), strict=True))


def _as_set(cell: Any) -> frozenset[Any]:
    items = cell.tolist() if isinstance(cell, np.ndarray) else cell
    if isinstance(cell, str):
        bare = _WRAPPING.sub(r"\1\2", _WRAPPING.sub(r"\1\2", cell))
        with suppress(ValueError, SyntaxError):
            items = ast.literal_eval(bare)
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise MiningError(f"{brief(cell)} is no itemset. Give each as a frozenset or a list.")
    return frozenset(items)


def rules_from_supports(
    supports: dict[frozenset[Any], float], n_hint: int, by: Measure, least: float,
    measures: Sequence[Measure],
) -> dict[str, Any]:  # fmt: skip
    """The columns of the rules that reach `least`: by itemset, and larger antecedents first."""
    shares = np.fromiter(supports.values(), float, len(supports))
    n = denominator(shares, n_hint)
    scale = n or _MOST_BASKETS / 2 ** math.ceil(math.log2(max(shares.max(), 1)))
    counts = np.rint(shares * scale) if n else shares * scale
    # Supports above 1 are counts or percentages, and the store needs a total that holds them all.
    total = math.ceil(max(scale, counts.max()))
    store = _store_of(supports, np.rint(counts).astype(np.int64), total)

    def contingency(rules: RuleRows) -> Contingency:
        both, a, c = (counts[rows] for rows in rules)
        return Contingency(both, a, c, float(scale), np.empty((0, rules.n)))

    def passes(rules: RuleRows) -> Array:
        if n and math.isfinite(least):
            return by.reaches(contingency(rules), Ratio.parse(least, "min_threshold"))
        return by.values(contingency(rules)) >= least

    # The search may stop a little below the confidence that is wanted, and `passes` decides.
    loose = min(max(least - 0.001, 0), 1) if by.name == "confidence" else 0
    options, sizes, kept = Options().updated({"confidence": loose}), store.sets.sizes(), []
    with Run(options) as run:
        rows = np.flatnonzero(sizes > 1).astype(np.int32)
        try:
            for batch in splits(store, rows, RuleForm.of(store, options), options.limit, run):
                kept.append(batch.take(passes(batch)))
        except TooManyRules:
            raise LimitError(
                f"There are over {options.limit:,} rules to try. Raise the support."
            ) from None
        except LimitError:
            raise
        except MiningError:  # the store asked for the baskets, to count a set that it lacks
            raise KeyError(
                "The frame lacks the support of an antecedent or a consequent. Keep every subset "
                "of an itemset, or give support_only=True."
            ) from None
    rules = RuleRows.joined(kept)
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    rules = rules.take(np.argsort(rules.whole.astype(np.int64) << 32 | places[rules.antecedent]))
    sets, table = np.fromiter(supports, object, len(supports)), contingency(rules)
    sides = {"antecedents": sets[rules.antecedent], "consequents": sets[rules.consequent]}
    return sides | {measure.name: measure.values(table) for measure in measures}


def denominator(shares: Array, hint: int) -> int | None:
    """A number of baskets that makes every share a whole count, if there is one.

    >>> denominator(np.array([5 / 6, 0.25]), 1), denominator(np.array([2**-0.5, 3**-0.5]), 1)
    (12, None)
    """
    for n in dict.fromkeys([max(int(hint), 1), 1]):
        while n * max(shares.max(), 1) <= _MOST_BASKETS:
            odd = shares[np.abs(shares * n - np.rint(shares * n)) > n * 1e-15]
            if not len(odd):
                return n
            own = Fraction(float(odd[0])).limit_denominator(_SURE_DENOMINATOR).denominator
            if n % own == 0:
                break
            n = math.lcm(n, own)
    return None


def _store_of(sets: Iterable[frozenset[Any]], counts: Array, n: int) -> Store:
    items = list(chain.from_iterable(sets))
    ids = {item: at for at, item in enumerate(set(items))}
    flat = np.fromiter(map(ids.__getitem__, items), np.int32, len(items))
    patterns = Patterns(Sets.of_sizes(np.fromiter(map(len, sets), np.int64), flat), counts)
    mined = Mined(
        patterns, Labels(list(ids)), item_counts=np.full(len(ids), n), n_baskets=n, min_count=1,
        has_subsets=False, has_supersets=False, algorithm="", passes=0, exact=True, counters={},
        trace=None,
    )  # fmt: skip
    return Store(mined, Options(), Origin(None, "", (), Recipe()), SupportCache(patterns))
