"""Everything counted for one search: its itemsets, then any other set that a rule has needed."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from fim_magics.algorithms.kernels.set_index import SetIndex, build_index, rows_of
from fim_magics.data.bands import items_by_band
from fim_magics.data.baskets import Baskets, Recipe, Source
from fim_magics.data.sets import Patterns, RuleRows, Sets
from fim_magics.errors import LimitError, MiningError
from fim_magics.options.declarations import Options, Stage
from fim_magics.reading.stream import StartAgain
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.search import count, search
from fim_magics.search.job import Mined

Derived = TypeVar("Derived")
_SEARCH = Stage.METHOD | Stage.ITEMSETS | Stage.LIMIT | Stage.RUN
_MANY_ASKED = 1 << 15
_MINED_PER_ASKED = 16


class MadeRules(NamedTuple):
    """All the rules that some options give for some of a store's itemsets (None: for all)."""

    chosen: Array | None
    options: Options
    rules: RuleRows


class BandCounts(NamedTuple):
    """For each of a store's first rows, its row of `counts` by band; -1 until it is counted."""

    places: Array
    counts: Array


@dataclass(frozen=True)
class Origin:
    """What is known of the data. A loaded result has no `source`."""

    source: Source | None
    description: str
    notes: tuple[str, ...]
    recipe: Recipe
    # Makes the judge of chance for a loaded result that has no counts by band.
    saved_judge: Any = None
    # A loaded result's rule list, as it was stored.
    saved_rules: dict[str, Any] | None = None

    @classmethod
    def of(cls, source: Source) -> "Origin":
        return cls(source, source.description, source.notes, source.recipe)

    def data(self, purpose: str) -> Source:
        if self.source is None:
            raise MiningError(
                f"{purpose} needs the baskets, and a loaded result does not hold them. "
                "Mine the data again."
            )
        return self.source


@dataclass(eq=False)
class SupportCache:
    """Counted sets, and what is worked out from them on first use."""

    patterns: Patterns
    has_all_frequent: bool = False
    index: SetIndex | None = None
    label_ranks: Array | None = None


@dataclass(eq=False)
class Store:
    """The counted sets of one search, shared by its result and all that is filtered from it.

    A row, once given out, never moves. Any further search of the data starts here.
    """

    mined: Mined
    options: Options
    origin: Origin
    known: SupportCache
    # For each of the first rows, its distinct customers; -1 until counted.
    customers: Array | None = None
    bands: BandCounts | None = None
    made: list[MadeRules] = field(default_factory=list)
    # What `once` has worked out from the data.
    derived: dict[str, Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @classmethod
    def searched(cls, source: Source, options: Options, run: Run) -> "Store":
        """The store of a new search."""
        mined = None
        while mined is None:  # at most twice, since a stream then knows all its labels
            with suppress(StartAgain):
                mined = search(source, options.only(_SEARCH), run)
        return cls(mined, options, Origin.of(source), SupportCache(mined.patterns))

    @property
    def sets(self) -> Sets:
        return self.known.patterns.sets

    @property
    def counts(self) -> Array:
        return self.known.patterns.counts

    @property
    def has_subsets(self) -> bool:
        """Whether every subset of every itemset is here."""
        return self.mined.has_subsets or self.known.has_all_frequent

    @property
    def size_counts(self) -> Array | None:
        """None for a loaded result whose file lacks them."""
        source = self.origin.source
        if self.mined.size_counts is None and isinstance(source, Baskets):
            return self.once("sizes", source.sets.size_counts)
        return self.mined.size_counts

    @property
    def item_bands(self) -> Array | None:
        """As `items_by_band`. None for a loaded result that lacks them."""
        source = self.origin.source
        if self.mined.item_bands is None and isinstance(source, Baskets):
            return self.once("bands", partial(items_by_band, source.sets, len(source.labels)))
        return self.mined.item_bands

    @property
    def has_values(self) -> bool:
        return self.mined.item_values is not None or bool(
            getattr(self.origin.source, "lines", None)
        )

    @property
    def item_values(self) -> Array | None:
        """None without `--value`."""
        source = self.origin.source
        if self.mined.item_values is None and isinstance(source, Baskets) and source.lines:
            return self.once("values", partial(source.lines.medians, len(source.labels)))
        return self.mined.item_values

    def once(self, name: str, work_out: Callable[[], Derived]) -> Derived:
        if name not in self.derived:
            self.derived[name] = work_out()
        return cast(Derived, self.derived[name])

    def baskets(self, purpose: str) -> Baskets:
        source = self.origin.data(purpose)
        if not isinstance(source, Baskets):
            raise MiningError(
                f"{purpose} needs the baskets in memory, and these are streamed. Mine with a "
                "--memory that holds the file, and no --cluster."
            )
        return source

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def search(self, options: Options, run: Run, purpose: str) -> Mined:
        """Search the same data under other options."""
        return search(
            self.origin.data(purpose), replace(options, cluster=self.options.cluster), run
        )

    def sizes(self, rows: Array) -> Array:
        offsets = self.sets.offsets
        sizes: Array = offsets[1:][rows] - offsets[rows]
        return sizes

    def index(self, run: Run) -> SetIndex:
        known = self.known
        if known.index is None:
            known.index = build_index(known.patterns.sets, len(self.mined.labels), run)
        return known.index

    def rows_of(self, sets: Sets, run: Run) -> Array:
        """The row of each set; -1 if it has none."""
        return rows_of(self.index(run), self.sets, sets, run)

    def count(self, sets: Sets, run: Run, purpose: str) -> Array:
        """The counts of any sets: looked up, and the rest in one pass over the data."""
        with self._lock:
            rows = self.rows_of(sets, run)
        counts = np.zeros(sets.n, np.int64)
        counts[rows >= 0] = self.counts[rows[rows >= 0]]
        if (rows < 0).any():
            counts[rows < 0] = self._count_afresh(sets.take(rows < 0), run, purpose)
        return counts

    def learn(self, sets: Sets, more_to_come: bool, run: Run, purpose: str) -> None:
        """Count and keep those of some distinct sets that are not here yet."""
        frequent = self._all_frequent(sets.n, run) if more_to_come else None
        sets = sets if frequent is None else frequent.sets
        run.require(2 * (self.sets.nbytes + sets.nbytes), "the sides of the rules")
        new = self.rows_of(sets, run) < 0
        if frequent is not None:
            self.known = SupportCache(
                Patterns.joined([self.known.patterns, frequent.take(new)]), True
            )
        elif new.any():
            sets = sets.take(new)
            learned = Patterns(sets, self._count_afresh(sets, run, purpose))
            self.known = SupportCache(Patterns.joined([self.known.patterns, learned]))

    def rows_for(self, sets: Sets, run: Run, purpose: str) -> Array:
        """The row of each of any sets. Those that have none are counted, and get one."""
        with self.growing():
            while ((rows := self.rows_of(sets, run)) < 0).any():
                new = sets.take(rows < 0)
                keys = np.bitwise_xor.reduceat(
                    self.index(run).item_keys[new.items], new.offsets[:-1]
                )
                self.learn(new.take(np.unique(keys, return_index=True)[1]), False, run, purpose)
        return rows.astype(np.int32)

    def _all_frequent(self, n_asked: int, run: Run) -> Patterns | None:
        """Every set that could be asked for, if mining them all beats more rounds of counting."""
        source = self.origin.source
        if n_asked < _MANY_ASKED or not isinstance(source, Baskets):
            return None
        longest = int(self.mined.patterns.sets.sizes().max())
        limit = min(_MINED_PER_ASKED * n_asked, run.free // (64 + 16 * longest) + 1, 2**30)
        plain = Options(max_size=longest, limit=limit).updated({"support": self.mined.min_count})
        try:
            return search(source, plain, run).patterns
        except LimitError:
            return None

    def _count_afresh(self, sets: Sets, run: Run, purpose: str) -> Array:
        return count(self.origin.data(purpose), sets, self.options, run)

    @contextmanager
    def growing(self) -> Iterator[None]:
        """Hold the store for work that may `learn`. Work that fails leaves nothing behind."""
        with self._lock:
            before = self.known, self.bands
            try:
                yield
            except BaseException:
                self.known, self.bands = before
                raise
