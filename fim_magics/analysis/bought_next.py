"""What comes next: a customer's first purchase of one item, and soon after the first of another."""

from itertools import compress
from math import log
from typing import NamedTuple

import numpy as np

from fim_magics.analysis import asked
from fim_magics.analysis.meetings import LEAST_OVERLAP, Entries, meetings, overlap
from fim_magics.arrays import Array
from fim_magics.chance.judge import ALPHA, count_evidence
from fim_magics.compiler.intrinsics import unsigned
from fim_magics.compiler.kernels import kernel
from fim_magics.data.baskets import Baskets
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import Sets, offsets_of, transposed
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run, map_if_large
from fim_magics.store.store import Store

DAYS = 28
_FEWEST_CUSTOMERS, _MOST_CHECKED, _AT_ONCE = 5, 1000, 1 << 20


class Next(NamedTuple):
    """Pairs as rows, the earlier item first; the customers who went from one to the other."""

    items: Array
    customers: Array
    expected: Array
    evidence: Array

    def take(self, rows: Array) -> "Next":
        return Next(*(column[rows] for column in self))


def bought_next(store: Store, days: int, options: Options, run: Run) -> Next:
    """The surest first. `--lhs` names the earlier item, and `--rhs` the later."""
    baskets = store.baskets("bought_next()")
    asked.require(baskets, "bought_next()", "customer", "date")
    found = store.derived.get(f"next in {days}", lambda: _bought_next(baskets, days, run))
    named, (earlier, later) = NamedItems.of(baskets.labels, options), found.items.T
    has_all = named.contain_all(Sets.of_rows(found.items))
    return found.take(named.lhs[earlier] & named.rhs[later] & has_all)


def _bought_next(baskets: Baskets, days: int, run: Run) -> Next:
    run.progress.report("Looking for what is bought next")
    run.require(24 * baskets.sets.nbytes, "each customer's first purchases")
    labels, firsts = baskets.labels, run.call(_FirstPurchases, baskets, days)
    n_common = int(np.count_nonzero(firsts.holders.sizes() >= _FEWEST_CUSTOMERS))
    bar = log(max(n_common**2, 1) / ALPHA)
    items, counts = meetings(firsts.entries(), len(labels), _FEWEST_CUSTOMERS, run)
    # The rough figure may be too high, so a pair is checked if half of it would do.
    rough = firsts.roughly_expected(items, run) / 2
    found = Next(items, counts.astype(np.int64), rough, count_evidence(counts, rough))
    found = found.take((counts > rough) & (found.evidence >= bar))
    found = found.take(found.customers >= 2 * _looked_up(found.items[:, ::-1], items, counts))
    found = found.take(~asked.are_related(labels, *found.items.T))
    places = asked.label_places(labels, found.items.ravel()).reshape(-1, 2)
    found = found.take(np.lexsort((*places.T, -found.evidence)))
    found = _checked(found, firsts, run)
    found = found.take((found.customers > found.expected) & (found.evidence >= bar))
    periods = np.unique(asked.day_numbers(baskets) // asked.FORTNIGHT, return_inverse=True)[1]
    found = found.take(
        overlap(baskets.sets, periods, found.items, len(labels), run) >= LEAST_OVERLAP
    )
    return found.take(np.argsort(-found.evidence, kind="stable"))


def _checked(found: Next, firsts: "_FirstPurchases", run: Run) -> Next:
    """The first pairs that go forward twice as often as backward, with their exact chance."""

    def is_forward(at: int) -> bool:
        item, then = found.items[at]
        return bool(found.customers[at] >= 2 * firsts.count(then, item))

    forward, n = list[int](), len(found.customers)
    for start in range(0, n, _MOST_CHECKED):
        if len(forward) < _MOST_CHECKED:
            rows = range(start, min(start + _MOST_CHECKED, n))
            forward += compress(
                rows, map_if_large(is_forward, rows, firsts.holders.nbytes >> 6, run)
            )
    found = found.take(np.array(forward[:_MOST_CHECKED], int))
    chances = map_if_large(
        lambda pair: firsts.expected(*pair), found.items.tolist(), firsts.holders.nbytes >> 6, run
    )
    expected = np.array(chances, float)
    return found._replace(expected=expected, evidence=count_evidence(found.customers, expected))


def _looked_up(wanted: Array, pairs: Array, counts: Array) -> Array:
    """The counts of some pairs; 0 for one that is not listed."""
    own, keys = (rows[:, 0].astype(np.int64) << 32 | rows[:, 1] for rows in (wanted, pairs))
    _, at, places = np.intersect1d(own, keys, assume_unique=True, return_indices=True)
    return np.bincount(at, counts[places], len(own))


class _FirstPurchases:
    """Each customer's first purchase of each item, by customer and then by day.

    The window of one, from `starts` up to `ends`, has that customer's on the days after it.
    """

    def __init__(self, baskets: Baskets, days: int) -> None:
        customers, dates = asked.customer_numbers(baskets), asked.day_numbers(baskets)
        rows = np.flatnonzero((customers >= 0) & (dates != asked.NO_DAY))
        rows = rows[np.lexsort((dates[rows], customers[rows]))]
        n_items, is_real = len(baskets.labels), asked.real_items(baskets.labels)
        sets = baskets.sets.take(rows).recoded(np.where(is_real, np.arange(n_items), -1))
        firsts = Sets(np.zeros_like(sets.offsets), np.empty_like(sets.items))
        _keep_firsts(sets, customers[rows], np.full(n_items, -1), firsts)
        rows, self._sizes = rows[firsts.sizes() > 0], firsts.sizes()[firsts.sizes() > 0]
        offsets = offsets_of(self._sizes)
        self._items = firsts.items[: offsets[-1]]
        self.holders = transposed(Sets.of_rows(self._items[:, None]), n_items)

        # A window holds whole baskets, so it is found once for each, and added up by them.
        customers, day = customers[rows], dates[rows] - dates[rows].min(initial=2**40)
        moments = customers << 32 | day
        self._basket_periods = np.unique(day // asked.FORTNIGHT, return_inverse=True)[1]
        self._basket_of = np.append(np.arange(len(rows)).repeat(self._sizes), len(rows))
        self._starts, self._ends, self._lasts = (
            offsets[moments.searchsorted(last, "right")].repeat(self._sizes)
            for last in (moments, moments + days, moments | 0xFFFFFFFF)
        )
        self._customers = customers.repeat(self._sizes)
        self._periods = self._basket_periods.repeat(self._sizes)
        self._n_new = np.bincount(self._periods)
        self._shares: dict[int, Array] = {}

    def entries(self) -> Entries:
        ones = np.ones(len(self._items))
        is_common = self.holders.sizes()[self._items] >= _FEWEST_CUSTOMERS
        return Entries(self._items, ones, ones * is_common, self._starts, self._ends)

    def roughly_expected(self, pairs: Array, run: Run) -> Array:
        """As if each window lay in one fortnight, and nobody had the later item yet."""
        used, places = np.unique(pairs, return_inverse=True)
        new_ids = np.full(self.holders.n, len(used))
        new_ids[used] = np.arange(len(used))
        shape, own = (len(used) + 1, len(self._n_new)), new_ids[self._items]
        run.require(24 * shape[0] * shape[1], "the items' new customers by fortnight")
        middles = self._periods.take((self._starts + self._ends) // 2, mode="clip")
        windows, new = (
            np.bincount(own * shape[1] + periods, weights, shape[0] * shape[1]).reshape(shape)
            for periods, weights in ((middles, self._ends - self._starts), (self._periods, None))
        )
        shares, places = new / self._n_new, places.reshape(-1, 2)
        parts = np.array_split(places, len(places) * shape[1] // _AT_ONCE + 1)
        sums = (np.einsum("ij,ij->i", windows[own[:, 0]], shares[own[:, 1]]) for own in parts)
        return np.concatenate(list(sums))

    def _same_customers(self, item: int, other: int) -> tuple[Array, Array]:
        """The item's purchases, and for each that customer's of the other, or -1."""
        own, others = self.holders.row(item), self.holders.row(other)
        near = others.take(self._customers[others].searchsorted(self._customers[own]), mode="clip")
        return own, np.where(self._customers[near] == self._customers[own], near, -1)

    def count(self, item: int, then: int) -> int:
        own, later = self._same_customers(item, then)
        return int(((self._starts[own] <= later) & (later < self._ends[own])).sum())

    def expected(self, item: int, then: int) -> float:
        """The new items in the windows of those who lack `then`, times its share of new items."""
        if then not in self._shares:  # only those who still lack an item can add to its share
            own = self.holders.row(then)
            n_open = self._n_new - self._by_period(self._starts[own], self._lasts[own])
            new = np.bincount(self._periods[own], minlength=len(n_open))
            self._shares[then] = new / np.maximum(n_open, 1)
        own, later = self._same_customers(item, then)
        own = own[(later < 0) | (later >= self._starts[own])]
        return float(self._by_period(self._starts[own], self._ends[own]) @ self._shares[then])

    def _by_period(self, starts: Array, ends: Array) -> Array:
        """How many of the purchases in some ranges are in each fortnight."""
        starts, ends = self._basket_of[starts], self._basket_of[ends]
        offsets = offsets_of(ends - starts)
        inside = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(ends - starts)
        return np.bincount(self._basket_periods[inside], self._sizes[inside], len(self._n_new))


@kernel
def _keep_firsts(sets: Sets, customers: Array, last_buyers: Array, firsts: Sets) -> None:
    """Copy each basket's items that are new to its customer, whose baskets lie together."""
    end = 0
    for row in range(len(customers)):
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            item = sets.items[unsigned(at)]
            firsts.items[unsigned(end)] = item
            end += last_buyers[unsigned(item)] != customers[row]
            last_buyers[unsigned(item)] = customers[row]
        firsts.offsets[row + 1] = end
