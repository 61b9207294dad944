"""FP-Growth: two scans, a prefix tree in falling frequency, and conditional trees."""

from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels import collector as collect
from fim_magics.algorithms.kernels.collector import DESCEND, NODE, SKIP, Collector, Goal, note
from fim_magics.algorithms.kernels.depth_first import Engine, Search
from fim_magics.algorithms.kernels.occurrences import tid_lists_of
from fim_magics.algorithms.kernels.ordering import LOW_HALF, sort_range
from fim_magics.algorithms.kernels.prefix_tree import (
    PARENT,
    ROOT,
    SLOT,
    Nodes,
    Tree,
    advance,
    build_tree,
)
from fim_magics.algorithms.kernels.projection import drain
from fim_magics.algorithms.kernels.queue import NOTHING, Queue, take
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.task import Scanner, Task, related
from fim_magics.algorithms.trace.depth_first import fpgrowth_steps
from fim_magics.data.sets import Patterns
from fim_magics.runtime.compile import Array, inline, kernel
from fim_magics.runtime.intrinsics import unsigned

_WHAT = "conditional trees"
_NODE_BYTES = 16


class Base(NamedTuple):
    """A conditional pattern base. Entry i says that path `paths[i]` holds the item `slots[i]`."""

    slots: Array
    paths: Array
    # By slot: a count (0 between uses), and the last of its entries, which `slots` then chains.
    tally: Array
    heads: Array
    keys: Array


class Forest(NamedTuple):
    """One thread's conditional trees, end to end, and their headers likewise, rarest item first."""

    base: Base
    nodes: Nodes
    children: Array
    cursors: Array
    # For each header entry: its item, and the range of its nodes.
    ranks: Array
    header: Array
    # For each depth: the next header entry, the end of the header, and the end of the nodes.
    frames: Array


def mine(scanner: Scanner, task: Task) -> Patterns:
    run, recorder = scanner.run, task.recorder
    scanner.count_items()
    min_count = task.support.count(scanner.n_baskets)
    ranking = _ranking(scanner, min_count, task)
    baskets = scanner.whole("growing trees")
    tid_lists = tid_lists_of(baskets, ranking.ranks, ranking.n, run)
    tree, basket_ends = build_tree(tid_lists, baskets.n, task.kind == "closed", run)
    del tid_lists
    widths = -np.diff(tree.bounds)

    def scratch(scale: int) -> Forest:
        size = scale * max(min(1 << 18, run.memory // (1024 * run.jobs)), 64)
        n_slots = size // 8 + 2 * ranking.n + 2
        slots, paths, children = (run.empty(size, np.int32, _WHAT) for _ in range(3))
        tally, heads, keys, ranks = (run.zeros(n_slots, np.int64, _WHAT) for _ in range(4))
        return Forest(
            Base(slots, paths, tally, heads, keys),
            Nodes.empty(size, run),
            children,
            run.empty(size, np.int32, _WHAT),
            ranks,
            run.empty((n_slots, 2), np.int64, _WHAT),
            np.zeros((ranking.n + 2, 3), np.int64),
        )

    found = Search(Engine(_search, baskets, tree, scratch, widths), ranking, min_count, task, run)
    recorder.add(tree_nodes=widths.sum(), conditional_trees=found.work)
    recorder.add(conditional_nodes=found.more_work)
    recorder.hold(_NODE_BYTES * widths.sum())
    fpgrowth_steps(recorder, scanner.item_counts, tree, basket_ends, found)
    del tree
    return found.patterns()


def _ranking(scanner: Scanner, min_count: int, task: Task) -> Ranking:
    counts = scanner.item_counts
    if not (task.options.order or task.recorder.detailed):
        return Ranking.by_count(counts, min_count, task.anchors)
    labels = scanner.source.labels
    named = labels.find(task.options.order, "--order")
    ids = np.flatnonzero(counts >= min_count)
    ids = ids[labels.order(ids)]
    ids = np.concatenate([named[counts[named] >= min_count], ids[~np.isin(ids, named)]])
    falling = ids[np.argsort(-counts[ids], kind="stable")]
    return Ranking.of(falling[::-1], len(counts), task.anchors)


@kernel
def _search(
    tree: Tree,
    forest: Forest,
    found: Collector,
    goal: Goal,
    repository: Any,
    ancestors: Any,
    log: Any,
    queue: Queue,
    unfinished: int,
) -> tuple[int, int]:
    # The first tree's header is the ranks themselves; the conditional ones follow it.
    n_ranks = len(tree.bounds) - 1
    for rank in range(n_ranks):
        forest.ranks[rank] = rank
    forest.frames[0, 1], forest.frames[0, 2] = n_ranks, ROOT + 1
    first = unfinished if unfinished != NOTHING else take(queue)
    while first != NOTHING:
        collect.begin(found, repository)
        outcome = _search_from(first, tree, forest, found, goal, repository, ancestors, log)
        if not collect.finish(found, goal, first, outcome):
            return outcome, first
        first = take(queue)
    return SKIP, NOTHING


@inline
def _search_from(
    first: int,
    tree: Tree,
    forest: Forest,
    found: Collector,
    goal: Goal,
    repository: Any,
    ancestors: Any,
    log: Any,
) -> Any:
    base, ranks, header, frames = forest.base, forest.ranks, forest.header, forest.frames
    absorbs = ancestors is None and log is None
    nodes, slot, depth = tree.nodes, first, 0
    start, end = tree.bounds[first + 1], tree.bounds[first]
    n_trees = n_nodes = 0
    while True:
        item, weight = ranks[unsigned(slot)], 0
        for node in range(start, end):
            weight += nodes.weights[unsigned(node)]
        count = weight & LOW_HALF
        collect.push(found, depth, item)
        note(log, NODE, depth, item, count, 0)
        top = frames[unsigned(depth), 1]
        fresh, n, n_kept = True, 0, 0
        if repository is not None and not repository.maximal:
            fresh = collect.is_new(found, repository, depth, count, weight)
        if fresh and depth + 1 < goal.max_size and slot + 1 < top:
            n = _collect_base(nodes, start, end, base)
            if n < 0 or frames[unsigned(depth), 2] + n >= len(forest.children):
                n = -1
            n_frequent = drain(
                base.tally, base.slots, len(base.tally) if n < 0 else n, slot + 1, top,
                goal.min_count, base.keys,
            )  # fmt: skip
            if n < 0 or top + n_frequent > len(ranks):
                return collect.SCRATCH_FULL
            if log is not None:
                for at in range(n):
                    path_count = nodes.weights[start + base.paths[at]] & LOW_HALF
                    note(log, collect.IN_BASE, base.paths[at], ranks[base.slots[at]], path_count, 0)
            sort_range(base.keys, 0, n_frequent)
            for at in range(n_frequent):
                key = base.keys[at]
                other = ranks[unsigned(key & LOW_HALF)]
                if key >> 32 == count and absorbs:
                    collect.add_perfect(found, depth, other)
                elif not related(ancestors, item, other):
                    ranks[unsigned(top + n_kept)], base.keys[unsigned(n_kept)] = (
                        other,
                        key & LOW_HALF,
                    )
                    n_kept += 1
        outcome = SKIP
        if fresh:
            tail = ranks[top : top + n_kept]
            outcome = collect.settle(found, goal, repository, depth, count, tail)
        if outcome == DESCEND:
            node = frames[unsigned(depth), 2]
            last = _grow(forest, nodes.weights[start:end], n, top, n_kept, node)
            depth += 1
            frames[unsigned(depth), 0], frames[unsigned(depth), 1] = top, top + n_kept
            frames[unsigned(depth), 2] = last
            n_trees += 1
            n_nodes += last - node
            if log is not None:
                for at in range(node, last):
                    parent, held = forest.nodes.links[at, PARENT], forest.nodes.links[at, SLOT]
                    weight = forest.nodes.weights[at] & LOW_HALF
                    note(log, collect.IN_TREE, at, parent, ranks[held], weight)
        elif outcome != SKIP:
            return outcome
        while depth > 0 and frames[unsigned(depth), 0] == frames[unsigned(depth), 1]:
            depth -= 1
        if depth == 0:
            found.state[collect.WORK] += n_trees
            found.state[collect.MORE_WORK] += n_nodes
            return SKIP
        nodes, slot = forest.nodes, frames[unsigned(depth), 0]
        frames[unsigned(depth), 0] += 1
        start, end = header[unsigned(slot), 0], header[unsigned(slot), 1]


@inline
def _collect_base(nodes: Nodes, start: int, end: int, base: Base) -> Any:
    """Climb from each of an item's nodes to the root. Returns the entries, or -1 if too many.

    All paths climb together, so that the loads of one need not wait for those of another.
    """
    slots, paths = base.slots, base.paths
    if end - start >= len(slots):
        return -1
    n = 0
    for path in range(end - start):
        parent = nodes.links[unsigned(start + path), PARENT]
        slots[unsigned(n)], paths[unsigned(n)] = parent, path
        n += parent != ROOT
    at = 0
    while at < n < len(slots):
        node, path = slots[unsigned(at)], paths[unsigned(at)]
        parent, slot = nodes.links[unsigned(node), PARENT], nodes.links[unsigned(node), SLOT]
        slots[unsigned(at)] = slot
        base.tally[unsigned(slot)] += nodes.weights[unsigned(start + path)]
        slots[unsigned(n)], paths[unsigned(n)] = parent, path
        n += parent != ROOT
        at += 1
    return n if at == n else -1


@inline
def _grow(forest: Forest, weights: Array, n: int, top: int, n_kept: int, end: int) -> int:
    """Build the base's tree over the slots in `keys`, from node `end` on. Returns its end."""
    base, cursors = forest.base, forest.cursors
    for at in range(n_kept):
        base.heads[unsigned(base.keys[at])] = -1
    for at in range(n):
        slot = unsigned(base.slots[at])
        base.slots[at], base.heads[slot] = base.heads[slot], at
    for path in range(len(weights)):
        cursors[path] = ROOT
    forest.children[ROOT] = 0
    for kept in range(n_kept - 1, -1, -1):
        first, at = end, base.heads[unsigned(base.keys[kept])]
        while at >= 0:
            path = unsigned(base.paths[unsigned(at)])
            cursors[path], end = advance(
                forest.nodes, forest.children, cursors[path], top + kept, weights[path], first, end
            )
            at = base.slots[unsigned(at)]
        forest.header[unsigned(top + kept), 0], forest.header[unsigned(top + kept), 1] = first, end
    return end
