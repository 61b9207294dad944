"""Count pairs over a pass: in a triangular array, or in a table of triples."""

from itertools import pairwise
from typing import Protocol

import numpy as np

from fim_magics.algorithms.kernels.buckets import Hashes, passes_bitmaps
from fim_magics.algorithms.kernels.occurrences import OccurrenceLists
from fim_magics.algorithms.kernels.ordering import LOW_HALF
from fim_magics.algorithms.kernels.projection import Projection, drain, project
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import kernel_of
from fim_magics.data.sets import offsets_of
from fim_magics.runtime.run import Run

_WHAT = "the pair counts"
_PAIRS_A_PART = 1 << 18


class _Store(Protocol):
    """The counts of the pairs whose first item lies in one range of ranks."""

    counts: Array

    def add(self, columns: OccurrenceLists) -> None: ...

    def triples(self, least: int) -> Array: ...


class PairCounter:
    """Counts every pair of ranked items that may start a set and that passes the bitmaps."""

    def __init__(self, ranking: Ranking, n_baskets: int, hashes: Hashes | None, run: Run) -> None:
        self._ranking, self._n_baskets, self._hashes, self._run = ranking, n_baskets, hashes, run
        self._widths = ranking.n - 1 - np.arange(ranking.n_first)
        self._stores: list[_Store] = []
        self.n_possible = int(self._widths.sum())
        self.triangular = False

    @property
    def nbytes(self) -> int:
        return sum(store.counts.nbytes for store in self._stores)

    def add(self, columns: OccurrenceLists, n_baskets: int) -> None:
        if not self._stores:
            self._choose_stores(columns.work[: self._ranking.n_first], n_baskets)
        self._run.map(lambda store: store.add(columns), self._stores)

    def at_least(self, least: int) -> tuple[Array, Array]:
        """The pairs of ranks with this count or more, in order, and their counts."""
        parts = self._run.map(lambda store: store.triples(least), self._stores)
        triples = np.concatenate([np.zeros((0, 3), np.int32), *parts])
        return np.ascontiguousarray(triples[:, :2]), triples[:, 2].astype(np.int64)

    def _choose_stores(self, work: Array, n_baskets: int) -> None:
        run, expected = self._run, work * (self._n_baskets / max(n_baskets, 1))
        # A triple takes three times the room of a cell, but only for a pair that occurs.
        occurring = np.minimum(expected, self._widths).sum()
        fits = 4 * self.n_possible < run.free // 2
        self.triangular = self._hashes is None and fits and 3 * occurring >= self.n_possible
        load = offsets_of(expected.astype(np.int64) + 1)
        n_parts = min(1 + load[-1] // _PAIRS_A_PART, 64 * run.jobs)
        bounds = np.unique(np.searchsorted(load, np.linspace(0, load[-1], n_parts + 1)))
        for start, end in pairwise(bounds.tolist()):
            self._stores.append(
                _Triangle(start, self._widths[start:end], run)
                if self.triangular
                else _Triples(start, self._widths[start:end], self._ranking.ids, self._hashes, run)
            )


class _Triangle:
    """A count for every pair, in a triangular array."""

    def __init__(self, start: int, widths: Array, run: Run) -> None:
        self._start, self._rows, self._stop = start, offsets_of(widths), run.stop
        self.counts = run.zeros(self._rows[-1], np.int32, _WHAT)

    def add(self, columns: OccurrenceLists) -> None:
        _count_in_triangle(columns, self._start, self._rows, self.counts, self._stop)

    def triples(self, least: int) -> Array:
        cells = np.flatnonzero(self.counts >= least)
        rows = np.searchsorted(self._rows, cells, side="right") - 1
        firsts = self._start + rows
        seconds = firsts + 1 + cells - self._rows[rows]
        return np.column_stack([firsts, seconds, self.counts[cells]]).astype(np.int32)


class _Triples:
    """A (first, second, count) for each pair that occurs."""

    def __init__(self, start: int, widths: Array, ids: Array, hashes: Hashes | None, run: Run):
        self._firsts, self._widths = start + np.arange(len(widths)), widths
        self._ids, self._hashes, self._run = ids, hashes or Hashes.of(()), run
        self.counts: Array = np.zeros((0, 3), np.int32)

    def add(self, columns: OccurrenceLists) -> None:
        run = self._run
        most = len(self.counts) + np.minimum(columns.work[self._firsts], self._widths).sum()
        merged = run.empty((most + 1, 3), np.int32, _WHAT)
        projection = Projection.sized_for(columns, self._firsts, run)
        n = _merge_triples(
            columns, self._firsts, self._ids, self._hashes, self.counts, merged, projection,
            np.empty(len(self._ids) + 1, np.int64), run.stop,
        )  # fmt: skip
        self.counts = run.empty((n, 3), np.int32, _WHAT)
        self.counts[:] = merged[:n]

    def triples(self, least: int) -> Array:
        kept = self.counts[self.counts[:, 2] >= least]
        return kept[np.argsort(kept[:, 0].astype(np.int64) << 32 | kept[:, 1])]


@kernel_of(lambda columns, *_: columns.work.sum() + len(columns.rows))
def _count_in_triangle(
    columns: OccurrenceLists, start: int, rows: Array, counts: Array, stop: Array
) -> None:
    for rank in range(start, start + len(rows) - 1):
        row = rows[rank - start] - rank - 1
        for at in range(columns.starts[rank], columns.starts[rank + 1]):
            if atomic_load(stop):
                return
            place = columns.places[unsigned(at)]
            for entry in range(place, place + columns.lengths[unsigned(at)]):
                counts[unsigned(row + columns.rows[unsigned(entry)])] += 1


@kernel_of(lambda columns, *more: 4 * (columns.work.sum() + len(columns.rows) + len(more[3])))
def _merge_triples(
    columns: OccurrenceLists,
    firsts: Array,
    ids: Array,
    hashes: Hashes,
    old: Array,
    new: Array,
    projection: Projection,
    met: Array,
    stop: Array,
) -> int:
    """Add a chunk to (first, second, count) rows that are grouped by first item."""
    counts = projection.counts
    n_old = n_new = 0
    for first in firsts:
        if atomic_load(stop):
            break
        n = project(columns, first, projection)
        while n_old < len(old) and old[n_old, 0] == first:
            second = old[n_old, 1]
            new[n_new, 0], new[n_new, 1] = first, second
            new[n_new, 2] = old[n_old, 2] + counts[unsigned(second)]
            counts[unsigned(second)] = 0
            n_old += 1
            n_new += 1
        for at in range(drain(counts, projection.entries, n, first + 1, len(counts), 1, met)[0]):
            second = met[at] & LOW_HALF
            new[unsigned(n_new), 0] = first
            new[unsigned(n_new), 1] = second
            new[unsigned(n_new), 2] = met[at] >> 32
            n_new += passes_bitmaps(hashes, ids[first], ids[second])
    return n_new
