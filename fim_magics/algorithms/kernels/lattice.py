"""Closed and maximal sets, by looking up each set's subsets with one item fewer."""

import numpy as np

from fim_magics.algorithms.kernels.set_index import SetIndex, build_index, expect, row_of, rows_of
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import kernel
from fim_magics.data.sets import Patterns, Sets
from fim_magics.runtime.run import Run


def closed_mask(patterns: Patterns, n_items: int, run: Run) -> Array:
    """The sets with no superset of the same count among these."""
    return _without(True, patterns, n_items, run)


def maximal_mask(patterns: Patterns, n_items: int, run: Run) -> Array:
    """The sets with no superset among these."""
    return _without(False, patterns, n_items, run)


def _without(same_count: bool, patterns: Patterns, n_items: int, run: Run) -> Array:
    index = build_index(patterns.sets, n_items, run)
    kept = np.ones(patterns.n, bool)

    def strike(start: int, end: int) -> None:
        _strike(same_count, patterns, index, kept, start, end, run.stop)

    run.map_ranges(strike, patterns.n)
    return kept


@kernel
def _strike(
    same_count: bool,
    patterns: Patterns,
    index: SetIndex,
    kept: Array,
    start: int,
    end: int,
    stop: Array,
) -> None:
    offsets, items = patterns.sets
    for row in range(start, end):
        if atomic_load(stop):
            return
        for at in range(offsets[row], offsets[row + 1]):
            expect(index, index.keys[row] ^ index.item_keys[unsigned(items[unsigned(at)])])
        for at in range(offsets[row], offsets[row + 1]):
            subset = row_of(index, index.keys[row] ^ index.item_keys[unsigned(items[unsigned(at)])])
            if subset >= 0 and (not same_count or patterns.counts[subset] == patterns.counts[row]):
                kept[subset] = False


def uncovered_mask(patterns: Patterns, same_count: bool, n_items: int, run: Run) -> Array:
    """The sets that are not another one less its first item (with its count, if `same_count`)."""
    sets = patterns.sets
    later = np.ones(len(sets.items), bool)
    later[sets.offsets[:-1]] = False
    rests = Sets.of_sizes(sets.sizes() - 1, sets.items[later])
    covered = rows_of(build_index(sets, n_items, run), sets, rests, run)
    found = covered >= 0
    if same_count:
        found &= patterns.counts[covered] == patterns.counts
    kept = np.ones(patterns.n, bool)
    kept[covered[found]] = False
    return kept
