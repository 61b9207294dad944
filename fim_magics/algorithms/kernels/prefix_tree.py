"""Prefix trees, built an item at a time: no search among children, and no sorting of baskets.

Each path has a cursor. For the next item, every path that holds it moves to its cursor's child
for that item. So one item's nodes lie side by side, and its header list is just a range.
"""

from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.duplicates import Merged
from fim_magics.algorithms.kernels.occurrences import TidLists, tid_lists_of
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.set_index import scrambled
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned, wrapped
from fim_magics.compiler.kernels import inline, kernel
from fim_magics.runtime.run import Run

PARENT, SLOT = range(2)
ROOT = 0
_WHAT = "the prefix tree"


class Nodes(NamedTuple):
    """The nodes of a prefix tree.

    `links[n]` is (parent, the item's place in its tree's header).

    A weight has the count in its low half. Its high half sums a random number for each basket,
    which tells sets of baskets apart.
    """

    links: Array
    weights: Array

    @classmethod
    def empty(cls, size: int, run: Run) -> "Nodes":
        return cls(run.empty((size, 2), np.int32, _WHAT), run.empty(size, np.int64, _WHAT))


class Tree(NamedTuple):
    """The tree of all baskets. The nodes of rank r run from `bounds[r + 1]` up to `bounds[r]`."""

    nodes: Nodes
    bounds: Array


def build_tree(
    merged: Merged, ranking: Ranking, fingerprints: bool, run: Run
) -> tuple[Tree, Array]:
    """The tree, and the node at which each of these baskets ends."""
    baskets, weights = merged
    tid_lists, n_baskets = tid_lists_of(baskets, ranking.ranks, ranking.n, run), baskets.n
    size = len(tid_lists.baskets) + 2
    tree = Tree(Nodes.empty(size, run), np.ones(len(tid_lists.starts), np.int64))
    cursors, children = run.zeros(n_baskets, np.int32, _WHAT), run.zeros(size, np.int32, _WHAT)
    weights = np.ones(1, np.int64) if weights is None else weights
    if fingerprints:
        weights = scrambled(n_baskets, 0) << 32 | weights
    run.call(_build, tid_lists, tree, cursors, children, weights, run.stop)
    return tree, cursors


@inline
def advance(
    nodes: Nodes, children: Array, parent: int, slot: int, weight: int, first: int, end: int
) -> tuple[Any, Any]:
    """Move a path to its child for an item whose nodes so far are `first` up to `end`.

    Returns that child and the new end. It is written without a branch, which would be a coin toss.
    """
    nodes.links[unsigned(end), PARENT], nodes.links[unsigned(end), SLOT] = parent, slot
    nodes.weights[unsigned(end)] = children[unsigned(end)] = 0
    known = children[unsigned(parent)]
    is_new = known < first
    child = end if is_new else known
    children[unsigned(parent)] = child
    nodes.weights[unsigned(child)] = wrapped(nodes.weights[unsigned(child)] + weight)
    return child, end + is_new


@kernel
def _build(
    tid_lists: TidLists, tree: Tree, cursors: Array, children: Array, weights: Array, stop: Array
) -> None:
    end = ROOT + 1
    for rank in range(len(tree.bounds) - 2, -1, -1):
        if atomic_load(stop):
            return
        first = end
        for at in range(tid_lists.starts[rank], tid_lists.starts[rank + 1]):
            basket = tid_lists.baskets[unsigned(at)]
            weight = weights[unsigned(min(basket, len(weights) - 1))]
            cursors[unsigned(basket)], end = advance(
                tree.nodes, children, cursors[unsigned(basket)], rank, weight, first, end
            )
        tree.bounds[rank] = end
