"""Numbers, dates and yes-or-no values, as people write them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from fim_magics.console import encodable
from fim_magics.errors import MiningError, brief

YES = frozenset({"1", "1.0", "true", "yes", "t", "y", "x", "✓", "✔", "wahr", "vrai", "ja", "oui"})
NO = frozenset({"0", "0.0", "false", "no", "f", "n", "falsch", "faux", "nein", "non"})
# What programs write for a missing value. Each list adds words that could also be meant.
DATABASE_NULLS = frozenset({"NULL", "\\N", "(null)", "[NULL]"})  # never a name
PLACEHOLDERS = DATABASE_NULLS | {  # never an item of an order
    "NONE", "None", "null", "nan", "NaN", "NAN", "N/A", "n/a", "#N/A", "<NA>",
}  # fmt: skip
NULLS = PLACEHOLDERS | {"NA"}  # never an id
UNKNOWN = frozenset({"", "?", "-", *map(str.lower, NULLS)})  # never a number; in lower case
FLAGS = YES | NO | UNKNOWN

_SIGNED = re.compile(
    r"([-+(]?)[$€£¥]? ?(-?)([\d.,' ]*\d[.,]?(?:[eE][-+]?\d{1,3})?) ?[$€£¥%]?([-)]?)"
)
_DIGITS = {
    False: re.compile(r"(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.(\d*))?([eE].*)?"),
    True: re.compile(r"(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d*))?([eE].*)?"),
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,6})\d*)?)? ?([ap]m)?"
_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})([-/. ]) ?(\d\d?|[a-z]{3,9})[-/., ]{1,2}(\d{1,4})"
    rf"(?:(?:t|,? +){_CLOCK} ?(?:z|utc|[-+]\d\d:?(?:\d\d)?)?)?"
)


def parse_number(text: str, decimal_comma: bool) -> Decimal | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    elif text.isdecimal():
        return Decimal(text)
    signed = _SIGNED.fullmatch(text)
    digits = signed and _DIGITS[decimal_comma].fullmatch(signed[3])
    if not signed or not digits or (signed[1] == "(") != (signed[4] == ")"):
        return None
    sign = "-" if {signed[1], signed[2], signed[4]} & {"-", "("} else ""
    whole = re.sub(r"\D", "", digits[1])
    return Decimal(f"{sign}{whole or 0}.{digits[2] or 0}{digits[3] or ''}")


def parse_date(text: str, day_first: bool) -> datetime | None:
    """The moment as written: any time zone is left aside."""
    match = _DATE.fullmatch(text.lower())
    if not match:
        return None
    first, mark, second, third, hour, minute, seconds, fraction, half = match.groups()
    if first.isdecimal() and len(first) == 4:
        year, month, day = first, second, third
    elif second.isalpha() or (first.isdecimal() and (day_first or mark == ".")):
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) not in (2, 4):
        return None
    try:
        return datetime(
            int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900),
            _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month),
            int(day),
            int(hour or 0) % 12 + 12 * (half == "pm") if half else int(hour or 0),
            int(minute or 0),
            int(seconds or 0),
            int((fraction or "0").ljust(6, "0")),
        )
    except ValueError:
        return None


def is_clock(text: str) -> bool:
    return re.fullmatch(_CLOCK, text.lower()) is not None


def convention(texts: Iterable[str], parse: Callable[[str, bool], Any]) -> bool | None:
    """Decimal comma or not, day first or not: as the first value that only one way reads shows."""
    for text in texts:
        plain, other = parse(text, False), parse(text, True)
        if (plain is None) != (other is None):
            return plain is None
    return None


def parsed_alike(
    texts: Sequence[str],
    parse: Callable[[str, bool], Any],
    way: bool | None,
    place: str,
    meaning: Callable[[Any], Any] = lambda value: value,
) -> list[Any]:
    """A column's texts, all read in one `convention`. One that cannot be read at all is None.

    A text is refused if only the other way reads it; or if no text shows the way, and the two
    ways differ in `meaning`. The message starts with `place`.
    """
    way = convention(texts, parse) if way is None else way
    values = [parse(text, bool(way)) for text in texts]
    for text, value in zip(texts, values, strict=True):
        other = parse(text, not way) if way is None or value is None else None
        if other is not None and (value is None or meaning(value) != meaning(other)):
            cause = "is written unlike the rest" if value is None else "can be read in two ways"
            form = "2024-02-01" if isinstance(other, datetime) else "1234.5"
            raise MiningError(f"{place}, {brief(text)} {cause}. Write its values as in {form}.")
    return values


def truth(text: str) -> bool | None:
    """Whether a one-hot cell marks its item as present; None if the cell makes no sense."""
    text = text.lower()
    if text in YES or text in NO or text in UNKNOWN:
        return text in YES
    number = parse_number(text, False)
    number = parse_number(text, True) if number is None else number
    return None if number is None else number > 0


def cell_text(value: Any) -> str:
    """A Python value as a text file would hold it."""
    if isinstance(value, str):
        return encodable(value)
    if type(value) is int:
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset):
        return repr([cell_text(item) for item in value])
    is_nan = isinstance(value, float | Decimal) and str(value).lower().endswith("nan")
    if value is None or type(value).__name__ in ("NAType", "NaTType") or is_nan:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e30:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(date(value.year, value.month, value.day))
    return str(value)
