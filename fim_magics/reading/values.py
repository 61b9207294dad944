"""Numbers and yes-or-no values, as people write them."""

import re
import unicodedata
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from fim_magics.console import encodable

YES = frozenset({
    "1", "1.0", "true", "yes", "t", "y", "x", "✓", "✔", "wahr", "vrai", "ja", "oui", "sim",
    "sí", "да", "是",
})  # fmt: skip
NO = frozenset({
    "0", "0.0", "false", "no", "f", "n", "✗", "✘", "falsch", "faux", "nein", "non", "não",
    "нет", "否",
})  # fmt: skip
# What programs write for a missing value. Each list adds words that could also be meant.
DATABASE_NULLS = frozenset({"NULL", "\\N", "(null)", "[NULL]"})  # never a name
PLACEHOLDERS = DATABASE_NULLS | {  # never an item of an order
    "NONE", "None", "null", "nan", "NaN", "NAN", "N/A", "n/a", "#N/A", "<NA>",
}  # fmt: skip
NULLS = PLACEHOLDERS | {"NA"}  # never an id
UNKNOWN = frozenset({"", "?", "-", *map(str.lower, NULLS)})  # never a number; in lower case
FLAGS = YES | NO | UNKNOWN

# What heads the margin of a report or a pivot table.
TOTAL = r"(?:(?:grand )?totals?|all|summe|gesamt(?:ergebnis|summe)?|total général)"

_UNIT = r"(?:[^\W\d_]{0,4}[^\w\s.,'()+-]|[^\W\d_]{1,4}\.?)?"
_AMOUNT = re.compile(
    rf"(?P<open>[-+(]?)(?P<before>{_UNIT}) ?(?P<minus>-?)"
    rf"(?P<digits>[\d.,' ]*\d[.,]?(?:[eE][-+]?\d{{1,3}})?) ?(?P<after>{_UNIT})(?P<close>[-)]?)"
)
# These look like units, but `2.5k` is not 2.5.
_MULTIPLES = frozenset({
    "k", "m", "mn", "mm", "bn", "mio", "mrd", "tsd", "mil", "rb", "jt", "lakh", "cr", "тыс",
    "млн", "千", "万",
})  # fmt: skip
# By the decimal mark. India groups in twos above a thousand.
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})"
        rf"(?:[{mark}](\d*))?([eE].*)?"
    )
    for mark, other in (".,", ",.")
}


def parse_amount(text: str, decimal: str) -> Decimal | None:
    """A number with any currency or unit, where `decimal` is the decimal mark.

    >>> [str(parse_amount(text, ",")) for text in ("R$ 1.200,5", "15.000 kr", "1.5")]
    ['1200.5', '15000.0', 'None']
    """
    return _parsed(text, decimal)[0]


def parse_number(text: str, decimal: str = ".") -> Decimal | None:
    """As `parse_amount`, but letters make it a code such as `K12`, and no number."""
    number, unit = _parsed(text, decimal)
    return number if _is_sign(unit) else None


def written(number: Decimal) -> str:
    return f"{number.normalize():f}"


def unit_letters(text: str) -> str:
    """The letters beside a number, as in `12 EUR` or `A12`."""
    unit = _parsed(text, ".")[1] or _parsed(text, ",")[1]
    return "" if _is_sign(unit) else unit


def _is_sign(unit: str) -> bool:
    return not unit or unit == "%" or unicodedata.category(unit[-1]) == "Sc"


def _parsed(text: str, decimal: str) -> tuple[Decimal | None, str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    elif text.isdecimal():
        return Decimal(text), ""
    found = _AMOUNT.fullmatch(text)
    digits = found and _DIGITS[decimal].fullmatch(found["digits"])
    if not found or not digits or (found["open"] == "(") != (found["close"] == ")"):
        return None, ""
    if found["after"].lower().rstrip(".") in _MULTIPLES:
        return None, ""
    close = "" if found["digits"][-1] in ".," else found["close"]  # `12,-` is twelve and no cents
    sign = "-" if {found["open"], found["minus"], close} & {"-", "("} else ""
    whole = re.sub(r"\D", "", digits[1])
    number = Decimal(f"{sign}{whole or 0}.{digits[2] or 0}{digits[3] or ''}")
    return number, max(found["before"], found["after"], key=len)


def is_number(text: str) -> bool:
    return parse_number(text) is not None or parse_number(text, ",") is not None


def truth(text: str) -> bool | None:
    """Whether a one-hot cell marks its item as present; None if the cell makes no sense."""
    text = text.lower()
    if text in YES or text in NO or text in UNKNOWN:
        return text in YES
    number = parse_number(text)
    number = parse_number(text, ",") if number is None else number
    return None if number is None else number > 0


def cell_text(value: Any) -> str:
    """A Python value as a text file would hold it."""
    if isinstance(value, str):
        return encodable(value)
    if type(value) is int:
        return str(value)
    if type(value) is float and value % 1 > 0:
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
