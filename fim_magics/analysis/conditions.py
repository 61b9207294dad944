"""The conditions that a rule for an outcome can test, and the rows that meet each."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any, Literal, NamedTuple

import numpy as np

from fim_magics.algorithms.task import related
from fim_magics.analysis.asked import real_items
from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets
from fim_magics.errors import MiningError, brief, some
from fim_magics.reading.preview import squeezed
from fim_magics.reading.values import parse_number, truth, written
from fim_magics.transform.bins import by_column, numbers_by_column

_DECILES = np.arange(1, 10) / 10
# Single letters are left out, since they are as often categories.
_AS_NUMBERS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


class Condition(NamedTuple):
    """`column` is empty for an item of a basket."""

    column: str
    sign: Literal["=", "≠", "≥", "<"]
    value: str

    def __str__(self) -> str:
        if self.column:
            return f"{self.column}{self.sign}{self.value}"
        return self.value if self.sign == "=" else f"not {self.value}"


class Records:
    """Baskets, or the rows of a table with their numbers as they were written."""

    def __init__(self, baskets: Baskets, reading: Mapping[str, Any] | None = None) -> None:
        """`reading` is that of the mined data, if these are other rows."""
        self.baskets = baskets = baskets.uncut or baskets
        reading, labels = reading or baskets.reading, baskets.labels
        is_table, names = reading.get("layout") == "table", [*map(str, reading.get("columns", ()))]
        self.columns = by_column(labels, names) if is_table and len(labels) else {}
        wanted = [name for name in self.columns if name in reading.get("numbers", ())]
        self._numbers = numbers_by_column(labels, wanted, names) if wanted else {}

    def holding(self, items: Array) -> Array:
        """A mask of the rows with any of these items."""
        mask = np.zeros(len(self.baskets), bool)
        mask[self.baskets.holders.take(items).items] = True
        return mask

    def meeting(self, condition: Condition) -> Array:
        """A mask of rows. An empty cell is unequal to every value, and no number."""
        column, sign, value = condition
        if sign in "=≠":
            has_it = self.holding(self._items_for(condition._replace(sign="=")))
            return has_it if sign == "=" else ~has_it
        if (found := self._numbers.get(column)) is None:
            return np.zeros(len(self.baskets), bool)
        return self.holding(found.items[(found.values >= float(value)) == (sign == "≥")])

    def require_numbers(self, column: str) -> None:
        """A cell such as `23 km` would meet no test of a number, and nothing would show that."""
        items = self.columns.get(column, np.zeros(0, np.int64))
        found = self._numbers.get(column)
        for text in self.baskets.labels.texts[
            np.setdiff1d(items, found.items if found else items[:0])
        ]:
            if any(map(str.isdecimal, value := text[len(column) + 1 :])):
                raise MiningError(
                    f"The rules compare {column} with a number, and a row has {brief(value)}. "
                    "Write the number alone, or leave the cell empty."
                )

    def _items_for(self, equality: Condition) -> Array:
        """Other rows may spell a value in another way: `Yes`, `true` or `1.0`."""
        labels, (column, _, value) = self.baskets.labels, equality
        if (item := labels.id_of(str(equality))) >= 0:
            return np.array([item])
        items: Array = self.columns.get(column, np.arange(0 if column else len(labels)))
        values = (text[len(column) + bool(column) :] for text in labels.texts[items])
        return items.compress([_meaning(own) == _meaning(value) for own in values])

    def outcome(self, name: object) -> tuple[Condition, Array]:
        """The outcome that `--outcome` names, and the items of its column, or else its own."""
        labels, text = self.baskets.labels, str(name)
        for column, items in self.columns.items():
            values = [label[len(column) + 1 :] for label in labels.texts[items]]
            head, _, value = text.partition("=") if text != column else (text, "", "")
            if squeezed(head) != squeezed(column) and not text.startswith(f"{column}="):
                continue
            if not value and len(items) == 2:
                counts = self.baskets.item_counts[items].tolist()
                value = min(zip(counts, values, strict=True), key=_rarer)[1]
            value = text[len(column) + 1 :] if text.startswith(f"{column}=") else value
            alike = [own for own in values if _meaning(own) == _meaning(value)]
            if not alike:
                raise MiningError(
                    f"--outcome needs one value of {column}, which holds {some(values, 6)}. "
                    f"Write, for example, {brief(f'{column}={min(values)}')}."
                )
            return Condition(column, "=", value if value in alike else alike[0]), items
        head, _, value = text.rpartition("=")  # a one-hot column, as in Florence=1
        is_mark = not labels.has(name) and labels.has(head) and truth(value)
        items = labels.find([head if is_mark else name], "--outcome")
        if len(items) > 1:
            raise MiningError(f"--outcome takes one item, and {brief(name)} names {len(items):,}.")
        return Condition("", "=", labels.texts[items[0]]), items

    def conditions(self, barred: Array) -> Iterator[tuple[Condition, int]]:
        """Those on anything but some items, each with the one item that it tests, or -1."""
        labels, counts = self.baskets.labels, self.baskets.item_counts
        is_open = real_items(labels) & (counts > 0)
        is_open[barred] = False
        if labels.ancestors is not None:
            is_open &= [not related(labels.ancestors, barred[0], own) for own in range(len(labels))]
        heads = np.full(len(labels), "", object)
        for column, items in self.columns.items():
            heads[items] = column
        for column, found in self._numbers.items():
            if is_open[found.items].any():
                for edge in found.exact(_decile_places(found.values, counts[found.items])):
                    edge = _shortened(edge, found.values[found.values < float(edge)].max())
                    yield Condition(column, "≥", written(edge)), -1
                    yield Condition(column, "<", written(edge)), -1
            is_open[found.items] = False
        ids = labels.commonest_first(np.flatnonzero(is_open), counts)
        for item, text, head in zip(ids.tolist(), labels.texts[ids], heads[ids], strict=True):
            yield Condition(head, "=", text[len(head) + bool(head) :]), item


def _meaning(value: str) -> object:
    text = value.strip().casefold()
    number = parse_number(_AS_NUMBERS.get(text, text))
    return text if number is None else number


def _shortened(edge: Decimal, below: float) -> Decimal:
    """With as few digits, from four on, as still set it above the next lower value."""
    shorter = (Context(digits, ROUND_FLOOR).plus(edge) for digits in range(4, 17))
    return next((own for own in shorter if float(own) > below), edge)


def _rarer(entry: tuple[int, str]) -> tuple[int, bool, str]:
    return entry[0], not truth(entry[1]), entry[1]


def _decile_places(values: Array, counts: Array) -> Sequence[int]:
    """Of values with these counts, those that start a decile; or, of a few, all but the least."""
    rising = np.argsort(values)
    below = np.cumsum(counts[rising]) - counts[rising]
    places = np.searchsorted(below, _DECILES * counts.sum()) if len(values) > 10 else np.arange(10)
    places = rising[np.unique(places.clip(0, len(values) - 1))]
    return [int(at) for at in places if values[at] > values[rising[0]]]
