"""Substitutes: the same customers buy both items, and yet seldom in one basket."""

from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.counting import SetCounter
from fim_magics.analysis import asked
from fim_magics.analysis.meetings import LEAST_OVERLAP, Entries, meetings, overlap
from fim_magics.arrays import Array
from fim_magics.chance.expectation import Expectation
from fim_magics.chance.judge import (
    LEAST_COUNT,
    count_evidence,
    evidence,
    evidence_bar,
    items_compete,
    standing_out,
)
from fim_magics.data.bands import items_by_band
from fim_magics.data.baskets import Baskets
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import Sets, grouped, joined_by_group, offsets_of
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run
from fim_magics.store.store import Store

# With no dates, so many stretches of the rows stand for the fortnights.
_STRETCHES = 26


class Substitutes(NamedTuple):
    """Pairs as rows, the commoner item first: their shared baskets, and who buys both."""

    items: Array
    counts: Array
    expected: Array
    customers: Array
    evidence: Array

    def take(self, rows: Array) -> "Substitutes":
        return Substitutes(*(column[rows] for column in self))


def substitutes(store: Store, options: Options, run: Run) -> Substitutes:
    """The surest first."""
    baskets = store.baskets("substitutes()")
    asked.require(baskets, "substitutes()", "customer")
    found = store.derived.get("substitutes", lambda: _substitutes(store, baskets, run))
    return found.take(
        NamedItems.of(baskets.labels, options).are_asked_for(Sets.of_rows(found.items))
    )


def _substitutes(store: Store, baskets: Baskets, run: Run) -> Substitutes:
    run.progress.report("Looking for substitutes")
    run.require(16 * baskets.sets.nbytes, "each customer's purchases")
    labels, counts, customers = baskets.labels, baskets.item_counts, asked.customer_numbers(baskets)
    rows = np.flatnonzero(customers >= 0)
    sets, customers = baskets.sets.take(rows), np.unique(customers[rows], return_inverse=True)[1]
    bar = evidence_bar(int(np.count_nonzero(counts >= LEAST_COUNT)))
    # The evidence for a shortfall is at most what was expected, and that is at most either count.
    may_be = (counts >= bar) & asked.real_items(labels)
    entries = run.call(_purchases, sets, customers, may_be)
    items, expected = meetings(entries, len(labels), bar, run)
    shared = SetCounter(Sets.of_rows(items), len(labels), run).count([sets]).astype(np.int64)
    found = Substitutes(items, shared, expected, shared, count_evidence(shared, expected))
    found = found.take((2 * shared < expected) & (found.evidence >= bar))
    found = found.take(~asked.are_related(labels, *found.items.T))
    if len(found.counts):
        found = _with_the_same_buyers(found, sets, customers, len(labels), run)
    if len(found.counts):
        found = _on_sale_at_once(found, store, baskets, run)
    places = asked.label_places(labels, found.items.ravel()).reshape(-1, 2)
    is_turned = (np.diff(counts[found.items] * len(labels) - places) > 0).ravel()
    found.items[is_turned] = found.items[is_turned, ::-1]
    return found.take(np.lexsort((*np.sort(places).T, -found.evidence)))


def _purchases(sets: Sets, customers: Array, may_be: Array) -> Entries:
    """How often each customer bought each item. Each meets the customer's later items.

    The rate is the chance that two of the customer's purchases are in one basket.
    """
    sizes, n_items = sets.sizes(), len(may_be)
    totals = np.bincount(customers, sizes)
    rates = np.bincount(customers, sizes * (sizes - 1)) / np.maximum(totals * (totals - 1), 1)
    keys = (customers.repeat(sizes) * n_items + sets.items)[may_be[sets.items]]
    keys, amounts = np.unique(keys, return_counts=True)
    buyers, items = np.divmod(keys, n_items)
    ends = offsets_of(np.bincount(buyers))[buyers + 1]
    starts = np.arange(1, len(keys) + 1)
    return Entries(items.astype(np.int32), amounts.astype(float), rates[buyers], starts, ends)


def _with_the_same_buyers(
    found: Substitutes, sets: Sets, customers: Array, n_items: int, run: Run
) -> Substitutes:
    """The pairs that stand out when each customer is one basket."""
    histories = joined_by_group(sets, customers, int(customers.max()) + 1, n_items)
    by_band = items_by_band(histories, n_items)
    model = Expectation(histories.size_counts(), by_band, items_compete=True)
    expected = model.expected(model.items(), found.items[:, 0], found.items[:, 1], run)
    both = SetCounter(Sets.of_rows(found.items), n_items, run).count([histories]).astype(np.int64)
    buyers = by_band.sum(axis=1)
    table = both, buyers[found.items[:, 0]], buyers[found.items[:, 1]], histories.n
    weaker = np.minimum(found.evidence, evidence(*table, expected, run))
    found = found._replace(customers=both, evidence=weaker)
    return found.take(standing_out(*table, expected, buyers, run))


def _on_sale_at_once(found: Substitutes, store: Store, baskets: Baskets, run: Run) -> Substitutes:
    """The pairs that also fall short of chance within fortnights, as a renamed product does not."""
    if baskets.attribute("date") is None:
        periods = np.arange(len(baskets)) * _STRETCHES // len(baskets)
    else:
        periods = np.unique(asked.day_numbers(baskets) // asked.FORTNIGHT, return_inverse=True)[1]
    n_items, expected = len(baskets.labels), np.zeros(len(found.counts))
    used, places = np.unique(found.items, return_inverse=True)
    left, right = places.reshape(-1, 2).T
    for _, rows in grouped(periods):
        run.progress.report("Looking for substitutes")
        own = baskets.sets.take(rows)
        by_band = items_by_band(own, n_items)
        model = Expectation(own.size_counts(), by_band, items_compete(store))
        sides = model.sides(Sets.of_rows(used[:, None]), by_band[used], run)
        expected += model.expected(sides, left, right, run)
    is_at_once = overlap(baskets.sets, periods, found.items, n_items, run) >= LEAST_OVERLAP
    return found.take(is_at_once & (found.counts < expected))
