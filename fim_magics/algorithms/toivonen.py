"""Toivonen: count a sample's itemsets and their negative border; go again if the border fails.

The negative border has the sets that the sample lacks although it has all their subsets. If any
frequent set was missed, then one in the border was. With the sample's own sets, the border is
exactly what Apriori would make as candidates from them.
"""

from itertools import combinations
from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.candidates import KEPT, Join, unrelated
from fim_magics.algorithms.kernels.counting import SetCounter
from fim_magics.algorithms.kernels.occurrences import occurrences_of
from fim_magics.algorithms.kernels.ordering import lexical_order, sorted_within
from fim_magics.algorithms.kernels.pairs import PairCounter
from fim_magics.algorithms.kernels.set_index import build_index, rows_of
from fim_magics.algorithms.sample import Sample, mine_sample
from fim_magics.algorithms.task import Scanner, Task
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run

# Only a file can fail so often: in memory, the sample doubles until it is all the baskets.
_MOST_STREAMED_TRIES = 12


def mine(scanner: Scanner, task: Task) -> Patterns:
    size, attempt = 0, 0
    while not (scanner.streamed and attempt == _MOST_STREAMED_TRIES):
        attempt += 1
        sample = mine_sample(scanner, task, attempt, size)
        if (frequent := _try(scanner, task, sample)) is not None:
            return frequent
        size = sample.size
    raise LimitError(
        f"Toivonen failed {attempt} times with the largest sample that fits, {size:,} baskets. "
        "Try --algorithm pcy."
    )


def _try(scanner: Scanner, task: Task, sample: Sample) -> Patterns | None:
    run, recorder, ranking = scanner.run, task.recorder, sample.ranking
    ancestors = ranking.ranked_ancestors(task.ancestors)
    larger = _larger_candidates(sample, ancestors, task.max_size, run)
    pairs = PairCounter(ranking, scanner.n_baskets, None, run)
    counter = SetCounter.of_ranks(larger, ranking, run)
    for chunk in scanner.scan("counting the sample's itemsets and their border"):
        if task.max_size > 1:
            columns = occurrences_of(chunk, ranking.ranks, ranking.n, run)
            pairs.add(columns, chunk.n)
            counter.add(columns)
            del columns

    # A frequent item that is no anchor is no answer, but the sample must not have missed it.
    items = np.flatnonzero(ranking.ranks < ranking.n_first)

    def counted(least: int) -> Patterns:
        rows, counts = pairs.at_least(least)
        valid, larger_counts = unrelated(rows, ancestors), counter.counts()
        singles = Patterns(Sets.of_rows(items[:, None]), scanner.item_counts[items])
        kept = larger_counts >= least
        return Patterns.joined([
            singles.take(singles.counts >= least),
            ranking.unranked(Sets.of_rows(rows[valid]), counts[valid]),
            ranking.unranked(larger.take(kept), larger_counts[kept]),
        ])  # fmt: skip

    frequent, found = counted(task.support.count(scanner.n_baskets)), sample.patterns
    index = build_index(found.sets, scanner.n_items, run)
    missed = frequent.take(rows_of(index, found.sets, frequent.sets, run) < 0)
    n_counted = len(items) + (pairs.n_possible if task.max_size > 1 else 0) + larger.n

    def details() -> dict[str, Any]:
        every = np.array(list(combinations(range(ranking.n), 2))[: pairs.n_possible], np.int32)
        every = every.reshape(-1, 2)[: len(every) if task.max_size > 1 else 0]
        every = every[unrelated(every, ancestors)]
        never_met = recorder.itemsets(Sets.of_rows(ranking.ids[every]))
        counts = recorder.counted(counted(0))
        counts |= {pair: 0 for pair in never_met if pair not in counts}
        inside = recorder.counted(found)
        border = sorted((itemset for itemset in counts if itemset not in inside), key=len)
        return {
            "counts": {itemset: counts[itemset] for itemset in inside},
            "border": {itemset: counts[itemset] for itemset in border},
            "missed": recorder.itemsets(missed.sets),
        }

    recorder.add(candidates=n_counted, border=n_counted - found.n)
    recorder.hold(pairs.nbytes + counter.nbytes)
    recorder.step(
        "border", details, attempt=recorder.counters["tries"], counted=n_counted,
        border=n_counted - found.n, missed=missed.n, success=not missed.n,
    )  # fmt: skip
    return None if missed.n else frequent


def _larger_candidates(sample: Sample, ancestors: Array | None, max_size: int, run: Run) -> Sets:
    """The sample's sets of three items or more, and the border's, as ranks."""
    sets = run.call(lambda: sorted_within(sample.patterns.sets.recoded(sample.ranking.ranks)))
    order = lexical_order(sets, run)
    sizes = sets.sizes()[order]
    levels = []
    for size in range(2, min(sizes.max(initial=0) + 1, max_size)):
        level = run.call(sets.take, order[sizes == size]).items.reshape(-1, size)
        join = Join(level, sample.ranking, run)
        levels.append(Sets.of_rows(join.rows(join.verdicts(ancestors) == KEPT)))
    return run.call(Sets.joined, levels)
