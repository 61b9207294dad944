"""The questions that a result answers from the baskets themselves, whatever its thresholds."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fim_magics.analysis.bought_next import DAYS, bought_next
from fim_magics.analysis.bundles import bundles
from fim_magics.analysis.changes import changes
from fim_magics.analysis.families import families
from fim_magics.analysis.highlights import anything_stands_out, highlights
from fim_magics.analysis.substitutes import substitutes
from fim_magics.analysis.together import together
from fim_magics.chance.judge import expectation_of
from fim_magics.chance.segments import segments_or_months
from fim_magics.errors import MiningError, brief
from fim_magics.options import parsers
from fim_magics.results.findings import (
    bundles_frame,
    changes_frame,
    families_frame,
    next_frame,
    substitutes_frame,
    together_frame,
)
from fim_magics.results.holdout import holdout_frame
from fim_magics.results.rule_list import RuleList
from fim_magics.results.rules import Rules
from fim_magics.results.table import MinedData
from fim_magics.runtime.run import Run

if TYPE_CHECKING:
    import pandas as pd


class Questions(MinedData):
    """The part of `Result` that has the findings."""

    @cached_property
    def highlights(self) -> Rules:
        """The best ten pairs that stand out from chance, whatever the automatic thresholds."""
        with Run(self.options) as run:
            found = highlights(self._selection, self.options, run)
        return Rules(found.selection, found.rules)._weighted_sort(found.by, found.weights)

    @property
    def anything_stands_out(self) -> bool:
        """Whether some pair of items goes together more often than chance explains."""
        with Run(self.options) as run:
            return anything_stands_out(self._selection.store, run)

    def families(self) -> "pd.DataFrame":
        """Groups of items that are bought with each other: a row for each `item` and `family`."""
        with Run(self.options) as run:
            return families_frame(families(self._selection.store, run), self.labels)

    def bundles(self, k: int = 10) -> "pd.DataFrame":
        """Sets of three items or more, each of which stands out given the rest."""
        with Run(self.options) as run:
            found = bundles(self._selection.store, self.options, run)
        return bundles_frame(found[: _how_many(k)], self.labels)

    def changes(self, k: int = 10) -> "pd.DataFrame":
        """Items that sell more or less in one segment of `by`, or else in one month."""
        store = self._selection.store
        with Run(self.options) as run:
            found, segments = changes(store, self.options, run), segments_or_months(store)
        assert segments is not None
        return changes_frame(found, segments.names, self.labels).head(_how_many(k))

    def substitutes(self, k: int = 10) -> "pd.DataFrame":
        """Pairs that the same customers buy, but seldom in one basket."""
        with Run(self.options) as run:
            found = substitutes(self._selection.store, self.options, run)
        return substitutes_frame(found, self.labels).head(_how_many(k))

    def bought_next(self, k: int = 10, *, days: int = DAYS) -> "pd.DataFrame":
        """Items that customers first buy within some `days` after their first of another."""
        days = parsers.whole(1, 36_500)(days, "days")
        with Run(self.options) as run:
            found = bought_next(self._selection.store, days, self.options, run)
        return next_frame(found, self.labels).head(_how_many(k))

    @cached_property
    def rule_list(self) -> RuleList:
        """With `outcome`, a few rules in order that explain it."""
        with Run(self.options) as run:
            return RuleList.of(self._selection.store, self.options, run)

    def together(self, k: int = 5, *, by: str = "confidence") -> "pd.DataFrame":
        """For every item, the `k` best to offer with it. Item constraints apply, and no threshold.

        `by="extra"` ranks by the baskets beyond those that chance would give.
        """
        store, k = self._selection.store, _how_many(k)
        baskets = store.baskets("together()")
        if by not in ("confidence", "extra"):
            raise MiningError(f'together() ranks by "confidence" or "extra", not {brief(by)}.')
        asked = self.labels.commonest_first(np.flatnonzero(self.item_counts), self.item_counts)
        model = expectation_of(store) if by == "extra" else None
        with Run(self.options) as run:
            offers = together(baskets, asked, k, self.options, run, model)
        return together_frame(asked, offers, self.labels)

    def score(self, k: int = 5, holdout: object = "20%") -> "pd.DataFrame":
        """How often best sellers, the rules and `together` hit on the latest baskets.

        Each is made from the earlier baskets alone, and offers `k` items for one that is shown.
        """
        return holdout_frame(self._selection, k, holdout)


def _how_many(k: object) -> int:
    return int(parsers.whole(1)(k, "k"))
