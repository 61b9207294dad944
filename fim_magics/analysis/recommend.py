"""The basket, or the baskets, that `recommend` is asked about, in a result's item ids."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief
from fim_magics.runtime.compile import Array


def baskets_of(items: object, ids: Mapping[Any, int], labels: Labels) -> tuple[Sets, Array | None]:
    """One basket, or many and the name of each. Among many, unknown items are passed over."""
    if isinstance(items, Baskets):
        new_ids = np.array([_id_of(label, ids) for label in items.labels.objects], np.int32)
        sets, sample = items.sets.recoded(new_ids), items.labels.objects
        names = np.arange(len(items)) if items.keys is None else np.asarray(items.keys)
    else:
        if hasattr(items, "columns"):
            raise MiningError("recommend() takes baskets, not a frame. Use read_baskets first.")
        keyed = list(items.items()) if hasattr(items, "items") else []
        members = [member for _, member in keyed] or _listed(items, ids)
        are_items = [_is_item(member, ids) for member in members]
        if all(are_items):
            return Sets.of_lists([labels.find(members, "recommend()").tolist()]), None
        if any(are_items):
            raise MiningError(
                f"recommend() takes a list of items or a list of baskets, not {brief(members)}."
            )
        members = [list(member) for member in members]
        sample = np.fromiter((label for member in members for label in member), object)
        found = np.array([_id_of(label, ids) for label in sample], np.int32)
        sets = Sets.of_sizes(np.array([len(m) for m in members]), np.arange(len(found)))
        sets = sets.recoded(found)
        names = np.fromiter((key for key, _ in keyed), object) if keyed else np.arange(len(members))
    if len(sample) and not len(sets.items):
        labels.find(sample[:1], "recommend()")  # none is known: say so, with near matches
    return sets, names


def _is_item(value: object, ids: Mapping[Any, int]) -> bool:
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return not is_collection or (isinstance(value, tuple | frozenset) and _id_of(value, ids) >= 0)


def _listed(items: Any, ids: Mapping[Any, int]) -> list[Any]:
    return [items] if _is_item(items, ids) else list(items)


def _id_of(label: object, ids: Mapping[Any, int]) -> int:
    try:
        return ids[label]
    except (KeyError, TypeError):
        return ids.get(str(label).strip(), -1)
