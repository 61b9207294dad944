"""Count many small lots of sets by band, where a pass over the baskets for each would be slow."""

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.bands import band_of
from fim_magics.data.baskets import Baskets
from fim_magics.data.sets import grouped
from fim_magics.runtime.run import Run

_WORDS_AT_ONCE = 1 << 16


class BandBits:
    """Each item's baskets as bits, made on first use. Each band starts on a new word."""

    def __init__(self, baskets: Baskets) -> None:
        self._holders, self._places = baskets.holders, np.empty(len(baskets), np.int64)
        self._bands, self._starts, self._n_words = list[int](), list[int](), 0
        for band, rows in grouped(band_of(baskets.sets.sizes())):
            self._places[rows] = 64 * self._n_words + np.arange(len(rows))
            self._bands.append(band)
            self._starts.append(self._n_words)
            self._n_words += -(-len(rows) // 64)
        self._bits: dict[int, Array] = {}

    def count(self, sets: Array, run: Run) -> Array:
        """For sets as the rows of a matrix, a column for each band."""
        items, places = np.unique(sets, return_inverse=True)
        run.require(8 * self._n_words * (len(self._bits) + 2 * len(items)), "the items' baskets")
        bits, places = np.array([*map(self._of, items.tolist())]), places.reshape(sets.shape)
        counts = np.zeros((len(sets), self._bands[-1] + 1), np.int32)
        step = _WORDS_AT_ONCE // self._n_words + 1
        for start in range(0, len(sets), step):
            first, *others = places[start : start + step].T
            common = bits[first]
            for column in others:
                common &= bits[column]
            sums = np.add.reduceat(np.bitwise_count(common), self._starts, axis=1, dtype=np.int32)
            counts[start : start + step, self._bands] = sums
        return counts

    def _of(self, item: int) -> Array:
        if item not in self._bits:
            mask = np.zeros(64 * self._n_words, bool)
            mask[self._places[self._holders.row(item)]] = True
            self._bits[item] = np.packbits(mask).view(np.uint64)
        return self._bits[item]
