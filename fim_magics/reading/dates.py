"""Dates as people write them. A format describes the day; any time of day may follow it."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import product

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
PERIODS: dict[str, Callable[[datetime], str]] = {
    "month": lambda moment: f"{moment.year:04}-{moment.month:02}",
    "quarter": lambda moment: f"{moment.year:04}-Q{(moment.month + 2) // 3}",
    "year": lambda moment: f"{moment.year:04}",
    "weekday": lambda moment: WEEKDAYS[moment.weekday()],
    "hour": lambda moment: f"{moment.hour:02}:00",
}
ISO = "%Y-%m-%d"
# Any time zone is left aside, so a moment is what its clock showed.
_CLOCK = re.compile(
    r"(?:^|T|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?(?:([AaPp])\.? ?[Mm]\.?)?"
    r"\s?(?:[A-Z]{1,4})?(?:[-+]\d\d:?(?:\d\d)?)?$"
)
_ANY_DAY = datetime(2000, 1, 1)
# Dates as numbers: the first day, and the units in a day. In these years each has its own size.
_COUNTED = {
    "excel": (datetime(1899, 12, 30), 1),
    "unix": (datetime(1970, 1, 1), 86_400),
    "unix-ms": (datetime(1970, 1, 1), 86_400_000),
}
_COUNTED_YEARS, _WRITTEN_YEARS = range(1982, 2065), range(1700, 2200)
_BY_DIGITS = {1: ("%d", "%m"), 2: ("%d", "%m", "%y"), 4: ("%Y",), 6: ("%Y%m",), 8: ("%Y%m%d",)}
_ORDERS = ("ymd", "dmy", "mdy", "ym", "my", "y")


def period_of(by: object) -> tuple[object, str]:
    """The column that `--by` names, and its period if it has one.

    >>> period_of("Date:Month"), period_of("Shop")
    (('Date', 'month'), ('Shop', ''))
    """
    column, _, period = str(by).rpartition(":")
    return (column, period.lower()) if column and period.lower() in PERIODS else (by, "")


def day_of(text: str) -> str:
    """The text without its time of day."""
    return _CLOCK.sub("", text) if ":" in text else text


def formats_of(text: str) -> tuple[str, ...]:
    """Every format that reads a date.

    >>> formats_of("13/01/2024 9:30"), formats_of("2023年01月"), formats_of("24-02-04")
    (('%d/%m/%Y',), ('%Y年%m月',), ('%d-%m-%y', '%y-%m-%d'))
    """
    return _formats_of_day(day_of(text))


@lru_cache(1 << 14)
def _formats_of_day(day: str) -> tuple[str, ...]:
    parts = re.findall(r"\d+|[A-Za-z]{3,9}|.", day[:40], re.S)
    choices = [
        _BY_DIGITS.get(len(part), ())
        if part.isdecimal()
        else ("%b", "%B", "%a", "%A")
        if len(part) > 1
        else (part.replace("%", "%%"),)
        for part in parts
    ]
    formats = []
    if sum(len(own) > 1 for own in choices) <= 4:
        formats = [own for own in map("".join, product(*choices)) if parts_of(own) in _ORDERS]
    # Two short numbers are more often a price or a size than a month.
    formats = [own for own in formats if "%Y" in own or len(parts_of(own)) == 3 or "%b" in own]
    return tuple(own for own in (*formats, *_COUNTED) if _day(day, own))


def parts_of(format: str) -> str:
    """The letters y, m and d, in the order in which a format has those parts."""
    if format in _COUNTED:
        return "ymd"
    return "".join(re.findall("%([yYmbBd])", format)).lower().replace("b", "m")


def parse_date(text: str, format: str) -> datetime | None:
    """A date in ISO's order, or a time alone, is read whatever the format."""
    clock = _CLOCK.search(text) if ":" in text else None
    if clock is None:
        return _day(text, format) or _day(text, _without_clock(format)) or _day(text, ISO)
    day = text[: clock.start()]
    start = (_day(day, _without_clock(format)) or _day(day, ISO)) if day else _ANY_DAY
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if clock[5]:
        hour = hour % 12 + 12 * (clock[5].lower() == "p")
    with suppress(ValueError):
        micro = int((clock[4] or "").ljust(6, "0")[:6])
        return start and start.replace(hour=hour, minute=minute, second=second, microsecond=micro)
    return None


@lru_cache(64)
def _without_clock(format: str) -> str:
    return re.sub(r"[T,\s]*%[HI].*", "", format)


@lru_cache(1 << 16)
def _day(text: str, format: str) -> datetime | None:
    with suppress(ValueError, OverflowError, re.error):  # the last, if a part comes twice
        if format not in _COUNTED:
            moment = datetime.strptime(text, format).replace(tzinfo=None)
            return moment if moment.year in _WRITTEN_YEARS else None
        epoch, units_a_day = _COUNTED[format]
        seconds = float(text.replace(",", ".")) / units_a_day * 86_400
        moment = epoch + timedelta(seconds=round(seconds))
        return moment if moment.year in _COUNTED_YEARS else None
    return None
