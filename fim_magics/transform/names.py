"""`--ignore-case` and `--names`: what items are called."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fim_magics.data.baskets import Operation, Step
from fim_magics.data.labels import Folding, Item, Labels, folded_label, tidy
from fim_magics.errors import MiningError, brief, counted, some
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import case_twins
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.files import find_files
from fim_magics.reading.side_tables import Key, SideTable, key_maker, mapping_or_table
from fim_magics.reading.values import cell_text
from fim_magics.runtime.run import Run
from fim_magics.transform.recoding import Evidence, Recoding, Relabelling, Settle


@dataclass(frozen=True)
class MergeCase(Operation):
    """Items that differ only by case become one. `spellings` has the commonest of each."""

    options = ("ignore_case",)
    folding: Folding
    spellings: Mapping[str, str] = field(compare=False)

    @classmethod
    def settled(cls, folding: Folding, data: Evidence) -> "MergeCase | None":
        if not data.is_whole:
            return None
        groups = _twins(data.labels, folding)
        spellings = {
            key: max(texts, key=lambda text: (data.counts.get(text, 0), text))
            for key, texts in groups.items()
        }
        if groups:
            merged = counted(sum(map(len, groups.values())) - len(groups), "spelling")
            example = " and ".join(map(brief, min(map(sorted, groups.values()))[:2]))
            undo = " --no-ignore-case keeps them apart." if folding == "words" else ""
            data.notes.append(f"Merged {merged} that differ only by case, as {example} do.{undo}")
        return cls(folding, spellings)

    def step(self, labels: Labels) -> Step:
        labels, groups = replace(labels, folding=self.folding), _twins(labels, self.folding)
        if not groups:
            return Relabelling(labels)
        merged = {t: self.spellings.get(key, own[0]) for key, own in groups.items() for t in own}
        shown = [merged.get(label, label) for label in labels.objects]
        by_label = dict(zip(labels.objects, labels.described, strict=False))
        items = [by_label.get(label) or Item("plain", label) for label in shown] if by_label else ()
        return Recoding.merging(labels.relabelled(shown, items), shown)


def _twins(labels: Labels, folding: Folding) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in case_twins(labels.words):
        groups.setdefault(folded_label(text, folding), []).append(text)
    return {key: texts for key, texts in groups.items() if len(texts) > 1}


@dataclass(frozen=True)
class Rename(Operation):
    """Shows each item by its name. `names` is keyed as `key_maker` writes ids."""

    options = ("names", "name_columns")
    names: Mapping[str, str] = field(compare=False)
    folding: Folding = field(compare=False)

    def fitted(self, data: Evidence) -> "Rename":
        """With the names that other data gives to ids that have none yet."""
        more = _commonest(data.census.names.items(), key_maker(self.folding))
        return replace(self, names={**more, **self.names}) if more else self

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {name: key for key, name in self.names.items()}

    def step(self, labels: Labels) -> Step:
        key, shown, items = key_maker(self.folding), [], []
        for label, text, item in zip(labels.objects, labels.texts, labels.items, strict=True):
            name = self.names.get(key(label))
            is_name = name is None and text in self._ids  # other baskets may hold names, not ids
            shown.append(name or text)
            items.append(item._replace(id=self._ids[text]) if is_name else item)
        renamed = labels.relabelled(_told_apart(shown, labels.texts.tolist()), items)
        return Recoding(renamed, np.arange(len(labels)))


def planned(dataset: Dataset, options: Options, run: Run) -> Settle | None:
    """The names may be a column of the data, declared by its files, or given beside it."""
    previews = [reader.table.preview for reader in dataset.readers]
    source: Any = options.names
    if source is None and options.name_columns:
        raise MiningError("--name-columns needs a table in --names. Give one, or remove it.")
    if any(reader.plan.name for reader in dataset.readers):
        return partial(_settled, None, ())
    if source is None:
        return partial(_settled, dataset.names, ()) if dataset.names else None
    if isinstance(source, str) and previews and "." not in source:
        try:
            find_files(source)
        except MiningError:  # a word that is no file is a mistyped column, and gets that error
            previews[0].find(source, "--names")
    columns = [part for name in options.name_columns for part in str(name).split(",")]
    table = mapping_or_table(source, "--names", run)
    if columns and (len(columns) != 2 or not isinstance(table, SideTable)):
        raise MiningError("--name-columns takes two columns of the table in --names: id,name.")
    return partial(_settled, table, columns)


def _settled(
    source: Mapping[Any, Any] | SideTable | None, columns: Sequence[str], data: Evidence
) -> Rename:
    labels, key = data.labels, key_maker(data.labels.folding)
    keys, ids = list(map(key, labels.objects)), labels.texts.tolist()
    if source is None:
        names = _commonest(data.census.names.items(), key)
    elif isinstance(source, SideTable):
        names = _from_table(source, columns, set(keys), key)
    else:
        names = {key(item): tidy(cell_text(name)) for item, name in source.items()}
    unnamed = sorted(item for item, own in zip(ids, keys, strict=True) if not names.get(own))
    if ids and len(unnamed) == len(ids):
        raise MiningError(
            f"--names has a name for none of the items, such as {some(unnamed)}; it names "
            f"{some(names) or 'nothing'}. Check that it maps each id to its name."
        )
    shown = [names.get(own) or item for item, own in zip(ids, keys, strict=True)]
    if unnamed:
        data.notes.append(f"Found no name for {counted(len(unnamed), 'item')}: {some(unnamed)}.")
    if shared := sorted(_shared(shown)):
        data.notes.append(
            f"Several ids share {counted(len(shared), 'name')}, such as {some(shared, 1)}. "
            "They stay apart, each with its id in brackets."
        )
    # The mined items come last, so that a name that others share leads back to them.
    own = dict(zip(keys, _told_apart(shown, ids) if shared else shown, strict=True))
    others = {item: name for item, name in names.items() if name and item not in own}
    return Rename(others | own, labels.folding)


def _commonest(seen: Iterable[tuple[tuple[Any, str], int]], key: Key) -> dict[str, str]:
    totals: Counter[tuple[str, str]] = Counter()
    for (item, name), count in seen:
        totals[key(item), name] += count
    ranked = sorted(totals, key=lambda pair: (-totals[pair], pair[1]), reverse=True)
    return {item: name for item, name in ranked if name}


def _from_table(
    source: SideTable, columns: Sequence[str], items: set[str], key: Key
) -> dict[str, str]:
    ids, table = source.keyed(items, key, columns[0] if columns else None)
    others = [column for column in table.columns if column is not ids and column.filled]
    worded = [column for column in others if column.kind == "text"] or others
    named = [c for c in worded if any(w in c.name.lower() for w in ("name", "title", "desc"))]
    choices = [c for c in named if c.role == "item"] or named or worded
    choices = [table.find(columns[1], "--name-columns")] if columns else choices
    if len(choices) != 1:
        listed = some((column.name for column in choices), 6)
        raise MiningError(
            f"--names cannot tell which column holds the names: {listed}. "
            "Give the column of ids and that of names to --name-columns."
        )
    if ids.is_unique:
        return dict(zip(map(key, ids.cells), choices[0].cells, strict=True))
    return _commonest(Counter(zip(ids.cells, choices[0].cells, strict=True)).items(), key)


def _shared(names: list[str]) -> set[str]:
    counts = Counter(names)
    return {name for name, n in counts.items() if n > 1} if len(counts) < len(names) else set()


def _told_apart(names: list[str], ids: list[str]) -> list[str]:
    """Names that several items share get their ids; or their numbers, if the ids look alike."""
    while shared := _shared(names):
        names = [f"{n} ({own})" if n in shared else n for n, own in zip(names, ids, strict=True)]
        ids = [str(at) for at in range(len(ids))]
    return names
