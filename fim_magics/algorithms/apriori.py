"""Apriori: find the frequent sets a size at a time, with a pass for each size.

Every subset of a frequent set is frequent. So the candidates Ck of size k are made from the
frequent sets Lk-1: join those that differ only in their last item, and prune any result that has
a subset outside Lk-1. A pass counts the candidates, and those that reach the threshold are Lk.

Agrawal and Srikant, "Fast algorithms for mining association rules", VLDB 1994.

>>> import fim_magics as fm
>>> baskets = [[1, 3, 4], [2, 3, 5], [1, 2, 3, 5], [2, 5]]
>>> result = fm.mine(baskets, support=2, algorithm="apriori")
>>> result.passes, result.itemsets.filter(min_size=3).page(0, 9, "count")
(3, [{'itemsets': (2, 3, 5), 'count': 2}])
"""

import numpy as np

from fim_magics.algorithms.kernels.buckets import Hashes
from fim_magics.algorithms.kernels.candidates import KEPT, Join, unrelated
from fim_magics.algorithms.kernels.counting import counter_of
from fim_magics.algorithms.kernels.occurrences import occurrences_of
from fim_magics.algorithms.kernels.pairs import PairCounter
from fim_magics.algorithms.kernels.trie import trie_of_paths
from fim_magics.algorithms.levels import Candidates, Level, Levels
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task
from fim_magics.algorithms.trace.levels import record_items, record_level, record_pairs
from fim_magics.arrays import Array
from fim_magics.data.sets import Patterns, Sets


def mine(scanner: Scanner, task: Task) -> Patterns:
    scanner.count_items()  # pass 1
    return apriori(frequent_items(scanner, task))


def apriori(levels: Levels, hashes: Hashes | None = None) -> Patterns:
    """Everything after L1. PCY's `hashes` rule out some pairs."""
    if levels.has_pairs_to_count:
        level = frequent_pairs(levels, hashes)  # pass 2, and L2
        while level.size < levels.task.max_size:
            candidates = apriori_gen(level, levels)  # Ck
            if not candidates.join.n_joined:
                break
            counts = count_support(candidates.rows, levels)  # pass k
            record_level(levels, candidates, counts)
            level = levels.keep(candidates.rows, counts, level, candidates.parents)  # Lk
    return levels.union()


def apriori_gen(level: Level, levels: Levels) -> Candidates:
    """Join the sets that differ only in their last item, and prune the results."""
    return prune(Join(level.rows, levels.ranking, levels.scanner.run), levels)


def prune(joined: Join, levels: Levels) -> Candidates:
    """Drop each joined set that has a subset which is not frequent."""
    verdicts = joined.verdicts(levels.ancestors)
    return Candidates(*joined.rows(verdicts == KEPT), joined, verdicts)


def count_support(candidates: Array, levels: Levels) -> Array:
    """One pass. A trie of the candidates stands in for the paper's hash tree."""
    (n, size), run = candidates.shape, levels.scanner.run
    if not n:
        return np.zeros(0, np.int64)
    paths = Sets.of_rows(levels.ranking.ids[candidates])
    trie, leaves = trie_of_paths(paths, np.arange(n), run)
    del paths
    chunks = levels.scanner.scan(f"counting {n:,} sets of {size}")
    counter = counter_of(trie, levels.ranking, run)
    for chunk in chunks:
        counter.add_chunk(chunk)
    levels.task.recorder.hold(counter.nbytes)
    return counter.counts[leaves].astype(np.int64)


def frequent_items(scanner: Scanner, task: Task) -> Levels:
    """L1, once a pass has counted the items."""
    levels = Levels(scanner, task)
    record_items(levels)
    return levels


def frequent_pairs(levels: Levels, hashes: Hashes | None) -> Level:
    """Any two frequent items are a candidate, so the pairs are counted without being listed."""
    scanner, ranking = levels.scanner, levels.ranking
    counter = PairCounter(ranking, scanner.n_baskets, hashes, scanner.run)
    for chunk in scanner.scan("counting pairs"):
        counter.add(occurrences_of(chunk, ranking.ranks, ranking.n, scanner.run), chunk.n)
    pairs, counts = counter.at_least(levels.min_count)
    valid = unrelated(pairs, levels.ancestors)
    record_pairs(levels, counter, hashes, int(valid.sum()))
    return levels.keep(pairs[valid], counts[valid], levels.items, pairs[valid, 0])
