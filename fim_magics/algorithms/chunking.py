"""How SON cuts the baskets into chunks."""

import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import ceil
from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task, TooManyItemsets, room_for_itemsets
from fim_magics.arrays import Array
from fim_magics.data.sets import Sets
from fim_magics.errors import LimitError, MiningError
from fim_magics.options.thresholds import Amount
from fim_magics.runtime.run import Run

# From this local count on, a chunk finds few sets by chance.
SOUND_LOCAL_COUNT = 25
# More findings than this mean that a default cut suits the data badly.
_TOLERATED = 20_000_000
_PURPOSE = "mining chunks"

# Each chunk, and where its baskets stand among all; None for a run of neighbours, or if not known.
Chunks = Iterable[tuple[Sets, Array | None]]


class Cut(NamedTuple):
    """Some chunks, the share of its baskets at which each is mined, and the most sets to find."""

    name: str
    chunks: Chunks
    share: Fraction
    limit: int
    is_last: bool = True
    # What to try if these chunks find too much. Empty if the result itself is too large then.
    advice: str = ""

    def refusal(self, error: LimitError) -> LimitError:
        if not (self.advice and isinstance(error, TooManyItemsets)):
            return error
        return LimitError(
            f"SON's chunks find over {error.limit:,} itemsets, more than --memory holds. "
            + self.advice
        )


def cuts(scanner: Scanner, task: Task) -> Iterator[Cut]:
    """The cuts to try, in turn."""
    room = room_for_itemsets(scanner.run) // 4
    if task.options.chunks:
        if scanner.streamed:
            scanner.count_items()
        n_baskets = scanner.source.estimate()[0]
        chunks = _contiguous(scanner.scan(_PURPOSE), n_baskets, task.options.chunks)
        share = share_of(Amount(task.support.count(n_baskets)), n_baskets)
        advice = "Use fewer --chunks, or leave it out."
        yield Cut("contiguous", _unplaced(chunks), share, room, advice=advice)
    else:
        yield from (_of_file if scanner.streamed else _in_memory)(scanner, task, room)


def chunk_bytes(run: Run) -> int:
    """How large a chunk may be, given that mining it takes several times its size."""
    return run.memory // 32


def share_of(support: Amount, n_baskets: int) -> Fraction:
    if isinstance(support.value, int):
        return Fraction(support.value, max(n_baskets, 1))
    return support.value.bound


def _in_memory(scanner: Scanner, task: Task, room: int) -> Iterator[Cut]:
    """Two chunks, since more only add false positives. At a local count of 1 every set is one."""
    baskets = scanner.whole(_PURPOSE)
    share = share_of(Amount(task.support.count(baskets.n)), baskets.n)
    if share * (baskets.n // 2) > 1:
        chunks = _dealt(baskets, 2, scanner.run)
        yield Cut("interleaved", chunks, share, min(_TOLERATED, room), is_last=False)
    yield Cut("contiguous", [(baskets, None)], share, min(task.limit, room))


def _of_file(scanner: Scanner, task: Task, room: int) -> Iterator[Cut]:
    size, n_baskets = chunk_bytes(scanner.run), scanner.source.estimate()[0]
    # An estimate that is too low would cost another pass.
    share = share_of(task.support, n_baskets if scanner.counted else n_baskets + n_baskets // 8)
    chunks = _joined_up_to(scanner.scan(_PURPOSE), size)
    yield Cut("contiguous", _unplaced(chunks), share, min(_TOLERATED, room), is_last=False)

    # The file is sorted in a way that skews its chunks, or it held far more than it seemed to.
    scanner.count_items()
    n_baskets, n_entries = scanner.source.estimate()
    n_chunks = max(1, ceil((8 * n_baskets + 4 * n_entries) / (1.5 * size)))
    chunks = _interleaved_on_disk(scanner.scan(_PURPOSE), n_chunks, scanner.run)
    share = share_of(task.support, n_baskets)
    yield Cut("interleaved", _unplaced(chunks), share, room, advice="Try --algorithm pcy.")


def _unplaced(chunks: Iterable[Sets]) -> Chunks:
    return ((chunk, None) for chunk in chunks)


def _dealt(baskets: Sets, n_chunks: int, run: Run) -> Chunks:
    """Baskets dealt like cards, largest first: a few large ones make most of the itemsets."""
    sizes = np.minimum(baskets.sizes(), 2**15 - 1).astype(np.int16)
    by_size = run.call(lambda: np.argsort(-sizes, kind="stable"))
    for first in range(n_chunks):
        positions = np.sort(by_size[first::n_chunks])
        yield run.call(baskets.take, positions), positions


def _contiguous(chunks: Iterable[Sets], n_baskets: int, n_chunks: int) -> Iterator[Sets]:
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


def _joined_up_to(chunks: Iterable[Sets], size: int) -> Iterator[Sets]:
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


def _interleaved_on_disk(chunks: Iterable[Sets], n_chunks: int, run: Run) -> Iterator[Sets]:
    """Deal the baskets through a temporary file that the system removes whatever happens."""
    places: list[list[int]] = [[] for _ in range(n_chunks)]
    try:
        with tempfile.TemporaryFile() as file:
            dealt = 0
            for chunk in chunks:
                for number, (hand, _) in enumerate(_dealt(chunk, n_chunks, run), dealt):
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
