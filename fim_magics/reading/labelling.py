"""The steps that settle the labels, once all the data has been seen: bins, case and names."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fim_magics.data.baskets import Baskets
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.files import find_files
from fim_magics.reading.formats.frames import comes_from
from fim_magics.reading.notes import Tally
from fim_magics.reading.reader import Reader
from fim_magics.reading.side_tables import SideTable, key_maker
from fim_magics.reading.steps import Census, Recoding, Transform
from fim_magics.runtime.run import Run
from fim_magics.transform.bins import Cut, binned, column_cuts
from fim_magics.transform.names import commonest_names, given_names, merged_spellings, renamed


class Labelling:
    """Checks its options when it is made, so that a mistake is met before the data is read."""

    def __init__(self, dataset: Dataset, options: Options, run: Run) -> None:
        self._ignore_case = options.ignore_case
        readers = dataset.readers
        self._cuts: dict[str, Cut] = {}
        self._columns: list[str] = []
        tables = [reader for reader in readers if reader.plan.layout == "table"]
        if options.bins is not None and not tables:
            raise MiningError("--bins has a meaning only for the layout table. Remove it.")
        for reader in tables:
            self._cuts |= column_cuts(options.bins, reader.table.preview, reader.plan.items)
            self._columns += [column.name for column in reader.plan.items]
        names: Any = options.names
        self._names_in_data = isinstance(names, str) and any(
            r.table.preview.has(names) for r in readers
        )
        self._names: Mapping[Any, Any] | SideTable | None = dataset.names or None
        if isinstance(names, Mapping) or comes_from(names, "pandas", "Series"):
            self._names = dict(names.items())
        elif names is not None and not self._names_in_data:
            if isinstance(names, str) and readers and "." not in names:
                _check_is_file(names, readers[0])
            self._names = SideTable(names, "--names", run)

    @property
    def is_needed(self) -> bool:
        return (
            bool(self._cuts or self._ignore_case or self._names_in_data) or self._names is not None
        )

    def __call__(self, template: Baskets, census: Census) -> list[Transform]:
        steps: list[Transform] = []
        counts = census.counts

        def add(step: Recoding) -> None:
            nonlocal template, counts
            steps.append(step)
            template = step(template, Tally())
            counts = np.bincount(np.asarray(step.targets), counts, template.n_items)

        if self._cuts:
            add(binned(template, counts, self._cuts, self._columns))
        if self._ignore_case:
            add(merged_spellings(template, counts))
        key = key_maker(self._ignore_case)
        if self._names_in_data:
            add(renamed(template, commonest_names(census.names.items(), key), self._ignore_case))
        elif self._names is not None:
            add(
                renamed(template, given_names(self._names, template.labels, key), self._ignore_case)
            )
        return steps


def _check_is_file(name: str, reader: Reader) -> None:
    """A name with no suffix that is no file is a mistyped column, and gets that error."""
    try:
        find_files(name)
    except MiningError:
        reader.table.preview.find(name, "--names")
