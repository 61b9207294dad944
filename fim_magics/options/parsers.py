"""Turn what a user gave for an option, as text or as a Python value, into its checked value."""

import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from datetime import UTC, datetime
from numbers import Integral
from os import PathLike
from typing import Any

from fim_magics.errors import MiningError, brief, did_you_mean
from fim_magics.options.thresholds import Ratio

Parser = Callable[[Any, str], Any]

_LARGEST = 2**62
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def snapshot(value: Any, flag: str) -> object:
    """The value as it is now, so that a later edit of a dict or a frame cannot reach a result."""
    if isinstance(value, Mapping):
        return {key: copy(v) if isinstance(v, list | set) else v for key, v in value.items()}
    is_path = isinstance(value, PathLike)  # whose `copy` copies the file
    return value.copy() if hasattr(value, "copy") and not is_path else value


def any_text(value: object, flag: str) -> str:
    return "" if value == "" else text(value, flag)


def text(value: object, flag: str) -> str:
    if not isinstance(value, str) or not value:
        raise MiningError(f"{flag} takes text, not {brief(value)}.")
    return value


def switch(value: object, flag: str) -> bool:
    if not isinstance(value, Integral) or value not in (0, 1):
        raise MiningError(f"{flag} is on or off (True or False), not {brief(value)}.")
    return bool(value)


def whole(least: int, most: int = _LARGEST) -> Parser:
    def parse(value: object, flag: str) -> int:
        written = str(value).strip() if isinstance(value, str | Integral | float) else ""
        match = re.fullmatch(
            r"(\d{1,19}|\d{1,3}(?:[,_]\d{3}){1,6})(?:\.0)?(?:e(\d{1,2}))?", written
        )
        number = int(match[1].replace(",", "")) * 10 ** int(match[2] or 0) if match else -1
        if not least <= number <= most:
            span = f"from {least} to {most:,}" if most < _LARGEST else f"of {least} or more"
            raise MiningError(f"{flag} takes a whole number {span}, not {brief(value)}.")
        return number

    return parse


def one_of(choices: tuple[str, ...]) -> Parser:
    def parse(value: object, flag: str) -> str:
        name = re.sub(r"[-_ ]", "", text(value, flag)).lower()
        if name not in choices:
            raise MiningError(
                f"{flag} cannot be {brief(value)}.{did_you_mean(name, choices)} "
                f"The choices are {', '.join(choices)}."
            )
        return name

    return parse


def some_of(choices: tuple[str, ...]) -> Parser:
    """Names, in a collection or with commas between them; or `none`."""

    def parse(value: object, flag: str) -> tuple[str, ...]:
        words = [word for own in several(value, flag) for word in text(own, flag).split(",")]
        names = {one_of((*choices, "none"))(word, flag) for word in words}
        if "none" in names and len(names) > 1:
            raise MiningError(f"{flag} cannot be none and something else. Keep one.")
        return tuple(name for name in choices if name in names)

    return parse


def by_column(parse_one: Parser) -> Parser:
    """Values for every column, or for one as `COLUMN=VALUE` or in a dict."""

    def parse(value: object, flag: str) -> tuple[str, ...]:
        entries = tuple(text(own, flag) for own in listed_pairs(value))
        for entry in entries:
            parse_one(entry.rpartition("=")[2], flag)
        return entries

    return parse


def date_format(value: str, flag: str) -> str:
    try:
        if "%" in value:
            datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(value), value)
        elif value not in ("excel", "unix", "unix-ms"):
            raise ValueError
    except (ValueError, re.error):
        raise MiningError(
            f"{flag} takes a format such as %d/%m/%Y, excel, unix or unix-ms; not {brief(value)}."
        ) from None
    return value


def decimal_mark(value: str, flag: str) -> str:
    if value not in (".", ","):
        raise MiningError(f'{flag} takes . or ",", not {brief(value)}.')
    return value


def several(value: object, flag: str) -> tuple[object, ...]:
    """One value, or a collection of them."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return tuple(value)
    return (value,)


def one_or_more(parse_one: Parser) -> Parser:
    """One value stays as it is, and several make a tuple."""

    def parse(value: object, flag: str) -> object:
        values = tuple(parse_one(own, flag) for own in several(value, flag) or [value])
        return values[0] if len(values) == 1 else values

    return parse


def positions(value: object, flag: str) -> tuple[int, ...]:
    parts = value.replace(",", " ").split() if isinstance(value, str) else several(value, flag)
    return tuple(sorted({whole(1)(part, flag) for part in parts}))


def byte_size(value: object, flag: str) -> int:
    written = str(value).strip().lower()
    match = re.fullmatch(r"(\d{1,18}\.?\d{0,9})\s*([kmgt]?)(?:i?b)?", written)
    size = int(float(match[1]) * _UNITS[match[2]]) if match else 0
    if not 0 < size <= _LARGEST:
        raise MiningError(f"{flag} takes a size such as 500MB or 2GB, not {brief(value)}.")
    return size


def function(value: object, flag: str) -> object:
    if not callable(value):
        raise MiningError(
            f"{flag} takes a function of two items, such as {flag} $f, not {brief(value)}."
        )
    return value


def measure_bounds(*, is_ceiling: bool) -> Parser:
    """`interest=0.5`, several of those, or a dict from measure to value."""

    def parse(value: object, flag: str) -> tuple[tuple[str, Ratio], ...]:
        bounds = []
        for bound in value.items() if isinstance(value, Mapping) else several(value, flag):
            sign = "<?=" if is_ceiling else ">?="
            parts = re.split(sign, bound) if isinstance(bound, str) else bound
            if not isinstance(parts, list | tuple) or len(parts) != 2:
                raise MiningError(
                    f"{flag} takes MEASURE=VALUE, as in interest=0.5, not {brief(bound)}."
                )
            limit = Ratio.parse(parts[1], flag, is_ceiling=is_ceiling)
            bounds.append((str(parts[0]).strip(), limit))
        return tuple(bounds)

    return parse


def listed(value: object) -> list[object]:
    """The usual way to write a value: a word for each member, or for the value itself."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def listed_names(value: object) -> list[object]:
    return [] if value is None else [",".join(map(str, listed(value))) or "none"]


def listed_pairs(value: object) -> list[object]:
    """As `listed`, with each pair or entry of a dict as `name=value`."""
    members = value.items() if isinstance(value, Mapping) else listed(value)
    return ["=".join(map(str, own)) if isinstance(own, tuple) else own for own in members]


def bins_entries(given: Any) -> list[tuple[object, object]]:
    """Each cut of `--bins`, after the column that it is for, or None."""
    if given is None or isinstance(given, Mapping):
        return list((given or {}).items())
    if isinstance(given, str):
        name, sign, value = given.rpartition("=")
        return [(name if sign else None, value)]
    if isinstance(given, list | tuple) and any(isinstance(part, str | Mapping) for part in given):
        return [entry for part in given for entry in bins_entries(part)]
    return [(None, given)]
