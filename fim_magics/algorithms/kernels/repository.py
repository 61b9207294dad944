"""The closed or maximal sets found under the current first item, which prune the rest of it.

A closed set is found again by a fingerprint of its baskets (as in CHARM). Maximal sets are kept
in one list a depth, of those that hold the path so far (progressive focusing, as in GenMax).
"""

from typing import Any, NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import MIXER, unsigned, wrapped
from fim_magics.compiler.kernels import inline
from fim_magics.runtime.run import Run

HEADER = 4
_COUNT, _STAMP, _KEY, _BASE = range(4)
_WHAT = "the closed or maximal sets"


class Repository(NamedTuple):
    """One thread's closed or maximal sets so far."""

    maximal: bool
    # For each set: where its record is, and a fingerprint (closed) or a bit for each item.
    places: Array
    keys: Array
    # Closed: a hash table of set numbers, counted on from `_BASE` so that it needs no clearing.
    # Maximal: the lists, end to end. The list of depth d also has every set from `newer[d]` on.
    slots: Array
    list_ends: Array
    newer: Array
    marks: Array
    state: Array

    @classmethod
    def of(cls, maximal: bool, capacity: int, n_ranks: int, run: Run) -> "Repository":
        return cls(
            maximal,
            run.empty(capacity, np.int64, _WHAT),
            run.empty(capacity, np.int64, _WHAT),
            run.zeros(capacity * (8 if maximal else 2), np.int64, _WHAT),
            *(np.zeros(size, np.int64) for size in (n_ranks + 2, n_ranks + 2, n_ranks, _BASE + 1)),
        )


@inline
def forget(repository: Repository) -> None:
    repository.state[_BASE] += repository.state[_COUNT]
    repository.state[_COUNT] = 0


@inline
def is_full(repository: Repository, depth: int) -> Any:
    n = repository.state[_COUNT]
    return n == len(repository.places) or repository.list_ends[depth] + n > len(repository.slots)


@inline
def remember(repository: Repository, path: Array, size: int, place: int) -> None:
    state, slots = repository.state, repository.slots
    number = state[_COUNT]
    state[_COUNT] += 1
    repository.places[number] = place
    repository.keys[number] = _signature(path, size) if repository.maximal else state[_KEY]
    if not repository.maximal:
        slot = state[_KEY] >> 32 & (len(slots) - 1)
        while slots[unsigned(slot)] > state[_BASE]:
            slot = (slot + 1) & (len(slots) - 1)
        slots[unsigned(slot)] = state[_BASE] + number + 1


@inline
def has_closure(
    repository: Repository, records: Array, path: Array, size: int, count: int, fingerprint: int
) -> bool:
    """Whether a known set holds the path and has its count."""
    state, slots = repository.state, repository.slots
    key = state[_KEY] = wrapped(((fingerprint ^ fingerprint >> 32) + count) * MIXER)
    slot = key >> 32 & (len(slots) - 1)
    while slots[unsigned(slot)] > state[_BASE]:
        number = unsigned(slots[unsigned(slot)] - state[_BASE] - 1)
        if repository.keys[number] == key and records[repository.places[number] + 2] == count:
            state[_STAMP] += 1
            _mark(repository, path, size)
            if _marked_in(repository, records, repository.places[number]) == size - 1:
                return True
        slot = (slot + 1) & (len(slots) - 1)
    return False


@inline
def has_superset(
    repository: Repository, records: Array, path: Array, size: int, depth: int, at: int, tail: Array
) -> bool:
    """Make this depth's list, of the sets with `path[at]`; does one hold the path and the tail?"""
    slots, keys, state = repository.slots, repository.keys, repository.state
    item, end = path[at], repository.list_ends[depth]
    start = end
    # Few items can follow this first item, so each has a bit of its own.
    exact = len(repository.marks) - path[0] <= 64
    if depth > 0:
        listed = repository.list_ends[depth - 1]
        for place in range(listed, start + state[_COUNT] - repository.newer[depth - 1]):
            number = (
                slots[unsigned(place)]
                if place < start
                else place - start + repository.newer[depth - 1]
            )
            holds = keys[unsigned(number)] >> (item & 63) & 1
            if not exact and holds:
                record = repository.places[unsigned(number)]
                holds = 0
                for entry in range(
                    record + HEADER, record + HEADER + records[unsigned(record + 3)]
                ):
                    holds |= records[unsigned(entry)] == item
            slots[unsigned(end)] = number
            end += holds
    repository.list_ends[depth + 1], repository.newer[depth] = end, state[_COUNT]
    wanted = _signature(path, size) | _signature(tail, len(tail))
    state[_STAMP] += 1
    if not exact and end > start:
        _mark(repository, path, size)
        _mark(repository, tail, len(tail))
    for place in range(start, end):
        number = unsigned(slots[unsigned(place)])
        if keys[number] & wanted == wanted and (
            exact
            or _marked_in(repository, records, repository.places[number]) == size + len(tail) - 1
        ):
            return True
    return False


@inline
def _signature(items: Array, size: int) -> Any:
    signature = 0
    for at in range(size):
        signature |= 1 << (items[at] & 63)
    return wrapped(signature)


@inline
def _mark(repository: Repository, items: Array, size: int) -> None:
    for at in range(size):
        repository.marks[unsigned(items[at])] = repository.state[_STAMP]


@inline
def _marked_in(repository: Repository, records: Array, record: int) -> Any:
    """How many marked items a recorded set holds, besides the first item that all share."""
    marked, stamp = 0, repository.state[_STAMP]
    for at in range(record + HEADER, record + HEADER + records[unsigned(record + 3)]):
        marked += repository.marks[unsigned(records[unsigned(at)])] == stamp
    return marked
