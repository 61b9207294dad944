"""Exports that write an order's own cells once, on its first row, and leave them empty below."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import NoteCounts
from fim_magics.reading.arrow_text import chained, cleaned, numbers, plain
from fim_magics.reading.cells import differs_from_above
from fim_magics.reading.grids import Columns, Grid
from fim_magics.reading.preview import Column

_ABOVE = "Filled {{cells}} of {name} from the first row of the same basket."


def filled_down(
    grids: Iterable[tuple[Grid, NoteCounts]],
    key: Column,
    sparse: Sequence[Column],
    wanted: Sequence[int],
) -> Iterator[tuple[Grid, NoteCounts]]:
    """The grids, with the empty cells of the `sparse` columns filled. A basket may span grids."""
    last_row: dict[Column, pa.Array] = {}
    for grid, noted in grids:
        arrays = {index: grid.column(index) for index in wanted}
        cells = {}
        for column in (key, *sparse):
            own = cleaned(plain(arrays[column.index]), ids=column is key)
            cells[column] = chained([last_row.get(column, pa.nulls(1, own.type)), own])
        starts = numbers(cells[key].is_valid())
        if key not in sparse:
            starts = np.append(True, differs_from_above(cells[key]))
        rows = np.arange(len(starts))
        firsts = np.maximum.accumulate(np.where(starts, rows, 0))
        for column in sparse:
            given = cells[column]
            cells[column] = given.take(np.where(numbers(given.is_valid()), rows, firsts))
            arrays[column.index] = cells[column][1:]
            noted[_ABOVE.format(name=column.name)] += given.null_count - cells[column].null_count
        last_row = {column: values.take(firsts[-1:]) for column, values in cells.items()}
        yield Columns(arrays, grid.n), noted
