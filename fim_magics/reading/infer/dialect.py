"""Work out how a text file is written, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from fim_magics.data.labels import tidy
from fim_magics.errors import MiningError
from fim_magics.reading.infer.column_roles import TOTAL
from fim_magics.reading.infer.preview import PREVIEW_CELLS, PREVIEW_ROWS, kind_of
from fim_magics.reading.items import CELL_BORDER, WIDE_SEPARATORS, likeliest_separator, one_byte

COMMENT = r"#(?:[ #].*)?|```\w*"
FOOTER = re.compile(
    rf"""\(\d+ rows?(?: affected)?\)|```|(?:[,;\t|]*"?{TOTAL}:?"?[,;|\s][^A-Za-z]*)""", re.I
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LINES_JUDGED = 60


class Dialect(NamedTuple):
    """A line that matches `comment` is no data."""

    sep: str
    quote: str = '"'
    comment: str = COMMENT


class Row(NamedTuple):
    """A row's cells, and where in the text it starts and ends."""

    cells: list[str]
    start: int
    end: int


def sniff(text: str, tail: Callable[[], str], sep: str | None, comment: str) -> Dialect:
    """The file's `tail` counts too, since one sorted by size starts with no separator at all."""
    is_comment = re.compile(comment).fullmatch
    every = (line[:20_000] for line in text.replace("\r", "\n").split("\n"))
    filled = (line for line in every if line.strip() and not is_comment(line))
    lines = list(islice(filled, _LINES_JUDGED))
    quote = "'" if _is_single_quoted(lines) else '"'
    sep = sep or (
        CELL_BORDER
        if any(CELL_BORDER in line for line in lines)
        else _table_separator(lines, quote)
    )
    if not sep:
        last = [line for line in tail().splitlines()[1:] if line.strip() and not is_comment(line)]
        lines += islice(filled, PREVIEW_ROWS)
        sep = _ragged_separator(lines + (last or list(filled))[-PREVIEW_ROWS // 2 :])
    return Dialect(sep, quote, comment)


def _is_single_quoted(lines: Sequence[str]) -> bool:
    wrapped = re.compile(r"(?:^|[,;\t|] ?)'[^']*'(?:[,;\t|]|$)")
    if any('"' in line or "['" in line for line in lines):
        return False
    return 2 * sum(bool(wrapped.search(line)) for line in lines) > len(lines)


def _table_separator(lines: Sequence[str], quote: str) -> str | None:
    """The separator that gives nearly all rows one width, if one does."""
    best, best_score = None, (0.0, 0)
    for sep in (*"\t;,|", "::", *WIDE_SEPARATORS):
        if not any(sep in line for line in lines):
            continue
        try:
            narrow = one_byte(sep)
            rows = csv.reader(
                (line.replace(sep, narrow) for line in lines),
                delimiter=narrow,
                quotechar=quote,
                skipinitialspace=True,
            )
            widths = [len(row) for row in rows]
        except csv.Error:
            continue
        width, count = Counter(widths).most_common(1)[0]
        score = (count / len(widths), width if sep in f",{WIDE_SEPARATORS}" else width + 1)
        if width > 1 and count >= 0.8 * (len(widths) - 1) and score > best_score:
            best, best_score = sep, score
    return best


def _ragged_separator(lines: Sequence[str]) -> str:
    sep = likeliest_separator(lines)
    quoted = [line.strip() for line in lines if '"' in line]
    if sep == " " and all(re.fullmatch(r'"[^"]*"', line) for line in quoted):
        whole_baskets = any(re.search("[,;|]", line) for line in quoted)
        if whole_baskets or all(len(line.split()) == 1 for line in lines if '"' not in line):
            return ","  # one cell a line
    return sep


def first_rows(text: str, start: int, dialect: Dialect, name: str) -> list[Row]:
    """The first rows from a position on, empty ones too; without comments."""
    row_start = position = start
    is_comment = re.compile(dialect.comment).fullmatch
    at_row_start = True

    def lines() -> Iterator[str]:
        nonlocal row_start, position, at_row_start
        for line in _LINE.finditer(text, start):
            position = line.end()
            if not (at_row_start and is_comment(line[0].strip())):
                row_start, at_row_start = line.start() if at_row_start else row_start, False
                yield line[0].replace("\t", " ") if dialect.sep == " " else line[0]

    rows: list[Row] = []
    clean = str.strip if text.isascii() else tidy
    n_cells = n_filled = 0
    reader = csv.reader(
        lines(), delimiter=one_byte(dialect.sep), quotechar=dialect.quote, skipinitialspace=True
    )
    try:
        for raw in reader:
            at_row_start = True
            cells = list(map(clean, raw))
            rows.append(
                Row(list(filter(None, cells)) if dialect.sep == " " else cells, row_start, position)
            )
            n_cells, n_filled = n_cells + len(cells), n_filled + any(cells)
            if n_filled >= PREVIEW_ROWS or (n_cells > PREVIEW_CELLS and n_filled > 20):
                break
    except csv.Error:
        if n_filled < 2:
            raise MiningError(
                f"{name} starts with a cell of more than {csv.field_size_limit():,} characters. "
                "Look for an unclosed quote, or name the separator with --sep."
            ) from None
    return rows


def is_footer(line: str, first_cells: Sequence[str]) -> bool:
    """Whether a last line sums up the table. `Total` alone, or above, may be an item."""
    line = line.strip()
    if not FOOTER.fullmatch(line):
        return False
    if line[0] in "(`":
        return True
    worded = sum(bool(re.match(rf"{TOTAL}\b", cell, re.I)) for cell in first_cells) > 1
    numeric = all(kind_of(cell) != "text" for cell in first_cells[1:-1][:20])
    return not worded and (bool(re.search(r"\d", line)) or numeric)
