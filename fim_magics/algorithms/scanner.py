"""An algorithm's passes over the baskets, whether they are in memory or in a file."""

from collections.abc import Iterator

import numpy as np

from fim_magics.arrays import INT32_MAX, Array
from fim_magics.data.bands import items_by_band
from fim_magics.data.baskets import Source
from fim_magics.data.sets import Sets, count_items, summed
from fim_magics.errors import MiningError
from fim_magics.runtime.run import Run


class Scanner:
    """An algorithm's passes over a source. After the first, `n_baskets` and `item_counts` hold."""

    def __init__(self, source: Source, run: Run, streamed: bool) -> None:
        self.source = source
        self.run = run
        self.streamed = streamed
        self.passes = 0
        self.counted = False
        self.n_baskets = 0
        self.item_counts: Array = np.zeros(0, np.int64)
        # How many baskets have each size, and `items_by_band`. In memory, these wait until needed.
        self.size_counts: Array | None = None
        self.item_bands: Array | None = None
        self.last_chunk = Sets.of_lists([])

    @property
    def n_items(self) -> int:
        return len(self.source.labels)

    def scan(self, purpose: str) -> Iterator[Sets]:
        self.passes += 1
        phase = f"Pass {self.passes}: {purpose}"
        expected = max(self.source.estimate()[0], 1)
        seen, counts = 0, np.zeros(0, np.int64)
        sizes, bands = np.zeros(1, np.int64), np.zeros((0, 1), np.int32)
        self.run.progress.report(phase)
        for chunk in self.source.scan(self.run):
            if not self.counted:
                counts = self._count_items(chunk, counts)
            if self.streamed and not self.counted:
                sizes = summed([sizes, chunk.size_counts()])
                bands = items_by_band(chunk, self.n_items, bands)
            seen += chunk.n
            self.last_chunk = chunk
            yield chunk
            self.run.progress.report(phase, seen / expected)
        if not self.counted:
            if self.streamed:
                self.size_counts = sizes
                self.item_bands = items_by_band(Sets.of_lists([]), self.n_items, bands)
            self.settle(seen, np.append(counts, np.zeros(self.n_items - len(counts), np.int64)))

    def settle(self, n_baskets: int, item_counts: Array) -> None:
        if not n_baskets:
            raise MiningError("No basket is left to mine. Raise --max-basket, or check the data.")
        if n_baskets > INT32_MAX:
            raise MiningError(
                f"There are {n_baskets:,} baskets, and counts go up to {INT32_MAX:,}. "
                "Mine a part of them."
            )
        self.n_baskets, self.item_counts, self.counted = n_baskets, item_counts, True

    def count_items(self) -> None:
        """A pass that does nothing else. A file is not read again for what is known."""
        if not (self.counted and self.streamed):
            for _ in self.scan("counting items"):
                pass

    def whole(self, purpose: str) -> Sets:
        """A pass that keeps every basket."""
        chunks, held = [], 0
        for chunk in self.scan(purpose):
            chunks.append(chunk)
            held += chunk.nbytes
            if self.streamed:
                self.run.require(2 * held, "all the baskets")
        return Sets.joined(chunks)

    def _count_items(self, chunk: Sets, before: Array) -> Array:
        counts = count_items(chunk, self.n_items, self.run)
        counts[: len(before)] += before
        return counts
