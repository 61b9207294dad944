"""A table with its plan: blocks of rows go in, and chunks come out."""

import copy
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.data.baskets import Tally
from fim_magics.data.sets import Sets, as_sets
from fim_magics.errors import MiningError, brief, did_you_mean
from fim_magics.options.declarations import Options
from fim_magics.reading import layouts
from fim_magics.reading.arrow_text import (
    clean_codes,
    cleaned,
    distinct,
    encoded,
    is_text,
    looked_up,
    numbers,
    plain,
    text_buffers,
    texts_of,
    unnested,
    without_point,
)
from fim_magics.reading.attributes import date_column, money, money_column, period_of, periods
from fim_magics.reading.cells import (
    as_floats,
    differs_from_above,
    holds_any,
    is_negative,
    name_counts,
    without_placeholders,
)
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.files import File
from fim_magics.reading.filling import filled_down, written_once
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.grids import Columns, Grid
from fim_magics.reading.infer.checks import NAMED_BUT_UNCODED, ROUNDED_ID, refuse_rounded
from fim_magics.reading.infer.column_roles import TOTAL
from fim_magics.reading.infer.evidence import is_row_total
from fim_magics.reading.infer.plan import Plan, attribute_columns
from fim_magics.reading.infer.preview import NUMERIC, Column, Preview
from fim_magics.reading.infer.readings import infer
from fim_magics.reading.items import separator_name
from fim_magics.reading.layouts import are_placeholders
from fim_magics.reading.notes import EMPTY_ROW, NO_ITEM, NO_KEY, PADDING
from fim_magics.reading.receipts import (
    SUM_ROW,
    hold_quantities,
    planned_labels,
    sum_labels,
    without_quantities,
)
from fim_magics.reading.tables import RowTable, Wanted
from fim_magics.reading.values import truth
from fim_magics.reading.where import Test, parse_test
from fim_magics.reading.word_search import matching
from fim_magics.runtime.compile import Array

_WHOLE = re.compile(r"(?:\d++(?:\.0)?(?: |\Z))++")
_PLACEHOLDER_ROW = "Dropped {rows} whose item is a placeholder, such as NONE or nan."


class Reader:
    """A `BlockSource` over a table. `origin` is the number of its file."""

    def __init__(self, table: RowTable, options: Options, origin: int = 0) -> None:
        self.table, self.origin, self.name = table, origin, table.name
        preview = table.preview
        self.plan: Plan = infer(preview, options, table.name)
        self._attributes = attribute_columns(preview, options)
        self._tests = [self._decided(parse_test(test, preview)) for test in options.where]
        plan, tested = self.plan, [test.column for test in self._tests]
        self._quantity = None if options.keep_returns else _quantity_column(preview, plan, tested)
        kept = self._attributes.values()
        priced = preview.find_all(options.value, "--value")
        if priced and plan.layout != "long":
            raise MiningError("--value needs a row for each item. Remove it, or check --layout.")
        self._money = [money_column(column, preview.sep, self._cells) for column in priced]
        self._period = period_of(options.by)[1]
        self._dates = self._period and date_column(
            self._attributes["by"], self._period, self._cells
        )
        columns = [*plan.items, *plan.key, *tested, *kept, *priced, plan.name, self._quantity]
        self._columns = list({column.index: column for column in columns if column}.values())
        self.sparse: list[Column] = []
        if plan.layout == "long":
            of_baskets = dict.fromkeys([*plan.key, *tested, *kept])
            self.sparse = written_once(preview, plan.key[0], of_baskets)
        self._wanted = Wanted(
            tuple(column.index for column in self._columns),
            wide=plan.layout not in ("long", "list"),
            ragged=plan.layout == "lines",
        )
        kinds = {column.kind for column in plan.items[:50]} - {"empty"}
        values = " ".join(value for column in plan.items[:50] for value in column.values)
        self._whole_numbers = bool(
            preview.sep and kinds == {"integer"} and _WHOLE.fullmatch(values)
        )
        self._has_margins = plan.layout == "onehot" and is_row_total(
            preview.columns[-1], preview.columns
        )
        self._headings = [heading.casefold() for heading in preview.header or () if heading]
        self._sums = sum_labels(plan) if plan.layout == "long" else []
        self._has_quantities = hold_quantities(planned_labels(plan))
        self._size = self._estimated_size()
        # By a column's position, the values to which its numbers are rounded down.
        self.rounding: dict[int, Array] = {}

    @property
    def by_key(self) -> bool:
        return self.plan.by_key

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes + self.plan.notes

    @property
    def has_basket_per_row(self) -> bool:
        return not (self.by_key or self._tests)

    def numbers_in(self, columns: Sequence[Column]) -> dict[Column, Array]:
        """The values of those columns that hold plain numbers throughout."""
        parts: dict[Column, list[Any]] = {column: [] for column in columns}
        for block in self.blocks(1 << 22):
            grid, _ = self._grid(block)
            for column, floats in parts.items():
                floats.append(as_floats(grid.column(column.index)))
        return {c: np.concatenate(p) for c, p in parts.items() if all(a is not None for a in p)}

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

    def text_rows(self, names: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """Every row, as the text of some columns; empty where this table lacks one."""
        preview = self.table.preview
        places = [preview.find(name, "").index if preview.has(name) else None for name in names]
        wanted = Wanted(tuple(at for at in places if at is not None))
        for block in self.table.blocks(1 << 18, wanted):
            grid, _ = self.table.grid(block, wanted)
            columns = [[""] * grid.n if at is None else texts_of(grid.column(at)) for at in places]
            yield from zip(*columns, strict=True)

    def for_twin(self, file: File, origin: int) -> "Reader | None":
        """This reader over another file, if that has the very same header."""
        if not isinstance(self.table, TextTable) or self._tests or self._money or self._dates:
            return None
        if (table := self.table.twin(file)) is None:
            return None
        twin = copy.copy(self)
        twin.table, twin.name, twin.origin = table, table.name, origin
        scale = table.n_rows() / self.table.n_rows()
        twin._size = int(self._size[0] * scale) + 1, int(self._size[1] * scale) + 1
        return twin

    @property
    def how(self) -> str:
        plan, sep = self.plan, self.table.preview.sep
        key = " + ".join(column.name for column in plan.key)
        item = plan.items[0].name if plan.items else ""
        if plan.layout == "long":
            item = f"{item} as {plan.name.name}" if plan.name else item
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
        if self._quantity:
            is_return = is_negative(grid.column(self._quantity.index))
            reason = f"Dropped {{rows}} with a negative {self._quantity.name}, as returns have."
            tally[f"{reason} --keep-returns keeps them."] += int(is_return.sum())
            grid = grid.filter(~is_return)
        chunk = self._long(grid, tally) if self.plan.layout == "long" else self._row_each(grid)
        if self._has_quantities:
            chunk = without_quantities(chunk)
        encoding = getattr(getattr(self.table, "text", None), "encoding", None)
        return replace(
            chunk.pruned(), tally=chunk.tally + tally, origin=self.origin, encoding=encoding
        )

    def _without_headers(self, grid: Grid, tally: Tally) -> Grid:
        """Files that were joined end to end repeat their header, perhaps in another order."""
        named = [column for column in self._columns if column.heading]
        if not named or not self.table.preview.sep:
            return grid
        repeats = holds_any(grid.column(named[0].index), self._headings)
        for column in named[1:3] if repeats.any() else ():
            repeats &= holds_any(grid.column(column.index), self._headings)
        if not repeats.any() or all(column.heading in column.values for column in named[:3]):
            return grid
        again = grid.filter(repeats)
        for column in named:
            headings = set(map(str.casefold, texts_of(again.column(column.index))))
            if other := headings - {column.heading.casefold()}:
                raise MiningError(
                    f"The header of {self.name} comes again with {brief(min(other))} in place of "
                    f"{brief(column.heading)}. Mine the parts as separate files."
                )
        tally["Skipped the header where it came again, in {rows}."] += again.n
        return grid.filter(~repeats)

    def _long(self, grid: Grid, tally: Tally) -> Chunk:
        codes, words = encoded(grid.column(self.plan.items[0].index))
        ids = self._as_ids(words)
        new_ids, words = distinct(ids, unique=ids is words)
        no_items = {_PLACEHOLDER_ROW: are_placeholders(words)}
        if self._sums:
            no_items[SUM_ROW] = numbers(pc.is_in(words, pa.array(self._sums)))
        for reason, marked in no_items.items():
            if marked.any():
                is_dropped = looked_up(looked_up(marked, new_ids, False), codes, False)
                tally[reason] += int(is_dropped.sum())
                grid, codes = grid.filter(~is_dropped), codes[~is_dropped]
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
        name = self.plan.name
        if name or self._money or new_ids.min(initial=0) < 0:
            codes = looked_up(new_ids, codes, -1)
        tally[NO_KEY] += grid.n - int(kept.sum())
        lacks_item = kept & (codes < 0)
        if name and lacks_item.any():
            has_name = lacks_item & (clean_codes(grid.column(name.index))[0] >= 0)
            tally[NAMED_BUT_UNCODED] += int(has_name.sum())
            lacks_item &= ~has_name
        tally[NO_ITEM] += int(lacks_item.sum())
        kept &= codes >= 0
        if name:
            chunk = replace(chunk, names=name_counts(codes, words, grid.column(name.index), kept))
        if self._money:
            values = np.prod([money(own, grid.column(own.column.index)) for own in self._money], 0)
            tally["Found no number for --value in {rows}."] += int(np.isnan(values[kept]).sum())
            kept &= ~np.isnan(values)
            chunk = replace(chunk, lines=(words, codes[kept], values[kept]))
        return chunk.where(keyed & (chunk.rows.sizes() > 0))

    def _row_each(self, grid: Grid) -> Chunk:
        plan, reason = self.plan, EMPTY_ROW
        if plan.layout == "onehot":
            labels = self.table.labels
            chunk, blank = layouts.onehot_chunk(grid, plan, [labels[c.index] for c in plan.items])
        elif plan.layout == "table":
            chunk, blank = layouts.table_chunk(layouts.rounded(grid, plan, self.rounding), plan)
        elif plan.layout == "lines":
            cells, words = layouts.lines_cells(grid, plan, len(self.table.preview.columns))
            cells, n_padding = layouts.without_padding(cells, words)
            chunk = replace(Chunk.of(cells, self._as_ids(words)), tally=Tally({PADDING: n_padding}))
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
        has_point = self._whole_numbers and pc.any(pc.match_substring(words, ".")).as_py()
        return without_point(cleaned(words)) if has_point else words

    def _with_keys(self, chunk: Chunk, grid: Grid, rows: Array | None) -> Chunk:
        def ids(column: Column) -> pa.Array:
            values = grid.column(column.index)
            values = cleaned(plain(values if rows is None else values.take(rows)))
            return without_point(without_placeholders(values, any_kind=column.is_idlike))

        keys = [unnested(ids(column)) for column in self.plan.key]
        for column, values in zip(self.plan.key, keys, strict=True):
            if self.plan.by_key and is_text(values) and b"+" in text_buffers(values)[1].tobytes():
                refuse_rounded(column, matching(values.drop_null(), ROUNDED_ID))
        if len(keys) > 1:
            keys = [pc.binary_join_element_wise(*(key.cast(pa.string()) for key in keys), " · ")]
        columns = {option: ids(column) for option, column in self._attributes.items()}
        if self._dates:
            columns["by"] = periods(self._dates, self._period, columns["by"])
        attributes = pa.table(columns) if columns else None
        return replace(chunk, keys=keys[0] if keys else None, attributes=attributes)


def _quantity_column(preview: Preview, plan: Plan, tested: Sequence[Column]) -> Column | None:
    """The column whose negative values are returns, unless the user tests it."""
    columns = [c for c in preview.columns if c.role == "quantity" and c.kind in NUMERIC]
    is_wanted = plan.layout == "long" and columns and not set(columns) & set(tested)
    return columns[0] if is_wanted else None
