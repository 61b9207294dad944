"""PCY: pass 1 also hashes every pair, so pass 2 counts only those in frequent buckets.

Multihash fills two tables in pass 1. Multistage fills a second table in a pass of its own, from
the pairs that are still possible.
"""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np

from fim_magics.algorithms.apriori import Levels
from fim_magics.algorithms.kernels.buckets import LARGEST_HASHED, BucketCounter, Hashes, buckets_of
from fim_magics.algorithms.task import Scanner, Task
from fim_magics.data.sets import Patterns, Sets
from fim_magics.runtime.compile import Array

# A bucket filters well while its average count stays this many times under the threshold.
_HEADROOM = 4
_FEWEST_BUCKETS = 7


def mine(scanner: Scanner, task: Task) -> Patterns:
    return _mine(scanner, task, at_once=1, later=0)


def multihash(scanner: Scanner, task: Task) -> Patterns:
    return _mine(scanner, task, at_once=2, later=0)


def multistage(scanner: Scanner, task: Task) -> Patterns:
    return _mine(scanner, task, at_once=1, later=1)


def _mine(scanner: Scanner, task: Task, at_once: int, later: int) -> Patterns:
    run, hashes = scanner.run, Hashes.of()
    counters: list[BucketCounter] = []
    if task.options.hash and scanner.streamed:
        scanner.count_items()
    for chunk in scanner.scan("counting items and hashing pairs"):
        if not counters:
            hashes = Hashes.of(at_once + later, _n_buckets(chunk, scanner, task, at_once))
            if task.options.hash:
                hashes = hashes.with_function(task.options.hash, scanner.source.labels)
            counters = [BucketCounter(table, hashes.n_buckets, run) for table in range(at_once)]
        hashes = hashes.covering(scanner.n_items)
        for table in range(at_once):
            counters[table].add(chunk, hashes)
    levels = Levels(scanner, task)
    task.recorder.hold(4 * at_once * hashes.n_buckets + scanner.item_counts.nbytes)
    while counters:
        hashes = _with_bitmap(hashes, counters.pop(0), scanner.last_chunk, levels.min_count, task)
    if len(hashes.bitmaps) < len(hashes.keys):
        frequent_ids = np.where(levels.ranking.ranks < 0, -1, np.arange(scanner.n_items))
        counter = BucketCounter(at_once, hashes.n_buckets, run)
        for chunk in scanner.scan("hashing the pairs that are left"):
            chunk = run.call(chunk.recoded, frequent_ids)
            counter.add(chunk, hashes)
        hashes = _with_bitmap(hashes, counter, chunk, levels.min_count, task, filtered=True)
        del counter
    return levels.from_pairs_on(hashes)


def _n_buckets(chunk: Sets, scanner: Scanner, task: Task, n_tables: int) -> int:
    if task.options.buckets:
        return task.options.buckets
    n_baskets, sizes = scanner.source.estimate()[0], chunk.sizes()
    sizes = sizes[sizes <= LARGEST_HASHED]
    n_pairs = (sizes * (sizes - 1) // 2).sum() * max(n_baskets / max(chunk.n, 1), 1)
    useful = int(_HEADROOM * n_pairs / task.support.count(n_baskets))
    return max(_FEWEST_BUCKETS, min(useful, scanner.run.free // (12 * n_tables), 2**31 - 1))


def _with_bitmap(
    hashes: Hashes,
    counter: BucketCounter,
    baskets: Sets,
    min_count: int,
    task: Task,
    filtered: bool = False,
) -> Hashes:
    recorder, table, counts = task.recorder, len(hashes.bitmaps), counter.counts()
    frequent: Array = counts >= min(max(min_count - counter.unhashed, 0), 2**31 - 1)
    n_frequent = int(np.count_nonzero(frequent))

    def details() -> dict[str, Any]:
        met = Counter(pair for ids in baskets.to_lists() for pair in combinations(sorted(ids), 2))
        every = list(combinations(range(hashes.keys.shape[1]), 2))
        used = hashes if filtered else hashes._replace(bitmaps=hashes.bitmaps[:0])
        buckets = buckets_of(np.array(every, np.int64).reshape(-1, 2), used, table).tolist()
        pairs = {
            recorder.itemset(pair): {"bucket": bucket, "count": met[pair]}
            for pair, bucket in zip(every, buckets, strict=True)
            if bucket >= 0
        }
        filled = np.flatnonzero(counts).tolist()
        return {"pairs": pairs, "counts": {bucket: int(counts[bucket]) for bucket in filled}}

    recorder.add(buckets=len(counts), frequent_buckets=n_frequent, hash_tables=1)
    recorder.step(
        "buckets", details, table=table + 1, own_pass=filtered, buckets=len(counts),
        frequent=n_frequent,
    )  # fmt: skip
    return hashes.with_bitmap(frequent)
