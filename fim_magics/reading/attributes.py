"""Columns that are read as numbers or dates: the money of `--value`, and the periods of `--by`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.errors import MiningError, brief, some
from fim_magics.reading.arrow_text import is_text, looked_up, plain, texts_by_code
from fim_magics.reading.cells import as_floats, as_moments
from fim_magics.reading.infer.preview import Column, Preview
from fim_magics.reading.values import (
    UNKNOWN,
    convention,
    is_clock,
    parse_date,
    parse_number,
    parsed_alike,
)
from fim_magics.runtime.compile import Array

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
PERIODS: dict[str, Callable[[datetime], str]] = {
    "month": lambda moment: f"{moment.year:04}-{moment.month:02}",
    "weekday": lambda moment: WEEKDAYS[moment.weekday()],
    "hour": lambda moment: f"{moment.hour:02}:00",
    "year": lambda moment: f"{moment.year:04}",
}
# Excel counts days, and Unix seconds or milliseconds.
_UNIX = datetime(1970, 1, 1)
_CLOCKS = ((datetime(1899, 12, 30), 1), (_UNIX, 86_400), (_UNIX, 86_400_000))

Cells = Callable[[Column], Iterable[pa.Array]]


def period_of(by: object) -> tuple[object, str]:
    """The column that `--by` names, and its period if it has one.

    >>> period_of("Date:Month"), period_of("Shop")
    (('Date', 'month'), ('Shop', ''))
    """
    column, _, period = str(by).rpartition(":")
    return (column, period.lower()) if column and period.lower() in PERIODS else (by, "")


def segment_column(preview: Preview, by: object) -> Column:
    column, colon, period = str(by).rpartition(":")
    if colon and not preview.has(by) and preview.has(column) and period.lower() not in PERIODS:
        raise MiningError(f"--by has no period {brief(period)}. Use {', '.join(PERIODS)}.")
    return preview.find(period_of(by)[0], "--by")


@dataclass(frozen=True)
class Parsed:
    """A column, and how its cells are read. `other_way` is a decimal comma, or the day first."""

    column: Column
    flag: str
    parse: Callable[[str, bool], Any]
    other_way: bool | None

    @classmethod
    def of(
        cls, column: Column, flag: str, parse: Callable[[str, bool], Any], cells: Cells
    ) -> "Parsed":
        """`cells` gives the whole column, for where its first rows can be read in two ways."""
        texts = [text for text in column.values if text.lower() not in UNKNOWN]
        readings = [(parse(text, False), parse(text, True)) for text in texts]
        if texts and all(pair == (None, None) for pair in readings):
            raise MiningError(f"{flag} cannot read {column.name}, which holds {some(texts)}.")
        way = convention(texts, parse)
        if way is None and any(one != other for one, other in readings):
            way = convention((t for own in cells(column) for t in texts_by_code(own)[1]), parse)
        return cls(column, flag, parse, way)

    def __call__(self, cells: pa.Array) -> tuple[Array, list[Any]]:
        """Each cell's position among the distinct values. One that cannot be read is None."""
        codes, texts = texts_by_code(cells)
        place = f"{self.flag}: in the column {self.column.name}"
        return codes, parsed_alike(texts, self.parse, self.other_way, place)


def money_column(column: Column, sep: str, cells: Cells) -> Parsed:
    # Only where commas do not separate the cells can a point mark thousands.
    if sep not in (";", "\t", "|") and convention(column.values, parse_number) is None:
        has_commas = any("," in text for text in column.values)
        if column.kind in ("integer", "decimal") and not has_commas:
            return Parsed(column, "--value", parse_number, False)
    return Parsed.of(column, "--value", parse_number, cells)


def money(parsed: Parsed, cells: pa.Array) -> Array:
    """NaN where a cell holds no number."""
    is_plain = parsed.other_way is False or not is_text(plain(cells[:0]))
    if is_plain and (floats := as_floats(cells)) is not None:
        return floats
    codes, values = parsed(cells)
    return looked_up(np.array([np.nan if v is None else float(v) for v in values]), codes, np.nan)


def date_column(column: Column, period: str, cells: Cells) -> Parsed:
    is_timed = any(":" in text or _has_time(_numbered_moment(text)) for text in column.values)
    if period == "hour" and not is_timed:
        raise MiningError(f"--by finds no time of day in {column.name}. Name a column with times.")
    return Parsed.of(column, "--by", _parse_time if period == "hour" else _parse_moment, cells)


def periods(parsed: Parsed, period: str, cells: pa.Array) -> pa.Array:
    """The name of each cell's period; null where it holds no date."""
    if (moments := as_moments(cells)) is not None:
        hours, codes = np.unique(moments.astype("datetime64[h]"), return_inverse=True)
        values = hours.tolist()
    else:
        codes, values = parsed(cells)
    names = [PERIODS[period](v) if isinstance(v, datetime) else None for v in values]
    return pa.array(names, pa.string()).take(pa.array(codes, mask=codes < 0))


def _parse_moment(text: str, day_first: bool) -> datetime | None:
    return parse_date(text, day_first) or _numbered_moment(text)


def _numbered_moment(text: str) -> datetime | None:
    """A date that a program wrote as a number. For 1982 to 2064, each kind has a size of its own.

    >>> [f"{_numbered_moment(text):%F %R}" for text in ("20240131", "45322.5", "1706702400")]
    ['2024-01-31 00:00', '2024-01-31 12:00', '2024-01-31 12:00']
    """
    if compact := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)", text):
        return parse_date("-".join(compact.groups()), False)
    number = float(text.replace(",", ".")) if re.fullmatch(r"\d{5,13}([.,]\d+)?", text) else 0
    for epoch, units_a_day in _CLOCKS:
        moment = timedelta(seconds=round(min(number / units_a_day, 10**6) * 86_400)) + epoch
        if 1982 <= moment.year <= 2064:
            return moment
    return None


def _has_time(moment: datetime | None) -> bool:
    return moment is not None and moment.time() != time()


def _parse_time(text: str, day_first: bool) -> datetime | None:
    """A moment's time of day, which is the same whichever way its date is read."""
    text = f"2000-01-01 {text}" if is_clock(text) else text
    moment = _parse_moment(text, False) or parse_date(text, True)
    return moment and moment.replace(2000, 1, 1)
