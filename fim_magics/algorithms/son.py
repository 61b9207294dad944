"""SON: mine each chunk at its share of the threshold, then count the union of the findings.

A set that is under the local threshold in every chunk cannot reach the whole threshold.
"""

import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import ceil

import numpy as np

from fim_magics.algorithms import eclat
from fim_magics.algorithms.kernels.counting import SetCounter
from fim_magics.algorithms.kernels.set_index import build_index, rows_of
from fim_magics.algorithms.task import Scanner, Task, TooManyItemsets, room_for_itemsets
from fim_magics.algorithms.trace.recorder import Recorder
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError, MiningError
from fim_magics.options.thresholds import Amount
from fim_magics.runtime.run import Run

_LEAST_LOCAL_COUNT = 5
# From this local count on, a chunk finds few sets by chance.
SOUND_LOCAL_COUNT = 25
_MOST_CHUNKS_IN_MEMORY = 4
# More findings than this mean that a default cut suits the data badly.
_TOLERATED = 4_000_000
_PURPOSE = "mining chunks"


class Findings:
    """The union of what the chunks found."""

    def __init__(self, limit: int) -> None:
        self.sets = Sets.of_lists([])
        self.limit = limit
        # The most baskets that can hold a set which no chunk found.
        self.unseen = 0

    def add(self, found: Sets, local_count: int, n_items: int, run: Run) -> None:
        known = rows_of(build_index(self.sets, n_items, run), self.sets, found, run) >= 0
        if self.sets.n + found.n - known.sum() > self.limit:
            raise TooManyItemsets(self.limit)
        self.sets = run.call(lambda: Sets.joined([self.sets, found.take(~known)]))
        self.unseen += local_count - 1


def mine(scanner: Scanner, task: Task) -> Patterns:
    findings, recorder = _first_pass(scanner, task), task.recorder
    counter = SetCounter.of_ids(findings.sets, scanner.n_items, scanner.run)
    for chunk in scanner.scan(f"counting {findings.sets.n:,} candidates"):
        counter.add_chunk(chunk)
    recorder.hold(counter.nbytes)
    return verified(Patterns(findings.sets, counter.counts()), scanner.n_baskets, task, scanner.run)


def verified(candidates: Patterns, n_baskets: int, task: Task, run: Run) -> Patterns:
    """Remove the false positives."""
    frequent = run.call(candidates.take, candidates.counts >= task.support.count(n_baskets))
    removed = candidates.n - frequent.n
    task.recorder.add(candidates=candidates.n, false_positives=removed)
    task.recorder.step(
        "verify", lambda: {"counts": task.recorder.counted(candidates)}, counted=candidates.n,
        kept=frequent.n, removed=removed,
    )  # fmt: skip
    return frequent


def chunk_bytes(run: Run) -> int:
    """How large a chunk may be, given that mining it takes several times its size."""
    return run.memory // 32


def share_of(support: Amount, n_baskets: int) -> Fraction:
    if isinstance(support.value, int):
        return Fraction(support.value, max(n_baskets, 1))
    return support.value.bound


def _first_pass(scanner: Scanner, task: Task) -> Findings:
    if not task.options.chunks:
        return _streamed(scanner, task) if scanner.streamed else _in_memory(scanner, task)
    if scanner.streamed:
        scanner.count_items()
    n_baskets = scanner.source.estimate()[0]
    chunks = _contiguous(scanner.scan(_PURPOSE), n_baskets, task.options.chunks)
    try:
        return _mine_chunks(
            chunks, Amount(task.support.count(n_baskets)), "contiguous", scanner, task
        )
    except TooManyItemsets as error:
        raise LimitError(
            f"The {task.options.chunks} chunks find over {error.limit:,} itemsets, more than "
            "--memory holds. Use fewer --chunks, or leave it out."
        ) from None


def _in_memory(scanner: Scanner, task: Task) -> Findings:
    baskets, run = scanner.whole(_PURPOSE), scanner.run
    support = Amount(task.support.count(baskets.n))
    n_chunks = min(
        support.count(baskets.n) // _LEAST_LOCAL_COUNT, _MOST_CHUNKS_IN_MEMORY, baskets.n
    )
    while n_chunks > 1:
        chunks = _interleaved(baskets, n_chunks, run)
        try:
            return _mine_chunks(chunks, support, "interleaved", scanner, task, _TOLERATED)
        except LimitError:
            n_chunks //= 2
    return _mine_chunks([baskets], support, "interleaved", scanner, task, task.limit)


def _streamed(scanner: Scanner, task: Task) -> Findings:
    run, size = scanner.run, chunk_bytes(scanner.run)
    try:
        chunks = _gathered(scanner.scan(_PURPOSE), size)
        findings = _mine_chunks(chunks, task.support, "contiguous", scanner, task, _TOLERATED)
        if findings.unseen < task.support.count(scanner.n_baskets):
            return findings
    except LimitError:
        pass
    # The file is sorted in a way that skews its chunks, or it held far more than it seemed to.
    scanner.count_items()
    n_baskets, n_entries = scanner.source.estimate()
    n_chunks = max(1, ceil((8 * n_baskets + 4 * n_entries) / (1.5 * size)))
    chunks = _interleaved_on_disk(scanner.scan(_PURPOSE), n_chunks, run)
    try:
        return _mine_chunks(chunks, task.support, "interleaved", scanner, task)
    except TooManyItemsets as error:
        raise LimitError(
            f"SON's {n_chunks:,} chunks find over {error.limit:,} itemsets, more than --memory "
            "holds. Try --algorithm pcy."
        ) from None


def _mine_chunks(
    chunks: Iterable[Sets],
    support: Amount,
    cut: str,
    scanner: Scanner,
    task: Task,
    limit: int = 2**31,
) -> Findings:
    run, recorder = scanner.run, task.recorder.draft()
    n_baskets = scanner.source.estimate()[0]
    if scanner.streamed and not scanner.counted:
        n_baskets += n_baskets // 8  # an estimate that is too low would cost another pass
    share = share_of(support, n_baskets)
    findings = Findings(min(limit, room_for_itemsets(run) // 4))
    for chunk in chunks:
        local_count = max(1, ceil(share * chunk.n))
        found = eclat.mine_part(
            chunk, scanner.n_items, task.local(local_count, findings.limit), run
        )
        findings.add(found.sets, local_count, scanner.n_items, run)
        details = {}
        if recorder.detailed:
            baskets = list(map(recorder.itemset, chunk.to_lists()))
            details = {"baskets": baskets, "counts": recorder.counted(found)}
        record_chunk(recorder, findings, cut, chunk.n, local_count, found.n, **details)
    task.recorder.accept(recorder)
    return findings


def record_chunk(
    recorder: Recorder,
    findings: Findings,
    cut: str,
    n_baskets: int,
    local_count: int,
    n_found: int,
    **details: object,
) -> None:
    recorder.add(chunks=1)
    totals = {"chunk": recorder.counters["chunks"], "cut": cut, "baskets": n_baskets}
    totals |= {"local_count": local_count, "found": n_found, "union": findings.sets.n}
    recorder.step("chunk", details.copy, **totals)


def _interleaved(baskets: Sets, n_chunks: int, run: Run) -> Iterator[Sets]:
    """Baskets dealt like cards, so that each chunk resembles the whole."""
    for first in range(n_chunks):
        yield (
            run.call(baskets.take, np.arange(first, baskets.n, n_chunks))
            if n_chunks > 1
            else baskets
        )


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


def _gathered(chunks: Iterable[Sets], size: int) -> Iterator[Sets]:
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
    """As `_interleaved`, through a temporary file that the system removes whatever happens."""
    places: list[list[int]] = [[] for _ in range(n_chunks)]
    try:
        with tempfile.TemporaryFile() as file:
            dealt = 0
            for chunk in chunks:
                for number, hand in enumerate(_interleaved(chunk, n_chunks, run), dealt):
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
