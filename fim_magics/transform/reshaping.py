"""Drop large baskets, add absences, and swap baskets with items."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, offsets_of, transposed
from fim_magics.errors import MiningError, brief
from fim_magics.reading.notes import Tally, counted
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run


@dataclass(frozen=True)
class DropLarge:
    most: int

    def __call__(self, baskets: Baskets, tally: Tally) -> Baskets:
        kept = baskets.sets.sizes() <= self.most
        if kept.all():
            return baskets
        tally[f"Dropped {{baskets}} of more than {counted(self.most, 'item')}."] += int(
            (~kept).sum()
        )
        return replace(
            baskets,
            sets=baskets.sets.take(kept),
            keys=None if baskets.keys is None else baskets.keys.filter(kept),
            customers=None if baskets.customers is None else baskets.customers[kept],
        )


@dataclass(frozen=True)
class AddAbsences:
    """Each basket that lacks one of `items` gains its `not`. Those come last in `labels`."""

    items: Array
    labels: Labels
    ancestors: Array | None

    @classmethod
    def planned(cls, template: Baskets, names: tuple[object, ...]) -> "AddAbsences":
        labels = template.labels
        items = labels.find([part for name in names for part in _listed(name, labels)], "--absent")
        negations = [f"not {label}" for label in labels.take(items)]
        if taken := set(negations).intersection(labels.texts):
            raise MiningError(f"--absent would add {brief(min(taken))}, which is already an item.")
        ancestors = template.ancestors
        if ancestors is not None:
            ancestors = np.pad(ancestors, ((0, len(items)), (0, 0)), constant_values=-1)
        return cls(items, labels.extended(negations), ancestors)

    def __call__(self, baskets: Baskets, tally: Tally) -> Baskets:
        sets, first = baskets.sets, len(self.labels) - len(self.items)
        places = np.full(first, -1)
        places[self.items] = np.arange(len(self.items))
        held = sets.recoded(places)
        missing = np.ones((sets.n, len(self.items)), bool)
        missing[np.repeat(np.arange(sets.n), held.sizes()), held.items] = False
        runs = np.column_stack([sets.sizes(), len(self.items) - held.sizes()])
        is_own = np.repeat(np.tile([True, False], sets.n), runs.ravel())
        items = np.empty(len(is_own), np.int32)
        items[is_own] = sets.items
        items[~is_own] = np.broadcast_to(
            np.arange(first, len(self.labels), dtype=np.int32), missing.shape
        )[missing]
        sets = Sets(offsets_of(runs.sum(axis=1)), items)
        return replace(baskets, sets=sets, labels=self.labels, ancestors=self.ancestors)


def _listed(name: object, labels: Labels) -> list[object]:
    """`X,Y` names two items, unless one item is called that."""
    if isinstance(name, str) and "," in name and not labels.has(name):
        return [part for part in name.split(",") if part.strip()]
    return [name]


def swapped(baskets: Baskets, run: Run) -> Baskets:
    """Each item becomes a basket, which holds the keys of the baskets that held it."""
    if baskets.customers is not None:
        raise MiningError("--transpose and --customer cannot be used together. Remove one.")
    keys = baskets.keys
    named = keys is not None and not keys.null_count and len(pc.unique(keys)) == len(keys)
    notes = baskets.notes
    if keys is not None and not named:
        notes += ("Some baskets have no key of their own, so the items are positions, from 1.",)
    filled = baskets.sets.sizes() > 0
    labels = Labels(keys if named else range(1, len(baskets) + 1)).subset(np.flatnonzero(filled))
    sets = run.call(transposed, baskets.sets.take(filled), baskets.n_items)
    return Baskets(sets, labels, f"{baskets.description} · transposed", notes, baskets.labels.arrow)
