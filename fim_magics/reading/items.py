"""Split the text of baskets into items, at one separator that is chosen for them all."""

import ast
import re
from collections.abc import Sequence
from functools import cache

from fim_magics.errors import MiningError, brief

# Sets apart the cells of a worksheet, which is read as text.
CELL_BORDER = "\x1f"
SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}

WIDE_SEPARATORS = "\N{FULLWIDTH COMMA}\N{IDEOGRAPHIC COMMA}\N{FULLWIDTH SEMICOLON}\N{ARABIC COMMA}"

_CSV_QUOTED = r""""(?:[^"]|"")*+"|'[^']*+'|“[^“”]*+”|‘[^‘’]*+’"""  # noqa: RUF001
PYTHON_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|“[^“”\n]*+”|‘[^‘’\n]*+’"""  # noqa: RUF001
_BACKSLASH = re.compile(r"""(\\(?:[\\'"abfnrtvxuUN0-3]|[4-7](?![0-7]{2})))|\\""")
_ANY_QUOTE = re.compile("[\"'“‘]")  # noqa: RUF001
_QUOTED_ITEM = re.compile(rf"(?<![^\s,;|])(?:{PYTHON_QUOTED}|{_CSV_QUOTED})(?![^\s,;|])")
_SPELLED_SEPARATORS = {"\\t": "\t", "tab": "\t", "space": " ", "\\s+": " ", "comma": ","}


class UnclosedQuoteError(MiningError):
    """A quote that opens an item and never closes."""


def given_separator(sep: str) -> str:
    sep = _SPELLED_SEPARATORS.get(sep.lower(), sep)
    if set(sep) & set('"\r\n\0'):
        raise MiningError(f'--sep takes text such as ";", "::" or tab, not {brief(sep)}.')
    bare = sep.strip(" ") or sep[:1]
    return bare if bare in (*SEPARATOR_NAMES, *WIDE_SEPARATORS) else sep


def one_byte(sep: str) -> str:
    """What stands in for a separator that is not one ASCII mark."""
    return sep if len(sep) == 1 and sep.isascii() and not sep.isalnum() else CELL_BORDER


def separator_name(sep: str) -> str:
    if sep in (CELL_BORDER, ""):
        return "an item a cell" if sep else "an item a letter"
    return SEPARATOR_NAMES.get(sep, f"split at {sep!r}")


def unquoted_parts(texts: Sequence[str]) -> list[str]:
    """The texts with each quoted item masked, so that its separators do not count."""
    return [_QUOTED_ITEM.sub("x", text) if _ANY_QUOTE.search(text) else text for text in texts]


def split_items(text: str, sep: str, *, escapes: bool = False) -> list[str]:
    """The items of one basket. With `escapes`, quoted items are Python strings."""
    if not sep:
        return [letter for letter in text if not letter.isspace() and letter not in ",;"]
    if one_byte(sep) != sep:
        items = split_items(text.replace(sep, CELL_BORDER), CELL_BORDER, escapes=escapes)
        return [item.replace(CELL_BORDER, sep) for item in items]
    if not _ANY_QUOTE.search(text):
        parts = text.split() if sep == " " else text.split(sep)
        return [item for item in (_rejoined(parts, sep) if "(" in text else parts) if item.strip()]
    items = []
    for quoted, bare in _item_pattern(sep, escapes).findall(text):
        if bare.startswith('"') and bare.count('"') == 1:
            raise UnclosedQuoteError(f"The quote in {brief(bare.strip())} is never closed.")
        if quoted or not (escapes and bare.strip() in ("None", "nan", "null")):
            items.append(unquoted(quoted, escapes) if quoted else bare)
    return [item for item in items if item.strip()]


def _rejoined(parts: list[str], sep: str) -> list[str]:
    """A separator within round brackets is part of a name.

    >>> _rejoined(["milk (1", "5 l)", "tea"], ",")
    ['milk (1,5 l)', 'tea']
    """
    items: list[str] = []
    depth = 0
    for part in parts:
        if depth > 0:
            items[-1] += sep + part
        else:
            items.append(part)
        depth = max(depth, 0) + part.count("(") - part.count(")")
    return parts if depth > 0 else items


@cache
def _item_pattern(sep: str, escapes: bool) -> re.Pattern[str]:
    quoted = f"u?(?:{PYTHON_QUOTED})" if escapes else _CSV_QUOTED
    if sep == " ":
        return re.compile(rf"({quoted})(?!\S)|(\S+)")
    mark = re.escape(sep)
    return re.compile(rf"({quoted})[^\S{mark}]*+(?:{mark}|\Z)|([^\s{mark}][^{mark}]*+)")


def unquoted(quoted: str, escapes: bool) -> str:
    quoted = quoted.removeprefix("u")
    if not (escapes and "\\" in quoted and quoted[0] in "\"'"):
        return quoted[1:-1].replace('""', '"') if quoted[0] == '"' else quoted[1:-1]
    # Python is phasing out backslashes that start no escape, so each is doubled first.
    literal = _BACKSLASH.sub(lambda found: found[1] or "\\\\", quoted)
    try:
        # JSON writes one rare character as two escapes.
        return str(ast.literal_eval(literal)).encode("utf-16", "surrogatepass").decode("utf-16")
    except (SyntaxError, ValueError):
        return quoted[1:-1]
