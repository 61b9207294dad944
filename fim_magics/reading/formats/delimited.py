"""A delimited text file as a table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import NoteCounts
from fim_magics.errors import MiningError, brief, counted
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import looked_up, numbers, whole
from fim_magics.reading.dialect import (
    SPMF_COMMENT,
    Dialect,
    is_footer,
    rows_in,
    start_of_rows,
)
from fim_magics.reading.files import File
from fim_magics.reading.formats.markup import without_markup
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.grids import Cells, Columns, Grid, split_cells
from fim_magics.reading.items import one_byte
from fim_magics.reading.notes import COMMENTS, quoting
from fim_magics.reading.preview import Preview, Rows, n_preview_rows
from fim_magics.reading.quotes import cells_of_several_lines
from fim_magics.reading.tables import STRETCHES, Wanted, split_by_text
from fim_magics.reading.text import TextBlock

_SWALLOWED = (
    "Found what looks like a whole row inside the quotes of {cells}. "
    "Two stray quotes would do that; check them."
)
_COMMENTS_KEPT = 20


def open_delimited(probe: Probe, reading: Reading) -> Content:
    table = TextTable(bare := without_markup(probe, reading), reading)
    return Content(table, table.text if bare is probe else probe.text)


class TextTable:
    """A table of delimited text."""

    def __init__(self, probe: Probe, reading: Reading) -> None:
        n_titles, dialect = reading.skip or 0, Dialect.of(reading)
        head, is_whole = probe.head(n_titles)
        self.text, self.name, self._reading = copy(probe.text), probe.file.name, reading
        self.text.sep, self.text.quote, _ = dialect
        self.dialect = dialect._replace(sep=one_byte(dialect.sep))
        start = start_of_rows(head, reading)
        head = head[:start] + self.text.narrowed(head[start:].encode()).decode()
        rows = (row for row in rows_in(head[start:], dialect, self.name) if any(row[0]))
        above = list(islice(rows, n_titles + bool(reading.header) + reading.has("subheader")))
        self._header = above[n_titles][0] if reading.header and above[n_titles:] else None
        self._title = " ".join(filter(None, above[0][0])) if n_titles and above else ""
        first = list(islice(rows, 1))
        first += islice(rows, n_preview_rows(len(first[0][0]) if first else 0) - 1)
        self._is_all_previewed = is_whole and next(rows, None) is None
        data = self._data([cells for cells, _ in first], self._is_all_previewed)
        header = ["", *self._header] if self._header and reading.has("rownames") else self._header
        self.preview = Preview(header, data, dialect.sep)
        top = head[: start + (above[-1][1] if above else 0)]
        self._top = top.encode()
        self.text.start = len(self._top)
        sampled = head[len(top) : start + first[-1][1]] if first else ""
        self._bytes_per_row = max(len(sampled.encode()), 1) / max(len(first), 1)
        widths = Counter(map(len, data))
        self._usual_width = max(widths, key=widths.__getitem__, default=0)

    def _data(self, rows: list[list[str]], has_last: bool) -> list[list[str]]:
        """Some rows, without any footer, and without the header where it comes again."""
        if has_last and rows[1:] and self._is_footer(self.dialect.sep.join(rows[-1])):
            rows = rows[:-1]
        if not self._header:
            return rows
        header = list(map(str.casefold, self._header))
        return [
            row
            for row in rows
            if row[0].casefold() != header[0] or list(map(str.casefold, row)) != header
        ]

    def _is_footer(self, line: str) -> bool:
        return self._reading.has("footer") and is_footer(line)

    def sample(self, n_rows: int) -> tuple[Rows, bool]:
        if self._is_all_previewed or n_rows <= len(self.preview.rows):
            return self.preview.rows, self._is_all_previewed
        size = int(n_rows * self._bytes_per_row)
        is_all = self.text.size() <= size
        pieces = [self.text] if is_all else self.text.split(STRETCHES)
        rows: list[list[str]] = []
        for piece in pieces:
            # A stretch may start inside quotes, or be in an encoding that is not known yet.
            with suppress(MiningError):
                data = piece.first_lines(2 * size if is_all else size // len(pieces))
                found = rows_in(piece.narrowed(data).decode(), self.dialect, self.name)
                rows += [cells for cells, _ in found if any(cells)]
        return self._data(rows, is_all) or self.preview.rows, is_all

    @property
    def labels(self) -> Sequence[str]:
        return [column.name for column in self.preview.columns]

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if n_titles := self._reading.skip:
            notes.append(
                f"Skipped {counted(n_titles, 'row')} above the data: {brief(self._title)}."
            )
        if self._reading.has("subheader"):
            notes.append("Skipped the row of units or rules below the header.")
        return tuple(notes)

    def n_rows(self) -> int:
        return int(self.text.size() / self._bytes_per_row) + 1

    def blocks(self, size: int, wanted: Wanted) -> Iterator[TextBlock]:
        return self.text.blocks(size)

    def grid(self, block: TextBlock, wanted: Wanted) -> tuple[Grid, NoteCounts]:
        noted = NoteCounts()
        if block.last:
            block = self._without_footer(block, noted)
        if len(block.spans):
            self._check_quotes(block, noted)
        if not wanted.wide and (columns := self._columns(block, wanted)):
            return columns, noted
        cells, ends = split_cells(block.data, block.spans, self.dialect.sep, self.dialect.quote)
        if (comments := self._comments(block, cells, ends, noted)).any():
            cells, ends = cells.filter(~comments), ends[~comments]
        if not wanted.ragged:
            self._check_widths(block, cells, ends, noted)
        return cells, noted

    def _check_quotes(self, block: TextBlock, noted: NoteCounts) -> None:
        sep, width = self.dialect.sep, self._usual_width
        for start, cell in cells_of_several_lines(block.data, block.spans, sep, width):
            if not self._reading.literal and _is_whole_rows(cell, sep, width):
                raise MiningError(
                    f"The quote on line {self.text.line_at(block.offset + start):,} of {self.name} "
                    f"swallows the rows below it: {brief(cell)}. Remove the stray quotes; or, if "
                    "that is one cell, add --literal."
                )
            noted[_SWALLOWED] += 1

    def with_same_header(self, file: File) -> "TextTable | None":
        """The table of another file that starts with the very same header, without a new look."""
        if not self._header or self._reading.skip:
            return None
        with file.open() as opened:
            if opened.stream.read(len(self._top) + 1)[:-1] != self._top or not self._top.isascii():
                return None
        alike = copy(self)
        alike.name, alike.text = file.name, copy(self.text)
        alike.text.file = file
        alike.text.encoding = self._reading.encoding and self.text.encoding
        return alike

    def _without_footer(self, block: TextBlock, noted: NoteCounts) -> TextBlock:
        end = len(block.data.rstrip())
        start = max(block.data.rfind(b"\n", 0, end), block.data.rfind(b"\r", 0, end)) + 1
        line = block.data[start:end].decode()
        inside = int(np.searchsorted(block.spans, start))
        alone = block.offset + start <= len(self._top)
        if inside % 2 or alone or len(line) > 100_000 or not self._is_footer(line):
            return block
        noted[f"Skipped {{footers}}: {brief(line)}."] = int(line != "```")
        return block._replace(data=block.data[:start], spans=block.spans[:inside])

    def _columns(self, block: TextBlock, wanted: Wanted) -> Columns | None:
        """Arrow's quick reading of a few columns; None unless every row is regular."""
        from pyarrow import csv

        data, (sep, quote, comment) = block.data, self.dialect
        if sep == " " or comment == SPMF_COMMENT or max(wanted.columns) >= self._usual_width:
            return None
        if comment and b"#" in data and (data.startswith(b"#") or b"\n#" in data):
            return None
        if (np.frombuffer(data, np.uint8)[block.spans[::2] - 1] == ord(" ")).any():
            return None
        names = [str(index) for index in range(self._usual_width)]
        used = [names[index] for index in wanted.columns]
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                csv.ParseOptions(delimiter=sep, quote_char=quote),
                csv.ConvertOptions(
                    include_columns=used,
                    column_types=dict.fromkeys(used, pa.string()),
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return Columns({int(name): whole(table[name]) for name in used}, len(table))

    @property
    def _width(self) -> int:
        """A header names the columns; one more may be an unnamed index, or be empty."""
        header = self.preview.header
        return max(len(header or ()), self._usual_width) if header else len(self.preview.columns)

    def _comments(self, block: TextBlock, cells: Cells, ends: Array, noted: NoteCounts) -> Array:
        marks = "#%@" if self.dialect.comment == SPMF_COMMENT else "#`"
        if not self.dialect.comment or not any(mark.encode() in block.data for mark in marks):
            return np.zeros(cells.n, bool)
        marked = numbers(pc.match_substring_regex(cells.words, f"^[{marks}]"))
        comments = looked_up(marked, cells.matrix([0])[0].ravel(), False)
        for row in np.flatnonzero(comments):
            line = block.data[ends[row - 1] if row else 0 : ends[row]].decode().strip()
            line = line.splitlines()[-1]  # blank lines may lie above it
            comments[row] = re.fullmatch(self.dialect.comment, line) is not None
            if comments[row]:
                noted[quoting(COMMENTS, line if len(noted) < _COMMENTS_KEPT else "")] += 1
        return comments

    def _check_widths(self, block: TextBlock, cells: Cells, ends: Array, noted: NoteCounts) -> None:
        if (long := np.flatnonzero(cells.filled_past(self._width))).size:
            row = long[0]
            raise MiningError(
                f"Line {self.text.line_at(block.offset + ends[row]):,} of {self.name} has "
                f"{cells.rows.sizes()[row]} cells, and the table has {self._width} columns. "
                f"Put quotes around any cell that holds {self.dialect.sep!r}."
            )
        short = int((cells.rows.sizes() < min(self._usual_width, self._width)).sum())
        noted["Found {rows} with too few cells, and read the rest as empty."] = short

    def split(self, n: int) -> Sequence["TextTable"]:
        return split_by_text(self, n)


def _is_whole_rows(cell: str, sep: str, width: int) -> bool:
    r"""Whether a quoted cell is the end of one row and the start of others, each with its id.

    >>> _is_whole_rows("x,b\n3,y,c\n4,12", ",", 3)
    True
    """
    first, *middle, last = cell.split("\n")
    n_seps = {first.count(sep) + last.count(sep), *(line.count(sep) for line in middle)}
    starts = (line.split(sep)[0] for line in (*middle, last))
    return n_seps == {width - 1} and all(re.fullmatch(r"\S*\d\S*", start) for start in starts)
