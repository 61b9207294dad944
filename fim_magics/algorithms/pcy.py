"""PCY: Apriori, with a hash table that rules out most pairs before they are counted.

Pass 1 counts the items, and also hashes each pair in each basket to a bucket, whose count goes up.
No pair in a bucket under the threshold can be frequent. Between the passes the table shrinks to a
bitmap of the frequent buckets, and pass 2 counts a pair only if its bit is 1.

Park, Chen and Yu, "An effective hash-based algorithm for mining association rules", SIGMOD 1995.
Multistage and multihash: Fang and others, "Computing iceberg queries efficiently", VLDB 1998.

>>> import fim_magics as fm
>>> baskets = [[1, 2, 3], [1, 2, 4], [1, 2], [1, 3, 4], [2, 3], [1, 5], [1, 2, 5], [3, 4]]
>>> result = fm.mine(baskets, support=3, algorithm="pcy", buckets=5, hash=lambda i, j: i * j)
>>> result.counters["frequent_buckets"], result.counters["pruned"]  # two of six pairs are saved
(3, 2)
"""

import numpy as np

from fim_magics.algorithms.apriori import apriori, frequent_items
from fim_magics.algorithms.hashing import hash_functions
from fim_magics.algorithms.kernels.buckets import BucketCounter, Hashes
from fim_magics.algorithms.levels import Levels
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task
from fim_magics.algorithms.trace.levels import record_buckets
from fim_magics.arrays import INT32_MAX
from fim_magics.data.sets import Patterns


def mine(scanner: Scanner, task: Task) -> Patterns:
    hashes, tables = count_items_and_hash_pairs(scanner, task, n_functions=1, n_tables=1)
    levels = frequent_items(scanner, task)
    hashes = to_bitmap(tables.pop(), hashes, levels)
    return apriori(levels, hashes)


def multihash(scanner: Scanner, task: Task) -> Patterns:
    """Two tables share pass 1. A candidate pair must be in a frequent bucket of both."""
    hashes, tables = count_items_and_hash_pairs(scanner, task, n_functions=2, n_tables=2)
    levels = frequent_items(scanner, task)
    while tables:
        hashes = to_bitmap(tables.pop(0), hashes, levels)
    return apriori(levels, hashes)


def multistage(scanner: Scanner, task: Task) -> Patterns:
    """A second table gets a pass of its own, and only the pairs that PCY would count."""
    hashes, tables = count_items_and_hash_pairs(scanner, task, n_functions=2, n_tables=1)
    levels = frequent_items(scanner, task)
    hashes = to_bitmap(tables.pop(), hashes, levels)
    hashes = to_bitmap(rehash_candidates(hashes, levels), hashes, levels, own_pass=True)
    return apriori(levels, hashes)


def count_items_and_hash_pairs(
    scanner: Scanner, task: Task, n_functions: int, n_tables: int
) -> tuple[Hashes, list[BucketCounter]]:
    """Pass 1. The scanner counts the items as they go by."""
    if task.options.hash and scanner.streamed:
        scanner.count_items()  # a function of the labels needs them all beforehand
    hashes, tables = Hashes.of(()), list[BucketCounter]()
    for chunk in scanner.scan("counting items and hashing pairs"):
        if not tables:
            hashes = hash_functions(chunk, scanner, task, n_functions, n_tables)
            tables = [BucketCounter(hashes, number, scanner.run) for number in range(n_tables)]
        hashes = hashes.covering(scanner.n_items)
        for table in tables:
            table.add(chunk, hashes)
    task.recorder.hold(4 * hashes.n_buckets[:n_tables].sum() + scanner.item_counts.nbytes)
    return hashes, tables


def rehash_candidates(hashes: Hashes, levels: Levels) -> BucketCounter:
    """Multistage's pass 2: hash the pairs of frequent items that pass the first bitmap."""
    scanner = levels.scanner
    frequent_ids = np.where(levels.ranking.ranks < 0, -1, np.arange(scanner.n_items))
    table = BucketCounter(hashes, 1, scanner.run)
    for chunk in scanner.scan("hashing the pairs that are left"):
        table.add(scanner.run.call(chunk.recoded, frequent_ids), hashes)
    return table


def to_bitmap(
    table: BucketCounter, hashes: Hashes, levels: Levels, *, own_pass: bool = False
) -> Hashes:
    """A bit for each bucket. A basket that was too large to hash may have hit any of them."""
    counts = table.counts()
    frequent = counts >= min(max(levels.min_count - table.unhashed, 0), INT32_MAX)
    record_buckets(levels, hashes, counts, int(np.count_nonzero(frequent)), own_pass=own_pass)
    return hashes.with_bitmap(frequent)
