"""Hold the counts of rules and pairs against chance."""

from math import comb, log
from typing import NamedTuple, Protocol

import numpy as np

from fim_magics.arrays import Array
from fim_magics.chance.expectation import Expectation
from fim_magics.data.sets import RuleRows
from fim_magics.runtime.run import Run, map_if_large
from fim_magics.store.bands import counts_by_band
from fim_magics.store.store import Store

# An item or a pair in fewer baskets cannot stand out.
LEAST_COUNT = 5
ALPHA, _LEAST_LIFT = 0.05, 1.1
_AT_ONCE, _NEVER = 1 << 15, 1e-300


class Judged(NamedTuple):
    """For each rule: the baskets that chance would give, and two measures against those."""

    expected: Array
    adjusted_lift: Array
    evidence: Array


class Judge(Protocol):
    def of_rules(self, store: Store, rules: RuleRows, run: Run) -> Judged: ...

    def of_pairs(self, store: Store, items: Array, both: Array, run: Run) -> tuple[Array, Array]:
        """For pairs as the rows of a matrix: which stand out, and what chance would give."""


def judge_of(store: Store, run: Run) -> Judge:
    if store.item_bands is None:  # only a loaded result may lack them
        judge: Judge = store.derived.get(
            "saved judge", lambda: store.origin.saved_judge(store, run)
        )
        return judge
    return _BySize(expectation_of(store))


def expectation_of(store: Store) -> Expectation:
    sizes, items = store.size_counts, store.item_bands
    assert sizes is not None
    assert items is not None
    return store.derived.get("expectation", lambda: Expectation(sizes, items, items_compete(store)))


def items_compete(store: Store) -> bool:
    """Not in a table or a set menu, where each column or course has its own place."""
    n_sizes = int(np.count_nonzero(np.asarray(store.size_counts)))
    return not store.origin.recipe.is_table and n_sizes > 1


class _BySize(NamedTuple):
    model: Expectation

    def of_rules(self, store: Store, rules: RuleRows, run: Run) -> Judged:
        used = np.zeros(store.sets.n, bool)
        used[rules.antecedent] = used[rules.consequent] = True
        rows, places = np.flatnonzero(used), np.cumsum(used) - 1
        sides = self.model.sides(store.sets.take(rows), counts_by_band(store, rows, run), run)
        expected = self.model.expected(
            sides, places[rules.antecedent], places[rules.consequent], run
        )
        both, a, c = (store.counts[own] for own in rules)
        found = evidence(both, a, c, store.mined.n_baskets, expected, run)
        return Judged(expected, both / np.maximum(expected, _NEVER), found)

    def of_pairs(self, store: Store, items: Array, both: Array, run: Run) -> tuple[Array, Array]:
        counts, n = store.mined.item_counts, store.mined.n_baskets
        expected = self.model.expected(self.model.items(), items[:, 0], items[:, 1], run)
        a, c = counts[items[:, 0]], counts[items[:, 1]]
        return standing_out(both, a, c, n, expected, counts, run), expected


def standing_out(
    both: Array, a: Array, c: Array, n: int, expected: Array, item_counts: Array, run: Run
) -> Array:
    """Which rules are surely above chance, allowing for all the pairs that the items can make."""
    bar = evidence_bar(int(np.count_nonzero(item_counts >= LEAST_COUNT)))
    likely = np.flatnonzero(both >= _LEAST_LIFT * expected)
    a, c = a[likely], c[likely]
    # The evidence falls as chance rises, so the larger of the two chances decides.
    either = np.maximum(expected[likely], a / n * c)
    stands_out = np.zeros(len(both), bool)
    stands_out[likely] = evidence(both[likely], a, c, n, either, run) >= bar
    return stands_out


def evidence_bar(n_items: int) -> float:
    """Enough for one pair among all that the items can make."""
    return log(max(comb(n_items, 2), 1) / ALPHA)


def cells(both: Array, a: Array, c: Array, n: float) -> list[Array]:
    """A rule's table: both sides, each side alone, and neither."""
    return [both, a - both, c - both, n - (a + c) + both]


def evidence(both: Array, a: Array, c: Array, n: int, expected: Array, run: Run) -> Array:
    """The log-likelihood ratio of each table against the one with `expected` in place of `both`."""
    found = np.zeros(len(both))

    def work(start: int) -> None:
        rows = start + np.flatnonzero(both[start:][:_AT_ONCE] > expected[start:][:_AT_ONCE])
        margins = a[rows], c[rows], n
        tables = zip(cells(both[rows], *margins), cells(expected[rows], *margins), strict=True)
        joint, left, right, neither = (
            seen * np.log(np.maximum(seen, 1) / np.maximum(chance, 1e-12))
            for seen, chance in tables
        )
        found[rows] = np.maximum(joint + (left + right) + neither, 0)  # a mirror rounds alike

    map_if_large(work, range(0, len(both), _AT_ONCE), 8 * len(both), run)
    return found


def count_evidence(counts: Array, expected: Array) -> Array:
    """The log-likelihood ratio of each count, above or below, where there is no table (Poisson).

    >>> count_evidence(np.array([0, 7]), np.array([3.0, 7.0])).tolist()
    [3.0, 0.0]
    """
    ratios = np.maximum(counts, 1) / np.maximum(expected, 1e-12)
    return np.asarray(counts * np.log(ratios) - (counts - expected))
