"""Rules within the segments of `--by`: their counts, and a test of whether their lifts differ."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fim_magics.algorithms.kernels.counting import TrieCounter
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.trie import trie_of
from fim_magics.data.baskets import Baskets
from fim_magics.data.sets import RuleRows, Sets, offsets_of
from fim_magics.errors import MiningError
from fim_magics.reading.arrow_text import encoded, whole
from fim_magics.reading.dates import WEEKDAYS
from fim_magics.runtime.compile import Array, inline, kernel, kernel_of
from fim_magics.runtime.intrinsics import atomic_load, lowest_bit, unsigned, wrapped
from fim_magics.runtime.run import Run, each
from fim_magics.store.attributes import value_numbers
from fim_magics.store.store import Store

NO_SEGMENT = "(none)"
_MOST_SEGMENTS = 1000
# A segment's lift is tested only if so many customers hold the pattern there.
_FEWEST_HOLDERS = 10
_CELLS_AT_ONCE = 1 << 21
_WHAT = "the counts in each segment"


class Segments(NamedTuple):
    """Their names in order, and each basket's segment."""

    names: list[object]
    of_basket: Array

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Segments":
        codes, words = encoded(whole(column))
        if len(words) > _MOST_SEGMENTS:
            raise MiningError(
                f"--by makes {len(words):,} segments, and the limit is {_MOST_SEGMENTS:,}. Name a "
                "column with fewer values, or a period such as Date:month."
            )
        names = words.to_pylist()
        order = sorted(range(len(names)), key=lambda at: _place(names[at]))
        numbers = np.append(np.argsort(order), len(names)).astype(np.int64)[codes]
        return cls([names[at] for at in order] + [NO_SEGMENT] * bool(column.null_count), numbers)

    @property
    def sizes(self) -> Array:
        return np.bincount(self.of_basket, minlength=len(self.names))


def _place(name: object) -> tuple[int, object]:
    if name in WEEKDAYS:
        return 0, WEEKDAYS.index(name)
    return (1, int(name)) if isinstance(name, str) and name.isdecimal() else (2, name)


def has_segments(store: Store) -> bool:
    source = store.origin.source
    return isinstance(source, Baskets) and source.attribute("by") is not None


def segments_of(store: Store, purpose: str) -> Segments:
    if store.origin.recipe.options.by is None and not has_segments(store):
        raise MiningError(f"{purpose} needs --by COLUMN when the data is read.")
    column = store.baskets(purpose).attribute("by")
    if column is None:
        raise MiningError(f"{purpose} needs the column of --by, and these baskets lack it.")
    return store.once("segments", lambda: Segments.of(column))


class SegmentCounts:
    """The counts of some rules' sets, with a column for each segment."""

    def __init__(self, store: Store, rules: RuleRows, purpose: str, run: Run) -> None:
        self.segments, self._baskets = segments_of(store, purpose), store.baskets(purpose)
        self.n = self.segments.sizes.astype(float)
        rows, places = np.unique(np.concatenate(rules), return_inverse=True)
        self._sets, self._rules = store.sets.take(rows), RuleRows(*places.reshape(3, -1))
        used = self._sets.item_counts(len(store.mined.labels)) > 0
        self._ranking = Ranking.by_count(store.mined.item_counts, 0).only(used)
        trie, nodes = trie_of(self._sets, self._ranking, run)
        counter = TrieCounter(trie, self._ranking, run)
        self._counts = run.empty((len(rows), len(self.n)), np.int32, _WHAT)
        order = np.argsort(self.segments.of_basket, kind="stable")
        for segment, own in enumerate(np.split(order, offsets_of(self.segments.sizes)[1:-1])):
            run.progress.report("Counting in each segment", segment / len(self.n))
            counter.counts[:] = 0
            counter.add_chunk(self._baskets.sets.take(own))
            self._counts[:, segment] = counter.counts[nodes]

    def of(self, some: slice = slice(None)) -> tuple[Array, Array, Array]:
        """For some of the rules: the baskets with both sides, the antecedent, the consequent."""
        both, a, c = (self._counts[rows[some]].astype(float) for rows in self._rules)
        return both, a, c

    def by_chance(self) -> Array:
        """The baskets with both sides, if they were independent within each segment."""
        parts = [(a * c / self.n).sum(axis=1) for _, a, c in map(self.of, self._batches())]
        return np.concatenate(parts)

    def p_values(self, run: Run) -> Array:
        """Cochran's Q on the log lifts. NaN where fewer than two segments can be tested."""
        from scipy.special import chdtrc

        has_customers = self._baskets.attribute("customer") is not None
        customers = self._customers(run) if has_customers else None
        parts = []
        for some in self._batches():
            both, a, c = self.of(some)
            with np.errstate(all="ignore"):
                logs = np.log(both * self.n / (a * c))
                # A basket's influence on a log lift is x/both - y/a - z/c + 1/n, where x, y and z
                # are 1 if it holds the pattern, the antecedent and the consequent.
                variance, holders = 1 / both - 1 / a - 1 / c + 2 * both / (a * c) - 1 / self.n, both
                if customers is not None:
                    variance, holders = self._by_customer(customers, some, run)
                tested = (holders >= _FEWEST_HOLDERS) & (variance > 1e-12)
                weights, logs = np.where(tested, 1 / variance, 0), np.where(tested, logs, 0)
                mean = (weights * logs).sum(axis=1) / weights.sum(axis=1)
                q, freedom = (weights * (logs - mean[:, None]) ** 2).sum(axis=1), tested.sum(1) - 1
                parts.append(np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), q), np.nan))
        return np.concatenate(parts)

    def _batches(self) -> list[slice]:
        step = _CELLS_AT_ONCE // len(self.n)
        return [slice(start, start + step) for start in range(0, max(self._rules.n, 1), step)]

    def _customers(self, run: Run) -> "_Customers":
        keys = self.segments.of_basket << 32 | value_numbers(self._baskets, "customer")
        order = np.argsort(keys)
        distinct, customer_of, n_baskets = np.unique(keys[order], False, True, True)
        bits = run.zeros((self._ranking.n, len(order) // 64 + 1), np.int64, "the items' baskets")
        run.call(_set_bits, self._baskets.sets.take(order).recoded(self._ranking.ranks), bits)
        sets = self._sets.recoded(self._ranking.ranks)
        return _Customers(
            bits, sets, customer_of, distinct >> 32, n_baskets / self.n[distinct >> 32]
        )

    def _by_customer(self, customers: "_Customers", some: slice, run: Run) -> tuple[Array, Array]:
        """The squared influences of the customers, summed; and how many hold the pattern."""
        rules = self._rules.take(some)
        squares = np.bincount(customers.segments, customers.shares**2, len(self.n))
        variance, holders = np.tile(squares, (rules.n, 1)), np.zeros((rules.n, len(self.n)))

        def work(own: Array) -> None:
            sides = np.empty((2, customers.bits.shape[1]), np.int64)
            _add_influences(customers, rules, own, self._counts, sides, variance, holders, run.stop)

        shares = [np.arange(first, rules.n, run.jobs) for first in range(run.jobs)]
        each(work, shares, rules.n * len(customers.of_basket), run)
        return variance, holders


class _Customers(NamedTuple):
    """The baskets by segment and then by customer. In each segment a customer counts anew."""

    # A bitset of baskets for each item of `sets`.
    bits: Array
    sets: Sets
    of_basket: Array
    # For each customer: the segment, and their share of its baskets.
    segments: Array
    shares: Array


@kernel
def _set_bits(baskets: Sets, bits: Array) -> None:
    for basket in range(len(baskets.offsets) - 1):
        for at in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
            bits[baskets.items[at], basket >> 6] |= wrapped(1 << (basket & 63))


@inline
def _holding(customers: _Customers, row: int, sides: Array, side: int) -> None:
    for word in range(sides.shape[1]):
        sides[side, word] = -1
    for at in range(customers.sets.offsets[row], customers.sets.offsets[row + 1]):
        item = unsigned(customers.sets.items[at])
        for word in range(sides.shape[1]):
            sides[side, word] &= customers.bits[item, word]


@kernel_of(lambda customers, _, own, *__: len(own) * len(customers.of_basket))
def _add_influences(
    customers: _Customers, rules: RuleRows, own: Array, counts: Array, sides: Array,
    variance: Array, holders: Array, stop: Array,
) -> None:  # fmt: skip
    """`variance` starts as if nobody held either side, and each customer who does corrects it."""
    for rule in own:
        if atomic_load(stop):
            return
        whole, left, right = rules.whole[rule], rules.antecedent[rule], rules.consequent[rule]
        _holding(customers, left, sides, 0)
        _holding(customers, right, sides, 1)
        last, influence, holds = -1, 0.0, 0
        for word in range(sides.shape[1]):
            either = sides[0, word] | sides[1, word]
            while either:
                bit, either = lowest_bit(either), either & wrapped(either - 1)
                customer = customers.of_basket[unsigned(64 * word + bit)]
                segment = unsigned(customers.segments[unsigned(customer)])
                if customer != last:
                    last, influence, holds = customer, customers.shares[unsigned(customer)], 0
                y, z = sides[0, word] >> bit & 1, sides[1, word] >> bit & 1
                step = (y & z) / max(counts[whole, segment], 1)
                step -= y / max(counts[left, segment], 1) + z / max(counts[right, segment], 1)
                variance[rule, segment] += step * (2 * influence + step)
                holders[rule, segment] += (y & z) > holds
                influence, holds = influence + step, holds | (y & z)


def q_values(p_values: Array) -> Array:
    """Benjamini and Hochberg's. A NaN is no test, and gets 1.

    >>> q_values(np.array([0.01, 0.04, np.nan, 0.03])).tolist()
    [0.03, 0.04, 1.0, 0.04]
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.ones(len(p_values))
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q
