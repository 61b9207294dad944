"""What `--lhs`, `--rhs` and `--contains` mean, as masks over the items."""

from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.options.declarations import Options


class NamedItems(NamedTuple):
    """An antecedent holds one of `lhs`, and a consequent nothing but `rhs`.

    A side that no option names has every item. A pattern holds all of `contains`.
    """

    lhs: Array
    rhs: Array
    contains: Array
    # The items that any of the three options names.
    either: Array

    @classmethod
    def of(cls, labels: Labels, options: Options) -> "NamedItems":
        lhs, rhs = labels.mask(options.lhs, "--lhs"), labels.mask(options.rhs, "--rhs")
        contains, anything = labels.mask(options.contains, "--contains"), np.ones(len(labels), bool)
        either = lhs | rhs | contains
        return cls(
            lhs if options.lhs else anything, rhs if options.rhs else anything, contains, either
        )

    def are_antecedents(self, sets: Sets) -> Array:
        return sets.hits(self.lhs) > 0

    def are_consequents(self, sets: Sets) -> Array:
        return np.asarray(sets.hits(~self.rhs) == 0)

    def contain_all(self, sets: Sets) -> Array:
        return np.asarray(sets.hits(self.contains) == self.contains.sum())

    def are_asked_for(self, sets: Sets) -> Array:
        """Of findings with no sides, those with an item for each side, and all of `contains`."""
        has_sides = self.are_antecedents(sets) & (sets.hits(self.rhs) > 0)
        return np.asarray(has_sides & self.contain_all(sets))
