"""The items of each row of a grid, for each layout."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import NoteCounts
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, offsets_of, transposed
from fim_magics.errors import MiningError, brief
from fim_magics.reading.arrow_text import (
    Words,
    clean_codes,
    cleaned,
    edge_bytes,
    encoded,
    is_list,
    is_text,
    looked_up,
    numbers,
    texts_by_code,
)
from fim_magics.reading.cells import as_floats
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.conventions import Values
from fim_magics.reading.grids import Cells, Columns, Grid
from fim_magics.reading.items import split_items
from fim_magics.reading.notes import PADDING, quoting
from fim_magics.reading.plan import Plan
from fim_magics.reading.values import PLACEHOLDERS, is_number, truth, written

_STARTS_PLACEHOLDER = np.isin(np.arange(256), [ord(word[0]) for word in PLACEHOLDERS])
_BRACKETED = re.compile(
    r"(?:(?:frozen)?set\()?(?:\[(.*)\]|\{(.*)\})\)?|\((.*,.*|)\)|set\(()\)", re.S
)


def lines_cells(grid: Grid, plan: Plan, width: int) -> tuple[Sets, pa.Array]:
    """`width` is the number of columns that the preview showed."""
    indices = [column.index for column in plan.items]
    if isinstance(grid, Cells) and plan.ragged:
        return grid.without(sorted(set(range(width)) - set(indices))).rows, grid.words
    if not isinstance(grid, Cells):
        for index in indices:
            cleaned(grid.column(index))  # refuses ids that floats have damaged
    cells, words = grid.matrix(indices)
    return Sets.of_rows(cells), words


def are_placeholders(words: Words) -> Array:
    if isinstance(words, list):
        return np.array([isinstance(w, str) and w.strip() in PLACEHOLDERS for w in words], bool)
    if not is_text(words) or (
        words.type == pa.string() and not _STARTS_PLACEHOLDER.take(edge_bytes(words)[0]).any()
    ):
        return np.zeros(len(words), bool)
    return numbers(pc.is_in(words, pa.array(sorted(PLACEHOLDERS), words.type)))


def without_padding(cells: Sets, words: Words) -> tuple[Sets, NoteCounts]:
    """If placeholders only fill rows up to one length, the rows without them."""
    sizes = cells.sizes()
    if cells.n < 2 or not 1 < sizes.min() == sizes.max():
        return cells, NoteCounts()
    is_padding = looked_up(are_placeholders(words), cells.items, False).reshape(cells.n, -1)
    is_item = ~is_padding & (cells.items >= 0).reshape(cells.n, -1)
    if not is_padding.any() or (is_padding[:, :-1] & is_item[:, 1:]).any():
        return cells, NoteCounts()
    kept = Sets.of_sizes((~is_padding).sum(axis=1), cells.items[~is_padding.ravel()])
    found = np.unique(cells.items[is_padding.ravel()])
    example = min(Labels(words).take(found))
    return kept, NoteCounts({quoting(PADDING, example): int(is_padding.sum())})


def onehot_chunk(
    grid: Grid, plan: Plan, labels: Sequence[Any], marks_given: Mapping[str, bool]
) -> tuple[Chunk, Array]:
    """The chunk, and which rows have no cell filled. `marks_given` adds words for yes and no."""
    indices = [column.index for column in plan.items]
    if isinstance(grid, Columns) and (flags := grid.flags(indices)) is not None:
        items, rows = np.divmod(np.flatnonzero(flags), max(grid.n, 1))
        holders = Sets.of_sizes(np.bincount(items, minlength=len(indices)), rows)
        return Chunk.of(transposed(holders, grid.n), list(labels)), np.zeros(grid.n, bool)
    cells, words = grid.matrix(indices)
    texts = [text or "" for text in words.cast(pa.string()).to_pylist()]
    truths = (marks_given.get(text.casefold(), truth(text)) for text in texts)
    meanings = np.array([2 if own is None else own for own in truths], np.int8)
    negative = np.array([text[:1] == "-" and text[-1:].isdigit() for text in texts], bool)
    marks = looked_up(np.where(negative & (meanings == 0), np.int8(-1), meanings), cells, 0)
    if marks.max(initial=0) == 2:  # a cell may hold its column's own name for yes
        ids = {text.casefold(): at for at, text in enumerate(texts)}
        same = looked_up(np.array([ids[text.casefold()] for text in texts]), cells, -1)
        marks[same == [ids.get(column.name.casefold(), -2) for column in plan.items]] = 1
    if marks.max(initial=0) == 2:
        row, at = np.argwhere(marks == 2)[0]
        raise MiningError(
            f"The column {plan.items[at].name} holds {brief(texts[cells[row, at]])}, which is not "
            "yes, no or a quantity. Name it with --mark or --blank, leave the column out with "
            "--columns, or use --layout table."
        )
    rows, items = np.nonzero(marks > 0)
    chunk = Chunk.of(Sets.of_sizes(np.bincount(rows, minlength=grid.n), items), list(labels))
    return replace(chunk, noted=negatives_noted(int((marks < 0).sum()))), _blank(cells)


def negatives_noted(count: int) -> NoteCounts:
    return NoteCounts({"Read {values} below zero as absent.": count})


def respelt(grid: Grid, plan: Plan, readers: Mapping[int, Values]) -> Grid:
    """The items' columns, with the numbers of some written with a decimal point."""
    if not readers:
        return grid
    arrays = {column.index: grid.column(column.index) for column in plan.items}
    for index, reader in readers.items():
        codes, values = reader.distinct(arrays[index])
        texts = [
            written(value) if value is not None and is_number(text) else text
            for text, value in zip(texts_by_code(arrays[index])[1], values, strict=True)
        ]
        arrays[index] = pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))
    return Columns(arrays, grid.n)


def rounded(grid: Grid, plan: Plan, steps: Mapping[int, Array]) -> Grid:
    """The items' columns, with the numbers of some rounded down to their rising `steps`."""
    if not steps:
        return grid
    arrays = {column.index: grid.column(column.index) for column in plan.items}
    for index, values in steps.items():
        floats = as_floats(arrays[index])
        assert floats is not None
        codes = np.searchsorted(values, floats, "right").astype(np.int32) - 1
        arrays[index] = pa.DictionaryArray.from_arrays(codes, values, mask=np.isnan(floats))
    return Columns(arrays, grid.n)


def table_chunk(grid: Grid, plan: Plan, missing_mark: str) -> tuple[Chunk, Array]:
    """The chunk, and which of its rows have no cell filled."""
    cells, words = grid.matrix([column.index for column in plan.items])
    words = words.cast(pa.string())
    missing = looked_up(numbers(pc.equal(words, missing_mark).fill_null(True)), cells, True)
    pairs = cells + len(words) * np.arange(len(plan.items), dtype=np.int64)
    codes, found = encoded(pa.array(pairs.ravel(), mask=missing.ravel()))
    columns, values = np.divmod(numbers(found), max(len(words), 1))
    names = pa.array([column.name for column in plan.items]).take(columns)
    labels = pc.binary_join_element_wise(names, words.take(values), "=")
    return Chunk.of(Sets.of_rows(codes.reshape(cells.shape)), labels), _blank(cells)


def _blank(cells: Array) -> Array:
    return np.asarray(cells.max(axis=1, initial=-1) < 0)


def list_cells(column: pa.Array, sep: str) -> tuple[Sets, pa.Array, Array]:
    """The items in each cell of a column, their words, and which cells are missing."""
    if is_list(column):
        return *_flattened(column), numbers(column.is_null())
    codes, words = clean_codes(column)
    if not is_text(words):
        return Sets.of_rows(codes[:, None]), words, codes < 0
    if (
        not sep
        or pc.any(pc.match_substring_regex(words, r"""^[\[({]|^(frozen)?set\(|["']""")).as_py()
    ):
        lists = pa.array(
            [_written_list(text, sep) for text in words.to_pylist()], pa.list_(pa.string())
        )
    else:
        lists = pc.utf8_split_whitespace(words) if sep == " " else pc.split_pattern(words, sep)
    distinct_lists, items = _flattened(lists)
    with_empty = Sets(
        np.append(distinct_lists.offsets, len(distinct_lists.items)), distinct_lists.items
    )
    return with_empty.take(np.where(codes < 0, len(words), codes)), items, codes < 0


def _flattened(lists: pa.Array) -> tuple[Sets, pa.Array]:
    codes, words = encoded(lists.flatten())
    return Sets(offsets_of(numbers(pc.list_value_length(lists).fill_null(0))), codes), words


def _written_list(text: str, sep: str) -> list[str]:
    bracketed = _BRACKETED.fullmatch(text)
    if not bracketed:
        if re.match(r"""\[['"]""", text):
            raise MiningError(f"The list {brief(text)} is never closed. Mend that cell.")
        return split_items(text, sep)
    inner = bracketed[bracketed.lastindex or 0]
    if re.match(r"""\s*(?:[\[{]|(['"])[^'"]*\1\s*:)""", inner):
        raise MiningError(
            f"The cell {brief(text)} is not a flat list of items. Choose another with --item."
        )
    return split_items(inner, sep, escapes=True)
