"""Baskets, itemsets and rules as flat arrays, which kernels can take, and ways to reshape them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import BLOCK_ITEMS, copy_block, prefetch, unsigned
from fim_magics.compiler.kernels import inline, kernel, kernel_of
from fim_magics.runtime.run import Run


class Sets(NamedTuple):
    """Many sets of item ids, in two flat arrays.

    Set `i` is `items[offsets[i]:offsets[i + 1]]`: distinct ids, in no particular order.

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
    def of_padded(cls, matrix: Array) -> "Sets":
        return cls.of_sizes((matrix >= 0).sum(axis=1), matrix[matrix >= 0])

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

    def padded(self) -> Array:
        """The sets as the rows of a matrix, filled up with -1."""
        sizes = self.sizes()
        matrix = np.full((self.n, max(sizes.max(initial=0), 1)), -1, np.int32)
        matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = self.items
        return matrix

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

    def size_counts(self) -> Array:
        """How many sets have each size."""
        return np.bincount(self.sizes())


class Patterns(NamedTuple):
    """Distinct itemsets in no particular order, and the int64 count of each."""

    sets: Sets
    counts: Array

    @classmethod
    def joined(cls, parts: Sequence["Patterns"]) -> "Patterns":
        counts = np.concatenate([np.zeros(0, np.int64), *(part.counts for part in parts)])
        return cls(Sets.joined([part.sets for part in parts]), counts)

    @property
    def n(self) -> int:
        return len(self.counts)

    def take(self, rows: Array) -> "Patterns":
        """The itemsets at these positions, or where this mask is true."""
        if rows.dtype == bool and rows.all():
            return self
        return Patterns(self.sets.take(rows), self.counts[rows])


class RuleRows(NamedTuple):
    """Rules as int32 rows of some counted sets: the whole itemset, and its two sides."""

    whole: Array
    antecedent: Array
    consequent: Array

    @classmethod
    def joined(cls, parts: list["RuleRows"]) -> "RuleRows":
        empty = [np.zeros(0, np.int32)] * 3
        return cls(*(np.concatenate(columns) for columns in zip(empty, *parts, strict=True)))

    @property
    def n(self) -> int:
        return len(self.whole)

    def take(self, rows: Array | slice) -> "RuleRows":
        """The rules at these positions, or where this mask is true."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = slice(None) if rows.all() else np.flatnonzero(rows)
        return RuleRows(self.whole[rows], self.antecedent[rows], self.consequent[rows])


def count_items(sets: Sets, n_items: int, run: Run) -> Array:
    """`Sets.item_counts`, on all threads."""

    def count(start: int, end: int) -> Array:
        return Sets(sets.offsets, sets.items[start:end]).item_counts(n_items)

    return np.asarray(sum(run.map_ranges(count, len(sets.items), is_light=True)))


def taken(sets: Sets, rows: Array, run: Run) -> Sets:
    """`Sets.take`, on all threads."""
    rows, what = np.require(rows, np.int64, ["C", "W"]), "the items of the sets"
    offsets = run.zeros(len(rows) + 1, np.int64, what)
    run.map_ranges(lambda a, b: _measure_rows(sets, rows[a:b], offsets[a + 1 : b + 1]), len(rows))
    np.cumsum(offsets, out=offsets)
    items = run.empty(offsets[-1], np.int32, what)
    run.map_ranges(
        lambda a, b: _copy_rows(sets, rows[a:b], items[offsets[a] : offsets[b]]), len(rows)
    )
    return Sets(offsets, items)


def taken_values(values: Array, rows: Array, run: Run) -> Array:
    """`values[rows]`, on all threads."""
    own = np.empty(len(rows), values.dtype)
    run.map_ranges(
        lambda a, b: values.take(rows[a:b], out=own[a:b], mode="wrap"), len(rows), is_light=True
    )
    return own


def summed(histograms: Sequence[Array]) -> Array:
    """The sum of arrays of any shapes, as if the smaller ones went on with zeros."""
    total = np.zeros(np.max([own.shape for own in histograms], axis=0), histograms[0].dtype)
    for counts in histograms:
        total[tuple(map(slice, counts.shape))] += counts
    return total


def grouped(groups: Array) -> list[tuple[int, Array]]:
    """Each group that occurs, and its positions.

    >>> [(group, rows.tolist()) for group, rows in grouped(np.array([2, 0, 2]))]
    [(0, [1]), (2, [0, 2])]
    """
    members = transposed(Sets.of_rows(groups[:, None]), int(groups.max(initial=0)) + 1)
    return [(group, members.row(group)) for group in np.flatnonzero(members.sizes()).tolist()]


def offsets_of(sizes: Array) -> Array:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


@inline
def copy_items(target: Array, to: int, room: int, source: Array, start: int, size: int) -> None:
    """Copy whole blocks, where they end within the source and before `room` in the target."""
    padded = (size + BLOCK_ITEMS - 1) // BLOCK_ITEMS * BLOCK_ITEMS
    if to + padded <= room and start + padded <= len(source):
        for at in range(0, padded, BLOCK_ITEMS):
            copy_block(target, to + at, source, start + at)
    else:
        for at in range(size):
            target[unsigned(to + at)] = source[unsigned(start + at)]


@kernel_of(lambda _, rows, __: len(rows), is_bounded=True)
def _measure_rows(sets: Sets, rows: Array, sizes: Array) -> None:
    for at in range(len(rows)):
        sizes[at] = sets.offsets[unsigned(rows[at] + 1)] - sets.offsets[unsigned(rows[at])]


@kernel_of(lambda _, rows, items: 4 * len(rows) + len(items) // 4, is_bounded=True)
def _copy_rows(sets: Sets, rows: Array, items: Array) -> None:
    end = 0
    for at in range(len(rows)):
        prefetch(sets.offsets, rows[min(at + 16, len(rows) - 1)])
        prefetch(sets.items, sets.offsets[rows[min(at + 8, len(rows) - 1)]])
        start, size = sets.offsets[rows[at]], sets.offsets[rows[at] + 1] - sets.offsets[rows[at]]
        copy_items(items, end, len(items), sets.items, start, size)
        end += size


@kernel
def _recode(sets: Sets, new_ids: Array, recoded: Sets) -> int:
    end = 0
    for row in range(len(sets.offsets) - 1):
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            item = new_ids[unsigned(sets.items[unsigned(at)])]
            recoded.items[unsigned(end)] = item
            end += item >= 0
        recoded.offsets[row + 1] = end
    return end


@kernel
def _count_hits(sets: Sets, marked: Array, hits: Array) -> None:
    for row in range(len(hits)):
        total = 0
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            total += marked[unsigned(sets.items[unsigned(at)])]
        hits[row] = total


@kernel
def _count_items(items: Array, counts: Array) -> None:
    for at in range(len(items)):
        counts[unsigned(items[at])] += 1


def as_sets(rows: Sets, new_ids: Array) -> Sets:
    """Each item replaced by its new id, once in a row. A -1, old or new, is dropped."""
    shifted = np.concatenate([[-1], new_ids]).astype(np.int32)
    last_row = np.zeros(shifted.max() + 2, np.int64)
    sets = Sets(np.zeros_like(rows.offsets), np.empty(len(rows.items) + 1, np.int32))
    end = _drop_repeats(rows, shifted, last_row, sets)
    return Sets(sets.offsets, sets.items[:end])


def joined_by_group(rows: Sets, groups: Array, n_groups: int, n_items: int) -> Sets:
    """One set for each group: the items of all its rows. No group is without rows."""
    steps = np.diff(groups, prepend=-1)
    if steps.min(initial=0) >= 0:  # each group's rows already stand together
        offsets = np.append(rows.offsets[:-1][steps > 0], rows.offsets[-1])
        return as_sets(Sets(offsets, rows.items), np.arange(n_items))
    sizes = np.bincount(groups, rows.sizes(), n_groups).astype(np.int64)
    merged = Sets(offsets_of(sizes), np.empty(len(rows.items), np.int32))
    _gather(rows, groups.astype(np.int64), merged.offsets[:-1].copy(), merged.items)
    return as_sets(merged, np.arange(n_items))


def transposed(sets: Sets, n_items: int) -> Sets:
    """For each item, the positions of the sets that hold it."""
    swapped = Sets(offsets_of(sets.item_counts(n_items)), np.empty(len(sets.items), np.int32))
    _transpose(sets, swapped.offsets[:-1].copy(), swapped.items)
    return swapped


@kernel
def _drop_repeats(rows: Sets, new_ids: Array, last_row: Array, sets: Sets) -> int:
    end = 0
    for row in range(1, len(rows.offsets)):
        last_row[0] = row  # the slot of -1
        for at in range(rows.offsets[row - 1], rows.offsets[row]):
            item = new_ids[unsigned(rows.items[unsigned(at)] + 1)]
            sets.items[unsigned(end)] = item
            end += last_row[unsigned(item + 1)] != row
            last_row[unsigned(item + 1)] = row
        sets.offsets[row] = end
    return end


@kernel
def _gather(rows: Sets, groups: Array, ends: Array, items: Array) -> None:
    for row in range(len(groups)):
        end = ends[unsigned(groups[row])]
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            items[unsigned(end)] = rows.items[unsigned(at)]
            end += 1
        ends[unsigned(groups[row])] = end


@kernel
def _transpose(sets: Sets, ends: Array, rows: Array) -> None:
    for row in range(len(sets.offsets) - 1):
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            item = unsigned(sets.items[unsigned(at)])
            rows[unsigned(ends[item])] = row
            ends[item] += 1
