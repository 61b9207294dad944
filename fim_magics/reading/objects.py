"""Open a Python object: a frame, a matrix, an Arrow stream, a cursor or a collection."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fim_magics.console import encodable
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import Options, Stage
from fim_magics.reading.blocks import BlockSource, Ready
from fim_magics.reading.files import File, is_path, joined_within, names_files
from fim_magics.reading.formats import frames
from fim_magics.reading.formats.arrow import MemoryTable
from fim_magics.reading.formats.notation import CellText
from fim_magics.reading.formats.python import collection_chunk
from fim_magics.reading.infer.header import doubt_header
from fim_magics.reading.reader import Reader
from fim_magics.reading.tables import needs_table, refuse_options, refuse_table_options
from fim_magics.runtime.run import Run


class OpenedByUser(NamedTuple):
    """What an open file held, and its path if it has one."""

    file: File
    path: Path | None


def rereadable(source: Any, options: Options, run: Run) -> Any:
    """The source in a form that can be opened again, since a reading may have to be retried."""
    if isinstance(source, io.IOBase):
        return _opened_by_user(source, run)
    if hasattr(source, "__dask_graph__"):
        return source if options.cluster is not None else run.call(source.compute)
    if frames.comes_from(source, "polars", "LazyFrame"):
        return run.call(source.collect)
    if frames.comes_from(source, "pyarrow", "Dataset", "Scanner"):
        return run.call(source.to_table)
    if isinstance(source, pa.RecordBatchReader):
        return source.read_all()
    if hasattr(source, "fetchall") and not hasattr(source, "__arrow_c_stream__"):
        return frames.cursor_frame(source)
    return list(source) if isinstance(source, Iterator) and _has_columns(options) else source


def _opened_by_user(source: Any, run: Run) -> OpenedByUser:
    given = getattr(source, "name", "the open file")
    name = "standard input" if given == "<stdin>" else os.path.basename(str(given))
    pieces = takewhile(bool, map(source.read, repeat(1 << 22)))
    data = (own if isinstance(own, bytes) else encodable(own).encode() for own in pieces)
    path = Path(given).absolute() if is_path(given) and os.path.exists(given) else None
    return OpenedByUser(File(name, content=joined_within(data, run.free // 4, name)), path)


def _has_columns(options: Options) -> bool:
    return needs_table(options, "lines") and needs_table(options, "list")


def is_listed(source: object) -> bool:
    """Whether a source is a plain Python collection, which is baskets unless options say more."""
    if not isinstance(source, list | tuple | dict) or isinstance(source, CellText):
        return False
    return not names_files(source) and not holds_records(source)


def holds_records(source: object) -> bool:
    return isinstance(source, list) and bool(source) and isinstance(source[0], Mapping)


def object_source(source: Any, options: Options, run: Run) -> BlockSource:
    is_frame = frames.comes_from(source, "pandas", "DataFrame")
    refuse_options(
        options, Stage.FILE, "data that is not a file or a cell", ["header"] if is_frame else []
    )
    if options.header is False:
        source = frames.with_header_as_row(source)
    if chunk := frames.onehot_chunk(source, options, run):
        kind = "DataFrame" if frames.comes_from(source, "pandas") else "Matrix"
        return Ready(kind, "one-hot, a column per item", chunk)
    if frames.comes_from(source, "scipy"):
        refuse_table_options(options, "onehot", "a sparse matrix")
        raise MiningError("This sparse array is not a matrix. Give one with a row for each basket.")
    if _is_series_of_lists(source) and not needs_table(options, "list"):
        chunk = collection_chunk(source.tolist(), run, frames.series_keys(source))
        return Ready("Series", "a list for each basket", chunk)
    if table := object_table(source, _has_columns(options)):
        if not table.preview.rows or not table.preview.columns:
            raise MiningError(f"The {table.name} has no rows of data. Check what made it.")
        if options.header is False:
            table.notes = ("Read the frame's column names as its first row.",)
        elif (
            is_frame
            and options.header is None
            and not options.given(Stage.LAYOUT).keys() - {"layout"}
        ):
            doubt_header(table.preview, table.name)
        return Reader(table, options)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise MiningError(
            f"Cannot read baskets from {brief(source)}. Give a file's name, a frame, or a list "
            "of baskets."
        )
    return Ready("", "a Python collection for each basket", collection_chunk(source, run))


def _is_series_of_lists(source: Any) -> bool:
    if not frames.comes_from(source, "pandas", "Series") or source.dtype != object:
        return False
    cells = source.iloc[:100].tolist()
    return any(isinstance(cell, list | tuple | set | frozenset | np.ndarray) for cell in cells)


def object_table(source: Any, has_columns: bool) -> MemoryTable | None:
    """A Python object as a table; plain collections only if they are known to have columns."""
    if frames.comes_from(source, "pandas", "DataFrame"):
        return frames.frame_table(source)
    if frames.comes_from(source, "pandas", "Series"):
        return frames.series_table(source)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        return frames.stream_table(source)
    if isinstance(source, np.ndarray) and (source.ndim > 1 or source.dtype.names):
        return frames.array_table(source)
    if (holds_records(source) or has_columns) and isinstance(source, Iterable):
        return frames.array_table(source if isinstance(source, Mapping) else list(source))
    return None
