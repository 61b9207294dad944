"""What a search by levels holds: its frequent sets so far, and a watch on their number."""

from math import comb
from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.candidates import Join
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import FEW_ITEMS, Task, TooManyItemsets
from fim_magics.arrays import Array
from fim_magics.data.sets import Patterns, Sets


class Level(NamedTuple):
    """The frequent sets of one size, as rows of rising ranks, and their counts."""

    rows: Array
    counts: Array

    @property
    def size(self) -> int:
        return int(self.rows.shape[1])


class Candidates(NamedTuple):
    """The sets to count, and the row that each extends; all that were joined, and their fate."""

    rows: Array
    parents: Array
    join: Join
    verdicts: Array


class Levels:
    """The levels of a search whose items have been counted."""

    def __init__(self, scanner: Scanner, task: Task) -> None:
        self.scanner, self.task = scanner, task
        self.min_count, counts = task.support.count(scanner.n_baskets), scanner.item_counts
        self.ranking = ranking = Ranking.by_count(counts, self.min_count, task.anchors)
        if len(counts) <= FEW_ITEMS:
            self.ranking = ranking = Ranking.by_label(
                scanner.source.labels, ranking.ids, task.anchors
            )
        self.ancestors = ranking.ranked_ancestors(task.ancestors)
        self.items = Level(
            np.arange(ranking.n_first)[:, None], counts[ranking.ids[: ranking.n_first]]
        )
        self._found: list[Patterns] = []
        self._add(self.items)

    @property
    def has_pairs_to_count(self) -> bool:
        return self.task.max_size > 1 and self.ranking.n > 1 and self.ranking.n_first > 0

    def keep(self, rows: Array, counts: Array, before: Level, parents: Array) -> Level:
        """The frequent ones among some counted sets, each of which extends a row of `before`."""
        frequent = counts >= self.min_count
        level = Level(rows[frequent], counts[frequent])
        self._add(level)
        if self.ancestors is None:
            self._refuse_runaway(before, parents[counts == before.counts[parents]])
        return level

    def union(self) -> Patterns:
        run = self.scanner.run
        run.require(sum(level.sets.nbytes + 16 * level.n for level in self._found), "the itemsets")
        return run.call(Patterns.joined, self._found)

    def _add(self, level: Level) -> None:
        if sum(found.n for found in self._found) + len(level.rows) > self.task.limit:
            raise TooManyItemsets(self.task.limit)
        items = self.scanner.run.empty(level.rows.shape, np.int32, "the itemsets")
        np.take(self.ranking.ids, level.rows, out=items, mode="clip")
        self._found.append(Patterns(Sets.of_rows(items), level.counts))

    def _refuse_runaway(self, before: Level, unchanged: Array) -> None:
        """Items that each leave a set's count as it is can all be added, in any combination.

        `unchanged` has a row of `before` for each such item.
        """
        n_items = int(np.bincount(unchanged).max(initial=0))
        added = min(self.task.max_size - before.size, n_items // 2, 64)
        if comb(n_items, added) > self.task.limit:
            raise TooManyItemsets(self.task.limit)
