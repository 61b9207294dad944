"""What `recommend` works on: the asked baskets in a result's items, and each rule's offers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fim_magics.data.baskets import Baskets, Operation
from fim_magics.data.labels import Labels
from fim_magics.data.sets import RuleRows, Sets, as_sets
from fim_magics.errors import MiningError, brief
from fim_magics.reading.chunks import Census
from fim_magics.reading.formats.python import collection_chunk
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.store.store import Store
from fim_magics.transform.recipe import repeating
from fim_magics.transform.recoding import Recoding
from fim_magics.transform.reshaping import MaxBasket, Transpose
from fim_magics.transform.taxonomy import UNSAVED


def one_item_each(store: Store, rules: RuleRows, run: Run) -> RuleRows:
    """For each antecedent and each item that follows from it, the rule to that item alone."""
    is_single = store.sizes(rules.consequent) == 1
    if is_single.all():
        return rules

    def pairs(some: RuleRows) -> Array:
        sides = store.sets.take(some.consequent)
        owners = np.repeat(some.antecedent.astype(np.int64), sides.sizes())
        return np.asarray(owners << 32 | sides.items)

    singles = rules.take(is_single)
    wanted = run.call(np.setdiff1d, pairs(rules.take(~is_single)), pairs(singles))
    antecedents, items = (wanted >> 32).astype(np.int32), wanted.astype(np.int32)
    left = store.sets.take(antecedents)
    wholes = Sets.of_sizes(left.sizes() + 1, np.insert(left.items, left.offsets[1:], items))
    whole, right = (
        store.rows_for(sets, run, "recommend()") for sets in (wholes, Sets.of_rows(items[:, None]))
    )
    return RuleRows.joined([singles, RuleRows(whole, antecedents, right)])


def baskets_of(items: object, store: Store, run: Run) -> tuple[Sets, Array | None]:
    """One basket, or many and the name of each. Among many, unknown items are passed over.

    Each holds the mined items that it implies, and the absences that it rules out.
    """
    labels, names = store.mined.labels, None
    if isinstance(items, Baskets):
        sets, asked = items.sets, items.labels
        names = np.arange(len(items)) if items.keys is None else np.asarray(items.keys)
    else:
        if hasattr(items, "columns"):
            raise MiningError("recommend() takes baskets, not a frame. Use read_baskets first.")
        keyed = list(items.items()) if hasattr(items, "items") else []
        members = [member for _, member in keyed] or _listed(items, labels)
        are_items = [_is_item(member, labels) for member in members]
        if all(are_items):
            named = [labels.take(labels.find([m], "")) if labels.has(m) else [m] for m in members]
            asked = Labels(list(dict.fromkeys(label for some in named for label in some)))
            sets = Sets.of_rows(np.arange(len(asked))[None, :])
        elif any(are_items):
            raise MiningError(
                f"recommend() takes a list of items or a list of baskets, not {brief(members)}."
            )
        else:
            chunk = collection_chunk(members, run)
            sets, asked = chunk.rows, Labels(chunk.words)
            names = np.fromiter((key for key, _ in keyed), object) if keyed else np.arange(sets.n)
    implied = _implied(asked, labels, store.origin.recipe.operations)
    unknown = asked.take(np.flatnonzero(implied.sizes() == 0))
    if names is None or len(unknown) == len(asked):  # say so, with near matches
        labels.find(
            (label for label in unknown if not (labels.has(label) or labels.was_excluded(label))),
            "recommend()",
        )
    return Recoding(labels, implied).recoded(sets), names


def _implied(asked: Labels, labels: Labels, operations: Sequence[Operation]) -> Sets:
    """For each asked label, the mined items that it implies and the absences that it rules out.

    A label that the result shows is that item. Any other goes through the recipe.
    """
    shown = list(map(labels.id_of, asked.objects))
    implied = [[item] if item >= 0 else [] for item in shown]
    if others := [at for at, item in enumerate(shown) if item < 0]:
        # Only what came after any transposing concerns these items.
        start = max((at + 1 for at, o in enumerate(operations) if o == Transpose()), default=0)
        again = [o for o in operations[start:] if not isinstance(o, MaxBasket) and o != UNSAVED]
        alone = Baskets(
            Sets.of_rows(np.arange(len(others))[:, None]), asked.subset(np.array(others))
        )
        made, _ = repeating(again)(alone, Census())
        rows = as_sets(made.sets, labels.ids_of(made.labels)).to_lists()
        for at, row in zip(others, rows, strict=True):
            implied[at] = list(labels.absences.keys() ^ set(row))
    for item, row in zip(shown, implied, strict=True):
        if item in labels.absences:
            row.clear()  # a basket has it anyway, unless it holds the item
        if labels.ancestors is not None:
            row += [above for own in row for above in labels.ancestors[own].tolist() if above >= 0]
        row += [absence for absence, own in labels.absences.items() if own in row]
    return Sets.of_lists(implied)


def _is_item(value: object, labels: Labels) -> bool:
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return not is_collection or (isinstance(value, tuple | frozenset) and labels.id_of(value) >= 0)


def _listed(items: Any, labels: Labels) -> list[Any]:
    return [items] if _is_item(items, labels) else list(items)
