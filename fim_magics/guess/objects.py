"""The reading of a Python object: a frame, a matrix, a Dask collection or plain lists."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fim_magics.errors import MiningError, brief
from fim_magics.guess.choices import KEY_ROLES
from fim_magics.guess.dialect import likeliest_separator
from fim_magics.guess.doubts import Doubt
from fim_magics.guess.header import name_their_own_cells
from fim_magics.guess.headings import is_known, role
from fim_magics.guess.layout import with_layout
from fim_magics.guess.like import like
from fim_magics.guess.sample import (
    NUMERIC,
    TableSample,
    is_all_flags,
    is_padded,
    kind_of,
    series,
    shared_share,
)
from fim_magics.options.declarations import Stage
from fim_magics.options.layouts import LAYOUTS
from fim_magics.options.reading import Reading
from fim_magics.reading.blocks import BlockSource, Ready
from fim_magics.reading.cleaning import cleaned_chunk
from fim_magics.reading.formats import dask, frames
from fim_magics.reading.formats.python import collection_chunk
from fim_magics.reading.objects import has_columns, object_table
from fim_magics.reading.reader import Reader
from fim_magics.reading.tables import needs_table, refuse_options, refuse_table_options
from fim_magics.runtime.run import Run

_ROWS_JUDGED = 50


def object_source(
    source: Any, reading: Reading, run: Run, earlier: Mapping[str, Any]
) -> tuple[BlockSource, Reading]:
    is_frame = frames.comes_from(source, "pandas", "DataFrame")
    allowed = ["header"] if is_frame else []
    refuse_options(reading, Stage.FILE, "data that is not a file or a cell", allowed)
    if reading.header is False:
        source = frames.with_header_as_row(source)
    may_be_matrix = not needs_table(reading, "onehot") and earlier.get("layout") != "table"
    if (
        may_be_matrix
        and _is_onehot(source, reading)
        and (chunk := frames.onehot_chunk(source, run))
    ):
        kind, chunk = "DataFrame" if is_frame else "Matrix", cleaned_chunk(chunk, reading)
        return Ready(kind, LAYOUTS["onehot"].summary, chunk), reading.completed(layout="onehot")
    if frames.comes_from(source, "scipy"):
        refuse_table_options(reading, "onehot", "a sparse matrix")
        raise MiningError("This sparse array is not a matrix. Give one with a row for each basket.")
    if _is_series_of_lists(source) and not needs_table(reading, "list"):
        chunk = collection_chunk(source.tolist(), run, reading, frames.index_keys(source.index))
        return Ready("Series", "a list for each basket", chunk), reading
    if table := object_table(source, has_columns(reading)):
        if not table.preview.rows or not table.preview.columns:
            raise MiningError(f"The {table.name} has no rows of data. Check what made it.")
        reading = like(earlier, table, reading)
        is_named_by_flags = reading.given(Stage.LAYOUT | Stage.ATTRIBUTE).keys() - {"layout"}
        if reading.header is False:
            table.notes = ("Read the frame's column names as its first row.",)
        elif is_frame and reading.header is None and reading.may_guess and not is_named_by_flags:
            _doubt_header(TableSample.of(table, 0), table.name)
        reading = with_layout(table, reading)
        return Reader(table, reading), reading
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise MiningError(
            f"Cannot read baskets from {brief(source)}. Give a file's name, a frame, or a list "
            "of baskets."
        )
    chunk = collection_chunk(source, run, reading)
    return Ready("", "a Python collection for each basket", chunk), reading


def _is_onehot(source: Any, reading: Reading) -> bool:
    """Whether every column of a matrix or a frame is plainly an item."""
    if frames.comes_from(source, "scipy") or (reading.layout and not reading.may_guess):
        return True
    if isinstance(source, np.ndarray):
        return bool(reading.layout) or (source.dtype.kind in "biuf" and _holds_flags(source))
    if not frames.comes_from(source, "pandas", "DataFrame") or not source.size:
        return False
    kinds = set(source.dtypes.tolist())
    if all(kind == np.dtype(bool) or getattr(kind, "fill_value", 1) == 0 for kind in kinds):
        return True
    if not all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds):
        return False
    first = str(frames.flat_columns(source).columns[0])
    may_be_id = role(first) in KEY_ROLES or not first.strip()
    head = source.iloc[:_ROWS_JUDGED].to_numpy(float)
    return not may_be_id and source.shape[1] > 1 and _holds_flags(head)


def _holds_flags(values: Any) -> bool:
    head = np.atleast_1d(values)[:_ROWS_JUDGED]
    return bool(((head == 0) | (head == 1) | (head != head)).all())


def _is_series_of_lists(source: Any) -> bool:
    if not frames.comes_from(source, "pandas", "Series") or source.dtype != object:
        return False
    cells = source.iloc[: 2 * _ROWS_JUDGED].tolist()
    return any(isinstance(cell, list | tuple | set | frozenset | np.ndarray) for cell in cells)


def _doubt_header(sample: TableSample, name: str) -> None:
    """Raise a doubt if pandas seems to have taken a frame's first row for its column names."""
    columns = [column for column in sample.sampled if column.filled]
    if not sample.is_named or not columns or is_all_flags(columns[1:] or columns):
        return
    if name_their_own_cells([column for column in columns if not column.unnamed]):
        return
    cells = frames.header_as_cells(sample.header or ())
    words, values = list(filter(None, cells)), {v for column in columns for v in column.values}
    recurs = [
        cell in values or (column.kind == kind_of(cell) in ("date", "decimal"))
        for cell, column in zip(cells, sample.sampled, strict=True)
        if cell
    ]
    if len(cells) == 1 and words:  # each line was one cell
        sep = likeliest_separator([cells[0], *values])
        words = [word.strip() for word in cells[0].split(sep)]
        below = {word.strip() for value in values for word in value.split(sep)}
        recurs = [word in below for word in words]
    are_counts = all(
        column.is_flag or (column.kind in NUMERIC and column.share_of_zeros >= 0.3)
        for column in columns[1:] or columns
    )
    is_spread = is_padded(columns) and shared_share(columns) > 0.3
    is_open_ended = cells[-1] == "" != cells[0] and is_spread
    is_settled = (2 * sum(recurs) > len(recurs) and not are_counts) or is_open_ended
    is_unlike_names = not series(sample.sampled) and not any(map(is_known, words))
    if is_settled or (is_spread and is_unlike_names):
        readings = [{"header": False}, {"header": True}]
        raise Doubt(name, "its column names look like a basket", readings, is_settled=is_settled)


def dask_sources(
    source: Any, reading: Reading, cluster: object, run: Run
) -> tuple[list[dask.DaskPartition], Reading]:
    refuse_options(reading, Stage.FILE, "a Dask collection")
    partitions = dask.delayed_partitions(source)
    if not hasattr(source, "index"):
        refuse_table_options(reading, "lines", "a Dask bag")
        return [dask.DaskPartition("Dask bag", own, reading) for own in partitions], reading
    table = dask.first_rows(partitions, cluster, run)
    reading = with_layout(table, reading)
    if reading.fill:
        raise MiningError(
            f"The Dask frame has {reading.fill[0]} only on each basket's first row. "
            "Fill it on every row first."
        )
    reader = Reader(table, reading.without_guessed_roles())
    return [dask.DaskPartition("Dask frame", own, reading, reader) for own in partitions], reading
