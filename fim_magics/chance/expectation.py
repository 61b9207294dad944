"""How many baskets would hold two sides by chance, among baskets of like size.

Bands of sizes are compared as Mantel and Haenszel compare strata. Within a band a basket has only
so much room, so one side makes the other a little less likely; Hájek's formula says by how much.
"""

from math import exp
from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import unsigned
from fim_magics.compiler.kernels import inline, kernel_of
from fim_magics.data.bands import band_of
from fim_magics.data.sets import Sets
from fim_magics.runtime.run import Run, map_if_large

# A band of so many baskets, which are nearly all alike, cannot show what else they might hold.
_FEWEST_TO_JUDGE, _LEAST_VARIETY = 5, 0.5
_RULES_A_TASK = 1 << 16


class Bands(NamedTuple):
    """For each band: its baskets, their largest size, and how hard items compete for room."""

    n: Array
    largest: Array
    competition: Array


class Sides(NamedTuple):
    """Some sets' sizes; and by band, their counts and Σ (1 − π) over their items."""

    sizes: Array
    counts: Array
    missing: Array


class Expectation:
    """Chance in some baskets, from how many have each size and their `items_by_band`."""

    def __init__(self, size_counts: Array, item_counts: Array, items_compete: bool) -> None:
        sizes = np.flatnonzero(size_counts)
        n = np.bincount(band_of(sizes), size_counts[sizes])
        largest = np.zeros(len(n), np.int64)
        largest[band_of(sizes)] = sizes
        is_alike = _variety(item_counts, n) < _LEAST_VARIETY
        joins_below = is_alike & (n >= _FEWEST_TO_JUDGE) & (largest >= 2)
        is_first = np.arange(len(n)) == band_of(sizes[0])
        self._starts = np.flatnonzero(is_first | ((n > 0) & ~joins_below))
        self._items, n = self._joined(item_counts), np.add.reduceat(n, self._starts)
        competition = items_compete / np.maximum(_variety(self._items, n), 1)
        self.bands = Bands(n, np.maximum.reduceat(largest, self._starts), competition)

    def _joined(self, counts: Array) -> Array:
        return np.ascontiguousarray(np.add.reduceat(counts, self._starts, axis=1, dtype=np.int32))

    def band_of(self, sizes: Array) -> Array:
        """The position among `bands` of each size that some basket has."""
        return np.searchsorted(self._starts, band_of(sizes), "right") - 1

    def within(self, n: Array, sides: Sets, a: Array, c: Array) -> Array:
        """For two sides, what chance gives in each of some parts of the baskets.

        `n`, `a` and `c` count each part's baskets by band: all, and those with either side.
        """
        missing, expected = np.zeros((2, len(self._starts))), np.zeros(len(n))
        _sum_missing(sides, self._items, self.bands.n, missing)
        for part in np.flatnonzero((a * c).any(axis=1)):
            own = Sides(sides.sizes(), np.array([a[part], c[part]], np.int32), missing)
            bands = self.bands._replace(n=n[part].astype(float))
            _expect(bands, own, np.array([0]), np.array([1]), expected[part : part + 1])
        return expected

    def items(self) -> Sides:
        """Every item as a side."""
        sizes = np.ones(len(self._items), np.int64)
        return Sides(sizes, self._items, (self.bands.n - self._items) / self.bands.n)

    def sides(self, sets: Sets, counts: Array, run: Run) -> Sides:
        """`counts` has a column for each band of `band_of`."""
        missing = run.zeros((sets.n, len(self._starts)), float, "the sides' counts by size")
        _sum_missing(sets, self._items, self.bands.n, missing)
        return Sides(sets.sizes(), self._joined(counts), missing)

    def expected(self, sides: Sides, left: Array, right: Array, run: Run) -> Array:
        """The baskets with both sides, for each two positions among the sides."""
        left, right = (np.require(own, np.int64, ["C", "W"]) for own in (left, right))
        counts = np.empty(len(left))

        def work(start: int) -> None:
            some = slice(start, start + _RULES_A_TASK)
            _expect(self.bands, sides, left[some], right[some], counts[some])

        map_if_large(work, range(0, len(left), _RULES_A_TASK), len(left) * len(self._starts), run)
        return counts


def _variety(item_counts: Array, n: Array) -> Array:
    """Σ π (1 − π) in each band. It is summed in whole numbers, so the items' order cannot show."""
    squares = np.einsum("ij,ij->j", item_counts, item_counts, dtype=np.int64)
    return np.asarray((item_counts.sum(axis=0) - squares / np.maximum(n, 1)) / np.maximum(n, 1))


@kernel_of(lambda sets, _, n, __: len(sets.items) * len(n))
def _sum_missing(sets: Sets, item_counts: Array, n: Array, missing: Array) -> None:
    for row in range(len(sets.offsets) - 1):
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            item = unsigned(sets.items[at])
            for band in range(len(n)):
                missing[row, band] += n[band] - item_counts[item, band]
        for band in range(len(n)):
            missing[row, band] /= n[band]


@inline
def expected_of(bands: Bands, sides: Sides, left: int, right: int) -> float:
    one, other, total = unsigned(left), unsigned(right), 0.0
    size = sides.sizes[one] + sides.sizes[other]
    for band in range(len(bands.n)):
        a, c = sides.counts[one, band] + 0.0, sides.counts[other, band] + 0.0
        if a * c > 0 and bands.largest[band] >= size:
            crowding = sides.missing[one, band] * sides.missing[other, band]
            crowding *= bands.competition[band]
            room = 1 - crowding if size == 2 else exp(-crowding)
            # Sides that fill more than the band between them must overlap.
            total += max(room * (a * c) / bands.n[band], a + c - bands.n[band])
    return total


@kernel_of(lambda bands, _, left, *__: 4 * len(left) * len(bands.n))
def _expect(bands: Bands, sides: Sides, left: Array, right: Array, counts: Array) -> None:
    for at in range(len(left)):
        counts[at] = expected_of(bands, sides, left[at], right[at])
