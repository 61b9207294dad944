"""Frequent itemsets as a table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.sets import Patterns, Sets, taken, taken_values
from fim_magics.options import parsers
from fim_magics.options.declarations import Options, Stage
from fim_magics.results.export import frozensets
from fim_magics.results.table import Table
from fim_magics.rules.measures import Measure
from fim_magics.rules.redundancy import generator_mask
from fim_magics.runtime.run import Run
from fim_magics.store.attributes import customers_of
from fim_magics.store.order import Key, label_ranks, natural_order
from fim_magics.store.selection import Selection


class Itemsets(Table):
    """Itemsets with their counts: by count, largest first, then by size, then by labels."""

    _ALL_MEASURES = ("support", "count", "size", "customers")
    _DEFAULT_MEASURES = ("support", "count")
    _STAGES = Stage.ITEMSETS
    _NATURAL_ORDER = ("count", False)

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        # None stands for all that were mined, so that they are never listed or copied.
        self._subset = None if selection.chosen is None else selection.rows
        # Left by `_in_order`: sets whose items are in label order, and each row's place there.
        self._labelled: tuple[Sets, Array] | None = None

    def __len__(self) -> int:
        return self._selection.store.mined.patterns.n if self._subset is None else len(self._subset)

    @property
    def patterns(self) -> Patterns:
        """The item ids and counts as flat arrays, unsorted."""
        mined = self._selection.store.mined.patterns
        return mined if self._subset is None else mined.take(self._subset)

    def closed(self) -> Self:
        """Those with no superset of the same count in the data."""
        return self.filter(closed=True)

    def maximal(self) -> Self:
        """Those with no superset that is frequent in the data, at this result's support."""
        return self.filter(maximal=True)

    def generators(self) -> Self:
        """Those with no subset, the empty one included, of the same count in the data."""
        with Run(self.options) as run:
            return self._take(generator_mask(self._selection.store, self._rows, run))

    @property
    def _rows(self) -> Array:
        return np.arange(len(self)) if self._subset is None else self._subset

    def _take(self, positions: Array | slice) -> Self:
        table = self._for_other_rows()
        table._labelled = self._labelled and (self._labelled[0], self._labelled[1][positions])
        if self._subset is None and isinstance(positions, np.ndarray) and positions.dtype != bool:
            table._subset = positions
        elif self._subset is None and isinstance(positions, slice):
            table._subset = np.arange(*positions.indices(len(self)))
        else:
            table._subset = self._rows[positions]
        return table

    def _in_order(self, ordered: bool, run: Run) -> Self:
        if self.sorted_by != self._NATURAL_ORDER or not parsers.switch(ordered, "ordered"):
            return super()._in_order(ordered, run)
        run.progress.report("Sorting")
        sets, order = natural_order(self.patterns, self.labels, run)
        table = self._take(order)
        table._labelled = sets, order
        return table

    def _filtered(self, options: Options, run: Run) -> Self:
        return self._take(self._matching(self._rows, options, run))

    def _item_columns(self) -> dict[str, Array]:
        return {"itemsets": self._rows}

    def _sets(self, in_label_order: bool, run: Run) -> dict[str, Sets]:
        if self._labelled:
            return {"itemsets": taken(*self._labelled, run)}
        if self._subset is None and not in_label_order:
            return {"itemsets": self.patterns.sets}
        return super()._sets(in_label_order, run)

    def _frozen(self, run: Run) -> dict[str, Array]:
        return {"itemsets": frozensets(self._sets(False, run)["itemsets"], self.labels, run)}

    def _measured(self, measures: Sequence[Measure], run: Run) -> dict[str, Array]:
        store = self._selection.store
        counts = store.mined.patterns.counts
        counts = counts.view() if self._subset is None else taken_values(counts, self._subset, run)
        counts.flags.writeable = self._subset is not None

        def support() -> Array:
            shares = np.empty(len(counts))
            run.map_ranges(
                lambda a, b: np.divide(counts[a:b], self.n_baskets, out=shares[a:b]),
                len(counts),
                is_light=True,
            )
            return shares

        makers: dict[str, Callable[[], Array]] = {
            "support": support,
            "count": lambda: counts,
            "size": lambda: store.sizes(self._rows),
            "customers": lambda: customers_of(store, self._rows, run),
        }
        return {measure.name: makers[measure.name]() for measure in measures}

    def _natural_keys(self, run: Run) -> list[Key]:
        store = self._selection.store
        return [
            lambda at: -store.counts[self._take(at)._rows],
            lambda at: store.sizes(self._take(at)._rows),
            lambda at: label_ranks(store, self._take(at)._rows, run),
        ]

    def _laid_out(self, items: Mapping[str, Any], measures: Mapping[str, Any]) -> dict[str, Any]:
        return {"support": measures["support"], **items, **measures}
