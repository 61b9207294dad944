"""PCY's hash tables: pairs counted by bucket, and the bitmaps of the frequent buckets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.set_index import scrambled
from fim_magics.arrays import INT32_MAX, Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned, wrapped
from fim_magics.compiler.kernels import inline, kernel_of
from fim_magics.data.sets import Sets
from fim_magics.runtime.run import Run, map_if_large

# Hashing is quadratic in a basket. A larger one is instead taken to hit every bucket once.
LARGEST_HASHED = 1000
_FULL = INT32_MAX
_WHAT = "the hash buckets"


class Hashes(NamedTuple):
    """A hash function for each row of `keys`, and a bitmap for each of the first few."""

    n_buckets: Array
    # A pair's hash is the sum of its items' keys.
    keys: Array
    # For the first few functions instead: the bucket of each pair, by its two ids.
    listed: Array
    bitmaps: Array

    @classmethod
    def of(cls, n_buckets: Sequence[int]) -> "Hashes":
        keys, listed = np.zeros((len(n_buckets), 0), np.uint32), np.zeros((0, 0, 0), np.int32)
        bitmaps = np.zeros((0, -(-max(n_buckets, default=1) // 8)), np.uint8)
        return cls(np.array(n_buckets, np.int64), keys, listed, bitmaps)

    def covering(self, n_items: int) -> "Hashes":
        """The same functions, for this many items."""
        if self.keys.shape[1] >= n_items:
            return self
        keys = [scrambled(n_items, table + 1) >> 32 for table in range(len(self.keys))]
        return self._replace(keys=np.array(keys).astype(np.uint32))

    def with_bitmap(self, frequent: Array) -> "Hashes":
        bitmap = np.packbits(frequent, bitorder="little")
        bitmap = np.pad(bitmap, (0, self.bitmaps.shape[1] - len(bitmap)))
        return self._replace(bitmaps=np.vstack([self.bitmaps, bitmap]))


class BucketCounter:
    """Counts, by bucket, the pairs that pass the bitmaps made so far."""

    def __init__(self, hashes: Hashes, table: int, run: Run) -> None:
        self._table, self._run, n_buckets = table, run, int(hashes.n_buckets[table])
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


def buckets_of(pairs: Array, hashes: Hashes, table: int, n_bitmaps: int) -> Array:
    """The bucket of each pair of ids; -1 where one of the first `n_bitmaps` stops it."""
    found = np.empty(len(pairs), np.int64)
    _find_buckets(pairs, hashes._replace(bitmaps=hashes.bitmaps[:n_bitmaps]), table, found)
    return found


def count_passing(hashes: Hashes, ranking: Ranking, run: Run) -> int:
    """How many pairs of ranked items, in some basket or not, may start a set and pass."""
    shares = [np.arange(first, ranking.n_first, run.jobs) for first in range(run.jobs)]
    steps = ranking.n_first * ranking.n
    return sum(
        map_if_large(
            lambda own: _count_passing(hashes, own, ranking.ids, run.stop), shares, steps, run
        )
    )


@inline
def _bucket(hashes: Hashes, table: int, first: int, second: int) -> Any:
    if table < len(hashes.listed):
        return hashes.listed[table, first, second]
    mixed = hashes.keys[table, unsigned(first)] + hashes.keys[table, unsigned(second)]
    return (wrapped(mixed) & 0xFFFFFFFF) * hashes.n_buckets[table] >> 32


@inline
def passes_bitmaps(hashes: Hashes, first: int, second: int) -> Any:
    passes = 1
    for table in range(len(hashes.bitmaps)):
        bucket = _bucket(hashes, table, first, second)
        passes &= hashes.bitmaps[table, unsigned(bucket >> 3)] >> (bucket & 7)
    return passes


@kernel_of(lambda chunk, *_: 4 * np.square(chunk.sizes()).sum())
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


@kernel_of(lambda pairs, *_: 8 * len(pairs))
def _find_buckets(pairs: Array, hashes: Hashes, table: int, found: Array) -> None:
    for at in range(len(pairs)):
        first, second = pairs[at, 0], pairs[at, 1]
        passes = passes_bitmaps(hashes, first, second)
        found[at] = _bucket(hashes, table, first, second) if passes else -1


@kernel_of(lambda _, firsts, ids, __: 4 * len(firsts) * len(ids))
def _count_passing(hashes: Hashes, firsts: Array, ids: Array, stop: Array) -> int:
    n = 0
    for first in firsts:
        for second in range(first + 1, 0 if atomic_load(stop) else len(ids)):
            n += passes_bitmaps(hashes, ids[first], ids[unsigned(second)])
    return n
