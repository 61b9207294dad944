"""Eclat: intersect sets of baskets, depth first.

Each item has its tid-list, the set of baskets that hold it. The tid-list of X ∪ {a, b} is the
intersection of those of X ∪ {a} and X ∪ {b}, and its length is the set's count. So the frequent
extensions of X, its equivalence class, are all that the search below X needs.

Here a tid-list is a bitset over just the baskets that hold the first item, which keeps it short.

Zaki, "Scalable algorithms for association mining", IEEE TKDE 12(3), 2000.

>>> import fim_magics as fm
>>> baskets = fm.parse_baskets("{a,b,c} {a,b,d} {a,b} {a,c,d} {b,c} {a,e} {a,b,e} {c,d}")
>>> result = fm.mine(baskets, support=3, algorithm="eclat")
>>> result.counters["intersections"], result.itemsets.filter(min_size=2).page(0, 9, "count")
(6, [{'itemsets': ('a', 'b'), 'count': 4}])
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
    TRIED,
    Collector,
    Goal,
    is_copied,
    note,
)
from fim_magics.algorithms.kernels.depth_first import Engine, Search
from fim_magics.algorithms.kernels.occurrences import OccurrenceLists, occurrences_of
from fim_magics.algorithms.kernels.ordering import LOW_HALF, sort_range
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
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task, related
from fim_magics.algorithms.trace.depth_first import record_eclat
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import BLOCK_WORDS, intersect, unsigned, wrapped
from fim_magics.compiler.kernels import inline, kernel_of
from fim_magics.data.sets import Patterns, Sets
from fim_magics.runtime.run import Run


def mine(scanner: Scanner, task: Task) -> Patterns:
    scanner.count_items()
    min_count = task.support.count(scanner.n_baskets)
    frequent_items = Ranking.by_count(scanner.item_counts, min_count, task.anchors)
    baskets = scanner.whole("intersecting basket sets")
    found = search(baskets, frequent_items, min_count, task, scanner.run)
    record_eclat(task.recorder, baskets, found)
    return found.patterns()


@inline
def _eclat(
    first: int, columns: OccurrenceLists, classes: "Classes", found: Collector, goal: Goal,
    repository: Any, ancestors: Any, log: Any,
) -> Any:  # fmt: skip
    """Visit every frequent set that starts with `first`. A stack stands in for the recursion."""
    prefix = Prefix(0, first, columns.starts[first + 1] - columns.starts[first], 0)
    while True:
        depth = prefix.depth
        collect.push(found, depth, prefix.item)
        note(log, NODE, depth, prefix.item, prefix.support, 0)
        if _is_new(prefix, classes, found, repository):
            # The prefix's class: its frequent extensions, which take the entries up to `end`.
            start = end = classes.ends[unsigned(depth)]
            if depth == 0 and goal.max_size > 1:
                end = _first_class(prefix, columns, classes, found, goal, ancestors, log)
            elif depth + 1 < goal.max_size and not is_copied(found, goal, depth, prefix.support):
                end = _intersect_with_siblings(prefix, classes, found, goal, ancestors, log)
            if end == _NO_ROOM:
                return SCRATCH_FULL
            extensions = classes.items[start:end]
            outcome = collect.settle(found, goal, repository, depth, prefix.support, extensions)
            if outcome == DESCEND:
                depth += 1
                _open_class(classes, depth, start, end)
            elif outcome != SKIP:
                return outcome
        while depth > 0 and classes.nexts[unsigned(depth)] == classes.ends[unsigned(depth)]:
            depth -= 1
        if depth == 0:
            return SKIP
        prefix = _next_member(classes, depth)


class Prefix(NamedTuple):
    """The set being extended: its last item, how many baskets hold it, and its entry."""

    depth: int
    item: int
    support: int
    entry: int


class Classes(NamedTuple):
    """The equivalence classes along the current path, end to end. Entry i has bitset i."""

    projection: Projection
    # One cell: how many of the first item's baskets the bitsets cover.
    n_rows: Array
    bits: Array
    items: Array
    supports: Array
    # The entry of the same item in the first class, which is its number in the projection.
    numbers: Array
    # Each class's entries in the order of the search, in the low half of a sort key.
    order: Array
    # For each depth: the place in `order` of the next member, and the end of the class.
    nexts: Array
    ends: Array


_NO_ROOM = -1


@inline
def _first_class(
    prefix: Prefix, columns: OccurrenceLists, classes: Classes, found: Collector, goal: Goal,
    ancestors: Any, log: Any,
) -> Any:  # fmt: skip
    """One walk over an item's baskets intersects it with every later item at once."""
    projection, counted = classes.projection, classes.order
    n_entries, n_items = project(columns, prefix.item, projection), len(projection.counts)
    least = goal.min_count if log is None else 1
    n_counted, _ = drain(
        projection.counts, projection.entries, n_entries, prefix.item + 1, n_items, least, counted
    )
    end = n_passed = 0
    for at in range(n_counted):
        item, support = counted[at] & LOW_HALF, counted[at] >> 32
        note(log, TRIED, item, support, 0, 0)
        if support >= goal.min_count and not related(ancestors, prefix.item, item):
            end = _add_member(prefix, classes, found, goal, end, item, support, end)
            n_passed += 1
    collect.add_work(found, n_items - prefix.item - 1, n_passed)

    n_rows = 0
    if end > 1 and goal.max_size > 2:
        for entry in range(end):
            projection.local[classes.items[entry]] = entry
        n_rows = narrow(projection, n_entries)
        for entry in range(end):
            projection.local[classes.items[entry]] = -1
    if end * words_for(n_rows) > len(classes.bits):
        return _NO_ROOM
    classes.n_rows[0] = n_rows
    set_bits(projection, n_rows, classes.bits, end)
    return end


@inline
def _intersect_with_siblings(
    prefix: Prefix, classes: Classes, found: Collector, goal: Goal, ancestors: Any, log: Any
) -> Any:
    """Intersect a prefix with each later member of its class. Returns the end of the new class."""
    first, last = classes.nexts[unsigned(prefix.depth)], classes.ends[unsigned(prefix.depth)]
    words = words_for(classes.n_rows[0])
    if (2 * last - first) * words > len(classes.bits):
        return _NO_ROOM
    is_screened = log is None and _screen(prefix, classes, first, last)
    end, n_counted, n_passed = last, 0, 0
    for at in range(first, last):
        sibling = classes.order[unsigned(at)] & LOW_HALF
        item, number = classes.items[unsigned(sibling)], classes.numbers[unsigned(sibling)]
        if related(ancestors, prefix.item, item):
            continue
        n_counted += 1
        if is_screened and classes.projection.walked[unsigned(number)] < goal.min_count:
            continue
        support = intersect(classes.bits, prefix.entry, sibling, end, words)
        note(log, TRIED, item, support, 0, 0)
        n_passed += support >= goal.min_count
        end = _add_member(prefix, classes, found, goal, end, item, support, number)
    collect.add_work(found, n_counted, n_passed)
    return end


@inline
def _screen(prefix: Prefix, classes: Classes, first: int, last: int) -> bool:
    """With few baskets and many siblings, count those by reading the baskets. Says if it did."""
    projection, n_rows = classes.projection, classes.n_rows[0]
    if not walking_pays(projection, n_rows, prefix.support, last - first):
        return False
    for at in range(first, last):
        sibling = classes.order[unsigned(at)] & LOW_HALF
        projection.walked[unsigned(classes.numbers[unsigned(sibling)])] = 0
    count_in_rows(projection, classes.bits, prefix.entry, words_for(n_rows))
    return True


@inline
def _add_member(
    prefix: Prefix, classes: Classes, found: Collector, goal: Goal, entry: int, item: int,
    support: int, number: int,
) -> Any:  # fmt: skip
    """Keep an extension if it is frequent. Returns the next free entry."""
    if collect.sets_aside(goal, support, prefix.support):
        collect.add_perfect(found, prefix.depth, item)
        return entry
    at = unsigned(entry)
    classes.items[at], classes.supports[at], classes.numbers[at] = item, support, number
    # Taking the rarest member first keeps the classes below it small.
    classes.order[at] = (item if goal.as_trie else support) << 32 | entry
    return entry + (support >= goal.min_count)


@inline
def _open_class(classes: Classes, depth: int, start: int, end: int) -> None:
    sort_range(classes.order, start, end)
    classes.nexts[unsigned(depth)], classes.ends[unsigned(depth)] = start, end


@inline
def _next_member(classes: Classes, depth: int) -> Prefix:
    entry = classes.order[unsigned(classes.nexts[unsigned(depth)])] & LOW_HALF
    classes.nexts[unsigned(depth)] += 1
    return Prefix(depth, classes.items[unsigned(entry)], classes.supports[unsigned(entry)], entry)


@inline
def _is_new(prefix: Prefix, classes: Classes, found: Collector, repository: Any) -> Any:
    """False if only closed sets are wanted, and one that is known has this prefix's baskets."""
    if repository is not None and not repository.maximal:
        fingerprint, words = 0, words_for(classes.n_rows[0])
        for at in range(words if prefix.depth > 0 else 0):
            word = classes.bits[unsigned(prefix.entry * words + at)]
            fingerprint += (word ^ word >> 29) * (2 * at + 0x5851F42D4C957F2D)
        return collect.is_new(found, repository, prefix.depth, prefix.support, wrapped(fingerprint))
    return True


def search(baskets: Sets, ranking: Ranking, min_count: int, task: Task, run: Run) -> Search:
    """Eclat over the ranked items of any baskets: all of them, a chunk or a sample."""
    columns = occurrences_of(baskets, ranking.ranks, ranking.n, run)
    task.recorder.hold(sum(array.nbytes for array in columns))
    engine = Engine(
        _search, baskets, columns, partial(_classes, columns, ranking, run), columns.work
    )
    return Search(engine, ranking, min_count, task, run)


def _classes(columns: OccurrenceLists, ranking: Ranking, run: Run, scale: int) -> Classes:
    n_words = scale * max(min(1 << 18, run.memory // (512 * run.jobs)), 64)
    n_entries = n_words // BLOCK_WORDS + ranking.n + 1
    return Classes(
        Projection.sized_for(columns, np.arange(ranking.n_first), run),
        np.zeros(1, np.int64),
        empty_bitsets(n_words, run),
        *(run.empty(n_entries, np.int64, "basket sets") for _ in range(4)),
        *(np.zeros(ranking.n + 2, np.int64) for _ in range(2)),
    )


@kernel_of(
    lambda columns, *_: len(columns.rows) + 2 * columns.work.sum(),
    compile_seconds=3,
    is_bounded=True,
)
def _search(
    columns: OccurrenceLists, classes: Classes, found: Collector, goal: Goal, repository: Any,
    ancestors: Any, log: Any, queue: Queue, unfinished: int,
) -> tuple[int, int]:  # fmt: skip
    first = unfinished if unfinished != NOTHING else take(queue)
    while first != NOTHING:
        collect.begin(found, repository)
        outcome = _eclat(first, columns, classes, found, goal, repository, ancestors, log)
        if not collect.finish(found, goal, first, outcome):
            return outcome, first
        first = take(queue)
    return SKIP, NOTHING
