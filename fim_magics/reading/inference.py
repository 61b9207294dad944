"""Work out a table's layout from a sample, or refuse where two readings are plausible."""

from collections.abc import Sequence
from dataclasses import dataclass

from fim_magics.errors import MiningError
from fim_magics.options import Options
from fim_magics.reading import evidence
from fim_magics.reading.notes import some
from fim_magics.reading.plan import Plan, UnclearError, as_ranges
from fim_magics.reading.sample import (
    NUMERIC,
    SAMPLE_ROWS,
    Column,
    Sample,
    is_all_flags,
    repeats_within_rows,
    shared_share,
)


@dataclass(frozen=True)
class _Choices:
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
        """The columns that name or date a row, unless the user picked them; and the others."""
        aside = [c for c in self.pool if evidence.is_row_id(c, self.pool) or c.kind == "date"]
        aside = [] if self.picked else aside
        return aside, [column for column in self.pool if column not in aside]


def infer(sample: Sample, options: Options) -> Plan:
    choices = _choices(sample, options)
    layout = options.layout or (_headed_layout if sample.is_named else _bare_layout)(choices)
    if choices.item and layout not in ("long", "list"):
        raise MiningError(f"--item has no meaning for the layout {layout}. Use --columns.")
    return _PLANNERS[layout](choices)


def _choices(sample: Sample, options: Options) -> _Choices:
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
    return _Choices(sample, key, item, pool, bool(picked), open_ended, options.layout)


def _headed_layout(choices: _Choices) -> str:
    sample, used = choices.sample, choices.used
    if choices.item:
        return _long_or_list(choices, choices.item)
    beyond = [column for column in used if column.index >= len(sample.header or ())]
    if beyond and (len(used) - len(beyond) == 1 or sample.columns[0].is_unique):
        return "lines"  # `id,items` above rows of any length
    _, rest = choices.ids_and_rest()
    if len(rest) > 1 and is_all_flags(rest):
        return "onehot"
    if evidence.spread_items(rest):
        return "lines"
    items = [column for column in used if column.role == "item" and not column.is_flag]
    keys = choices.key or evidence.ranked_keys([c for c in used if c not in items])
    if len(rest) > 1 and not items and evidence.holds_quantities(rest):
        return "onehot"
    if len(used) == 1:
        return _long_or_list(choices, used[0])
    if _list_columns(choices):
        return "list"
    flags = [column for column in rest if column.is_flag]
    if len(flags) > 2 and 3 * len(flags) >= 2 * len(rest) and is_all_flags(flags):
        others = some(column.name for column in rest if column not in flags)
        raise UnclearError(
            f"most columns are one-hot, but not {others}", layout="onehot", columns=as_ranges(flags)
        )
    repeating = [c for c in keys if not c.is_unique and (c.role or c.is_grouped)]
    orders = [c for c in repeating if c.role or len(used) == 2 or not evidence.is_category(c)]
    if choices.key or orders or (items and keys):
        return "long"
    if loose := [c for c in rest if c.kind not in NUMERIC and not evidence.is_category(c)]:
        if keys and len(used) == 2:
            return "long"
        usable = [column for column in rest if column not in loose]
        if len(usable) < 2:
            return "long"
        raise UnclearError(
            f"no column names a basket, and {some(c.name for c in loose)} has too many values for "
            "a category",
            layout="table",
            columns=as_ranges(usable),
        )
    if all(column.kind in (*NUMERIC, "empty") for column in rest) and not (
        choices.picked or sample.nominal
    ):
        raise UnclearError("its numbers may be measurements, quantities or ids", layout="table")
    return "table"


def _long_or_list(choices: _Choices, item: Column) -> str:
    others = [column for column in choices.used if column is not item]
    keys = choices.key or evidence.ranked_keys(others)[:1]
    rows = list(zip(*(column.cells for column in keys), strict=True))
    one_row_each = len(set(rows)) == len(rows)
    return "list" if not keys or evidence.holds_lists(item, one_row_each=one_row_each) else "long"


def _list_columns(choices: _Choices) -> list[Column]:
    lists = [column for column in choices.used if _could_list(choices, column)]
    return sorted(lists, key=lambda column: (column.role != "item", column.kind != "list"))


def _could_list(choices: _Choices, column: Column) -> bool:
    if column.kind == "list":
        return True
    named = column.role in ("item", "basket") and column.kind != "integer"
    if not named and (column.role or column.kind not in ("text", "code")):
        return False
    others = [other for other in choices.used if other is not column]
    keys = choices.key or evidence.ranked_keys(others)[:1]
    one_row_each = all(key.is_unique for key in keys) and (named or len(others) < 2)
    return evidence.holds_lists(column, one_row_each=one_row_each)


def _bare_layout(choices: _Choices) -> str:
    """With no header, it is a basket a line unless the rows line up as a table's do."""
    sample, used = choices.sample, choices.used
    if choices.item:
        return _long_or_list(choices, choices.item)
    if len(used) == 1 and evidence.list_separator(used[0]) != " ":
        return "list" if evidence.holds_lists(used[0], one_row_each=True) else "lines"
    full = [column for column in used if len(column.filled) >= 0.9 * len(column.cells)]
    n_rows = len(sample.rows)
    if len(used) < 2 or sample.is_ragged or 2 * len(full) <= len(used) or choices.key:
        return "lines"
    first, leading = used[0], evidence.leading_non_item(used)
    if len(used) == 2 and leading == "id":
        return _long_or_list(choices, used[1])
    if len(full) < len(used) and not repeats_within_rows(used) and not _has_measures(used[1:]):
        return "lines"
    if len(used) > 2 and n_rows > 2 and repeats_within_rows(used):
        if is_all_flags(used):
            raise UnclearError("it has no header to name its items", layout="onehot", header=False)
        if sample.sep != " " or n_rows > 10:
            raise UnclearError(
                "it looks like a table of codes with no header", layout="table", header=False
            )
    if _looks_long(used, leading):
        item = (evidence.ranked_items(used[1:]) or used[1:])[0]
        raise UnclearError(
            "it has no header, and may hold a basket a line (--layout lines) or an item a line",
            basket=first, item=item, header=False,
        )  # fmt: skip
    coded = all(column.kind == "integer" or "=" in column.filled[0] for column in used)
    varied = sum(len(column.values) > 1 for column in used) > 1
    own_values = n_rows >= 12 and varied and shared_share(used) < 0.02 and sample.sep != " "
    repeating = any(2 * len(column.values) < n_rows for column in used)
    if not leading and (_has_measures(used) or (own_values and repeating and not coded)):
        raise UnclearError(
            "it has no header, and may hold a basket a line (--layout lines) or a table",
            layout="table", header=False,
        )  # fmt: skip
    return "lines"


def _has_measures(columns: Sequence[Column]) -> bool:
    kinds = {column.kind for column in columns}
    return bool(kinds & {"decimal", "date"}) and len(columns[0].cells) > 2


def _looks_long(columns: Sequence[Column], leading: str) -> bool:
    first = columns[0]
    if leading in ("id", "date") and (
        _has_measures(columns[1:]) or shared_share(columns[1:]) < 0.02
    ):
        return not first.is_unique or _has_measures(columns[1:])
    if len(columns) > 4 or not first.is_idlike or first.is_unique:
        return False
    if first.is_grouped and len(first.values) >= 4 and len(first.cells) >= 10:
        rows = list(zip(*(column.cells for column in columns), strict=True))
        return 2 * len(set(rows)) > len(rows)
    return len(columns) == 2 and len(first.values) >= 30


def _row_key(choices: _Choices, ids: Sequence[Column]) -> tuple[tuple[Column, ...], bool]:
    """The key of a layout with a row for each basket, and whether its rows are to be joined."""
    if choices.key:
        return tuple(choices.key), True
    key = min(ids, key=lambda column: column.role != "basket", default=None)
    if key is None or key.kind == "date":
        return (), False
    return (key,), key.role == "basket" and not key.is_unique


def _left_out(columns: Sequence[Column], key: Sequence[Column]) -> tuple[str, ...]:
    names = [column.name for column in columns if column not in key and column.filled]
    return (f"Took no items from {some(names, 6)}. --columns chooses the columns.",) * bool(names)


def _lines(choices: _Choices) -> Plan:
    sample, pool = choices.sample, choices.pool
    aside: list[Column] = []
    if sample.is_named and not choices.picked:
        _, rest = choices.ids_and_rest()
        beyond = [column for column in rest if column.index >= len(sample.header or ())]
        named = rest[: len(rest) - len(beyond)]
        spread = evidence.spread_items(named) or named[-1:] * bool(beyond) or [
            c for c in named if not (c.role in ("quantity", "detail") and c.kind in NUMERIC)
        ]  # fmt: skip
        spread += beyond
        aside = [column for column in pool if column not in spread]
    elif not choices.picked and not choices.key:
        if leading := evidence.leading_non_item(pool):
            aside = pool[:1]
            if leading != "id":
                return Plan("lines", tuple(pool[1:]), ragged=True, notes=_left_out(aside, ()))
        elif not choices.layout and len(sample.rows) >= 20 and pool[0].counts_up and pool[1:]:
            raise UnclearError(
                "each line starts with its own number, which may be an item (--layout lines)",
                layout="lines", columns="col2:",
            )  # fmt: skip
    items = tuple(column for column in pool if column not in aside)
    ids = [c for c in aside if not sample.is_named or evidence.is_row_id(c, pool)]
    key, by_key = _row_key(choices, ids)
    by_key |= bool(key) and not sample.is_named and not key[0].is_unique
    return Plan("lines", items, key, by_key, choices.open_ended, notes=_left_out(aside, key))


def _wide(layout: str, choices: _Choices) -> Plan:
    aside, rest = choices.ids_and_rest()
    if layout == "table" and not choices.sample.is_named:
        aside, rest = [], choices.pool
    if layout == "table":  # a few customers or ticket kinds make a category like any other
        aside = [c for c in aside if c.is_unique or not evidence.is_category(c)]
        rest = [column for column in choices.pool if column not in aside]
    if not rest:
        raise MiningError("No column is left to hold the items. Choose them with --columns.")
    key, by_key = _row_key(choices, aside)
    by_key &= layout == "onehot" or bool(choices.key)
    return Plan(layout, tuple(rest), key, by_key, notes=_left_out(aside, key))


def _list(choices: _Choices) -> Plan:
    lists = [choices.item] if choices.item else _list_columns(choices)
    if not lists:
        lists = choices.pool if len(choices.pool) == 1 else evidence.ranked_items(choices.used)
    if len(lists) != 1:
        raise UnclearError(
            "more than one column could hold the lists" if lists else "no column holds lists",
            layout="list", item=(lists or choices.pool)[0],
        )  # fmt: skip
    item = lists[0]
    others = [column for column in choices.used if column is not item]
    named = choices.sample.is_named
    ids = [c for c in others if (evidence.is_row_id(c, others) if named else c.is_idlike)]
    key, by_key = _row_key(choices, ids)
    sep = evidence.list_separator(item)
    if (
        sep == " "
        and item.kind != "list"
        and not (choices.layout or evidence.holds_lists(item, one_row_each=True))
    ):
        sep = ","
    if not (choices.layout or key or evidence.holds_lists(item, one_row_each=True)) and others:
        raise UnclearError("no column names a basket", basket=others[0], item=item)
    return Plan("list", (item,), key, by_key, inner_sep=sep)


def _long(choices: _Choices) -> Plan:
    used = [column for column in choices.used if column is not choices.item]
    items = [choices.item] if choices.item else evidence.ranked_items(used)
    keys = evidence.ranked_keys([c for c in used if c.role != "item"])
    if not choices.key and not choices.item and keys:
        items = [column for column in items if column is not keys[0]]
    items = items or [column for column in used if column not in keys[:1]]
    keys = [column for column in keys if column not in items[:1]]
    key = choices.key or keys[:1] or [column for column in used if column not in items[:1]][:1]
    if not items or not key:
        raise MiningError("The layout long needs two columns. Name them with --basket and --item.")
    item = items[0]
    named = [column for column in items if column.role == "item"]
    rivals = named or [c for c in items if c.kind != "integer" or item.kind == "integer"]
    cause = "more than one column could hold the items" if len(rivals) > 1 else ""
    worded = [c for c in used if c.kind == "text" and c is not item and c not in key]
    if not choices.item and item.role != "item" and (worded or (item.role and len(items) > 1)):
        cause = "no column's name says that it holds items"
    if not choices.key:
        cause = _doubt_about_key(key[0], keys, [c for c in used if c is not item]) or cause
        dates = [column for column in used if column.kind == "date" or column.role == "time"]
        key += dates[:1] if key[0].role == "person" else []
    if cause:
        raise UnclearError(cause, basket=key, item=item)
    return Plan("long", (item,), tuple(key), by_key=True)


def _doubt_about_key(key: Column, keys: Sequence[Column], others: Sequence[Column]) -> str:
    if key not in keys:
        return "no column's name or values say that it names a basket"
    # A large file's rows may be shuffled, so only a small one shows that a named key never repeats.
    convincing = len(key.cells) < SAMPLE_ROWS - 30 or key.role != "basket"
    if key.is_unique and len(key.cells) > 3 and convincing and (len(others) > 1 or not key.role):
        return f"no two rows share a value of {key.name}"
    if key.role == "basket":
        rivals = [c for c in keys if c.role == "basket" and not c.is_unique and c is not key]
        return "more than one column could name a basket" if rivals else ""
    dated = any(column.kind == "date" or column.role == "time" for column in others)
    if key.role == "person":
        return "a basket could be a customer's, or one day's of theirs" if dated else ""
    if len(others) == 1:
        return "" if key.role or key.is_idlike else f"{key.name} may name a basket or a category"
    rivals = [c for c in keys if c is not key and not c.is_unique and (c.role or c.is_grouped)]
    return (
        ""
        if key.is_grouped and key.is_idlike and not rivals
        else "more than one column could name a basket"
    )


_PLANNERS = {
    "lines": _lines,
    "long": _long,
    "list": _list,
    "onehot": lambda choices: _wide("onehot", choices),
    "table": lambda choices: _wide("table", choices),
}
