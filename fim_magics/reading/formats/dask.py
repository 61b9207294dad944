"""The partitions of a Dask bag or frame, each a source that a worker can read by itself."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fim_magics.dask_client import computed, connected
from fim_magics.errors import MiningError
from fim_magics.options.reading import Reading
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.formats.arrow import MemoryTable
from fim_magics.reading.formats.frames import frame_table
from fim_magics.reading.formats.python import collection_chunk
from fim_magics.reading.reader import Reader
from fim_magics.runtime.run import Run

_HEAD_ROWS = 5000


@dataclass(frozen=True)
class DaskPartition:
    """A `BlockSource` over a Delayed, or its `value`. A frame's `reader` comes from its head."""

    name: str
    value: Any
    reading: Reading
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
        return (
            self.reader.chunk(block) if self.reader else collection_chunk(block, None, self.reading)
        )

    def split(self, n: int) -> Sequence["DaskPartition"]:
        return [self]


def delayed_partitions(source: Any) -> list[Any]:
    is_collection = hasattr(source, "to_delayed") and hasattr(source, "npartitions")
    if not is_collection or hasattr(source, "chunks"):
        raise MiningError("--cluster takes a Dask bag or frame, or files. Convert this to one.")
    return list(source.to_delayed())


def first_rows(partitions: Sequence[Any], cluster: object, run: Run) -> MemoryTable:
    """The start of a Dask frame's first partition that is not empty."""
    for partition in partitions:
        with connected(cluster, partition) as client:
            (head,) = computed(client, [partition.head(_HEAD_ROWS)], "Reading", run)
        if len(head):
            return _table(head)
    raise MiningError("The Dask frame has no rows of data. Check what made it.")


def _table(value: Any) -> MemoryTable:
    if value.ndim == 1:
        value = value.to_frame("items" if value.name is None else value.name)
    return frame_table(value, "Dask frame")
