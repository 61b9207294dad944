"""Write out what a search's records stand for: every itemset, or their trie."""

from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.collector import END, ITEMS, SETS, START, Goal
from fim_magics.algorithms.kernels.repository import HEADER
from fim_magics.algorithms.kernels.trie import WHAT, Trie
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import BLOCK_ITEMS, atomic_load, unsigned
from fim_magics.compiler.kernels import kernel_of
from fim_magics.data.sets import Patterns, Sets, copy_items, offsets_of
from fim_magics.runtime.run import Run, map_if_large

_SETS_A_CALL = 1 << 16


class Page(NamedTuple):
    """A buffer of records, and the first items whose records it holds."""

    records: Array
    firsts: Array


def expand(pages: list[Page], goal: Goal, whole: bool, ids: Array, run: Run) -> Patterns:
    """With `whole`, a record is one set: it takes all its extensions."""
    rows, items = offsets_of(goal.spans[:, SETS]), offsets_of(goal.spans[:, ITEMS])
    what = f"{rows[-1]:,} itemsets"
    run.require(16 * rows[-1] + 4 * items[-1], what)
    sets = Sets(run.empty(rows[-1] + 1, np.int64, what), run.empty(items[-1], np.int32, what))
    patterns = Patterns(sets, run.empty(rows[-1], np.int64, what))
    sets.offsets[0] = 0
    calls = []
    for records, firsts in pages:
        batch = np.cumsum(goal.spans[firsts, SETS]) // _SETS_A_CALL
        calls += [
            Page(records, part) for part in np.split(firsts, np.flatnonzero(np.diff(batch)) + 1)
        ]

    def write(call: Page) -> None:
        stacks = np.zeros((4, len(ids) + BLOCK_ITEMS + 1), np.int32)
        _expand(call, goal, whole, ids, rows, items, patterns, *stacks)

    run.map(write, sorted(calls, key=lambda call: -goal.spans[call.firsts, ITEMS].sum()))
    return patterns


def as_trie(pages: list[Page], goal: Goal, ids: Array, run: Run) -> tuple[Trie, Array]:
    """For a search that kept to the ranks: the trie, and its counts."""
    nodes = offsets_of(goal.spans[:, SETS])
    trie, counts = Trie.empty(nodes[-1], run), run.empty(nodes[-1], np.int32, WHAT)
    map_if_large(lambda page: _copy_nodes(page, goal, ids, nodes, trie, counts), pages, trie.n, run)
    return trie, counts


@kernel_of(lambda page, goal, *_: goal.spans[page.firsts, SETS].sum() * 2, is_bounded=True)
def _copy_nodes(
    page: Page, goal: Goal, ids: Array, nodes: Array, trie: Trie, counts: Array
) -> None:
    """Backwards, so that the later siblings of a perfect extension are there to be copied."""
    for first in page.firsts:
        node = nodes[first + 1]
        for at in range(goal.spans[first, END] - HEADER, goal.spans[first, START] - 1, -HEADER):
            depth, n_copied = page.records[unsigned(at)], 0
            if page.records[unsigned(at + 3)]:
                while node + n_copied < nodes[first + 1]:
                    if trie.depths[unsigned(node + n_copied)] < depth:
                        break
                    n_copied += 1
            for source in range(node, node + n_copied):
                old, new = unsigned(source), unsigned(source - n_copied)
                trie.depths[new], trie.items[new] = trie.depths[old] + 1, trie.items[old]
                counts[new] = counts[old]
            node -= n_copied + 1
            trie.depths[unsigned(node)] = depth
            trie.items[unsigned(node)] = ids[unsigned(page.records[unsigned(at + 1)])]
            counts[unsigned(node)] = page.records[unsigned(at + 2)]


@kernel_of(lambda page, goal, *_: goal.spans[page.firsts, ITEMS].sum() * 4, is_bounded=True)
def _expand(
    page: Page,
    goal: Goal,
    whole: bool,
    ids: Array,
    first_rows: Array,
    first_items: Array,
    patterns: Patterns,
    current: Array,
    perfect: Array,
    perfect_ends: Array,
    chosen: Array,
) -> None:
    records, out = page.records, patterns.sets.items
    for first in page.firsts:
        row, end, room = first_rows[first], first_items[first], first_items[first + 1]
        at = goal.spans[first, START]
        while at < goal.spans[first, END]:
            depth, count = records[unsigned(at)], records[unsigned(at + 2)]
            current[unsigned(depth)] = ids[unsigned(records[unsigned(at + 1)])]
            n_perfect = perfect_ends[unsigned(depth)] + 0
            for extension in range(at + HEADER, at + HEADER + records[unsigned(at + 3)]):
                perfect[unsigned(n_perfect)] = ids[unsigned(records[unsigned(extension)])]
                n_perfect += 1
            perfect_ends[unsigned(depth + 1)] = n_perfect
            at += HEADER + records[unsigned(at + 3)]
            least = n_perfect + 1 if whole else goal.min_size
            size, upcoming = depth + 1, 0
            # Walk the subsets of the extensions depth first, so each differs little from the last.
            while not atomic_load(goal.stop):
                if size >= least:
                    copy_items(out, end, room, current, 0, size)
                    end += size
                    patterns.sets.offsets[unsigned(row + 1)] = end
                    patterns.counts[unsigned(row)] = count
                    row += 1
                while size > depth + 1 and (
                    upcoming == n_perfect
                    or size == goal.max_size
                    or size + n_perfect - upcoming < least
                ):
                    size -= 1
                    upcoming = chosen[unsigned(size)] + 1
                if upcoming == n_perfect or size == goal.max_size:
                    break
                if size + n_perfect - upcoming < least:
                    break
                current[unsigned(size)] = perfect[unsigned(upcoming)]
                chosen[unsigned(size)] = upcoming
                size += 1
                upcoming += 1
