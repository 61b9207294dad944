"""Changes: items that sell more or less in a segment than in other baskets of like size."""

from math import log
from typing import NamedTuple

import numpy as np

from fim_magics.analysis.asked import label_places, real_items
from fim_magics.arrays import Array
from fim_magics.chance.judge import ALPHA, LEAST_COUNT, evidence
from fim_magics.chance.segments import NO_SEGMENT, Segments, segments_or_months
from fim_magics.data.bands import band_of, items_by_band
from fim_magics.data.baskets import Baskets
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import Sets, grouped, transposed
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run
from fim_magics.store.attributes import customers_by_basket
from fim_magics.store.store import Store

_LEAST_CHANGE, _RISE_FAVOURED = 1 / 5, 1.5


class Changes(NamedTuple):
    """For each item, the segment in which it differs most surely."""

    items: Array
    segments: Array
    counts: Array
    expected: Array
    evidence: Array

    def take(self, rows: Array) -> "Changes":
        return Changes(*(column[rows] for column in self))


def changes(store: Store, options: Options, run: Run) -> Changes:
    """The surest first. With item constraints, those of the items that they name."""
    baskets, segments = store.baskets("changes()"), segments_or_months(store)
    if segments is None:
        raise MiningError("changes() needs a date or segments. Give --date COLUMN or --by COLUMN.")
    found = store.derived.get("changes", lambda: run.call(_changes, baskets, segments, run))
    named = NamedItems.of(baskets.labels, options).either
    return found.take(named[found.items]) if named.any() else found


def _changes(baskets: Baskets, segments: Segments, run: Run) -> Changes:
    run.require(8 * baskets.sets.nbytes, "the items' counts in each segment")
    ids = np.flatnonzero((baskets.item_counts >= LEAST_COUNT) & real_items(baskets.labels))
    new_ids = np.full(len(baskets.labels), -1)
    new_ids[ids] = np.arange(len(ids))
    n_segments = len(segments.names) - (segments.names[-1] == NO_SEGMENT)
    known = np.flatnonzero(segments.of_basket < n_segments)
    sets, bands = baskets.sets.take(known).recoded(new_ids), band_of(baskets.sets.sizes()[known])
    of_basket, n_by_band = segments.of_basket[known], np.bincount(bands, minlength=1)
    totals = items_by_band(sets, len(ids), bands=bands)
    customers = None
    if baskets.attribute("customer") is not None:
        customers = customers_by_basket(baskets, known) * n_segments + of_basket
    usual = _repetition(sets, customers, len(ids))

    best = Changes(ids, *np.zeros((2, len(ids)), np.int64), *np.zeros((2, len(ids))))
    bar, best_news = log(max(len(ids) * n_segments, 1) / ALPHA), np.zeros(len(ids))
    for segment, rows in grouped(of_basket):
        if run.stop[0]:
            break
        run.progress.report("Looking for changes", segment / n_segments)
        own, n_own = sets.take(rows), np.bincount(bands[rows], minlength=len(n_by_band))
        inside = items_by_band(own, len(ids), np.zeros_like(totals), bands[rows])
        counts, expected = inside.sum(axis=1), usual_counts(inside, totals, n_own, n_by_band)
        pooled = totals @ (n_own / np.maximum(n_by_band, 1))
        sure = _two_sided(counts, totals.sum(axis=1), len(rows), len(known), pooled, run)
        of_rows = None if customers is None else customers[rows]
        sure /= np.maximum(usual, _repetition(own, of_rows, len(ids)))
        sure *= abs(counts - expected) >= _LEAST_CHANGE * expected
        if 2 * len(rows) > len(known):  # it is the usual itself, so others rise where it falls
            sure *= counts > expected
        # A rise in one segment is a fall in the others, and the rise is the better news to tell.
        news = sure * (sure >= bar) * np.where(counts > expected, _RISE_FAVOURED, 1)
        is_better, best_news = news > best_news, np.maximum(news, best_news)
        for column, values in zip(best[1:], (segment, counts, expected, sure), strict=True):
            np.copyto(column, np.asarray(values), where=is_better)
    best = best.take(best_news > 0)
    return best.take(np.lexsort((label_places(baskets.labels, best.items), -best.evidence)))


def usual_counts(inside: Array, totals: Array, n_own: Array, n: Array) -> Array:
    """What a segment's baskets would hold at the others' rate. The last axis is the band of sizes.

    A band that no other segment has says nothing, and so expects what it has.
    """
    at_their_rate = (totals - inside) * (n_own / np.maximum(n - n_own, 1))
    return np.asarray(np.where(n > n_own, at_their_rate, inside).sum(axis=-1))


def _two_sided(
    counts: Array, totals: Array, n_own: int, n: int, expected: Array, run: Run
) -> Array:
    """The evidence for a rise in the segment, or else for one in all the others."""
    rose = counts > expected
    sizes = np.where(rose, n_own, n - n_own)
    counts, expected = (np.where(rose, own, totals - own) for own in (counts, expected))
    return evidence(counts, totals, sizes, n, expected, run)


def _repetition(sets: Sets, customers: Array | None, n_items: int) -> Array:
    """For each item, Σk² / Σk over each customer's k baskets with it."""
    if customers is None or not len(sets.items):
        return np.ones(n_items)
    order = np.argsort(customers, kind="stable")
    holders = transposed(sets.take(order), n_items)
    items, buyers = np.repeat(np.arange(n_items), holders.sizes()), customers[order][holders.items]
    starts = np.flatnonzero(np.diff(buyers, prepend=-1) | np.diff(items, prepend=-1))
    squares = np.bincount(items[starts], np.diff(starts, append=len(items)) ** 2, n_items)
    return np.asarray(np.maximum(squares / np.maximum(holders.sizes(), 1), 1))
