"""Everything counted for one search: its itemsets, then any other set that a rule has needed."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from fim_magics.algorithms.counting import count_sets
from fim_magics.algorithms.lookup import SetIndex, build_index, rows_of
from fim_magics.algorithms.patterns import Patterns
from fim_magics.baskets import Source
from fim_magics.errors import MiningError
from fim_magics.options import Options
from fim_magics.results.finder import Finder
from fim_magics.results.work import each, once
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.search.mined import Mined
from fim_magics.sets import Sets

_LEAST_ROOM = 1 << 8


class RuleRows(NamedTuple):
    """Rules as int32 rows of a store: the whole itemset, and its two sides."""

    whole: Array
    antecedent: Array
    consequent: Array

    @classmethod
    def joined(cls, parts: list[Self]) -> "RuleRows":
        empty = [np.zeros(0, np.int32)] * 3
        return cls(*(np.concatenate(columns) for columns in zip(empty, *parts, strict=True)))

    @property
    def n(self) -> int:
        return len(self.whole)

    def take(self, rows: Array | slice) -> "RuleRows":
        """The rules at these positions, or where this mask is true."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = slice(None) if rows.all() else np.flatnonzero(rows)
        return RuleRows(self.whole[rows], self.antecedent[rows], self.consequent[rows])


class MadeRules(NamedTuple):
    """All the rules that some options give for some of a store's itemsets (None: for all)."""

    chosen: Array | None
    options: Options
    rules: RuleRows


@dataclass(frozen=True)
class Origin:
    """What is known of the data. A loaded result has no `source`."""

    source: Source | None
    description: str
    notes: tuple[str, ...]
    ancestors: Array | None

    @classmethod
    def of(cls, source: Source) -> "Origin":
        return cls(source, source.description, source.notes, source.ancestors)

    def data(self, purpose: str) -> Source:
        if self.source is None:
            raise MiningError(
                f"{purpose} needs the baskets, and a loaded result does not hold them. "
                "Mine the data again."
            )
        return self.source


@dataclass(eq=False)
class Known:
    """Counted sets, and what is worked out from them on first use."""

    patterns: Patterns
    index: SetIndex | None = None
    label_ranks: Array | None = None


@dataclass(eq=False)
class Store:
    """Shared by a result and all that is filtered from it. A row, once given out, never moves.

    `lender` is another store of the same data, asked for a count before the data is.
    """

    mined: Mined
    options: Options
    origin: Origin
    known: Known
    # For each itemset, its distinct customers; -1 until counted.
    customers: Array | None = None
    lender: "Store | None" = None
    made: list[MadeRules] = field(default_factory=list)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def sets(self) -> Sets:
        return self.known.patterns.sets

    @property
    def counts(self) -> Array:
        return self.known.patterns.counts

    def sizes(self, rows: Array) -> Array:
        offsets = self.sets.offsets
        sizes: Array = offsets[1:][rows] - offsets[rows]
        return sizes

    def index(self, run: Run) -> SetIndex:
        known = self.known
        if known.index is None:
            known.index = build_index(known.patterns.sets, len(self.mined.labels), run)
        return known.index

    def count(self, sets: Sets, run: Run, purpose: str) -> Array:
        """The counts of any sets: looked up, and the rest in one pass over the data."""
        with self._lock:
            rows = rows_of(self.index(run), self.sets, sets, run)
        counts = np.zeros(sets.n, np.int64)
        counts[rows >= 0] = self.counts[rows[rows >= 0]]
        if (rows < 0).any():
            counts[rows < 0] = self._count_afresh(sets.take(rows < 0), run, purpose)
        return counts

    def learn(self, sets: Sets, run: Run, purpose: str) -> None:
        """Count and keep those of some distinct sets that are not here yet."""
        run.require(2 * (self.sets.nbytes + sets.nbytes), "the sides of the rules")
        sets = sets.take(rows_of(self.index(run), self.sets, sets, run) < 0)
        if not sets.n:
            return
        learned = Patterns(sets, self._count_afresh(sets, run, purpose))
        self.known = Known(Patterns.joined([self.known.patterns, learned]))

    def _count_afresh(self, sets: Sets, run: Run, purpose: str) -> Array:
        if self.lender is not None:
            return self.lender.count(sets, run, purpose)
        return count_sets(self.origin.data(purpose), sets, run)

    @contextmanager
    def growing(self) -> Iterator[None]:
        """Hold the store for work that may `learn`. Work that fails leaves nothing behind."""
        with self._lock:
            before = self.known
            try:
                yield
            except BaseException:
                self.known = before
                raise


class Lookups:
    """A finder for each thread. Between rounds of work, `answer` counts what they asked for."""

    def __init__(self, store: Store, run: Run, purpose: str) -> None:
        self._store, self._run, self._purpose = store, run, purpose
        likely = 0 if store.mined.has_subsets else 8 * len(store.sets.items)
        self._room = max(_LEAST_ROOM, min(likely, run.free // 128) // run.jobs)
        self.finders = self._new_finders()

    def answer(self) -> None:
        asked = Sets.joined([_asked_of(finder) for finder in self.finders])
        keys = np.concatenate([finder.asked_keys[: finder.tally[0]] for finder in self.finders])
        if any(finder.tally[1] for finder in self.finders):
            self._room *= 4
        self.finders = []
        if asked.n:
            # Two sets with one key would be told apart in the next round.
            distinct = once(asked.n, self._run, lambda: np.unique(keys, return_index=True)[1])
            self._store.learn(asked.take(np.sort(distinct)), self._run, self._purpose)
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
                store.mined.has_subsets,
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
