"""`--ignore-case` and `--names`: what items are called."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fim_magics.data.baskets import Operation, Step
from fim_magics.data.labels import Item, Labels, tidy
from fim_magics.errors import MiningError, counted, some
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.files import find_files
from fim_magics.reading.side_tables import Key, SideTable, key_maker, mapping_or_table
from fim_magics.reading.values import cell_text
from fim_magics.runtime.run import Run
from fim_magics.transform.recoding import Evidence, Recoding, Settle


@dataclass(frozen=True)
class MergeCase(Operation):
    """Items that differ only by case become one. `spellings` has the commonest of each."""

    options = ("ignore_case",)
    spellings: Mapping[str, str] = field(compare=False)

    @classmethod
    def settled(cls, data: Evidence) -> "MergeCase":
        texts = [label for label in data.labels.objects if isinstance(label, str)]
        uses = Counter(map(str.casefold, texts))
        twins = [text for text in texts if uses[text.casefold()] > 1]
        twins.sort(key=lambda text: (data.counts().get(text, 0), text))
        spellings = {text.casefold(): text for text in twins}
        if merged := len(twins) - len(spellings):
            data.notes.append(
                f"Merged {counted(merged, 'spelling')} into others, by --ignore-case."
            )
        return cls(spellings)

    def step(self, labels: Labels) -> Step:
        keys = [label.casefold() if isinstance(label, str) else label for label in labels.objects]
        shown = [
            self.spellings.get(key, own) for key, own in zip(keys, labels.objects, strict=True)
        ]
        by_label = dict(zip(labels.objects, labels.described, strict=False))
        items = [by_label.get(label) or Item("plain", label) for label in shown] if by_label else ()
        return Recoding.merging(replace(labels.relabelled(shown, items), ignores_case=True), keys)


@dataclass(frozen=True)
class Rename(Operation):
    """Shows each item by its name. `names` is keyed as `key_maker` writes ids."""

    options = ("names",)
    names: Mapping[str, str] = field(compare=False)
    ignores_case: bool = field(compare=False)

    def fitted(self, data: Evidence) -> "Rename":
        """With the names that other data gives to ids that have none yet."""
        more = _commonest(data.names.items(), key_maker(self.ignores_case))
        return replace(self, names={**more, **self.names}) if more else self

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {name: key for key, name in self.names.items()}

    def step(self, labels: Labels) -> Step:
        key, shown, items = key_maker(self.ignores_case), [], []
        for label, text, item in zip(labels.objects, labels.texts, labels.items, strict=True):
            name = self.names.get(key(label))
            is_name = name is None and text in self._ids  # other baskets may hold names, not ids
            shown.append(name or text)
            items.append(item._replace(id=self._ids[text]) if is_name else item)
        renamed = labels.relabelled(_told_apart(shown, labels.texts.tolist()), items)
        return Recoding(renamed, np.arange(len(labels)))


def planned(dataset: Dataset, source: Any, run: Run) -> Settle | None:
    """The names may be a column of the data, declared by its files, or given beside it."""
    previews = [reader.table.preview for reader in dataset.readers]
    if isinstance(source, str) and any(preview.has(source) for preview in previews):
        return partial(_settled, None)
    if source is None:
        return partial(_settled, dataset.names) if dataset.names else None
    if isinstance(source, str) and previews and "." not in source:
        try:
            find_files(source)
        except MiningError:  # a word that is no file is a mistyped column, and gets that error
            previews[0].find(source, "--names")
    return partial(_settled, mapping_or_table(source, "--names", run))


def _settled(source: Mapping[Any, Any] | SideTable | None, data: Evidence) -> Rename:
    labels, key = data.labels, key_maker(data.labels.ignores_case)
    keys, ids = list(map(key, labels.objects)), labels.texts.tolist()
    if source is None:
        names = _commonest(data.names.items(), key)
    elif isinstance(source, SideTable):
        names = _from_table(source, set(keys), key)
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
    own = dict(zip(keys, _told_apart(shown, ids), strict=True))
    others = {item: name for item, name in names.items() if name and item not in own}
    return Rename(others | own, labels.ignores_case)


def _commonest(seen: Iterable[tuple[tuple[Any, str], int]], key: Key) -> dict[str, str]:
    totals: Counter[tuple[str, str]] = Counter()
    for (item, name), count in seen:
        totals[key(item), name] += count
    ranked = sorted(totals, key=lambda pair: (-totals[pair], pair[1]), reverse=True)
    return {item: name for item, name in ranked if name}


def _from_table(source: SideTable, items: set[str], key: Key) -> dict[str, str]:
    ids, table = source.keyed(items, key)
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
    return _commonest(Counter(zip(ids.cells, choices[0].cells, strict=True)).items(), key)


def _shared(names: list[str]) -> set[str]:
    return {name for name, count in Counter(names).items() if count > 1}


def _told_apart(names: list[str], ids: list[str]) -> list[str]:
    """Names that several items share get their ids; or their numbers, if the ids look alike."""
    while shared := _shared(names):
        names = [f"{n} ({own})" if n in shared else n for n, own in zip(names, ids, strict=True)]
        ids = [str(at) for at in range(len(ids))]
    return names
