"""Side tables, such as names and taxonomies: a file or a frame, read whole as text."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from fim_magics.data.labels import Folding, folded_label, tidy
from fim_magics.errors import MiningError, brief, some
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import texts_of
from fim_magics.reading.blocks import Ready
from fim_magics.reading.files import find_files, is_path
from fim_magics.reading.formats.frames import comes_from
from fim_magics.reading.formats.registry import open_file
from fim_magics.reading.infer.doubts import Doubt
from fim_magics.reading.infer.preview import Column, Preview
from fim_magics.reading.objects import object_table
from fim_magics.reading.tables import RowTable, Wanted
from fim_magics.reading.values import cell_text
from fim_magics.runtime.run import Run

Key = Callable[[Any], str]


def key_maker(folding: Folding) -> Key:
    """Items are looked up by their text, so that the id 7 finds "7"."""

    def key(value: Any) -> str:
        if type(value) is int or (type(value) is str and value.isdecimal()):
            return str(value)
        return folded_label(tidy(cell_text(value)), folding)

    return key


def mapping_or_table(source: Any, flag: str, run: Run) -> "Mapping[Any, Any] | SideTable":
    if isinstance(source, Mapping) or comes_from(source, "pandas", "Series"):
        return dict(source.items())
    return SideTable(source, flag, run)


class SideTable:
    """A table that describes items, with all its cells as text."""

    def __init__(self, source: Any, flag: str, run: Run) -> None:
        self.flag = flag
        table = _table(source, flag, run)
        self._header = table.preview.header
        indices = tuple(range(len(table.preview.columns)))
        wanted = Wanted(indices, wide=True, ragged=not self._header)
        self._cells: list[list[str]] = [[] for _ in indices]
        for block in table.blocks(1 << 20, wanted) if indices else ():
            grid, _ = table.grid(block, wanted)
            for index, cells in enumerate(self._cells):
                cells += texts_of(grid.column(index))
            run.require(100 * len(indices) * len(self._cells[0]), f"the table of {flag}")
        if len(indices) < 2 or not self._cells[0]:
            raise MiningError(
                f"{flag} needs a table of two columns or more, and some rows. Check it."
            )

    def keyed(
        self, items: Collection[str], key: Key, column: object = None
    ) -> tuple[Column, Preview]:
        """The `column`, or else the one with most of these items; and the whole table."""
        header, cells = self._header, self._cells
        if column is not None:
            named = Preview(header, (), whole_columns=cells)
            return named.find(column, "--name-columns"), named
        # The cells are clean already, so only their case can set them apart from their keys.
        lowered = {item.casefold() for item in items}
        shares = [len(lowered.intersection(map(str.casefold, set(own)))) for own in cells]
        at = shares.index(max(shares))
        if header and at < len(header) and key(header[at]) in items:
            cells = [[name, *own] for name, own in zip(header, cells, strict=False)]
            header = None
        elif not max(shares) and items:
            raise MiningError(
                f"No column of the table given to {self.flag} holds any of the items, such as "
                f"{some(sorted(items))}. Check that it is the right table."
            )
        elif not header and key(cells[at][0]) not in items:
            # As a row it would describe no item, so nothing is lost if it is no header either.
            header, cells = [own[0] for own in cells], [own[1:] for own in cells]
        preview = Preview(header, (), whole_columns=cells)
        return preview.columns[at], preview


def _table(source: Any, flag: str, run: Run) -> RowTable:
    if not is_path(source):
        if table := object_table(source, isinstance(source, list | tuple)):
            return table
        raise MiningError(f"{flag} takes a dict, a frame or a file, not {brief(source)}.")
    files = find_files(source)
    # Asking for columns keeps a file of `id: name` from being read as baskets.
    try:
        data = open_file(files[0], Options(layout="long"), run).data
    except Doubt as doubt:  # its readings are options for the baskets, not for this table
        raise MiningError(f"{doubt} Give {flag} a file of just that table.") from None
    if len(files) > 1 or isinstance(data, Ready):
        raise MiningError(f"{flag} takes one file that holds a table, not {brief(source)}.")
    return data
