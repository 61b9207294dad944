"""The baskets that hold one item, copied out and turned into bitsets for the items after it.

Where a loop keeps some entries and drops others, a branch would be mispredicted half the time. So
it writes every entry at the next free place, and moves that place on only if the entry is kept.
"""

from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.occurrences import OccurrenceLists
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import (
    BLOCK_ITEMS,
    BLOCK_WORDS,
    copy_block,
    fill_block,
    lowest_bit,
    prefetch,
    unsigned,
    wrapped,
)
from fim_magics.compiler.kernels import inline
from fim_magics.runtime.run import Run

_WHAT = "the baskets of one item"
_AHEAD = 12


class Projection(NamedTuple):
    """One thread's scratch. Entry i says that row `owners[i]` holds `entries[i]`."""

    entries: Array
    owners: Array
    row_starts: Array
    # By rank, and all 0 and all -1 between uses: a count, and the item's bitset number.
    counts: Array
    local: Array
    # By bitset number: what `count_in_rows` found.
    walked: Array

    @classmethod
    def sized_for(cls, columns: OccurrenceLists, firsts: Array, run: Run) -> "Projection":
        n_entries = int(columns.work[firsts].max(initial=0)) + BLOCK_ITEMS + 1
        n_rows = int(np.diff(columns.starts)[firsts].max(initial=0)) + 2
        n_ranks = len(columns.work)
        return cls(
            run.empty(n_entries, np.int32, _WHAT),
            run.empty(n_entries, np.int32, _WHAT),
            run.zeros(n_rows, np.int32, _WHAT),
            np.zeros(n_ranks, np.int64),
            np.full(n_ranks, -1, np.int32),
            np.zeros(n_ranks, np.int32),
        )


def empty_bitsets(n_words: int, run: Run) -> Array:
    """Room for bitsets, starting on a cache line."""
    words = run.empty(n_words + BLOCK_WORDS, np.int64, "basket sets")
    return words[-words.ctypes.data % 64 // 8 :][:n_words]


@inline
def project(columns: OccurrenceLists, rank: int, projection: Projection) -> int:
    """Copy and count what follows `rank` in its baskets. Returns the number of entries."""
    n = 0
    first, end = columns.starts[rank], columns.starts[rank + 1]
    for at in range(first, end):
        prefetch(columns.rows, columns.places[unsigned(min(at + _AHEAD, end - 1))])
        place, length = columns.places[unsigned(at)], columns.lengths[unsigned(at)]
        done = 0
        while True:  # whole blocks are copied, and the next row overwrites any excess
            copy_block(projection.entries, n + done, columns.rows, place + done)
            fill_block(projection.owners, n + done, at - first)
            done += BLOCK_ITEMS
            if done >= length:
                break
        n += length
    for at in range(n):
        projection.counts[unsigned(projection.entries[at])] += 1
    return n


@inline
def drain(
    counts: Array, entries: Array, n: int, start: int, end: int, least: int, out: Array
) -> Any:
    """Clear the counts of `start` up to `end`, which `entries[:n]` made.

    Those of `least` or more go to `out` as count << 32 | item. Returns how many did, and how many
    were above 0.
    """
    n_out = n_met = 0
    for at in range(min(n, end - start)):
        # Go by the entries or by the whole range, whichever is shorter.
        item = entries[at] if n < end - start else start + at
        count = counts[unsigned(item)] & 0xFFFFFFFF
        counts[unsigned(item)] = 0
        out[unsigned(n_out)] = count << 32 | item
        n_out += count >= least
        n_met += count > 0
    return n_out, n_met


@inline
def narrow(projection: Projection, n: int) -> Any:
    """Keep the entries that have a bitset number, in rows that hold two. Returns the rows left."""
    entries, owners = projection.entries, projection.owners
    n_kept = 0
    for at in range(n):
        number = projection.local[unsigned(entries[at])]
        entries[unsigned(n_kept)], owners[unsigned(n_kept)] = number, owners[at]
        n_kept += number >= 0
    # An entry is alone in its row unless a neighbour has the same owner. The -1s are no row.
    owners[n_kept] = before = -1
    n_rows = n = 0
    for at in range(n_kept):
        owner = owners[at]
        shares_previous, shares_next = owner == before, owner == owners[at + 1]
        n_rows += shares_next > shares_previous  # this entry opens a row that stays
        entries[unsigned(n)], owners[unsigned(n)] = entries[at], n_rows - 1
        n += shares_next | shares_previous
        projection.row_starts[unsigned(n_rows)] = n
        before = owner
    projection.row_starts[0] = 0
    return n_rows


@inline
def words_for(n_rows: int) -> int:
    return (n_rows // (64 * BLOCK_WORDS) + 1) * BLOCK_WORDS


@inline
def set_bits(projection: Projection, n_rows: int, bits: Array, n_bitsets: int) -> None:
    words = words_for(n_rows)
    for at in range(n_bitsets * words):
        bits[at] = 0
    for at in range(projection.row_starts[n_rows]):
        row = projection.owners[at]
        bits[unsigned(projection.entries[at] * words + (row >> 6))] |= wrapped(1 << (row & 63))


@inline
def walking_pays(projection: Projection, n_rows: int, count: int, n_items: int) -> Any:
    """Whether to count `n_items` in `count` rows by reading the rows, not by intersecting."""
    words = words_for(n_rows)
    # Rough costs in cycles: a row has a mispredicted branch and its entries; a bitset, its words.
    a_row = 16 + 2 * projection.row_starts[n_rows] / (n_rows + 1)
    return min(count, n_rows) * a_row + words < n_items * (words // 4 + 2)


@inline
def count_in_rows(projection: Projection, bits: Array, bitset: int, words: int) -> None:
    """Add the items of a bitset's rows to `walked`."""
    for at in range(words):
        word = bits[unsigned(bitset * words + at)]
        while word != 0:
            row = unsigned(at * 64 + lowest_bit(word))
            word &= wrapped(word - 1)
            for entry in range(
                projection.row_starts[row], projection.row_starts[row + unsigned(1)]
            ):
                projection.walked[unsigned(projection.entries[unsigned(entry)])] += 1
