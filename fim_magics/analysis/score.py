"""How well some ways to recommend do on baskets that they have not seen.

A shopper shows one item of a basket, and gets k offers. It is a hit if the basket holds any.
Every item takes its turn, and every basket of two items or more weighs the same.
By chance, the offers hit as often as they do in another basket of that size.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fim_magics.algorithms.task import related
from fim_magics.analysis.asked import are_related
from fim_magics.analysis.together import constraints, offerable
from fim_magics.arrays import Array
from fim_magics.compiler.kernels import kernel_of
from fim_magics.data.baskets import Baskets
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import whole
from fim_magics.runtime.run import Run

BEST_SELLERS = "best sellers"
# A lead counts if it is at least this many standard errors.
_SURE = 2


def split(baskets: Baskets, n_held_out: int) -> tuple[Baskets, Sets]:
    """The earlier baskets; and those of the latest ones that can be scored, without absences."""
    labels, cut, order = baskets.labels, len(baskets) - n_held_out, _by_date(baskets)
    sets = baskets.sets.take(order)
    if cut < 1:
        raise MiningError("holdout leaves no basket to learn from. Lower it.")
    ids = np.arange(len(labels))
    later = sets.between(cut, sets.n).recoded(np.where(np.isin(ids, [*labels.absences]), -1, ids))
    if not (later.sizes() > 1).any():
        raise MiningError(
            "No basket in the holdout has two items, so none can be scored. Raise it."
        )
    attributes = baskets.attributes and baskets.attributes.take(order[:cut])
    earlier = replace(baskets, sets=sets.between(0, cut), keys=None, attributes=attributes)
    return earlier, later.take(later.sizes() > 1)


def _by_date(baskets: Baskets) -> Array:
    """Baskets with no date come first, and ties keep the order of the rows."""
    if (dates := baskets.attribute("date")) is None:
        return np.arange(len(baskets))
    return np.asarray(pc.array_sort_indices(whole(dates), null_placement="at_start"), np.int64)


def best_sellers(baskets: Baskets, k: int, options: Options) -> Array:
    """For each item, the `k` commonest unrelated ones that the item constraints allow."""
    labels = baskets.labels
    offers = np.full((len(labels), min(k, len(labels))), -1, np.int32)
    for shown, allowed in constraints(labels, options):
        wanting, n_offers = np.flatnonzero(shown), np.zeros(len(labels), np.int64)
        for offer in offerable(labels, baskets.item_counts, allowed):
            is_kin = (wanting == offer) | are_related(labels, wanting, np.full(len(wanting), offer))
            takers = wanting[~is_kin]
            offers[takers, n_offers[takers]] = offer
            n_offers[takers] += 1
            if not len(wanting := wanting[n_offers[wanting] < offers.shape[1]]):
                break
    return offers


def scored(
    offers: Mapping[str, Array], later: Sets, ancestors: Any, run: Run
) -> list[dict[str, Any]]:
    """A row for each way, whose `offers` has a row of items or -1 for each item shown."""
    hits, rows, strangers = {}, [], _of_like_size(later)
    for method, own in offers.items():
        hits[method], by_chance = np.zeros((2, later.n))
        for tried, rates in ((np.arange(later.n), hits[method]), (strangers, by_chance)):
            run.call(_hit_rates, later, tried, own, ancestors, np.full(len(own) + 1, -1), rates)
        is_covered = np.asarray((own >= 0).any(axis=1))
        coverage = (later.hits(is_covered) / later.sizes()).mean()
        rate = hits[method].mean()
        shares = {"hit_rate": rate, "above_chance": rate - by_chance.mean(), "coverage": coverage}
        rows.append({"method": method, **shares})
    for row in rows:
        lead = hits[row["method"]] - hits[BEST_SELLERS]
        is_sure = abs(lead.mean()) * np.sqrt(later.n - 1) > _SURE * lead.std()
        standing = (
            ("beats" if lead.mean() > 0 else "loses to") if is_sure else "does no better than"
        )
        row["verdict"] = f"{standing} the best sellers"
    is_beaten = any(row["verdict"].startswith("beats") for row in rows)
    rows[0]["verdict"] = "the baseline" if is_beaten else "nothing beats the best sellers"
    return rows


def _of_like_size(baskets: Sets) -> Array:
    """For each basket another of about its size. It is no neighbour, who may be the same buyer."""
    order = np.lexsort((np.random.default_rng(0).permutation(baskets.n), baskets.sizes()))
    others = np.empty(baskets.n, np.int64)
    others[order] = np.append(order[1:], order[-2:][0])
    return others


@kernel_of(lambda later, _, offers, *__: len(later.items) * offers.shape[1])
def _hit_rates(
    later: Sets, tried: Array, offers: Array, ancestors: Any, marks: Array, rates: Array
) -> None:
    """Seek each basket's offers in the one `tried`, where the shown item takes another's place."""
    for basket in range(len(rates)):
        start, end = later.offsets[basket], later.offsets[basket + 1]
        first, last = later.offsets[tried[basket]], later.offsets[tried[basket] + 1]
        for at in range(first, last):
            marks[later.items[at]] = basket
        for at in range(start, end):
            shown, is_hit = later.items[at], False
            replaced = later.items[first + (at - start) % (last - first)]
            for place in range(offers.shape[1]):
                offer = offers[shown, place]
                is_there = marks[offer] == basket and offer != replaced
                is_hit |= is_there and not related(ancestors, shown, offer)
            rates[basket] += is_hit / (end - start)
