"""Baskets in memory, and what any source of baskets offers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.showable import Showable


class Source(Protocol):
    """Baskets that can be scanned again and again, a chunk at a time.

    Every scan gives the same baskets in the same order, and an item keeps its id throughout.
    """

    @property
    def labels(self) -> Labels:
        """The items met so far; all of them once a scan has finished."""

    @property
    def ancestors(self) -> Array | None:
        """With a taxonomy, a row of ancestor ids for each label (int32, padded with -1)."""

    @property
    def description(self) -> str:
        """How the data was read, as in `groceries.csv · one basket a line, commas`."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What reading dropped or found odd."""

    def estimate(self) -> tuple[int, int]:
        """About how many baskets there are, and items in them all; exact after a whole scan."""

    def scan(self, run: Run) -> Iterator[Sets]:
        """One pass. A streamed chunk's arrays take at most a thirty-second of `run.memory`."""


@dataclass(frozen=True, eq=False, repr=False)
class Baskets(Showable):
    """Baskets in memory. `keys` names each basket, and `customers` holds a code for its buyer."""

    sets: Sets
    labels: Labels
    description: str = ""
    notes: tuple[str, ...] = ()
    keys: pa.Array | None = None
    customers: Array | None = None
    ancestors: Array | None = None

    def __len__(self) -> int:
        return self.sets.n

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets, {self.n_items:,} items>"

    @property
    def n_items(self) -> int:
        return len(self.labels)

    def to_lists(self) -> list[list[Any]]:
        """Each basket as a list of its labels."""
        labels = self.labels.objects.tolist()
        return [[labels[item] for item in basket] for basket in self.sets.to_lists()]

    def estimate(self) -> tuple[int, int]:
        return self.sets.n, len(self.sets.items)

    def scan(self, run: Run) -> Iterator[Sets]:
        yield self.sets
