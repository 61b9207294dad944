"""What a depth-first search finds, written as it goes.

A record is (depth, item, count, n, n perfect extensions). A perfect extension is in every basket
of the set, so it is not searched: the record stands for the set with each subset of them.

A search for a trie keeps each perfect extension in its place, and marks its record with n = 1. The
branch below it is then a copy of its later siblings' branches, and is not searched either.
"""

from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels import repository as repo
from fim_magics.algorithms.kernels.repository import HEADER
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, fetch_add, should_compile, unsigned
from fim_magics.compiler.kernels import inline

# What to do after a node.
DESCEND, SKIP, RECORDS_FULL, REPOSITORY_FULL, SCRATCH_FULL, TOO_SLOW, HALT = range(7)
# What is kept for each first item, in `Collector.state` and then in `Goal.spans`: the start and end
# of its records; the sets that they stand for, and their items; the larger sets that were counted,
# and those that were frequent; and FP-Growth's conditional trees, and their nodes.
START, END, SETS, ITEMS, COUNTED, PASSED, TREES, TREE_NODES = range(8)
N_COLUMNS = 8
# Further cells of `Collector.state`: the sets not yet in `Goal.found`, and the first items done.
UNSHARED, FINISHED = range(N_COLUMNS, N_COLUMNS + 2)
# Rows of the log: (NODE, depth, item, count), (TRIED, item, count), (IN_BASE, path, item, count)
# and (IN_TREE, node, parent, item, count).
NODE, TRIED, IN_BASE, IN_TREE = range(4)
_SHARE_EVERY = 1 << 12
_COUNTLESS = 2.0**40


class Goal(NamedTuple):
    """What a search is after, and the counts that all its threads share."""

    min_count: int
    min_size: int
    max_size: int
    limit: int
    # Whether to visit every set, in the order of the ranks, so that the records make a trie.
    as_trie: bool
    # Whether to spare the search of perfect extensions.
    absorbs: bool
    # The count of sets found by all threads.
    found: Array
    spans: Array
    stop: Array


class Collector(NamedTuple):
    """One thread's records. `path[:ends[d + 1]]` is the set at depth d, extensions included."""

    records: Array
    path: Array
    ends: Array
    # The first items whose records are here, in full.
    finished: Array
    # For a trie, by depth: the parent's count, and how many nodes the next record stands for.
    counts: Array
    copies: Array
    state: Array

    @classmethod
    def of(cls, records: Array, n_ranks: int) -> "Collector":
        path, ends, finished, counts, copies = np.zeros((5, n_ranks + 2), np.int64)
        return cls(records, path, ends, finished, counts, copies, np.zeros(FINISHED + 1, np.int64))


@inline
def begin(found: Collector, repository: Any) -> None:
    """Start on a first item."""
    found.state[START], found.copies[0] = found.state[END], 1
    for cell in range(SETS, UNSHARED + 1):
        found.state[cell] = 0
    if repository is not None:
        repo.forget(repository)


@inline
def finish(found: Collector, goal: Goal, first: int, outcome: int) -> bool:
    """Keep a first item's records; or, if it was cut short, take them back and return False."""
    if outcome > SKIP:
        if outcome != HALT:
            fetch_add(goal.found, found.state[UNSHARED] - found.state[SETS])
        found.state[END] = found.state[START]
        return False
    fetch_add(goal.found, found.state[UNSHARED])
    for column in range(N_COLUMNS):
        goal.spans[first, column] = found.state[column]
    found.finished[found.state[FINISHED]] = first
    found.state[FINISHED] += 1
    return True


@inline
def push(found: Collector, depth: int, item: int) -> None:
    """Make `item` the branch taken at this depth."""
    found.path[unsigned(found.ends[unsigned(depth)])] = item
    found.ends[unsigned(depth + 1)] = found.ends[unsigned(depth)] + 1


@inline
def add_perfect(found: Collector, depth: int, item: int) -> None:
    found.path[unsigned(found.ends[unsigned(depth + 1)])] = item
    found.ends[unsigned(depth + 1)] += 1


@inline
def sets_aside(goal: Goal, count: int, parent_count: int) -> Any:
    """Whether an extension is perfect, and goes into its parent's record."""
    return count == parent_count and goal.absorbs and not goal.as_trie


@inline
def is_copied(found: Collector, goal: Goal, depth: int, count: int) -> Any:
    """Whether the branch below a trie's node will be copied, and so needs no search."""
    return goal.as_trie and goal.absorbs and count == found.counts[unsigned(depth)]


@inline
def add_work(found: Collector, n_counted: int, n_passed: int) -> None:
    found.state[COUNTED] += n_counted
    found.state[PASSED] += n_passed


@inline
def is_new(found: Collector, repository: Any, depth: int, count: int, fingerprint: int) -> Any:
    """False when the node just pushed can lead to no closed set that is not known already."""
    size = found.ends[unsigned(depth + 1)]
    return not repo.has_closure(repository, found.records, found.path, size, count, fingerprint)


@inline
def settle(
    found: Collector, goal: Goal, repository: Any, depth: int, count: int, tail: Array
) -> Any:
    """Record the current node, whose frequent extensions are `tail`, and say what to do next."""
    size, state = found.ends[unsigned(depth + 1)], found.state
    if atomic_load(goal.stop) or (depth == 0 and atomic_load(goal.found) > goal.limit):
        return HALT
    if should_compile():
        return TOO_SLOW
    if goal.as_trie and 1 << min(depth, 40) > goal.limit:  # this set's subsets are too many
        fetch_add(goal.found, goal.limit + 1)
        return HALT
    if size + len(tail) < goal.min_size:
        return SKIP
    end, kept = state[END], found.ends[unsigned(depth)]
    if end + HEADER + size > len(found.records):
        return RECORDS_FULL
    if repository is not None:
        if repo.is_full(repository, depth):
            return REPOSITORY_FULL
        if repository.maximal:
            if repo.has_superset(repository, found.records, found.path, size, depth, kept, tail):
                return SKIP
            if len(tail) > 0:
                return DESCEND
        repo.remember(repository, found.path, size, end)
        # The repository reads these records back, so each holds its whole set.
        depth, kept, n_sets, n_items = 0, 0, 1, size
    elif goal.as_trie:
        n_sets = n_items = found.copies[unsigned(depth + 1)] = found.copies[unsigned(depth)]
        found.counts[unsigned(depth + 1)] = count
    else:
        n_sets, n_items = _subsets(goal, depth + 1, size - depth - 1)
    found.records[unsigned(end)] = depth
    found.records[unsigned(end + 1)] = found.path[unsigned(kept)]
    found.records[unsigned(end + 2)], found.records[unsigned(end + 3)] = count, size - kept - 1
    for at in range(1, size - kept):
        found.records[unsigned(end + HEADER - 1 + at)] = found.path[unsigned(kept + at)]
    if is_copied(found, goal, depth, count):
        found.records[unsigned(end + 3)] = 1
        found.copies[unsigned(depth)] *= 2
    state[END] = end + HEADER - 1 + size - kept
    state[SETS] += n_sets
    state[ITEMS] += n_items
    state[UNSHARED] += n_sets
    if state[UNSHARED] >= _SHARE_EVERY:
        fetch_add(goal.found, state[UNSHARED])
        state[UNSHARED] = 0
        if atomic_load(goal.found) > goal.limit:
            return HALT
    return DESCEND if len(tail) > 0 else SKIP


@inline
def _subsets(goal: Goal, fixed: int, perfect: int) -> tuple[int, int]:
    """How many sets of a wanted size a record stands for, and the items in them."""
    if goal.min_size <= fixed and fixed + perfect <= goal.max_size and perfect < 40:
        return 1 << perfect, ((2 * fixed + perfect) << perfect) >> 1
    n_sets = n_items = 0.0
    for extra in range(max(goal.min_size - fixed, 0), min(goal.max_size - fixed, perfect) + 1):
        ways = 1.0
        for chosen in range(min(extra, perfect - extra)):
            ways = min(ways * (perfect - chosen) / (chosen + 1), _COUNTLESS)
        n_sets += ways
        n_items += ways * (fixed + extra)
        if n_sets >= _COUNTLESS:
            break
    return int(n_sets + 0.5), int(n_items + 0.5)


@inline
def note(log: Any, tag: int, first: int, second: int, third: int, fourth: int) -> None:
    """Add a row to the log of a run that is being explained. Row 0 counts the rows."""
    if log is not None:
        row = log[0, 0] = min(log[0, 0] + 1, len(log) - 1)
        log[row, 0], log[row, 1], log[row, 2] = tag, first, second
        log[row, 3], log[row, 4] = third, fourth
