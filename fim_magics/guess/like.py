"""Read a table as an earlier one was read, as far as it has the same columns."""

from collections.abc import Mapping
from typing import Any

from fim_magics.errors import MiningError
from fim_magics.guess.sample import TableSample
from fim_magics.options.declarations import DECLARATIONS
from fim_magics.options.reading import Reading
from fim_magics.reading.preview import Preview
from fim_magics.reading.tables import RowTable

_INHERITED = {
    "long": ("basket", "item", "names", "quantity"),
    "list": ("item", "basket", "id", "item_sep"),
    "table": ("columns", "basket", "id"),
}


def like(earlier: Mapping[str, Any], table: RowTable, reading: Reading) -> Reading:
    """The reading, with the layout and columns of the `earlier` keywords if they fit the table.

    A table of attributes may lack some, such as the one that its rules predict.
    """
    layout, preview = earlier.get("layout"), table.preview
    is_named = TableSample(preview.header, ()).is_named
    if layout not in _INHERITED or reading.layout not in (None, layout):
        return reading
    if is_named != earlier.get("header", is_named):
        return reading
    flags = {}
    for name in filter(earlier.__contains__, _INHERITED[layout]):
        declared, wanted = DECLARATIONS[name], DECLARATIONS[name].write(earlier[name])
        found = [own for own in wanted if name == "item_sep" or _has(preview, own)]
        is_needed = name == "item" or (name == "basket" and layout == "long")
        if (is_needed and found != wanted) or (name == "columns" and not found):
            return reading
        if found:
            flags[name] = tuple(found) if declared.repeats else found[0]
    if reading.item is not None or (reading.columns and layout != "table"):
        flags.pop("names", None)  # they belong to the earlier item
    if reading.basket:
        flags.pop("id", None)
    return reading.completed(layout=layout, **flags)


def _has(preview: Preview, name: object) -> bool:
    try:
        return isinstance(name, str | int) and bool(preview.find_all([name], ""))
    except MiningError:
        return False
