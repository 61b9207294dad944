"""Count given itemsets in baskets, by walking their trie as Eclat's search would."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.occurrences import OccurrenceLists, occurrences_of
from fim_magics.algorithms.kernels.projection import (
    Projection,
    count_in_rows,
    drain,
    empty_bitsets,
    narrow,
    project,
    set_bits,
    walking_pays,
    words_for,
)
from fim_magics.algorithms.kernels.queue import NOTHING, Queue, take
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.trie import Trie, subtree_ends, trie_of
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, intersect, unsigned
from fim_magics.compiler.kernels import inline, kernel_of
from fim_magics.data.bands import band_of
from fim_magics.data.baskets import Source
from fim_magics.data.sets import Sets, grouped
from fim_magics.runtime.run import Run

# With fewer nodes below it, a node's children are always counted by intersecting.
_FEW_NODES = 8


def count_sets(source: Source, sets: Sets, run: Run, n_bands: int | None = None) -> Array:
    """In one pass, how many baskets hold each non-empty set; given `n_bands`, in each band."""
    counter, chunks = SetCounter(sets, len(source.labels), run), source.scan(run)
    if n_bands is None:
        return counter.count(chunks).astype(np.int64)
    return counter.count_by_band(chunks, n_bands)


class SetCounter:
    """Counts the same non-empty sets in one lot of baskets after another."""

    def __init__(self, sets: Sets, n_items: int, run: Run) -> None:
        # Items in few of the sets are taken to be the rare ones.
        ranking = Ranking.by_count(run.call(sets.item_counts, n_items), 1)
        trie, self._nodes = trie_of(sets, ranking, run)
        self._counter, self._run = counter_of(trie, ranking, run), run

    def count(self, chunks: Iterable[Sets]) -> Array:
        self._counter.counts[:] = 0
        for chunk in chunks:
            self._counter.add_chunk(chunk)
        return np.asarray(self._counter.counts[self._nodes])

    def count_by_band(self, chunks: Iterable[Sets], n_bands: int) -> Array:
        """A column for each band of basket sizes."""
        counts = self._run.zeros((n_bands, len(self._nodes)), np.int32, "the counts by size")
        for chunk in chunks:
            for band, rows in grouped(band_of(chunk.sizes())):
                counts[band] += self.count([chunk.take(rows)])
        return counts.T


def counter_of(trie: Trie, ranking: Ranking, run: Run) -> "TrieCounter":
    """Ranked items that the trie lacks will not be indexed."""
    used = Sets(np.zeros(1, np.int64), trie.items).item_counts(len(ranking.ranks)) > 0
    return TrieCounter(trie, ranking.only(used), run)


class CountedTrie(NamedTuple):
    """A trie with what a walk needs: ranks by item, roots by rank, and its nodes' counts."""

    items: Array
    depths: Array
    ends: Array
    counts: Array
    ranks: Array
    roots: Array


class TrieCounter:
    """Counts the set of every node. `ranking` is the one that the trie's paths follow."""

    def __init__(self, trie: Trie, ranking: Ranking, run: Run) -> None:
        self.ranking, self._run = ranking, run
        self.counts = run.zeros(trie.n, np.int32, "candidate counts")
        roots, tops = np.full(ranking.n, -1), np.flatnonzero(trie.depths == 0)
        roots[ranking.ranks[trie.items[tops]]] = tops
        self.candidates = CountedTrie(
            *trie, subtree_ends(trie, run), self.counts, ranking.ranks, roots
        )

    @property
    def nbytes(self) -> int:
        return 4 * self.counts.nbytes

    def add_chunk(self, chunk: Sets) -> None:
        if len(self.counts):
            self.add(occurrences_of(chunk, self.ranking.ranks, self.ranking.n, self._run))

    def add(self, columns: OccurrenceLists) -> None:
        run, nodes = self._run, self.candidates
        firsts, work = np.flatnonzero(nodes.roots >= 0), columns.work.copy()
        n_nodes = nodes.ends[nodes.roots[firsts]] - nodes.roots[firsts]
        work[firsts] += n_nodes * (4 + np.diff(columns.starts)[firsts] // 512)
        queue = Queue.largest_first(firsts, work, run)

        def count() -> None:
            projection = Projection.sized_for(columns, queue.firsts, run)
            used = np.empty(self.ranking.n + 1, np.int64)
            first, n_words = NOTHING, 1 << 13
            while n_words:
                bits = empty_bitsets(2 * n_words, run)
                first, n_words = _count(columns, nodes, projection, bits, used, queue, first)

        queue.serve(count, run.jobs, run)


@kernel_of(
    lambda columns, nodes, *_: (
        2 * columns.work.sum() + len(nodes.items) * (16 + len(columns.rows) // 2048)
    ),
    compile_seconds=1.5,
)
def _count(
    columns: OccurrenceLists,
    nodes: CountedTrie,
    projection: Projection,
    bits: Array,
    used: Array,
    queue: Queue,
    unfinished: int,
) -> tuple[int, int]:
    """Returns an item whose bitsets did not fit, with the words it needs; or (NOTHING, 0)."""
    first = unfinished if unfinished != NOTHING else take(queue)
    while first != NOTHING:
        root, n_holders = nodes.roots[first], columns.starts[first + 1] - columns.starts[first]
        n_used, deepest = _number_bitsets(nodes, root, projection.local, used)
        needed = (n_used + deepest + 1) * words_for(n_holders)
        if needed <= len(bits):
            n = project(columns, first, projection)
            nodes.counts[root] += n_holders
            pair = root + 1
            while pair < nodes.ends[root]:
                nodes.counts[pair] += projection.counts[nodes.ranks[nodes.items[pair]]]
                pair = nodes.ends[pair]
            counts = projection.counts
            drain(counts, projection.entries, n, first, len(counts), 2**32, used[n_used:])
            if n_used:
                n_rows = narrow(projection, n)
                set_bits(projection, n_rows, bits, n_used)
                _count_longer(nodes, root, projection, n_rows, bits, n_used, queue.stop)
        for at in range(n_used):
            projection.local[used[at]] = -1
        if needed > len(bits):
            return first, needed
        first = take(queue)
    return NOTHING, 0


@inline
def _number_bitsets(nodes: CountedTrie, root: int, local: Array, used: Array) -> tuple[Any, Any]:
    """A bitset for each item in a set of three or more. Returns how many, and the depth reached."""
    n_used = deepest = 0
    for node in range(root + 1, nodes.ends[root]):
        depth = nodes.depths[unsigned(node)]
        rank = nodes.ranks[unsigned(nodes.items[unsigned(node)])]
        deepest = max(deepest, depth)
        if local[unsigned(rank)] < 0 and (depth > 1 or nodes.ends[unsigned(node)] > node + 1):
            local[unsigned(rank)], used[n_used] = n_used, rank
            n_used += 1
    return n_used, deepest


@inline
def _number_of(nodes: CountedTrie, node: int, projection: Projection) -> Any:
    return projection.local[unsigned(nodes.ranks[unsigned(nodes.items[unsigned(node)])])]


@inline
def _count_longer(
    nodes: CountedTrie, root: int, projection: Projection, n_rows: int, bits: Array, n_used: int,
    stop: Array,
) -> None:  # fmt: skip
    """Bitset `n_used + d` holds the rows of the current path, down to depth d."""
    words, node, end = words_for(n_rows), root + 1, nodes.ends[root]
    # A bit for each depth at which the current siblings have their counts already.
    counted = 1 << 1
    while node < end and not atomic_load(stop):
        depth, after = nodes.depths[unsigned(node)], nodes.ends[unsigned(node)] + 0
        is_counted = counted >> min(depth, 62) & 1
        if is_counted and after == node + 1:
            node += 1
            continue
        item = _number_of(nodes, node, projection)
        parent = n_used + depth - 1 if depth > 1 else item
        count = intersect(bits, parent, item, n_used + depth, words)
        nodes.counts[unsigned(node)] += 0 if is_counted else count
        counted &= ~(2 << min(depth, 61))
        if (
            after - node > _FEW_NODES
            and depth < 60
            and _count_children_in_rows(
                nodes, node, count, projection, n_rows, bits, n_used + depth
            )
        ):
            counted |= 2 << depth
        node = node + 1 if count else after


@inline
def _count_children_in_rows(
    nodes: CountedTrie, node: int, count: int, projection: Projection, n_rows: int, bits: Array,
    bitset: int,
) -> bool:  # fmt: skip
    """If a node has few rows and many children, count those by reading the rows. Says if it did."""
    end = nodes.ends[unsigned(node)]
    if not walking_pays(projection, n_rows, count, end - node):
        return False
    n_children, child = 0, node + 1
    while child < end:
        projection.walked[unsigned(_number_of(nodes, child, projection))] = 0
        n_children, child = n_children + 1, nodes.ends[unsigned(child)] + 0
    if not walking_pays(projection, n_rows, count, n_children):
        return False
    count_in_rows(projection, bits, bitset, words_for(n_rows))
    child = node + 1
    while child < end:
        number = _number_of(nodes, child, projection)
        nodes.counts[unsigned(child)] += projection.walked[unsigned(number)]
        child = nodes.ends[unsigned(child)] + 0
    return True
