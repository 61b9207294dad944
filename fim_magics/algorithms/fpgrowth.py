"""FP-Growth: two passes, a prefix tree, and no candidate that the baskets do not hold.

The FP-tree has a path for each basket: its frequent items, commonest first. A header leads to each
item's nodes. The paths above those nodes are the item's conditional pattern base. The items that
are frequent there make a smaller tree, the conditional FP-tree, which is mined in the same way.

Han, Pei and Yin, "Mining frequent patterns without candidate generation", SIGMOD 2000.

>>> import fim_magics as fm
>>> baskets = [list(basket) for basket in ("facdgimp", "abcflmo", "bfhjo", "bcksp", "afcelpmn")]
>>> result = fm.mine(baskets, support=3, algorithm="fpgrowth", order=list("fcabmp"))
>>> result.counters["tree_nodes"], result.itemsets.filter(contains="p").page(0, 9, "count")
(11, [{'itemsets': ('p',), 'count': 3}, {'itemsets': ('c', 'p'), 'count': 3}])
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels import collector as collect
from fim_magics.algorithms.kernels.collector import (
    DESCEND,
    NODE,
    SCRATCH_FULL,
    SKIP,
    Collector,
    Goal,
    note,
)
from fim_magics.algorithms.kernels.depth_first import Engine, Search
from fim_magics.algorithms.kernels.duplicates import merged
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
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import FEW_ITEMS, Task, related
from fim_magics.algorithms.trace.depth_first import record_fpgrowth
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import unsigned, wrapped
from fim_magics.compiler.kernels import inline, kernel_of
from fim_magics.data.sets import Patterns, Sets
from fim_magics.runtime.run import Run


def mine(scanner: Scanner, task: Task) -> Patterns:
    scanner.count_items()
    run, min_count = scanner.run, task.support.count(scanner.n_baskets)
    frequent_items = _f_list(scanner, min_count, task)
    baskets = scanner.whole("growing trees")
    distinct = merged(baskets, frequent_items, run)
    tree, basket_ends = build_tree(distinct, frequent_items, task.kind == "closed", run)
    found = search(baskets, tree, frequent_items, min_count, task, run)
    record_fpgrowth(task.recorder, scanner.item_counts, tree, basket_ends, found)
    return found.patterns()


@inline
def _fp_growth(
    first: int, tree: Tree, forest: "Forest", found: Collector, goal: Goal, repository: Any,
    ancestors: Any, log: Any,
) -> Any:  # fmt: skip
    """Visit every frequent set that ends in `first`. A stack stands in for the recursion."""
    nodes, suffix = tree.nodes, Suffix(0, first, tree.bounds[first + 1], tree.bounds[first])
    while True:
        depth, item = suffix.depth, forest.items[unsigned(suffix.slot)]
        weight = total_weight(nodes, suffix)
        support = weight & LOW_HALF
        collect.push(found, depth, item)
        note(log, NODE, depth, item, support, 0)
        if _is_new(depth, weight, found, repository):
            size = 0
            if not collect.is_copied(found, goal, depth, support):
                size = conditional_pattern_base(nodes, suffix, forest, goal.max_size, log)
            n_items = _frequent_in_base(suffix, support, size, forest, found, goal, ancestors)
            if n_items == NO_ROOM:
                return SCRATCH_FULL
            header = forest.header_ends[unsigned(depth)]
            extensions = forest.items[header : header + n_items]
            outcome = collect.settle(found, goal, repository, depth, support, extensions)
            if outcome == DESCEND:
                conditional_fp_tree(nodes, suffix, size, n_items, forest, found, log)
                depth += 1
            elif outcome != SKIP:
                return outcome
        while depth > 0 and forest.nexts[unsigned(depth)] == forest.header_ends[unsigned(depth)]:
            depth -= 1
        if depth == 0:
            return SKIP
        nodes, suffix = forest.nodes, next_in_header(forest, depth)


class Suffix(NamedTuple):
    """The set being extended: its last item's slot in a header, and the range of its nodes."""

    depth: int
    slot: int
    start: int
    end: int


class Base(NamedTuple):
    """A conditional pattern base. Entry i says that path `paths[i]` holds the item `slots[i]`."""

    slots: Array
    paths: Array
    # By slot: a count (0 between uses), and the last of its entries, which `slots` then chains.
    counts: Array
    heads: Array
    # The slots of the frequent items, rarest first.
    frequent: Array


class Forest(NamedTuple):
    """One thread's conditional trees, end to end, and their headers likewise, rarest item first."""

    base: Base
    nodes: Nodes
    # While a tree grows: each node's newest child, and the node that each path has reached.
    children: Array
    cursors: Array
    # For each slot of a header: its item, and the range of its nodes.
    items: Array
    starts: Array
    ends: Array
    # For each depth: the next slot to mine, the end of the header, and the end of the nodes.
    nexts: Array
    header_ends: Array
    node_ends: Array


NO_ROOM = -1
_WHAT = "conditional trees"


@inline
def conditional_pattern_base(
    nodes: Nodes, suffix: Suffix, forest: Forest, max_size: int, log: Any
) -> Any:
    """Climb from each of the suffix's nodes to the root. Returns the number of entries.

    All paths climb together, so that the loads of one need not wait for those of another.
    """
    base, start, depth = forest.base, suffix.start, unsigned(suffix.depth)
    slots, paths = base.slots, base.paths
    if suffix.depth + 1 >= max_size or suffix.slot + 1 == forest.header_ends[depth]:
        return 0
    if suffix.end - start >= len(slots):
        return NO_ROOM
    size = 0
    for path in range(suffix.end - start):
        parent = nodes.links[unsigned(start + path), PARENT]
        slots[unsigned(size)], paths[unsigned(size)] = parent, path
        size += parent != ROOT
    at = 0
    while at < size < len(slots):
        node, path = slots[unsigned(at)], paths[unsigned(at)]
        parent, slot = nodes.links[unsigned(node), PARENT], nodes.links[unsigned(node), SLOT]
        weight = nodes.weights[unsigned(start + path)]
        note(log, collect.IN_BASE, path, forest.items[unsigned(slot)], weight & LOW_HALF, 0)
        slots[unsigned(at)] = slot
        base.counts[unsigned(slot)] += weight & LOW_HALF
        slots[unsigned(size)], paths[unsigned(size)] = parent, path
        size += parent != ROOT
        at += 1
    has_room = at == size and forest.node_ends[depth] + size < len(forest.children)
    return size if has_room else NO_ROOM


@inline
def _frequent_in_base(
    suffix: Suffix, support: int, size: int, forest: Forest, found: Collector, goal: Goal,
    ancestors: Any,
) -> Any:  # fmt: skip
    """Start a header with the items that are frequent in the base. Returns how many there are."""
    if size <= 0:
        return size
    base, header = forest.base, forest.header_ends[unsigned(suffix.depth)]
    n_frequent, n_counted = drain(
        base.counts, base.slots, size, suffix.slot + 1, header, goal.min_count, base.frequent
    )
    if header + n_frequent > len(forest.items):
        return NO_ROOM
    if goal.as_trie:  # which keeps to the order of the ranks
        for at in range(n_frequent):
            base.frequent[at] &= LOW_HALF
    sort_range(base.frequent, 0, n_frequent)
    n_items = n_passed = 0
    for at in range(n_frequent):
        slot, count = base.frequent[at] & LOW_HALF, base.frequent[at] >> 32
        item = forest.items[unsigned(slot)]
        if related(ancestors, forest.items[unsigned(suffix.slot)], item):
            continue
        n_passed += 1
        if collect.sets_aside(goal, count, support):
            collect.add_perfect(found, suffix.depth, item)
        else:
            forest.items[unsigned(header + n_items)], base.frequent[unsigned(n_items)] = item, slot
            n_items += 1
    collect.add_work(found, n_counted, n_passed)
    return n_items


@inline
def conditional_fp_tree(
    nodes: Nodes, suffix: Suffix, size: int, n_items: int, forest: Forest, found: Collector,
    log: Any,
) -> None:  # fmt: skip
    """Build the tree of the base's paths over its frequent items, commonest item first."""
    base, cursors, depth = forest.base, forest.cursors, suffix.depth
    header, first_node = forest.header_ends[unsigned(depth)], forest.node_ends[unsigned(depth)]
    for at in range(n_items):
        base.heads[unsigned(base.frequent[at])] = -1
    for at in range(size):
        old_slot = unsigned(base.slots[at])
        base.slots[at], base.heads[old_slot] = base.heads[old_slot], at
    for path in range(suffix.end - suffix.start):
        cursors[path] = ROOT
    forest.children[ROOT], end = 0, first_node
    for slot in range(header + n_items - 1, header - 1, -1):
        start, at = end, base.heads[unsigned(base.frequent[unsigned(slot - header)])]
        while at >= 0:
            path = base.paths[unsigned(at)]
            weight, parent = nodes.weights[unsigned(suffix.start + path)], cursors[unsigned(path)]
            cursors[unsigned(path)], end = advance(
                forest.nodes, forest.children, parent, slot, weight, start, end
            )
            at = base.slots[unsigned(at)]
        forest.starts[unsigned(slot)], forest.ends[unsigned(slot)] = start, end
    below = unsigned(depth + 1)
    forest.nexts[below], forest.header_ends[below] = header, header + n_items
    forest.node_ends[below] = end
    _report_tree(forest, first_node, end, found, log)


@inline
def _report_tree(forest: Forest, start: int, end: int, found: Collector, log: Any) -> None:
    found.state[collect.TREES] += 1
    found.state[collect.TREE_NODES] += end - start
    if log is not None:
        links, weights = forest.nodes
        for node in range(start, end):
            item = forest.items[links[node, SLOT]]
            note(log, collect.IN_TREE, node, links[node, PARENT], item, weights[node] & LOW_HALF)


@inline
def next_in_header(forest: Forest, depth: int) -> Suffix:
    slot = forest.nexts[unsigned(depth)]
    forest.nexts[unsigned(depth)] += 1
    return Suffix(depth, slot, forest.starts[unsigned(slot)], forest.ends[unsigned(slot)])


@inline
def total_weight(nodes: Nodes, suffix: Suffix) -> Any:
    weight = 0
    for node in range(suffix.start, suffix.end):
        weight += nodes.weights[unsigned(node)]
    return wrapped(weight)


@inline
def _is_new(depth: int, weight: int, found: Collector, repository: Any) -> Any:
    """False if only closed sets are wanted, and one that is known has this suffix's baskets."""
    if repository is not None and not repository.maximal:
        return collect.is_new(found, repository, depth, weight & LOW_HALF, weight)
    return True


def _f_list(scanner: Scanner, min_count: int, task: Task) -> Ranking:
    """The frequent items by count. `--order` settles ties, and then the labels."""
    counts, labels = scanner.item_counts, scanner.source.labels
    if len(counts) > FEW_ITEMS and not task.options.order:
        return Ranking.by_count(counts, min_count, task.anchors)
    named = labels.find(task.options.order, "--order")
    ids = Ranking.by_label(labels, np.flatnonzero(counts >= min_count)).ids
    ids = np.concatenate([named[counts[named] >= min_count], ids[~np.isin(ids, named)]])
    falling = ids[np.argsort(-counts[ids], kind="stable")]
    return Ranking.of(falling[::-1], len(counts), task.anchors)


def search(
    baskets: Sets, tree: Tree, ranking: Ranking, min_count: int, task: Task, run: Run
) -> Search:
    """FP-Growth on the tree of any baskets: all of them, a chunk or a sample."""
    forest = partial(empty_forest, ranking.n, run)
    engine = Engine(_search, baskets, tree, forest, -np.diff(tree.bounds))
    return Search(engine, ranking, min_count, task, run)


def empty_forest(n_items: int, run: Run, scale: int) -> Forest:
    size = scale * max(min(1 << 18, run.memory // (1024 * run.jobs)), 64)
    n_slots = size // 8 + 2 * n_items + 2
    slots, paths, children, cursors = (run.empty(size, np.int32, _WHAT) for _ in range(4))
    counts, heads, frequent, *header = (run.zeros(n_slots, np.int64, _WHAT) for _ in range(6))
    base = Base(slots, paths, counts, heads, frequent)
    by_depth = np.zeros((3, n_items + 2), np.int64)
    forest = Forest(base, Nodes.empty(size, run), children, cursors, *header, *by_depth)
    # The first tree's header is the ranks themselves; the conditional ones follow it.
    forest.items[:n_items] = np.arange(n_items)
    forest.header_ends[0], forest.node_ends[0] = n_items, ROOT + 1
    return forest


@kernel_of(lambda tree, *_: 8 * tree.bounds[0], compile_seconds=3, is_bounded=True)
def _search(
    tree: Tree, forest: Forest, found: Collector, goal: Goal, repository: Any, ancestors: Any,
    log: Any, queue: Queue, unfinished: int,
) -> tuple[int, int]:  # fmt: skip
    first = unfinished if unfinished != NOTHING else take(queue)
    while first != NOTHING:
        collect.begin(found, repository)
        outcome = _fp_growth(first, tree, forest, found, goal, repository, ancestors, log)
        if not collect.finish(found, goal, first, outcome):
            return outcome, first
        first = take(queue)
    return SKIP, NOTHING
