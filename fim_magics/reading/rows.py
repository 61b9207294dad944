"""Kernels over rows of item ids: drop repeats, gather rows by key, and swap rows with items."""

import numpy as np

from fim_magics.runtime.compile import Array, kernel
from fim_magics.runtime.intrinsics import ix
from fim_magics.sets import Sets, offsets_of


def as_sets(rows: Sets, new_ids: Array) -> Sets:
    """Each item replaced by its new id, once in a row. A -1, old or new, is dropped."""
    shifted = np.concatenate([[-1], new_ids]).astype(np.int32)
    last_row = np.zeros(shifted.max() + 2, np.int64)
    sets = Sets(np.zeros_like(rows.offsets), np.empty(len(rows.items) + 1, np.int32))
    end = _drop_repeats(rows, shifted, last_row, sets)
    return Sets(sets.offsets, sets.items[:end])


def gathered(rows: Sets, groups: Array, n_groups: int, n_items: int) -> Sets:
    """One set for each group: the items of all its rows. No group is without rows."""
    steps = np.diff(groups, prepend=-1)
    if steps.min(initial=0) >= 0:  # each group's rows already stand together
        offsets = np.append(rows.offsets[:-1][steps > 0], rows.offsets[-1])
        return as_sets(Sets(offsets, rows.items), np.arange(n_items))
    sizes = np.bincount(groups, rows.sizes(), n_groups).astype(np.int64)
    merged = Sets(offsets_of(sizes), np.empty(len(rows.items), np.int32))
    _gather(rows, groups, merged.offsets[:-1].copy(), merged.items)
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
            item = new_ids[ix(rows.items[ix(at)] + 1)]
            sets.items[ix(end)] = item
            end += last_row[ix(item + 1)] != row
            last_row[ix(item + 1)] = row
        sets.offsets[row] = end
    return end


@kernel
def _gather(rows: Sets, groups: Array, ends: Array, items: Array) -> None:
    for row in range(len(groups)):
        end = ends[ix(groups[row])]
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            items[ix(end)] = rows.items[ix(at)]
            end += 1
        ends[ix(groups[row])] = end


@kernel
def _transpose(sets: Sets, ends: Array, rows: Array) -> None:
    for row in range(len(sets.offsets) - 1):
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            item = ix(sets.items[ix(at)])
            rows[ix(ends[item])] = row
            ends[item] += 1
