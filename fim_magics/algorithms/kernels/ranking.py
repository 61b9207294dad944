"""The order in which a search takes items: rarest first, which keeps its projections small."""

from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Patterns, Sets


class Ranking(NamedTuple):
    """The items in search order. Kernels know them by rank; a set's lowest is its first item."""

    ids: Array
    # By id; -1 for an item that takes no part.
    ranks: Array
    # Only the ranks below this may be a set's first item: the anchors, where there are any.
    n_first: int

    @classmethod
    def of(cls, ids: Array, n_items: int, anchors: Array | None = None) -> "Ranking":
        """Rank the items in the order given, but with the anchors ahead."""
        n_first = len(ids)
        if anchors is not None:
            n_first = int(anchors[ids].sum())
            ids = ids[np.argsort(~anchors[ids], kind="stable")]
        ranks = np.full(n_items, -1, np.int32)
        ranks[ids] = np.arange(len(ids))
        return cls(ids.astype(np.int32), ranks, n_first)

    @classmethod
    def by_count(cls, counts: Array, min_count: int, anchors: Array | None = None) -> "Ranking":
        ids = np.flatnonzero(counts >= min_count)
        return cls.of(np.sort(counts[ids] << 32 | ids) & 0xFFFFFFFF, len(counts), anchors)

    @classmethod
    def by_label(cls, labels: Labels, ids: Array, anchors: Array | None = None) -> "Ranking":
        return cls.of(ids[labels.order(ids)], len(labels), anchors)

    @property
    def n(self) -> int:
        return len(self.ids)

    def only(self, kept: Array) -> "Ranking":
        """The items of a mask, in the same order."""
        ranking = Ranking.of(self.ids[kept[self.ids]], len(self.ranks))
        return ranking._replace(n_first=int(kept[self.ids[: self.n_first]].sum()))

    def ranked_ancestors(self, ancestors: Array | None) -> Array | None:
        if ancestors is None:
            return None
        rows = ancestors[self.ids]
        return np.ascontiguousarray(np.where(rows >= 0, self.ranks[rows], -1), np.int32)

    def unranked(self, sets: Sets, counts: Array) -> Patterns:
        return Patterns(Sets(sets.offsets, self.ids[sets.items]), counts)
