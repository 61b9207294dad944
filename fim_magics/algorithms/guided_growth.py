"""Count given itemsets in an FP-tree. Their trie, not a threshold, guides the growth.

With each set, the trie must hold every subset that starts with the same item. SON's candidates do,
and Toivonen's.

Shabtay, Yaari and Dattner, "A guided FP-growth algorithm for multitude-targeted mining of big
data", 2018.
"""

from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.fpgrowth import (
    NO_ROOM,
    Forest,
    Suffix,
    conditional_fp_tree,
    conditional_pattern_base,
    empty_forest,
    next_in_header,
    total_weight,
)
from fim_magics.algorithms.kernels.collector import Collector
from fim_magics.algorithms.kernels.counting import CountedTrie, TrieCounter
from fim_magics.algorithms.kernels.duplicates import Merged
from fim_magics.algorithms.kernels.prefix_tree import Tree, build_tree
from fim_magics.algorithms.kernels.queue import NOTHING, Queue, take
from fim_magics.algorithms.task import ANY_SIZE
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import inline, kernel_of
from fim_magics.runtime.run import Run


class _Guides(NamedTuple):
    """The trie's node for each slot of a header; and for each rank, the last child to have it."""

    by_slot: Array
    by_rank: Array


def count_in_tree(counter: TrieCounter, chunk: Merged, run: Run) -> None:
    """Add a chunk's baskets to the counts."""
    ranking, (tree, _) = counter.ranking, build_tree(chunk, counter.ranking, False, run)
    # A first item may be counted again with more room, so it writes rather than adds.
    counts = run.zeros(len(counter.counts), np.int32, "candidate counts")
    candidates = counter.candidates._replace(counts=counts)
    firsts = np.flatnonzero(candidates.roots >= 0)
    queue = Queue.largest_first(firsts, candidates.ends[candidates.roots] - candidates.roots, run)

    def count() -> None:
        first, scale, unused = NOTHING, 1, Collector.of(np.zeros(0, np.int32), 0)
        while scale == 1 or first != NOTHING:
            forest = empty_forest(ranking.n, run, scale)
            guides = _Guides(*run.zeros((2, len(forest.items)), np.int64, "conditional trees"))
            first = _count(tree, candidates, forest, guides, unused, queue, first)
            scale *= 4

    queue.serve(count, run.jobs, run)
    counter.counts += counts


@kernel_of(lambda tree, sets, *_: 8 * tree.bounds[0] + 100 * len(sets.items), compile_seconds=1.5)
def _count(
    tree: Tree, candidates: CountedTrie, forest: Forest, guides: _Guides, unused: Collector,
    queue: Queue, unfinished: int,
) -> int:  # fmt: skip
    """Returns a first item that needs a larger forest, or NOTHING."""
    first = unfinished if unfinished != NOTHING else take(queue)
    while first != NOTHING and _grow(first, tree, candidates, forest, guides, unused, queue.stop):
        first = take(queue)
    return first


@inline
def _grow(
    first: int, tree: Tree, candidates: CountedTrie, forest: Forest, guides: _Guides,
    unused: Collector, stop: Array,
) -> bool:  # fmt: skip
    """False if the forest is full."""
    nodes, suffix = tree.nodes, Suffix(0, first, tree.bounds[first + 1], tree.bounds[first])
    guides.by_slot[first] = candidates.roots[first]
    candidates.counts[guides.by_slot[first]] = total_weight(nodes, suffix)
    while not atomic_load(stop):
        depth, guide = suffix.depth, guides.by_slot[unsigned(suffix.slot)]
        if candidates.ends[unsigned(guide)] > guide + 1:
            size = conditional_pattern_base(nodes, suffix, forest, ANY_SIZE, None)
            last_slot = 2 * forest.header_ends[unsigned(depth)] - suffix.slot
            if size == NO_ROOM or last_slot > len(guides.by_slot):
                return False
            n_items = _count_children(suffix, candidates, forest, guides)
            if n_items > 0:
                conditional_fp_tree(nodes, suffix, size, n_items, forest, unused, None)
                depth += 1
        while depth > 0 and forest.nexts[unsigned(depth)] == forest.header_ends[unsigned(depth)]:
            depth -= 1
        if depth == 0:
            break
        nodes, suffix = forest.nodes, next_in_header(forest, depth)
    return True


@inline
def _count_children(
    suffix: Suffix, candidates: CountedTrie, forest: Forest, guides: _Guides
) -> int:
    """Give the suffix's children their counts in its base, and start a header with them.

    Returns its length, or 0 if none of them has children of its own.
    """
    base, header = forest.base, forest.header_ends[unsigned(suffix.depth)]
    guide = guides.by_slot[unsigned(suffix.slot)]
    child, end, n_items, goes_on = guide + 1, candidates.ends[unsigned(guide)], 0, False
    while child < end:
        rank = candidates.ranks[unsigned(candidates.items[unsigned(child)])]
        guides.by_rank[unsigned(rank)], child = child, candidates.ends[unsigned(child)] + 0
    for slot in range(suffix.slot + 1, header):
        rank, count = forest.items[unsigned(slot)], base.counts[unsigned(slot)]
        base.counts[unsigned(slot)], child = 0, guides.by_rank[unsigned(rank)]
        if guide < child < end and count > 0:
            candidates.counts[unsigned(child)] = count
            forest.items[unsigned(header + n_items)] = rank
            guides.by_slot[unsigned(header + n_items)] = child
            base.frequent[unsigned(n_items)] = slot
            goes_on |= candidates.ends[unsigned(child)] > child + 1
            n_items += 1
    return n_items * goes_on
