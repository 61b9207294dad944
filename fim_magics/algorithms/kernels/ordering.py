"""Sorting: items within sets, and sets among themselves."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import BLOCK_ITEMS, count_below, lowest_bit, prefetch, unsigned
from fim_magics.compiler.kernels import inline, kernel, kernel_of
from fim_magics.data.sets import Sets
from fim_magics.runtime.run import Run, call_if_large, map_if_large

LOW_HALF = 0xFFFFFFFF
# NumPy sorts more keys than this faster than a kernel does.
_MANY = 192
_SHARES = 8
_WORTH_SPLITTING = 1 << 15
_WHAT = "a sort"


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


def sorted_within(sets: Sets, ranking: Ranking, run: Run) -> Sets:
    """The same sets, each with its items by rising rank."""
    items = run.empty(len(sets.items) + BLOCK_ITEMS, np.int32, _WHAT)

    def sort(start: int, end: int) -> None:
        block = np.zeros(BLOCK_ITEMS, np.int32)
        _sort_each(sets, ranking.ranks, ranking.ids, start, end, block, items)

    run.map_ranges(sort, sets.n)
    return Sets(sets.offsets, items[: len(sets.items)])


class _Packing(NamedTuple):
    """A sort key is one integer: the ranks of some of a set's items, and below them its row."""

    sets: Sets
    ranks: Array
    rank_bits: int
    row_bits: int


def lexical_order(sets: Sets, ranking: Ranking, run: Run, leading: Array | None = None) -> Array:
    """The positions that order sets item by item, a prefix first. Equal sets keep their order.

    The sets are `sorted_within`. Any `leading` numbers come before the items, and are overwritten.
    One sort of the keys settles most rows. Those that tie get keys from their next items.
    """
    packing = _Packing(sets, ranking.ranks, max(ranking.n.bit_length(), 1), sets.n.bit_length())
    keys = run.zeros(sets.n, np.int64, _WHAT) if leading is None else leading
    room = 63 - packing.row_bits
    if int(keys.max(initial=0)).bit_length() > room:
        keys = np.unique(keys, return_inverse=True)[1]
    n_packed = (room - int(keys.max(initial=0)).bit_length()) // packing.rank_bits
    run.map_ranges(lambda start, end: _pack(packing, n_packed, start, end, keys), sets.n)
    _sort(keys, run)

    # A thread's share must not end among ties.
    ends = keys[
        [sets.n * share // _SHARES for share in range(1, _SHARES)] if sets.n > _MANY else []
    ]
    bounds = np.unique([0, *np.searchsorted(keys, ends & -(1 << packing.row_bits)), sets.n])
    shares = [keys[start:end] for start, end in pairwise(bounds.tolist())]
    map_if_large(lambda share: _settle_ties(packing, n_packed, share, run), shares, sets.n, run)
    return keys


def _sort(keys: Array, run: Run) -> None:
    """In place. Many keys are first split at their median, so that two threads can share them."""
    middle = len(keys) // 2
    if middle < _WORTH_SPLITTING or run.jobs == 1:
        call_if_large(len(keys), run, keys.sort)
    else:
        run.call(keys.partition, middle)
        run.map(np.ndarray.sort, (keys[:middle], keys[middle:]))


def _settle_ties(packing: _Packing, depth: int, keys: Array, run: Run) -> None:
    """Finish the sort of keys that hold `depth` items each, and leave just their rows."""
    n_packed = (63 - packing.row_bits) // packing.rank_bits
    spans, scratch = np.array([[0, len(keys)]]), np.empty(_MANY, np.int64)
    while len(spans) and not run.stop[0]:
        ties = np.empty((len(keys) // 2 + 1, 2), np.int64)
        spans = ties[: _pack_ties(packing, depth, n_packed, spans, keys, ties, scratch)]
        for start, end in spans[spans[:, 1] - spans[:, 0] > _MANY].tolist():
            keys[start:end].sort()
        depth += n_packed
    keys &= (1 << packing.row_bits) - 1


@kernel_of(lambda sets, *_: 5 * len(sets.items))
def _sort_each(
    sets: Sets, ranks: Array, ids: Array, first_row: int, end_row: int, block: Array, items: Array
) -> None:
    for row in range(first_row, end_row):
        start, end = sets.offsets[unsigned(row)], sets.offsets[unsigned(row + 1)]
        if len(ids) <= 2 * 63:  # two words have a bit for each rank
            low = high = 0
            for at in range(start, end):
                rank = ranks[unsigned(sets.items[unsigned(at)])]
                low |= 1 << rank if rank < 63 else 0
                high |= 0 if rank < 63 else 1 << (rank - 63)
            for at in range(start, end):
                lowest = lowest_bit(low) if low else 63 + lowest_bit(high)
                items[unsigned(at)] = ids[unsigned(lowest)]
                low, high = low & (low - 1), high if low else high & (high - 1)
        elif end - start <= BLOCK_ITEMS:  # an item's place is the number of lower ranks
            for at in range(end - start):
                block[at] = ranks[unsigned(sets.items[unsigned(start + at)])]
            for at in range(end - start):
                place = start + count_below(block, end - start, block[at])
                items[unsigned(place)] = sets.items[unsigned(start + at)]
        else:
            for at in range(start, end):
                items[at] = ranks[sets.items[at]]
            sort_range(items, start, end)
            for at in range(start, end):
                items[at] = ids[items[at]]


@inline
def _packed(packing: _Packing, row: int, depth: int, n_packed: int, key: int) -> Any:
    """A key with `n_packed` more ranks, counted from 1, and the row. Past the set's end come 0s."""
    start = packing.sets.offsets[unsigned(row)] + depth
    n_held = max(min(packing.sets.offsets[unsigned(row + 1)] - start, n_packed), 0)
    for at in range(start, start + n_held):
        rank = packing.ranks[unsigned(packing.sets.items[unsigned(at)])]
        key = key << packing.rank_bits | (rank + 1)
    return key << (packing.rank_bits * (n_packed - n_held) + packing.row_bits) | row


@kernel
def _pack(packing: _Packing, n_packed: int, start: int, end: int, keys: Array) -> None:
    for row in range(start, end):
        keys[unsigned(row)] = _packed(packing, row, 0, n_packed, keys[unsigned(row)])


@kernel_of(lambda packing, _, __, ___, keys, *____: 30 * len(keys))
def _pack_ties(
    packing: _Packing, depth: int, n_packed: int, spans: Array, keys: Array, ties: Array,
    scratch: Array,
) -> int:  # fmt: skip
    """Find the runs of tied keys within some spans, key them anew, and sort the short ones."""
    offsets, bits = packing.sets.offsets, packing.row_bits
    n_ties, row_mask = 0, (1 << bits) - 1
    for span in range(len(spans)):
        start, stop = spans[span, 0], spans[span, 1]
        while start < stop:
            end, tied = start + 1, keys[unsigned(start)] >> bits
            while end < stop and keys[unsigned(end)] >> bits == tied:
                end += 1
            if end - start > 1:
                goes_on = 0
                for at in range(start, end):
                    prefetch(offsets, keys[unsigned(min(at + 16, len(keys) - 1))] & row_mask)
                    ahead = keys[unsigned(min(at + 8, len(keys) - 1))] & row_mask
                    prefetch(packing.sets.items, offsets[unsigned(ahead)] + depth)
                    key = _packed(packing, keys[unsigned(at)] & row_mask, depth, n_packed, 0)
                    keys[unsigned(at)] = key
                    goes_on |= key >> bits
                if end - start <= len(scratch):
                    _sort_by_counting(keys, start, end, scratch)
                ties[n_ties, 0], ties[n_ties, 1] = start, end
                n_ties += goes_on != 0
            start = end
    return n_ties


@inline
def _sort_by_counting(keys: Array, start: int, end: int, scratch: Array) -> None:
    """For a few distinct keys. It compares them all, but many at once and with no branch."""
    for at in range(end - start):
        scratch[at] = keys[unsigned(start + at)]
    for at in range(end - start):
        key, place = scratch[at], start
        for other in range(end - start):
            place += scratch[other] < key
        keys[unsigned(place)] = key
