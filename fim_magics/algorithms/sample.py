"""Mine a uniform sample at a lowered threshold, and count its findings in one pass.

This is Toivonen's algorithm without the negative border, so whatever the sample lacks stays missed.
"""

from typing import NamedTuple

import numpy as np

from fim_magics.algorithms import fastest, sizing
from fim_magics.algorithms.kernels.depth_first import Search
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.trie import Trie
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.son import count_support, remove_false_positives
from fim_magics.algorithms.task import Task, TooManyItemsets, room_for_itemsets
from fim_magics.algorithms.trace.parts import named, record_sample
from fim_magics.arrays import UNLIMITED, Array
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError, MiningError


class Sample(NamedTuple):
    """What a sample holds at its lowered threshold. `ranking` has its frequent items."""

    attempt: int
    size: int
    itemsets: Trie
    ranking: Ranking


def mine(scanner: Scanner, task: Task) -> Patterns:
    sample = mine_sample(scanner, task, sizing.UNCHECKED_RISK, None)
    if sample is None:
        task.recorder.add(false_positives=0)
        return mine_all_baskets(scanner, task)
    counts = count_support(sample.itemsets, sample.ranking, scanner, task)
    return remove_false_positives(sample.itemsets, counts, scanner, task)


def mine_sample(scanner: Scanner, task: Task, risk: float, before: Sample | None) -> Sample | None:
    """Draw a sample and mine it; None if only all the baskets will do, and they are in memory.

    `risk` is the chance of missing a set that is borne. Only the first try follows the options.
    """
    run, options = scanner.run, task.options
    attempt = before.attempt + 1 if before else 1
    size = sizing.next_size(before.size, attempt, scanner) if before else sizing.size(scanner, task)
    is_chosen = not before and bool(
        options.sample or options.sample_baskets or options.sample_support
    )
    baskets, positions = _draw(scanner, task, size, attempt)
    counts = run.call(baskets.item_counts, scanner.n_items)

    def search(min_count: int, limit: int) -> Search:
        ranking = Ranking.by_count(counts, min_count, task.anchors)
        local = task.local(min_count, min(limit, room_for_itemsets(run) // 4), as_trie=True)
        return fastest.search(baskets, counts, ranking, min_count, local, run)

    may_take_all = not (is_chosen or scanner.streamed)
    if options.sample_support and not before:
        lowered, limit = options.sample_support.count(baskets.n), UNLIMITED
    else:
        lowered, limit = sizing.lowered_threshold(
            lambda count, most: search(count, most).trie()[1],
            baskets.n, attempt, risk, scanner, task, may_take_all,
        )  # fmt: skip
    is_whole = baskets.n == scanner.n_baskets and lowered == task.support.count(baskets.n)
    if not limit or (is_whole and not scanner.streamed):
        return None
    try:
        found = search(lowered, limit)
    except LimitError as error:
        if may_take_all:
            return None
        if not is_chosen and size < sizing.room(scanner) // 2:
            grown = Sample(attempt, size, Trie.empty(0, run), Ranking.by_count(counts[:0], 1))
            return mine_sample(scanner, task, risk, grown)
        if not isinstance(error, TooManyItemsets):
            raise
        raise LimitError(
            f"A sample of {baskets.n:,} baskets has over {error.limit:,} itemsets at its threshold "
            f"of {lowered}, more than --memory holds. Use a larger --sample, or --algorithm pcy."
        ) from None
    itemsets, local_counts = found.trie()
    record_sample(
        task.recorder, baskets.n, positions, lowered, itemsets.n,
        lambda: named(task.recorder, itemsets, local_counts, run),
    )  # fmt: skip
    return Sample(attempt, baskets.n, itemsets, found.ranking)


def mine_all_baskets(scanner: Scanner, task: Task) -> Patterns:
    """The sample is all the baskets, which are in memory. Its counts need no check."""
    baskets, min_count = scanner.last_chunk, task.support.count(scanner.n_baskets)
    ranking = Ranking.by_count(scanner.item_counts, min_count, task.anchors)
    local = task.local(min_count, task.limit)
    found = fastest.search(baskets, scanner.item_counts, ranking, min_count, local, scanner.run)
    patterns = found.patterns()
    task.recorder.hold(local.recorder.counters["counter_bytes"])
    task.recorder.add(candidates=found.n_candidates)
    record_sample(
        task.recorder, baskets.n, np.arange(baskets.n), min_count, patterns.n,
        lambda: task.recorder.counted(patterns),
    )  # fmt: skip
    return patterns


def _draw(scanner: Scanner, task: Task, size: int, attempt: int) -> tuple[Sets, Array | None]:
    """One pass. Where the number of baskets is not yet known, each is taken by chance."""
    chosen = task.options.sample_baskets if attempt == 1 else ()
    if scanner.streamed and chosen:
        scanner.count_items()
    n_baskets = scanner.source.estimate()[0]
    random, positions = np.random.default_rng([task.options.seed, attempt]), None
    if chosen:
        positions = _given_positions(chosen, n_baskets)
    elif scanner.counted or not scanner.streamed:
        positions = np.sort(random.choice(n_baskets, min(size, n_baskets), False, shuffle=False))
    parts, start = [], 0
    for chunk in scanner.scan("drawing a sample"):
        if positions is None:
            rows = np.flatnonzero(random.random(chunk.n) * n_baskets < size)
        else:
            rows = positions[slice(*np.searchsorted(positions, [start, start + chunk.n]))] - start
        parts.append(chunk if len(rows) == chunk.n else scanner.run.call(chunk.take, rows))
        start += chunk.n
    return Sets.joined(parts), positions


def _given_positions(positions: tuple[int, ...], n_baskets: int) -> Array:
    if positions[-1] > n_baskets:
        raise MiningError(
            f"--sample-baskets names basket {positions[-1]}, and there are {n_baskets}. "
            "Count them from 1."
        )
    return np.array([position - 1 for position in positions])
