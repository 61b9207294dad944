"""Drive a depth-first kernel: on all threads, with more room whenever it runs out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels import collector
from fim_magics.algorithms.kernels.collector import NODE, Collector, Goal
from fim_magics.algorithms.kernels.expansion import Page, as_trie, expand
from fim_magics.algorithms.kernels.lattice import uncovered_mask
from fim_magics.algorithms.kernels.queue import NOTHING, Queue
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.repository import Repository
from fim_magics.algorithms.kernels.trie import Trie
from fim_magics.algorithms.task import ANY_SIZE, Task, TooManyItemsets, room_for_itemsets
from fim_magics.arrays import INT32_MAX, Array
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError
from fim_magics.runtime.run import Run

_GROWTH = 4
_LOG_ROWS = 1 << 18


class Engine(NamedTuple):
    """A depth-first algorithm, as its kernel and the arrays that it works on.

    `kernel(data, scratch, found, goal, repository, ancestors, log, queue, first)`.

    It works through the queue, and returns (outcome, the first item it could not finish).
    `scratch(scale)` makes its working arrays.
    """

    kernel: Callable[..., tuple[int, int]]
    baskets: Sets
    data: Any
    scratch: Callable[[int], Any]
    # An estimate for each first item, so that the largest can go first.
    work: Array


class Search:
    """A finished search, whose itemsets are counted but not yet written out."""

    def __init__(self, engine: Engine, ranking: Ranking, min_count: int, task: Task, run: Run):
        self.ranking = ranking
        self._engine, self._task, self._run = engine, task, run
        self._ancestors = ranking.ranked_ancestors(task.ancestors)
        self.max_size, limit = task.max_size, task.limit
        if task.kind != "all":
            # Until the covered ones are dropped, a set can show up once for each of its items.
            longest = min(int(engine.baskets.sizes().max(initial=1)), ranking.n_first)
            limit = min(limit * longest, task.room, room_for_itemsets(run))
        self.log = np.zeros((_LOG_ROWS, 5), np.int64) if task.recorder.detailed else None
        absorbs = self._ancestors is None and self.log is None
        absorbs &= not task.as_trie or task.max_size == ANY_SIZE  # a copy is one item longer
        spans = np.zeros((ranking.n_first, collector.N_COLUMNS), np.int64)
        self._goal = Goal(
            min_count, task.min_size, task.max_size, limit, task.as_trie, absorbs,
            np.zeros(1, np.int64), spans, run.stop,
        )  # fmt: skip
        firsts = np.arange(ranking.n_first)
        if self.log is None:
            self._queue, jobs = Queue.largest_first(firsts, engine.work, run), run.jobs
        else:
            self._queue, jobs = Queue.of(firsts, run), 1
        self._pages: list[Page] = []
        self._queue.serve(self._work, jobs, run, shown=not task.is_part)
        if self._goal.found[0] > limit:
            raise TooManyItemsets(min(limit, task.limit))

    def total(self, column: int) -> int:
        """One of the collector's counts, over all the first items."""
        return int(self._goal.spans[:, column].sum())

    @property
    def n_candidates(self) -> int:
        """Every item, each larger set found too rare, and each found or known to be frequent."""
        n_passed = self.total(collector.PASSED)
        n_frequent = max(n_passed, self.total(collector.SETS) - self.ranking.n_first)
        return len(self.ranking.ranks) + self.total(collector.COUNTED) - n_passed + n_frequent

    def trie(self) -> tuple[Trie, Array]:
        """The trie of a task that asked for one, and the count of each node."""
        return as_trie(self._pages, self._goal, self.ranking.ids, self._run)

    def patterns(self) -> Patterns:
        kind, run = self._task.kind, self._run
        run.progress.report("Writing itemsets")
        patterns = expand(self._pages, self._goal, kind != "all", self.ranking.ids, run)
        self._pages.clear()
        if kind == "all":
            return patterns
        # A first item's search ignores the items before it. If one of those extends a set, then
        # the nearest such extension was found too, under that item.
        kept = uncovered_mask(patterns, kind == "closed", len(self.ranking.ranks), run)
        return run.call(patterns.take, kept)

    def _work(self) -> None:
        run, engine, n_ranks = self._run, self._engine, self.ranking.n
        cells = max(min(1 << 22, run.memory // (128 * run.jobs)), 1 << 8)
        scale, capacity = 1, 1 << (cells >> 7).bit_length()
        found = Collector.of(run.empty(cells, np.int32, "the itemsets found"), n_ranks)
        scratch, repository = engine.scratch(scale), self._repository(capacity)
        first = NOTHING
        while True:
            logged = 0 if self.log is None else self.log[0, 0]
            outcome, first = engine.kernel(
                engine.data, scratch, found, self._goal, repository, self._ancestors, self.log,
                self._queue, first,
            )  # fmt: skip
            done = found.finished[: found.state[collector.FINISHED]].copy()
            if len(done):
                self._pages.append(Page(found.records, done))
            found.state[collector.FINISHED] = 0
            if first == NOTHING or outcome == collector.HALT:
                return
            if self.log is not None:
                rows = self.log[logged + 1 : self.log[0, 0] + 1]
                self.log[0, 0] = (
                    logged + np.flatnonzero((rows[:, 0] == NODE) & (rows[:, 1] == 0))[-1]
                )
            if outcome == collector.SCRATCH_FULL:
                scale *= _GROWTH
                del scratch
                scratch = engine.scratch(scale)
            elif outcome == collector.REPOSITORY_FULL:
                capacity *= _GROWTH
                repository = self._repository(capacity)
            elif outcome == collector.RECORDS_FULL:
                if found.state[collector.END] < cells // 2:
                    cells *= _GROWTH
                if cells > INT32_MAX:
                    raise LimitError("One item is in too many itemsets to hold.")
                found.state[collector.END] = 0
                found = found._replace(records=run.empty(cells, np.int32, "the itemsets found"))

    def _repository(self, capacity: int) -> Repository | None:
        if self._task.kind == "all":
            return None
        return Repository.of(self._task.kind == "maximal", capacity, self.ranking.n, self._run)
