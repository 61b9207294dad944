"""How well some ways to recommend do on baskets that they have not seen.

A shopper shows one item of a basket, and gets k offers. It is a hit if the basket holds any.
Every item takes its turn, and every basket of two items or more weighs the same.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fim_magics.algorithms.task import related
from fim_magics.analysis.together import offerable
from fim_magics.data.baskets import Baskets
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError
from fim_magics.runtime.compile import Array, kernel_of
from fim_magics.runtime.run import Run

BEST_SELLERS = "best sellers"
# A lead counts if it is at least this many standard errors.
_SURE = 2


def split(baskets: Baskets, n_held_out: int) -> tuple[Baskets, Sets]:
    """The earlier baskets; and those of the last ones that can be scored, without absences."""
    sets, labels, cut = baskets.sets, baskets.labels, len(baskets) - n_held_out
    if cut < 1:
        raise MiningError("holdout leaves no basket to learn from. Lower it.")
    ids = np.arange(len(labels))
    later = sets.between(cut, sets.n).recoded(np.where(np.isin(ids, [*labels.absences]), -1, ids))
    if not (later.sizes() > 1).any():
        raise MiningError(
            "No basket in the holdout has two items, so none can be scored. Raise it."
        )
    attributes = baskets.attributes and baskets.attributes.slice(0, cut)
    earlier = replace(baskets, sets=sets.between(0, cut), keys=None, attributes=attributes)
    return earlier, later.take(later.sizes() > 1)


def best_sellers(baskets: Baskets, k: int) -> Array:
    """For each item, the `k` commonest others."""
    labels = baskets.labels
    top = np.append(offerable(labels, baskets.item_counts)[: k + 1], -1).astype(np.int32)
    width = min(k, len(top) - 1)
    offers: Array = np.tile(top[:width], (len(labels), 1))
    for place, item in enumerate(top[:width]):
        offers[item] = np.delete(top, place)[:width]
    return offers


def scored(
    offers: Mapping[str, Array], later: Sets, ancestors: Any, run: Run
) -> list[dict[str, Any]]:
    """A row for each way, whose `offers` has a row of items or -1 for each item shown."""
    hits, rows = {}, []
    for method, own in offers.items():
        hits[method], marks = np.zeros(later.n), np.full(len(own) + 1, -1)
        run.call(_hit_rates, later, own, ancestors, marks, hits[method])
        is_covered = np.asarray((own >= 0).any(axis=1))
        coverage = (later.hits(is_covered) / later.sizes()).mean()
        rows.append({"method": method, "hit_rate": hits[method].mean(), "coverage": coverage})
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


@kernel_of(lambda later, offers, *_: len(later.items) * offers.shape[1])
def _hit_rates(later: Sets, offers: Array, ancestors: Any, marks: Array, rates: Array) -> None:
    for basket in range(len(rates)):
        start, end = later.offsets[basket], later.offsets[basket + 1]
        for at in range(start, end):
            marks[later.items[at]] = basket
        for at in range(start, end):
            shown, is_hit = later.items[at], False
            for place in range(offers.shape[1]):
                offer = offers[shown, place]
                is_hit |= marks[offer] == basket and not related(ancestors, shown, offer)
            rates[basket] += is_hit / (end - start)
