"""A reading, with its names looked up among one table's columns."""

from dataclasses import dataclass

from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import flag_of
from fim_magics.options.reading import Reading
from fim_magics.reading.dates import PERIODS, period_of
from fim_magics.reading.preview import Column, Preview


@dataclass(frozen=True)
class Plan:
    """Which columns do what.

    `key` names a row's basket; with `by_key`, rows that share it are one basket. With `ragged`, any
    cell past the last of the `items` holds one too. `attributes` give each basket one value, by
    their options. `name` has the names, where the items are codes.
    """

    layout: str
    items: tuple[Column, ...]
    key: tuple[Column, ...]
    by_key: bool
    ragged: bool
    attributes: dict[str, Column]
    name: Column | None

    @classmethod
    def of(cls, preview: Preview, reading: Reading) -> "Plan":
        """Where the reading has no layout, the plan has the plainest that its columns allow."""
        key = preview.find_all(reading.basket, "--basket")
        if reading.id is not None:
            key = [preview.find(reading.id, "--id")]
        item = None if reading.item is None else preview.find(reading.item, "--item")
        picked = preview.find_all(reading.columns, "--columns")
        name = None
        if isinstance(reading.names, str) and preview.has(reading.names):
            name = preview.find(reading.names, "--names")
        layout = reading.layout or (
            "long" if name or (item and key) else "list" if item else "lines"
        )
        if item and picked:
            raise MiningError("--item and --columns both choose the items. Remove one.")
        if item in key:
            raise MiningError(f"--basket and --item both name {reading.item!r}. Change one.")
        if name and layout != "long":
            raise MiningError("--names can name a column only in the layout long. Give a file.")
        if item and layout not in ("long", "list"):
            raise MiningError(f"--item has no meaning for the layout {layout}. Use --columns.")
        attributes = _attribute_columns(preview, reading)
        taken = {*key, name, *(c for role, c in attributes.items() if role not in reading.guessed)}
        items = [item] if item else [c for c in picked or preview.columns if c not in taken]
        if not items:
            raise MiningError("No column is left to hold the items. Check --basket and --columns.")
        is_open = not picked or str(reading.columns[-1]).strip().endswith(":")
        ragged = layout == "lines" and is_open
        return cls(layout, tuple(items), tuple(key), bool(reading.basket), ragged, attributes, name)


def _attribute_columns(preview: Preview, reading: Reading) -> dict[str, Column]:
    columns = {
        role: preview.find(name, flag_of(role))
        for role in ("weight", "customer", "date")
        if (name := getattr(reading, role)) is not None and name is not False
    }
    if (by := reading.by) is not None:
        column, colon, period = str(by).rpartition(":")
        if colon and not preview.has(by) and preview.has(column) and not period_of(by)[1]:
            raise MiningError(f"--by has no period {brief(period)}. Use {', '.join(PERIODS)}.")
        columns["by"] = preview.find(period_of(by)[0], "--by")
    return columns
