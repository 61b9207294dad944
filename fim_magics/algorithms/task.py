"""What an algorithm is asked to find, and within which limits."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fim_magics.algorithms.trace.recorder import Recorder
from fim_magics.arrays import INT32_MAX, UNLIMITED, Array
from fim_magics.compiler.kernels import inline
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options
from fim_magics.options.thresholds import Amount
from fim_magics.runtime.run import Run

Kind = Literal["all", "closed", "maximal"]
ANY_SIZE = 2**30
# With no more items than this, each choice that is free is made as a textbook would make it.
FEW_ITEMS = 26
# So few baskets are an exercise. Its steps are shown in full, and it opens on its plain tables.
EXERCISE_BASKETS = 50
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
    room: int = UNLIMITED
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
    return min(max(run.free, 0) // _BYTES_AN_ITEMSET, INT32_MAX)


@inline
def related(ancestors: Any, first: int, second: int) -> bool:
    """Whether one item is the other's ancestor. Never, when `ancestors` is None."""
    if ancestors is not None:
        for level in range(ancestors.shape[1]):
            if ancestors[first, level] == second or ancestors[second, level] == first:
                return True
    return False
