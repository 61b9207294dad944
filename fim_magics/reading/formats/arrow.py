"""Tables that are already in columns: frames, Arrow streams and Parquet files."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import Tally
from fim_magics.data.labels import tidy
from fim_magics.errors import MiningError
from fim_magics.reading.arrow_text import whole
from fim_magics.reading.files import File
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.grids import Columns, Grid
from fim_magics.reading.infer.preview import PREVIEW_CELLS, PREVIEW_ROWS, Preview
from fim_magics.reading.tables import Wanted
from fim_magics.reading.values import cell_text


def n_preview_rows(n_columns: int) -> int:
    return max(min(PREVIEW_ROWS, PREVIEW_CELLS // max(n_columns, 1)), 20)


def preview_of(
    labels: Sequence[Any] | None, rows: Sequence[Sequence[Any]], nominal: Sequence[bool] = ()
) -> Preview:
    header = None if labels is None else [tidy(str(label)) for label in labels]
    cells = [[tidy(cell_text(value)) for value in row] for row in rows]
    return Preview(header, cells, nominal=frozenset(np.flatnonzero(nominal).tolist()))


def arrow_preview(head: pa.Table | pa.RecordBatch) -> Preview:
    head = head.slice(0, n_preview_rows(head.num_columns))
    rows = list(zip(*(column.to_pylist() for column in head.columns), strict=True))
    return preview_of(head.schema.names, rows, list(map(pa.types.is_dictionary, head.schema.types)))


def _rows_in(size: int, wanted: Wanted) -> int:
    """A block has many rows even if they are wide, since each column of it has a fixed cost."""
    return max(size // (8 * len(wanted.columns)), size >> 11, 16)


class MemoryTable:
    """A table in memory. `column` converts one column to Arrow, if and when it is read."""

    notes: tuple[str, ...] = ()

    def __init__(
        self,
        name: str,
        labels: Sequence[Any],
        preview: Preview,
        n_rows: int,
        column: Callable[[int], pa.Array | pa.ChunkedArray],
    ) -> None:
        self.name, self.labels, self.preview = name, labels, preview
        self._n_rows, self._column = n_rows, column

    @classmethod
    def of_arrow(cls, name: str, table: pa.Table) -> "MemoryTable":
        return cls(name, table.column_names, arrow_preview(table), len(table), table.column)

    def n_rows(self) -> int:
        return self._n_rows

    def blocks(self, size: int, wanted: Wanted) -> Iterator[Columns]:
        columns = {index: self._column(index) for index in wanted.columns}
        step = _rows_in(4 * size, wanted)
        for start in range(0, self._n_rows, step):
            arrays = {index: column.slice(start, step) for index, column in columns.items()}
            yield Columns(arrays, min(step, self._n_rows - start))

    def grid(self, block: Columns, wanted: Wanted) -> tuple[Grid, Tally]:
        return _whole_columns(block), Tally()

    def split(self, n: int) -> Sequence["MemoryTable"]:
        return [self]


def is_parquet(probe: Probe) -> bool:
    start = probe.first_bytes
    return start[:4] == b"PAR1" and (probe.file.suffix == ".parquet" or not start[4:5].isalnum())


def open_parquet(probe: Probe) -> Content:
    return Content(ParquetTable(probe.file))


class ParquetTable:
    """A Parquet file as a table. Only the columns that are read leave the disk."""

    notes: tuple[str, ...] = ()

    def __init__(self, file: File) -> None:
        self.file, self.name = file, file.name
        with self._opened() as parquet:
            self.labels: Sequence[str] = parquet.schema_arrow.names
            self._sizes = [
                parquet.metadata.row_group(at).num_rows for at in range(parquet.num_row_groups)
            ]
            self._groups = list(range(len(self._sizes)))
            head = next(parquet.iter_batches(PREVIEW_ROWS), None)
            self.preview = arrow_preview(
                parquet.schema_arrow.empty_table() if head is None else head
            )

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

    def n_rows(self) -> int:
        return sum(self._sizes[group] for group in self._groups)

    def blocks(self, size: int, wanted: Wanted) -> Iterator[Columns]:
        names = [self.labels[index] for index in wanted.columns]
        if any(self.labels.count(name) > 1 for name in names[:100]):
            raise MiningError(f"Two columns of {self.name} have one name. Rename one.")
        cells = [cell for index in wanted.columns for cell in self.preview.columns[index].cells]
        row_bytes = sum(map(len, cells)) // max(len(self.preview.rows), 1) + 1
        step = max(min(_rows_in(size, wanted), size // row_bytes), 16)
        with self._opened() as parquet:
            # One group at a time: across groups, Arrow keeps the buffers of those already read.
            for group in self._groups:
                for batch in parquet.iter_batches(step, [group], names, use_threads=False):
                    self.file.check_unchanged()
                    arrays = zip(wanted.columns, map(batch.column, names), strict=True)
                    yield Columns(dict(arrays), len(batch))

    def grid(self, block: Columns, wanted: Wanted) -> tuple[Grid, Tally]:
        return _whole_columns(block), Tally()

    def split(self, n: int) -> Sequence["ParquetTable"]:
        pieces = []
        for groups in np.array_split(self._groups, max(min(n, len(self._groups)), 1)):
            pieces.append(copy.copy(self))
            pieces[-1]._groups = groups.tolist()
        return pieces


def _whole_columns(block: Columns) -> Columns:
    return Columns({index: whole(array) for index, array in block.arrays.items()}, block.n)
