"""Items that are in just the same baskets. A closed or maximal set holds all of them or none.

So one can stand for the rest during the search, which would otherwise find the set under each.
"""

from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.set_index import scrambled
from fim_magics.algorithms.task import Task
from fim_magics.data.baskets import Baskets, Source
from fim_magics.data.sets import Patterns, Sets, taken, transposed
from fim_magics.runtime.run import Run

# Only very large baskets make enough equal items to matter.
_LARGE_BASKET = 1000


class EqualItems(NamedTuple):
    """The baskets with one item for each group; and for each item, the group that it leads."""

    baskets: Baskets
    groups: Sets

    @classmethod
    def of(cls, source: Source, task: Task, run: Run) -> "EqualItems | None":
        """None if there are none to speak of. The source is in memory."""
        sets, n_items = next(source.scan(run)), len(source.labels)
        if (sets.sizes() >= _LARGE_BASKET).sum() < max(task.support.count(sets.n) // 2, 1):
            return None
        run.require(24 * len(sets.items), "the baskets of each item")
        holders = run.call(transposed, sets, n_items)
        sums = np.append(0, np.cumsum(scrambled(sets.n, 0)[holders.items]))[holders.offsets]
        # An anchor must be the one that stays.
        order = np.argsort(~task.anchors) if task.anchors is not None else np.arange(n_items)
        _, firsts, group = np.unique(np.diff(sums)[order], return_index=True, return_inverse=True)
        leaders = np.empty(n_items, np.int64)
        leaders[order] = order[firsts][group]
        # Equal sums make equal baskets all but certain, and this makes it so.
        if len(firsts) == n_items or not all(map(np.array_equal, holders.take(leaders), holders)):
            return None
        ids = np.arange(n_items)
        fewer = Baskets(sets.recoded(np.where(leaders == ids, ids, -1)), source.labels)
        return cls(fewer, transposed(Sets.of_rows(leaders[:, None]), n_items))

    def restored(self, patterns: Patterns, run: Run) -> Patterns:
        members = taken(self.groups, patterns.sets.items, run)
        return Patterns(
            Sets(members.offsets[patterns.sets.offsets], members.items), patterns.counts
        )
