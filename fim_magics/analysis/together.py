"""What is bought with each item, with no threshold.

The score is a confidence in which a basket of s items weighs 1/√(s − 1), so that a few huge orders
do not decide. It is shrunk towards the offer's popularity, which is all that a rare item has.
"""

from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.task import related
from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, transposed
from fim_magics.runtime.compile import Array, inline, kernel_of
from fim_magics.runtime.intrinsics import atomic_load, unsigned
from fim_magics.runtime.run import Run, each

# The popularity counts for as much as this many baskets.
_PRIOR_BASKETS = 20
_OFFERS_POOLED = 50


class Offers(NamedTuple):
    """A row for each asked item, best offer first: its item or -1, its baskets, and its score."""

    items: Array
    counts: Array
    scores: Array


class _Shop(NamedTuple):
    """The weighted baskets, and for each item what a score is made from."""

    baskets: Sets
    weights: Array
    holders: Sets
    totals: Array
    priors: Array
    prior_weight: float
    # The items that may be offered, most popular first; and each one's place there, or -1.
    popular: Array
    places: Array


def offerable(labels: Labels, counts: Array) -> Array:
    """The items that may be offered, commonest first. `not X` is no offer."""
    return labels.commonest_first(np.setdiff1d(np.flatnonzero(counts), [*labels.absences]), counts)


def together(baskets: Baskets, asked: Array, k: int, run: Run) -> Offers:
    sets, labels = baskets.sets, baskets.labels
    run.progress.report("Finding what is bought together")
    run.require(16 * len(sets.items), "the baskets of each item")
    weights = 1 / np.sqrt(np.maximum(sets.sizes() - 1, 1)) * (sets.sizes() > 0)
    totals = np.bincount(sets.items, np.repeat(weights, sets.sizes()), len(labels))
    prior_weight = _PRIOR_BASKETS * weights.sum() / max(np.count_nonzero(weights), 1)
    ranking = Ranking.of(offerable(labels, totals), len(labels))
    holders = run.call(transposed, sets, len(labels))
    priors = prior_weight * totals / max(weights.sum(), 1)
    shop = _Shop(sets, weights, holders, totals, priors, prior_weight, ranking.ids, ranking.ranks)
    shape = len(asked), max(min(k, ranking.n), 1)
    offers = Offers(*(run.zeros(shape, kind, "the offers") for kind in (np.int32, np.int64, float)))
    offers.items[:] = -1

    def work(rows: Array) -> None:
        sums, (counts, met) = np.zeros(len(labels)), np.zeros((2, len(labels) + 1), np.int64)
        _offer(shop, labels.ancestors, asked, rows, sums, counts, met, offers, run.stop)

    shares = [np.arange(first, len(asked), run.jobs) for first in range(run.jobs)]
    each(work, shares, _steps(shop, None, asked), run)
    return offers


def for_basket(
    baskets: Baskets, held: Array, k: int, run: Run
) -> list[tuple[int, int, int, float]]:
    """Offers for several items at once, by their mean score.

    Each is the item, the held item that speaks most for it, the baskets with both, and the score.
    """
    offers = together(baskets, held.astype(np.int64), _OFFERS_POOLED, run)
    rows, places = np.nonzero((offers.counts > 0) & ~np.isin(offers.items, held))
    items, scores = offers.items[rows, places], offers.scores[rows, places]
    means, pooled = np.bincount(items, scores) / len(held), dict[int, tuple[int, int, int, float]]()
    for at in np.argsort(-scores, kind="stable").tolist():
        item, count = int(items[at]), int(offers.counts[rows[at], places[at]])
        pooled.setdefault(item, (item, int(held[rows[at]]), count, float(means[item])))
    return sorted(pooled.values(), key=lambda offer: -offer[3])[:k]


def _steps(shop: _Shop, ancestors: Any, asked: Array, *_: Any) -> int:
    usual_size = np.square(shop.baskets.sizes()).sum() // max(len(shop.baskets.items), 1)
    return int(4 * usual_size * shop.holders.sizes()[asked].sum() + 50 * len(asked))


@kernel_of(_steps)
def _offer(
    shop: _Shop, ancestors: Any, asked: Array, rows: Array, sums: Array, counts: Array, met: Array,
    offers: Offers, stop: Array,
) -> None:  # fmt: skip
    for row in rows:
        item, n_met = asked[row], 0
        for at in range(shop.holders.offsets[item], shop.holders.offsets[item + 1]):
            basket = shop.holders.items[unsigned(at)]
            if atomic_load(stop):
                return
            for entry in range(shop.baskets.offsets[basket], shop.baskets.offsets[basket + 1]):
                other = unsigned(shop.baskets.items[unsigned(entry)])
                met[unsigned(n_met)] = other
                n_met += counts[other] == 0
                counts[other] += 1
                sums[other] += shop.weights[unsigned(basket)]
        for at in range(n_met):
            _consider(shop, ancestors, item, met[at], sums, counts, offers, row)
        # Of the items that it never met, only the most popular can win.
        n_strangers = at = 0
        while at < len(shop.popular) and n_strangers < offers.items.shape[1]:
            if counts[shop.popular[at]] == 0:
                stranger = shop.popular[at] + 0
                n_strangers += _consider(shop, ancestors, item, stranger, sums, counts, offers, row)
            at += 1
        for at in range(n_met):
            sums[met[at]], counts[met[at]] = 0.0, 0


@inline
def _consider(
    shop: _Shop, ancestors: Any, item: int, other: int, sums: Array, counts: Array, offers: Offers,
    row: int,
) -> bool:  # fmt: skip
    """Put an offer in its place among the best, ties by popularity. False if it is never made."""
    if other == item or shop.places[other] < 0 or related(ancestors, item, other):
        return False
    score = (sums[other] + shop.priors[other]) / (shop.totals[item] + shop.prior_weight)
    hole = k = offers.items.shape[1]
    while hole > 0 and score >= offers.scores[row, hole - 1]:
        before = offers.items[row, hole - 1]
        if score == offers.scores[row, hole - 1] and shop.places[before] < shop.places[other]:
            break
        if hole < k:
            offers.items[row, hole], offers.counts[row, hole] = before, offers.counts[row, hole - 1]
            offers.scores[row, hole] = offers.scores[row, hole - 1]
        hole -= 1
    if hole < k:
        offers.items[row, hole], offers.counts[row, hole] = other, counts[other]
        offers.scores[row, hole] = score
    return True
