"""What an algorithm is given: the task to do, and a scanner to pass over the baskets with."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from fim_magics.algorithms.trace.recorder import Recorder
from fim_magics.data.baskets import Source
from fim_magics.data.sets import Sets, count_items, summed
from fim_magics.errors import LimitError, MiningError
from fim_magics.options.declarations import Options
from fim_magics.options.thresholds import Amount
from fim_magics.runtime.compile import Array, inline
from fim_magics.runtime.run import Run

Kind = Literal["all", "closed", "maximal"]
ANY_SIZE = 2**30
# With no more items than this, each choice that is free is made as a textbook would make it.
FEW_ITEMS = 26
_BYTES_AN_ITEMSET = 64


@dataclass(frozen=True)
class Task:
    """Find the frequent itemsets. Only the depth-first algorithms heed `kind` and `min_size`."""

    support: Amount
    limit: int
    kind: Kind = "all"
    min_size: int = 1
    max_size: int = ANY_SIZE
    # A mask over items; every set found holds one of them.
    anchors: Array | None = None
    # No set holds an item together with one of these, its ancestors.
    ancestors: Array | None = None
    options: Options = field(default_factory=Options)
    recorder: Recorder = field(default_factory=Recorder)
    is_part: bool = False
    # The most sets to hold on the way to fewer closed or maximal ones.
    room: int = 2**31
    # Whether the findings are wanted as a trie, to be counted in other baskets.
    as_trie: bool = False

    def local(self, min_count: int, limit: int, *, as_trie: bool = False) -> "Task":
        """The same search within a part of the baskets, off the record."""
        local = replace(self, support=Amount(min_count), limit=limit, recorder=Recorder())
        return replace(local, is_part=True, as_trie=as_trie)


class TooManyItemsets(LimitError):
    """A search passed its task's limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.limit = limit

    def __str__(self) -> str:
        return f"There are more than {self.limit:,} itemsets."


def room_for_itemsets(run: Run) -> int:
    """How many itemsets that are only a step on the way may be held."""
    return min(max(run.free, 0) // _BYTES_AN_ITEMSET, 2**31 - 1)


@inline
def related(ancestors: Any, first: int, second: int) -> bool:
    """Whether one item is the other's ancestor. Never, when `ancestors` is None."""
    if ancestors is not None:
        for level in range(ancestors.shape[1]):
            if ancestors[first, level] == second or ancestors[second, level] == first:
                return True
    return False


_MOST_BASKETS = 2**31 - 1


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
        # How many baskets have each size. In memory, that is left until it is needed.
        self.size_counts: Array | None = None
        self.last_chunk = Sets.of_lists([])

    @property
    def n_items(self) -> int:
        return len(self.source.labels)

    def scan(self, purpose: str) -> Iterator[Sets]:
        self.passes += 1
        phase = f"Pass {self.passes}: {purpose}"
        expected = max(self.source.estimate()[0], 1)
        seen, counts, sizes = 0, np.zeros(0, np.int64), list[Array]()
        self.run.progress.report(phase)
        for chunk in self.source.scan(self.run):
            if not self.counted:
                counts = self._count_items(chunk, counts)
                sizes = [summed([*sizes, chunk.size_counts()])] if self.streamed else []
            seen += chunk.n
            self.last_chunk = chunk
            yield chunk
            self.run.progress.report(phase, seen / expected)
        if not self.counted:
            self.size_counts = sizes[0] if sizes else None
            self.settle(seen, np.append(counts, np.zeros(self.n_items - len(counts), np.int64)))

    def settle(self, n_baskets: int, item_counts: Array) -> None:
        if not n_baskets:
            raise MiningError("No basket is left to mine. Raise --max-basket, or check the data.")
        if n_baskets > _MOST_BASKETS:
            raise MiningError(
                f"There are {n_baskets:,} baskets, and counts go up to {_MOST_BASKETS:,}. "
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
