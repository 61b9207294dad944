"""What itemsets and rules have in common: order, pages, filters and export."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from fim_magics import showable
from fim_magics.arrays import Array
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, taken
from fim_magics.errors import MiningError
from fim_magics.options import parsers
from fim_magics.options.declarations import Options, Stage, flag_of, names_in
from fim_magics.results import export
from fim_magics.results.replacing import FilePath
from fim_magics.rules.filter import lacking, require_measure
from fim_magics.rules.measures import MEASURES, Measure, measure_named
from fim_magics.runtime.run import Run
from fim_magics.store.order import Key, by_label, window
from fim_magics.store.selection import Selection

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MeasureNames = Iterable[str] | str | None
# Measures that are there only if an option asked for them.
_ASKED_FOR = ("customers", "extra_revenue")


class MinedData(showable.Showable):
    """What a result and its tables know of the data and of how it was mined."""

    _selection: Selection

    @property
    def options(self) -> Options:
        return self._selection.options

    @property
    def min_count(self) -> int:
        """The fewest baskets that an itemset had to be in."""
        return self._selection.min_count

    @property
    def n_baskets(self) -> int:
        return self._selection.store.mined.n_baskets

    @property
    def is_table(self) -> bool:
        """Whether the baskets are a table's rows, whose items are a column with its value."""
        return self._selection.store.origin.recipe.is_table

    @property
    def n_items(self) -> int:
        """How many items some basket holds."""
        return int(np.count_nonzero(self.item_counts))

    @property
    def labels(self) -> Labels:
        return self._selection.store.mined.labels

    @property
    def item_counts(self) -> Array:
        """How many baskets hold each item, in the order of `labels`."""
        return self._selection.store.mined.item_counts

    @property
    def _files(self) -> tuple[Path, ...]:
        """The files that were read, which nothing may be saved over."""
        return self._selection.store.origin.recipe.files

    @property
    def description(self) -> str:
        """How the data was read."""
        return self._selection.store.origin.description


class Table(MinedData, ABC):
    """Rows that never change: each method that narrows or sorts returns a new table."""

    _ALL_MEASURES: ClassVar[tuple[str, ...]]
    _DEFAULT_MEASURES: ClassVar[tuple[str, ...]]
    _STAGES: ClassVar[Stage]
    _NATURAL_ORDER: ClassVar[tuple[str, bool]]

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.sorted_by = self._NATURAL_ORDER
        # The column last sorted by, which turning a page must not measure again.
        self._sort_column: dict[str, Array] = {}
        # The page last put in order, which an explorer shows both live and in its still.
        self._last_page: dict[object, Array] = {}

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _take(self, positions: Array | slice) -> Self:
        """The rows at these stored positions, or where this mask is true."""

    @abstractmethod
    def _item_columns(self) -> dict[str, Array]:
        """For each column of items, the store's row for each cell."""

    @abstractmethod
    def _measured(self, measures: Sequence[Measure], run: Run) -> dict[str, Array]: ...

    @abstractmethod
    def _natural_keys(self, run: Run) -> list[Key]: ...

    @abstractmethod
    def _filtered(self, options: Options, run: Run) -> Self: ...

    @property
    def measures(self) -> tuple[str, ...]:
        """The measures that are shown and exported unless others are named."""
        return self._DEFAULT_MEASURES + tuple(m for m in _ASKED_FOR if m in self.available_measures)

    @property
    def available_measures(self) -> tuple[str, ...]:
        return tuple(
            m for m in self._ALL_MEASURES if not lacking(self._selection.store, MEASURES[m])
        )

    def filter(self, **options: object) -> Self:
        """The rows that pass these options, which are named and meant as in `mine`."""
        checked, allowed = Options().updated(options), (*names_in(self._STAGES), "exclude")
        for name in options:
            if name not in allowed:
                raise MiningError(
                    f"{type(self).__name__} cannot be filtered by {flag_of(name)}. "
                    f"filter() takes {', '.join(allowed)}."
                )
        with Run(self.options) as run:
            return self._filtered(checked, run)

    def sort(self, measure: str, ascending: bool = False) -> Self:
        """The same rows by a measure, largest first; ties keep the natural order."""
        table = copy(self)
        table.sorted_by = (
            self._measure(measure).name,
            parsers.switch(ascending, "ascending"),
        )
        return table

    def head(self, n: int = 10) -> Self:
        """The first `n` rows."""
        with Run(self.options) as run:
            return self._between(0, parsers.whole(0)(n, "head()"), run)

    def column(self, measure: str, ordered: bool = True) -> Array:
        """One measure of every row. As in an export, `ordered=False` skips the sort."""
        chosen = self._measure(measure)
        with Run(self.options) as run:
            (values,) = self._in_order(ordered, run)._measured([chosen], run).values()
        values = values.view()
        values.flags.writeable = False
        return values

    def _item_mask(self) -> Array:
        """Which of `labels` occur in some row."""
        return self._distinct_sets()[0].item_counts(len(self.labels)) > 0

    def page(self, start: int, stop: int, measures: MeasureNames = None) -> list[dict[str, Any]]:
        """The rows from `start` up to `stop`: items as tuples of labels, then the measures."""
        chosen = self._measures(self.measures if measures is None else measures)
        start, stop = (parsers.whole(0)(bound, "page()") for bound in (start, stop))
        page = (self.sorted_by, start, min(stop, len(self)))
        with Run(self.options) as run:
            if (positions := self._last_page.get(page)) is None:
                self._last_page.clear()
                positions = self._last_page[page] = self._order(start, stop, run)
            return self._take(positions)._records(chosen, run)

    def _rows_at(self, positions: Array, measures: MeasureNames) -> list[dict[str, Any]]:
        """As `page`, for the rows at some positions of an unordered `column`."""
        with Run(self.options) as run:
            return self._take(positions)._records(self._measures(measures), run)

    def _records(self, chosen: list[Measure], run: Run) -> list[dict[str, Any]]:
        columns: dict[str, list[Any]] = {}
        for name, sets in self._sets(True, run).items():
            labels = self.labels.take(sets.items)
            ends = zip(sets.offsets[:-1].tolist(), sets.offsets[1:].tolist(), strict=True)
            columns[name] = [tuple(labels[first:last]) for first, last in ends]
        columns |= {name: v.tolist() for name, v in self._measured(chosen, run).items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def to_arrow(self, *, measures: MeasureNames = None, ordered: bool = True) -> pa.Table:
        """An Arrow table, items as list columns. `measures` adds columns to the usual ones."""
        chosen = self._with_defaults(measures)
        with Run(self.options) as run:
            table = self._in_order(ordered, run)
            sets = table._sets(ordered, run)
            return table._arrow(
                {name: export.label_lists(s, self.labels) for name, s in sets.items()}, chosen, run
            )

    def to_pandas(
        self, *, measures: MeasureNames = None, ordered: bool = True, dtype_backend: str = "numpy"
    ) -> "pd.DataFrame":
        """A frame with mlxtend's column names and frozensets. `measures` adds columns.

        With `dtype_backend="pyarrow"` it wraps `to_arrow()`, so items are lists and cost no object.
        """
        if parsers.one_of(("numpy", "pyarrow"))(dtype_backend, "dtype_backend") == "pyarrow":
            import pandas as pd

            table = self.to_arrow(measures=measures, ordered=ordered)
            columns = zip(table.column_names, table.columns, strict=True)
            return pd.DataFrame(
                {n: pd.arrays.ArrowExtensionArray(c) for n, c in columns}, copy=False
            )
        chosen = self._with_defaults(measures)
        with Run(self.options) as run:
            return self._in_order(ordered, run)._frame(chosen, run)

    def to_csv(self, path: FilePath, *, measures: MeasureNames = None) -> None:
        """Write every row, in order; with tabs for `.tsv`."""
        chosen = self._with_defaults(measures)
        labels = export.csv_labels(self.labels)

        with Run(self.options) as run:
            # A measure may add to the store, so only one thread measures at a time.
            table, measuring = self._in_order(True, run), threading.Lock()

            def batch(rows: slice) -> pa.Table:
                some = table._take(rows)
                sets, positions = some._distinct_sets()
                cells = export.csv_cells(by_label(sets, self.labels, run)[0], labels)
                columns = {name: cells.take(at) for name, at in positions.items()}
                with measuring:
                    return some._arrow(columns, chosen, run)

            export.write_csv(path, self._files, batch, len(self), run)

    def plot(self, kind: str | None = None) -> "Figure":
        """A matplotlib figure: `items`, `scatter`, `graph`, `matrix` or `thresholds`."""
        return showable.plot(self, kind)

    def _for_other_rows(self) -> Self:
        table = copy(self)
        table._sort_column, table._last_page = {}, {}
        return table

    def _measure(self, name: object) -> Measure:
        measure = measure_named(name)
        if measure.name not in self._ALL_MEASURES:
            raise MiningError(
                f"{measure.name} is a measure of rules. "
                f"Itemsets have {', '.join(self.available_measures)}."
            )
        return require_measure(self._selection.store, measure)

    def _measures(self, names: MeasureNames) -> list[Measure]:
        named = map(self._measure, parsers.several(names, "measures"))
        return list(dict.fromkeys(named))

    def _with_defaults(self, names: MeasureNames) -> list[Measure]:
        more = () if names is None else parsers.several(names, "measures")
        return self._measures([*self.measures, *map(str, more)])

    def _order(self, start: int, stop: int, run: Run) -> Array:
        keys = self._natural_keys(run)
        if self.sorted_by != self._NATURAL_ORDER:
            name, ascending = self.sorted_by
            values = self._sort_column.get(name)
            if values is None:
                values = self._measured([MEASURES[name]], run)[name]
                self._sort_column.clear()
                self._sort_column[name] = values
            values = self._sort_values(values)
            keys.insert(0, lambda at: values[at] if ascending else -values[at])
        run.require(32 * min(stop - start, len(self)), "a sort")
        return window(keys, len(self), start, min(stop, len(self)), run)

    def _sort_values(self, values: Array) -> Array:
        return values

    def _between(self, start: int, stop: int, run: Run) -> Self:
        return self._take(self._order(start, stop, run))

    def _in_order(self, ordered: bool, run: Run) -> Self:
        if not parsers.switch(ordered, "ordered"):
            return self
        run.progress.report("Sorting")
        return self._between(0, len(self), run)

    def _matching(self, rows: Array, options: Options, run: Run) -> Array:
        """Which of these itemsets of the store pass the options that concern itemsets."""
        mask = np.ones(len(rows), bool)
        if options.given(Stage.ITEMSETS):
            mask &= self._selection.matching(options, run)[rows]
        if options.exclude:
            mask &= ~self._selection.holding(self.labels.mask(options.exclude, "--exclude"))[rows]
        if options.top:
            counts = self._selection.store.counts
            ranked = counts[np.unique(rows[mask])]
            if len(ranked) > options.top:
                mask &= counts[rows] >= np.partition(ranked, -options.top)[-options.top]
        return mask

    def _distinct_sets(self) -> tuple[Sets, dict[str, Array]]:
        """Each set that any cell holds, once, and for each column its cells' positions there."""
        sets, columns = self._selection.store.sets, self._item_columns()
        if 64 * len(self) < sets.n:
            used = np.unique(np.concatenate(list(columns.values())))
            return sets.take(used), {k: np.searchsorted(used, rows) for k, rows in columns.items()}
        used = np.zeros(sets.n, bool)
        for rows in columns.values():
            used[rows] = True
        positions = np.cumsum(used) - 1
        return sets.take(used), {name: positions[rows] for name, rows in columns.items()}

    def _sets(self, in_label_order: bool, run: Run) -> dict[str, Sets]:
        sets, columns = self._selection.store.sets, self._item_columns()
        if in_label_order:
            sets, columns = self._distinct_sets()
            sets, _ = by_label(sets, self.labels, run)
        return {name: taken(sets, rows, run) for name, rows in columns.items()}

    def _laid_out(self, items: Mapping[str, Any], measures: Mapping[str, Any]) -> dict[str, Any]:
        return {**items, **measures}

    def _arrow(self, items: Mapping[str, pa.Array], chosen: list[Measure], run: Run) -> pa.Table:
        measured = {name: export.arrow_of(v) for name, v in self._measured(chosen, run).items()}
        columns = self._laid_out(items, measured)
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    def _frozen(self, run: Run) -> dict[str, Array]:
        """Each column of items as frozensets. Equal cells share one."""
        sets, positions = self._distinct_sets()
        made = export.frozensets(sets, self.labels, run)
        return {name: made[at] for name, at in positions.items()}

    def _frame(self, chosen: list[Measure], run: Run) -> "pd.DataFrame":
        import pandas as pd

        items = {k: pd.Series(v, dtype=object, copy=False) for k, v in self._frozen(run).items()}
        measured = {k: np.require(v, None, "W") for k, v in self._measured(chosen, run).items()}
        return pd.DataFrame(self._laid_out(items, measured), copy=False)
