"""The one order of rows, and any stretch of it without sorting the rest."""

from collections.abc import Callable, Sequence

import numpy as np

from fim_magics.algorithms.kernels.ordering import lexical_order, sorted_within
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import unsigned
from fim_magics.compiler.kernels import kernel
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Patterns, Sets, count_items
from fim_magics.runtime.run import Run, call_if_large
from fim_magics.store.store import Store

# Gives the values, smallest first, by which the rows at some positions are ordered.
Key = Callable[[Array | slice], Array]


_FEW = 512


def window(keys: Sequence[Key], n: int, start: int, stop: int, run: Run) -> Array:
    """The positions, among `n`, of the rows that the keys put from `start` up to `stop`."""
    if start >= stop:
        return np.zeros(0, np.int64)
    if n <= 2 * (stop - start) + _FEW or not keys:
        return _sorted(keys, n, run)[start:stop]
    values = keys[0](slice(None))
    leading = np.partition(values, stop - 1)[:stop]
    low, high = np.partition(leading, start)[start], leading[-1]
    groups = [(values == low, keys[1:])]
    if low < high:
        groups += [((values > low) & (values < high), keys), (values == high, keys[1:])]
    n_before, parts = int(np.count_nonzero(leading < low)), []
    for members, deciding in groups:
        group = np.flatnonzero(members)
        first, last = max(start - n_before, 0), min(stop - n_before, len(group))
        parts.append(group[window(_among(deciding, group), len(group), first, last, run)])
        n_before += len(group)
    return np.concatenate(parts)


def _among(keys: Sequence[Key], group: Array) -> list[Key]:
    def narrowed(key: Key) -> Key:
        return lambda positions: key(group[positions])

    return [narrowed(key) for key in keys]


def _sorted(keys: Sequence[Key], n: int, run: Run) -> Array:
    """Sort by one key after another, each asked only about the rows that are still tied."""
    order, tied, ranks = np.arange(n), np.arange(n), np.zeros(n, np.int64)
    for key in keys:
        if len(tied) < 2:
            break
        values = key(order[tied])
        change, ranks = call_if_large(len(tied), run, _refined, ranks, values)
        order[tied] = order[tied[change]]
        still_tied = np.bincount(ranks)[ranks] > 1
        tied, ranks = tied[still_tied], ranks[still_tied]
    return order


def _refined(ranks: Array, values: Array) -> tuple[Array, Array]:
    """The order by rising ranks and then by values, and the new rank of each row in it."""
    order = np.argsort(values)
    finer = _dense_ranks(values[order])
    if ranks[0] != ranks[-1]:
        # One integer for both sorts far faster than `lexsort`.
        finer += ranks[order] * (finer[-1] + 1)
        again = np.argsort(finer)
        order, finer = order[again], _dense_ranks(finer[again])
    return order, finer


def _dense_ranks(rising: Array) -> Array:
    ranks = np.zeros(len(rising), np.int64)
    np.cumsum(rising[1:] != rising[:-1], out=ranks[1:])
    return ranks


def natural_order(patterns: Patterns, labels: Labels, run: Run) -> tuple[Sets, Array]:
    """The sets `by_label`; and their order by falling count, then by size, then by labels."""
    sets, counts = patterns
    run.require(32 * sets.n, "a sort")
    labelled, ranking = by_label(sets, labels, run)
    most, leading = int(counts.max(initial=0)), np.empty(sets.n, np.int64)
    longest = int(sets.sizes().max(initial=0))
    run.map_ranges(lambda a, b: _lead(patterns, most, longest + 1, a, b, leading), sets.n)
    return labelled, lexical_order(labelled, ranking, run, leading)


@kernel
def _lead(
    patterns: Patterns, most: int, n_sizes: int, start: int, end: int, leading: Array
) -> None:
    for row in range(start, end):
        size = patterns.sets.offsets[unsigned(row + 1)] - patterns.sets.offsets[unsigned(row)]
        leading[unsigned(row)] = (most - patterns.counts[unsigned(row)]) * n_sizes + size


def label_ranks(store: Store, rows: Array, run: Run) -> Array:
    """Numbers that order these rows' sets by their labels."""
    known, labels = store.known, store.mined.labels
    if known.label_ranks is None and 4 * len(rows) < known.patterns.n:
        distinct, positions = np.unique(rows, return_inverse=True)
        return _ranks(known.patterns.sets.take(distinct), labels, run)[positions]
    if known.label_ranks is None:
        known.label_ranks = _ranks(known.patterns.sets, labels, run)
    ranks: Array = known.label_ranks[rows]
    return ranks


def _ranks(sets: Sets, labels: Labels, run: Run) -> Array:
    ranks = np.empty(sets.n, np.int32)
    ranks[lexical_order(*by_label(sets, labels, run), run)] = np.arange(sets.n, dtype=np.int32)
    return ranks


def by_label(sets: Sets, labels: Labels, run: Run) -> tuple[Sets, Ranking]:
    """The sets with their items in label order, and that order."""
    # Ordering a few labels costs less than finding those in use, unless the sets are many.
    if len(labels) <= (_FEW if sets.n < _FEW**2 else 64):
        ranking = Ranking.by_label(labels, np.arange(len(labels)))
    else:
        ranking = Ranking.by_label(labels, np.flatnonzero(count_items(sets, len(labels), run)))
    return sorted_within(sets, ranking, run), ranking
