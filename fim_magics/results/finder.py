"""How a kernel finds the count of a subset, and asks for the counts that nobody has made yet."""

from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.lookup import SetIndex, row_of
from fim_magics.runtime.compile import Array, step
from fim_magics.runtime.intrinsics import ix

# Where an item of the itemset in hand stands. Plain ints would compile each step once for each.
NEITHER, ANTECEDENT, CONSEQUENT, EITHER = np.arange(4)
Side = np.signedinteger[Any]


class Finder(NamedTuple):
    """One thread's view of the counted sets, with room to write down those it missed."""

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
    # How many sets were asked for, and whether any found no room.
    tally: Array


@step
def place(finder: Finder, row: int, side: Side) -> Any:
    """Put every item of a stored set on one side. Returns the set's key."""
    for at in range(finder.offsets[row], finder.offsets[row + 1]):
        finder.side_of[ix(finder.items[ix(at)])] = side
    return finder.by_key.keys[row]


@step
def locate(finder: Finder, key: int, whole: int, sides: Side) -> Any:
    """The row of the items of `whole` that stand on `sides`; -1, and asked for, if it has none."""
    row = row_of(finder.by_key, key)
    if row >= 0 and finder.has_subsets:
        return row
    return _verify_or_ask(finder, key, whole, sides, row)


@step
def _verify_or_ask(finder: Finder, key: int, whole: int, sides: Side, row: int) -> int:
    size = 0
    for at in range(finder.offsets[whole], finder.offsets[whole + 1]):
        size += (finder.side_of[ix(finder.items[ix(at)])] & sides) != 0
    if row >= 0 and finder.offsets[row + 1] - finder.offsets[row] == size:
        shared = 0
        for at in range(finder.offsets[row], finder.offsets[row + 1]):
            shared += (finder.side_of[ix(finder.items[ix(at)])] & sides) != 0
        if shared == size:
            return row

    slot = ix(key) % ix(len(finder.recently_asked))
    if finder.recently_asked[slot] == key:
        return -1
    n_asked = finder.tally[0]
    end = finder.asked_offsets[n_asked]
    if n_asked == len(finder.asked_keys) or end + size > len(finder.asked_items):
        finder.tally[1] = 1
        return -1
    for at in range(finder.offsets[whole], finder.offsets[whole + 1]):
        if finder.side_of[ix(finder.items[ix(at)])] & sides:
            finder.asked_items[end] = finder.items[ix(at)]
            end += 1
    finder.recently_asked[slot] = finder.asked_keys[n_asked] = key
    finder.asked_offsets[n_asked + 1] = end
    finder.tally[0] = n_asked + 1
    return -1
