"""The outcome of one search."""

from dataclasses import dataclass

from fim_magics.algorithms.patterns import Patterns
from fim_magics.algorithms.trace import Trace
from fim_magics.labels import Labels
from fim_magics.runtime.compile import Array


@dataclass(frozen=True, eq=False)
class Mined:
    """The itemsets that the options ask for, and how they were found."""

    patterns: Patterns
    labels: Labels
    item_counts: Array
    n_baskets: int
    min_count: int
    # Every non-empty subset of an itemset here is here too, so rules need no more counting.
    has_subsets: bool
    # Every frequent superset is here too, so closed and maximal can be judged without the data.
    has_supersets: bool
    algorithm: str
    passes: int
    exact: bool
    counters: dict[str, int]
    trace: Trace | None
