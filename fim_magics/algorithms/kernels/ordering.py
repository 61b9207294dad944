"""Sorting: items within sets, and sets among themselves."""

import numpy as np

from fim_magics.data.sets import Sets
from fim_magics.runtime.compile import Array, inline, kernel
from fim_magics.runtime.intrinsics import atomic_load, unsigned
from fim_magics.runtime.run import Run

LOW_HALF = 0xFFFFFFFF
_FEW = 24


@inline
def sort_range(values: Array, start: int, end: int) -> None:
    """Shell sort: in place, and an insertion sort on the short ranges that are usual here."""
    gap = 1
    while gap * 9 < end - start:
        gap = gap * 3 + 1
    while gap > 0:
        for at in range(start + gap, end):
            value = values[unsigned(at)]
            hole = at
            while hole - gap >= start and values[unsigned(hole - gap)] > value:
                values[unsigned(hole)] = values[unsigned(hole - gap)]
                hole -= gap
            values[unsigned(hole)] = value
        gap //= 3


def sorted_within(sets: Sets) -> Sets:
    """The same sets, each with its ids rising."""
    ordered = Sets(sets.offsets, sets.items.copy())
    _sort_each(ordered)
    return ordered


def lexical_order(sets: Sets, run: Run) -> Array:
    """The positions that order the sets item by item, a prefix first. Equal sets keep order."""
    order = np.arange(sets.n)
    keys = run.empty(sets.n, np.int64, "a sort")
    pending = run.empty((sets.n // 2 + 1, 3), np.int32, "a sort")
    slots = np.empty(int(sets.items.max(initial=0)) + 3, np.int64)
    run.call(_radix_sort, sets, order, keys, pending, slots, run.stop)
    return order


@kernel
def _sort_each(sets: Sets) -> None:
    for row in range(len(sets.offsets) - 1):
        sort_range(sets.items, sets.offsets[row], sets.offsets[row + 1])


@kernel
def _radix_sort(
    sets: Sets, order: Array, keys: Array, pending: Array, slots: Array, stop: Array
) -> None:
    """Sort by the first item, then each group of equals by the next one, and so on."""
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, len(order), 0
    n_pending = 1
    while n_pending > 0 and not atomic_load(stop):
        n_pending -= 1
        start, end, depth = pending[n_pending, 0], pending[n_pending, 1], pending[n_pending, 2]
        highest = 0
        for at in range(start, end):
            row = order[unsigned(at)]
            place = sets.offsets[unsigned(row)] + depth
            digit = (
                sets.items[unsigned(place)] + 1 if place < sets.offsets[unsigned(row + 1)] else 0
            )
            keys[unsigned(at)] = digit << 32 | row
            highest = max(highest, digit)
        if end - start < _FEW or highest > 16 * (end - start):
            sort_range(keys, np.int64(start), np.int64(end))  # type: ignore[arg-type]
            for at in range(start, end):
                order[unsigned(at)] = keys[unsigned(at)]
        else:
            for digit in range(highest + 2):
                slots[digit] = 0
            for at in range(start, end):
                slots[unsigned((keys[unsigned(at)] >> 32) + 1)] += 1
            for digit in range(highest):
                slots[digit + 1] += slots[digit]
            for at in range(start, end):
                digit = keys[unsigned(at)] >> 32
                order[unsigned(start + slots[unsigned(digit)])] = keys[unsigned(at)]
                slots[unsigned(digit)] += 1
        group = start
        for at in range(start, end):
            digit = order[unsigned(at)] >> 32
            order[unsigned(at)] &= LOW_HALF
            if at + 1 == end or order[unsigned(at + 1)] >> 32 != digit:
                if digit > 0 and at > group:
                    pending[n_pending, 0], pending[n_pending, 1] = group, at + 1
                    pending[n_pending, 2] = depth + 1
                    n_pending += 1
                group = at + 1
