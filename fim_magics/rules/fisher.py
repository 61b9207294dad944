"""The one-sided Fisher test, in logs, and the bar that a significant rule must clear."""

import math

import numpy as np

from fim_magics.runtime.compile import Array, inline, kernel_of

# Rounding must not decide a tie, since the threshold is inclusive.
_SLACK = 1e-10


def log_fisher_p(both: Array, antecedent: Array, consequent: Array, n_baskets: float) -> Array:
    """The log of the chance that independent sides would meet in `both` baskets or more."""
    logs = np.empty(len(both))
    _log_upper_tails(both, antecedent, consequent, float(n_baskets), logs)
    return logs


def log_significance_bars(alpha: float, longest: int, n_items: int) -> Array:
    """For each rule size up to `longest`, the log of the largest p that is significant."""
    bars = np.full(longest + 1, -np.inf)
    for size in range(2, min(longest, n_items) + 1 if alpha else 0):
        itemsets = math.lgamma(n_items + 1) - math.lgamma(size + 1)
        itemsets -= math.lgamma(n_items - size + 1)
        splits = size * math.log(2) + math.log1p(-(2.0 ** (1 - size)))
        bars[size] = math.log(alpha) - (size - 1) * math.log(2) - itemsets - splits + _SLACK
    return bars


@inline
def _log_choose(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@kernel_of(lambda both, *_: 50 * len(both))
def _log_upper_tails(
    both: Array, antecedent: Array, consequent: Array, n: float, logs: Array
) -> None:
    for rule in range(len(logs)):
        x, a, c = both[rule], antecedent[rule], consequent[rule]
        # Sum away from the mean, where terms fall: below it, the upper tail of the opposite rule.
        opposite = x * n <= a * c
        if opposite:
            x, c = a - x + 1, n - c
        if x > min(a, c):
            logs[rule] = 0.0
            continue
        first = _log_choose(c, x) + _log_choose(n - c, a - x) - _log_choose(n, a)
        total = term = 1.0
        while term > 1e-17 * total:
            term *= (a - x) * (c - x) / ((x + 1) * (n - a - c + x + 1))
            total += term
            x += 1
        tail = first + math.log(total)
        logs[rule] = math.log1p(-math.exp(tail)) if opposite else tail
