"""Exports that write an order's own cells once, on its first row, and leave them empty below."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, pairwise

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import Tally
from fim_magics.reading.arrow_text import chained, cleaned, numbers, plain
from fim_magics.reading.cells import differs_from_above
from fim_magics.reading.grids import Columns, Grid
from fim_magics.reading.infer.preview import PREVIEW_ROWS, Column, Preview

_ABOVE = "Filled {{cells}} of {name} from the first row of the same basket."


def heads_its_rows(key: Column) -> bool:
    """Whether a key stands once for each basket, with empty cells below it."""
    n_longer = sum(bool(above) and not cell for above, cell in pairwise(key.cells))
    if not (key.is_unique and key.cells[0] and n_longer >= max(2, len(key.filled) / 10)):
        return False
    # The first rows of a large, shuffled file with missing keys look the same, but for their order.
    ranks = [(0 if key.kind == "text" else len(cell), cell.casefold()) for cell in key.filled]
    rising = sum(above < below for above, below in pairwise(ranks)) / (len(ranks) - 1)
    return len(key.cells) < PREVIEW_ROWS - 30 or not 0.2 < rising < 0.8


def written_once(preview: Preview, key: Column, others: Iterable[Column]) -> list[Column]:
    """Those of these columns, and the key, that only a basket's first row fills."""
    is_heading = heads_its_rows(key)
    follows = [False] + [
        not cell if is_heading else bool(cell) and cell == above
        for above, cell in pairwise(key.cells)
    ]
    firsts = [row for row, pair in enumerate(pairwise(follows)) if pair == (False, True)]

    def n_firsts(column: Column) -> int:
        later = any(compress(column.cells, follows))
        return 0 if later else sum(bool(column.cells[row]) for row in firsts)

    # One such column that most baskets fill shows the export's style; then a rare one counts too.
    found = [column for column in others if column is not key and n_firsts(column)]
    enough = max(2, len(firsts) / 2)
    is_styled = found and any(n_firsts(column) >= enough for column in preview.columns)
    return ([key] if is_heading else []) + (found if is_styled else [])


def filled_down(
    grids: Iterable[tuple[Grid, Tally]],
    key: Column,
    sparse: Sequence[Column],
    wanted: Sequence[int],
) -> Iterator[tuple[Grid, Tally]]:
    """The grids, with the empty cells of the `sparse` columns filled. A basket may span grids."""
    last_row: dict[Column, pa.Array] = {}
    for grid, tally in grids:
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
            tally[_ABOVE.format(name=column.name)] += given.null_count - cells[column].null_count
        last_row = {column: values.take(firsts[-1:]) for column, values in cells.items()}
        yield Columns(arrays, grid.n), tally
