"""The one-sided Fisher test, in logs, and the bar that a significant rule must clear."""

import math

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.kernels import kernel_of

# Rounding must not decide a tie, since the threshold is inclusive.
_SLACK = 1e-10


def log_fisher_p(both: Array, antecedent: Array, consequent: Array, n_baskets: float) -> Array:
    """The log of the chance that independent sides would meet in `both` baskets or more.

    The sides are put in one order, so that a rule and its mirror round alike. The logarithms stay
    outside the kernel, because Python and compiled code round them differently.
    """
    n = float(n_baskets)
    a, c = np.minimum(antecedent, consequent), np.maximum(antecedent, consequent)
    # Sum away from the mean, where terms fall: below it, the upper tail of the opposite rule.
    opposite = both * n <= a * c
    x, c = np.where(opposite, a - both + 1, both), np.where(opposite, n - c, c)
    sums = np.empty(len(both))
    _sum_terms(x, a, c, n, sums)
    with np.errstate(all="ignore"):
        first = _log_choose(c, x) + _log_choose(n - c, a - x) - _log_choose(n, a)
        tails = np.where(x > np.minimum(a, c), -np.inf, first + np.log(sums))
        return np.where(opposite, np.log1p(-np.exp(tails)), tails)


def log_significance_bars(alpha: float, longest: int, n_items: int) -> Array:
    """For each rule size up to `longest`, the log of the largest p that is significant."""
    bars = np.full(longest + 1, -np.inf)
    for size in range(2, min(longest, n_items) + 1 if alpha else 0):
        itemsets = math.lgamma(n_items + 1) - math.lgamma(size + 1)
        itemsets -= math.lgamma(n_items - size + 1)
        splits = size * math.log(2) + math.log1p(-(2.0 ** (1 - size)))
        bars[size] = math.log(alpha) - (size - 1) * math.log(2) - itemsets - splits + _SLACK
    return bars


def _log_choose(n: Array | float, k: Array) -> Array:
    from scipy.special import gammaln

    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


@kernel_of(lambda both, *_: 50 * len(both))
def _sum_terms(both: Array, antecedent: Array, consequent: Array, n: float, sums: Array) -> None:
    """Each upper tail, as a multiple of its first term."""
    for rule in range(len(sums)):
        x, a, c = both[rule], antecedent[rule], consequent[rule]
        total = term = 1.0
        while x < min(a, c) and term > 1e-17 * total:
            term *= (a - x) * (c - x) / ((x + 1) * (n - a - c + x + 1))
            total += term
            x += 1
        sums[rule] = total
