"""Many sets of item ids in two flat arrays: the shape of baskets, candidates and itemsets."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fim_magics.runtime.compile import Array, kernel
from fim_magics.runtime.intrinsics import ix


class Sets(NamedTuple):
    """Set `i` is `items[offsets[i]:offsets[i + 1]]`: distinct ids, in no particular order.

    `offsets` is int64 and starts at 0; `items` is int32. Both are writable and contiguous, since
    every other kind of array would compile each kernel again.
    """

    offsets: Array
    items: Array

    @classmethod
    def of_sizes(cls, sizes: Array, items: Array) -> "Sets":
        return cls(offsets_of(sizes), np.require(items, np.int32, ["C", "W"]))

    @classmethod
    def of_rows(cls, rows: Array) -> "Sets":
        """Sets of one size, from a matrix."""
        return cls.of_sizes(np.full(len(rows), rows.shape[1]), rows.ravel())

    @classmethod
    def of_lists(cls, lists: Iterable[Sequence[int]]) -> "Sets":
        lists = list(lists)
        sizes = np.array([len(ids) for ids in lists], np.int64)
        return cls.of_sizes(sizes, np.array([item for ids in lists for item in ids], np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Sets"]) -> "Sets":
        if len(parts) <= 1:
            return parts[0] if parts else cls.of_lists([])
        sizes = np.concatenate([part.sizes() for part in parts])
        return cls.of_sizes(sizes, np.concatenate([part.items for part in parts]))

    @property
    def n(self) -> int:
        return len(self.offsets) - 1

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + self.items.nbytes

    def sizes(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def row(self, index: int) -> Array:
        return self.items[self.offsets[index] : self.offsets[index + 1]]

    def to_lists(self) -> list[list[int]]:
        items, offsets = self.items.tolist(), self.offsets.tolist()
        return [items[offsets[i] : offsets[i + 1]] for i in range(self.n)]

    def between(self, start: int, end: int) -> "Sets":
        """The sets from `start` up to `end`, sharing this one's items."""
        offsets = self.offsets[start : end + 1]
        return Sets(offsets - offsets[0], self.items[offsets[0] : offsets[-1]])

    def take(self, rows: Array) -> "Sets":
        """The sets at these positions, or where this mask is true."""
        rows = (
            np.flatnonzero(rows) if rows.dtype == bool else np.require(rows, np.int64, ["C", "W"])
        )
        offsets = offsets_of(self.offsets[rows + 1] - self.offsets[rows])
        taken = Sets(offsets, np.empty(offsets[-1], np.int32))
        _copy_rows(self, rows, taken.items)
        return taken

    def recoded(self, new_ids: Array) -> "Sets":
        """Each item replaced by its new id, or dropped where that is negative. Every set stays."""
        recoded = Sets(np.zeros_like(self.offsets), np.empty(len(self.items) + 1, np.int32))
        end = _recode(self, np.require(new_ids, np.int32, ["C", "W"]), recoded)
        return Sets(recoded.offsets, recoded.items[:end])

    def hits(self, marked: Array) -> Array:
        """How many marked items each set holds. `marked` is a mask over item ids."""
        hits = np.empty(self.n, np.int32)
        _count_hits(self, np.require(marked, bool, ["C", "W"]), hits)
        return hits

    def item_counts(self, n_items: int) -> Array:
        """How many sets hold each item."""
        counts = np.zeros(n_items, np.int64)
        _count_items(self.items, counts)
        return counts


def offsets_of(sizes: Array) -> Array:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


@kernel
def _copy_rows(sets: Sets, rows: Array, items: Array) -> None:
    end = 0
    for row in rows:
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            items[ix(end)] = sets.items[ix(at)]
            end += 1


@kernel
def _recode(sets: Sets, new_ids: Array, recoded: Sets) -> int:
    end = 0
    for row in range(len(sets.offsets) - 1):
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            item = new_ids[ix(sets.items[ix(at)])]
            recoded.items[ix(end)] = item
            end += item >= 0
        recoded.offsets[row + 1] = end
    return end


@kernel
def _count_hits(sets: Sets, marked: Array, hits: Array) -> None:
    for row in range(len(hits)):
        total = 0
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            total += marked[ix(sets.items[ix(at)])]
        hits[row] = total


@kernel
def _count_items(items: Array, counts: Array) -> None:
    for at in range(len(items)):
        counts[ix(items[at])] += 1
