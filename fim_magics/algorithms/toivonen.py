"""Toivonen: mine a sample, and check in one pass that it missed nothing. If it did, try again.

The sample is mined at a lowered threshold. The negative border has each set that
is not frequent in the sample although all its subsets are. A pass counts the sample's sets and the
border. If any frequent set was missed, then one in the border was too. So if none there is
frequent, the answer is whole.

Toivonen, "Sampling large databases for association rules", VLDB 1996.

>>> import fim_magics as fm
>>> baskets = fm.parse_baskets("{a,b,c} {a,b,d} {a,b} {a,c,d} {b,c} {a,e} {a,b,e} {c,d}")
>>> sample = {"sample_baskets": [1, 2, 4, 5], "sample_support": 2}
>>> result = fm.mine(baskets, support=3, algorithm="toivonen", **sample)
>>> result.counters["border"], result.counters["tries"]  # the border is e, bd, cd and abc
(4, 1)
"""

from itertools import count

import numpy as np

from fim_magics.algorithms import fastest
from fim_magics.algorithms.kernels.border import with_border
from fim_magics.algorithms.kernels.candidates import unrelated
from fim_magics.algorithms.kernels.counting import TrieCounter
from fim_magics.algorithms.kernels.occurrences import occurrences_of
from fim_magics.algorithms.kernels.pairs import PairCounter
from fim_magics.algorithms.kernels.trie import Trie, patterns_at
from fim_magics.algorithms.sample import Sample, mine_all_baskets, mine_sample
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.sizing import risk_of_try
from fim_magics.algorithms.task import Task
from fim_magics.algorithms.trace.parts import record_border
from fim_magics.arrays import INT32_MAX, Array
from fim_magics.data.sets import Patterns
from fim_magics.errors import LimitError

# Only a file can fail so often: in memory, the sample grows until it is all the baskets.
_MOST_STREAMED_TRIES = 12


def mine(scanner: Scanner, task: Task) -> Patterns:
    sample = None
    for attempt in count(1):
        sample = mine_sample(scanner, task, risk_of_try(attempt), sample)  # pass 1
        if sample is None:
            break
        candidates, in_border = negative_border(sample, scanner, task)
        counts, pairs = count_support(candidates, sample, scanner, task)  # pass 2
        is_frequent = counts >= min(task.support.count(scanner.n_baskets), INT32_MAX)
        n_missed = int(np.count_nonzero(is_frequent & in_border))
        n_missed += missed_items_and_pairs(candidates, is_frequent, pairs, sample, scanner, task)
        record_border(
            scanner, task, sample.ranking, (candidates, counts, in_border), pairs, n_missed
        )
        if not n_missed:
            return patterns_at(candidates, counts, is_frequent, scanner.run)
        if scanner.streamed and attempt == _MOST_STREAMED_TRIES:
            raise LimitError(
                f"Toivonen failed {attempt} times with the largest sample that fits, "
                f"{sample.size:,} baskets. Try --algorithm pcy."
            )
        del candidates, in_border, counts, pairs  # the next try needs their memory
    task.recorder.add(border=0)
    return mine_all_baskets(scanner, task)


def negative_border(sample: Sample, scanner: Scanner, task: Task) -> tuple[Trie, Array]:
    """The sample's sets with those of the border, and a mask of the latter.

    The border's items and pairs are not listed: they are any that the sample lacks.
    """
    scanner.run.progress.report("Finding the negative border")
    return with_border(sample.itemsets, sample.ranking, task, scanner.run)


def count_support(
    candidates: Trie, sample: Sample, scanner: Scanner, task: Task
) -> tuple[Array, PairCounter]:
    """One pass counts the candidates, and every pair of the sample's frequent items."""
    run, ranking = scanner.run, sample.ranking
    counter = TrieCounter(candidates, ranking, run)
    pairs = PairCounter(ranking, scanner.n_baskets, None, run)
    for chunk in scanner.scan("counting the sample's itemsets and their border"):
        columns = occurrences_of(chunk, ranking.ranks, ranking.n, run)
        fastest.count(counter, chunk, run, columns)
        if task.max_size > 1:
            pairs.add(columns, chunk.n)
        del columns
    task.recorder.hold(pairs.nbytes + counter.nbytes)
    return counter.counts, pairs


def missed_items_and_pairs(
    candidates: Trie, is_frequent: Array, pairs: PairCounter, sample: Sample, scanner: Scanner,
    task: Task,
) -> int:  # fmt: skip
    """How many frequent items and pairs the sample lacks."""
    min_count, ranking = task.support.count(scanner.n_baskets), sample.ranking
    n_items = np.count_nonzero((scanner.item_counts >= min_count) & (ranking.ranks < 0))
    frequent_pairs, _ = pairs.at_least(min_count)
    n_pairs = unrelated(frequent_pairs, ranking.ranked_ancestors(task.ancestors)).sum()
    return int(n_items + n_pairs - np.count_nonzero(is_frequent & (candidates.depths == 1)))
