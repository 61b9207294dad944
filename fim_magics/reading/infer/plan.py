"""How a table is to be read, what the options settle of that, and the refusal if it is unclear."""

from collections.abc import Sequence
from dataclasses import dataclass

from fim_magics.errors import MiningError
from fim_magics.options.command_line import how_to_run
from fim_magics.options.declarations import Options, Stage, flag_of
from fim_magics.reading.infer import evidence
from fim_magics.reading.infer.preview import Column, Preview

_COLUMNS_SHOWN = 12


@dataclass(frozen=True)
class Plan:
    """How a table's rows become baskets.

    `items` are the columns that hold items; with `ragged`, so is any cell past the last one.

    `key` names a row's basket. With `by_key`, rows that share it are one basket; with
    `in_runs`, the key was taken for one because such rows stood together.
    """

    layout: str
    items: tuple[Column, ...]
    key: tuple[Column, ...] = ()
    by_key: bool = False
    ragged: bool = False
    in_runs: bool = False
    inner_sep: str = ","
    notes: tuple[str, ...] = ()


class UnclearError(MiningError):
    """More than one reading is plausible. `likeliest` holds the options of the best of them."""

    def __init__(self, cause: str, **likeliest: object) -> None:
        super().__init__(cause)
        self.likeliest = {name: _by_name(value) for name, value in likeliest.items()}

    def explained(self, name: str, preview: Preview, options: Options) -> MiningError:
        columns = [column.shown() for column in preview.columns[:_COLUMNS_SHOWN]]
        if len(preview.columns) > _COLUMNS_SHOWN:
            columns.append(f"and {len(preview.columns) - _COLUMNS_SHOWN:,} more")
        return MiningError(
            f"Cannot tell how to read {name}: {self}. Its columns are {', '.join(columns)}.\n"
            f"For the likeliest reading, {how_to_run(options, self.likeliest)}"
        )


def _by_name(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_by_name, value))
    return value.name if isinstance(value, Column) else value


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


def attribute_columns(preview: Preview, options: Options) -> dict[str, Column]:
    given = options.given(Stage.ATTRIBUTE)
    return {option: preview.find(name, flag_of(option)) for option, name in given.items()}


def choices_of(preview: Preview, options: Options) -> ColumnChoices:
    key = preview.find_all(options.basket, "--basket")
    item = None if options.item is None else preview.find(options.item, "--item")
    picked = preview.find_all(options.columns, "--columns")
    if item and picked:
        raise MiningError("--item and --columns both choose the items. Remove one.")
    if item in key:
        raise MiningError(f"--basket and --item both name {options.item!r}. Change one.")
    taken = [*key, *attribute_columns(preview, options).values()]
    if isinstance(options.names, str) and preview.has(options.names):
        taken.append(preview.find(options.names, "--names"))
    pool = [
        column
        for column in picked or preview.columns
        if column not in taken and (column.filled or column.heading or not preview.header)
    ]
    if not pool and not item:
        raise MiningError("No column is left to hold the items. Check --basket and --columns.")
    open_ended = not picked or str(options.columns[-1]).strip().endswith(":")
    return ColumnChoices(preview, key, item, pool, bool(picked), open_ended, options.layout)


def list_columns(choices: ColumnChoices) -> list[Column]:
    lists = [column for column in choices.used if _could_list(choices, column)]
    return sorted(lists, key=lambda column: (column.role != "item", column.kind != "list"))


def _could_list(choices: ColumnChoices, column: Column) -> bool:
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
