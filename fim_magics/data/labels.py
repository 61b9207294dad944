"""What item numbers stand for: each item's label, what it is, and its ancestors."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.console import encodable
from fim_magics.errors import MiningError, brief, did_you_mean
from fim_magics.options.command_line import quoted

# Whose letter case is ignored: no label's, that of words but not of codes, or every label's.
Folding = Literal["none", "words", "all"]
Kind = Literal["plain", "interval", "category", "absence", "unknown"]


class Item(NamedTuple):
    """What an item is, whatever it is called. Its `id` is the same in any data set.

    A plain item's id is the data's own word for it. An interval or a category has the `column`
    that it comes from. Only a version 1 file leaves a kind unknown.
    """

    kind: Kind
    id: Hashable
    column: str = ""

    def absence(self) -> "Item":
        return Item("absence", ("not", self.id))


class _PlainItems(Sequence[Item]):
    """Items that their labels identify. Each is made only if it is asked for."""

    def __init__(self, labels: "Labels") -> None:
        self._labels = labels

    def __len__(self) -> int:
        return len(self._labels)

    def __getitem__(self, at: Any) -> Any:
        return Item("plain", self._labels.objects[at])

    def __iter__(self) -> Iterator[Item]:
        return (Item("plain", label) for label in self._labels.objects)


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """For each item number, its label: in an Arrow array, or as any hashable Python object."""

    _values: pa.Array | Sequence[Any]
    # Left empty where every item is plain, and its label is its id.
    described: Sequence[Item] = ()
    # With a taxonomy, a row of each item's ancestors (int32, padded with -1).
    ancestors: Array | None = None
    # The labels that `--exclude` took away, so that naming one is no misspelling.
    excluded: Sequence[Any] = ()
    folding: Folding = "none"

    def __len__(self) -> int:
        return len(self._values)

    @property
    def words(self) -> pa.Array | list[Any]:
        """The labels as they are held."""
        return self._values if isinstance(self._values, pa.Array) else list(self._values)

    @property
    def items(self) -> Sequence[Item]:
        return self.described or _PlainItems(self)

    @cached_property
    def objects(self) -> Array:
        """The labels as Python objects, in an array that ids can index."""
        values = self._values.to_pylist() if isinstance(self._values, pa.Array) else self._values
        return np.fromiter(values, object, len(values))

    @cached_property
    def texts(self) -> Array:
        """The labels as they are shown."""
        return np.fromiter(map(str, self.objects), object, len(self))

    @cached_property
    def arrow(self) -> pa.Array:
        """The labels in Arrow; as text where they are not all of one plain type."""
        if isinstance(self._values, pa.Array):
            return self._values
        if set(map(type, self._values)) in ({int}, {float}, {bool}) and all(
            abs(value) < 2**63 for value in self._values
        ):
            return pa.array(self._values)
        return _as_arrow(self.texts)

    @cached_property
    def arrow_texts(self) -> pa.Array:
        """`texts`, in Arrow."""
        kind = self.arrow.type
        is_cast_alike = pa.types.is_integer(kind) or kind == pa.string()
        return self.arrow.cast(pa.string()) if is_cast_alike else _as_arrow(self.texts)

    def order(self, ids: Array) -> Array:
        """The positions that put these ids in label order: numbers by value, then text."""
        keys = list(map(label_key, self.take(ids)))
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)

    def commonest_first(self, ids: Array, counts: Array) -> Array:
        """These ids by falling count, and equal ones in label order. `counts` is by id."""
        ids = ids[self.order(ids)]
        return np.asarray(ids[np.argsort(-counts[ids], kind="stable")])

    def take(self, ids: Array) -> list[Any]:
        """The labels of some ids, without making an object for every other label."""
        if isinstance(self._values, pa.Array):
            return list(self._values.take(pa.array(ids, pa.int64())).to_pylist())
        return [self._values[i] for i in ids]

    def subset(self, ids: Array, new_ids: Array | None = None) -> "Labels":
        """The labels of some ids, numbered anew. `new_ids` may merge other items into them."""
        ancestors = self.ancestors
        if ancestors is not None:
            if new_ids is None:
                new_ids = np.full(len(self), -1)
                new_ids[ids] = np.arange(len(ids))
            rows = np.append(new_ids, -1)[ancestors[ids]]
            ancestors = np.ascontiguousarray(np.sort(rows)[:, ::-1], np.int32)
        values = self._values
        taken = values.take(pa.array(ids, pa.int64())) if isinstance(values, pa.Array) else None
        return replace(
            self,
            _values=self.take(ids) if taken is None else taken,
            described=[self.described[i] for i in ids] if self.described else (),
            ancestors=ancestors,
        )

    def relabelled(self, labels: pa.Array | Sequence[Any], items: Sequence[Item]) -> "Labels":
        return replace(self, _values=labels, described=items)

    def extended(self, labels: Sequence[str], items: Sequence[Item]) -> "Labels":
        """With more items at the end, which have no ancestors."""
        more = self.relabelled([*self.objects, *labels], [*self.items, *items])
        if self.ancestors is None:
            return more
        padding = ((0, len(labels)), (0, 0))
        return replace(more, ancestors=np.pad(self.ancestors, padding, constant_values=-1))

    def excluding(self, gone: Array) -> "Labels":
        """These labels, less those of a mask."""
        excluded = [*self.excluded, *self.take(np.flatnonzero(gone))]
        return replace(self.subset(np.flatnonzero(~gone)), excluded=excluded)

    def ids_of(self, others: "Labels") -> Array:
        """For each item of another data set, the same item here, or -1."""
        by_id, by_text, by_label = self._by_identity
        ids = np.array([by_id.get(item.id, -1) for item in others.items], np.int32)
        matched = set(ids.tolist()) - {-1}
        for at in np.flatnonzero(ids < 0).tolist() if len(matched) < len(self) else ():
            item, label = others.items[at], others.objects[at]
            has_parent = others.ancestors is not None and others.ancestors[at].max(initial=-1) >= 0
            if (own := by_text.get(self._folded(item.id), -1)) >= 0 and own not in matched:
                ids[at] = own  # 7 is "7"
            elif item.id == label and not has_parent:
                ids[at] = by_label.get(str(label), -1)  # given as it is shown here
            elif (own := by_text.get(self._folded(label), -1)) >= 0:
                ids[at] = own if self.items[own].kind == "unknown" else -1
        return ids

    @cached_property
    def _by_identity(self) -> tuple[dict[Any, int], dict[str, int], dict[str, int]]:
        """Each item by its id, by that as text, and by its label if that is not its id."""
        ids = [item.id for item in self.items]
        return (
            {own: at for at, own in enumerate(ids)},
            {self._folded(own): at for at, own in enumerate(ids)},
            {self.texts[at]: at for at, own in enumerate(ids) if own != self.objects[at]},
        )

    @cached_property
    def absences(self) -> dict[int, int]:
        """Each `not X` that `--absent` added, and its X; -1 if that is no item any more."""
        added = [(at, i.id) for at, i in enumerate(self.described) if i.kind == "absence"]
        return {at: self._by_identity[0].get(cast(Any, own)[1], -1) for at, own in added}

    def _folded(self, name: object) -> str:
        return folded_label(str(name), self.folding)

    def id_of(self, name: object) -> int:
        """The item with this label, or else with this id in the data; -1 if there is none."""
        text = tidy(str(name))
        for spelling in (name, text) if getattr(name, "__hash__", None) else (text,):
            if spelling in self._by_name:
                return self._by_name[spelling]
        return -1 if self.folding == "none" else self._by_identity[1].get(self._folded(text), -1)

    def was_excluded(self, name: object) -> bool:
        return Labels(self.excluded, folding=self.folding).has(name)

    def has(self, name: object) -> bool:
        return bool(self._matches(name))

    def find(self, names: Iterable[object], flag: str) -> Array:
        """The ids of the items that an option names, in the order named."""
        found: dict[int, None] = {}
        for name in names:
            if not (matches := self._matches(name)):
                raise self._refusal(name, flag)
            found |= dict.fromkeys(matches)
        return np.array(list(found), np.int32)

    def _refusal(self, name: object, flag: str) -> MiningError:
        if self.was_excluded(name):
            return MiningError(f"{flag} names {brief(name)}, which --exclude removes. Keep one.")
        text = str(name).strip("* ")
        prefix = f"{text}=".casefold()
        values = (label for label in self.texts if label[: len(prefix)].casefold() == prefix)
        if "," in text and all(self.has(part.strip()) for part in text.split(",")):
            advice = f" For several items, repeat {flag}."
        elif value := next(values, None):
            advice = f" For every value of that column, write {quoted(value[: len(prefix)] + '*')}."
        else:
            advice = did_you_mean(text, self.texts) or " Check its spelling."
        return MiningError(f"{flag} names {brief(name)}, which is not an item.{advice}")

    def mask(self, names: Iterable[object], flag: str) -> Array:
        marked = np.zeros(len(self), bool)
        marked[self.find(names, flag)] = True
        return marked

    @cached_property
    def _by_name(self) -> dict[object, int]:
        own_ids = [str(item.id) for item in self.described]
        by_text = {text: i for texts in (own_ids, self.texts) for i, text in enumerate(texts)}
        return by_text | {label: item for item, label in enumerate(self.objects)}

    def _matches(self, name: object) -> list[int]:
        if (item := self.id_of(name)) >= 0:
            return [item]
        text = tidy(str(name))
        if "*" in text:
            first, *middle, last = map(re.escape, text.split("*"))
            # Atomic groups keep a pattern of many stars linear.
            pattern = re.compile(first + "".join(f"(?>.*?{m})" for m in middle) + ".*" + last, re.S)
            return [i for i, label in enumerate(self.texts) if pattern.fullmatch(label)]
        # Nobody can see that a label has two spaces in a row.
        words = self._folded(text).split()
        spaced = (i for i, label in enumerate(self.texts) if "  " in label) if words[1:] else ()
        return [i for i in spaced if self._folded(self.texts[i]).split() == words]


def label_key(label: object) -> tuple[int, float, str]:
    """Numbers come first, by value, also if they are whole numbers written as text.

    >>> sorted(["b", "10", "7", "007", "-1", "2.5"], key=label_key)
    ['-1', '007', '7', '10', '2.5', 'b']
    """
    if isinstance(label, int | float):
        return 0, label, ""
    text = str(label)
    is_whole = text.removeprefix("-").isdecimal() and len(text) < 1000
    return (0, int(text), text) if is_whole else (1, 0, text)


def _as_arrow(texts: Array) -> pa.Array:
    return pa.array(map(encodable, texts), pa.string(), size=len(texts))


def trimmed(text: str) -> str:
    """What is done to every label, even in a literal reading."""
    text = text.strip()
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.strip("\ufeff\u200b").strip())


def tidy(text: str) -> str:
    """Text trimmed, and with one kind of space and of line break."""
    text = trimmed(text).replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def folded_label(text: str, folding: Folding) -> str:
    """A label as it is compared. A code has under three characters, or a digit and no space.

    >>> [folded_label(text, "words") for text in ("Milk", "Ab", "x7Qp", "7 Up", "sex=M")]
    ['milk', 'Ab', 'x7Qp', '7 up', 'sex=M']
    """
    if folding == "words":
        value = text.rpartition("=")[2]
        is_code = len(value) < 3 or (" " not in value and any(map(str.isdecimal, value)))
        return text if is_code else text.casefold()
    return text.casefold() if folding == "all" else text
