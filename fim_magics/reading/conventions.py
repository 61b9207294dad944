"""A column's numbers or dates, all read by one convention: a decimal mark, or a date's format."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import flag_of
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import is_text, looked_up, plain, texts_by_code
from fim_magics.reading.cells import as_floats, as_moments, has_point
from fim_magics.reading.dates import ISO, formats_of, parse_date
from fim_magics.reading.preview import Column, squeezed
from fim_magics.reading.values import parse_amount


class ValueKind(NamedTuple):
    """Numbers or dates. `ways` gives the conventions that read a text; none if all or none do."""

    noun: str
    option: str
    usual: str
    parse: Callable[[str, str], Any]
    ways: Callable[[str], Sequence[str]]

    def fitting(
        self, texts: Iterable[str], so_far: Sequence[str] | None = None
    ) -> Sequence[str] | None:
        """The conventions that read all these texts; None if it makes no difference to any."""
        for ways in filter(None, map(self.ways, texts)):
            kept = ways if so_far is None else [way for way in so_far if way in ways]
            so_far = kept or so_far  # a text that is unlike the rest is refused as it is read
        return so_far


def _marks_of(text: str) -> list[str]:
    if "." not in text and "," not in text:
        return []
    return [mark for mark in ".," if parse_amount(text, mark) is not None]


def _formats_of(text: str) -> Sequence[str]:
    formats = formats_of(text)
    return () if formats == (ISO,) else formats


NUMBERS = ValueKind("number", "decimal", ".", parse_amount, _marks_of)
DATES = ValueKind("date", "date_format", ISO, parse_date, _formats_of)


class UnsettledError(MiningError):
    """The reading has no convention for a column that needs one. `guess` looks for it."""

    def __init__(self, message: str, column: str = "", option: str = "") -> None:
        super().__init__(message)
        self.column, self.option = column, option


@dataclass(frozen=True)
class Values:
    """Reads a column's cells. `way` is its convention, if the reading has one."""

    column: Column
    kind: ValueKind
    way: str | None

    @classmethod
    def of(cls, column: Column, kind: ValueKind, reading: Reading) -> "Values":
        entries = (entry.rpartition("=") for entry in getattr(reading, kind.option))
        ways = {squeezed(name): way for name, _, way in entries}
        own = ways.get(squeezed(column.name)) or ways.get(f"col{column.index + 1}")
        return cls(column, kind, own or ways.get(""))

    def is_readable(self, text: str) -> bool:
        ways = (self.way or self.kind.usual, *self.kind.ways(text))
        return any(self.kind.parse(text, way) is not None for way in ways)

    def distinct(
        self, cells: pa.Array, meaning: Callable[[Any], Any] = lambda value: value
    ) -> tuple[Array, list[Any]]:
        """Each cell's position among the distinct values, of which any unreadable one is None.

        No convention is needed while several fit and give each value the same `meaning`.
        """
        (codes, texts), kind, name = texts_by_code(cells), self.kind, self.column.name
        is_typed = kind is NUMBERS and not is_text(plain(cells[:0]))
        way = "." if is_typed else self.way
        first, *others = ways = [way] if way else kind.fitting(texts) or [kind.usual] * 2
        values = [kind.parse(text, first) for text in texts]
        if not way and (not others or self._differ(texts, values, set(ways) - {first}, meaning)):
            raise UnsettledError(
                f"Name how the {kind.noun}s in {name} are written, with {flag_of(kind.option)}.",
                name,
                kind.option,
            )
        for text, value in zip(texts, values, strict=True):
            if value is None and kind.ways(text):
                raise MiningError(
                    f"The {kind.noun}s in {name} are read as {first!r}, and {brief(text)} is "
                    f"written unlike that. Write them all alike, or set {flag_of(kind.option)}."
                )
        return codes, values

    def _differ(
        self, texts: list[str], values: list[Any], ways: set[str], meaning: Callable[[Any], Any]
    ) -> bool:
        return any(
            value is not None and meaning(value) != meaning(self.kind.parse(text, way))
            for way in ways
            for text, value in zip(texts, values, strict=True)
        )

    def plain_floats(self, cells: pa.Array) -> Array | None:
        """The numbers at once, if that takes no more than a cast. NaN marks an empty cell."""
        floats = as_floats(cells)
        if floats is None or self.way == "." or not is_text(plain(cells[:0])):
            return floats
        return None if has_point(cells) else floats

    def floats(self, cells: pa.Array) -> Array:
        """NaN where a cell holds no number."""
        if (floats := self.plain_floats(cells)) is not None:
            return floats
        codes, values = self.distinct(cells)
        return looked_up(np.array(values, float), codes, np.nan)

    def moments(
        self, cells: pa.Array, meaning: Callable[[Any], Any] = lambda value: value
    ) -> pa.Array:
        """Timestamps, with a null where a cell holds no date."""
        if (moments := as_moments(cells)) is not None:
            return pa.array(moments, from_pandas=True)
        codes, values = self.distinct(cells, meaning)
        return pa.array(values, pa.timestamp("us")).take(pa.array(codes, mask=codes < 0))
