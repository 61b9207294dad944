"""`--taxonomy`: baskets gain their items' ancestors, or are mined at one level alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.data.baskets import Operation, Step
from fim_magics.data.labels import Folding, Item, Labels
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief, counted, did_you_mean, some
from fim_magics.guess.side_tables import SideTable, key_maker, mapping_or_table
from fim_magics.options.declarations import Options, flag_of
from fim_magics.reading.arrow_text import folded
from fim_magics.runtime.run import Run
from fim_magics.transform.hierarchy import Hierarchy, Lineage, from_mapping, from_table
from fim_magics.transform.recoding import DataSoFar, Recoding, Settle


@dataclass(frozen=True)
class Taxonomy(Operation):
    """Adds each item's ancestors; or, given a `level`, puts its ancestor there in its place.

    A category is its path to the top, since real hierarchies use one name in several places.
    """

    options = ("taxonomy", "levels", "level")
    hierarchy: Hierarchy | None = field(compare=False)
    level: int | None
    # Whether the hierarchy knows the items by their ids, rather than by their labels.
    by_id: bool = field(default=False, compare=False)

    def step(self, labels: Labels) -> Step:
        if self.hierarchy is None:
            raise MiningError(
                "These rules were mined with a taxonomy. Give evaluate() that taxonomy=."
            )
        keys = _keys(labels, self.by_id, self.hierarchy.folding)
        lines = _lineages(keys, self.hierarchy, self.level)
        if self.level is None:
            return _with_ancestors(labels, keys, lines, self.hierarchy)
        levels = self.hierarchy.levels
        return _at_level(labels, lines, levels[self.level] if levels else "category")


# A version 1 file tells only that there was a taxonomy.
UNSAVED = Taxonomy(None, -1)


def planned(options: Options, run: Run) -> Settle | None:
    if options.taxonomy is None:
        if given := [name for name in Taxonomy.options if name in options.given()]:
            raise MiningError(f"{flag_of(given[0])} needs a --taxonomy. Give one, or remove it.")
        return None
    source = mapping_or_table(options.taxonomy, "--taxonomy", run)
    if options.levels and not isinstance(source, SideTable):
        raise MiningError("--levels picks the columns of a table, not of a dict. Remove it.")
    return partial(_settled, source, options)


def _settled(
    source: Mapping[Any, Any] | SideTable, options: Options, data: DataSoFar
) -> Taxonomy | None:
    labels, folding, item_level = data.labels, data.labels.folding, "0"
    if labels.ancestors is not None:
        raise MiningError("These baskets already have a taxonomy. Remove --taxonomy.")
    shown = _keys(labels, False, folding)
    ids = _keys(labels, True, folding) if labels.described else []
    if isinstance(source, SideTable):
        keyed = source.keyed(pa.array([*shown, *ids], pa.string()), folding)
        table = keyed.whole()
        leaves = table.columns[keyed.at]
        hierarchy = from_table(leaves, table, options, folding, data.notes)
        item_level = leaves.name
    else:
        hierarchy = from_mapping(source, folding)
        if shown and hierarchy.given.keys().isdisjoint([*shown, *ids]):
            raise MiningError(
                f"--taxonomy has none of the items, such as {some(sorted(shown))}, among its "
                "keys. Map each item to its parent, or to a list of its ancestors."
            )
    keys = max(shown, ids, key=lambda keys: sum(key in hierarchy.given for key in keys))
    level = None
    if options.level is not None:
        depth = max((len(line) for key in keys for line in hierarchy.lineages(key)), default=0)
        names = hierarchy.levels or tuple(str(number + 1) for number in range(depth))
        if (level := _position(options.level, item_level, names)) < 0:
            return None
    data.notes += _notes(labels.texts, _lineages(keys, hierarchy, level), level is not None)
    return Taxonomy(hierarchy, level, keys is ids)


def _keys(labels: Labels, by_id: bool, folding: Folding) -> list[str]:
    names = [item.id for item in labels.items] if by_id else labels.objects
    return list(map(key_maker(folding), names))


def _lineages(keys: list[str], hierarchy: Hierarchy, level: int | None) -> list[Sequence[Lineage]]:
    """Each item's lineages; from `level` upward, if one is given."""
    lines = list(map(hierarchy.lineages, keys))
    if level is None:
        return lines
    return [[line[level:] for line in own if any(line[level : level + 1])] for own in lines]


def _position(level: object, item_level: str, names: Sequence[str]) -> int:
    """The place of a level in a lineage; -1 for the items themselves."""
    wanted = folded(level)
    for at, name in enumerate((item_level, *names), -1):
        if wanted in (folded(name), f"level {at + 1}"):
            return at
    raise MiningError(
        f"--level names {brief(level)}, which is not a level.{did_you_mean(wanted, names)} "
        f"The levels are {some(names, 12)}."
    )


def _notes(texts: Array, lines: list[Sequence[Lineage]], one_level: bool) -> list[str]:
    notes = []
    if missing := sorted(text for text, own in zip(texts, lines, strict=True) if not own):
        where = " at that level" if one_level else ""
        notes.append(
            f"The taxonomy has no entry{where} for {counted(len(missing), 'item')}: "
            f"{some(missing)}."
        )
    if several := sorted(text for text, own in zip(texts, lines, strict=True) if len(set(own)) > 1):
        notes.append(
            f"The taxonomy lists {counted(len(several), 'item')} in several places, and each "
            f"counts: {some(several)}."
        )
    return notes


def _with_ancestors(
    labels: Labels, keys: list[str], lines: list[Sequence[Lineage]], hierarchy: Hierarchy
) -> Recoding:
    key, own_ids = key_maker(hierarchy.folding), {item: at for at, item in enumerate(keys)}
    ids: dict[Lineage, int] = {}
    added: dict[Lineage, Item] = {}
    above_line: dict[Lineage, list[int]] = {}
    for line in dict.fromkeys(line for own in lines for line in own):
        for at, node in ((at, line[at:]) for at in range(len(line)) if line[at]):
            if node in ids:
                continue
            # In a dict, a parent is the item of that name, unless their ancestors differ.
            name = key(node[0])
            is_item = not hierarchy.levels and node[1:] in (hierarchy.lineages(name) or [()])
            ids[node] = own_ids[name] if is_item and name in own_ids else len(keys) + len(added)
            if ids[node] >= len(keys):
                level = hierarchy.levels[at] if hierarchy.levels else "category"
                added[node] = Item("category", node[0] if is_item else ("category", *node), level)
        above_line[line] = [ids[line[at:]] for at in range(len(line)) if line[at]]
    above = [list(dict.fromkeys(i for line in own for i in above_line[line])) for own in lines]
    targets = Sets.of_lists([[item, *ancestors] for item, ancestors in enumerate(above)])
    above += [[ids[node[at:]] for at in range(1, len(node)) if node[at]] for node in added]
    labels = labels.extended(_node_labels(added, labels.texts), list(added.values()))
    return Recoding(replace(labels, ancestors=Sets.of_lists(above).padded()), targets)


def _at_level(labels: Labels, lines: list[Sequence[Lineage]], level: str) -> Recoding:
    """Items with no entry stay as they are."""
    stay = np.flatnonzero([not own for own in lines])
    kept = labels.subset(stay)
    nodes = {line: Item("category", ("category", *line), level) for own in lines for line in own}
    ids = {node: len(stay) + at for at, node in enumerate(nodes)}
    own_ids = iter(range(len(stay)))
    targets = [sorted({ids[line] for line in own}) or [next(own_ids)] for own in lines]
    labels = kept.extended(_node_labels(nodes, kept.texts), list(nodes.values()))
    return Recoding(labels, Sets.of_lists(targets))


def _node_labels(nodes: Mapping[Lineage, Item], items: Array) -> list[str]:
    """Each node's name; with its level, its parent or its whole path where that is not enough."""

    def spellings(at: int, node: Lineage) -> list[str]:
        name, level, path = node[0], nodes[node].column, [step for step in node[1:] if step]
        where = [
            f"{level} in {' › '.join(path[:n][::-1])}" if path else level for n in (1, len(path))
        ]
        return [name, *(f"{name} ({more})" for more in (level, *where, f"{where[1]}, {at + 1}"))]

    choices = [spellings(at, node) for at, node in enumerate(nodes)]
    labels = [options[0] for options in choices]
    for detail in range(1, 5):
        uses = Counter([*items, *labels])
        labels = [
            label if uses[label] == 1 else options[detail]
            for label, options in zip(labels, choices, strict=True)
        ]
    return labels
