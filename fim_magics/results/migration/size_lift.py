"""Chance as formats 1 and 2 had it. Their options may filter on it, so its numbers must not move.

A large basket holds many items, so any two of them meet more often than their counts suggest. In
the model, a basket of size s holds item i with the chance w·z / (1 + w·z), for a number w of the
item's and a number z of the size's. Items with equal counts are alike, so they are fitted as one.
"""

from collections.abc import Callable
from math import comb

import numpy as np

from fim_magics.arrays import Array
from fim_magics.chance.judge import Judged, count_evidence, evidence_bar
from fim_magics.compiler.intrinsics import unsigned
from fim_magics.compiler.kernels import kernel_of
from fim_magics.data.sets import RuleRows, Sets
from fim_magics.runtime.run import Run, call_if_large, map_if_large
from fim_magics.store.order import by_label
from fim_magics.store.store import Store

# The chances of a larger set are too small for a float, so its rules keep their plain lift.
_LONGEST = 50
_TOLERANCE, _MOST_ROUNDS = 1e-7, 200
_PRODUCTS_A_TASK = 1 << 24
NOTE = (
    "This result was saved with an earlier model of chance, and keeps its numbers. Mine the data "
    "again for today's adjusted lift, evidence and highlights."
)


class _Model:
    """The fitted model."""

    def __init__(self, item_counts: Array, size_counts: Array, run: Run) -> None:
        counts, self._kinds, self._n_items = np.unique(
            item_counts, return_inverse=True, return_counts=True
        )
        self._sizes = np.flatnonzero(size_counts)
        self._n_baskets = size_counts[self._sizes]
        run.require(64 * len(counts) * len(self._sizes), "the model of basket sizes")
        work = counts, self._n_items, self._sizes, self._n_baskets
        # A row for each count, and a column for each size.
        self._chances: Array = call_if_large(len(counts) * len(self._sizes), run, _fitted, *work)
        self._weights = np.zeros((0, 0))

    def of_sets(self, sets: Sets, run: Run) -> Array:
        """The expected count of each set of up to `_LONGEST` items."""
        weights, expected = self._weights_up_to(int(sets.sizes().max(initial=1))), np.empty(sets.n)

        def expect(start: int) -> None:
            end, products = min(start + step, sets.n), np.empty(len(self._sizes))
            _expect(sets, self._kinds, self._chances, weights, start, end, products, expected)

        step = _PRODUCTS_A_TASK // (len(self._sizes) * len(weights)) + 1
        map_if_large(expect, range(0, sets.n, step), len(sets.items) * len(self._sizes), run)
        return expected

    def of_pairs(self) -> Callable[[Array, Array], Array]:
        """As `of_sets`, for first and second items: a look-up in a table of every two counts."""
        table = (self._chances * self._weights_up_to(2)[2]) @ self._chances.T
        return lambda firsts, seconds: table[self._kinds[firsts], self._kinds[seconds]]

    def _weights_up_to(self, longest: int) -> Array:
        """Row k has the baskets of each size s, scaled so that each holds C(s, k) sets of k."""
        longest = min(longest, _LONGEST)
        if len(self._weights) <= longest:
            modelled = _sets_in_a_basket(self._chances, self._n_items, longest)
            sizes = self._sizes.tolist()
            real = np.array([[float(comb(s, k)) for s in sizes] for k in range(longest + 1)])
            self._weights = self._n_baskets * real / np.maximum(modelled, 1e-300)
        return self._weights


def _fitted(counts: Array, n_items: Array, sizes: Array, n_baskets: Array) -> Array:
    """Scale the items' odds to fit their counts, then the sizes' to fit those, until both fit."""

    def odds(share: Array) -> Array:
        return np.asarray(np.maximum(share, 1e-30) / np.maximum(1 - share, 1e-12))

    # An empty basket and an item in no basket take no part.
    by_size, by_count = n_baskets * (sizes > 0), n_items * (counts > 0)
    by_size, by_count = by_size / max(by_size.sum(), 1), by_count / max(by_count.sum(), 1)
    item_shares = counts / max(n_baskets[sizes > 0].sum(), 1)
    size_shares = sizes / max(n_items[counts > 0].sum(), 1)
    w, z = odds(item_shares), odds(size_shares) / odds(size_shares @ by_size)

    def chances() -> Array:
        return np.asarray((both := np.outer(w, z)) / (1 + both))

    for _ in range(_MOST_ROUNDS):
        modelled = chances() @ by_size
        if (np.abs(modelled - item_shares) <= _TOLERANCE * item_shares + 1e-15).all():
            break
        w = np.clip(w * odds(item_shares) / odds(modelled), 1e-100, 1e100)
        z = np.clip(z * odds(size_shares) / odds(by_count @ chances()), 1e-100, 1e100)
    return np.asarray(chances() * (counts > 0)[:, None])


def _sets_in_a_basket(chances: Array, n_items: Array, longest: int) -> Array:
    """Row k: how many sets of k items the model puts in a basket of each size.

    That is the coefficient of x^k in the product of 1 + p·x over all the items.
    """
    terms = [np.ones_like(chances)]
    for k in range(1, longest + 1):
        terms.append(terms[-1] * chances * (np.maximum(n_items - k + 1, 0) / k)[:, None])
    factors = np.array(terms)
    while (n := factors.shape[1]) > 1:  # multiply the first half by the second
        left, right = factors[:, : n // 2], factors[:, n // 2 : n // 2 * 2]
        products = [(left[: k + 1] * right[k::-1]).sum(axis=0) for k in range(longest + 1)]
        factors = np.concatenate([products, factors[:, n // 2 * 2 :]], axis=1)
    return np.asarray(factors[:, 0])


@kernel_of(lambda sets, _, __, weights, *___: len(sets.items) * weights.shape[1])
def _expect(
    sets: Sets, kinds: Array, chances: Array, weights: Array, start: int, end: int, products: Array,
    expected: Array,
) -> None:  # fmt: skip
    for row in range(start, end):
        size = min(sets.offsets[row + 1] - sets.offsets[row], len(weights) - 1)
        for column in range(len(products)):
            products[column] = weights[size, column]
        for at in range(sets.offsets[row], sets.offsets[row] + size):
            kind = unsigned(kinds[sets.items[at]])
            for column in range(len(products)):
                products[column] *= chances[kind, column]
        total = 0.0
        for column in range(len(products)):
            total += products[column]
        expected[row] = total


class SavedJudge:
    """A `Judge`. With no sizes of baskets, the size lift is 1."""

    def __init__(self, store: Store, run: Run) -> None:
        sizes = store.size_counts
        self._model = None if sizes is None else _Model(store.mined.item_counts, sizes, run)

    def of_rules(self, store: Store, rules: RuleRows, run: Run) -> Judged:
        both, a, c = (store.counts[rows].astype(float) for rows in rules)
        return _judged(both, a, c, store.mined.n_baskets, self._size_lifts(store, rules, run))

    def of_pairs(self, store: Store, items: Array, both: Array, run: Run) -> tuple[Array, Array]:
        counts, n = store.mined.item_counts, store.mined.n_baskets
        a, c = counts[items.T].astype(float)
        size_lift = self._model.of_pairs()(*items.T) * n / (a * c) if self._model else 1
        judged = _judged(both, a, c, n, size_lift)
        return judged.evidence >= evidence_bar(int(np.count_nonzero(counts))), judged.expected

    def _size_lifts(self, store: Store, rules: RuleRows, run: Run) -> Array:
        """The lift that the sizes of the baskets alone would give each rule."""
        if self._model is None:
            return np.ones(rules.n)
        used = np.zeros(store.sets.n, bool)
        for rows in rules:
            used[rows] = True
        # In label order, so that a product is rounded alike whatever found the set.
        sets = by_label(store.sets.take(used), store.mined.labels, run)[0]
        expected = np.zeros(store.sets.n)
        expected[used] = self._model.of_sets(sets, run)
        both, sides = expected[rules.whole], expected[rules.antecedent] * expected[rules.consequent]
        is_known = (store.sizes(rules.whole) <= _LONGEST) & (both > 0) & (sides > 0)
        return np.asarray(
            np.where(is_known, both * store.mined.n_baskets, 1) / np.where(is_known, sides, 1)
        )


def _judged(both: Array, a: Array, c: Array, n: float, size_lift: Array | float) -> Judged:
    expected = a * c / n * np.maximum(size_lift, 1)
    evidence = np.where(both > expected, count_evidence(both, expected), 0)
    return Judged(expected, both * n / (a * c * size_lift), evidence)
