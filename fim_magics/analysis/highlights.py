"""The pairs of items that stand out from chance, and the ten best of them as rules."""

from dataclasses import replace
from math import comb, log
from typing import NamedTuple

import numpy as np

from fim_magics.data.baskets import Baskets
from fim_magics.data.sets import Patterns, RuleRows, Sets
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options, Stage
from fim_magics.options.thresholds import Amount, Ratio
from fim_magics.rules.expectation import expectation_of
from fim_magics.rules.filter import passing
from fim_magics.rules.measures import MEASURES, Contingency
from fim_magics.rules.pick import best, named_items
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run, each
from fim_magics.search.constraints import wanted
from fim_magics.search.searcher import Searcher
from fim_magics.search.threshold_search import count_within, cut_count
from fim_magics.store.selection import Selection
from fim_magics.store.store import Store, SupportCache

N_HIGHLIGHTS = 10
_LEAST_COUNT, _MOST_PAIRS = 5, 2_000_000
_ALPHA = 0.05
# What sells together only a little more than by chance is not worth acting on, however large.
_LEAST_LIFT_FOR_MONEY = ("adjusted_lift", Ratio.parse("2", ""))


class Pairs(NamedTuple):
    """Pairs of items as the rows of a matrix; their counts, and those that chance would give."""

    items: Array
    counts: Array
    expected: Array

    def take(self, rows: Array) -> "Pairs":
        return Pairs(self.items[rows], self.counts[rows], self.expected[rows])


def has_every_pair(store: Store) -> bool:
    """Whether the pairs can be counted afresh. Otherwise only those that were mined are known."""
    return isinstance(store.origin.source, Baskets) and store.options.cluster is None


def outstanding_pairs(store: Store, run: Run) -> Pairs:

    def find() -> Pairs:
        run.progress.report("Looking for what stands out")
        return _outstanding(store, _counted_pairs(store, run), run)

    return store.once("pairs", find)


def anything_stands_out(store: Store, run: Run) -> bool:
    """The pairs that were mined anyway mostly settle it."""
    return store.once(
        "stands out",
        lambda: bool(
            len(_outstanding(store, _own_pairs(store), run).counts)
            or len(outstanding_pairs(store, run).counts)
        ),
    )


def _own_pairs(store: Store) -> Patterns:
    mined = store.mined.patterns
    return mined.take((mined.sets.sizes() == 2) & (mined.counts >= _LEAST_COUNT))


def _counted_pairs(store: Store, run: Run) -> Patterns:
    if not has_every_pair(store):
        return _own_pairs(store)
    options = Options(min_size=2, max_size=2, algorithm="eclat", limit=4 * _MOST_PAIRS)
    searcher = Searcher(store.baskets("Highlights"), options, run)
    try:
        try:
            pairs = searcher.find(Amount(_LEAST_COUNT), options).patterns
        except LimitError:
            count, _ = count_within(searcher, options, _MOST_PAIRS)
            pairs = searcher.find(Amount(max(count, _LEAST_COUNT)), options).patterns
    except LimitError:  # too little memory
        return _own_pairs(store)
    if pairs.n > _MOST_PAIRS:
        kept = pairs.counts > cut_count(pairs.counts, _MOST_PAIRS + 1)
        return Patterns(Sets.of_rows(pairs.sets.items.reshape(-1, 2)[kept]), pairs.counts[kept])
    return pairs


def _outstanding(store: Store, pairs: Patterns, run: Run) -> Pairs:
    """A pair's evidence must be enough for one among all the pairs that the items can make."""
    items = pairs.sets.items.reshape(-1, 2)
    counts = store.mined.item_counts
    n = store.mined.n_baskets
    bar = log(max(comb(int(np.count_nonzero(counts)), 2), 1) / _ALPHA)
    model = expectation_of(store, run) if pairs.n else None
    expect = model.of_pairs() if model else None

    def judge(start: int, end: int) -> tuple[Array, Array, Array]:
        own = items[start:end]
        both, (a, c) = pairs.counts[start:end].astype(float), counts[own.T].astype(float)
        size_lift = expect(*own.T) * n / (a * c) if expect else np.ones(len(own))
        table = Contingency(both, a, c, float(n), size_lift[None])
        stands_out = MEASURES["evidence"].values(table) >= bar
        return own[stands_out], pairs.counts[start:end][stands_out], table.expected[stands_out]

    starts = range(0, pairs.n + 1, 1 << 15)
    parts = each(lambda start: judge(start, start + starts.step), starts, pairs.n, run)
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def highlights(selection: Selection, options: Options, run: Run) -> tuple[Selection, RuleRows, str]:
    """The rules, in a store of their own, and the measure that ranks them.

    They pass the thresholds and the constraints among the `options`.
    """
    store, values = selection.store, selection.store.item_values
    pairs = outstanding_pairs(store, run)
    least = selection.min_count if options.top or options.support else _LEAST_COUNT
    found = Patterns(Sets.of_rows(pairs.items), pairs.counts)
    labels, n_baskets = store.mined.labels, store.mined.n_baskets
    pairs = pairs.take((pairs.counts >= least) & wanted(found, labels, n_baskets, options))

    # The pairs come first, and then a row for each item.
    singles = Patterns(Sets.of_rows(np.arange(len(labels))[:, None]), store.mined.item_counts)
    patterns = Patterns.joined([Patterns(Sets.of_rows(pairs.items), pairs.counts), singles])
    mined = replace(store.mined, patterns=patterns, min_count=least, has_supersets=False)
    own = Store(replace(mined, has_subsets=True), options, store.origin, SupportCache(patterns))
    own.derived = store.derived
    left, right = np.concatenate([pairs.items, pairs.items[:, ::-1]]).T
    whole, n = np.tile(np.arange(len(pairs.counts), dtype=np.int32), 2), len(pairs.counts)
    rules = RuleRows(whole, n + left, n + right)
    tests = options.only(Stage.RULE_TESTS)
    by = "evidence"
    if values is not None:
        rules, by = rules.take(values[left] >= values[right]), "extra_revenue"
        if store.size_counts is not None:
            tests = replace(tests, min=(*tests.min, _LEAST_LIFT_FOR_MONEY))
    rules = best(
        own, passing(own, rules, tests, run), N_HIGHLIGHTS, by, named_items(own, options), run
    )
    return Selection(own, options, least), rules, by
