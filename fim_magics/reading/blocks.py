"""Read in parallel: one thread takes the next block of a source, while others parse theirs."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from fim_magics.compiler.background import expect_steps
from fim_magics.reading.chunks import Chunk
from fim_magics.runtime.run import Run

_LARGEST_BLOCK = 1 << 22
# To read an item and to mine it takes kernels at least so many steps.
_STEPS_AN_ITEM = 16
# While a block is parsed, it takes up to this many times its size.
_SWELLING = 40


class BlockSource(Protocol):
    """One file or object. It is cut into blocks in order, and any thread parses a block."""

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

    def chunk(self, block: Any) -> Chunk: ...

    def split(self, n: int) -> Sequence["BlockSource"]: ...


@dataclass(frozen=True)
class Ready:
    """A `BlockSource` that could only be read at once, and has been."""

    name: str
    how: str
    ready: Chunk
    by_key: bool = False
    notes: tuple[str, ...] = ()

    def size(self) -> tuple[int, int]:
        return self.ready.rows.n, len(self.ready.rows.items)

    def blocks(self, size: int) -> Iterator[None]:
        yield None

    def chunk(self, block: None) -> Chunk:
        return self.ready

    def split(self, n: int) -> Sequence["Ready"]:
        return [self]


def block_size(run: Run) -> int:
    return max(min(run.memory // (3 * _SWELLING * run.jobs), _LARGEST_BLOCK), 1 << 9)


def read_parallel(sources: Sequence[BlockSource], run: Run, phase: str) -> Iterator[list[Chunk]]:
    """All the chunks, in order, a few blocks at a time: no more are ever read ahead."""
    if all(isinstance(source, Ready) for source in sources):
        yield [source.chunk(None) for source in sources]
        return
    size = block_size(run)
    at_once = run.jobs * min(max(run.memory // (32 * size * run.jobs), 1), 16)
    expected, done = max(sum(source.size()[1] for source in sources), 1), 0
    expect_steps(_STEPS_AN_ITEM * expected)
    tasks = ((source, block) for source in sources for block in source.blocks(size))
    numbered, reading = enumerate(tasks), threading.Lock()

    def next_chunk(_: int) -> tuple[int, Chunk] | None:
        """One thread reads while the others parse."""
        with reading:
            number, task = next(numbered, (0, None))
        return task and (number, task[0].chunk(task[1]))

    try:
        while found := dict(filter(None, run.map(next_chunk, range(at_once)))):
            chunks = [found[number] for number in sorted(found)]
            done += sum(len(chunk.rows.items) for chunk in chunks)
            run.progress.report(phase, done / expected)
            yield chunks
    finally:
        with reading:
            tasks.close()
