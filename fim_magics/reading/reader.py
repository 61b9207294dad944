"""A table with its reading: blocks of rows go in, and chunks come out."""

import copy
import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.data.baskets import NoteCounts
from fim_magics.errors import MiningError, brief, did_you_mean, some
from fim_magics.options.layouts import LAYOUTS
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import texts_of
from fim_magics.reading.cells import as_floats, holds_any
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.cleaning import cleaned_chunk
from fim_magics.reading.filling import filled_down
from fim_magics.reading.grids import Cells, Columns, Grid
from fim_magics.reading.items import separator_name
from fim_magics.reading.plan import Plan
from fim_magics.reading.preview import Column
from fim_magics.reading.rows import RowReader
from fim_magics.reading.tables import RowTable, Wanted
from fim_magics.reading.values import truth
from fim_magics.reading.where import parse_test

# A block of wide rows is looked at several times, so it is kept within the processor's cache.
_CACHED_BYTES = 1 << 20


class Reader:
    """A `BlockSource` over a table. `origin` is the number of its file."""

    def __init__(self, table: RowTable, reading: Reading, origin: int = 0) -> None:
        self.table, self.reading, self.origin, self.name = table, reading, origin, table.name
        preview = table.preview
        self.plan = plan = Plan.of(preview, reading)
        if plan.layout in ("long", "list") and len(plan.items) > 1:
            raise MiningError(f"The layout {plan.layout} needs an --item. Name that column.")
        if plan.layout == "long" and not plan.by_key:
            raise MiningError("The layout long needs a --basket. Name that column.")
        self.tests = [parse_test(test, preview, reading) for test in reading.where]
        self.rows = RowReader(plan, reading, preview, table.labels)
        self.sparse = preview.find_all(reading.fill, "--fill")
        if self.sparse and not plan.by_key:
            raise MiningError("--fill needs a --basket. Name that column, or remove it.")
        columns = [*self.rows.columns, *(test.column for test in self.tests), *self.sparse]
        self._columns = list(dict.fromkeys(columns))
        self._wanted = Wanted(
            tuple(column.index for column in self._columns),
            wide=plan.layout not in ("long", "list"),
            ragged=plan.layout == "lines",
        )
        self._headings = [heading.casefold() for heading in preview.header or () if heading]
        self._size = self._estimated_size()

    @property
    def by_key(self) -> bool:
        return self.plan.by_key

    @property
    def notes(self) -> tuple[str, ...]:
        """A guess that leaves columns out says so."""
        plan, columns = self.plan, self.table.preview.columns
        given = (c for role, c in plan.attributes.items() if role not in self.reading.guessed)
        taken = {*plan.items, *plan.key, *given}
        names = [column.name for column in columns if column not in taken and column.filled]
        if not names or "columns" not in self.reading.guessed:
            return self.table.notes
        note = f"Took no items from {some(names, 6)}. --columns chooses the columns."
        return (*self.table.notes, note)

    def numbers_in(self, columns: Sequence[Column]) -> dict[Column, Array]:
        """The values of those columns that hold plain numbers throughout."""
        parts: dict[Column, list[Any]] = {column: [] for column in columns}
        for block in self.blocks(4 * _CACHED_BYTES):
            grid, _ = self._grid(block)
            for column, floats in parts.items():
                floats.append(as_floats(grid.column(column.index)))
        return {c: np.concatenate(p) for c, p in parts.items() if all(a is not None for a in p)}

    def cells(self, column: Column) -> Iterator[pa.Array]:
        """One whole column, a block at a time."""
        wanted = Wanted((column.index,))
        for block in self.table.blocks(_CACHED_BYTES, wanted):
            yield self.table.grid(block, wanted)[0].column(column.index)

    def misspelt_values(self) -> list[str]:
        """For a table that gave no basket: a sentence on each `=` test whose value no row has."""
        tests = [test for test in self.tests if test.compare is operator.eq]
        return list(filter(None, (test.misspelling(self.cells(test.column)) for test in tests)))

    def idle_tests(self, noted: NoteCounts) -> list[str]:
        """A note on each `!=` test that dropped no row, if the first rows hold a value like its."""
        return [
            f"--where {brief(test.written)} dropped no row.{near}"
            for test in self.tests
            if test.compare is operator.ne and test.names_text and not noted[test.dropped]
            if (near := did_you_mean(test.text, test.column.values))
        ]

    def over(self, table: RowTable, origin: int) -> "Reader":
        """This reader over other rows with the very same columns."""
        other, scale = copy.copy(self), table.n_rows() / max(self.table.n_rows(), 1)
        other.table, other.name, other.origin = table, table.name, origin
        other._size = int(self._size[0] * scale) + 1, int(self._size[1] * scale) + 1
        return other

    @property
    def how(self) -> str:
        plan, sep = self.plan, self.table.preview.sep
        key = " + ".join(column.name for column in plan.key)
        item = plan.items[0].name + (f" as {plan.name.name}" if plan.name else "")
        how = LAYOUTS[plan.layout].summary.format(item)
        if plan.layout == "long":
            how, key = f"{how} by {key}", ""
        elif plan.layout == "lines" and sep:
            how = f"one basket a line, {separator_name(sep)}"
        if plan.layout == "lines" and self.table.preview.header and sep:
            how += ", below a header"
        if key:
            how += f", {'joined' if plan.by_key else 'named'} by {key}"
        if plan.key and self.reading.per_file:
            how += " in each file"
        weight = plan.attributes.get("weight")
        return f"{how}, times {weight.name}" if weight else how

    def size(self) -> tuple[int, int]:
        """About how many baskets, and items in them all."""
        return self._size

    def _estimated_size(self) -> tuple[int, int]:
        plan, rows = self.plan, self.table.preview.rows
        if plan.layout == "long":
            items = len(rows)
        elif plan.layout == "list":
            items = sum(cell.count(self.rows.item_sep) + 1 for cell in plan.items[0].filled)
        elif plan.layout == "onehot":
            marks = [(v, n) for column in plan.items for v, n in column.values.items()]
            absent = {value for value in {value for value, _ in marks} if truth(value) is False}
            items = sum(n for value, n in marks if value not in absent)
        else:
            items = sum(len(row) - row.count("") for row in rows)
        keys = set(zip(*(c.cells for c in plan.key), strict=True)) if plan.by_key else rows
        scale = self.table.n_rows() / max(len(rows), 1)
        return int(len(keys) * scale) + 1, int(items * scale) + 1

    def split(self, n: int) -> list["Reader"]:
        return [self.over(part, self.origin) for part in self.table.split(1 if self.sparse else n)]

    def blocks(self, size: int) -> Iterator[Any]:
        size = min(size, _CACHED_BYTES) if self._wanted.wide else size
        blocks = self.table.blocks(size, self._wanted)
        if not self.sparse:
            return blocks
        grids = map(self._grid, blocks)
        return filled_down(grids, self.plan.key[0], self.sparse, self._wanted.columns)

    def _grid(self, block: Any) -> tuple[Grid, NoteCounts]:
        grid, noted = self.table.grid(block, self._wanted)
        if self.plan.layout == "long" and isinstance(grid, Columns):
            grid = grid.with_encoded(self.plan.items[0].index)
        return self._without_headers(grid, noted), noted

    def chunk(self, block: Any) -> Chunk:
        grid, noted = block if self.sparse else self._grid(block)
        for test in self.tests:
            passed = test.passes(grid.column(test.column.index), noted)
            noted[test.dropped] += grid.n - int(passed.sum())
            grid = grid.filter(passed)
        chunk = cleaned_chunk(self.rows.chunk(grid, noted).pruned(), self.reading)
        if self.reading.per_file:
            chunk = chunk.with_keys_of(f"file {self.origin + 1}")
        encoding = getattr(getattr(self.table, "text", None), "encoding", None)
        return replace(chunk, noted=chunk.noted + noted, origin=self.origin, encoding=encoding)

    def _without_headers(self, grid: Grid, noted: NoteCounts) -> Grid:
        """Files that were joined end to end repeat their header, perhaps in another order."""
        if not self._headings or not self.table.preview.sep:
            return grid
        at_hand = self.table.preview.columns if isinstance(grid, Cells) else self._columns
        named = [column for column in at_hand if column.heading]
        places, again = np.arange(grid.n), grid
        for column in named:
            is_heading = holds_any(again.column(column.index), self._headings)
            if not is_heading.any():
                return grid
            places, again = places[is_heading], again.filter(is_heading)
        # Where a column's own name means yes, such a row is a basket with every item.
        if all(column.heading in column.values for column in named):
            return grid
        for column in named:
            headings = set(map(str.casefold, texts_of(again.column(column.index))))
            if other := headings - {column.heading.casefold().replace("\xa0", " ")}:
                raise MiningError(
                    f"The header of {self.name} comes again with {brief(min(other))} in place of "
                    f"{brief(column.heading)}. Mine the parts as separate files."
                )
        noted["Skipped the header where it came again, in {rows}."] += again.n
        return grid.filter(~np.isin(np.arange(grid.n), places))
