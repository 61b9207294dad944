"""What a plan makes of a grid's rows: their items, their keys and their attributes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import NoteCounts
from fim_magics.data.sets import Sets, as_sets
from fim_magics.errors import MiningError, brief
from fim_magics.options.parsers import bins_entries
from fim_magics.options.reading import Reading
from fim_magics.reading import layouts
from fim_magics.reading.arrow_text import (
    clean_codes,
    cleaned,
    distinct,
    encoded,
    is_text,
    looked_up,
    numbers,
    text_buffers,
    unnested,
    without_point,
)
from fim_magics.reading.assembly import Loss
from fim_magics.reading.attributes import Attribute, ids_of, readable
from fim_magics.reading.cells import differs_from_above, has_point, is_negative, name_counts
from fim_magics.reading.chunks import Chunk, ChunkLines
from fim_magics.reading.conventions import NUMBERS, Values
from fim_magics.reading.grids import Grid
from fim_magics.reading.items import given_separator
from fim_magics.reading.notes import EMPTY_ROW, NAMED_BUT_UNCODED, NO_ITEM, NO_KEY, quoting
from fim_magics.reading.plan import Plan
from fim_magics.reading.preview import Column, Preview
from fim_magics.reading.values import TOTAL, YES
from fim_magics.reading.word_search import matching

_PLACEHOLDERS = "Dropped {rows} whose item is a placeholder, such as {}"
PLACEHOLDER_NOTES = {
    Loss.PLACEHOLDER: f"{_PLACEHOLDERS}, and {Loss.PLACEHOLDER.mark} with nothing else. "
    "--placeholders keep or empty keeps them.",
    Loss.EMPTY_BASKET: f"{_PLACEHOLDERS}, which leaves {Loss.EMPTY_BASKET.mark} empty. "
    "--placeholders keep keeps them.",
}
_ROUNDED_ID = r"^\d([.,]\d+)?[eE]\+[1-9]\d$"


class RowReader:
    """Turns grids into chunks. `labels` are the names of the table's columns."""

    def __init__(
        self, plan: Plan, reading: Reading, preview: Preview, labels: Sequence[Any]
    ) -> None:
        self._plan, self._reading, self._labels = plan, reading, labels
        self._is_text, self._width = bool(preview.sep), len(preview.columns)
        self.attributes = {
            option: Attribute(option, column, reading) for option, column in plan.attributes.items()
        }
        priced = preview.find_all(reading.value, "--value")
        if priced and plan.layout != "long":
            raise MiningError("--value needs a row for each item. Remove it, or check --layout.")
        self.money = [readable(column, reading, "--value", is_date=False) for column in priced]
        self._quantity = None
        if reading.quantity is not None and not reading.keep_returns:
            self._quantity = preview.find(reading.quantity, "--quantity")
        sep = "," if reading.item_sep is None else reading.item_sep
        self.item_sep = "\n" if sep in ("\n", "\\n") else given_separator(sep)
        blanks = (*reading.blank, *(YES if reading.mark else ()))
        self._marks = {str(own).casefold(): False for own in blanks}
        self._marks |= {str(own).casefold(): True for own in reading.mark}
        more = [plan.name, self._quantity, *plan.attributes.values(), *priced]
        self.columns = [*plan.items, *plan.key, *filter(None, more)]
        # A table's columns of numbers that have a decimal comma, or may have one.
        numeric = _number_columns(preview, reading) if self._is_text else []
        every = (Values.of(column, NUMBERS, reading) for column in numeric if column in plan.items)
        self.respelt = {
            own.column.index: own
            for own in every
            if own.way == "," or (not own.way and len(NUMBERS.fitting(own.column.values) or ()) > 1)
        }
        # By a column's position, the values to which its numbers are rounded down.
        self.rounding: dict[int, Array] = {}

    def chunk(self, grid: Grid, noted: NoteCounts) -> Chunk:
        return self._long(grid, noted) if self._plan.layout == "long" else self._row_each(grid)

    def _long(self, grid: Grid, noted: NoteCounts) -> Chunk:
        plan = self._plan
        codes, words = encoded(grid.column(plan.items[0].index))
        ids = self._as_ids(words)
        new_ids, words = distinct(ids, unique=ids is words)
        if self._is_text and not self._reading.literal:
            _refuse_rounded(plan.items[0], words)
        losses = self._losses(grid, codes, new_ids, words, noted)
        # An order's rows mostly stand together, so its key is cleaned once for each such run.
        changes = np.zeros(grid.n, bool)
        changes[:1] = True
        for column in (*plan.key, *plan.attributes.values()):
            changes[1:] |= differs_from_above(grid.column(column.index))
        starts = np.flatnonzero(changes)
        if losses is not None:
            codes = np.where(losses > 0, np.int32(-1), codes)
        runs = Sets(np.append(starts, grid.n), codes)
        chunk = Chunk(as_sets(runs, new_ids), words)
        has_items = chunk.rows.sizes() > 0
        if losses is not None:
            chunk = replace(chunk, loss=np.maximum.reduceat(losses, starts))
        # A row that is dropped says nothing of its basket's customer or date.
        speaks = has_items | (chunk.loss == Loss.EMPTY_BASKET)
        attributes = self._attributes_of(grid, starts, speaks)
        chunk = replace(chunk, keys=self._keys(grid, starts), attributes=attributes)
        keyed = numbers(chunk.keys.is_valid()) if chunk.keys else np.zeros(0, bool)
        kept = np.repeat(keyed, runs.sizes())
        if plan.name or self.money or new_ids.min(initial=0) < 0:
            codes = looked_up(new_ids, codes, -1)
        is_left = True if losses is None else losses == 0
        noted[NO_KEY] += int((~kept & is_left).sum())
        lacks_item = kept & (codes < 0) & is_left
        if plan.name and lacks_item.any():
            has_name = lacks_item & (clean_codes(grid.column(plan.name.index))[0] >= 0)
            noted[NAMED_BUT_UNCODED] += int(has_name.sum())
            lacks_item &= ~has_name
        noted[NO_ITEM] += int(lacks_item.sum())
        kept &= codes >= 0
        if plan.name:
            names = name_counts(codes, words, grid.column(plan.name.index), kept)
            chunk = replace(chunk, names=names)
        if self.money:
            assert chunk.keys is not None
            keys = chunk.keys.take(np.cumsum(changes) - 1)
            chunk = replace(chunk, lines=self._lines(grid, codes, words, keys, kept, noted))
        return chunk.where(keyed & (has_items | (chunk.loss > 0)))

    def _losses(
        self, grid: Grid, codes: Array, new_ids: Array, words: pa.Array, noted: NoteCounts
    ) -> Array | None:
        """Each row's `Loss`, or 0; None if no row has one."""
        losses, rule = np.zeros(grid.n, np.int8), self._reading.placeholder_rule
        if self._quantity:
            losses[is_negative(grid.column(self._quantity.index))] = Loss.RETURN
            reason = (
                f"Dropped {{rows}} with a negative {self._quantity.name}, as returns have, and "
                f"{Loss.RETURN.mark} with nothing else. --keep-returns keeps them."
            )
            noted[reason] += int(np.count_nonzero(losses))
        if rule != "keep" and (marked := layouts.are_placeholders(words)).any():
            loss = Loss.PLACEHOLDER if rule == "drop" else Loss.EMPTY_BASKET
            items = looked_up(new_ids, codes, -1)
            is_hit = looked_up(marked, items, False) & (losses == 0)
            losses[is_hit] = loss
            for item, count in zip(*np.unique(items[is_hit], return_counts=True), strict=True):
                noted[quoting(PLACEHOLDER_NOTES[loss], words[item].as_py())] += int(count)
        return losses if losses.any() else None

    def _lines(
        self,
        grid: Grid,
        codes: Array,
        words: pa.Array,
        keys: pa.Array,
        kept: Array,
        noted: NoteCounts,
    ) -> ChunkLines:
        values = np.prod([own.floats(grid.column(own.column.index)) for own in self.money], 0)
        noted["Found no number for --value in {rows}."] += int(np.isnan(values[kept]).sum())
        kept, weights = kept & ~np.isnan(values), None
        if weight := self.attributes.get("weight"):
            weights = weight.weights(grid.column(weight.column.index).filter(kept))
        return ChunkLines(words, codes[kept], values[kept], keys.filter(kept), weights)

    def _row_each(self, grid: Grid) -> Chunk:
        plan, reason = self._plan, EMPTY_ROW
        keeps_placeholders = self._reading.placeholder_rule == "keep"
        if plan.layout == "onehot":
            labels = [self._labels[column.index] for column in plan.items]
            chunk, blank = layouts.onehot_chunk(grid, plan, labels, self._marks)
        elif plan.layout == "table":
            rounded = layouts.rounded(
                layouts.respelt(grid, plan, self.respelt), plan, self.rounding
            )
            chunk, blank = layouts.table_chunk(rounded, plan, "" if keeps_placeholders else "?")
        elif plan.layout == "lines":
            (cells, words), noted = layouts.lines_cells(grid, plan, self._width), NoteCounts()
            if not keeps_placeholders:
                cells, noted = layouts.without_padding(cells, words)
            chunk = replace(Chunk.of(cells, self._as_ids(words)), noted=noted)
            blank = chunk.rows.sizes() == 0
        else:
            cells, words, blank = layouts.list_cells(
                grid.column(plan.items[0].index), self.item_sep
            )
            chunk, reason = Chunk.of(cells, words), NO_ITEM
        keys = self._keys(grid, None)
        if keys is not None and reason == EMPTY_ROW:
            blank &= numbers(keys.is_null())
        if plan.layout in ("onehot", "table") and not self._is_text:
            blank[:] = False  # a frame has no spacer rows
        chunk = replace(chunk, keys=keys, attributes=self._attributes_of(grid, None, ~blank))
        chunk = chunk.where(~blank, reason)
        if self._has_margins and chunk.keys is not None:
            texts = chunk.keys.cast(pa.string()).fill_null("")
            totals = pc.match_substring_regex(texts, f"^{TOTAL}$", ignore_case=True)
            chunk = chunk.where(~numbers(totals), "Skipped {rows} of totals.")
        if plan.by_key and chunk.keys is not None:
            chunk = chunk.where(numbers(chunk.keys.is_valid()), NO_KEY)
        return chunk

    @property
    def _has_margins(self) -> bool:
        """A pivot table whose last column of totals gives no item has a row of totals too."""
        is_used = self._plan.items[-1].index == self._width - 1
        is_total = re.fullmatch(TOTAL, str(self._labels[-1]), re.I)
        return self._plan.layout == "onehot" and not is_used and bool(is_total)

    def _as_ids(self, words: pa.Array) -> pa.Array:
        if self._reading.has("floats") and is_text(words) and has_point(words):
            return without_point(cleaned(words))
        return words

    def _keys(self, grid: Grid, rows: Array | None) -> pa.Array | None:
        keys = []
        for column in self._plan.key:
            cells = grid.column(column.index)
            keys.append(unnested(ids_of(cells if rows is None else cells.take(rows), column)))
            if self._plan.by_key:
                _refuse_rounded(column, keys[-1])
        if len(keys) > 1:
            return pc.binary_join_element_wise(*(key.cast(pa.string()) for key in keys), " · ")
        return keys[0] if keys else None

    def _attributes_of(self, grid: Grid, rows: Array | None, speaks: Array) -> pa.Table | None:
        """The attributes of some rows. They are null, and are not read, where `speaks` is not."""
        if not self.attributes:
            return None
        rows, places = np.arange(grid.n) if rows is None else rows, None
        if not speaks.all():
            rows, places = rows[speaks], pa.array(np.cumsum(speaks) - 1, mask=~speaks)
        table = pa.table(
            {
                option: read(grid.column(read.column.index).take(rows))
                for option, read in self.attributes.items()
            }
        )
        return table if places is None else table.take(places)


def _refuse_rounded(column: Column, ids: pa.Array) -> None:
    has_plus = is_text(ids) and b"+" in text_buffers(ids.cast(pa.string()))[1].tobytes()
    if has_plus and (rounded := matching(ids.drop_null(), _ROUNDED_ID)):
        raise MiningError(
            f"The column {column.name} holds {brief(rounded[0])}: an id that a spreadsheet has "
            "rounded. Export that column again as text."
        )


def _number_columns(preview: Preview, reading: Reading) -> list[Column]:
    cut = [name for name, _ in bins_entries(reading.bins) if name is not None and preview.has(name)]
    return [*preview.find_all(reading.numbers, "--numbers"), *preview.find_all(cut, "--bins")]
