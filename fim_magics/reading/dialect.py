"""How delimited text is written, and some of its rows as Python's own lists."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fim_magics.data.labels import trimmed
from fim_magics.errors import MiningError
from fim_magics.options.reading import Reading
from fim_magics.reading.items import CELL_BORDER, given_separator, one_byte
from fim_magics.reading.values import TOTAL

COMMENT = r"#(?:[ #].*)?|```\w*"
SPMF_COMMENT = "[#%@].*"
_FOOTER = re.compile(
    rf"""\(\d+ rows?(?: affected)?\)|```|[,;\t|\x1f]*"?{TOTAL}:?"?[,;|\s][^A-Za-z]*\d[^A-Za-z]*""",
    re.I,
)
# Excel's way to name the separator.
SEP_LINE = re.compile(r'\ufeff?"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.I)


class Dialect(NamedTuple):
    """A line that matches `comment` is no data."""

    sep: str
    quote: str = '"'
    comment: str = ""

    @classmethod
    def of(cls, reading: Reading) -> "Dialect":
        sep = CELL_BORDER if reading.format == "excel" else given_separator(reading.sep or ",")
        comment = COMMENT if reading.has("comments") else ""
        return cls(
            sep,
            "'" if reading.has("apostrophes") else '"',
            SPMF_COMMENT if reading.format == "spmf" else comment,
        )


def is_footer(line: str) -> bool:
    return bool(_FOOTER.fullmatch(line.strip(" \r\n,;")))


def start_of_rows(head: str, reading: Reading) -> int:
    """The position after any byte-order mark, and after a line that names the separator."""
    announced = None if reading.literal else SEP_LINE.match(head)
    return announced.end() if announced else int(head.startswith("\ufeff"))


def rows_in(text: str, dialect: Dialect, name: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and where it ends. Empty rows come too, and comments do not.

    A separator of several bytes must have been narrowed to one.
    """
    is_comment = re.compile(dialect.comment or "(?!)").fullmatch
    is_spaced, clean = dialect.sep == " ", str.strip if text.isascii() else trimmed
    position, at_row_start, n_rows = 0, True, 0

    def lines() -> Iterator[str]:
        nonlocal position, at_row_start
        for line in io.StringIO(text, newline=""):
            position += len(line)
            if not (at_row_start and is_comment(line.strip())):
                at_row_start = False
                yield line.replace("\t", " ") if is_spaced else line

    sep, quote = one_byte(dialect.sep), dialect.quote
    with suppress(csv.Error):
        for raw in csv.reader(lines(), delimiter=sep, quotechar=quote, skipinitialspace=True):
            at_row_start, n_rows, cells = True, n_rows + 1, map(clean, raw)
            yield list(filter(None, cells) if is_spaced else cells), position
        return
    if n_rows < 2:  # further down, it is met when all the rows are read
        raise MiningError(
            f"{name} starts with a cell of more than {csv.field_size_limit():,} characters. "
            "Look for an unclosed quote, or name the separator with --sep."
        )
