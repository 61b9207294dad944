"""`--taxonomy`: baskets gain their items' ancestors, or are mined at one level alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fim_magics.data.baskets import Baskets
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading.formats.frames import comes_from
from fim_magics.reading.notes import counted, some
from fim_magics.reading.side_tables import Key, SideTable, key_maker
from fim_magics.reading.steps import Recoding
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.transform.hierarchy import Hierarchy, Lineage, from_mapping, from_table


class Taxonomy:
    """A node is its path to the top, since real hierarchies use one name in several places."""

    def __init__(self, options: Options, run: Run) -> None:
        self._options = options
        self._key = key_maker(options.ignore_case)
        source: Any = options.taxonomy
        self._source: Mapping[Any, Any] | SideTable
        if isinstance(source, Mapping) or comes_from(source, "pandas", "Series"):
            if options.levels:
                raise MiningError(
                    "--levels picks the columns of a table, not of a dict. Remove it."
                )
            self._source = dict(source.items())
        else:
            self._source = SideTable(source, "--taxonomy", run)

    def recoding(self, template: Baskets) -> Recoding:
        if template.ancestors is not None:
            raise MiningError("These baskets already have a taxonomy. Remove --taxonomy.")
        labels = template.labels
        keys, hierarchy = self._hierarchy(labels.objects, labels.aliases)
        lines = [hierarchy.lines.get(key, []) for key in keys]
        level = None if self._options.level is None else hierarchy.position(self._options.level)
        if level == -1:
            return Recoding(labels, np.arange(len(labels)))
        if level is not None:
            lines = [
                [line[level:] for line in own if any(line[level : level + 1])] for own in lines
            ]
        notes = hierarchy.notes + _notes(labels.texts, lines, level is not None)
        if level is None:
            return _with_ancestors(template, hierarchy, keys, self._key, notes)
        return _at_level(template, lines, hierarchy, level, notes)

    def _hierarchy(self, *spellings: Iterable[Any]) -> tuple[list[str], Hierarchy]:
        """The items' keys, as shown or as the ids behind their names: whichever it knows better."""
        choices = [keys for names in spellings if (keys := list(map(self._key, names)))] or [[]]
        items = {key for keys in choices for key in keys}
        if isinstance(self._source, SideTable):
            hierarchy = from_table(self._source, items, self._options, self._key)
        else:
            hierarchy = from_mapping(self._source, items, self._key)
            if items and not hierarchy.lines:
                raise MiningError(
                    f"--taxonomy has none of the items, such as {some(sorted(items))}, among its "
                    "keys. Map each item to its parent, or to a list of its ancestors."
                )
        return max(choices, key=lambda keys: sum(key in hierarchy.lines for key in keys)), hierarchy


def _notes(texts: Array, lines: list[list[Lineage]], one_level: bool) -> tuple[str, ...]:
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
    return tuple(notes)


def _with_ancestors(
    template: Baskets, hierarchy: Hierarchy, keys: list[str], key: Key, notes: tuple[str, ...]
) -> Recoding:
    lines = [hierarchy.lines.get(item, []) for item in keys]
    ids: dict[Lineage, int] = {}
    if not hierarchy.levels:  # in a dict, an item can be the parent of another
        own_ids = {item: at for at, item in enumerate(keys)}
        for node in {line[at:] for own in lines for line in own for at in range(len(line))}:
            item = own_ids.get(key(node[0]))
            if item is not None and node[1:] in (lines[item] or [()]):
                ids[node] = item
    added: dict[Lineage, str] = {}
    above_line: dict[Lineage, list[int]] = {}
    for line in dict.fromkeys(line for own in lines for line in own):
        for at in range(len(line)):
            if line[at] and line[at:] not in ids:
                ids[line[at:]] = len(keys) + len(added)
                added[line[at:]] = hierarchy.levels[at] if hierarchy.levels else "category"
        above_line[line] = [ids[line[at:]] for at in range(len(line)) if line[at]]
    above = [list(dict.fromkeys(i for line in own for i in above_line[line])) for own in lines]
    targets = Sets.of_lists([[item, *ancestors] for item, ancestors in enumerate(above)])
    above += [[ids[node[at:]] for at in range(1, len(node)) if node[at]] for node in added]
    labels = template.labels.extended(_node_labels(added, template.labels.texts))
    return Recoding(labels, targets, _padded(Sets.of_lists(above)), notes)


def _at_level(
    template: Baskets,
    lines: list[list[Lineage]],
    hierarchy: Hierarchy,
    level: int,
    notes: tuple[str, ...],
) -> Recoding:
    """Items with no entry stay as they are."""
    stay = np.flatnonzero([not own for own in lines])
    kept = template.labels.subset(stay)
    nodes = dict.fromkeys(
        (line for own in lines for line in own),
        hierarchy.levels[level] if hierarchy.levels else "category",
    )
    ids = {node: len(stay) + at for at, node in enumerate(nodes)}
    own_ids = iter(range(len(stay)))
    targets = Sets.of_lists(
        [sorted({ids[line] for line in own}) or [next(own_ids)] for own in lines]
    )
    return Recoding(kept.extended(_node_labels(nodes, kept.texts)), targets, None, notes)


def _node_labels(levels: Mapping[Lineage, str], items: Array) -> list[str]:
    """Each node's name; with its level, its parent or its whole path where that is not enough."""

    def spellings(at: int, node: Lineage) -> list[str]:
        name, level, path = node[0], levels[node], [step for step in node[1:] if step]
        where = [
            f"{level} in {' › '.join(path[:n][::-1])}" if path else level for n in (1, len(path))
        ]
        return [name, *(f"{name} ({more})" for more in (level, *where, f"{where[1]}, {at + 1}"))]

    choices = [spellings(at, node) for at, node in enumerate(levels)]
    labels = [options[0] for options in choices]
    for detail in range(1, 5):
        uses = Counter([*items, *labels])
        labels = [
            label if uses[label] == 1 else options[detail]
            for label, options in zip(labels, choices, strict=True)
        ]
    return labels


def _padded(rows: Sets) -> Array:
    sizes = rows.sizes()
    matrix = np.full((rows.n, max(sizes.max(initial=0), 1)), -1, np.int32)
    matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = rows.items
    return matrix
