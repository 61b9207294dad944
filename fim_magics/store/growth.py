"""Go back to the data on a store's behalf: search it, or count sets that the store lacks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets, Source
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options, Stage
from fim_magics.reading.stream import StartAgain
from fim_magics.runtime.run import Run
from fim_magics.search import count, search
from fim_magics.search.job import Mined
from fim_magics.store.store import Origin, Store, SupportCache

_SEARCH = Stage.METHOD | Stage.ITEMSETS | Stage.LIMIT | Stage.RUN
_MANY_ASKED = 1 << 15
_MINED_PER_ASKED = 16


def new_store(source: Source, options: Options, run: Run) -> Store:
    """The store of a new search."""
    mined = None
    while mined is None:  # at most twice, since a stream then knows all its labels
        with suppress(StartAgain):
            mined = search(source, options.only(_SEARCH), run)
    return Store(mined, options, Origin.of(source), SupportCache(mined.patterns))


def search_again(store: Store, options: Options, run: Run, purpose: str) -> Mined:
    """Search the same data under other options."""
    return search(store.origin.data(purpose), replace(options, cluster=store.options.cluster), run)


@contextmanager
def growing(store: Store) -> Iterator[None]:
    """Hold the store for work that may `learn`. Work that fails leaves nothing behind."""
    with store.lock:
        before = store.known, store.bands
        try:
            yield
        except BaseException:
            store.known, store.bands = before
            raise


def counts_of(store: Store, sets: Sets, run: Run, purpose: str) -> Array:
    """The counts of any sets: looked up, and the rest in one pass over the data."""
    with store.lock:
        rows = store.rows_of(sets, run)
    counts = np.zeros(sets.n, np.int64)
    counts[rows >= 0] = store.counts[rows[rows >= 0]]
    if (rows < 0).any():
        counts[rows < 0] = count(
            store.origin.data(purpose), sets.take(rows < 0), store.options, run
        )
    return counts


def learn(store: Store, sets: Sets, more_to_come: bool, run: Run, purpose: str) -> None:
    """Count and keep those of some distinct sets that the store lacks."""
    frequent = _all_frequent(store, sets.n, run) if more_to_come else None
    sets = sets if frequent is None else frequent.sets
    run.require(2 * (store.sets.nbytes + sets.nbytes), "the sides of the rules")
    new = store.rows_of(sets, run) < 0
    if frequent is not None:
        store.known = SupportCache(
            Patterns.joined([store.known.patterns, frequent.take(new)]), True
        )
    elif new.any():
        sets = sets.take(new)
        learned = Patterns(sets, count(store.origin.data(purpose), sets, store.options, run))
        store.known = SupportCache(Patterns.joined([store.known.patterns, learned]))


def rows_for(store: Store, sets: Sets, run: Run, purpose: str) -> Array:
    """The row of each of any sets. Those that have none are counted, and get one."""
    with growing(store):
        while ((rows := store.rows_of(sets, run)) < 0).any():
            new = sets.take(rows < 0)
            keys = np.bitwise_xor.reduceat(store.index(run).item_keys[new.items], new.offsets[:-1])
            learn(store, new.take(np.unique(keys, return_index=True)[1]), False, run, purpose)
    return rows.astype(np.int32)


def _all_frequent(store: Store, n_asked: int, run: Run) -> Patterns | None:
    """Every set that could be asked for, if mining them all beats more rounds of counting."""
    source = store.origin.source
    if n_asked < _MANY_ASKED or not isinstance(source, Baskets):
        return None
    longest = int(store.mined.patterns.sets.sizes().max())
    limit = min(_MINED_PER_ASKED * n_asked, run.free // (64 + 16 * longest) + 1, 2**30)
    plain = Options(max_size=longest, limit=limit).updated({"support": store.mined.min_count})
    try:
        return search(source, plain, run).patterns
    except LimitError:
        return None
