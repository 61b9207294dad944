"""The ways SON cuts baskets into chunks."""

import tempfile
from collections.abc import Iterable, Iterator

import numpy as np

from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError
from fim_magics.runtime.run import Run


def interleaved(baskets: Sets, n_chunks: int, run: Run) -> Iterator[Sets]:
    """Baskets dealt like cards, so that each chunk resembles the whole."""
    for first in range(n_chunks):
        yield (
            run.call(baskets.take, np.arange(first, baskets.n, n_chunks))
            if n_chunks > 1
            else baskets
        )


def contiguous(chunks: Iterable[Sets], n_baskets: int, n_chunks: int) -> Iterator[Sets]:
    """The same baskets in runs of equal length; the first runs take any extra."""
    size, extra = divmod(n_baskets, n_chunks)
    held: list[Sets] = []
    made, lacking = 0, size + (extra > 0)
    for chunk in chunks:
        start = 0
        while start < chunk.n:
            held.append(chunk.between(start, min(start + lacking, chunk.n)))
            start, lacking = start + held[-1].n, lacking - held[-1].n
            if not lacking:
                yield Sets.joined(held)
                held, made = [], made + 1
                lacking = size + (extra > made)


def gathered(chunks: Iterable[Sets], size: int) -> Iterator[Sets]:
    """Chunks joined up to about `size` bytes. A short last one joins the one before."""
    held: list[Sets] = []
    ready = 0
    for chunk in chunks:
        held.append(chunk)
        if not ready and sum(part.nbytes for part in held) >= size:
            ready = len(held)
        elif ready and sum(part.nbytes for part in held[ready:]) >= size // 2:
            joined, held, ready = Sets.joined(held[:ready]), held[ready:], 0
            yield joined
    if held:
        joined, held = Sets.joined(held), []
        yield joined


def interleaved_on_disk(chunks: Iterable[Sets], n_chunks: int, run: Run) -> Iterator[Sets]:
    """As `interleaved`, through a temporary file that the system removes whatever happens."""
    places: list[list[int]] = [[] for _ in range(n_chunks)]
    try:
        with tempfile.TemporaryFile() as file:
            dealt = 0
            for chunk in chunks:
                for number, hand in enumerate(interleaved(chunk, n_chunks, run), dealt):
                    places[number % n_chunks].append(file.tell())
                    for array in hand:
                        np.save(file, array)
                dealt += chunk.n
            for starts in places:
                hands = []
                for start in starts:
                    file.seek(start)
                    hands.append(Sets(np.load(file), np.load(file)))
                yield Sets.joined(hands)
    except OSError as error:
        raise MiningError(
            f"SON could not write to {tempfile.gettempdir()}: {error.strerror or error}. "
            "Free some space, set TMPDIR, or use --algorithm toivonen."
        ) from error
