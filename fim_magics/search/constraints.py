"""Size and item constraints: as a filter over itemsets, and as a way to shrink the search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fim_magics.algorithms.task import ANY_SIZE
from fim_magics.arrays import Array
from fim_magics.data.baskets import Source
from fim_magics.data.labels import Labels
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import Patterns, Sets, offsets_of
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run


def size_range(options: Options, labels: Labels) -> tuple[int, int]:
    """The fewest and the most items that a wanted itemset can have."""
    least = max(options.min_size, 2 if options.lhs or options.rhs else 1)
    max_rhs = options.max_rhs or ANY_SIZE
    if options.rhs:
        max_rhs = min(max_rhs, len(labels.find(options.rhs, "--rhs")))
    return least, min(
        options.max_size or ANY_SIZE, (options.max_lhs or ANY_SIZE) + max_rhs, ANY_SIZE
    )


def wanted(patterns: Patterns, labels: Labels, n_baskets: int, options: Options) -> Array:
    """A mask of the itemsets that meet the size and item constraints, and any support by size."""
    sets, sizes = patterns.sets, patterns.sets.sizes()
    least, most = size_range(options, labels)
    kept: Array = (sizes >= least) & (sizes <= most)
    if options.support and options.support.by_size:
        needed = [options.support.count_for(s, n_baskets) for s in range(sizes.max(initial=0) + 1)]
        kept &= patterns.counts >= np.array([min(count, n_baskets + 1) for count in needed])[sizes]
    named = NamedItems.of(labels, options)
    if options.contains:
        kept &= named.contain_all(sets)
    if options.lhs or options.rhs:
        # One item must stay on the left; it costs the right a choice unless it had none there.
        for_right = sets.hits(named.rhs) - (sets.hits(named.lhs & ~named.rhs) == 0)
        largest_right = np.minimum(for_right, options.max_rhs or ANY_SIZE)
        kept &= named.are_antecedents(sets) & (largest_right > 0)
        kept &= sizes - largest_right <= (options.max_lhs or ANY_SIZE)
    return kept


@dataclass(frozen=True)
class ItemConstraints:
    """What the item constraints leave of the baskets. All its arrays are masks over items.

    A basket that cannot hold a wanted set is emptied, so positions and the total stay as they are.
    Of the items that every set must hold, one stands for all during the search.
    """

    # For each mask, a basket needs this many of its items.
    needs: tuple[tuple[Array, int], ...]
    anchors: Array
    implied: Array
    removed: Array

    @classmethod
    def of(cls, options: Options, source: Source, item_counts: Array) -> "ItemConstraints":
        labels = source.labels
        lhs, rhs, contained, _ = NamedItems.of(labels, options)
        needs = [(mask, 1) for mask, names in ((lhs, options.lhs), (rhs, options.rhs)) if names]
        implied = contained.copy()
        removed: Array = np.zeros(len(labels), bool)
        if not options.contains:
            anchors = min((mask for mask, _ in needs), key=lambda mask: item_counts[mask].sum())
            return cls(tuple(needs), anchors, implied, removed)
        implied[contained.argmax()] = False
        if labels.ancestors is not None:
            removed = np.asarray(np.isin(labels.ancestors, np.flatnonzero(contained)).any(axis=1))
            removed |= np.isin(np.arange(len(labels)), labels.ancestors[contained])
        # No set holds an item and its ancestor, so no basket can meet such a demand.
        needs.append((contained & ~removed, int(contained.sum())))
        return cls(tuple(needs), contained & ~implied, implied, removed | implied)

    def narrowed(self, chunk: Sets) -> Sets:
        useful = np.logical_and.reduce([chunk.hits(mask) >= least for mask, least in self.needs])
        kept = chunk.take(useful).recoded(np.where(self.removed, -1, np.arange(len(self.removed))))
        sizes = np.zeros(chunk.n, np.int64)
        sizes[useful] = kept.sizes()
        return Sets.of_sizes(sizes, kept.items)

    def restored(self, patterns: Patterns, run: Run) -> Patterns:
        """The sets with the implied items put back."""
        implied, sets = np.flatnonzero(self.implied), patterns.sets
        if not len(implied):
            return patterns
        run.require(4 * sets.nbytes + 24 * len(implied) * sets.n, "the itemsets")
        places = np.repeat(sets.offsets[1:], len(implied))
        items = run.call(np.insert, sets.items, places, np.tile(implied, sets.n))
        return Patterns(Sets(offsets_of(sets.sizes() + len(implied)), items), patterns.counts)


class ConstrainedSource:
    """A source whose baskets are narrowed by item constraints as they go by."""

    def __init__(self, source: Source, constraints: ItemConstraints) -> None:
        self._source, self._constraints = source, constraints
        self.labels, self.recipe = source.labels, source.recipe
        self.description, self.notes = source.description, source.notes

    def estimate(self) -> tuple[int, int]:
        return self._source.estimate()

    def scan(self, run: Run) -> Iterator[Sets]:
        for chunk in self._source.scan(run):
            yield run.call(self._constraints.narrowed, chunk)
