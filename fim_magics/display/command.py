"""Write the line that reproduces a view."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from fim_magics.options import DECLARATIONS, flag_of


@dataclass(frozen=True)
class Origin:
    """The magic that made a result: its start, each flag as typed, and what `%config` added."""

    start: str
    flags: Mapping[str, str]
    configured: frozenset[str]
    static: bool


ORIGINS: WeakKeyDictionary[object, Origin] = WeakKeyDictionary()


def quoted(text: str) -> str:
    """Text as one word of the magic's line."""
    if re.fullmatch(r"\w[\w.,%:/*+=-]*", text):
        return text
    return '"' + text.replace('"', '""') + '"'


def command(origin: Origin | None, changes: Mapping[str, object]) -> str:
    """The magic with these options changed, or a call to `at` where no line can say it."""
    if origin is None or not all(_is_typable(*change, origin) for change in changes.items()):
        keywords = ", ".join(f"{name}={value!r}" for name, value in changes.items())
        return f"result.at({keywords})"
    flags = {**origin.flags, **{name: _flag(name, value) for name, value in changes.items()}}
    return " ".join([origin.start, *(flags[name] for name in DECLARATIONS if flags.get(name))])


def _is_typable(name: str, value: object, origin: Origin) -> bool:
    if value is None or not _parts(value):
        return name not in origin.configured
    return all(map(_is_plain, _parts(value)))


def _is_plain(value: object) -> bool:
    if isinstance(value, float):
        return round(value, 6) == value  # as text, 5 / 6 would be a little above five sixths
    return isinstance(value, str | int) and str(value).isprintable()


def _flag(name: str, value: object) -> str:
    if value is None:
        return ""
    if not DECLARATIONS[name].metavar:
        return flag_of(name if value else f"no_{name}")
    flag = DECLARATIONS[name].short or flag_of(name)
    return " ".join(f"{flag} {quoted(str(part))}" for part in _parts(value))


def _parts(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]
