"""Bring each basket's rows together on disk, for keyed data that does not fit in memory."""

import math
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from fim_magics.data.sets import Sets, gathered, offsets_of
from fim_magics.errors import LimitError, MiningError
from fim_magics.reading.arrow_text import encoded, numbers, text_buffers, whole
from fim_magics.reading.chunks import count_mixed
from fim_magics.runtime.compile import Array, kernel
from fim_magics.runtime.intrinsics import unsigned
from fim_magics.runtime.machine import format_bytes
from fim_magics.runtime.run import Run

_SCHEMA = pa.schema({"key": pa.string(), "origin": pa.int32(), "items": pa.large_list(pa.int32())})
_MOST_FILES = 64
_DEEPEST = 6
# Joining a partition's rows takes about ten times its size, and may have a third of the memory.
_PARTITIONS_IN_MEMORY = 32


def keyed_batch(rows: Sets, keys: pa.Array, origins: Array) -> pa.Table:
    items = pa.LargeListArray.from_arrays(rows.offsets, rows.items)
    return pa.table([keys.cast(pa.string()), origins.astype(np.int32), items], schema=_SCHEMA)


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


class Grouped:
    """Whole baskets in a temporary file that has no name, and so cannot be left behind."""

    def __init__(self, batches: Iterable[pa.Table], expected_bytes: int, run: Run) -> None:
        self.n_recurring = 0
        self._shapes: list[tuple[int, int, int]] = []
        self._lock = threading.Lock()
        self._largest = run.memory // _PARTITIONS_IN_MEMORY
        with _disk_errors(), tempfile.TemporaryDirectory(prefix="fim-magics-") as folder:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            close = weakref.finalize(self, self._file.close)
            try:
                self._spread(batches, expected_bytes, Path(folder) / "rows", 0, run)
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
                homes = _homes(whole(batch["key"]), depth, n_files)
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
        sets = gathered(rows, groups, len(keys), rows.items.max(initial=0) + 1)
        self.n_recurring += count_mixed(numbers(whole(table["origin"])), groups, len(keys))
        self._shapes.append((self._file.tell(), len(sets.offsets), len(sets.items)))
        for array in sets:
            unwritten = array.view(np.uint8).data
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]

    def __iter__(self) -> Iterator[Sets]:
        for position, n_offsets, n_items in self._shapes:
            with self._lock:
                self._file.seek(position)
                offsets = np.fromfile(self._file, np.int64, n_offsets)
                items = np.fromfile(self._file, np.int32, n_items)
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


def _homes(keys: pa.Array, depth: int, n_files: int) -> Array:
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
            mixed = (mixed ^ (mixed >> 29) ^ text[unsigned(at)]) * 0x2545F4914F6CDD1D
        mixed = (mixed ^ (mixed >> 29)) * 0x2545F4914F6CDD1D
        homes[key] = ((mixed >> 32) & 0xFFFFFF) * n_files >> 24
