"""PCY's hash tables: pairs counted by bucket, and the bitmaps of the frequent buckets."""

from collections.abc import Callable
from itertools import combinations
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.set_index import scrambled
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief
from fim_magics.runtime.compile import Array, inline, kernel
from fim_magics.runtime.intrinsics import atomic_load, unsigned
from fim_magics.runtime.run import Run

# Hashing is quadratic in a basket. A larger one is instead taken to hit every bucket once.
LARGEST_HASHED = 1000
_MOST_CUSTOM_ITEMS = 2000
_FULL = 2**31 - 1
_WHAT = "the hash buckets"


class Hashes(NamedTuple):
    """A hash function for each row of `keys`, and a bitmap for each of the first few."""

    n_buckets: int
    keys: Array
    # The user's own first function, as a table of buckets by two ids; else empty.
    custom: Array
    bitmaps: Array

    @classmethod
    def of(cls, n_tables: int = 0, n_buckets: int = 1) -> "Hashes":
        keys, bitmaps = (
            np.zeros((n_tables, 0), np.uint32),
            np.zeros((0, -(-n_buckets // 8)), np.uint8),
        )
        return cls(n_buckets, keys, np.zeros((0, 0), np.int32), bitmaps)

    def covering(self, n_items: int) -> "Hashes":
        """The same functions, for this many items."""
        if self.keys.shape[1] >= n_items:
            return self
        keys = [scrambled(n_items, table + 1) >> 32 for table in range(len(self.keys))]
        return self._replace(keys=np.array(keys).astype(np.uint32))

    def with_function(self, function: Callable[[Any, Any], int], labels: Labels) -> "Hashes":
        if len(labels) > _MOST_CUSTOM_ITEMS:
            raise MiningError(
                f"--hash is called for every pair, so it takes up to {_MOST_CUSTOM_ITEMS:,} items, "
                f"not {len(labels):,}. Remove it to use the built-in hash."
            )
        custom = np.zeros((len(labels), len(labels)), np.int32)
        for first, second in combinations(labels.order(np.arange(len(labels))), 2):
            value = _hash_value(function, labels.objects[first], labels.objects[second])
            custom[first, second] = custom[second, first] = value % self.n_buckets
        return self._replace(custom=custom)

    def with_bitmap(self, frequent: Array) -> "Hashes":
        bitmap = np.packbits(frequent, bitorder="little")
        return self._replace(bitmaps=np.vstack([self.bitmaps, bitmap]))


class BucketCounter:
    """Counts, by bucket, the pairs that pass the bitmaps made so far."""

    def __init__(self, table: int, n_buckets: int, run: Run) -> None:
        self._table, self._run = table, run
        # A table for each thread, unless memory is better spent on one large table.
        copies = run.jobs if 4 * n_buckets * run.jobs < run.free // 8 else 1
        self._counts = run.zeros((copies, n_buckets), np.uint32, _WHAT)
        self.unhashed = 0

    def add(self, chunk: Sets, hashes: Hashes) -> None:
        copies = len(self._counts)

        def count(copy: int) -> int:
            rows = (chunk.n * copy // copies, chunk.n * (copy + 1) // copies)
            return _hash_pairs(
                chunk, *rows, hashes, self._table, self._counts[copy], self._run.stop
            )

        self.unhashed += sum(self._run.map(count, range(copies)))

    def counts(self) -> Array:
        total: Array = self._counts[0]
        for copy in self._counts[1:]:
            np.minimum(total + copy, _FULL, out=total)
        self._counts = self._counts[:1]
        return total


def buckets_of(pairs: Array, hashes: Hashes, table: int) -> Array:
    """The bucket of each pair of ids; -1 where an earlier bitmap stops it."""
    found = np.empty(len(pairs), np.int64)
    _find_buckets(pairs, hashes._replace(bitmaps=hashes.bitmaps[:table]), table, found)
    return found


def _hash_value(function: Callable[[Any, Any], int], first: object, second: object) -> int:
    call = f"--hash({brief(first)}, {brief(second)})"
    try:
        value = function(first, second)
    except Exception as error:
        raise MiningError(
            f"{call} raised {type(error).__name__}: {error}. Typed items are text; use int(item)."
        ) from error
    if not isinstance(value, Integral):
        raise MiningError(f"{call} gave {brief(value)}. It must give a whole number.")
    return int(value)


@inline
def _bucket(hashes: Hashes, table: int, first: int, second: int) -> Any:
    if table == 0 and len(hashes.custom) > 0:
        return hashes.custom[first, second]
    mixed = (
        np.int64(hashes.keys[table, unsigned(first)] + hashes.keys[table, unsigned(second)])
        & 0xFFFFFFFF
    )
    return mixed * hashes.n_buckets >> 32


@inline
def passes_bitmaps(hashes: Hashes, first: int, second: int) -> Any:
    passes = 1
    for table in range(len(hashes.bitmaps)):
        bucket = _bucket(hashes, table, first, second)
        passes &= hashes.bitmaps[table, unsigned(bucket >> 3)] >> (bucket & 7)
    return passes


@kernel
def _hash_pairs(
    chunk: Sets, start: int, end: int, hashes: Hashes, table: int, counts: Array, stop: Array
) -> int:
    unhashed = 0
    for row in range(start, end):
        first, last = chunk.offsets[row], chunk.offsets[row + 1]
        if atomic_load(stop):
            break
        if last - first > LARGEST_HASHED:
            unhashed += 1
            continue
        for at in range(first, last - 1):
            item = chunk.items[unsigned(at)]
            for later in range(at + 1, last):
                other = chunk.items[unsigned(later)]
                bucket = unsigned(_bucket(hashes, table, item, other))
                counts[bucket] += passes_bitmaps(hashes, item, other) & (counts[bucket] < _FULL)
    return unhashed


@kernel
def _find_buckets(pairs: Array, hashes: Hashes, table: int, found: Array) -> None:
    for at in range(len(pairs)):
        first, second = pairs[at, 0], pairs[at, 1]
        passes = passes_bitmaps(hashes, first, second)
        found[at] = _bucket(hashes, table, first, second) if passes else -1
