"""What the options settle about a table, and which columns that leaves."""

from dataclasses import dataclass

from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading import evidence
from fim_magics.reading.sample import (
    Column,
    Sample,
)


@dataclass(frozen=True)
class Choices:
    """What the options settle. `pool` holds the columns that are left to give items."""

    sample: Sample
    key: list[Column]
    item: Column | None
    pool: list[Column]
    picked: bool
    open_ended: bool
    layout: str | None

    @property
    def used(self) -> list[Column]:
        return [column for column in self.pool if column.filled]

    def ids_and_rest(self) -> tuple[list[Column], list[Column]]:
        """The columns that name, date or total a row, unless the user picked them; and the rest."""
        pool = self.pool
        aside = [
            c
            for c in pool
            if evidence.is_row_id(c, pool) or c.kind == "date" or evidence.is_row_total(c, pool)
        ]
        aside = [] if self.picked else aside
        return aside, [column for column in self.pool if column not in aside]


def choices_of(sample: Sample, options: Options) -> Choices:
    key = sample.find_all(options.basket, "--basket")
    item = None if options.item is None else sample.find(options.item, "--item")
    picked = sample.find_all(options.columns, "--columns")
    if item and picked:
        raise MiningError("--item and --columns both choose the items. Remove one.")
    if item in key:
        raise MiningError(f"--basket and --item both name {options.item!r}. Change one.")
    taken = list(key)
    if options.customer is not None:
        taken.append(sample.find(options.customer, "--customer"))
    if isinstance(options.names, str) and sample.has(options.names):
        taken.append(sample.find(options.names, "--names"))
    pool = [
        column
        for column in picked or sample.columns
        if column not in taken and (column.filled or column.heading or not sample.header)
    ]
    if not pool and not item:
        raise MiningError("No column is left to hold the items. Check --basket and --columns.")
    open_ended = not picked or str(options.columns[-1]).strip().endswith(":")
    return Choices(sample, key, item, pool, bool(picked), open_ended, options.layout)


def list_columns(choices: Choices) -> list[Column]:
    lists = [column for column in choices.used if _could_list(choices, column)]
    return sorted(lists, key=lambda column: (column.role != "item", column.kind != "list"))


def _could_list(choices: Choices, column: Column) -> bool:
    if column.kind == "list":
        return True
    named = column.role in ("item", "basket") and column.kind != "integer"
    others = [other for other in choices.used if other is not column]
    if not named and (column.role or column.kind not in ("text", "code")):
        return False
    if column.role == "basket" and any(other.role == "item" for other in others):
        return False
    keys = choices.key or evidence.ranked_keys(others)[:1]
    one_row_each = all(key.is_unique for key in keys) and (named or len(others) < 2)
    return evidence.holds_lists(column, one_row_each=one_row_each)
