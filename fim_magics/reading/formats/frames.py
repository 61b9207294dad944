"""Frames, Series, matrices and Arrow streams: as a table, or one-hot and read at once."""

import contextlib
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.data.labels import trimmed
from fim_magics.errors import MiningError, brief
from fim_magics.reading.arrow_text import cleaned, plain, whole
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.formats.arrow import MemoryTable, preview_of
from fim_magics.reading.formats.matrices import dense_chunk, sparse_chunk
from fim_magics.reading.preview import Rows, n_preview_rows
from fim_magics.reading.values import cell_text
from fim_magics.runtime.run import Run


def comes_from(source: object, package: str, *names: str) -> bool:
    """A test of type that imports nothing."""
    return any(
        kind.__module__.partition(".")[0] == package and (not names or kind.__name__ in names)
        for kind in type(source).__mro__
    )


def onehot_chunk(source: Any, run: Run) -> Chunk | None:
    """A matrix or frame in which every column is an item; None unless it holds plain numbers."""
    if comes_from(source, "scipy"):
        return sparse_chunk(source, range(source.shape[1])) if source.ndim == 2 else None
    if isinstance(source, np.ndarray):
        if source.ndim != 2 or source.dtype.kind not in "biuf":
            return None
        return dense_chunk(np.asarray(np.ma.filled(source, 0)), range(source.shape[1]), run)
    if not comes_from(source, "pandas", "DataFrame") or not source.size:
        return None
    chunk = _frame_chunk(flat_columns(source), run)
    return chunk and replace(chunk, keys=index_keys(source.index))


def flat_columns(frame: Any) -> Any:
    """A pivot puts the name of its values above the items, where it tells nothing."""
    while frame.columns.nlevels > 1 and frame.columns.get_level_values(0).nunique() == 1:
        frame = frame.droplevel(0, axis=1)
    return frame


def _frame_chunk(frame: Any, run: Run) -> Chunk | None:
    kinds = set(frame.dtypes.tolist())
    labels = frame.columns.tolist()
    if any(kind.kind not in "biuf" for kind in kinds):
        return None
    if all(getattr(kind, "fill_value", 1) == 0 for kind in kinds):
        return sparse_chunk(frame.sparse.to_coo(), labels)
    if not all(isinstance(kind, np.dtype) for kind in kinds):
        return None
    return dense_chunk(frame.to_numpy(np.result_type(*kinds)), labels, run)


def index_keys(index: Any) -> pa.Array | None:
    is_range = type(index).__name__ == "RangeIndex"
    if is_range and (index.start, index.step, index.name) == (0, 1, None):
        return None
    if index.nlevels > 1:
        return pa.array([" · ".join(map(cell_text, key)) for key in index])
    return cleaned(plain(whole(_arrow_column(index))), ids=False)


def frame_table(frame: Any, name: str = "DataFrame", *, named: bool = True) -> MemoryTable:
    frame = flat_columns(frame)
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    labels = frame.columns.tolist()
    rows = partial(_frame_rows, frame)
    nominal = [kind.name == "category" for kind in frame.dtypes]
    preview = preview_of(labels if named else None, rows(0, n_preview_rows(len(labels))), nominal)
    return MemoryTable(name, labels, preview, len(frame), partial(_frame_column, frame), rows)


def _frame_rows(frame: Any, start: int, end: int) -> Rows:
    rows = frame.iloc[start:end].to_numpy(object).tolist()
    return [list(map(trimmed, map(cell_text, row))) for row in rows]


def _frame_column(frame: Any, index: int) -> pa.Array | pa.ChunkedArray:
    return _arrow_column(frame.iloc[:, index])


def series_table(series: Any) -> MemoryTable:
    """A Series of lists, or of items with their baskets' keys as its index."""
    frame = series.to_frame("items" if series.name is None else series.name)
    if series.index.nlevels == 1 and series.index.name is None:
        if series.name == "count":  # from `value_counts`
            frame = frame.rename_axis("items")
        elif not series.index.is_unique:
            frame = frame.rename_axis("basket")
    return frame_table(frame, "Series")


def _arrow_column(values: Any) -> pa.Array | pa.ChunkedArray:
    if hasattr(values.dtype, "fill_value"):
        values = np.asarray(values)
    kind = getattr(values.dtype, "categories", values).dtype
    if not kind.name.startswith(("interval", "period")):  # Arrow would lose how those are written
        with contextlib.suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
            return pa.array(values, from_pandas=True)
    cells = values.tolist()
    collections = (list, tuple, set, frozenset, np.ndarray)
    if all(isinstance(cell, collections) or not cell_text(cell) for cell in cells):
        return pa.array(
            [
                list(map(cell_text, cell)) if isinstance(cell, collections) else None
                for cell in cells
            ],
            pa.list_(pa.string()),
        )
    return pa.array(map(cell_text, cells), pa.string())


def array_table(values: Any) -> MemoryTable:
    """A NumPy matrix, or rows as a database cursor gives them."""
    import pandas as pd

    if isinstance(values, np.ndarray) and values.ndim > 2:
        raise MiningError(
            f"This array has {values.ndim} dimensions. Give a matrix, a row a basket."
        )
    if isinstance(values, np.ndarray):
        return frame_table(pd.DataFrame(values), "Array", named=bool(values.dtype.names))
    rows = [] if isinstance(values, Mapping) else values
    if len({len(row) for row in rows if isinstance(row, list | tuple | set | frozenset)}) > 1:
        raise MiningError(
            "The options name columns, but the rows differ in length. For a list of baskets, "
            "remove those options."
        )
    try:
        frame = pd.DataFrame(values, dtype=object)
    except (ValueError, TypeError) as error:
        raise MiningError(
            f"The options name columns, but the data is no table ({error}). Remove them."
        ) from None
    return frame_table(frame, "Records", named=not isinstance(frame.columns, pd.RangeIndex))


def stream_table(source: Any) -> MemoryTable:
    """Anything that offers Arrow data: a table, or one column."""
    name = type(source).__module__.partition(".")[0].strip("_").removeprefix("py").title()
    try:
        column = _exported(source)
    except pa.ArrowInvalid as error:
        raise MiningError(
            f"The {name} data has a type that Arrow lacks ({error}). Cast that column to text."
        ) from None
    if pa.types.is_struct(column.type):
        metadata = source.schema.metadata if isinstance(source, pa.Table) else None
        names = [field.name for field in column.type]
        table = pa.Table.from_arrays(column.flatten(), names, metadata=metadata)
    else:
        table = pa.table({"items": column})
    return MemoryTable.of_arrow(f"{name} table", table)


def _exported(source: Any) -> pa.ChunkedArray:
    if comes_from(source, "polars", "Series"):
        source = source.cast(_arrow_can_hold(source.dtype))
    elif comes_from(source, "polars", "DataFrame"):
        source = source.cast({name: _arrow_can_hold(kind) for name, kind in source.schema.items()})
    is_stream = hasattr(source, "__arrow_c_stream__")
    return pa.chunked_array(source if is_stream else [pa.array(source)])


def _arrow_can_hold(kind: Any) -> Any:
    """A Polars type, with text in place of integers of 128 bits."""
    if "Int128" not in str(kind):
        return kind
    polars = sys.modules["polars"]
    if hasattr(kind, "fields"):
        return polars.Struct({own.name: _arrow_can_hold(own.dtype) for own in kind.fields})
    return polars.List(_arrow_can_hold(kind.inner)) if hasattr(kind, "inner") else polars.String


def header_as_cells(names: Sequence[str]) -> list[str]:
    """The cells that pandas made these column names from.

    >>> header_as_cells(["milk", "milk.1", "Unnamed: 2"])
    ['milk', 'milk', '']
    """
    cells = [re.sub(r"^Unnamed: \d+$", "", name) for name in names]
    stems = [re.sub(r"\.\d+$", "", cell) for cell in cells]
    return [stem if stem in cells[:at] else cells[at] for at, stem in enumerate(stems)]


def with_header_as_row(frame: Any) -> Any:
    """Undo `pandas.read_csv` on a file with no header."""
    import pandas as pd

    first = header_as_cells([str(label) for label in frame.columns])
    # Where rows are longer than the first, pandas has made their first cells an index.
    if frame.index.names[0] is None and frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    columns = {}
    for at, cell in enumerate(first + [""] * (frame.shape[1] - len(first))):
        values, top = frame.iloc[:, at], pd.Series([cell or None], dtype=object)
        if values.dtype.kind in "iuf":
            with contextlib.suppress(ValueError):
                top = pd.to_numeric(top)
        columns[at] = pd.concat([top, values if top.dtype != object else values.astype(object)])
    return pd.DataFrame({at: values.to_numpy() for at, values in columns.items()})


def cursor_frame(cursor: Any) -> Any:
    """The rows of a database cursor, or of an SQLAlchemy result, under their columns' names."""
    import pandas as pd

    if hasattr(cursor, "description") and cursor.description is None:
        raise MiningError("This cursor has no rows to give. Execute a query first.")
    names = cursor.keys() if hasattr(cursor, "keys") else [c[0] for c in cursor.description]
    rows = [tuple(r.values() if isinstance(r, Mapping) else r) for r in cursor.fetchall()]
    if rows and len(rows[0]) < len(names):
        ((repeated, _),) = Counter(names).most_common(1)
        raise MiningError(
            f"The query has two columns named {brief(repeated)}, and its rows are dicts, which "
            "keep only one. Rename one with AS."
        )
    return pd.DataFrame(rows, columns=list(names), dtype=object)
