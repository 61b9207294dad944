"""Eclat: depth-first intersections of basket sets.

The sets are bitsets over just the baskets that hold the first item, which keeps them short.
"""

from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels import collector as collect
from fim_magics.algorithms.kernels.collector import (
    DESCEND,
    NODE,
    SKIP,
    TRIED,
    Collector,
    Goal,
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
from fim_magics.algorithms.task import Scanner, Task, related
from fim_magics.algorithms.trace.depth_first import eclat_steps
from fim_magics.data.sets import Patterns, Sets
from fim_magics.runtime.compile import Array, inline, kernel
from fim_magics.runtime.intrinsics import BLOCK_WORDS, intersect, unsigned
from fim_magics.runtime.run import Run


class Stack(NamedTuple):
    """The extensions still to try at each depth, end to end. Entry i has bitset i."""

    projection: Projection
    bits: Array
    # count << 32 | entry, rising within a depth: the rarest extension goes first.
    keys: Array
    ranks: Array
    # The entry of the same item at depth 1, which is its number in the projection.
    numbers: Array
    nexts: Array
    ends: Array


def mine(scanner: Scanner, task: Task) -> Patterns:
    scanner.count_items()
    baskets = scanner.whole("intersecting basket sets")
    min_count = task.support.count(scanner.n_baskets)
    found = search(baskets, scanner.item_counts, min_count, task, scanner.run)
    # One walk over an item's baskets intersects it with every later item at once.
    n, n_first = found.ranking.n, found.ranking.n_first
    found.work += n_first * (2 * n - n_first - 1) // 2 if task.max_size > 1 else 0
    task.recorder.add(intersections=found.work, candidates=found.work)
    eclat_steps(task.recorder, baskets, found)
    return found.patterns()


def mine_part(baskets: Sets, n_items: int, task: Task, run: Run) -> Patterns:
    """The frequent itemsets of a chunk or a sample."""
    counts = run.call(baskets.item_counts, n_items)
    return search(baskets, counts, task.support.count(baskets.n), task, run).patterns()


def refuse_runaway(scanner: Scanner, task: Task) -> None:
    """Raise TooManyItemsets now if the baskets in hand show that a slower search would, later."""
    baskets, run = scanner.last_chunk, scanner.run
    min_count = task.support.count(scanner.n_baskets)
    counts = run.call(baskets.item_counts, scanner.n_items)
    search(baskets, counts, min_count, task.local(min_count, task.limit), run)


def search(baskets: Sets, item_counts: Array, min_count: int, task: Task, run: Run) -> Search:
    ranking = Ranking.by_count(item_counts, min_count, task.anchors)
    columns = occurrences_of(baskets, ranking.ranks, ranking.n, run)
    task.recorder.hold(sum(array.nbytes for array in columns))

    def scratch(scale: int) -> Stack:
        n_words = scale * max(min(1 << 18, run.memory // (512 * run.jobs)), 64)
        n_entries = n_words // BLOCK_WORDS + ranking.n + 1
        return Stack(
            Projection.sized_for(columns, np.arange(ranking.n_first), run),
            empty_bitsets(n_words, run),
            *(run.empty(n_entries, np.int64, "basket sets") for _ in range(3)),
            *(np.zeros(ranking.n + 2, np.int64) for _ in range(2)),
        )

    return Search(
        Engine(_search, baskets, columns, scratch, columns.work), ranking, min_count, task, run
    )


@kernel
def _search(
    columns: OccurrenceLists,
    stack: Stack,
    found: Collector,
    goal: Goal,
    repository: Any,
    ancestors: Any,
    log: Any,
    queue: Queue,
    unfinished: int,
) -> tuple[int, int]:
    first = unfinished if unfinished != NOTHING else take(queue)
    while first != NOTHING:
        collect.begin(found, repository)
        outcome = _search_from(first, columns, stack, found, goal, repository, ancestors, log)
        if not collect.finish(found, goal, first, outcome):
            return outcome, first
        first = take(queue)
    return SKIP, NOTHING


@inline
def _search_from(
    first: int,
    columns: OccurrenceLists,
    stack: Stack,
    found: Collector,
    goal: Goal,
    repository: Any,
    ancestors: Any,
    log: Any,
) -> Any:
    projection, bits, keys, ranks, numbers, nexts, ends = stack
    absorbs = ancestors is None and log is None
    item, count = first, columns.starts[first + 1] - columns.starts[first]
    depth = entry = n_rows = words = n_tried = 0
    while True:
        collect.push(found, depth, item)
        note(log, NODE, depth, item, count, 0)
        top = start = ends[unsigned(depth)]
        fresh = True
        if repository is not None and not repository.maximal:
            fingerprint = _fingerprint(bits, entry, words) if depth > 0 else 0
            fresh = collect.is_new(found, repository, depth, count, fingerprint)
        if not fresh or depth + 1 == goal.max_size:
            pass
        elif depth == 0:
            n = project(columns, item, projection)
            least = goal.min_count if log is None else 1
            tally, entries = projection.tally, projection.entries
            for at in range(drain(tally, entries, n, item + 1, len(tally), least, keys)):
                other, together = keys[at] & LOW_HALF, keys[at] >> 32
                note(log, TRIED, other, together, 0, 0)
                if together == count and absorbs:
                    collect.add_perfect(found, depth, other)
                elif together >= goal.min_count and not related(ancestors, item, other):
                    keys[top], ranks[top], numbers[top] = together << 32 | top, other, top
                    top += 1
            n_rows = 0
            if top > 1 and goal.max_size > 2:
                for at in range(top):
                    projection.local[ranks[at]] = at
                n_rows = narrow(projection, n)
                for at in range(top):
                    projection.local[ranks[at]] = -1
            words = words_for(n_rows)
            if top * words > len(bits):
                return collect.SCRATCH_FULL
            set_bits(projection, n_rows, bits, top)
        else:
            tail = nexts[unsigned(depth)]
            if (2 * start - tail) * words > len(bits):
                return collect.SCRATCH_FULL
            n_tried += start - tail
            walks = log is None and walking_pays(projection, n_rows, count, start - tail)
            if walks:
                for at in range(tail, start):
                    projection.walked[
                        unsigned(numbers[unsigned(keys[unsigned(at)] & LOW_HALF)])
                    ] = 0
                count_in_rows(projection, bits, entry, words)
            for at in range(tail, start):
                sibling = keys[unsigned(at)] & LOW_HALF
                other, number = ranks[unsigned(sibling)], numbers[unsigned(sibling)]
                if walks and projection.walked[unsigned(number)] < goal.min_count:
                    continue
                if related(ancestors, item, other):
                    continue
                together = intersect(bits, entry, sibling, top, words)
                note(log, TRIED, other, together, 0, 0)
                if together == count and absorbs:
                    collect.add_perfect(found, depth, other)
                else:
                    keys[unsigned(top)] = together << 32 | top
                    ranks[unsigned(top)], numbers[unsigned(top)] = other, number
                    top += together >= goal.min_count
        outcome = SKIP
        if fresh:
            outcome = collect.settle(found, goal, repository, depth, count, ranks[start:top])
        if outcome == DESCEND:
            sort_range(keys, start, top)
            depth += 1
            nexts[unsigned(depth)], ends[unsigned(depth)] = start, top
        elif outcome != SKIP:
            return outcome
        while depth > 0 and nexts[unsigned(depth)] == ends[unsigned(depth)]:
            depth -= 1
        if depth == 0:
            found.state[collect.WORK] += n_tried
            return SKIP
        key = keys[unsigned(nexts[unsigned(depth)])]
        nexts[unsigned(depth)] += 1
        entry, count = key & LOW_HALF, key >> 32
        item = ranks[unsigned(entry)]


@inline
def _fingerprint(bits: Array, bitset: int, words: int) -> Any:
    total = 0
    for at in range(words):
        word = bits[unsigned(bitset * words + at)]
        total += (word ^ word >> 29) * (2 * at + 0x5851F42D4C957F2D)
    return total
