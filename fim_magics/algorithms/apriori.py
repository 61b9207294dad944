"""Apriori: level by level, join, prune by subsets, and count in a pass."""

from itertools import combinations
from typing import Any

import numpy as np

from fim_magics.algorithms import eclat
from fim_magics.algorithms.kernels.buckets import Hashes
from fim_magics.algorithms.kernels.candidates import KEPT, Join, unrelated
from fim_magics.algorithms.kernels.counting import SetCounter
from fim_magics.algorithms.kernels.occurrences import occurrences_of
from fim_magics.algorithms.kernels.pairs import PairCounter
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.task import Scanner, Task, TooManyItemsets
from fim_magics.data.sets import Patterns, Sets
from fim_magics.runtime.compile import Array

# From this many joined sets on, it is worth asking whether the search can end well.
_SUSPICIOUS = 2_000_000


def mine(scanner: Scanner, task: Task) -> Patterns:
    scanner.count_items()
    return Levels(scanner, task).from_pairs_on(None)


class Levels:
    """The levels of a search whose items have been counted."""

    def __init__(self, scanner: Scanner, task: Task) -> None:
        self._scanner, self._task, self._recorder = scanner, task, task.recorder
        self.min_count = task.support.count(scanner.n_baskets)
        counts = scanner.item_counts
        self.ranking = Ranking.by_count(counts, self.min_count, task.anchors)
        if self._recorder.detailed:
            ids = self.ranking.ids[scanner.source.labels.order(self.ranking.ids)]
            self.ranking = Ranking.of(ids, len(counts), task.anchors)
        self._ancestors = self.ranking.ranked_ancestors(task.ancestors)
        self._found: list[Patterns] = []
        firsts = np.arange(self.ranking.n_first)
        self._keep(firsts[:, None], counts[self.ranking.ids[firsts]])

        def details() -> dict[str, Any]:
            items = Sets.of_rows(np.arange(len(counts))[:, None])
            return {"counts": self._recorder.counted(Patterns(items, counts))}

        self._report(1, details, len(counts), len(counts), self.ranking.n, counts.nbytes)

    def from_pairs_on(self, hashes: Hashes | None) -> Patterns:
        if self._task.max_size > 1 and self.ranking.n > 1 and self.ranking.n_first:
            level = self._pairs(hashes)
            looked_ahead = False
            while level.shape[1] < self._task.max_size:
                join = Join(level, self.ranking, self._scanner.run)
                if not join.n_joined:
                    break
                if join.n_joined > _SUSPICIOUS and not looked_ahead:
                    eclat.refuse_runaway(self._scanner, self._task)
                    looked_ahead = True
                level = self._next(join)
        run = self._scanner.run
        run.require(sum(level.sets.nbytes + 16 * level.n for level in self._found), "the itemsets")
        return run.call(Patterns.joined, self._found)

    def _pairs(self, hashes: Hashes | None) -> Array:
        scanner, ranking = self._scanner, self.ranking
        counter = PairCounter(ranking, scanner.n_baskets, hashes, scanner.run)
        for chunk in scanner.scan("counting pairs"):
            counter.add(occurrences_of(chunk, ranking.ranks, ranking.n, scanner.run), chunk.n)
        pairs, counts = counter.at_least(self.min_count)
        valid = unrelated(pairs, self._ancestors)
        self._keep(pairs[valid], counts[valid])

        def details() -> dict[str, Any]:
            every = np.array(list(combinations(range(ranking.n), 2))[: counter.n_possible])
            joined = self._named(every, np.zeros(len(every), np.int64))
            met = self._named(*counter.at_least(1))
            return {"joined": list(joined), "counts": met if hashes else joined | met}

        store = "triangle" if counter.triangular else "triples"
        sizes = (counter.n_possible, counter.n_counted, valid.sum(), counter.nbytes)
        self._report(2, details, *sizes, store=store)
        return np.asarray(pairs[valid])

    def _next(self, join: Join) -> Array:
        verdicts = join.verdicts(self._ancestors)
        candidates = join.rows(verdicts == KEPT)
        size = candidates.shape[1]
        counter = SetCounter(Sets.of_rows(candidates), self.ranking, self._scanner.run)
        if len(candidates):
            for chunk in self._scanner.scan(f"counting {len(candidates):,} sets of {size}"):
                counter.add_chunk(chunk)
        frequent = counter.counts() >= self.min_count
        level: Array = candidates[frequent]
        self._keep(level, counter.counts()[frequent])

        def details() -> dict[str, Any]:
            joined = self.ranking.ids[join.rows(np.ones(join.n_joined, bool))]
            name = self._recorder.itemset
            pruned = {
                name(row): name(np.delete(row, verdict) if verdict >= 0 else row[-2:])
                for row, verdict in zip(joined, verdicts, strict=True)
                if verdict != KEPT
            }
            counts = self._named(candidates, counter.counts())
            return {"joined": list(map(name, joined)), "pruned": pruned, "counts": counts}

        self._report(size, details, join.n_joined, len(candidates), len(level), counter.nbytes)
        return level

    def _keep(self, rows: Array, counts: Array) -> None:
        if sum(level.n for level in self._found) + len(rows) > self._task.limit:
            raise TooManyItemsets(self._task.limit)
        items = self._scanner.run.empty(rows.shape, np.int32, "the itemsets")
        np.take(self.ranking.ids, rows, out=items, mode="clip")
        self._found.append(Patterns(Sets.of_rows(items), counts))

    def _named(self, rows: Array, counts: Array) -> dict[tuple[Any, ...], int]:
        return self._recorder.counted(self.ranking.unranked(Sets.of_rows(rows), counts))

    def _report(
        self, size: int, details: Any, joined: int, counted: int, kept: int, held: int, **more: str
    ) -> None:
        self._recorder.add(candidates=counted if size > 1 else 0, pruned=joined - counted, levels=1)
        self._recorder.hold(held)
        totals = {"joined": joined, "pruned": joined - counted, "counted": counted, "kept": kept}
        self._recorder.step("level", details, size=size, **totals, **more)
