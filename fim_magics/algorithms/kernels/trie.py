"""Itemsets as a prefix tree in two flat arrays. Sets that start alike share their first nodes."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fim_magics.algorithms.kernels.ordering import lexical_order, sorted_within
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import BLOCK_ITEMS, unsigned
from fim_magics.compiler.kernels import inline, kernel
from fim_magics.data.sets import Patterns, Sets, copy_items, offsets_of
from fim_magics.runtime.run import Run, call_if_large, map_if_large

Outcome = TypeVar("Outcome")
WHAT = "the candidates"
_NODES_A_TASK = 1 << 16


class Trie(NamedTuple):
    """Each node's item and depth, in preorder. A node stands for the items on its path.

    A path has rising ranks, in some `Ranking`. So {a}, {a, b}, {a, b, c}, {a, c} and {b} are the
    items a, b, c, c, b at the depths 0, 1, 2, 1, 0.
    """

    items: Array
    depths: Array

    @classmethod
    def empty(cls, n: int, run: Run) -> "Trie":
        return cls(run.empty(n, np.int32, WHAT), run.empty(n, np.int32, WHAT))

    @property
    def n(self) -> int:
        return len(self.items)

    def first(self, n: int) -> "Trie":
        return Trie(self.items[:n], self.depths[:n])


def trie_of(sets: Sets, ranking: Ranking, run: Run) -> tuple[Trie, Array]:
    """The trie of any sets that are not empty, and the node of each."""
    paths = sorted_within(sets, ranking, run)
    return trie_of_paths(paths, lexical_order(paths, ranking, run), run)


def trie_of_paths(paths: Sets, order: Array, run: Run) -> tuple[Trie, Array]:
    """The same, for sets that are `sorted_within` and whose `lexical_order` is known."""
    nodes = run.empty(paths.n, np.int32, WHAT)
    n = call_if_large(paths.n, run, _plant, paths, order, Trie.empty(0, run), nodes)
    trie = Trie.empty(n, run)
    call_if_large(paths.n, run, _plant, paths, order, trie, nodes)
    return trie, nodes


def union(first: Trie, second: Trie, ranking: Ranking, run: Run) -> Trie:
    """Of two tries whose siblings stand by rising rank."""
    if not first.n:
        return second
    both = Trie.empty(first.n + second.n, run)
    return both.first(call_if_large(both.n, run, _merge, first, second, ranking.ranks, both))


def subtree_ends(trie: Trie, run: Run) -> Array:
    """For each node, the first that is not below it. That is its next sibling, if it has one."""
    ends, deepest = run.empty(trie.n, np.int32, WHAT), int(trie.depths.max(initial=0))
    by_branches(
        trie, lambda a, b: _find_ends(trie, a, b, np.empty(deepest + 2, np.int32), ends), run
    )
    return ends


def by_branches(trie: Trie, work: Callable[[int, int], Outcome], run: Run) -> list[Outcome]:
    """Call `work(start, end)` on runs of nodes that hold whole branches."""
    roots = np.append(np.flatnonzero(trie.depths == 0), trie.n)
    bounds = np.unique([*roots[np.searchsorted(roots, range(0, trie.n, _NODES_A_TASK))], trie.n])
    return map_if_large(lambda span: work(*span), pairwise(bounds.tolist()), trie.n, run)


def patterns_at(trie: Trie, counts: Array, wanted: Array, run: Run) -> Patterns:
    """The sets of the `wanted` nodes, with their counts."""

    def measure(start: int, end: int) -> tuple[int, int, int]:
        sizes = trie.depths[start:end][wanted[start:end]]
        return start, len(sizes), len(sizes) + int(sizes.sum(dtype=np.int64))

    starts, n_sets, n_items = np.array(by_branches(trie, measure, run), np.int64).reshape(-1, 3).T
    rows, places = offsets_of(n_sets), offsets_of(n_items)
    what = f"{rows[-1]:,} itemsets"
    sets = Sets(run.zeros(rows[-1] + 1, np.int64, what), run.empty(places[-1], np.int32, what))
    patterns = Patterns(sets, run.empty(rows[-1], np.int64, what))
    deepest = int(trie.depths.max(initial=0))

    def write(start: int, end: int) -> None:
        at, path = np.searchsorted(starts, start), np.zeros(deepest + BLOCK_ITEMS + 1, np.int32)
        _write(
            trie, counts, wanted, start, end, rows[at], places[at], places[at + 1], path, patterns
        )

    by_branches(trie, write, run)
    return patterns


@kernel
def _plant(paths: Sets, order: Array, trie: Trie, nodes: Array) -> int:
    """Returns the number of nodes, which is all that it does for an empty trie."""
    n = before = size_before = 0
    for row in order:
        start = paths.offsets[unsigned(row)]
        size, shared = paths.offsets[unsigned(row + 1)] - start, 0
        while (
            shared < min(size, size_before)
            and paths.items[unsigned(start + shared)] == paths.items[unsigned(before + shared)]
        ):
            shared += 1
        for depth in range(shared, size if len(trie.items) else 0):
            node = unsigned(n + depth - shared)
            trie.items[node], trie.depths[node] = paths.items[unsigned(start + depth)], depth
        n += size - shared
        nodes[unsigned(row)], before, size_before = n - 1, start, size
    return n


@kernel
def _merge(first: Trie, second: Trie, ranks: Array, both: Trie) -> int:
    """Of the two next nodes the deeper comes first, since its branch is still open."""
    n = left = right = 0
    while left < len(first.items) or right < len(second.items):
        one, other = _urgency(first, left, ranks), _urgency(second, right, ranks)
        if one >= other:
            item, depth = first.items[unsigned(left)], first.depths[unsigned(left)]
        else:
            item, depth = second.items[unsigned(right)], second.depths[unsigned(right)]
        both.items[unsigned(n)], both.depths[unsigned(n)] = item, depth
        n, left, right = n + 1, left + (one >= other), right + (other >= one)
    return n


@inline
def _urgency(trie: Trie, node: int, ranks: Array) -> Any:
    if node == len(trie.items):
        return 0
    rank = ranks[unsigned(trie.items[unsigned(node)])]
    return ((trie.depths[unsigned(node)] + 1) << 32) - rank


@kernel
def _find_ends(trie: Trie, start: int, end: int, nearest: Array, ends: Array) -> None:
    """Backwards. `nearest[d]` is the nearest later node of depth d or less."""
    for depth in range(len(nearest)):
        nearest[depth] = end
    after = len(nearest) - 1
    for node in range(end - 1, start - 1, -1):
        depth = trie.depths[unsigned(node)] + 0
        for skipped in range(after + 1, depth + 1):
            nearest[unsigned(skipped)] = node + 1
        ends[unsigned(node)] = nearest[unsigned(depth)]
        nearest[unsigned(depth)], after = node, depth


@kernel
def _write(
    trie: Trie, counts: Array, wanted: Array, start: int, end: int, row: int, place: int, room: int,
    path: Array, patterns: Patterns,
) -> None:  # fmt: skip
    for node in range(start, end):
        size = trie.depths[unsigned(node)] + 1
        path[unsigned(size - 1)] = trie.items[unsigned(node)]
        if wanted[unsigned(node)]:
            copy_items(patterns.sets.items, place, room, path, 0, size)
            place += size
            patterns.sets.offsets[unsigned(row + 1)] = place
            patterns.counts[unsigned(row)] = counts[unsigned(node)]
            row += 1
