"""Itemsets with their counts: what every algorithm returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fim_magics.data.sets import Sets
from fim_magics.runtime.compile import Array


class Patterns(NamedTuple):
    """Distinct itemsets in no particular order, and the int64 count of each."""

    sets: Sets
    counts: Array

    @classmethod
    def joined(cls, parts: Sequence["Patterns"]) -> "Patterns":
        counts = np.concatenate([np.zeros(0, np.int64), *(part.counts for part in parts)])
        return cls(Sets.joined([part.sets for part in parts]), counts)

    @property
    def n(self) -> int:
        return len(self.counts)

    def take(self, rows: Array) -> "Patterns":
        """The itemsets at these positions, or where this mask is true."""
        if rows.dtype == bool and rows.all():
            return self
        return Patterns(self.sets.take(rows), self.counts[rows])
