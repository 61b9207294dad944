"""The wanted itemsets at one threshold: run an algorithm, then apply what it could not."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import cast

from fim_magics.algorithms import chunking, fastest
from fim_magics.algorithms.kernels import lattice
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.registry import ALGORITHMS
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import ANY_SIZE, Task, TooManyItemsets, room_for_itemsets
from fim_magics.algorithms.trace.recorder import Recorder
from fim_magics.arrays import UNLIMITED
from fim_magics.cluster import Cluster
from fim_magics.data.baskets import Baskets, Source
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options
from fim_magics.options.thresholds import Amount
from fim_magics.reading.stream import Stream
from fim_magics.runtime.run import Run
from fim_magics.search.constraints import ConstrainedSource, ItemConstraints, size_range, wanted
from fim_magics.search.equal_items import EqualItems

_FIRST_BUDGET = 1 << 18


@dataclass(frozen=True)
class Found:
    """The itemsets of one search, and how it went."""

    patterns: Patterns
    algorithm: str
    passes: int
    task: Task
    # The baskets as the algorithm saw them; of a file, the last chunk.
    baskets: Sets


class Searcher:
    """One source, ready to be searched at any threshold. `whole` scans it with no constraint."""

    def __init__(self, source: Source, options: Options, run: Run) -> None:
        self.source, self.run = source, run
        self.streamed = not isinstance(source, Baskets)
        self.cluster = None if options.cluster is None else Cluster(source, options, run)
        self.whole = self.cluster or Scanner(source, run, self.streamed)
        self._scanner, self._constraints = self.whole, None
        names_items = options.contains or options.lhs or options.rhs
        # A file's labels are known only after a pass.
        if names_items or (isinstance(source, Stream) and source.awaits_labels):
            self.count_items()
        if names_items:
            self._constraints = ItemConstraints.of(options, source, self.whole.item_counts)
            if self.cluster:
                self.cluster.narrow = self._constraints.narrowed
            else:
                self._scanner = Scanner(
                    ConstrainedSource(source, self._constraints), run, self.streamed
                )

    def count_items(self) -> Scanner:
        if not self.whole.counted:
            self.whole.count_items()
        return self.whole

    def find(
        self, support: Amount, options: Options, detailed: bool = False, room: int = UNLIMITED
    ) -> Found:
        """At most `options.limit` itemsets, holding at most `room` more on the way."""
        scanner, constraints, run = self._scanner, self._constraints, self.run
        least, most = size_range(options, self.source.labels)
        implied = int(constraints.implied.sum()) if constraints else 0
        task = Task(
            support,
            options.limit,
            "closed" if options.closed else "maximal" if options.maximal else "all",
            max(least - implied, 1),
            max(most - implied, 1) if most < ANY_SIZE else most,
            constraints.anchors if constraints else None,
            self.source.labels.ancestors,
            options,
            Recorder(self.source.labels if detailed else None),
        )
        name = "son" if self.cluster else options.algorithm
        if name == "auto":
            name = _fastest(scanner, task)
        skips_small = ALGORITHMS[name].depth_first and task.kind == "all" and not detailed
        by_size = bool(options.support and options.support.by_size)
        beyond_anchors = constraints and (
            len(constraints.needs) > 1 or options.max_lhs or options.max_rhs
        )
        # The algorithm will find sets that are then dropped, so `limit` cannot apply to it.
        is_filtered = beyond_anchors or by_size or (task.min_size > 1 and not skips_small)
        room = min(room, room_for_itemsets(run))
        before = scanner.passes
        try:
            patterns = self._mine(name, replace(task, limit=room) if is_filtered else task, room)
        except TooManyItemsets as error:
            if error.limit == options.limit:
                raise
            raise LimitError(
                f"The search meets over {error.limit:,} itemsets, more than --memory holds."
            ) from None
        if constraints:
            patterns = constraints.restored(patterns, run)
        if is_filtered or constraints or (task.kind != "all" and most < ANY_SIZE):
            labels = self.source.labels
            kept = run.call(wanted, patterns, labels, scanner.n_baskets, options)
            patterns = run.call(patterns.take, kept)
        if patterns.n > options.limit:
            raise TooManyItemsets(options.limit)
        return Found(patterns, name, scanner.passes - before, task, scanner.last_chunk)

    def _mine(self, name: str, task: Task, room: int) -> Patterns:
        if not ALGORITHMS[name].depth_first or task.recorder.detailed:
            task = replace(task, min_size=1)
        elif task.kind != "all" and task.ancestors is None:
            return self._mine_condensed(name, task, room)
        if task.kind == "all":
            return self._run_algorithm(name, task)
        return self._list_and_filter(name, replace(task, limit=room))

    def _mine_condensed(self, name: str, task: Task, room: int) -> Patterns:
        """Closed or maximal sets, mined directly.

        A direct search cannot stop at a size, since it needs the large sets to judge the small.
        Listing can. Either may be the one that explodes, so they take turns on a rising budget.
        """
        direct = replace(task, max_size=ANY_SIZE, room=room)
        if task.max_size == ANY_SIZE:
            return self._mine_directly(name, direct)
        budget, passes = min(_FIRST_BUDGET, room), self._scanner.passes
        while True:
            for search, plan in ((self._list_and_filter, task), (self._mine_directly, direct)):
                self._scanner.passes = passes
                try:
                    return search(name, replace(plan, limit=budget))
                except TooManyItemsets:
                    if budget == room and plan is direct:
                        raise
            budget = min(8 * budget, room)

    def _mine_directly(self, name: str, task: Task) -> Patterns:
        scanner, run = self._scanner, self.run
        equal = None if self.streamed else EqualItems.of(scanner.source, task, run)
        if equal is None:
            return self._run_algorithm(name, task)
        fewer = Scanner(equal.baskets, run, streamed=False)
        patterns = self._run_algorithm(name, replace(task, min_size=1), fewer)
        scanner.passes += fewer.passes
        scanner.n_baskets = fewer.n_baskets
        return equal.restored(patterns, run)

    def _run_algorithm(self, name: str, task: Task, scanner: Scanner | None = None) -> Patterns:
        if self.cluster:
            return self.cluster.son(task)
        module, function = ALGORITHMS[name].function.split(".")
        mine = getattr(import_module(f"fim_magics.algorithms.{module}"), function)
        return cast(Patterns, mine(scanner or self._scanner, task))

    def _list_and_filter(self, name: str, task: Task) -> Patterns:
        listing = replace(task, kind="all", max_size=min(task.max_size + 1, ANY_SIZE))
        patterns = self._run_algorithm(name, listing)
        mask_of = lattice.closed_mask if task.kind == "closed" else lattice.maximal_mask
        return self.run.call(patterns.take, mask_of(patterns, self._scanner.n_items, self.run))


def _fastest(scanner: Scanner, task: Task) -> str:
    """What `auto` stands for: the fastest exact algorithm for this data and memory."""
    n_baskets, n_entries = scanner.source.estimate()
    if scanner.streamed:
        n_chunks = max(1, (8 * n_baskets + 4 * n_entries) / chunking.chunk_bytes(scanner.run))
        return (
            "son"
            if task.support.count(n_baskets) / n_chunks >= chunking.SOUND_LOCAL_COUNT
            else "pcy"
        )
    if n_baskets < fastest.LEAST_COUNT:
        return "eclat"
    if not scanner.counted:
        scanner.count_items()
    counts, baskets = scanner.item_counts, scanner.last_chunk
    frequent = Ranking.by_count(counts, task.support.count(n_baskets))
    return "fpgrowth" if fastest.for_a_tree(baskets, frequent, counts, scanner.run) else "eclat"
