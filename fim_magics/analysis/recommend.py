"""What `recommend` works on: the asked baskets in a result's items, and each rule's offers."""

import io
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fim_magics.analysis.evaluate import prepared, row_for_row
from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets, Operation, Recipe
from fim_magics.data.labels import Labels
from fim_magics.data.sets import RuleRows, Sets, as_sets
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import Stage
from fim_magics.options.reading import Reading
from fim_magics.reading.chunks import PassSummary
from fim_magics.reading.files import is_path, names_files
from fim_magics.reading.formats.python import collection_chunk
from fim_magics.reading.objects import holds_records
from fim_magics.runtime.run import Run
from fim_magics.store.growth import rows_for
from fim_magics.store.store import Store
from fim_magics.transform.recipe import left_to_do, repeating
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
        rows_for(store, sets, run, "recommend()") for sets in (wholes, Sets.of_rows(items[:, None]))
    )
    return RuleRows.joined([singles, RuleRows(whole, antecedents, right)])


def baskets_of(items: object, store: Store, run: Run) -> tuple[Sets, Array | None]:
    """One basket, or many and the name of each. Among many, unknown items are passed over.

    Each holds the mined items that it implies, and the absences that it rules out.
    """
    labels, names, recipe = store.mined.labels, None, store.origin.recipe
    if isinstance(items, Baskets):
        left_to_do(recipe.operations, items.recipe.operations)  # refuses another shape
    elif _is_data(items, labels):
        items = _as_read(items, recipe, run)
    if isinstance(items, Baskets):
        sets, asked = items.sets, items.labels
        names = np.arange(len(items)) if items.keys is None else np.asarray(items.keys)
    else:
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
            chunk = collection_chunk(members, run, Reading.of(recipe.options.only(Stage.CLEAN)))
            sets, asked = chunk.rows, Labels(chunk.words)
            names = np.fromiter((key for key, _ in keyed), object) if keyed else np.arange(sets.n)
    implied = _implied(asked, labels, recipe.operations)
    unknown = asked.take(np.flatnonzero(implied.sizes() == 0))
    if names is None or len(unknown) == len(asked):  # say so, with near matches
        labels.find(
            (label for label in unknown if not (labels.has(label) or labels.was_excluded(label))),
            "recommend()",
        )
    return Recoding(labels, implied).recoded(sets), names


def _is_data(source: Any, labels: Labels) -> bool:
    """Whether something is a file or a table, as opposed to items or lists of them."""
    if names_files(source):
        names = [source] if is_path(source) else source
        return all(
            not isinstance(name, str) or (not labels.has(name) and _looks_like_a_path(name))
            for name in names
        )
    is_table = hasattr(source, "columns") or hasattr(source, "fetchall") or holds_records(source)
    return is_table or isinstance(source, io.IOBase)


def _looks_like_a_path(name: str) -> bool:
    return os.path.exists(os.path.expanduser(name)) or bool(re.search(r"\.[a-z]{2,7}$", name))


def _as_read(source: object, recipe: Recipe, run: Run) -> Baskets:
    """A file's or a table's baskets. `_implied` does the rest of the recipe, item by item."""
    operations = recipe.operations[: _end_of_transposing(recipe.operations)]
    return prepared(source, row_for_row(replace(recipe, operations=operations)), {}, run)


def _end_of_transposing(operations: Sequence[Operation]) -> int:
    """Only the operations from here on concern the mined items."""
    return max((at + 1 for at, own in enumerate(operations) if own == Transpose()), default=0)


def _implied(asked: Labels, labels: Labels, operations: Sequence[Operation]) -> Sets:
    """For each asked label, the mined items that it implies and the absences that it rules out.

    A label that the result shows is that item. Any other goes through the recipe.
    """
    shown = list(map(labels.id_of, asked.objects))
    implied = [[item] if item >= 0 else [] for item in shown]
    if others := [at for at, item in enumerate(shown) if item < 0]:
        later = operations[_end_of_transposing(operations) :]
        again = [o for o in later if not isinstance(o, MaxBasket) and o != UNSAVED]
        alone = Baskets(
            Sets.of_rows(np.arange(len(others))[:, None]), asked.subset(np.array(others))
        )
        made, _ = repeating(again)(alone, PassSummary())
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
