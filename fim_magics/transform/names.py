"""`--names` and `--ignore-case`: what items are called."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.errors import MiningError
from fim_magics.reading.arrow_text import tidy
from fim_magics.reading.notes import counted, some
from fim_magics.reading.side_tables import Key, SideTable, key_maker
from fim_magics.reading.steps import Recoding
from fim_magics.reading.values import cell_text
from fim_magics.runtime.compile import Array


def merged_spellings(template: Baskets, counts: Array) -> Recoding:
    """Items that differ only by case become one, spelled as most baskets spell it."""
    labels = template.labels.objects
    keys = [label.casefold() if isinstance(label, str) else label for label in labels]
    ids: dict[Any, int] = {}
    new_ids = np.array([ids.setdefault(key, len(ids)) for key in keys], np.int32)
    shown = np.empty(len(ids), np.int64)
    shown[new_ids] = np.arange(len(labels))
    twins = np.flatnonzero(np.bincount(new_ids, minlength=1)[new_ids] > 1)
    for item in sorted(twins, key=lambda item: (counts[item], labels[item])):
        shown[new_ids[item]] = item
    merged = len(labels) - len(ids)
    notes = (f"Merged {counted(merged, 'spelling')} into others, by --ignore-case.",) * bool(merged)
    return Recoding.renumbering(template, new_ids, template.labels.subset(shown), notes)


def commonest_names(seen: Iterable[tuple[tuple[Any, str], int]], key: Key) -> dict[str, str]:
    totals: Counter[tuple[str, str]] = Counter()
    for (item, name), count in seen:
        totals[key(item), name] += count
    ranked = sorted(totals, key=lambda pair: (-totals[pair], pair[1]), reverse=True)
    return {item: name for item, name in ranked if name}


def given_names(source: Mapping[Any, Any] | SideTable, labels: Labels, key: Key) -> dict[str, str]:
    if isinstance(source, Mapping):
        return {key(item): tidy(cell_text(name)) for item, name in source.items()}
    ids, table = source.keyed(set(map(key, labels.objects)), key)
    others = [column for column in table.columns if column is not ids and column.filled]
    worded = [column for column in others if column.kind == "text"] or others
    named = [c for c in worded if any(w in c.name.lower() for w in ("name", "title", "desc"))]
    choices = [c for c in named if c.role == "item"] or named or worded
    if len(choices) != 1:
        listed = some((column.name for column in choices), 6)
        raise MiningError(
            f"--names cannot tell which column holds the names: {listed}. "
            "Give a table of just the ids and their names."
        )
    return commonest_names(Counter(zip(ids.cells, choices[0].cells, strict=True)).items(), key)


def renamed(template: Baskets, names: Mapping[str, str], ignore_case: bool) -> Recoding:
    """Each item shown by its name. Items that share one are told apart by their ids."""
    key = key_maker(ignore_case)
    ids = template.labels.texts.tolist()
    found = [names.get(key(item)) for item in template.labels.objects]
    if ids and not any(found):
        raise MiningError(
            f"--names has a name for none of the items, such as {some(ids)}; it names "
            f"{some(names) or 'nothing'}. Check that it maps each id to its name."
        )
    shown = [name or item for name, item in zip(found, ids, strict=True)]
    shared = {name for name, count in Counter(shown).items() if count > 1}
    notes = []
    if unnamed := [item for name, item in zip(found, ids, strict=True) if not name]:
        notes.append(f"Found no name for {counted(len(unnamed), 'item')}: {some(sorted(unnamed))}.")
    if shared:
        notes.append(
            f"Several ids share {counted(len(shared), 'name')}, such as {some(sorted(shared), 1)}. "
            "They stay apart, each with its id in brackets."
        )
    while shared:
        shown = [
            f"{name} ({item})" if name in shared else name
            for name, item in zip(shown, ids, strict=True)
        ]
        clashes = {name for name, count in Counter(shown).items() if count > 1}
        ids, shared = ([str(at) for at in range(len(ids))] if clashes else ids), clashes
    labels = Labels(shown, template.labels.texts.tolist())
    return Recoding.renumbering(template, np.arange(len(shown)), labels, tuple(notes))
