"""The separator and the quote of a text file, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence

from fim_magics.reading.items import (
    CELL_BORDER,
    SEPARATOR_NAMES,
    WIDE_SEPARATORS,
    one_byte,
    unquoted_parts,
)

_LINES_JUDGED, _RAGGED_LINES_JUDGED = 60, 400
_EVEN_SHARE = 0.8
# Labels often hold commas, and seldom tabs or semicolons. Among spaces, :: may be part of a name.
_TRUST = {"\t": 2.0, ";": 1.5, ",": 1.0, "|": 0.99, **dict.fromkeys(WIDE_SEPARATORS, 0.98)}
_LINES_WITH_SPACES_FOR_ONE = 20


def separator_of(lines: Sequence[str], tail: Callable[[], list[str]], quote: str) -> str:
    """The file's `tail` counts too, since one sorted by size starts with no separator at all."""
    first = lines[:_LINES_JUDGED]
    if any(CELL_BORDER in line for line in first):
        return CELL_BORDER
    if sep := _only_in_quotes(first) or _table_separator(first, quote):
        return sep
    later = tail() or lines[_RAGGED_LINES_JUDGED:]
    lines = [*lines[:_RAGGED_LINES_JUDGED], *later[-_RAGGED_LINES_JUDGED // 2 :]]
    return _only_in_quotes(lines) or likeliest_separator(lines)


def _only_in_quotes(lines: Sequence[str]) -> str | None:
    """In a table of one column, the separator shows only as the reason for a cell's quotes."""
    quoted = [line.strip() for line in lines if '"' in line]
    if not quoted or not all(re.fullmatch(r'"(?:[^"]|"")*"', line) for line in quoted):
        return None
    bare, inside = "".join(line for line in lines if '"' not in line), "".join(quoted)
    reasons = [sep for sep in ",;\t" if sep not in bare and sep in inside]
    reasons.sort(key=lambda sep: -sum(sep in line for line in quoted))
    if not reasons and not re.search(r"[,;|\s]", bare):
        return ","
    # A writer may also quote every cell, and then its separator is none of those inside.
    return next(iter(reasons), None) if bare or reasons[:1] == [","] else ","


def is_single_quoted(lines: Sequence[str]) -> bool:
    wrapped, lines = re.compile(r"(?:^|[,;\t|] ?)'[^']*'(?:[,;\t|]|$)"), lines[:_LINES_JUDGED]
    if any('"' in line or "['" in line for line in lines):
        return False
    return 2 * sum(bool(wrapped.search(line)) for line in lines) > len(lines)


def _table_separator(lines: Sequence[str], quote: str) -> str | None:
    """The separator that gives nearly all rows one width, if one does."""
    best, best_score = None, (0.0, 0)
    for sep in (*"\t;,|", "::", *WIDE_SEPARATORS):
        if not any(sep in line for line in lines):
            continue
        narrow = one_byte(sep)
        narrowed = (line.replace(sep, narrow) for line in lines)
        try:
            rows = csv.reader(narrowed, delimiter=narrow, quotechar=quote, skipinitialspace=True)
            widths = list(map(len, rows))
        except csv.Error:
            continue
        width, count = Counter(widths).most_common(1)[0]
        score = (count / len(widths), width if sep in f",{WIDE_SEPARATORS}" else width + 1)
        if width > 1 and count >= _EVEN_SHARE * (len(widths) - 1) and score > best_score:
            best, best_score = sep, score
    return best


def likeliest_separator(texts: Sequence[str]) -> str:
    """The separator of ragged baskets: spaces only where hardly any line holds another."""
    bare = [text.strip() for text in unquoted_parts(texts)]
    lines = {sep: sum(sep in text for text in bare) for sep in (*SEPARATOR_NAMES, *WIDE_SEPARATORS)}
    trust = dict(_TRUST)
    if not lines[" "]:
        lines["::"], trust["::"] = sum("::" in text for text in bare), min(_TRUST.values())
    best = max(trust, key=lambda sep: lines[sep] * trust[sep])
    if best == "\t" and lines[","] and not any(re.search(r"[^,\s] *\t", text) for text in bare):
        return ","
    if best == "\t" and lines[" "] and all("".join(text.split()).isdecimal() for text in bare):
        return " "
    return best if lines[best] * _LINES_WITH_SPACES_FOR_ONE > lines[" "] else " "
