"""Side tables, such as names and taxonomies: a file or a frame, read whole as text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.data.labels import Folding, folded_label, tidy
from fim_magics.errors import MiningError, brief, some
from fim_magics.guess.doubts import Doubt
from fim_magics.guess.opening import opened_table
from fim_magics.guess.sample import TableSample
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import Words, as_list, as_text, chained, is_text
from fim_magics.reading.blocks import Ready
from fim_magics.reading.files import find_files, is_path
from fim_magics.reading.formats.frames import comes_from
from fim_magics.reading.formats.probe import Probe
from fim_magics.reading.objects import object_table
from fim_magics.reading.tables import RowTable, Wanted
from fim_magics.reading.values import cell_text
from fim_magics.reading.word_search import caseless
from fim_magics.runtime.run import Run

Key = Callable[[Any], str]
_ITEMS_SOUGHT, _CELLS_JUDGED = 5000, 400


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


def keys_of(words: Words, folding: Folding) -> pa.Array:
    """The keys of many clean words. Only those that need it become Python objects."""
    if not isinstance(words, list) and (pa.types.is_integer(words.type) or is_text(words)):
        texts = words.cast(pa.string())
        if folding == "none" or pc.all(pc.ascii_is_decimal(texts)).as_py():
            return texts
    return pa.array(list(map(key_maker(folding), as_list(words))), pa.string())


class Keyed(NamedTuple):
    """A side table's columns of clean text, and which of them is the one that holds the items."""

    header: Sequence[str] | None
    columns: list[pa.Array]
    at: int

    def whole(self) -> TableSample:
        return TableSample(self.header, (), whole_columns=list(map(as_list, self.columns)))

    def preview(self) -> TableSample:
        """The first cells of each column that are not empty."""
        filled = (own.filter(pc.not_equal(own, ""))[:_CELLS_JUDGED] for own in self.columns)
        return TableSample(self.header, (), whole_columns=list(map(as_list, filled)))


class SideTable:
    """A table that describes items, with all its cells as text."""

    def __init__(self, source: Any, flag: str, run: Run) -> None:
        self.flag = flag
        table = _table(source, flag, run)
        self._header = table.preview.header
        indices = tuple(range(len(table.preview.columns)))
        wanted = Wanted(indices, wide=True, ragged=not self._header)
        blocks, n_rows = [], 0
        for block in table.blocks(1 << 20, wanted) if indices else ():
            grid, _ = table.grid(block, wanted)
            blocks.append([as_text(grid.column(index)) for index in indices])
            run.require(100 * len(indices) * (n_rows := n_rows + grid.n), f"the table of {flag}")
        if len(indices) < 2 or not n_rows:
            raise MiningError(
                f"{flag} needs a table of two columns or more, and some rows. Check it."
            )
        self._columns = list(map(pa.concat_arrays, zip(*blocks, strict=True)))

    def keyed(self, items: pa.Array, folding: Folding, column: object = None) -> Keyed:
        """Keyed by the `column`, or else by the one that holds most of these items' keys."""
        header, columns, key = self._header, self._columns, key_maker(folding)
        if column is not None:
            named = Keyed(header, columns, 0)
            return named._replace(at=named.preview().find(column, "--name-columns").index)
        # The cells are clean already, so only their case can set them apart from their keys.
        sought = caseless(items[:: len(items) // _ITEMS_SOUGHT + 1])
        shares = [_n_found(sought, own) for own in columns]
        shares = shares if any(shares) else [_n_found(caseless(items), own) for own in columns]
        at = shares.index(max(shares))
        if header and at < len(header) and items.index(key(header[at])).as_py() >= 0:
            rows = zip(header, columns, strict=False)
            return Keyed(None, [chained([pa.array([name]), own]) for name, own in rows], at)
        if not any(shares) and len(items):
            raise MiningError(
                f"No column of the table given to {self.flag} holds any of the items, such as "
                f"{some(sorted(as_list(items)))}. Check that it is the right table."
            )
        if not header and items.index(key(columns[at][0].as_py())).as_py() < 0:
            # The first row names no mined item, so it is safe to take as the header.
            return Keyed([own[0].as_py() for own in columns], [own[1:] for own in columns], at)
        return Keyed(header, columns, at)


def _n_found(sought: pa.Array, column: pa.Array) -> int:
    return len(pc.unique(pc.index_in(caseless(column), sought).drop_null()))


def _table(source: Any, flag: str, run: Run) -> RowTable:
    if not is_path(source):
        if table := object_table(source, isinstance(source, list | tuple)):
            return table
        raise MiningError(f"{flag} takes a dict, a frame or a file, not {brief(source)}.")
    files = find_files(source)
    # Asking for columns keeps a file of `id: name` from being read as baskets.
    try:
        data = opened_table(Probe(files[0], None, run), Reading(layout="long"))[0].data
    except Doubt as doubt:  # its readings are options for the baskets, not for this table
        raise MiningError(f"{doubt} Give {flag} a file of just that table.") from None
    if len(files) > 1 or isinstance(data, Ready):
        raise MiningError(f"{flag} takes one file that holds a table, not {brief(source)}.")
    return data
