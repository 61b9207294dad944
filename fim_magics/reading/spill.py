"""Bring each basket's rows together on disk, for keyed data that does not fit in memory."""

import math
import mmap
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import starmap
from pathlib import Path

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import MIXER, unsigned, wrapped
from fim_magics.compiler.kernels import kernel
from fim_magics.data.baskets import NoteCounts
from fim_magics.data.sets import Sets, offsets_of
from fim_magics.errors import LimitError, MiningError
from fim_magics.reading.arrow_text import chained, encoded, numbers, text_buffers, whole
from fim_magics.reading.assembly import ROW_FACTS, joined_by_key, row_facts
from fim_magics.reading.chunks import Chunk
from fim_magics.runtime.machine import format_bytes
from fim_magics.runtime.run import Run

_SCHEMA = pa.schema({"key": pa.string(), "items": pa.large_list(pa.int32())} | ROW_FACTS)
_MOST_FILES = 64
_DEEPEST = 6
# Joining a partition's rows takes about ten times its size, and may have a third of the memory.
_PARTITIONS_IN_MEMORY = 32


def _keyed(rows: Sets, chunks: Sequence[Chunk]) -> pa.Table:
    keys = chained([chunk.keys for chunk in chunks]).cast(pa.string())
    items = pa.LargeListArray.from_arrays(rows.offsets, rows.items)
    return pa.table([keys, items, *row_facts(chunks).values()], schema=_SCHEMA)


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MiningError(
            f"Cannot write the temporary files in {tempfile.gettempdir()}: "
            f"{error.strerror or error}. Free some disk, set TMPDIR to a larger one, or "
            "raise --memory."
        ) from None


class Spill:
    """Whole baskets in a temporary file that has no name, and so cannot be left behind."""

    def __init__(
        self, read: Iterable[tuple[Sets, Sequence[Chunk]]], size: int, noted: NoteCounts, run: Run
    ) -> None:
        """`read` gives some rows at a time, with their chunks. They take about `size` bytes."""
        self._noted = noted
        self._shapes: list[tuple[int, int, int]] = []
        self._largest = run.memory // _PARTITIONS_IN_MEMORY
        with _disk_errors(), tempfile.TemporaryDirectory(prefix="fim-magics-") as folder:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            close = weakref.finalize(self, self._file.close)
            try:
                self._spread(starmap(_keyed, read), size, Path(folder) / "rows", 0, run)
            except BaseException:
                close()
                raise

    def _spread(
        self, batches: Iterable[pa.Table], size: int, stem: Path, depth: int, run: Run
    ) -> None:
        n_files = min(max(math.ceil(1.5 * size / self._largest), 2), _MOST_FILES)
        paths = [stem.with_name(f"{stem.name}-{number}") for number in range(n_files)]
        with ExitStack() as stack:
            sinks = [stack.enter_context(pa.OSFile(str(path), "wb")) for path in paths]
            writers = [stack.enter_context(pa.ipc.new_stream(sink, _SCHEMA)) for sink in sinks]
            for batch in batches:
                homes = homes_of(whole(batch["key"]), depth, n_files)
                ordered = batch.take(np.argsort(homes, kind="stable"))
                bounds = offsets_of(np.bincount(homes, minlength=n_files))
                for home in np.flatnonzero(np.diff(bounds)):
                    writers[home].write_table(ordered[bounds[home] : bounds[home + 1]])
        for number, path in enumerate(paths):
            if not depth:
                run.progress.report("Grouping rows by basket", number / n_files)
            stored = path.stat().st_size
            if stored <= self._largest or (depth >= _DEEPEST and stored <= 4 * self._largest):
                for table in _batches_in(path, stored):
                    self._keep(table)
            elif depth < _DEEPEST:
                self._spread(_batches_in(path, self._largest), stored, path, depth + 1, run)
            else:
                raise LimitError(
                    f"One basket has too many rows for --memory {format_bytes(run.memory)}. "
                    "Raise it, or check that --basket names the right column."
                )
            path.unlink()

    def _keep(self, table: pa.Table) -> None:
        groups, keys = encoded(whole(table["key"]))
        lists = whole(table["items"])
        rows = Sets.of_sizes(np.diff(numbers(lists.offsets)), numbers(lists.flatten()))
        facts = {name: numbers(whole(table[name])) for name in ROW_FACTS}
        sets, _ = joined_by_key(rows, groups, len(keys), facts, self._noted)
        self._shapes.append((self._file.tell(), len(sets.offsets), len(sets.items)))
        for array in sets:
            unwritten = array.view(np.uint8).data
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]

    def __iter__(self) -> Iterator[Sets]:
        """Mapping the file leaves its offset alone, which threads and forked processes share."""
        for start, n_offsets, n_items in self._shapes:
            skipped = start % mmap.ALLOCATIONGRANULARITY
            size, fileno = skipped + 8 * n_offsets + 4 * n_items, self._file.fileno()
            with mmap.mmap(fileno, size, access=mmap.ACCESS_READ, offset=start - skipped) as view:
                offsets = np.frombuffer(view, np.int64, n_offsets, skipped).copy()
                items = np.frombuffer(view, np.int32, n_items, skipped + 8 * n_offsets).copy()
            yield Sets(offsets, items)


def _batches_in(path: Path, size: int) -> Iterator[pa.Table]:
    """A file's rows, about `size` bytes at a time."""
    with pa.OSFile(str(path)) as source:
        batches, start = [], 0
        for batch in pa.ipc.open_stream(source):
            batches.append(batch)
            if source.tell() - start > size:
                yield pa.Table.from_batches(batches).combine_chunks()
                batches, start = [], source.tell()
        if batches:
            yield pa.Table.from_batches(batches).combine_chunks()


def homes_of(keys: pa.Array, depth: int, n_files: int) -> Array:
    """Each key's file. Each depth has a hash of its own."""
    starts, text = text_buffers(keys)
    homes = np.empty(len(keys), np.uint8)
    _hash_keys(starts.copy(), text.copy(), depth, n_files, homes)
    return homes


@kernel
def _hash_keys(starts: Array, text: Array, depth: int, n_files: int, homes: Array) -> None:
    for key in range(len(homes)):
        mixed = depth + 1
        for at in range(starts[key], starts[key + 1]):
            mixed = wrapped((mixed ^ (mixed >> 29) ^ text[unsigned(at)]) * MIXER)
        mixed = (mixed ^ (mixed >> 29)) * MIXER
        homes[key] = ((mixed >> 32) & 0xFFFFFF) * n_files >> 24
