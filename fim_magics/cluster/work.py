"""What a worker does with one partition. Items travel as labels, never as local ids."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms import fastest
from fim_magics.algorithms.kernels.counting import count_sets
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.task import Task, room_for_itemsets
from fim_magics.arrays import Array
from fim_magics.data.bands import items_by_band
from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run

Narrow = Callable[[Sets], Sets]


class LocalFindings(NamedTuple):
    """A partition's item counts and local itemsets, in the ids of its `labels`."""

    n_baskets: int
    labels: list[Any]
    item_counts: Array
    size_counts: Array
    item_bands: Array
    sets: Sets
    local_count: int


def ids_in(everything: dict[Any, int], labels: list[Any]) -> Array:
    """The ids of some labels; -1 for those that are absent."""
    return np.array([everything.get(label, -1) for label in labels], np.int32)


def numbered(labels: list[Any]) -> dict[Any, int]:
    return {label: item for item, label in enumerate(labels)}


@dataclass(frozen=True)
class Job:
    """A pass's work. Once known, `labels` give all partitions one set of ids, for `narrow`."""

    memory: int
    labels: list[Any] | None
    narrow: Narrow | None

    def _prepared(self, baskets: Baskets) -> Baskets:
        if self.labels is None:
            return baskets
        sets = baskets.sets.recoded(ids_in(numbered(self.labels), baskets.labels.objects.tolist()))
        return Baskets(self.narrow(sets) if self.narrow else sets, Labels(self.labels))

    def _run(self) -> Run:
        return Run(Options(jobs=1, memory=self.memory))

    def mine(self, baskets: Baskets, plan: tuple[Task, Fraction] | None) -> LocalFindings:
        """Pass 1 at a share of the partition's baskets; with no plan, only count its items."""
        baskets = self._prepared(baskets)
        counts, labels = baskets.item_counts, baskets.labels.objects.tolist()
        sizes = baskets.sets.size_counts(), items_by_band(baskets.sets, len(labels))
        if plan is None:
            return LocalFindings(len(baskets), labels, counts, *sizes, Sets.of_lists([]), 1)
        task, share = plan
        local_count = max(1, ceil(share * len(baskets)))
        with self._run() as run:
            task = replace(task, limit=min(task.limit, room_for_itemsets(run) // 4))
            while True:
                try:
                    ranking = Ranking.by_count(counts, local_count, task.anchors)
                    search = fastest.search(baskets.sets, counts, ranking, local_count, task, run)
                    found = search.patterns()
                    return LocalFindings(
                        len(baskets), labels, counts, *sizes, found.sets, local_count
                    )
                except LimitError:
                    if local_count > len(baskets):
                        raise
                    # A small or odd partition may take more than its share; the sum is checked.
                    local_count += 1 + local_count // 2

    def count(self, baskets: Baskets, sets: Sets, n_bands: int | None) -> Array:
        """Pass 2."""
        with self._run() as run:
            return count_sets(self._prepared(baskets), sets, run, n_bands)
