"""`--ignore-case` and `--names`: what items are called."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import Operation, Step
from fim_magics.data.labels import Folding, Item, Labels, folded_label, tidy
from fim_magics.errors import MiningError, brief, counted, some
from fim_magics.guess.sample import as_sampled
from fim_magics.guess.side_tables import SideTable, key_maker, keys_of, mapping_or_table
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import chained, encoded
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.files import find_files
from fim_magics.reading.values import cell_text
from fim_magics.reading.word_search import case_variants
from fim_magics.runtime.run import Run
from fim_magics.transform.recoding import DataSoFar, Recoding, Relabelling, Settle


@dataclass(frozen=True)
class MergeCase(Operation):
    """Items that differ only by case become one. `spellings` has the commonest of each."""

    options = ("ignore_case",)
    folding: Folding
    spellings: Mapping[str, str] = field(compare=False)

    @classmethod
    def settled(cls, folding: Folding, data: DataSoFar) -> "MergeCase | None":
        if not data.is_whole:
            return None
        groups = _spellings(data.labels, folding)
        spellings = {
            key: max(texts, key=lambda text: (data.counts.get(text, 0), text))
            for key, texts in groups.items()
        }
        if groups:
            merged = counted(sum(map(len, groups.values())) - len(groups), "spelling")
            example = " and ".join(map(brief, min(map(sorted, groups.values()))[:2]))
            undo = " --no-ignore-case keeps them apart." if folding == "words" else ""
            n_changed = sum(
                data.counts.get(text, 0)
                for key, texts in groups.items()
                for text in texts
                if text != spellings[key]
            )
            data.notes.append(
                f"Merged {merged} that differ only by case, as {example} do. "
                f"That changed {counted(n_changed, 'item')} in baskets.{undo}"
            )
        return cls(folding, spellings)

    def step(self, labels: Labels) -> Step:
        labels, groups = replace(labels, folding=self.folding), _spellings(labels, self.folding)
        if not groups:
            return Relabelling(labels)
        merged = {t: self.spellings.get(key, own[0]) for key, own in groups.items() for t in own}
        shown = [merged.get(label, label) for label in labels.objects]
        by_label = dict(zip(labels.objects, labels.described, strict=False))
        items = [by_label.get(label) or Item("plain", label) for label in shown] if by_label else ()
        return Recoding.merging(labels.relabelled(shown, items), shown)


def _spellings(labels: Labels, folding: Folding) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in case_variants(labels.words):
        groups.setdefault(folded_label(text, folding), []).append(text)
    return {key: texts for key, texts in groups.items() if len(texts) > 1}


@dataclass(frozen=True)
class Rename(Operation):
    """Shows each item by its name. The `ids` are written as `keys_of` writes them."""

    options = ("names", "name_columns")
    ids: pa.Array = field(compare=False)
    names: pa.Array = field(compare=False)
    folding: Folding = field(compare=False)

    @classmethod
    def of(cls, names: Mapping[str, str], folding: Folding) -> "Rename":
        ids, texts = (pa.array(list(side), pa.string()) for side in (names, names.values()))
        return cls(ids, texts, folding)

    def fitted(self, data: DataSoFar) -> "Rename":
        """With the names that other data gives to ids that have none yet."""
        more = _commonest(data.summary.names.items(), self.folding)
        return self.followed_by(more.ids, more.names)

    def followed_by(self, ids: pa.Array, names: pa.Array) -> "Rename":
        """With more pairs. Both ways, a look-up finds the first that fits."""
        return replace(self, ids=chained([self.ids, ids]), names=chained([self.names, names]))

    def step(self, labels: Labels) -> Step:
        keys, texts, items = keys_of(labels.words, self.folding), labels.arrow_texts, labels.items
        names = _looked_up(keys, self.ids, self.names)
        if names.null_count:  # other baskets may hold names, not ids
            ids = pc.if_else(names.is_null(), _looked_up(texts, self.names, self.ids), None)
            if ids.null_count < len(ids):
                pairs = zip(items, ids.to_pylist(), strict=True)
                items = [item._replace(id=own) if own else item for item, own in pairs]
        return Relabelling(labels.relabelled(_told_apart(pc.coalesce(names, texts), texts), items))


def _looked_up(sought: pa.Array, keys: pa.Array, values: pa.Array) -> pa.Array:
    if keys[: len(sought)].equals(sought):  # as those of the mined items do
        return values[: len(sought)]
    return values.take(pc.index_in(sought, keys))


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
    source: Mapping[Any, Any] | SideTable | None, columns: Sequence[str], data: DataSoFar
) -> Rename:
    labels, folding = data.labels, data.labels.folding
    keys, ids = keys_of(labels.words, folding), labels.arrow_texts
    if source is None:
        given = _commonest(data.summary.names.items(), folding)
    elif isinstance(source, SideTable):
        given = _from_table(source, columns, keys, folding)
    else:
        pairs = ((item, tidy(cell_text(name))) for item, name in source.items())
        given = _commonest(((pair, 1) for pair in pairs), folding)
    names = _looked_up(keys, given.ids, given.names)
    unnamed = sorted(ids.filter(names.is_null()).to_pylist())
    if len(ids) and len(unnamed) == len(ids):
        raise MiningError(
            f"--names has a name for none of the items, such as {some(unnamed)}; it names "
            f"{some(given.ids.to_pylist()) or 'nothing'}. Check that it maps each id to its name."
        )
    if unnamed:
        data.notes.append(f"Found no name for {counted(len(unnamed), 'item')}: {some(unnamed)}.")
    shown = pc.coalesce(names, ids)
    if shared := sorted(set(shown.filter(_is_shared(shown)).to_pylist())):
        data.notes.append(
            f"Several ids share {counted(len(shared), 'name')}, such as {some(shared, 1)}. "
            "They stay apart, each with its id in brackets."
        )
    # The mined items come first, so that a name that others share leads back to them.
    own = Rename(keys, _told_apart(shown, ids) if shared else shown, folding)
    if len(given.ids) == len(keys) - len(unnamed):
        return own
    others = pc.invert(pc.is_in(given.ids, keys))
    return own.followed_by(given.ids.filter(others), given.names.filter(others))


def _commonest(seen: Iterable[tuple[tuple[Any, str], int]], folding: Folding) -> Rename:
    key, totals = key_maker(folding), Counter[tuple[str, str]]()
    for (item, name), count in seen:
        totals[key(item), name] += count
    ranked = sorted(totals, key=lambda pair: (-totals[pair], pair[1]), reverse=True)
    return Rename.of({item: name for item, name in ranked if name}, folding)


def _from_table(
    source: SideTable, columns: Sequence[str], items: pa.Array, folding: Folding
) -> Rename:
    keyed = source.keyed(items, folding, columns[0] if columns else None)
    table = keyed.preview()
    others = [column for column in table.sampled if column.index != keyed.at and column.filled]
    worded = [column for column in others if column.kind == "text"] or others
    named = [c for c in worded if any(w in c.name.lower() for w in ("name", "title", "desc"))]
    choices = [c for c in named if c.role == "item"] or named or worded
    choices = as_sampled([table.find(columns[1], "--name-columns")]) if columns else choices
    if len(choices) != 1:
        listed = some((column.name for column in choices), 6)
        raise MiningError(
            f"--names cannot tell which column holds the names: {listed}. "
            "Give the column of ids and that of names to --name-columns."
        )
    is_named = pc.not_equal(keyed.columns[choices[0].index], "")
    ids, names = (keyed.columns[at].filter(is_named) for at in (keyed.at, choices[0].index))
    if not _is_shared(keys := keys_of(ids, folding)).any():
        return Rename(keys, names, folding)
    pairs = zip(ids.to_pylist(), names.to_pylist(), strict=True)
    return _commonest(Counter(pairs).items(), folding)


def _is_shared(texts: pa.Array) -> Array:
    codes, _ = encoded(texts)
    return np.bincount(codes)[codes] > 1


def _told_apart(names: pa.Array, ids: pa.Array) -> pa.Array:
    """Names that several items share get their ids; or their numbers, if the ids look alike."""
    while (shared := _is_shared(names)).any():
        names = pc.if_else(shared, pc.binary_join_element_wise(names, " (", ids, ")", ""), names)
        ids = pa.array(np.arange(len(ids))).cast(pa.string())
    return names
