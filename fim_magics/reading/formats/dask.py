"""The partitions of a Dask bag or frame, each a source that a worker can read by itself."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.formats.arrow import MemoryTable
from fim_magics.reading.formats.frames import frame_table
from fim_magics.reading.formats.python import collection_chunk
from fim_magics.reading.infer.preview import PREVIEW_ROWS
from fim_magics.reading.reader import Reader
from fim_magics.reading.tables import refuse_table_options
from fim_magics.runtime.dask_client import computed, connected
from fim_magics.runtime.run import Run


@dataclass(frozen=True)
class DaskPartition:
    """A `BlockSource` over a Delayed, or its `value`. A frame's `reader` comes from its head."""

    name: str
    value: Any
    reader: Reader | None = None

    @property
    def how(self) -> str:
        return self.reader.how if self.reader else "a Python collection for each basket"

    @property
    def by_key(self) -> bool:
        return bool(self.reader and self.reader.by_key)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.reader.notes if self.reader else ()

    def holding(self, value: Any) -> "DaskPartition":
        return replace(self, value=value)

    def size(self) -> tuple[int, int]:
        return 0, 0  # not known without computing it

    def blocks(self, size: int) -> Iterator[Any]:
        value = self.value.compute() if hasattr(self.value, "__dask_graph__") else self.value
        if self.reader is None:
            yield value
        elif len(value):  # an empty one may lack the columns and the index of the rest
            reader = copy.copy(self.reader)
            reader.table = _table(value)
            yield from reader.blocks(size)

    def chunk(self, block: Any) -> Chunk:
        return self.reader.chunk(block) if self.reader else collection_chunk(block, None)

    def split(self, n: int) -> Sequence["DaskPartition"]:
        return [self]


def dask_partitions(source: Any, options: Options, run: Run) -> list[DaskPartition]:
    if (
        not hasattr(source, "to_delayed")
        or not hasattr(source, "npartitions")
        or hasattr(source, "chunks")
    ):
        raise MiningError("--cluster takes a Dask bag or frame, or files. Convert this to one.")
    partitions = source.to_delayed()
    if not hasattr(source, "index"):
        refuse_table_options(options, "lines", "a Dask bag")
        return [DaskPartition("Dask bag", partition) for partition in partitions]
    for partition in partitions:
        with connected(options.cluster, partition) as client:
            (head,) = computed(client, [partition.head(PREVIEW_ROWS)], "Reading", run)
        if len(head):
            reader = Reader(_table(head), options)
            if reader.sparse:
                raise MiningError(
                    f"The Dask frame has {reader.sparse[0].name} only on each basket's first row. "
                    "Fill it on every row first."
                )
            return [DaskPartition("Dask frame", partition, reader) for partition in partitions]
    raise MiningError("The Dask frame has no rows of data. Check what made it.")


def _table(value: Any) -> MemoryTable:
    if value.ndim == 1:
        value = value.to_frame("items" if value.name is None else value.name)
    return frame_table(value, "Dask frame")
