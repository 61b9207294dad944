"""The counts of a store's sets in each band of basket sizes."""

import numpy as np

from fim_magics.arrays import Array
from fim_magics.runtime.run import Run
from fim_magics.search import count
from fim_magics.store.growth import growing
from fim_magics.store.store import BandCounts, Store

_WHAT = "the counts by basket size"


def counts_by_band(store: Store, rows: Array, run: Run) -> Array:
    """For some distinct rows. Sets of several items cost one pass, and are then remembered."""
    items, is_item = store.item_bands, store.sizes(rows) == 1
    assert items is not None
    counts = run.empty((len(rows), items.shape[1]), np.int32, _WHAT)
    counts[is_item] = items[store.sets.items[store.sets.offsets[rows[is_item]]]]
    if not is_item.all():
        known = learn_bands(store, rows[~is_item], run)
        counts[~is_item] = known.counts[known.places[rows[~is_item]]]
    return counts


def learn_bands(store: Store, rows: Array, run: Run) -> BandCounts:
    """Count those of some distinct rows that have not been counted."""
    with growing(store):
        known, items = bands_so_far(store), store.item_bands
        if len(new := rows[known.places[rows] < 0]):
            assert items is not None
            source = store.origin.data("A measure of chance for these rules")
            run.require(12 * (len(known.counts) + len(new)) * items.shape[1], _WHAT)
            counts = count(source, store.sets.take(new), store.options, run, items.shape[1])
            known.places[new] = len(known.counts) + np.arange(len(new))
            joined = np.concatenate([known.counts.reshape(-1, items.shape[1]), counts])
            store.bands = known = BandCounts(known.places, joined)
        return known


def bands_so_far(store: Store) -> BandCounts:
    """With a place, or -1, for every row."""
    places, counts = store.bands or (np.zeros(0, np.int32), np.zeros((0, 0), np.int32))
    return BandCounts(np.append(places, np.full(store.sets.n - len(places), -1, np.int32)), counts)
