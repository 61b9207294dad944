"""Everything counted for one search: its itemsets, then any other set that a rule has needed."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

from fim_magics.algorithms.kernels.set_index import SetIndex, build_index, rows_of
from fim_magics.arrays import Array
from fim_magics.data.bands import items_by_band
from fim_magics.data.baskets import Baskets, Recipe, Source
from fim_magics.data.sets import Patterns, RuleRows, Sets
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run
from fim_magics.search.job import Mined

Derived = TypeVar("Derived")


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


class Memo:
    """What has been worked out from the data, by name."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    def get(self, name: str, work_out: Callable[[], Derived]) -> Derived:
        if name not in self.values:
            self.values[name] = work_out()
        return cast(Derived, self.values[name])


class CopyableLock:
    """A reentrant lock. A copy of a result gets a new one, since Python's cannot be pickled."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return CopyableLock, ()


@dataclass(eq=False)
class Store:
    """The counted sets of one search, shared by its result and all that is filtered from it.

    A row, once given out, never moves. `growth` adds the rows that rules turn out to need.
    """

    mined: Mined
    options: Options
    origin: Origin
    known: SupportCache
    # For each of the first rows, its distinct customers; -1 until counted.
    customers: Array | None = None
    bands: BandCounts | None = None
    made: list[MadeRules] = field(default_factory=list)
    derived: Memo = field(default_factory=Memo)
    lock: CopyableLock = field(default_factory=CopyableLock)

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
            return self.derived.get("sizes", source.sets.size_counts)
        return self.mined.size_counts

    @property
    def item_bands(self) -> Array | None:
        """As `items_by_band`. None for a loaded result that lacks them."""
        source = self.origin.source
        if self.mined.item_bands is None and isinstance(source, Baskets):
            return self.derived.get(
                "bands", partial(items_by_band, source.sets, len(source.labels))
            )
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
            return self.derived.get("values", partial(source.lines.medians, len(source.labels)))
        return self.mined.item_values

    def baskets(self, purpose: str) -> Baskets:
        source = self.origin.data(purpose)
        if not isinstance(source, Baskets):
            raise MiningError(
                f"{purpose} needs the baskets in memory, and these are streamed. Mine with a "
                "--memory that holds the file, and no --cluster."
            )
        return source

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
