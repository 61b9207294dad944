"""What is bought with each item, with no threshold.

The score is a confidence in which a basket of s items weighs 1/√(s − 1), so that a few huge orders
do not decide. It is shrunk towards the offer's popularity, in baskets that hold something
else too. An item that was bought with the shown one comes before any that never was.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.task import related
from fim_magics.analysis.asked import real_items
from fim_magics.arrays import Array
from fim_magics.chance.expectation import Expectation, expected_of
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import inline, kernel_of
from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import Sets
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run, map_if_large

# The popularity counts for as much as this many baskets.
_PRIOR_BASKETS = 20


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
    # With the weight of the imaginary baskets.
    totals: Array
    priors: Array
    # The items that may be offered, most popular first; and each one's place there, or -1.
    popular: Array
    places: Array


def offerable(labels: Labels, counts: Array, allowed: Array) -> Array:
    """The items that may be offered, commonest first. `not X` is no offer."""
    ids = np.flatnonzero((counts > 0) & allowed & real_items(labels))
    return labels.commonest_first(ids, counts)


def constraints(labels: Labels, options: Options) -> list[tuple[Array, Array]]:
    """Masks of some items to be shown, each with a mask of what may be offered for them."""
    shown, offered, named = NamedItems.of(labels, options)[:3]
    if not options.contains:
        return [(shown, offered)]
    if named.sum() == 1:  # it is shown, or else it is the offer
        return [(shown & named, offered), (shown & ~named, offered & named)]
    return [(shown & named, offered & named)] if named.sum() == 2 else []


def together(
    baskets: Baskets,
    asked: Array,
    k: int,
    options: Options,
    run: Run,
    model: Expectation | None = None,
) -> Offers:
    """Within the item constraints. With a `model`, the score is the baskets above chance."""
    sets, labels, sizes = baskets.sets, baskets.labels, baskets.sets.sizes()
    run.progress.report("Finding what is bought together")
    run.require(16 * len(sets.items), "the baskets of each item")
    weights = 1 / np.sqrt(np.maximum(sizes - 1, 1)) * (sizes > 0)
    in_company = weights * (sizes > 1)
    totals, popularity = (
        np.bincount(sets.items, np.repeat(own, sizes), len(labels)) for own in (weights, in_company)
    )
    prior_weight = _PRIOR_BASKETS * in_company.sum() / max(np.count_nonzero(in_company), 1)
    priors = prior_weight * popularity / max(in_company.sum(), 1)
    holders = baskets.holders
    bands, items = (model.bands, model.items()) if model else (None, None)
    shape = len(asked), max(min(k, len(labels)), 1)
    offers = Offers(*(run.zeros(shape, kind, "the offers") for kind in (np.int32, np.int64, float)))
    offers.items[:] = -1

    def work(shop: _Shop, rows: Array) -> None:
        sums, (counts, met) = np.zeros(len(labels)), np.zeros((2, len(labels) + 1), np.int64)
        scratch = sums, counts, met
        _offer(shop, labels.ancestors, asked, rows, bands, items, *scratch, offers, run.stop)

    for shown, allowed in constraints(labels, options):
        ranking = Ranking.of(offerable(labels, popularity, allowed), len(labels))
        shop = _Shop(
            sets, weights, holders, totals + prior_weight, priors, ranking.ids, ranking.ranks
        )
        rows = np.flatnonzero(shown[asked])
        shares = [rows[first :: run.jobs].copy() for first in range(run.jobs)]
        map_if_large(partial(work, shop), shares, _steps(shop, None, asked), run)
    return offers


def _steps(shop: _Shop, ancestors: Any, asked: Array, *_: Any) -> int:
    usual_size = np.square(shop.baskets.sizes()).sum() // max(len(shop.baskets.items), 1)
    return int(4 * usual_size * shop.holders.sizes()[asked].sum() + 50 * len(asked))


@kernel_of(_steps)
def _offer(
    shop: _Shop, ancestors: Any, asked: Array, rows: Array, bands: Any, items: Any, sums: Array,
    counts: Array, met: Array, offers: Offers, stop: Array,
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
        n_offers = 0
        for at in range(n_met):
            other = met[at]
            if _may_offer(shop, ancestors, item, other):
                score = (sums[other] + shop.priors[other]) / shop.totals[item]
                if bands is not None:
                    score = counts[other] - expected_of(bands, items, item, other)
                if score > 0:
                    _insert(shop, other, counts[other], score, offers, row)
                    n_offers += 1
        # Any places left go to the most popular of the items that it never met.
        at = 0
        while bands is None and at < len(shop.popular) and n_offers < offers.items.shape[1]:
            other = shop.popular[at] + 0
            if counts[other] == 0 and _may_offer(shop, ancestors, item, other):
                offers.items[row, n_offers] = other
                offers.scores[row, n_offers] = shop.priors[other] / shop.totals[item]
                n_offers += 1
            at += 1
        for at in range(n_met):
            sums[met[at]], counts[met[at]] = 0.0, 0


@inline
def _may_offer(shop: _Shop, ancestors: Any, item: int, other: int) -> bool:
    return other != item and shop.places[other] >= 0 and not related(ancestors, item, other)


@inline
def _insert(shop: _Shop, other: int, count: int, score: float, offers: Offers, row: int) -> None:
    """Put an offer in its place among the best, ties by popularity."""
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
        offers.items[row, hole], offers.counts[row, hole] = other, count
        offers.scores[row, hole] = score
