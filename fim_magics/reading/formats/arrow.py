"""Tables that are already in columns: frames, Arrow streams and Parquet files."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.console import encodable
from fim_magics.data.baskets import NoteCounts
from fim_magics.data.labels import trimmed
from fim_magics.data.sets import offsets_of
from fim_magics.errors import MiningError
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import numbers, whole
from fim_magics.reading.files import File
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.grids import Columns, Grid
from fim_magics.reading.preview import Preview, Rows, n_preview_rows
from fim_magics.reading.tables import STRETCHES, Wanted
from fim_magics.reading.values import cell_text


def preview_of(labels: Sequence[Any] | None, rows: Rows, nominal: Sequence[bool] = ()) -> Preview:
    header = None if labels is None else [trimmed(encodable(str(label))) for label in labels]
    return Preview(header, rows, nominal=frozenset(np.flatnonzero(nominal).tolist()))


def arrow_preview(head: pa.Table) -> Preview:
    names, rows = head.schema.names, arrow_rows(head.slice(0, n_preview_rows(head.num_columns)))
    preview = preview_of(names, rows, list(map(pa.types.is_dictionary, head.schema.types)))
    stored_index = (head.schema.pandas_metadata or {}).get("index_columns", ())
    row_names = frozenset(at for at, name in enumerate(names) if name in stored_index)
    return replace(preview, row_names=row_names)


def arrow_rows(table: pa.Table) -> Rows:
    return list(zip(*map(_texts, table.columns), strict=True))


def _arrow_rows_between(table: pa.Table, start: int, end: int) -> Rows:
    return arrow_rows(table[start:end])


def _texts(column: pa.ChunkedArray) -> list[str]:
    values = _values(column)
    if pa.types.is_boolean(column.type):
        return list(map({True: "True", False: "False", None: ""}.__getitem__, values))
    if pa.types.is_integer(column.type):
        return ["" if value is None else str(value) for value in values]
    return [trimmed(cell_text(value)) for value in values]


def _values(column: pa.ChunkedArray) -> list[Any]:
    """A value that Python cannot hold, such as the year 99999, must not bar the other columns."""
    with suppress(ValueError, OverflowError, LookupError, pa.ArrowException):
        return list(column.to_pylist())
    with suppress(ValueError, pa.ArrowException):
        return list(column.cast(pa.string()).to_pylist())
    return [None] * len(column)


def flattened(table: pa.Table) -> pa.Table:
    """Each field of a record, or of a list of records, as a column such as `lines.sku`."""
    if not any(_is_record(kind) for kind in table.schema.types):
        return table
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if not _is_record(column.type):
            names.append(name)
            columns.append(column)
            continue
        column = column.combine_chunks()
        records = column if pa.types.is_struct(column.type) else column.flatten()
        for field, values in zip(records.type, records.flatten(), strict=True):
            if records is not column:
                offsets = offsets_of(numbers(column.value_lengths().fill_null(0)))
                values = pa.LargeListArray.from_arrays(offsets, values, mask=column.is_null())
            names.append(f"{name}.{field.name}")
            columns.append(values)
    return flattened(pa.Table.from_arrays(columns, names, metadata=table.schema.metadata))


def _is_record(kind: pa.DataType) -> bool:
    is_list = isinstance(kind, pa.ListType | pa.LargeListType)
    return bool(pa.types.is_struct(kind.value_type if is_list else kind))


def _rows_in(size: int, wanted: Wanted) -> int:
    """A block has many rows even if they are wide, since each column of it has a fixed cost."""
    return max(size // (8 * len(wanted.columns)), size >> 10, 16)


class MemoryTable:
    """A table in memory. `column` converts one column to Arrow, and `rows` some rows to text."""

    notes: tuple[str, ...] = ()

    def __init__(
        self,
        name: str,
        labels: Sequence[Any],
        preview: Preview,
        n_rows: int,
        column: Callable[[int], pa.Array | pa.ChunkedArray],
        rows: Callable[[int, int], Rows],
    ) -> None:
        self.name, self.labels, self.preview = name, labels, preview
        self._n_rows, self._column, self._rows = n_rows, column, rows

    @classmethod
    def of_arrow(cls, name: str, table: pa.Table) -> "MemoryTable":
        table = flattened(table)
        rows = partial(_arrow_rows_between, table)
        return cls(name, table.column_names, arrow_preview(table), len(table), table.column, rows)

    def sample(self, n_rows: int) -> tuple[Rows, bool]:
        if len(self.preview.rows) >= min(n_rows, self._n_rows):
            return self.preview.rows, len(self.preview.rows) == self._n_rows
        step = -(-self._n_rows // STRETCHES)
        length, starts = min(-(-n_rows // STRETCHES), step), range(0, self._n_rows, step)
        return [row for at in starts for row in self._rows(at, at + length)], length == step

    def n_rows(self) -> int:
        return self._n_rows

    def blocks(self, size: int, wanted: Wanted) -> Iterator[Columns]:
        columns = {index: self._column(index) for index in wanted.columns}
        step = _rows_in(4 * size, wanted)
        for start in range(0, self._n_rows, step):
            arrays = {index: column.slice(start, step) for index, column in columns.items()}
            yield Columns(arrays, min(step, self._n_rows - start))

    def grid(self, block: Columns, wanted: Wanted) -> tuple[Grid, NoteCounts]:
        return _whole_columns(block), NoteCounts()

    def split(self, n: int) -> Sequence["MemoryTable"]:
        return [self]


def open_parquet(probe: Probe, reading: Reading) -> Content:
    return Content(ParquetTable(probe.file))


class ParquetTable:
    """A Parquet file as a table. Only the columns that are read leave the disk."""

    notes: tuple[str, ...] = ()

    def __init__(self, file: File) -> None:
        self.file, self.name = file, file.name
        with self._opened() as parquet:
            schema = parquet.schema_arrow
            if b"fim-magics" in (schema.metadata or {}):
                raise MiningError(f"{self.name} is a saved result. Open it with fm.load().")
            self._stored = Counter(schema.names)
            self._sizes = [
                parquet.metadata.row_group(at).num_rows for at in range(parquet.num_row_groups)
            ]
            self._groups = list(range(len(self._sizes)))
            first = islice(parquet.iter_batches(n_preview_rows(len(schema))), 1)
            head = self._completed(pa.Table.from_batches(first, schema))
        self.labels: Sequence[str] = head.column_names
        self.preview = arrow_preview(head)

    def _completed(self, table: pa.Table) -> pa.Table:
        """With nested fields and the file's partition as columns."""
        for name, value in self.file.partition.items():
            if name not in self._stored:
                is_null = value == "__HIVE_DEFAULT_PARTITION__"
                cell = pa.scalar(None if is_null else value, pa.string())
                table = table.append_column(name, pa.repeat(cell, len(table)))
        return flattened(table)

    def _stored_column(self, name: str) -> str:
        while name and name not in self._stored:
            name = name.rpartition(".")[0]
        return name

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow import parquet

        with self.file.open() as opened:
            try:
                # Without these, Arrow would hold whole column chunks in memory.
                yield parquet.ParquetFile(opened.stream, buffer_size=1 << 16, pre_buffer=False)
            except (pa.ArrowException, OSError) as error:
                self.file.check_unchanged()
                reason = str(error).splitlines()[0][:120]
                raise MiningError(
                    f"{self.name} is not a whole Parquet file ({reason}). Write or copy it again."
                ) from None

    def sample(self, n_rows: int) -> tuple[Rows, bool]:
        if len(self.preview.rows) >= min(n_rows, self.n_rows()):
            return self.preview.rows, len(self.preview.rows) == self.n_rows()
        is_all = self.n_rows() <= n_rows
        groups = self._groups if is_all else self._groups[:: -(-len(self._groups) // STRETCHES)]
        length, rows = n_rows if is_all else -(-n_rows // len(groups)), list[Sequence[str]]()
        with self._opened() as parquet:
            for group in groups:
                for batch in islice(parquet.iter_batches(length, [group]), 1):
                    rows += arrow_rows(self._completed(pa.Table.from_batches([batch])))
        return rows, is_all

    def n_rows(self) -> int:
        return sum(self._sizes[group] for group in self._groups)

    def blocks(self, size: int, wanted: Wanted) -> Iterator[Columns]:
        names = [self.labels[index] for index in wanted.columns]
        stored = list(dict.fromkeys(filter(None, map(self._stored_column, names))))
        if any(self._stored[name] > 1 for name in stored):
            raise MiningError(f"Two columns of {self.name} have one name. Rename one.")
        columns = [self.preview.columns[index] for index in wanted.columns]
        cells = [cell for column in columns if len(column.values) > 2 for cell in column.cells]
        row_bytes = sum(map(len, cells)) // max(len(self.preview.rows), 1) + 1
        step = max(min(_rows_in(size, wanted), size // row_bytes), 16)
        with self._opened() as parquet:
            # One group at a time: across groups, Arrow keeps the buffers of those already read.
            for group in self._groups:
                for batch in parquet.iter_batches(step, [group], stored, use_threads=False):
                    self.file.check_unchanged()
                    table = self._completed(pa.Table.from_batches([batch]))
                    by_name = dict(zip(table.column_names, table.columns, strict=True))
                    arrays = zip(wanted.columns, map(by_name.__getitem__, names), strict=True)
                    yield Columns(dict(arrays), len(batch))

    def grid(self, block: Columns, wanted: Wanted) -> tuple[Grid, NoteCounts]:
        return _whole_columns(block), NoteCounts()

    def split(self, n: int) -> Sequence["ParquetTable"]:
        pieces = []
        for groups in np.array_split(self._groups, max(min(n, len(self._groups)), 1)):
            pieces.append(copy.copy(self))
            pieces[-1]._groups = groups.tolist()
        return pieces


def _whole_columns(block: Columns) -> Columns:
    return Columns({index: whole(array) for index, array in block.arrays.items()}, block.n)
