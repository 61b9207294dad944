"""What item ids stand for."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.errors import MiningError, brief, did_you_mean
from fim_magics.options.command_line import quoted
from fim_magics.runtime.compile import Array


class Labels:
    """The distinct label of each item id: an Arrow array, or any hashable Python objects.

    `aliases` are what the data itself calls the items, where `--names` has given them others.
    `excluded` are the items that `--exclude` took away, so that naming one is no misspelling.
    """

    def __init__(
        self,
        values: pa.Array | Sequence[Any],
        aliases: Sequence[str] = (),
        excluded: Sequence[Any] = (),
    ) -> None:
        self._values = values
        self.aliases = aliases
        self.excluded = excluded

    def __len__(self) -> int:
        return len(self._values)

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
        return pa.array(self.texts, pa.string())

    def order(self, ids: Array) -> Array:
        """The positions that put these ids in label order: numbers by value, then text."""
        keys = [
            (0, label, "") if isinstance(label, int | float) else (1, 0, str(label))
            for label in self.take(ids)
        ]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)

    def take(self, ids: Array) -> list[Any]:
        """The labels of some ids, without making an object for every other label."""
        if isinstance(self._values, pa.Array):
            return list(self._values.take(pa.array(ids, pa.int64())).to_pylist())
        return [self._values[i] for i in ids]

    def subset(self, ids: Array) -> "Labels":
        """The labels of some ids, numbered anew."""
        aliases = [self.aliases[i] for i in ids] if self.aliases else ()
        if isinstance(self._values, pa.Array):
            return Labels(self._values.take(pa.array(ids, pa.int64())), aliases, self.excluded)
        return Labels(self.take(ids), aliases, self.excluded)

    def extended(self, more: Sequence[str]) -> "Labels":
        aliases = [*self.aliases, *more] if self.aliases else ()
        return Labels([*self.objects, *more], aliases, self.excluded)

    def excluding(self, gone: Array) -> "Labels":
        """These labels, less those of a mask."""
        labels = self.subset(np.flatnonzero(~gone))
        labels.excluded = [*self.excluded, *self.take(np.flatnonzero(gone))]
        return labels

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
        if Labels(self.excluded).has(name):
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
    def _ids(self) -> dict[object, int]:
        by_text = {text: i for texts in (self.aliases, self.texts) for i, text in enumerate(texts)}
        return by_text | {label: item for item, label in enumerate(self.objects)}

    def _matches(self, name: object) -> list[int]:
        text = unicodedata.normalize("NFC", str(name).strip()).replace("\xa0", " ")
        for spelling in (name, text) if getattr(name, "__hash__", None) else (text,):
            if spelling in self._ids:
                return [self._ids[spelling]]
        if "*" in text:
            first, *middle, last = map(re.escape, text.split("*"))
            # Atomic groups keep a pattern of many stars linear.
            pattern = re.compile(first + "".join(f"(?>.*?{m})" for m in middle) + ".*" + last, re.S)
            return [i for i, label in enumerate(self.texts) if pattern.fullmatch(label)]
        return []
