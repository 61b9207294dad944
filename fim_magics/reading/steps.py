"""Steps turn baskets into other baskets, a chunk at a time, whether in memory or streamed.

A step is planned from the labels alone, which it gets as a template: baskets with no rows.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, as_sets
from fim_magics.reading.arrow_text import looked_up
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.notes import Tally, tally_notes
from fim_magics.runtime.compile import Array

Transform = Callable[[Baskets, Tally], Baskets]


@dataclass
class Census:
    """What one pass over the data found, beyond its labels. `n_items` are in all baskets."""

    n_baskets: int = 0
    n_items: int = 0
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    names: Counter[tuple[Any, str]] = field(default_factory=Counter)
    tally: Tally = field(default_factory=Counter)
    notes: tuple[str, ...] = ()

    def note(self, parts: Iterable[Chunk]) -> None:
        for part in parts:
            self.tally.update(part.tally)
            self.names.update(part.names)

    def count(self, sets: Sets, n_items: int) -> None:
        counts = sets.item_counts(n_items)
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        self.n_baskets += sets.n
        self.n_items += len(sets.items)


@dataclass(frozen=True)
class Recoding:
    """Each item becomes its `targets`: one new id (-1 for none), or a set of them."""

    labels: Labels
    targets: Array | Sets
    ancestors: Array | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def renumbering(
        cls, template: Baskets, new_ids: Array, labels: Labels, notes: tuple[str, ...] = ()
    ) -> "Recoding":
        """Items renamed, merged or dropped; any taxonomy follows them."""
        if template.ancestors is None:
            return cls(labels, new_ids, None, notes)
        ancestors = np.full((len(labels), template.ancestors.shape[1]), -1, np.int32)
        ancestors[new_ids[new_ids >= 0]] = looked_up(new_ids, template.ancestors[new_ids >= 0], -1)
        return cls(labels, new_ids, np.ascontiguousarray(np.sort(ancestors)[:, ::-1]), notes)

    @classmethod
    def keeping(cls, template: Baskets, kept: Array) -> "Recoding":
        new_ids = np.where(kept, np.cumsum(kept) - 1, -1)
        return cls.renumbering(template, new_ids, template.labels.subset(np.flatnonzero(kept)))

    @classmethod
    def excluding(cls, template: Baskets, names: Iterable[object]) -> "Recoding":
        gone = template.labels.mask(names, "--exclude")
        return replace(cls.keeping(template, ~gone), labels=template.labels.excluding(gone))

    def __call__(self, baskets: Baskets, tally: Tally) -> Baskets:
        if isinstance(self.targets, Sets):
            each = self.targets.take(baskets.sets.items)
            rows = Sets(each.offsets[baskets.sets.offsets], each.items)
            sets = as_sets(rows, np.arange(len(self.labels)))
        else:
            sets = as_sets(baskets.sets, self.targets)
        notes = baskets.notes + self.notes
        return replace(
            baskets, sets=sets, labels=self.labels, ancestors=self.ancestors, notes=notes
        )


def template_of(baskets: Baskets) -> Baskets:
    return replace(baskets, sets=Sets.of_lists([]), keys=None, customers=None)


def applied(steps: Iterable[Transform], baskets: Baskets, tally: Tally) -> Baskets:
    for step in steps:
        baskets = step(baskets, tally)
    return baskets


def applied_whole(steps: Iterable[Transform], baskets: Baskets) -> Baskets:
    tally = Tally()
    baskets = applied(steps, baskets, tally)
    return replace(baskets, notes=baskets.notes + tally_notes(tally))
