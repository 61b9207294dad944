"""Baskets turned on their side: for each item, where it occurs."""

from typing import NamedTuple

import numpy as np

from fim_magics.arrays import INT32_MAX, Array
from fim_magics.compiler.intrinsics import BLOCK_ITEMS, unsigned
from fim_magics.compiler.kernels import kernel
from fim_magics.data.sets import Sets, offsets_of
from fim_magics.errors import LimitError
from fim_magics.runtime.run import Run, map_if_large

_CACHED_ENTRIES = 1 << 18
_MOST_ENTRIES = INT32_MAX - 2 * BLOCK_ITEMS
_WHAT = "an index of the baskets"


class TidLists(NamedTuple):
    """The baskets that hold rank r are `baskets[starts[r]:starts[r + 1]]`, rising."""

    starts: Array
    baskets: Array


class OccurrenceLists(NamedTuple):
    """For each item, where it occurs in the baskets and what follows it there.

    `rows` has each basket's ranks, falling. Rank r occurs at `starts[r]` up to `starts[r + 1]`.

    An occurrence names the part of a row that outranks r: `lengths[i]` entries from `places[i]`.
    `work[r]` is the sum of those lengths.
    """

    starts: Array
    places: Array
    lengths: Array
    rows: Array
    work: Array


def tid_lists_of(chunk: Sets, ranks: Array, n_ranks: int, run: Run) -> TidLists:
    blocks = _Blocks(chunk, ranks, n_ranks, run)

    def fill(share: Array) -> None:
        for block in share:
            blocks.scatter(block)

    run.map(fill, blocks.shares)
    return blocks.tid_lists


def occurrences_of(chunk: Sets, ranks: Array, n_ranks: int, run: Run) -> OccurrenceLists:
    """Transposing twice sorts every basket in linear time, and finds each item's place in it."""
    blocks = _Blocks(chunk, ranks, n_ranks, run)
    starts, places = blocks.tid_lists
    lengths = run.empty(len(places), np.int32, _WHAT)
    rows = run.empty(len(places) + BLOCK_ITEMS, np.int32, _WHAT)
    row_starts = offsets_of(blocks.counts.sum(axis=1))

    def fill(share: Array) -> Array:
        columns = OccurrenceLists(starts, places, lengths, rows, np.zeros(n_ranks, np.int64))
        for block in share:
            sizes, ends = blocks.scatter(block)
            firsts, first_basket = blocks.firsts[block], blocks.bounds[block]
            _write_rows(columns, firsts, ends, first_basket, sizes, row_starts[block])
        return columns.work

    return OccurrenceLists(
        starts, places, lengths, rows, np.sum(run.map(fill, blocks.shares), axis=0)
    )


class _Blocks:
    """Runs of baskets that fit the processor's cache, each with its own part of every column."""

    def __init__(self, chunk: Sets, ranks: Array, n_ranks: int, run: Run) -> None:
        entries = len(chunk.items)
        if max(entries, chunk.n) > _MOST_ENTRIES:
            raise LimitError(f"At most {_MOST_ENTRIES:,} items in baskets can be held at once.")
        jobs = run.jobs if entries > _CACHED_ENTRIES // 4 else 1
        n_blocks = jobs * (1 + entries // (jobs * max(_CACHED_ENTRIES, 8 * n_ranks)))
        self.bounds = np.searchsorted(chunk.offsets, np.arange(n_blocks + 1) * entries // n_blocks)
        self.shares = np.array_split(np.arange(n_blocks), max(jobs, n_blocks // 32))
        # An item that takes no part gets the rank `n_ranks`, which spares the kernels a branch.
        self._ranks = np.where(ranks < 0, n_ranks, ranks).astype(np.int32)
        self._chunk = chunk
        counts = run.zeros((n_blocks, n_ranks + 1), np.int64, _WHAT)

        def count(share: Array) -> None:
            for block in share:
                start, end = chunk.offsets[self.bounds[block : block + 2]]
                _count_ranks(chunk.items[start:end], self._ranks, counts[block])

        map_if_large(count, self.shares, entries // 8, run)
        self.counts = counts[:, :-1]
        starts = offsets_of(self.counts.sum(axis=0))
        self.firsts = np.cumsum(self.counts, axis=0) - self.counts + starts[:-1]
        self.tid_lists = TidLists(starts, run.empty(starts[-1], np.int32, _WHAT))

    def scatter(self, block: int) -> tuple[Array, Array]:
        """Fill a block's part of the columns. Returns its baskets' sizes, and where parts end."""
        first, last = self.bounds[block : block + 2]
        baskets = self._chunk.between(first, last)
        sizes, ends = np.zeros((baskets.n + 1, 2), np.int32), self.firsts[block].copy()
        kept = np.zeros((2, len(baskets.items) + 1), np.int32)
        _scatter(baskets, self._ranks, first, kept[0], kept[1], ends, self.tid_lists.baskets, sizes)
        return sizes, ends


@kernel
def _count_ranks(items: Array, ranks: Array, counts: Array) -> None:
    for at in range(len(items)):
        counts[unsigned(ranks[unsigned(items[at])])] += 1


@kernel
def _scatter(
    baskets: Sets,
    ranks: Array,
    first_basket: int,
    kept_ranks: Array,
    kept_baskets: Array,
    ends: Array,
    tid_lists: Array,
    sizes: Array,
) -> None:
    # Flat loops: one loop a basket would end in a mispredicted branch each time.
    for row in range(1, len(baskets.offsets)):
        kept_baskets[unsigned(baskets.offsets[row])] += 1
    n_kept = basket = 0
    for at in range(len(baskets.items)):
        basket += kept_baskets[at]
        rank = ranks[unsigned(baskets.items[at])]
        kept_ranks[unsigned(n_kept)], kept_baskets[unsigned(n_kept)] = rank, basket
        n_kept += rank < len(ends)
    for at in range(n_kept):
        rank = kept_ranks[at]
        tid_lists[unsigned(ends[unsigned(rank)])] = first_basket + kept_baskets[at]
        ends[unsigned(rank)] += 1
        sizes[unsigned(kept_baskets[at]), 0] += 1


@kernel
def _write_rows(
    columns: OccurrenceLists, firsts: Array, ends: Array, first_basket: int, rows: Array, place: int
) -> None:
    """`rows[b]` comes in as (size, 0), and serves as (place, entries written so far)."""
    for basket in range(len(rows)):
        rows[basket, 0], place = place, place + rows[basket, 0]
    for rank in range(len(firsts) - 1, -1, -1):
        work = 0
        for at in range(firsts[rank], ends[rank]):
            basket = unsigned(columns.places[unsigned(at)] - first_basket)
            start, length = rows[basket, 0], rows[basket, 1]
            columns.rows[unsigned(start + length)] = rank
            columns.places[unsigned(at)], columns.lengths[unsigned(at)] = start, length
            rows[basket, 1] = length + 1
            work += length
        columns.work[rank] += work
