"""A table with its plan: blocks of rows go in, and chunks come out."""

import copy
import operator
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.data.baskets import Tally
from fim_magics.data.sets import Sets, as_sets
from fim_magics.errors import MiningError, brief, did_you_mean
from fim_magics.options.command_line import how_to_run
from fim_magics.options.declarations import Options
from fim_magics.reading import layouts
from fim_magics.reading.arrow_text import (
    cleaned,
    differs_from_above,
    distinct,
    encoded,
    holds_word,
    is_negative,
    looked_up,
    name_counts,
    numbers,
    plain,
    without_placeholders,
    without_point,
)
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.filling import filled_down, written_once
from fim_magics.reading.grids import Columns, Grid
from fim_magics.reading.infer.column_roles import TOTAL
from fim_magics.reading.infer.evidence import is_row_total
from fim_magics.reading.infer.plan import Plan, UnclearError, attribute_columns
from fim_magics.reading.infer.preview import NUMERIC, Column
from fim_magics.reading.infer.readings import infer
from fim_magics.reading.items import separator_name
from fim_magics.reading.notes import EMPTY_ROW, NO_ITEM, NO_KEY
from fim_magics.reading.tables import RowTable, Wanted
from fim_magics.reading.values import truth
from fim_magics.reading.where import Test, parse_test
from fim_magics.runtime.compile import Array

_WHOLE = re.compile(r"(?:\d++(?:\.0)?(?: |\Z))++")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+[1-9]\d", re.I)


class Reader:
    """A `BlockSource` over a table. `origin` is the number of its file."""

    def __init__(self, table: RowTable, options: Options, origin: int = 0) -> None:
        self.table, self.origin, self.name = table, origin, table.name
        preview = table.preview
        try:
            self.plan: Plan = infer(preview, options)
        except UnclearError as doubt:
            raise doubt.explained(table.name, preview, options) from None
        self._attributes, self._name = attribute_columns(preview, options), None
        if isinstance(options.names, str) and preview.has(options.names):
            self._name = preview.find(options.names, "--names")
            if self.plan.layout != "long":
                raise MiningError("--names can name a column only in the layout long. Give a file.")
        self._tests = [self._decided(parse_test(test, preview)) for test in options.where]
        self._quantity, self._returns_note = self._watched_quantity(options)
        plan, tested = self.plan, [test.column for test in self._tests]
        kept = self._attributes.values()
        columns = [*plan.items, *plan.key, *tested, *kept, self._name, self._quantity]
        self._columns = list(dict.fromkeys(column for column in columns if column))
        self.sparse: list[Column] = []
        if plan.layout == "long":
            of_baskets = dict.fromkeys([*plan.key, *tested, *kept])
            self.sparse = written_once(preview, plan.key[0], of_baskets)
        self._wanted = Wanted(
            tuple(column.index for column in self._columns),
            wide=plan.layout not in ("long", "list"),
            ragged=plan.layout == "lines",
        )
        values = " ".join(value for column in plan.items[:50] for value in column.values)
        self._whole_numbers = bool(preview.sep and ".0" in values and _WHOLE.fullmatch(values))
        self._has_margins = plan.layout == "onehot" and is_row_total(
            preview.columns[-1], preview.columns
        )
        self._refuse_rounded_ids()
        self._size = self._estimated_size()

    @property
    def by_key(self) -> bool:
        return self.plan.by_key

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes + self.plan.notes

    def _decided(self, test: Test) -> Test:
        return test.decided_by(self._cells(test.column)) if test.is_undecided else test

    def _cells(self, column: Column) -> Iterator[pa.Array]:
        """One whole column, a block at a time."""
        wanted = Wanted((column.index,))
        for block in self.table.blocks(1 << 20, wanted):
            yield self.table.grid(block, wanted)[0].column(column.index)

    def misspelt_values(self) -> list[str]:
        """For a table that gave no basket: a sentence on each `=` test whose value no row has."""
        tests = [test for test in self._tests if test.compare is operator.eq]
        return list(filter(None, (test.misspelling(self._cells(test.column)) for test in tests)))

    def idle_tests(self, tally: Tally) -> list[str]:
        """A note on each `!=` test that dropped no row, if the first rows hold a value like its."""
        return [
            f"--where {brief(test.written)} dropped no row.{near}"
            for test in self._tests
            if test.compare is operator.ne and test.names_text and not tally[test.dropped]
            if (near := did_you_mean(test.text, test.column.values))
        ]

    def _watched_quantity(self, options: Options) -> tuple[Column | None, str]:
        """A quantity column whose negative values would be counted as purchases, and its note."""
        tested = [test.column for test in self._tests]
        for column in self.table.preview.columns if self.plan.layout == "long" else ():
            if column.role == "quantity" and column.kind in NUMERIC and column not in tested:
                advice = how_to_run(options, {"where": f"{column.name} > 0"})
                kept = f"Kept {{rows}} with a negative {column.name}, as returns have."
                return column, f"{kept} To drop them, {advice}"
        return None, ""

    def _refuse_rounded_ids(self) -> None:
        ids = self.plan.key + self.plan.items if self.plan.layout == "long" else ()
        for column in ids if self.table.preview.sep else ():
            if rounded := next(filter(_ROUNDED_ID.fullmatch, column.values), None):
                raise MiningError(
                    f"The column {column.name} holds {brief(rounded)}: an id that a spreadsheet "
                    "has rounded. Export that column again as text."
                )

    @property
    def how(self) -> str:
        plan, sep = self.plan, self.table.preview.sep
        key = " + ".join(column.name for column in plan.key)
        item = plan.items[0].name if plan.items else ""
        if plan.layout == "long":
            return f"a row per item, {item} by {key}"
        how = {
            "lines": f"one basket a line, {separator_name(sep)}" if sep else "one basket a row",
            "onehot": "one-hot, a column per item",
            "table": "a table, items as column=value",
            "list": f"a list of items in {item}",
        }[plan.layout]
        if plan.layout == "lines" and self.table.preview.header and sep:
            how += ", below a header"
        return how + (f", {'joined' if plan.by_key else 'named'} by {key}" if key else "")

    def size(self) -> tuple[int, int]:
        """About how many baskets, and items in them all."""
        return self._size

    def _estimated_size(self) -> tuple[int, int]:
        plan, rows = self.plan, self.table.preview.rows
        if plan.layout == "long":
            items = len(rows)
        elif plan.layout == "list":
            items = sum(cell.count(plan.inner_sep) + 1 for cell in plan.items[0].filled)
        elif plan.layout == "onehot":
            items = sum([n for c in plan.items for v, n in c.values.items() if truth(v)])
        else:
            items = sum(len(row) - row.count("") for row in rows)
        keys = (
            set(zip(*(column.cells for column in plan.key), strict=True)) if plan.by_key else rows
        )
        scale = self.table.n_rows() / max(len(rows), 1)
        return int(len(keys) * scale) + 1, int(items * scale) + 1

    def split(self, n: int) -> list["Reader"]:
        readers = []
        for table in self.table.split(1 if self.sparse else n):
            readers.append(copy.copy(self))
            readers[-1].table = table
        return readers

    def blocks(self, size: int) -> Iterator[Any]:
        # Every cell of a wide block is looked at several times, so it is kept within the cache.
        blocks = self.table.blocks(min(size, 1 << 20) if self._wanted.wide else size, self._wanted)
        if not self.sparse:
            return blocks
        return filled_down(
            map(self._grid, blocks), self.plan.key[0], self.sparse, self._wanted.columns
        )

    def _grid(self, block: Any) -> tuple[Grid, Tally]:
        grid, tally = self.table.grid(block, self._wanted)
        if self.plan.layout == "long" and isinstance(grid, Columns):
            grid = grid.with_encoded(self.plan.items[0].index)
        return self._without_headers(grid, tally), tally

    def chunk(self, block: Any) -> Chunk:
        grid, tally = block if self.sparse else self._grid(block)
        for test in self._tests:
            passed = test.passes(grid.column(test.column.index), tally)
            tally[test.dropped] += grid.n - int(passed.sum())
            grid = grid.filter(passed)
        chunk = self._long(grid, tally) if self.plan.layout == "long" else self._row_each(grid)
        encoding = getattr(getattr(self.table, "text", None), "encoding", None)
        return replace(
            chunk.pruned(), tally=chunk.tally + tally, origin=self.origin, encoding=encoding
        )

    def _without_headers(self, grid: Grid, tally: Tally) -> Grid:
        """Files that were joined end to end repeat their header."""
        named = [column for column in self._columns if column.heading][:3]
        if not named or not self.table.preview.sep:
            return grid
        repeats = np.ones(grid.n, bool)
        for column in named:
            repeats &= holds_word(grid.column(column.index), column.heading)
            if not repeats.any():
                return grid
        if all(column.heading in column.values for column in named):
            return grid
        tally["Skipped the header where it came again, in {rows}."] += int(repeats.sum())
        return grid.filter(~repeats)

    def _long(self, grid: Grid, tally: Tally) -> Chunk:
        codes, words = encoded(grid.column(self.plan.items[0].index))
        new_ids, words = distinct(self._as_ids(words), unique=not self._whole_numbers)
        # An order's rows mostly stand together, so its key is cleaned once for each such run.
        changes = np.zeros(grid.n, bool)
        changes[:1] = True
        for column in (*self.plan.key, *self._attributes.values()):
            changes[1:] |= differs_from_above(grid.column(column.index))
        starts = np.flatnonzero(changes)
        rows = Sets(np.append(starts, grid.n), codes)
        chunk = self._with_keys(Chunk(as_sets(rows, new_ids), words), grid, starts)
        keyed = numbers(chunk.keys.is_valid()) if chunk.keys else np.zeros(0, bool)
        kept = np.repeat(keyed, rows.sizes())
        if self._name or new_ids.min(initial=0) < 0:
            codes = looked_up(new_ids, codes, -1)
        tally[NO_KEY] += grid.n - int(kept.sum())
        tally[NO_ITEM] += int((kept & (codes < 0)).sum())
        kept &= codes >= 0
        if self._quantity:
            tally[self._returns_note] += int(
                (is_negative(grid.column(self._quantity.index)) & kept).sum()
            )
        if self._name:
            chunk = replace(
                chunk, names=name_counts(codes, words, grid.column(self._name.index), kept)
            )
        return chunk.where(keyed & (chunk.rows.sizes() > 0))

    def _row_each(self, grid: Grid) -> Chunk:
        plan, reason = self.plan, EMPTY_ROW
        if plan.layout == "onehot":
            labels = self.table.labels
            chunk, blank = layouts.onehot_chunk(grid, plan, [labels[c.index] for c in plan.items])
        elif plan.layout == "table":
            chunk, blank = layouts.table_chunk(grid, plan)
        elif plan.layout == "lines":
            cells, words = layouts.lines_cells(grid, plan, len(self.table.preview.columns))
            chunk = Chunk.of(cells, self._as_ids(words))
            blank = chunk.rows.sizes() == 0
        else:
            cells, words, blank = layouts.list_cells(
                grid.column(plan.items[0].index), plan.inner_sep
            )
            chunk, reason = Chunk.of(cells, words), NO_ITEM
        chunk = self._with_keys(chunk, grid, None)
        if chunk.keys is not None and reason == EMPTY_ROW:
            blank &= numbers(chunk.keys.is_null())
        if plan.layout in ("onehot", "table") and not self.table.preview.sep:
            blank[:] = False  # a frame has no spacer rows
        chunk = chunk.where(~blank, reason)
        if self._has_margins and chunk.keys is not None:
            keys = chunk.keys.cast(pa.string()).fill_null("")
            totals = pc.match_substring_regex(keys, f"^{TOTAL}$", ignore_case=True)
            chunk = chunk.where(~numbers(totals), "Skipped {rows} of totals.")
        if plan.by_key and chunk.keys is not None:
            chunk = chunk.where(numbers(chunk.keys.is_valid()), NO_KEY)
        return chunk

    def _as_ids(self, words: pa.Array) -> pa.Array:
        return without_point(cleaned(words)) if self._whole_numbers else words

    def _with_keys(self, chunk: Chunk, grid: Grid, rows: Array | None) -> Chunk:
        def ids(column: Column) -> pa.Array:
            values = grid.column(column.index)
            values = cleaned(plain(values if rows is None else values.take(rows)))
            return without_point(without_placeholders(values, any_kind=column.is_idlike))

        keys = [ids(column) for column in self.plan.key]
        if len(keys) > 1:
            keys = [pc.binary_join_element_wise(*(key.cast(pa.string()) for key in keys), " · ")]
        columns = list(map(ids, self._attributes.values()))
        attributes = pa.Table.from_arrays(columns, list(self._attributes)) if columns else None
        return replace(chunk, keys=keys[0] if keys else None, attributes=attributes)
