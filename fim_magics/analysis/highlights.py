"""The pairs of items that stand out from chance, and the ten best of them as rules."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.chance.judge import LEAST_COUNT, judge_of
from fim_magics.data.baskets import Baskets
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import Patterns, RuleRows, Sets
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options, Stage
from fim_magics.options.thresholds import Amount, Ratio
from fim_magics.rules.filter import passing
from fim_magics.rules.pick import best
from fim_magics.runtime.run import Run
from fim_magics.search.constraints import wanted
from fim_magics.search.searcher import Searcher
from fim_magics.search.threshold_search import count_within, cut_count
from fim_magics.store.attributes import customers_in, customers_so_far
from fim_magics.store.selection import Selection
from fim_magics.store.store import Store, SupportCache

N_HIGHLIGHTS = 10
_MOST_PAIRS, FEWEST_CUSTOMERS = 2_000_000, 4
# What sells together only a little more than by chance is not worth acting on, however large.
_LEAST_LIFT_FOR_MONEY = ("adjusted_lift", Ratio.parse("2", ""))


class Pairs(NamedTuple):
    """Pairs of items as the rows of a matrix; their counts, and those that chance would give.

    `customers` is the count again where the customers are not known.
    """

    items: Array
    counts: Array
    expected: Array
    customers: Array

    def take(self, rows: Array) -> "Pairs":
        return Pairs(*(column[rows] for column in self))


def has_every_pair(store: Store) -> bool:
    """Whether the pairs can be counted afresh. Otherwise only those that were mined are known."""
    return isinstance(store.origin.source, Baskets) and store.options.cluster is None


def outstanding_pairs(store: Store, run: Run) -> Pairs:
    def find() -> Pairs:
        run.progress.report("Looking for what stands out")
        return _outstanding(store, _counted_pairs(store, run), run)

    return store.derived.get("pairs", find)


def anything_stands_out(store: Store, run: Run) -> bool:
    """The pairs that were mined anyway mostly settle it."""
    return store.derived.get(
        "stands out",
        lambda: bool(
            len(_outstanding(store, _own_pairs(store), run).counts)
            or len(outstanding_pairs(store, run).counts)
        ),
    )


def _own_pairs(store: Store) -> Patterns:
    mined = store.mined.patterns
    return mined.take((mined.sets.sizes() == 2) & (mined.counts >= LEAST_COUNT))


def _counted_pairs(store: Store, run: Run) -> Patterns:
    if not has_every_pair(store):
        return _own_pairs(store)
    options = Options(min_size=2, max_size=2, algorithm="eclat", limit=4 * _MOST_PAIRS)
    searcher = Searcher(store.baskets("Highlights"), options, run)
    try:
        try:
            pairs = searcher.find(Amount(LEAST_COUNT), options).patterns
        except LimitError:
            count, _ = count_within(searcher, options, _MOST_PAIRS)
            pairs = searcher.find(Amount(max(count, LEAST_COUNT)), options).patterns
    except LimitError:  # too little memory
        return _own_pairs(store)
    if pairs.n > _MOST_PAIRS:
        kept = pairs.counts > cut_count(pairs.counts, _MOST_PAIRS + 1)
        return Patterns(Sets.of_rows(pairs.sets.items.reshape(-1, 2)[kept]), pairs.counts[kept])
    return pairs


def _outstanding(store: Store, pairs: Patterns, run: Run) -> Pairs:
    items = pairs.sets.items.reshape(-1, 2)
    if not pairs.n:
        return Pairs(items, pairs.counts, np.zeros(0), pairs.counts)
    stands_out, expected = judge_of(store, run).of_pairs(store, items, pairs.counts, run)
    found = Pairs(items, pairs.counts, expected, pairs.counts).take(stands_out)
    found = found._replace(customers=_customers(store, found, run))
    return found.take(found.customers >= FEWEST_CUSTOMERS)


def _customers(store: Store, pairs: Pairs, run: Run) -> Array:
    source, sets = store.origin.source, Sets.of_rows(pairs.items)
    if sets.n and isinstance(source, Baskets) and source.attribute("customer") is not None:
        return customers_in(source, sets, run).distinct
    if sets.n and store.customers is not None and store.item_bands is not None:
        return np.asarray(customers_so_far(store)[store.rows_of(sets, run)])
    return pairs.counts


class Highlights(NamedTuple):
    """Rules in a store of their own, ranked by a measure times the `weights` of their itemsets."""

    selection: Selection
    rules: RuleRows
    by: str
    weights: Array | None


def highlights(selection: Selection, options: Options, run: Run) -> Highlights:
    """They pass the thresholds and the constraints among the `options`."""
    store, values = selection.store, selection.store.item_values
    pairs = outstanding_pairs(store, run)
    least = selection.min_count if options.top or options.support else LEAST_COUNT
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
    by, weights = "evidence", pairs.customers / pairs.counts if values is None else None
    if values is not None:
        rules, by = rules.take(values[left] >= values[right]), "extra_revenue"
        if store.size_counts is not None:
            tests = replace(tests, min=(*tests.min, _LEAST_LIFT_FOR_MONEY))
    rules = passing(own, rules, tests, run)
    rules = best(
        own, rules, N_HIGHLIGHTS, by, NamedItems.of(own.mined.labels, options).either, run, weights
    )
    return Highlights(Selection(own, options, least), rules, by, weights)
