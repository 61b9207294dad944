"""Python objects as sources: frames, matrices, Arrow streams, cursors and collections."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fim_magics.console import encodable
from fim_magics.options.declarations import Options
from fim_magics.reading.files import File, is_path, joined_within, names_files
from fim_magics.reading.formats import frames
from fim_magics.reading.formats.arrow import MemoryTable
from fim_magics.reading.formats.typed import CellText
from fim_magics.reading.tables import needs_table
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
    return list(source) if isinstance(source, Iterator) and has_columns(options) else source


def _opened_by_user(source: Any, run: Run) -> OpenedByUser:
    given = getattr(source, "name", "the open file")
    name = "standard input" if given == "<stdin>" else os.path.basename(str(given))
    pieces = takewhile(bool, map(source.read, repeat(1 << 22)))
    data = (own if isinstance(own, bytes) else encodable(own).encode() for own in pieces)
    path = Path(given).absolute() if is_path(given) and os.path.exists(given) else None
    return OpenedByUser(File(name, content=joined_within(data, run.free // 4, name)), path)


def has_columns(options: Options) -> bool:
    return needs_table(options, "lines") and needs_table(options, "list")


def has_a_reading(source: object) -> bool:
    """Whether a source is text or a table, which could be read in another way."""
    is_written = isinstance(source, CellText | OpenedByUser) or names_files(source)
    is_table = hasattr(source, "columns") or hasattr(source, "__arrow_c_stream__")
    return (is_written or is_table or holds_records(source)) and not hasattr(
        source, "__dask_graph__"
    )


def is_listed(source: object) -> bool:
    """Whether a source is a plain Python collection, which is baskets unless options say more."""
    if not isinstance(source, list | tuple | dict) or isinstance(source, CellText):
        return False
    return not names_files(source) and not holds_records(source)


def holds_records(source: object) -> bool:
    return isinstance(source, list) and bool(source) and isinstance(source[0], Mapping)


def object_table(source: Any, is_table: bool) -> MemoryTable | None:
    """A Python object as a table; plain collections only if they are known to have columns."""
    if frames.comes_from(source, "pandas", "DataFrame"):
        return frames.frame_table(source)
    if frames.comes_from(source, "pandas", "Series"):
        return frames.series_table(source)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        return frames.stream_table(source)
    if isinstance(source, np.ndarray) and (source.ndim > 1 or source.dtype.names):
        return frames.array_table(source)
    if (holds_records(source) or is_table) and isinstance(source, Iterable):
        return frames.array_table(source if isinstance(source, Mapping) else list(source))
    return None
