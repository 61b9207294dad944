"""The columns that give each basket one value: its weight, customer, date and segment."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets, NoteCounts
from fim_magics.errors import MiningError, brief, some
from fim_magics.options.declarations import flag_of
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import (
    cleaned,
    is_text,
    numbers,
    plain,
    whole,
    without_point,
)
from fim_magics.reading.cells import without_placeholders
from fim_magics.reading.conventions import DATES, NUMBERS, Values
from fim_magics.reading.dates import PERIODS, day_of, formats_of, parse_date, parts_of, period_of
from fim_magics.reading.preview import Column
from fim_magics.reading.values import UNKNOWN

_LACKING = {
    "customer": "Found no customer for {baskets}; each counts as a new one.",
    "date": "Found no date for {baskets}.",
    "by": "Found no segment for {baskets}, which make one of their own.",
}
# The part of a date that each period needs.
_NEEDS = {"month": "m", "quarter": "m", "year": "y", "weekday": "d"}
_DAY, _MOST_WEIGHT = np.timedelta64(1, "D"), 2**53


def ids_of(cells: pa.Array, column: Column) -> pa.Array:
    """Keys or customers. If the first few have digits, `NA` and the like are missing."""
    has_digits = any(map(str.isdecimal, "".join(column.filled[:3])))
    return without_point(without_placeholders(cleaned(plain(cells)), any_kind=has_digits))


def readable(column: Column, reading: Reading, flag: str, is_date: bool) -> Values:
    """How to read a column of numbers or dates. One whose first rows hold none is refused."""
    values = Values.of(column, DATES if is_date else NUMBERS, reading)
    texts = [text for text in column.values if text.lower() not in UNKNOWN]
    if texts and not any(map(values.is_readable, texts)):
        advice = " Name the format with --date-format." if is_date else ""
        raise MiningError(f"{flag} cannot read {column.name}, which holds {some(texts)}.{advice}")
    return values


class Attribute:
    """Reads the column of one option. A guessed one is kept as it stands, so it cannot fail."""

    def __init__(self, option: str, column: Column, reading: Reading) -> None:
        self.column, self._option, self._is_guessed = column, option, option in reading.guessed
        self._period = period_of(reading.by)[1] if option == "by" else ""
        self.values: Values | None = None
        if not self._is_guessed and (self._period or option in ("date", "weight")):
            self.values = readable(column, reading, flag_of(option), option != "weight")
        if self.values and self._period:
            _require_period(self.values, self._period)

    def __call__(self, cells: pa.Array) -> pa.Array:
        if self._is_guessed:
            cells = plain(cells)
            has_empty = is_text(cells) and (is_empty := pc.equal(cells, "")).true_count
            return pc.if_else(is_empty, None, cells) if has_empty else cells
        if self.values is None:
            return ids_of(cells, self.column)
        if self._option == "weight":
            return pa.array(self.weights(cells))
        if self._period:
            return self.values.moments(cells, PERIODS[self._period])
        return self.values.moments(cells)

    def weights(self, cells: pa.Array) -> Array:
        assert self.values is not None
        weights = self.values.floats(cells)
        is_whole = (weights == np.floor(weights)) & (weights >= 0) & (weights < _MOST_WEIGHT)
        if not is_whole.all():
            found = plain(cells)[int(is_whole.argmin())].as_py()
            raise MiningError(
                f"--weight takes whole numbers from 0 on, and {self.column.name} holds "
                f"{brief(found) if found else 'an empty cell'}. Mend it, or drop its row with "
                "--where."
            )
        return weights.astype(np.int64)


def _require_period(values: Values, period: str) -> None:
    texts = list(filter(values.is_readable, values.column.values))
    ways = [(text, way) for text in texts for way in (values.way, *formats_of(text)) if way]
    if period == "hour":
        moments = filter(None, (parse_date(text, way) for text, way in ways))
        has_it = any(":" in text for text in texts) or any(m.time() != time() for m in moments)
    else:
        has_it = any(day_of(text) and _NEEDS[period] in parts_of(way) for text, way in ways)
    if texts and not has_it:
        part = "time of day" if period == "hour" else period
        raise MiningError(
            f"--by finds no {part} in {values.column.name}, which holds {some(texts, 2)}. "
            "Name another column or period."
        )


def rival_of(name: str) -> str:
    """The column with a value that differs from the basket's first, if one of its rows has one."""
    return f"rival {name}"


def first_of_each(columns: Mapping[str, pa.Array], groups: Array, n_baskets: int) -> pa.Table:
    """For each basket and column, the first value that its rows have, and any rival to that."""
    table, goes_on = {}, groups[1:] == groups[:-1]
    for name, column in columns.items():
        is_news = numbers(column.is_valid()).copy()  # most rows only repeat the one above
        is_news[1:] &= ~(goes_on & numbers(pc.equal(column[1:], column[:-1]).fill_null(False)))
        rows = np.flatnonzero(is_news)[::-1]
        first, rival = np.full((2, n_baskets), -1)
        first[groups[rows]] = rows
        later = rows[first[groups[rows]] != rows]
        later = later[numbers(pc.not_equal(column.take(later), column.take(first[groups[later]])))]
        rival[groups[later[::-1]]] = later[::-1]
        for own, places in ((name, first), (rival_of(name), rival)):
            table[own] = column.take(pa.array(places, mask=places < 0))
    return pa.table(table)


def settled(baskets: Baskets, reading: Reading, noted: NoteCounts) -> Baskets:
    """With the given attributes checked, and each date of `--by` turned into its period."""
    if baskets.attributes is None:
        return baskets
    table = baskets.attributes
    columns = dict(zip(table.column_names, map(whole, table.columns), strict=True))
    for name in [own for own in columns if own in (*_LACKING, "weight")]:
        if name in reading.guessed:
            continue
        first = columns[name]
        rival = columns.pop(rival_of(name), pa.nulls(len(first), first.type))
        period = period_of(reading.by)[1] if name == "by" else ""
        if period or name == "date":
            rival = pc.if_else(are_days_apart(first, rival), rival, None)
        if period:
            first, rival = periods_of(first, period), periods_of(rival, period)
        varies = np.flatnonzero(numbers(pc.not_equal(first, rival).fill_null(False)))
        if len(varies) and name in ("by", "weight"):
            assert baskets.keys is not None
            raise _two_values(
                name, *(own[varies[0]].as_py() for own in (baskets.keys, first, rival))
            )
        noted[f"Found more than one {name} in {{baskets}}, and kept the first."] += len(varies)
        if name in _LACKING:
            noted[_LACKING[name]] += first.null_count
        columns[name] = first
    return replace(baskets, attributes=pa.table(columns))


def are_days_apart(first: pa.Array, rival: pa.Array) -> Array:
    """A basket whose rows only straddle an hour or a midnight has the time of its first."""
    if rival.null_count == len(rival):
        return np.zeros(len(rival), bool)
    return np.asarray(abs(numbers(rival) - numbers(first)) > _DAY)


def periods_of(moments: pa.Array, period: str) -> pa.Array:
    hours, codes = np.unique(numbers(moments).astype("datetime64[h]"), return_inverse=True)
    names = [PERIODS[period](own) if isinstance(own, datetime) else None for own in hours.tolist()]
    return pa.array(names, pa.string()).take(codes)


def _two_values(name: str, key: object, first: object, rival: object) -> MiningError:
    what = "lies in two segments of --by" if name == "by" else "has two values of --weight"
    return MiningError(
        f"The basket {brief(key)} {what}, {brief(first)} and {brief(rival)}. Name a column with "
        "one value for each basket, or add this one to --basket."
    )
