"""The sizes that the papers leave open: of a sample, of its threshold and of a hash table."""

from collections.abc import Callable
from math import ceil, floor, sqrt
from statistics import NormalDist

import numpy as np

from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import EXERCISE_BASKETS, Task
from fim_magics.arrays import INT32_MAX, UNLIMITED, Array
from fim_magics.errors import LimitError

# The chance of a miss that is borne where nothing will check the sample.
UNCHECKED_RISK = 0.01
_MOST_ITEMS_ALWAYS_SAMPLED = 12
_BYTES_AN_ENTRY = 64
# A margin of this many standard deviations serves a million sets near the threshold.
_AMPLE_MARGIN = 4.5
# A sample is no use if the margin makes it hold so many times the sets, and more than so many.
_MOST_SWELLING, _HARMLESS_SETS = 4, 500_000
_MOST_SETS = 20_000_000
_NORMAL = NormalDist()

# A bucket filters well while its average count stays this many times under the threshold.
_HEADROOM = 4
_FEWEST_BUCKETS = 7


def risk_of_try(attempt: int) -> float:
    """A retry costs two passes, so each try of Toivonen's takes less of a chance."""
    return 0.1**attempt


def size(scanner: Scanner, task: Task) -> int:
    """At most half the baskets; fewer where an ample margin still stays near the threshold."""
    n_baskets = scanner.source.estimate()[0]
    if task.options.sample:
        chosen = task.options.sample.count(n_baskets)
        if min(chosen, n_baskets) > room(scanner):
            raise LimitError(
                f"--sample {task.options.sample} does not fit in --memory. Use --sample "
                f"{room(scanner)} or less."
            )
        return chosen
    min_count = task.support.count(n_baskets)
    support = min(min_count / max(n_baskets, 1), 0.99)
    # Where supports are high the data is dense, and itemsets multiply faster.
    drop = 0.25 if support < 0.03 else 0.08 if support < 0.3 else 0.02
    share = 1 / (1 + drop**2 * min_count / (_AMPLE_MARGIN**2 * (1 - support)))
    share = 0.5 if _is_exercise(scanner) else share
    return max(min(ceil(share * n_baskets), n_baskets // 2, room(scanner)), 1)


def next_size(last_size: int, attempt: int, scanner: Scanner) -> int:
    """Twice the last; but the second try stops at 60% of the baskets, if that is more."""
    most = max(3 * scanner.n_baskets // 5, last_size + 1) if attempt == 2 else scanner.n_baskets
    return min(2 * last_size + 1, most, room(scanner))


def room(scanner: Scanner) -> int:
    """The most baskets that a sample can hold."""
    n_baskets, n_entries = scanner.source.estimate()
    if not scanner.streamed:
        return n_baskets
    share = scanner.run.memory / (_BYTES_AN_ENTRY * (n_entries + n_baskets + 1))
    return max(1, min(n_baskets, int(share * n_baskets)))


def lowered_threshold(
    counts_at: Callable[[int, int], Array],
    sample_size: int,
    attempt: int,
    risk: float,
    scanner: Scanner,
    task: Task,
    may_take_all: bool,
) -> tuple[int, int]:
    """The count to mine a sample at, and the most sets worth finding; 0 if it is of no use.

    `counts_at(count, limit)` mines the sample. That shows how many sets lie near the threshold,
    each of which has some chance of falling short in the sample.
    """
    min_count, share = task.support.count(scanner.n_baskets), sample_size / scanner.n_baskets
    if share >= 1:
        return min_count, UNLIMITED
    mean = share * min_count
    if _is_exercise(scanner):
        return max(1, ceil(0.8 * mean / attempt)), UNLIMITED
    # The count of a set in the sample is hypergeometric.
    deviation = sqrt(max(mean * (1 - share) * (1 - min_count / scanner.n_baskets), 0.01))
    even, width = max(ceil(mean), 1), ceil(deviation)
    if may_take_all and mean - 2 * deviation < 2:
        return even, 0
    try:
        counts = counts_at(even, _MOST_SETS)
    except LimitError:
        return even, 0 if may_take_all else UNLIMITED
    n_near = int(np.count_nonzero(counts < even + width))
    lowered = floor(mean + 0.5 - deviation * _margin((n_near + 1) * deviation / width, risk))
    if not may_take_all:
        # In a sample that is too small for the margin, a retry is cheaper than a tiny threshold.
        return max(1, lowered, ceil(mean / (2 * attempt))), UNLIMITED
    limit = min(max(_MOST_SWELLING * len(counts), _HARMLESS_SETS), _MOST_SETS)
    # Sets multiply ever faster as the count falls, so this is the least that there will be.
    growth = (len(counts) + 1) / (len(counts) - n_near + 1)
    is_hopeless = len(counts) * min(growth, 100) ** min((even - lowered) / width, 9) > limit
    return lowered, 0 if lowered < 1 or is_hopeless else limit


def _margin(n_near: float, risk: float) -> float:
    """The standard deviations by which to lower the threshold, for `n_near` sets in each.

    >>> [_margin(n_near, 0.1) for n_near in (10, 1000, 100_000)]
    [2.0, 3.4, 4.5]
    """
    margins = (tenths / 10 for tenths in range(10, 80))
    # The chances of falling short, summed over all the counts from the threshold up.
    return next((z for z in margins if n_near * (_NORMAL.pdf(z) - z * _NORMAL.cdf(-z)) <= risk), 8)


def _is_exercise(scanner: Scanner) -> bool:
    """So few baskets that no sample is sound, and so few items that a poor one does no harm."""
    few = scanner.source.estimate()[0] <= EXERCISE_BASKETS
    return few and scanner.n_items <= _MOST_ITEMS_ALWAYS_SAMPLED and not scanner.streamed


def n_buckets_for(sizes: Array, n_seen: int, scanner: Scanner, task: Task, n_tables: int) -> int:
    """`sizes` are those of the baskets that will be hashed, among the first `n_seen`."""
    n_baskets = scanner.source.estimate()[0]
    n_pairs = (sizes * (sizes - 1) // 2).sum() * max(n_baskets / max(n_seen, 1), 1)
    useful = int(_HEADROOM * n_pairs / task.support.count(n_baskets))
    return max(_FEWEST_BUCKETS, min(useful, scanner.run.free // (12 * n_tables), INT32_MAX))
