"""Feeds give parts: a reader over a table, or a part that was read at once."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from fim_magics.reading.chunks import Chunk
from fim_magics.runtime.run import Run

_LARGEST_BLOCK = 1 << 22
# While a block is parsed, it takes up to this many times its size.
_SWELLING = 40


class BlockSource(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def how(self) -> str: ...

    @property
    def by_key(self) -> bool:
        """Whether rows that share a key are one basket."""

    @property
    def notes(self) -> tuple[str, ...]: ...

    def size(self) -> tuple[int, int]:
        """About how many baskets, and items in them all."""

    def blocks(self, size: int) -> Iterator[Any]: ...

    def part(self, block: Any) -> Chunk: ...

    def split(self, n: int) -> Sequence["BlockSource"]: ...


@dataclass(frozen=True)
class Ready:
    name: str
    how: str
    ready: Chunk
    by_key: bool = False
    notes: tuple[str, ...] = ()

    def size(self) -> tuple[int, int]:
        return self.ready.rows.n, len(self.ready.rows.items)

    def blocks(self, size: int) -> Iterator[None]:
        yield None

    def part(self, block: None) -> Chunk:
        return self.ready

    def split(self, n: int) -> Sequence["Ready"]:
        return [self]


def block_size(run: Run) -> int:
    return max(min(run.memory // (3 * _SWELLING * run.jobs), _LARGEST_BLOCK), 1 << 9)


def read_parallel(feeds: Sequence[BlockSource], run: Run, phase: str) -> Iterator[list[Chunk]]:
    """All the parts, in order, a few blocks at a time: no more are ever read ahead."""
    if all(isinstance(feed, Ready) for feed in feeds):
        yield [feed.part(None) for feed in feeds]
        return
    size = block_size(run)
    at_once = run.jobs * min(max(run.memory // (32 * size * run.jobs), 1), 16)
    expected, done = max(sum(feed.size()[1] for feed in feeds), 1), 0
    tasks = ((feed, block) for feed in feeds for block in feed.blocks(size))
    numbered, reading = enumerate(tasks), threading.Lock()

    def next_part(_: int) -> tuple[int, Chunk] | None:
        """One thread reads while the others parse."""
        with reading:
            number, task = next(numbered, (0, None))
        return task and (number, task[0].part(task[1]))

    try:
        while found := dict(filter(None, run.map(next_part, range(at_once)))):
            parts = [found[number] for number in sorted(found)]
            done += sum(len(part.rows.items) for part in parts)
            run.progress.report(phase, done / expected)
            yield parts
    finally:
        with reading:
            tasks.close()
