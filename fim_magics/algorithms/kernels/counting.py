"""Count given itemsets in baskets: the kernel of every pass after the pairs."""

from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.occurrences import OccurrenceLists, occurrences_of
from fim_magics.algorithms.kernels.ordering import lexical_order, sorted_within
from fim_magics.algorithms.kernels.projection import (
    Projection,
    count_in_rows,
    drain,
    empty_bitsets,
    narrow,
    project,
    set_bits,
    walking_pays,
    words_for,
)
from fim_magics.algorithms.kernels.queue import NOTHING, Queue, take
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.data.baskets import Source
from fim_magics.data.sets import Sets
from fim_magics.runtime.compile import Array, inline, kernel
from fim_magics.runtime.intrinsics import atomic_load, intersect, unsigned
from fim_magics.runtime.run import Run


def count_sets(source: Source, sets: Sets, run: Run) -> Array:
    """In one pass, how many baskets hold each of these non-empty sets."""
    counter = SetCounter.of_ids(sets, len(source.labels), run)
    for chunk in source.scan(run):
        counter.add_chunk(chunk)
    return counter.counts()


class SetCounter:
    """Counts sets of ranks, each rising, that come grouped by first item and then by size.

    Sets that share a prefix share its intersections when they are next to each other.
    """

    def __init__(self, sets: Sets, ranking: Ranking, run: Run, order: Array | None = None) -> None:
        self._sets, self._ranking, self._run, self._order = sets, ranking, run, order
        self._counts = run.zeros(sets.n, np.int64, "candidate counts")
        self._groups = np.searchsorted(sets.items[sets.offsets[:-1]], np.arange(ranking.n + 1))
        self._ranks = np.full(len(ranking.ranks), -1, np.int32)
        used = ranking.ids[sets.item_counts(ranking.n) > 0]
        self._ranks[used] = ranking.ranks[used]

    @classmethod
    def of_ids(cls, sets: Sets, n_items: int, run: Run) -> "SetCounter":
        """For sets of ids in any order. Items in few of them are taken to be the rare ones."""
        ranking = Ranking.by_count(run.call(sets.item_counts, n_items), 1)
        return cls.of_ranks(run.call(sets.recoded, ranking.ranks), ranking, run)

    @classmethod
    def of_ranks(cls, sets: Sets, ranking: Ranking, run: Run) -> "SetCounter":
        run.require(2 * sets.nbytes + 32 * sets.n, "the candidates")
        sets = run.call(sorted_within, sets)
        order = lexical_order(sets, run)

        def arrange() -> tuple[Sets, Array]:
            groups = sets.items[sets.offsets[:-1]].astype(np.int64) << 32 | sets.sizes()
            grouped = order[np.argsort(groups[order], kind="stable")]
            return sets.take(grouped), grouped

        arranged, grouped = run.call(arrange)
        return cls(arranged, ranking, run, grouped)

    @property
    def nbytes(self) -> int:
        return self._sets.nbytes + self._counts.nbytes

    def counts(self) -> Array:
        """The counts so far, in the order that the sets were given."""
        if self._order is None:
            return self._counts
        counts = np.empty_like(self._counts)
        counts[self._order] = self._counts
        return counts

    def add_chunk(self, chunk: Sets) -> None:
        if self._sets.n:
            self.add(occurrences_of(chunk, self._ranks, self._ranking.n, self._run))

    def add(self, columns: OccurrenceLists) -> None:
        run = self._run
        queue = Queue.largest_first(np.flatnonzero(np.diff(self._groups)), columns.work, run)

        def work() -> None:
            projection = Projection.sized_for(columns, queue.firsts, run)
            used = np.empty(self._ranking.n + 1, np.int64)
            first, n_words = NOTHING, 1 << 13
            while n_words:
                bits = empty_bitsets(2 * n_words, run)
                first, n_words = _count(
                    columns, self._sets, self._groups, self._counts, projection, bits, used, queue,
                    first,
                )  # fmt: skip

        queue.serve(work, run.jobs, run)


@kernel
def _count(
    columns: OccurrenceLists,
    sets: Sets,
    groups: Array,
    counts: Array,
    projection: Projection,
    bits: Array,
    used: Array,
    queue: Queue,
    unfinished: int,
) -> tuple[int, int]:
    """Returns an item whose bitsets did not fit, with the words it needs; or (NOTHING, 0)."""
    offsets, items = sets
    first = unfinished if unfinished != NOTHING else take(queue)
    while first != NOTHING:
        start, end = groups[first], groups[first + 1]
        longer = start
        while longer < end and offsets[longer + 1] - offsets[longer] <= 2:
            longer += 1
        n_used = 0
        for row in range(longer, end):
            for at in range(offsets[row] + 1, offsets[row + 1]):
                if projection.local[unsigned(items[unsigned(at)])] < 0:
                    projection.local[unsigned(items[unsigned(at)])] = n_used
                    used[n_used] = items[unsigned(at)]
                    n_used += 1
        n_holders = columns.starts[first + 1] - columns.starts[first]
        needed = (n_used + offsets[end] - offsets[end - 1]) * words_for(n_holders)
        if needed <= len(bits):
            n = project(columns, first, projection)
            for row in range(start, longer):
                last = items[offsets[row + 1] - 1]
                counts[row] += n_holders if last == first else projection.tally[last]
            drain(
                projection.tally, projection.entries, n, first, len(used) - 1, 2**32, used[n_used:]
            )
            if longer < end:
                n_rows = narrow(projection, n)
                set_bits(projection, n_rows, bits, n_used)
                _count_longer(sets, longer, end, counts, projection, n_rows, bits, n_used, queue)
        for at in range(n_used):
            projection.local[used[at]] = -1
        if needed > len(bits):
            return first, needed
        first = take(queue)
    return NOTHING, 0


@inline
def _count_longer(
    sets: Sets,
    row: int,
    end: int,
    counts: Array,
    projection: Projection,
    n_rows: int,
    bits: Array,
    n_used: int,
    queue: Queue,
) -> None:
    """Bitset `n_used + k` holds the rows of the current set's items up to position k."""
    offsets, items = sets
    local, walked = projection.local, projection.walked
    words = words_for(n_rows)
    before = -1
    while row < end and not atomic_load(queue.stop):
        start, last = offsets[row], offsets[row + 1] - offsets[row] - 1
        siblings = row + 1
        while siblings < end and _shared(sets, row, siblings) >= last:
            if offsets[siblings + 1] - offsets[siblings] != last + 1:
                break
            siblings += 1
        known = min(_shared(sets, before, row), last - 1) if before >= 0 else 1
        if before >= 0:
            known = min(known, offsets[before + 1] - offsets[before] - 1)
        count = 0
        for position in range(known, last):
            item = local[items[start + position]]
            prefix = n_used + position - 1 if position > 1 else item
            count = intersect(bits, prefix, item, n_used + position, words)
        prefix = n_used + last - 1
        if walking_pays(projection, n_rows, count, siblings - row):
            for sibling in range(row, siblings):
                walked[
                    unsigned(local[unsigned(items[unsigned(offsets[unsigned(sibling)] + last)])])
                ] = 0
            count_in_rows(projection, bits, prefix, words)
            for sibling in range(row, siblings):
                counts[sibling] += walked[
                    unsigned(local[unsigned(items[unsigned(offsets[unsigned(sibling)] + last)])])
                ]
        else:
            for sibling in range(row, siblings):
                item = local[unsigned(items[unsigned(offsets[unsigned(sibling)] + last)])]
                counts[unsigned(sibling)] += intersect(bits, prefix, item, prefix + 1, words)
        before, row = row, siblings


@inline
def _shared(sets: Sets, earlier: int, later: int) -> Any:
    """How many leading items two sets share, where the later one is no shorter."""
    start, other = sets.offsets[unsigned(earlier)], sets.offsets[unsigned(later)]
    size = sets.offsets[unsigned(earlier + 1)] - start
    shared = 0
    while (
        shared < size
        and sets.items[unsigned(start + shared)] == sets.items[unsigned(other + shared)]
    ):
        shared += 1
    return shared
