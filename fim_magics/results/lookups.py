"""Rounds of kernel work over a store, with the counts that they missed made in between."""

from collections.abc import Callable

import numpy as np

from fim_magics.results.finder import Finder
from fim_magics.results.store import Store
from fim_magics.results.work import each, once
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.sets import Sets

_LEAST_ROOM = 1 << 8
# One-item consequents need no more: their antecedents, and then themselves.
_SHALLOW_ROUNDS = 2


class Lookups:
    """A finder for each thread. Between rounds of work, `answer` counts what they asked for."""

    def __init__(self, store: Store, run: Run, purpose: str) -> None:
        self._store, self._run, self._purpose = store, run, purpose
        self._rounds = 0
        likely = 0 if store.has_subsets else 8 * len(store.sets.items)
        self._room = max(_LEAST_ROOM, min(likely, run.free // 128) // run.jobs)
        self.finders = self._new_finders()

    def answer(self) -> None:
        asked = Sets.joined([_asked_of(finder) for finder in self.finders])
        keys = np.concatenate([finder.asked_keys[: finder.tally[0]] for finder in self.finders])
        if any(finder.tally[1] for finder in self.finders):
            self._room *= 4
        self.finders, self._rounds = [], self._rounds + 1
        if asked.n:
            # Two sets with one key would be told apart in the next round.
            distinct = once(asked.n, self._run, lambda: np.unique(keys, return_index=True)[1])
            is_deep = self._rounds > _SHALLOW_ROUNDS
            self._store.learn(asked.take(np.sort(distinct)), is_deep, self._run, self._purpose)
        self.finders = self._new_finders()

    def settle(self, work: Callable[[Finder, Array, Array], None], n: int, steps: int) -> None:
        """Call `work(finder, positions, unfinished)` until it has finished all `n` positions."""
        positions, unfinished = np.arange(n), np.zeros(n, bool)
        while True:
            shares = zip(self.finders, np.array_split(positions, self._run.jobs), strict=True)
            each(lambda share: work(share[0], share[1], unfinished), shares, steps, self._run)
            positions = np.flatnonzero(unfinished)
            if not len(positions):
                return
            unfinished[:] = False
            self.answer()

    def _new_finders(self) -> list[Finder]:
        store, run, what = self._store, self._run, "the sides of the rules"
        index, most_sets = store.index(run), self._room // 2
        recently_asked = run.zeros(min(most_sets, 1 << 21) | 1, np.int64, what)
        return [
            Finder(
                *store.sets,
                store.counts,
                index,
                store.has_subsets,
                np.zeros(len(store.mined.labels), np.uint8),
                run.zeros(most_sets + 1, np.int64, what),
                run.empty(self._room, np.int32, what),
                run.empty(most_sets, np.int64, what),
                recently_asked,
                np.zeros(2, np.int64),
            )
            for _ in range(run.jobs)
        ]


def _asked_of(finder: Finder) -> Sets:
    return Sets(finder.asked_offsets, finder.asked_items).between(0, finder.tally[0])
