"""Find a support by trial searches: the automatic one, that of `--top`, or one that fits."""

from dataclasses import replace
from math import isqrt

import numpy as np

from fim_magics.arrays import UNLIMITED, Array
from fim_magics.data.baskets import Baskets
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options, Stage, names_in
from fim_magics.options.thresholds import Amount
from fim_magics.search.searcher import Searcher

_AUTOMATIC_ITEMSETS = 1000
_LEAST_AUTOMATIC_COUNT = 2
_OVERSHOOT = 32


def automatic_count(searcher: Searcher, options: Options) -> int:
    """The count that gives nearest to 1,000 itemsets of two or more items."""
    n_itemsets = _AUTOMATIC_ITEMSETS
    least = max(options.min_size, min(2, options.max_size or 2))
    trials = _Trials(searcher, replace(options, min_size=least), n_itemsets)
    count, counts = trials.descend(_LEAST_AUTOMATIC_COUNT)
    if len(counts) < n_itemsets:
        # If no count lies between no itemset and too many, take too many: its error advises.
        return count if len(counts) or count == _LEAST_AUTOMATIC_COUNT else count - 1
    cut = cut_count(counts, n_itemsets)
    above, within = (counts > cut).sum(), (counts >= cut).sum()
    return cut + 1 if above * within > n_itemsets**2 else cut


def top_count(searcher: Searcher, options: Options, k: int, floor: int) -> int:
    """The count of the k-th most frequent itemset, or the floor if there are fewer."""
    trials = _Trials(searcher, options, k)
    while True:
        count, counts = trials.descend(floor)
        if len(counts) >= k:
            return cut_count(counts, k)
        if count == floor:
            return floor
        # The next count down has many ties, and the answer needs them all.
        if trials.cap >= UNLIMITED:
            raise trials.last_error
        trials.cap = min(trials.cap * _OVERSHOOT, UNLIMITED)
        trials.start = count - 1


def count_within(searcher: Searcher, options: Options, n_itemsets: int) -> tuple[int, int]:
    """A count that gives at most this many itemsets, and how many it gives."""
    count, counts = _Trials(searcher, options, n_itemsets + 1, overshoot=4).descend(1)
    if len(counts) > n_itemsets:
        count = cut_count(counts, n_itemsets + 1) + 1
    return count, int((counts >= count).sum())


def cut_count(counts: Array, k: int) -> int:
    return int(np.partition(counts, len(counts) - k)[len(counts) - k])


def first_chunk(searcher: Searcher) -> Baskets:
    """Some of a file's baskets, to estimate from."""
    chunk = next(searcher.source.scan(searcher.run))
    return Baskets(chunk, searcher.source.labels)


class _Trials:
    """Trial searches. Each gives up past `cap` itemsets, so that too low a count costs little."""

    def __init__(
        self, searcher: Searcher, options: Options, n_itemsets: int, overshoot: int = _OVERSHOOT
    ):
        self._searcher, self._wanted = searcher, n_itemsets
        plain = options.without(*names_in(Stage.METHOD))
        # The number of maximal sets can fall as the count does. That of closed sets bounds it.
        condensed = options.closed or options.maximal
        self._options = replace(plain, support=None, closed=condensed, maximal=False)
        self.cap = min(overshoot * n_itemsets + 4096, UNLIMITED)
        self.start = self._first_guess()
        self.last_error = LimitError()

    def descend(self, floor: int) -> tuple[int, Array]:
        """A count and its itemsets' counts: enough of them, or else all that can be had."""
        too_low, too_high = floor - 1, max(self._searcher.whole.n_baskets + 1, floor)
        count, best = max(min(self.start, too_high - 1), floor), np.zeros(0, np.int64)
        while too_low + 1 < too_high:
            counts = self._counts_at(count)
            if counts is None:
                too_low, count = count, (count + too_high) // 2
                count = min(count, 4 * too_low)
                continue
            if len(counts) >= self._wanted:
                return count, counts
            too_high, best = count, counts
            # Itemsets multiply at least as the square of 1 / count, and far faster when dense.
            shrink = max(0.9 * ((len(counts) + 1) / self._wanted) ** 0.5, 0.25)
            lowest = floor if too_low < floor else (too_low + count) // 2
            count = max(min(int(count * shrink), count - 1), lowest)
        return too_high, best

    def _counts_at(self, count: int) -> Array | None:
        options = replace(self._options, limit=self.cap)
        try:
            return self._searcher.find(Amount(count), options, room=8 * self.cap).patterns.counts
        except LimitError as error:
            self.last_error = error
            return None

    def _first_guess(self) -> int:
        searcher = self._searcher
        scanner = searcher.count_items()
        if searcher.streamed and not searcher.cluster:
            part = first_chunk(searcher)
            local, _ = count_within(
                Searcher(part, self._options, searcher.run), self._options, 2 * self._wanted
            )
            return int(local * scanner.n_baskets / max(len(part), 1))
        counts = np.sort(scanner.item_counts)[::-1][: 2 * isqrt(self._wanted)]
        if not len(counts):
            return 1
        # The first suits sparse data, in which items attract each other; the second, dense data.
        by_chance = _share_if_independent(counts / scanner.n_baskets, min(self._wanted, 5000))
        return max(int(counts[-1]) // 4, int(by_chance * scanner.n_baskets))


def _share_if_independent(shares: Array, k: int) -> float:
    """The support of the k-th most frequent set, if items with these supports were independent."""
    best = np.ones(1)
    for share in shares[:200].tolist():
        best = np.sort(np.concatenate([best, best * share]))[-k - 1 :]
    return float(best[0])
