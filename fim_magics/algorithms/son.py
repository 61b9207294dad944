"""SON: mine each chunk of the baskets alone, then count what any chunk found. Two passes.

A chunk with a share p of the baskets is mined at p times the threshold. A set that
is under the local threshold in every chunk cannot reach the whole threshold, so the union of the
findings holds every frequent set. Pass 2 counts that union, and removes the false positives.

Savasere, Omiecinski and Navathe, "An efficient algorithm for mining association rules in large
databases", VLDB 1995.

>>> import fim_magics as fm
>>> baskets = fm.parse_baskets("{a,b,c} {a,b,d} {a,b} {a,c,d} {b,c} {a,e} {a,b,e} {c,d}")
>>> result = fm.mine(baskets, support=3, algorithm="son", chunks=2)
>>> result.counters["candidates"], result.counters["false_positives"], len(result.itemsets)
(9, 4, 5)
"""

from math import ceil

import numpy as np

from fim_magics.algorithms import fastest
from fim_magics.algorithms.chunking import Cut, cuts
from fim_magics.algorithms.kernels.counting import counter_of
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.trie import Trie, patterns_at, union
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task, TooManyItemsets
from fim_magics.algorithms.trace.parts import record_abandoned, record_chunk, record_verify
from fim_magics.arrays import INT32_MAX, Array
from fim_magics.data.sets import Patterns
from fim_magics.errors import LimitError
from fim_magics.runtime.run import Run


def mine(scanner: Scanner, task: Task) -> Patterns:
    candidates = first_pass(scanner, task)
    counts = count_support(candidates.trie, candidates.ranking, scanner, task)  # pass 2
    return remove_false_positives(candidates.trie, counts, scanner, task)


def local_itemsets(cut: Cut, scanner: Scanner, task: Task) -> "Findings":
    """Mine each chunk at its share of the threshold, and pool what they find."""
    run, recorder, findings = scanner.run, task.recorder.draft(), Findings(cut.limit, scanner.run)
    for chunk, positions in cut.chunks:
        local_count = max(1, ceil(cut.share * chunk.n))
        counts = run.call(chunk.item_counts, scanner.n_items)
        findings.rank(scanner.item_counts if scanner.counted else counts, task.anchors)
        frequent_items = findings.ranking.only(counts >= local_count)
        local = task.local(local_count, cut.limit, as_trie=True)
        search = fastest.search(chunk, counts, frequent_items, local_count, local, run)
        found, local_counts = search.trie()
        del search  # its records take more room than the trie
        findings.add(found, local_count)
        totals = (cut.name, chunk.n, local_count, found.n, findings.trie.n)
        record_chunk(recorder, *totals, shown=(chunk, positions, found, local_counts, run))
    if findings.unseen >= task.support.count(scanner.n_baskets):
        raise LimitError("The file holds more baskets than it seemed to.")
    task.recorder.accept(recorder)
    return findings


def first_pass(scanner: Scanner, task: Task) -> "Findings":
    """Some ways to cut the baskets find far too much. The next is then tried, and that recorded."""
    for cut in cuts(scanner, task):
        try:
            return local_itemsets(cut, scanner, task)
        except LimitError as error:
            if cut.is_last:
                raise cut.refusal(error) from None
            record_abandoned(task.recorder, cut.name, str(error))
    raise AssertionError("the last cut returns or raises")


def count_support(candidates: Trie, ranking: Ranking, scanner: Scanner, task: Task) -> Array:
    """One pass over all the baskets."""
    counter = counter_of(candidates, ranking, scanner.run)
    for chunk in scanner.scan(f"counting {candidates.n:,} candidates"):
        fastest.count(counter, chunk, scanner.run)
    task.recorder.hold(counter.nbytes)
    return counter.counts


def remove_false_positives(
    candidates: Trie, counts: Array, scanner: Scanner, task: Task
) -> Patterns:
    is_frequent = counts >= min(task.support.count(scanner.n_baskets), INT32_MAX)
    n_frequent = int(np.count_nonzero(is_frequent))
    if n_frequent > task.limit:
        raise TooManyItemsets(task.limit)
    record_verify(task.recorder, candidates, counts, n_frequent, scanner.run)
    return patterns_at(candidates, counts, is_frequent, scanner.run)


class Findings:
    """The union of what the chunks found. All of them keep to one order of the items."""

    def __init__(self, limit: int, run: Run) -> None:
        self._limit, self._run = limit, run
        self.trie, self.ranking = Trie.empty(0, run), Ranking.of(np.zeros(0, np.int32), 0)
        # The most baskets that can hold a set which no chunk found.
        self.unseen = 0

    def rank(self, counts: Array, anchors: Array | None) -> None:
        """Give new items their places. They are taken to be rarer than those met before."""
        if len(counts) > (known := self.ranking.n):
            new = known + Ranking.by_count(counts[known:], 0).ids
            self.ranking = Ranking.of(np.append(new, self.ranking.ids), len(counts), anchors)

    def add(self, found: Trie, local_count: int) -> None:
        self.trie = union(self.trie, found, self.ranking, self._run)
        self.unseen += local_count - 1
        if self.trie.n > self._limit:
            raise TooManyItemsets(self._limit)
