"""Baskets in memory, what any source of baskets offers, and the record of how they were made."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, transposed
from fim_magics.options.declarations import Options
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
    def recipe(self) -> "Recipe": ...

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


# A sentence with a plural noun in braces, such as {rows}, and how many of those there were.
NoteCounts = Counter[str]
# Changes some baskets, whether they are all the data or a chunk of it, and counts what it drops.
Step = Callable[["Baskets", NoteCounts], "Baskets"]


class Operation(ABC):
    """One change to baskets, with all that it learnt from the mined data. See `transform`."""

    # The options that ask for it.
    options: ClassVar[tuple[str, ...]]

    def fitted(self, data: Any) -> "Operation":
        """This operation, checked against the `DataSoFar` that it will now change."""
        return self

    @abstractmethod
    def step(self, labels: Labels) -> Step:
        """The change, for baskets with these labels. They need not be those that were mined."""


@dataclass(frozen=True)
class Recipe:
    """How some baskets were read and transformed. Other baskets can be given the same."""

    options: Options = field(default_factory=Options)
    operations: tuple[Operation, ...] = ()
    # Whether the rows came as plain Python lists, which elsewhere would be taken for baskets.
    from_lists: bool = False
    # The user's files that went into them, which nothing may overwrite. These are not saved.
    files: tuple[Path, ...] = ()
    # The keywords that read a source in just this way, with what was guessed spelled out.
    reading: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_table(self) -> bool:
        """Whether the baskets are records, whose items are a column with its value."""
        return self.reading.get("layout") == "table"


class Lines(NamedTuple):
    """The rows of an order table: each one's items, its money and its basket's key."""

    sets: Sets
    values: Array
    keys: pa.Array
    # How often each row counts, until it has been repeated so often.
    weights: Array | None = None

    def take(self, rows: Array) -> "Lines":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        weights = None if self.weights is None else self.weights[rows]
        return Lines(self.sets.take(rows), self.values[rows], self.keys.take(rows), weights)

    def repeated(self) -> "Lines":
        rows = np.repeat(np.arange(self.sets.n), 1 if self.weights is None else self.weights)
        return self._replace(weights=None).take(rows)

    def medians(self, n_items: int) -> Array:
        """For each item; 0 if it is on no line."""
        import pandas as pd

        values = pd.Series(np.repeat(self.values, self.sets.sizes()))
        medians = values.groupby(self.sets.items).median()
        return np.array(medians.reindex(range(n_items), fill_value=0.0))


@dataclass(frozen=True, eq=False, repr=False)
class Baskets(Showable):
    """Baskets in memory."""

    sets: Sets
    labels: Labels
    description: str = ""
    notes: tuple[str, ...] = ()
    # What the data calls each basket.
    keys: pa.Array | None = None
    # A row for each basket, and a column for each option that keeps one, such as `customer`.
    attributes: pa.Table | None = None
    recipe: Recipe = field(default_factory=Recipe)
    lines: Lines | None = None
    # The attributes that no option asked for. They serve only the findings.
    guessed_roles: frozenset[str] = frozenset()
    # For `--outcome`, a table's rows before their numbers were cut into intervals.
    uncut: "Baskets | None" = None

    def __len__(self) -> int:
        return self.sets.n

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets, {self.n_items:,} items>"

    @property
    def n_items(self) -> int:
        """How many items some basket holds."""
        return int(np.count_nonzero(self.item_counts))

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords that read other data in the same way, with no guess about its baskets."""
        return dict(self.recipe.reading)

    @property
    def is_table(self) -> bool:
        return self.recipe.is_table

    @cached_property
    def item_counts(self) -> Array:
        return self.sets.item_counts(len(self.labels))

    @cached_property
    def holders(self) -> Sets:
        """For each item, the positions of its baskets."""
        return transposed(self.sets, len(self.labels))

    def attribute(self, name: str) -> pa.ChunkedArray | None:
        table = self.attributes
        return table[name] if table is not None and name in table.column_names else None

    def is_given(self, attribute: str) -> bool:
        """Whether the baskets have an attribute because an option asked for it."""
        return self.attribute(attribute) is not None and attribute not in self.guessed_roles

    def to_lists(self) -> list[list[Any]]:
        """Each basket as a list of its labels."""
        labels = self.labels.objects.tolist()
        return [[labels[item] for item in basket] for basket in self.sets.to_lists()]

    def estimate(self) -> tuple[int, int]:
        return self.sets.n, len(self.sets.items)

    def scan(self, run: Run) -> Iterator[Sets]:
        yield self.sets
