"""A delimited text file as a table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.data.baskets import Tally
from fim_magics.errors import MiningError, brief, counted
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import looked_up, numbers, whole
from fim_magics.reading.files import File
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.grids import Cells, Columns, Grid, split_cells
from fim_magics.reading.infer.checks import swallows_rows
from fim_magics.reading.infer.dialect import COMMENT, Dialect, first_rows, is_footer, sniff
from fim_magics.reading.infer.header import Heading, aligned, find_heading
from fim_magics.reading.infer.preview import Preview
from fim_magics.reading.items import given_separator, one_byte
from fim_magics.reading.quotes import cells_of_several_lines
from fim_magics.reading.tables import Wanted, split_by_text
from fim_magics.reading.text import Text, TextBlock
from fim_magics.runtime.compile import Array

_SWALLOWED = (
    "Found what looks like a whole row inside the quotes of {cells}. "
    "Two stray quotes would do that; check them."
)
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.I)


def open_delimited(probe: Probe) -> Content:
    return Content(TextTable(probe.text, *probe.head, probe.options), probe.text)


class TextTable:
    """A table of delimited text. `head` is the start of the text, and `complete` if it is all."""

    def __init__(
        self,
        text: Text,
        head: str,
        complete: bool,
        options: Options,
        *,
        comment: str = COMMENT,
        dialect: Dialect | None = None,
    ) -> None:
        self.text, self.name = text, text.file.name
        sep, start = options.sep and given_separator(options.sep), int(head.startswith("\ufeff"))
        if announced := _SEP_LINE.match(head, start):
            sep, start = sep or given_separator(announced[1]), announced.end()
        start = len(head) - len(head[start:].lstrip("\r\n"))
        dialect = dialect or sniff(head[start:], str if complete else text.tail, sep, comment)
        text.sep, text.quote, _ = dialect
        self.dialect = dialect._replace(sep=one_byte(dialect.sep))
        self._checks_quotes = options.sep is None
        if self.dialect != dialect:
            head = head[:start] + text.narrowed(head[start:].encode()).decode()
        every = first_rows(head, start, self.dialect, self.name)
        filled = [at for at, row in enumerate(every) if any(row.cells)]
        rows = [every[at] for at in filled]
        self._first_cells = [next(filter(None, row.cells)) for row in rows]
        if complete and len(rows) > 1 and not head[rows[-1].end :].strip(" \t\r\n,;"):
            last_line = head[rows[-1].start : rows[-1].end]
            rows = rows[:-1] if is_footer(last_line, self._first_cells) else rows
        gaps = {at for at in range(1, len(rows)) if filled[at] > filled[at - 1] + 1}
        cells = [row.cells for row in rows]
        self.heading = find_heading(cells, gaps, options) if rows else Heading(0, False, 0)
        titles, has_header, body = self.heading
        header = cells[titles] if has_header else None
        data = _without(header, cells[body:])
        self.preview = Preview(header and aligned(header, data), data, dialect.sep)
        self._title = " ".join(filter(None, cells[0])) if titles else ""

        start = rows[body].start if body < len(rows) else len(head)
        self._start = text.start = len(head[:start].encode())
        self._top = head[:start].encode()
        self._given_encoding = options.encoding and text.encoding
        sampled = head[start : rows[-1].end if rows else 0]
        self._bytes_per_row = max(len(sampled.encode()), 1) / max(len(self.preview.rows), 1)
        widths = Counter(map(len, self.preview.rows))
        self._usual_width = max(widths, key=widths.__getitem__, default=0)

    @property
    def labels(self) -> Sequence[str]:
        return [column.name for column in self.preview.columns]

    @property
    def notes(self) -> tuple[str, ...]:
        titles, has_header, body = self.heading
        notes = []
        if titles:
            notes.append(f"Skipped {counted(titles, 'row')} above the data: {brief(self._title)}.")
        if body > titles + has_header:
            notes.append("Skipped the row of units or rules below the header.")
        return tuple(notes)

    def n_rows(self) -> int:
        return int(self.text.size() / self._bytes_per_row) + 1

    def blocks(self, size: int, wanted: Wanted) -> Iterator[TextBlock]:
        return self.text.blocks(size)

    def grid(self, block: TextBlock, wanted: Wanted) -> tuple[Grid, Tally]:
        tally = Tally()
        if block.last:
            block = self._without_footer(block, tally)
        if len(block.spans):
            self._check_quotes(block, tally)
        if not wanted.wide and (columns := self._columns(block, wanted)):
            return columns, tally
        cells, ends = split_cells(block.data, block.spans, self.dialect.sep, self.dialect.quote)
        if (comments := self._comments(block, cells, ends)).any():
            tally["Skipped {comments}."] = int(comments.sum())
            cells, ends = cells.filter(~comments), ends[~comments]
        if not wanted.ragged:
            self._check_widths(block, cells, ends, tally)
        return cells, tally

    def _check_quotes(self, block: TextBlock, tally: Tally) -> None:
        sep, width = self.dialect.sep, self._usual_width
        for start, cell in cells_of_several_lines(block.data, block.spans, sep, width):
            if self._checks_quotes and swallows_rows(cell, sep, self.preview):
                raise MiningError(
                    f"The quote on line {self.text.line_at(block.offset + start):,} of {self.name} "
                    f"swallows the rows below it: {brief(cell)}. Remove the stray quotes; or, if "
                    "that is one cell, name the separator with --sep."
                )
            tally[_SWALLOWED] += 1

    def twin(self, file: File) -> "TextTable | None":
        """The table of another file that starts with the very same header, without a new look."""
        if not self.heading.has_header or self.heading.titles:
            return None
        with file.open() as opened:
            if opened.stream.read(len(self._top) + 1)[:-1] != self._top or not self._top.isascii():
                return None
        twin = copy(self)
        twin.name, twin.text = file.name, copy(self.text)
        twin.text.file, twin.text.encoding = file, self._given_encoding
        return twin

    def _without_footer(self, block: TextBlock, tally: Tally) -> TextBlock:
        end = len(block.data.rstrip())
        start = max(block.data.rfind(b"\n", 0, end), block.data.rfind(b"\r", 0, end)) + 1
        line = block.data[start:end].decode()
        inside = int(np.searchsorted(block.spans, start))
        alone = block.offset + start == self._start
        if inside % 2 or alone or len(line) > 100_000 or not is_footer(line, self._first_cells):
            return block
        tally[f"Skipped {{footers}}: {brief(line)}."] = int(line != "```")
        return block._replace(data=block.data[:start], spans=block.spans[:inside])

    def _columns(self, block: TextBlock, wanted: Wanted) -> Columns | None:
        """Arrow's quick reading of a few columns; None unless every row is regular."""
        from pyarrow import csv

        data, (sep, quote, comment) = block.data, self.dialect
        if sep == " " or comment != COMMENT or max(wanted.columns) >= self._usual_width:
            return None
        if b"#" in data and (data.startswith(b"#") or b"\n#" in data):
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

    def _comments(self, block: TextBlock, cells: Cells, ends: Array) -> Array:
        marks = "#`" if self.dialect.comment == COMMENT else "#%@"
        if not any(mark.encode() in block.data for mark in marks):
            return np.zeros(cells.n, bool)
        marked = numbers(pc.match_substring_regex(cells.words, f"^[{marks}]"))
        comments = looked_up(marked, cells.matrix([0])[0].ravel(), False)
        for row in np.flatnonzero(comments):
            line = block.data[ends[row - 1] if row else 0 : ends[row]].decode().strip()
            comments[row] = re.fullmatch(self.dialect.comment, line) is not None
        return comments

    def _check_widths(self, block: TextBlock, cells: Cells, ends: Array, tally: Tally) -> None:
        if (long := np.flatnonzero(cells.filled_past(self._width))).size:
            row = long[0]
            raise MiningError(
                f"Line {self.text.line_at(block.offset + ends[row]):,} of {self.name} has "
                f"{cells.rows.sizes()[row]} cells, and the table has {self._width} columns. "
                f"Put quotes around any cell that holds {self.dialect.sep!r}."
            )
        short = int((cells.rows.sizes() < min(self._usual_width, self._width)).sum())
        tally["Found {rows} with too few cells, and read the rest as empty."] = short

    def split(self, n: int) -> Sequence["TextTable"]:
        return split_by_text(self, n)


def _without(header: list[str] | None, rows: list[list[str]]) -> list[list[str]]:
    repeated = [cell.casefold() for cell in header or ()][:9]
    return [row for row in rows if not header or [cell.casefold() for cell in row[:9]] != repeated]
