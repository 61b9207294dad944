"""Draw a uniform sample and mine it at a lowered threshold."""

from dataclasses import dataclass
from math import ceil, floor, sqrt
from typing import Any

import numpy as np

from fim_magics.algorithms import eclat
from fim_magics.algorithms.kernels.counting import SetCounter
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.son import verified
from fim_magics.algorithms.task import Scanner, Task, TooManyItemsets, room_for_itemsets
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError, MiningError
from fim_magics.runtime.compile import Array

# The threshold is lowered by this many standard deviations: a set that is only just frequent is
# missed about three times in a million.
_DEVIATIONS = 4.5
_CLASSROOM_BASKETS, _CLASSROOM_ITEMS = 50, 12
_BYTES_AN_ENTRY = 64


@dataclass(frozen=True)
class Sample:
    """What a sample holds at its lowered threshold. `ranking` has its frequent items."""

    size: int
    patterns: Patterns
    ranking: Ranking


def mine(scanner: Scanner, task: Task) -> Patterns:
    """Mine a sample, and count its findings in one pass. Whatever it lacks stays missed."""
    sample = mine_sample(scanner, task, 1, 0)
    counter = SetCounter.of_ids(sample.patterns.sets, scanner.n_items, scanner.run)
    for chunk in scanner.scan(f"counting {sample.patterns.n:,} candidates"):
        counter.add_chunk(chunk)
    task.recorder.hold(counter.nbytes)
    candidates = Patterns(sample.patterns.sets, counter.counts())
    return verified(candidates, scanner.n_baskets, task, scanner.run)


def mine_sample(scanner: Scanner, task: Task, attempt: int, last_size: int) -> Sample:
    """The first attempt follows the options; a later one doubles the size, as memory allows."""
    run, recorder, options = scanner.run, task.recorder, task.options
    if scanner.streamed and options.sample_baskets:
        scanner.count_items()
    n_baskets = scanner.source.estimate()[0]
    size = _first_size(scanner, task) if attempt == 1 else min(2 * last_size + 1, _room(scanner))
    random = np.random.default_rng([options.seed, attempt])
    positions = None
    if attempt == 1 and options.sample_baskets:
        positions = _given_positions(options.sample_baskets, n_baskets)
    elif scanner.counted or not scanner.streamed:
        positions = np.sort(random.choice(n_baskets, min(size, n_baskets), False, shuffle=False))
    baskets = _draw(scanner, positions, size / max(n_baskets, 1), random)

    min_count = task.support.count(scanner.n_baskets)
    lowered = _lowered(min_count, baskets.n, scanner, attempt)
    if attempt == 1 and options.sample_support:
        lowered = options.sample_support.count(baskets.n)
    whole = baskets.n == scanner.n_baskets and lowered == min_count
    limit = min(task.limit if whole else 2**31, room_for_itemsets(run) // 4)
    counts = run.call(baskets.item_counts, scanner.n_items)
    try:
        found = eclat.search(baskets, counts, lowered, task.local(lowered, limit), run)
    except TooManyItemsets:
        eclat.refuse_runaway(scanner, task)
        chosen = options.sample or options.sample_baskets or options.sample_support
        can_grow = size < _room(scanner) // (2 if scanner.streamed else 1)
        if can_grow and not chosen:
            return mine_sample(scanner, task, attempt + 1, size)
        raise LimitError(
            f"A sample of {baskets.n:,} baskets has over {limit:,} itemsets at its threshold of "
            f"{lowered}, more than --memory holds. Use a larger --sample, or --algorithm pcy."
        ) from None
    sample = Sample(baskets.n, found.patterns(), found.ranking)

    def details() -> dict[str, Any]:
        places = [] if positions is None else (positions + 1).tolist()
        return {"positions": places, "counts": recorder.counted(sample.patterns)}

    recorder.counters.update(tries=1)
    recorder.counters["sample_baskets"], recorder.counters["sample_count"] = baskets.n, lowered
    recorder.step(
        "sample", details, attempt=recorder.counters["tries"], baskets=baskets.n,
        lowered_count=lowered, found=sample.patterns.n,
    )  # fmt: skip
    return sample


def _room(scanner: Scanner) -> int:
    """The most baskets that a sample can hold."""
    n_baskets, n_entries = scanner.source.estimate()
    if not scanner.streamed:
        return n_baskets
    share = scanner.run.memory / (_BYTES_AN_ENTRY * (n_entries + n_baskets + 1))
    return max(1, min(n_baskets, int(share * n_baskets)))


def _is_classroom(scanner: Scanner) -> bool:
    """So few baskets that no sample is sound, and so few items that a poor one does no harm."""
    few = scanner.source.estimate()[0] <= _CLASSROOM_BASKETS and scanner.n_items <= _CLASSROOM_ITEMS
    return few and not scanner.streamed


def _first_size(scanner: Scanner, task: Task) -> int:
    """Large enough that the lowered threshold stays near the true one, where sets are few."""
    n_baskets = scanner.source.estimate()[0]
    if task.options.sample:
        size = task.options.sample.count(n_baskets)
        if min(size, n_baskets) > _room(scanner):
            raise LimitError(
                f"--sample {task.options.sample} does not fit in --memory. Use --sample "
                f"{_room(scanner)} or less."
            )
        return size
    if _is_classroom(scanner):
        return ceil(n_baskets / 2)
    min_count = task.support.count(n_baskets)
    support = min(min_count / max(n_baskets, 1), 0.99)
    # Where supports are high the data is dense, and itemsets multiply faster.
    drop = 0.25 if support < 0.03 else 0.08
    share = 1 / (1 + drop**2 * min_count / (_DEVIATIONS**2 * (1 - support)))
    return min(ceil(share * n_baskets) if share <= 0.6 else n_baskets, _room(scanner))


def _lowered(min_count: int, size: int, scanner: Scanner, attempt: int) -> int:
    if size >= scanner.n_baskets:
        return min_count
    share = size / scanner.n_baskets
    if _is_classroom(scanner):
        return max(1, ceil(0.8 * share * min_count))
    # The count of a set in the sample is hypergeometric.
    variance = min_count * share * (1 - share) * max(1 - min_count / scanner.n_baskets, 0)
    margin = (_DEVIATIONS + (attempt - 1) / 2) * sqrt(variance)
    # In a sample that is too small for that margin, a retry is cheaper than a tiny threshold.
    return max(1, floor(share * min_count - margin), ceil(share * min_count / (2 * attempt)))


def _given_positions(positions: tuple[int, ...], n_baskets: int) -> Array:
    if positions[-1] > n_baskets:
        raise MiningError(
            f"--sample-baskets names basket {positions[-1]}, and there are {n_baskets}. "
            "Count them from 1."
        )
    return np.array([position - 1 for position in positions])


def _draw(scanner: Scanner, positions: Array | None, share: float, random: Any) -> Sets:
    """The baskets at these positions; or, where their number is not yet known, each by chance."""
    parts, start = [], 0
    for chunk in scanner.scan("drawing a sample"):
        if positions is None:
            rows = np.flatnonzero(random.random(chunk.n) < share)
        else:
            rows = positions[slice(*np.searchsorted(positions, [start, start + chunk.n]))] - start
        parts.append(chunk if len(rows) == chunk.n else scanner.run.call(chunk.take, rows))
        start += chunk.n
    return Sets.joined(parts)
