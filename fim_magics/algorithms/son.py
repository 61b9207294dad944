"""SON: mine each chunk at its share of the threshold, then count the union of the findings.

A set that is under the local threshold in every chunk cannot reach the whole threshold.
"""

from collections.abc import Iterable
from fractions import Fraction
from math import ceil

from fim_magics.algorithms import chunking, eclat
from fim_magics.algorithms.kernels.counting import SetCounter
from fim_magics.algorithms.kernels.set_index import build_index, rows_of
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task, TooManyItemsets, room_for_itemsets
from fim_magics.algorithms.trace.recorder import Recorder
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError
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
    chunks = chunking.contiguous(scanner.scan(_PURPOSE), n_baskets, task.options.chunks)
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
        chunks = chunking.interleaved(baskets, n_chunks, run)
        try:
            return _mine_chunks(chunks, support, "interleaved", scanner, task, _TOLERATED)
        except LimitError:
            n_chunks //= 2
    return _mine_chunks([baskets], support, "interleaved", scanner, task, task.limit)


def _streamed(scanner: Scanner, task: Task) -> Findings:
    run, size = scanner.run, chunk_bytes(scanner.run)
    try:
        chunks = chunking.gathered(scanner.scan(_PURPOSE), size)
        findings = _mine_chunks(chunks, task.support, "contiguous", scanner, task, _TOLERATED)
        if findings.unseen < task.support.count(scanner.n_baskets):
            return findings
    except LimitError:
        pass
    # The file is sorted in a way that skews its chunks, or it held far more than it seemed to.
    scanner.count_items()
    n_baskets, n_entries = scanner.source.estimate()
    n_chunks = max(1, ceil((8 * n_baskets + 4 * n_entries) / (1.5 * size)))
    chunks = chunking.interleaved_on_disk(scanner.scan(_PURPOSE), n_chunks, run)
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
