"""What the operations share: what they are settled from, and the step that most of them make."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets, NoteCounts, Operation
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, as_sets
from fim_magics.reading.chunks import PassSummary


@dataclass
class DataSoFar:
    """What an operation may learn from the data, and the list that it adds its notes to."""

    # The baskets so far. Of a stream there are only their labels.
    baskets: Baskets
    as_read: Baskets
    summary: PassSummary
    done: list[Operation]
    notes: list[str] = field(default_factory=list)

    @property
    def labels(self) -> Labels:
        return self.baskets.labels

    @property
    def is_whole(self) -> bool:
        """False during a stream's first pass, when more labels may come."""
        return bool(len(self.as_read) or self.summary.n_baskets)

    @property
    def read_counts(self) -> Array:
        """How many baskets hold each item, as it was read."""
        return self.as_read.item_counts if len(self.as_read) else self.summary.counts

    @cached_property
    def counts(self) -> dict[Any, int]:
        """The same, by label."""
        return dict(zip(self.as_read.labels.objects, self.read_counts.tolist(), strict=True))


# Checks some options against the data, and gives their operation; None if there is nothing to do.
Settle = Callable[[DataSoFar], Operation | None]


@dataclass(frozen=True)
class Relabelling:
    """A step that leaves every item its id."""

    labels: Labels

    def __call__(self, baskets: Baskets, noted: NoteCounts) -> Baskets:
        return replace(baskets, labels=self.labels)


@dataclass(frozen=True)
class Recoding:
    """A step in which each item becomes its `targets`: one new id (-1 for none), or a set."""

    labels: Labels
    targets: Array | Sets

    @classmethod
    def merging(cls, labels: Labels, groups: list[Any]) -> "Recoding":
        """Items with equal `groups` become one, which is labelled as the first of them."""
        ids: dict[Any, int] = {}
        new_ids = np.array([ids.setdefault(group, len(ids)) for group in groups], np.int32)
        return cls(labels.subset(np.unique(new_ids, return_index=True)[1], new_ids), new_ids)

    def __call__(self, baskets: Baskets, noted: NoteCounts) -> Baskets:
        lines = baskets.lines and baskets.lines._replace(sets=self.recoded(baskets.lines.sets))
        return replace(baskets, sets=self.recoded(baskets.sets), labels=self.labels, lines=lines)

    def recoded(self, sets: Sets) -> Sets:
        if not isinstance(self.targets, Sets):
            return as_sets(sets, self.targets)
        each = self.targets.take(sets.items)
        return as_sets(Sets(each.offsets[sets.offsets], each.items), np.arange(len(self.labels)))
