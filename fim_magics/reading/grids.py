"""Some rows of a table, in one of two forms: cell after cell, or column by column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.sets import Sets
from fim_magics.reading.arrow_text import (
    chained,
    cleaned,
    distinct,
    encoded,
    looked_up,
    numbers,
)


@dataclass(frozen=True)
class Cells:
    """Rows of any length. Each cell is a position in `words`, or -1 if it is empty."""

    rows: Sets
    words: pa.Array

    @property
    def n(self) -> int:
        return self.rows.n

    def filter(self, kept: Array) -> "Cells":
        return self if kept.all() else replace(self, rows=self.rows.take(kept))

    def column(self, index: int) -> pa.Array:
        return _dictionary(self.matrix([index])[0].ravel(), self.words)

    def matrix(self, indices: Sequence[int]) -> tuple[Array, pa.Array]:
        """Some columns' cells, a row for each row, and the words that they point to."""
        sizes = self.rows.sizes()
        if self.n and sizes.min() == sizes.max() > max(indices):
            return self.rows.items.reshape(self.n, -1).take(indices, axis=1), self.words
        places = self.rows.offsets[:-1, None] + np.array(indices)
        places[places >= self.rows.offsets[1:, None]] = -1
        return looked_up(self.rows.items, places, -1), self.words

    def without(self, indices: Sequence[int]) -> "Cells":
        """These rows with some columns emptied."""
        items = self.rows.items.copy() if indices else self.rows.items
        for index in indices:
            items[self.rows.offsets[:-1][self.rows.sizes() > index] + index] = -1
        return replace(self, rows=Sets(self.rows.offsets, items))

    def filled_past(self, width: int) -> Array:
        """Which rows hold something beyond their first `width` cells."""
        if not self.n or self.rows.sizes().max() <= width:
            return np.zeros(self.n, bool)
        filled = np.concatenate([[0], np.cumsum(self.rows.items >= 0)])
        ends = self.rows.offsets[1:]
        return np.asarray(filled[ends] > filled[np.minimum(self.rows.offsets[:-1] + width, ends)])


@dataclass(frozen=True)
class Columns:
    """The wanted columns, by their position in the table."""

    arrays: dict[int, pa.Array]
    n: int

    def filter(self, kept: Array) -> "Columns":
        if kept.all():
            return self
        mask = pa.array(kept)
        return Columns(
            {at: array.filter(mask) for at, array in self.arrays.items()}, int(kept.sum())
        )

    def column(self, index: int) -> pa.Array:
        return self.arrays[index]

    def with_encoded(self, index: int) -> "Columns":
        """With one column as a dictionary, which spares each later look at it the hashing."""
        return replace(
            self, arrays=self.arrays | {index: _dictionary(*encoded(self.arrays[index]))}
        )

    def flags(self, indices: Sequence[int]) -> Array | None:
        """A row of bools for each of these columns; None unless that is all that they hold."""
        arrays = [self.arrays[index] for index in indices]
        if not all(isinstance(array, pa.BooleanArray) and not array.null_count for array in arrays):
            return None
        return numbers(pa.concat_arrays(arrays)).reshape(len(arrays), self.n)

    def matrix(self, indices: Sequence[int]) -> tuple[Array, pa.Array]:
        cells = np.empty((len(indices), self.n), np.int32)
        # Columns of one type are encoded as one, since each call has a cost and they may be many.
        groups: dict[object, list[int]] = {}
        for at, index in enumerate(indices):
            kind = self.arrays[index].type
            groups.setdefault(at if pa.types.is_dictionary(kind) else kind, []).append(at)
        every_word, known = [], 0
        for places in groups.values():
            codes, words = encoded(pa.concat_arrays([self.arrays[indices[at]] for at in places]))
            words = cleaned(words, ids=False)
            ids = np.where(numbers(words.is_valid()), known + np.arange(len(words)), -1)
            cells[places] = looked_up(ids.astype(np.int32), codes, -1).reshape(len(places), self.n)
            every_word.append(words)
            known += len(words)
        return cells.T, chained(every_word)


Grid = Cells | Columns


def _dictionary(codes: Array, words: pa.Array) -> pa.Array:
    mask = codes < 0 if codes.min(initial=0) < 0 else None
    return pa.DictionaryArray.from_arrays(codes, words, mask=mask, safe=False)


def split_cells(data: bytes, spans: Array, sep: str, quote: str) -> tuple[Cells, Array]:
    """The cells of each line that is not blank, and the position at which each such line ends."""
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"
    view = np.frombuffer(data, np.uint8)
    marks = view == ord(sep)
    for other in b"\n\r\t" if sep == " " else b"\n\r":
        if other in data:
            marks |= view == other
    ends = np.flatnonzero(marks)
    if len(spans):
        ends = ends[np.searchsorted(spans, ends) % 2 == 0]
    # Each cell is a view of the text that keeps the mark after it, so nothing is copied.
    offsets = np.zeros(len(ends) + 1, np.int32)
    np.add(ends, 1, out=offsets[1:], casting="unsafe")
    cells = pa.Array.from_buffers(
        pa.string(), len(ends), [None, *map(pa.py_buffer, (offsets, data))]
    )
    codes, words = encoded(cells)
    enders = view.take(ends)
    last_cells = np.flatnonzero((enders == 10) | (enders == 13))
    rows = Sets(np.concatenate([[0], last_cells + 1]), codes)

    words = pc.binary_slice(words.cast(pa.binary()), 0, -1).view(pa.string())
    new_ids, words = distinct(_unquoted(words, quote) if len(spans) else words)
    if sep == " ":
        rows = rows.recoded(new_ids)
        filled = rows.sizes() > 0
        rows = Sets(np.concatenate([[0], rows.offsets[1:][filled]]), rows.items)
    else:
        rows = Sets(rows.offsets, new_ids.take(codes))
        filled = (rows.sizes() > 1) | (rows.items[rows.offsets[:-1]] >= 0)
        rows = rows if filled.all() else rows.take(filled)
    return Cells(rows, words), ends[last_cells[filled]]


def _unquoted(words: pa.Array, quote: str) -> pa.Array:
    words = pc.ascii_trim(words, " \t")
    quoted = pc.starts_with(words, quote)
    mark = re.escape(quote)
    inner = pc.replace_substring_regex(
        words.filter(quoted), f"^{mark}((?:[^{mark}]|{mark}{mark})*){mark}", r"\1"
    )
    return pc.replace_with_mask(words, quoted, pc.replace_substring(inner, 2 * quote, quote))
