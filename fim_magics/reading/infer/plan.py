"""How a table is to be read, and what the options settle of that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading.attributes import segment_column
from fim_magics.reading.infer.preview import Column, Preview


@dataclass(frozen=True)
class Plan:
    """How a table's rows become baskets.

    `items` are the columns that hold items; with `ragged`, so is any cell past the last one.

    `key` names a row's basket. With `by_key`, rows that share it are one basket; with
    `in_runs`, such rows stand together in the preview.
    """

    layout: str
    items: tuple[Column, ...]
    key: tuple[Column, ...] = ()
    by_key: bool = False
    ragged: bool = False
    in_runs: bool = False
    inner_sep: str = ","
    notes: tuple[str, ...] = ()
    # The column of names, where the items are codes.
    name: Column | None = None


class Reading(NamedTuple):
    """A plan, and the points that each piece of evidence gives it."""

    plan: Plan
    evidence: Mapping[str, float]
    # False where other data of another layout could look just the same.
    is_provable: bool = True
    # Whether its keywords must spell out more, to tell it from a rival with the same ones.
    is_spelled_out: bool = False
    # A test that the rows must pass, where they list what a basket lacks as well.
    where: str = ""

    @property
    def score(self) -> float:
        return sum(self.evidence.values())


def as_ranges(columns: Sequence[Column]) -> list[str]:
    """Columns as `--columns` takes them, neighbours as `first:last`."""
    runs: list[list[Column]] = []
    for column in columns:
        if runs and runs[-1][-1].index + 1 == column.index:
            runs[-1].append(column)
        else:
            runs.append([column])
    return [
        name
        for run in runs
        for name in (
            [f"{run[0].name}:{run[-1].name}"]
            if len(run) > 2 and not set(run[0].name + run[-1].name) & set(":,")
            else [column.name for column in run]
        )
    ]


@dataclass(frozen=True)
class ColumnChoices:
    """What the options settle. `pool` holds the columns that are left to give items."""

    preview: Preview
    key: list[Column]
    item: Column | None
    pool: list[Column]
    picked: bool
    open_ended: bool
    name: Column | None
    options: Options

    @cached_property
    def used(self) -> list[Column]:
        return [column for column in self.pool if column.filled]


def attribute_columns(preview: Preview, options: Options) -> dict[str, Column]:
    """The columns that give each basket one value, by their options."""
    columns = {}
    if options.customer is not None:
        columns["customer"] = preview.find(options.customer, "--customer")
    if options.by is not None:
        columns["by"] = segment_column(preview, options.by)
    return columns


def choices_of(preview: Preview, options: Options) -> ColumnChoices:
    key = preview.find_all(options.basket, "--basket")
    item = None if options.item is None else preview.find(options.item, "--item")
    picked = preview.find_all(options.columns, "--columns")
    if item and picked:
        raise MiningError("--item and --columns both choose the items. Remove one.")
    if item in key:
        raise MiningError(f"--basket and --item both name {options.item!r}. Change one.")
    taken = [*key, *attribute_columns(preview, options).values()]
    name = None
    if isinstance(options.names, str) and preview.has(options.names):
        taken.append(name := preview.find(options.names, "--names"))
    pool = [
        column
        for column in picked or preview.columns
        if column not in taken and (column.filled or column.heading or not preview.header)
    ]
    if not pool and not item:
        raise MiningError("No column is left to hold the items. Check --basket and --columns.")
    open_ended = not picked or str(options.columns[-1]).strip().endswith(":")
    return ColumnChoices(preview, key, item, pool, bool(picked), open_ended, name, options)
