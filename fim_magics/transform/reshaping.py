"""Exclude items, drop large baskets, add absences, and swap baskets with items."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets, NoteCounts, Operation, Step
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, as_sets, offsets_of, transposed
from fim_magics.errors import LimitError, MiningError, brief, counted
from fim_magics.options.declarations import flag_of
from fim_magics.reading.arrow_text import numbers
from fim_magics.runtime.machine import format_bytes
from fim_magics.transform.recoding import DataSoFar, Recoding


@dataclass(frozen=True)
class Exclude(Operation):
    """Removes the items that were `found`, and any other that a wildcard among the `names` fits."""

    options = ("exclude",)
    names: tuple[str, ...]
    found: Labels = field(compare=False)

    @classmethod
    def settled(cls, names: tuple[object, ...], is_last: bool, data: DataSoFar) -> "Exclude | None":
        """A name that is no item yet may be one that a later operation makes."""
        labels = data.labels
        done = {n for o in data.done if isinstance(o, Exclude) for n in o.names}
        due = [n for n in names if str(n) not in done and (is_last or labels.has(n))]
        found = _lone(labels, labels.find(due, "--exclude"))
        return cls(tuple(map(str, due)), found) if due else None

    def step(self, labels: Labels) -> Step:
        wildcards = [n for n in self.names if "*" in n and self.found.id_of(n) < 0]
        gone = self.found.ids_of(labels) >= 0
        gone |= labels.mask(filter(labels.has, wildcards), "--exclude")
        return Recoding(labels.excluding(gone), np.where(gone, -1, np.cumsum(~gone) - 1))


def _lone(labels: Labels, ids: Array) -> Labels:
    """Some labels, with nothing that ties them to the rest."""
    return replace(labels, ancestors=None, excluded=()).subset(ids)


@dataclass(frozen=True)
class MaxBasket(Operation):
    """Drops the baskets of more than `most` items."""

    options = ("max_basket",)
    most: int

    def fitted(self, data: DataSoFar) -> "MaxBasket":
        if len(data.baskets) and data.baskets.sets.sizes().min() > self.most:
            raise MiningError(f"--max-basket {self.most} drops every basket. Raise it.")
        return self

    def step(self, labels: Labels) -> Step:
        return self._dropped

    def _dropped(self, baskets: Baskets, noted: NoteCounts) -> Baskets:
        kept = baskets.sets.sizes() <= self.most
        if kept.all():
            return baskets
        reason = f"Dropped {{baskets}} of more than {counted(self.most, 'item')}."
        noted[reason] += int((~kept).sum())
        keys, attributes = (
            None if column is None else column.filter(kept)
            for column in (baskets.keys, baskets.attributes)
        )
        if (lines := baskets.lines) and keys is not None:
            lines = lines.take(numbers(pc.is_in(lines.keys.cast(keys.type), keys)))
        sets = baskets.sets.take(kept)
        return replace(baskets, sets=sets, keys=keys, attributes=attributes, lines=lines)


@dataclass(frozen=True)
class Absent(Operation):
    """Adds `not X` to each basket that lacks one of these items."""

    options = ("absent",)
    found: Labels = field(compare=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Absent) and set(self.found.items) == set(other.found.items)

    @classmethod
    def settled(cls, names: tuple[object, ...], memory: int, data: DataSoFar) -> "Absent":
        labels = data.labels
        ids = labels.find([part for name in names for part in _listed(name, labels)], "--absent")
        absent = cls(_lone(labels, ids))
        if taken := set(absent._negations).intersection(labels.texts):
            raise MiningError(f"--absent would add {brief(min(taken))}, which is already an item.")
        if (size := 12 * len(ids) * len(data.baskets)) > memory:
            raise LimitError(
                f"Holding the items of --absent needs {format_bytes(size)}, and --memory leaves "
                f"{format_bytes(memory)}."
            )
        return absent

    @property
    def _negations(self) -> list[str]:
        return [f"not {text}" for text in self.found.texts]

    def step(self, labels: Labels) -> Step:
        extended = labels.extended(self._negations, [item.absence() for item in self.found.items])
        return partial(_with_absences, self.found.ids_of(labels), extended)


def _with_absences(places: Array, labels: Labels, baskets: Baskets, noted: NoteCounts) -> Baskets:
    """The absences come last in `labels`. `places` has each item's place among them, or -1."""
    sets, absences = baskets.sets, np.arange(len(places), len(labels), dtype=np.int32)
    held = as_sets(sets, places)
    missing = np.ones((sets.n, len(absences)), bool)
    missing[np.repeat(np.arange(sets.n), held.sizes()), held.items] = False
    runs = np.column_stack([sets.sizes(), len(absences) - held.sizes()])
    is_own = np.repeat(np.tile([True, False], sets.n), runs.ravel())
    items = np.empty(len(is_own), np.int32)
    items[is_own] = sets.items
    items[~is_own] = np.broadcast_to(absences, missing.shape)[missing]
    return replace(baskets, sets=Sets(offsets_of(runs.sum(axis=1)), items), labels=labels)


def _listed(name: object, labels: Labels) -> list[object]:
    """`X,Y` names two items, unless one item is called that."""
    if isinstance(name, str) and "," in name and not labels.has(name):
        return [part for part in name.split(",") if part.strip()]
    return [name]


@dataclass(frozen=True)
class Transpose(Operation):
    """Each item becomes a basket, which holds the keys of the baskets that held it."""

    options = ("transpose",)

    def step(self, labels: Labels) -> Step:
        return _swapped


def _swapped(baskets: Baskets, noted: NoteCounts) -> Baskets:
    for name in baskets.attributes.column_names if baskets.attributes is not None else ():
        if baskets.is_given(name):
            raise MiningError(
                f"--transpose and {flag_of(name)} cannot be used together. Remove one."
            )
    if baskets.lines is not None:
        raise MiningError("--transpose and --value cannot be used together. Remove one.")
    keys, notes = baskets.keys, baskets.notes
    named = keys is not None and not keys.null_count and len(pc.unique(keys)) == len(keys)
    if keys is not None and not named:
        notes += ("Some baskets have no key of their own, so the items are positions, from 1.",)
    filled, held = baskets.sets.sizes() > 0, baskets.item_counts > 0
    labels = Labels(keys if named else range(1, len(baskets) + 1)).subset(np.flatnonzero(filled))
    sets = transposed(baskets.sets.take(filled), len(held)).take(held)
    description = f"{baskets.description} · transposed"
    return Baskets(sets, labels, description, notes, baskets.labels.arrow.filter(held))
