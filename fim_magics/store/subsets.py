"""How a kernel looks up the count of a subset, and asks for counts that nobody has made yet."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.set_index import SetIndex, row_of
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import unsigned
from fim_magics.compiler.kernels import inline
from fim_magics.data.sets import Sets
from fim_magics.runtime.run import Run, call_if_large, map_if_large
from fim_magics.store.growth import learn
from fim_magics.store.store import Store

# Where an item of the itemset in hand stands. Plain ints would compile each step once for each.
NEITHER, ANTECEDENT, CONSEQUENT, EITHER = np.arange(4)
Side = np.signedinteger[Any]


class SubsetLookup(NamedTuple):
    """One thread's access to the counted sets, with room to write down those it missed."""

    offsets: Array
    items: Array
    counts: Array
    by_key: SetIndex
    has_subsets: bool
    side_of: Array
    asked_offsets: Array
    asked_items: Array
    asked_keys: Array
    recently_asked: Array
    # One cell each: how many sets were asked for, and whether any found no room.
    n_asked: Array
    is_full: Array


@inline
def place(lookup: SubsetLookup, row: int, side: Side) -> Any:
    """Put every item of a stored set on one side. Returns the set's key."""
    for at in range(lookup.offsets[row], lookup.offsets[row + 1]):
        lookup.side_of[unsigned(lookup.items[unsigned(at)])] = side
    return lookup.by_key.keys[row]


@inline
def locate(lookup: SubsetLookup, key: int, whole: int, sides: Side) -> Any:
    """The row of the items of `whole` that stand on `sides`; -1, and asked for, if it has none."""
    row = row_of(lookup.by_key, key)
    if row >= 0 and lookup.has_subsets:
        return row
    return _verify_or_ask(lookup, key, whole, sides, row)


@inline
def _verify_or_ask(lookup: SubsetLookup, key: int, whole: int, sides: Side, row: int) -> int:
    size = 0
    for at in range(lookup.offsets[whole], lookup.offsets[whole + 1]):
        size += (lookup.side_of[unsigned(lookup.items[unsigned(at)])] & sides) != 0
    if row >= 0 and lookup.offsets[row + 1] - lookup.offsets[row] == size:
        shared = 0
        for at in range(lookup.offsets[row], lookup.offsets[row + 1]):
            shared += (lookup.side_of[unsigned(lookup.items[unsigned(at)])] & sides) != 0
        if shared == size:
            return row

    slot = unsigned(key) % unsigned(len(lookup.recently_asked))
    if lookup.recently_asked[slot] == key:
        return -1
    n_asked = lookup.n_asked[0]
    end = lookup.asked_offsets[n_asked]
    if n_asked == len(lookup.asked_keys) or end + size > len(lookup.asked_items):
        lookup.is_full[0] = 1
        return -1
    for at in range(lookup.offsets[whole], lookup.offsets[whole + 1]):
        if lookup.side_of[unsigned(lookup.items[unsigned(at)])] & sides:
            lookup.asked_items[end] = lookup.items[unsigned(at)]
            end += 1
    lookup.recently_asked[slot] = lookup.asked_keys[n_asked] = key
    lookup.asked_offsets[n_asked + 1] = end
    lookup.n_asked[0] = n_asked + 1
    return -1


_LEAST_ROOM = 1 << 8
# One-item consequents need no more: their antecedents, and then themselves.
_SHALLOW_ROUNDS = 2


class LookupRounds:
    """A lookup for each thread. Between rounds of work, `answer` counts what they asked for."""

    def __init__(self, store: Store, run: Run, purpose: str) -> None:
        self._store, self._run, self._purpose = store, run, purpose
        self._rounds = 0
        likely = 0 if store.has_subsets else 8 * len(store.sets.items)
        self._room = max(_LEAST_ROOM, min(likely, run.free // 128) // run.jobs)
        self.lookups = self._new_lookups()

    def answer(self) -> None:
        asked = Sets.joined([_asked_of(lookup) for lookup in self.lookups])
        keys = np.concatenate([lookup.asked_keys[: lookup.n_asked[0]] for lookup in self.lookups])
        if any(lookup.is_full[0] for lookup in self.lookups):
            self._room *= 4
        self.lookups, self._rounds = [], self._rounds + 1
        if asked.n:
            # Two sets with one key would be told apart in the next round.
            distinct = call_if_large(
                asked.n, self._run, lambda: np.unique(keys, return_index=True)[1]
            )
            is_deep = self._rounds > _SHALLOW_ROUNDS
            learn(self._store, asked.take(np.sort(distinct)), is_deep, self._run, self._purpose)
        self.lookups = self._new_lookups()

    def settle(
        self, work: Callable[[SubsetLookup, Array, Array], None], n: int, steps: int
    ) -> None:
        """Call `work(lookup, positions, unfinished)` until it has finished all `n` positions."""
        positions, unfinished = np.arange(n), np.zeros(n, bool)
        while True:
            shares = zip(self.lookups, np.array_split(positions, self._run.jobs), strict=True)
            map_if_large(
                lambda share: work(share[0], share[1], unfinished), shares, steps, self._run
            )
            positions = np.flatnonzero(unfinished)
            if not len(positions):
                return
            unfinished[:] = False
            self.answer()

    def _new_lookups(self) -> list[SubsetLookup]:
        store, run, what = self._store, self._run, "the sides of the rules"
        index, most_sets = store.index(run), self._room // 2
        recently_asked = run.zeros(min(most_sets, 1 << 21) | 1, np.int64, what)
        return [
            SubsetLookup(
                *store.sets,
                store.counts,
                index,
                store.has_subsets,
                np.zeros(len(store.mined.labels), np.uint8),
                run.zeros(most_sets + 1, np.int64, what),
                run.empty(self._room, np.int32, what),
                run.empty(most_sets, np.int64, what),
                recently_asked,
                *np.zeros((2, 1), np.int64),
            )
            for _ in range(run.jobs)
        ]


def _asked_of(lookup: SubsetLookup) -> Sets:
    return Sets(lookup.asked_offsets, lookup.asked_items).between(0, lookup.n_asked[0])
