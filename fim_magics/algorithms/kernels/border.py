"""The negative border of a trie, from three items up: Apriori's join and prune at every node."""

from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.candidates import KEPT, rare_subset
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.set_index import SetIndex, index_by
from fim_magics.algorithms.kernels.trie import WHAT, Trie, by_branches, subtree_ends
from fim_magics.algorithms.task import Task, related
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import kernel, kernel_of
from fim_magics.runtime.run import Run, call_if_large


def with_border(trie: Trie, ranking: Ranking, task: Task, run: Run) -> tuple[Trie, Array]:
    """The trie with a leaf for each set of the border, and a mask of those leaves."""
    height = int(trie.depths.max(initial=0)) + 2

    def make_keys(index: SetIndex) -> object:
        return by_branches(trie, lambda a, b: _key_nodes(trie, a, b, index, _stack(height)), run)

    index, ends = index_by(make_keys, trie.n, len(ranking.ranks), run), subtree_ends(trie, run)
    is_anchor = ranking.ranks < ranking.n_first

    def extend(start: int, end: int) -> tuple[Array, Array, Array]:
        room = 3 * (end - start)
        while True:
            more, is_border = Trie.empty(room, run), run.empty(room, bool, WHAT)
            n = _extend(
                trie, ends, start, end, index, is_anchor, task.ancestors, task.max_size,
                np.empty(height, np.int32), _stack(height), more, is_border, run.stop,
            )  # fmt: skip
            if n >= 0:
                return *more.first(n), is_border[:n]
            room *= 4

    parts = [(*Trie.empty(0, run), np.zeros(0, bool)), *by_branches(trie, extend, run)]
    run.require(9 * sum(len(part[0]) for part in parts), WHAT)
    columns = zip(*parts, strict=True)
    items, depths, is_border = (call_if_large(trie.n, run, np.concatenate, own) for own in columns)
    return Trie(items, depths), is_border


def _stack(height: int) -> Array:
    return np.zeros(height, np.int64)


@kernel
def _key_nodes(trie: Trie, start: int, end: int, index: SetIndex, path_keys: Array) -> None:
    for node in range(start, end):
        depth = trie.depths[unsigned(node)]
        key = path_keys[unsigned(depth)] ^ index.item_keys[unsigned(trie.items[unsigned(node)])]
        index.keys[unsigned(node)] = path_keys[unsigned(depth + 1)] = key


@kernel_of(lambda _, __, start, end, *___: (end - start) * min(end - start, 1000))
def _extend(
    trie: Trie,
    ends: Array,
    start: int,
    end: int,
    index: SetIndex,
    is_anchor: Array,
    ancestors: Any,
    max_size: int,
    path: Array,
    path_ends: Array,
    more: Trie,
    is_border: Array,
    stop: Array,
) -> int:
    """Copy each node, and join it with its later siblings. Returns the nodes, or -1 if too many."""
    n = 0
    for node in range(start, end):
        own, depth = trie.items[unsigned(node)], trie.depths[unsigned(node)]
        path[unsigned(depth)], path_ends[unsigned(depth)] = own, ends[unsigned(node)]
        if n == len(is_border):
            return -1
        more.items[unsigned(n)] = own
        more.depths[unsigned(n)] = depth
        is_border[unsigned(n)] = False
        n += 1
        if depth == 0 or depth + 2 > max_size or atomic_load(stop):
            continue
        child, sibling = node + 1, ends[unsigned(node)] + 0
        while sibling < path_ends[unsigned(depth - 1)]:
            item = trie.items[unsigned(sibling)]
            key = index.keys[unsigned(node)] ^ index.item_keys[unsigned(item)]
            if child < ends[unsigned(node)] and trie.items[unsigned(child)] == item:
                child = ends[unsigned(child)] + 0  # the trie has this set
            elif (
                not related(ancestors, own, item)
                and rare_subset(index, key, path, depth, is_anchor[path[1]]) == KEPT
            ):
                if n == len(is_border):
                    return -1
                more.items[n], more.depths[n], is_border[n] = item, depth + 1, True
                n += 1
            sibling = ends[unsigned(sibling)] + 0
    return n
