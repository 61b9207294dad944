"""What each clue is worth, and a proposal for a table that has some of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fim_magics.guess.sample import Sampled

# A proposal is taken unasked if it has this score, and leads the next by this much.
ENOUGH, LEAD = 5.0, 2.0
# One that trails by more is not offered.
PLAUSIBLE = 8.0

# The points at full strength. tests/guess/test_clues.py has a table that each one decides.
WEIGHTS = {
    # A row for each item: the key
    "the key is headed as a basket": 4,
    "the key is headed as a person or an id": 2,
    "the key is headed as something else": -5,
    "the key is an id": 2,
    "the key is an item too": -8,
    "a basket's rows lie together": 4,
    "the rows are sorted by item": 4,
    "other columns are constant in a basket": 2,
    "a price is constant in a basket": -2,
    "the baskets are few": -6,
    "the baskets have one item each": -9,
    "a finer id lies within the key": -5,
    # A row for each item: the item
    "the item is headed as one": 4,
    "the item is headed as something else": -4,
    "the items are words": 1,
    "the items recur": 2.5,
    "the items are the finest": 2,
    "an item comes twice in a basket": -6,
    "the item numbers the rows": -6,
    "the item is an amount": -4,
    "the item is often missing": -3,
    # A basket a line
    "nothing heads the lines": 5,
    "the lines differ in length": 3,
    "the columns share their values": 4,
    "the items are spread over alike columns": 16,
    "a line repeats a value": -6,
    "the columns differ in kind": -5,
    "each line's first cell is met only there": 2,
    # A list in a cell
    "one column holds the baskets": 7,
    "the cells are lists": 7,
    "the lists are headed as items": 3,
    # A column for each item
    "alike columns hold marks or counts": 12,
    "they are mostly blank": 6,
    "the alike columns stand side by side": 3,
    # A table of attributes
    "the columns are attributes": 8,
}

Strengths = Mapping[str, float]


def score_of(clues: Strengths) -> float:
    return sum(WEIGHTS[name] * strength for name, strength in clues.items())


def between(value: float, low: float, high: float) -> float:
    """A strength: 0 up to `low`, and 1 from `high` on."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


@dataclass(frozen=True)
class Proposal:
    """One way to read a table. `clues` has each clue's strength, from 0 to 1."""

    layout: str
    items: Sequence[Sampled]
    clues: Strengths
    # False where data of another layout could look just the same, so that the user is asked.
    is_provable: bool = True
    # The columns whose values make a basket, and the column of the items' names.
    key: Sequence[Sampled] = ()
    name: Sampled | None = None
    # Further flags: those that an offer states, and those that follow from it.
    stated: Mapping[str, Any] = field(default_factory=dict)
    implied: Mapping[str, Any] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return score_of(self.clues)
