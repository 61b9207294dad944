"""A hash index over itemsets. A set's key is the XOR of its items' keys, in any order."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import claim, prefetch, unsigned
from fim_magics.compiler.kernels import inline, kernel
from fim_magics.data.sets import Sets
from fim_magics.runtime.run import Run

_AHEAD = 16


class SetIndex(NamedTuple):
    """A hash table of sets, all int64. `keys` has each set's key; `table` has (key, row + 1)."""

    item_keys: Array
    keys: Array
    table: Array


def scrambled(n: int, seed: int) -> Array:
    """Well-mixed int64 values for the ids below `n` (SplitMix64)."""
    mixed = (np.arange(1, n + 1, dtype=np.uint64) + (seed << 32)) * 0x9E3779B97F4A7C15
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> shift) * factor
    return (mixed ^ mixed >> 31).view(np.int64)


def build_index(sets: Sets, n_items: int, run: Run) -> SetIndex:
    """Index distinct sets."""

    def make_keys(index: SetIndex) -> object:
        return run.map_ranges(lambda start, end: _make_keys(index, sets, start, end), sets.n)

    return index_by(make_keys, sets.n, n_items, run)


def index_by(make_keys: Callable[[SetIndex], object], n: int, n_items: int, run: Run) -> SetIndex:
    """Index `n` distinct sets in any form. Should two share a key, every key is drawn again."""
    slots = 1 << (n + n // 2 + 1).bit_length()
    for seed in range(4):
        keys = run.empty(n, np.int64, "an index of itemsets")
        table = run.zeros(2 * slots, np.int64, "an index of itemsets")
        index = SetIndex(scrambled(n_items, seed), keys, table)
        make_keys(index)
        if all(run.map_ranges(partial(_insert, index), n)):
            return index
    raise ValueError("the sets to index are not distinct")


def rows_of(index: SetIndex, stored: Sets, wanted: Sets, run: Run) -> Array:
    """Where each wanted set is among the stored ones, or -1."""
    rows = run.empty(wanted.n, np.int64, "an index of itemsets")

    def find(start: int, end: int) -> None:
        _find(index, stored, wanted, rows, np.full(len(index.item_keys), -1, np.int32), start, end)

    run.map_ranges(find, wanted.n)
    return rows


@inline
def row_of(index: SetIndex, key: int) -> Any:
    """The row of the stored set with this key, or -1."""
    return index.table[unsigned(_slot(index.table, key) + 1)] - 1


@inline
def expect(index: SetIndex, key: int) -> None:
    """Start loading what `row_of` will read for this key."""
    prefetch(index.table, key & (len(index.table) - 2))


@inline
def _slot(table: Array, key: int) -> int:
    mask = len(table) - 2
    slot = key & mask
    while table[unsigned(slot)] != key and table[unsigned(slot + 1)] != 0:
        slot = (slot + 2) & mask
    return slot


@inline
def _key_of(item_keys: Array, sets: Sets, row: int) -> int:
    key = 0
    for at in range(sets.offsets[unsigned(row)], sets.offsets[unsigned(row + 1)]):
        key ^= item_keys[unsigned(sets.items[unsigned(at)])]
    return key


@kernel
def _make_keys(index: SetIndex, sets: Sets, start: int, end: int) -> None:
    for row in range(start, end):
        index.keys[unsigned(row)] = _key_of(index.item_keys, sets, row)


@kernel
def _insert(index: SetIndex, start: int, end: int) -> bool:
    for row in range(start, end):
        expect(index, index.keys[unsigned(min(row + _AHEAD, end - 1))])
        key, mask = index.keys[unsigned(row)], len(index.table) - 2
        slot = key & mask
        held = claim(index.table, slot, key)
        while held != 0 and held != key:
            slot = (slot + 2) & mask
            held = claim(index.table, slot, key)
        if held == key:
            return False
        index.table[unsigned(slot + 1)] = row + 1
    return True


@kernel
def _find(
    index: SetIndex, stored: Sets, wanted: Sets, rows: Array, marks: Array, start: int, end: int
) -> None:
    for row in range(start, end):
        found = row_of(index, _key_of(index.item_keys, wanted, row))
        if found >= 0:
            unmatched = wanted.offsets[row + 1] - wanted.offsets[row]
            for at in range(wanted.offsets[row], wanted.offsets[row + 1]):
                marks[unsigned(wanted.items[unsigned(at)])] = row
            for at in range(stored.offsets[found], stored.offsets[found + 1]):
                unmatched += (
                    -1 if marks[unsigned(stored.items[unsigned(at)])] == row else len(marks)
                )
            if unmatched != 0:
                found = -1
        rows[row] = found
