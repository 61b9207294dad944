"""Given the layout, choose the columns that hold the items and name the baskets."""

from collections.abc import Callable, Sequence

from fim_magics.errors import MiningError, brief, some
from fim_magics.reading.filling import heads_its_rows
from fim_magics.reading.infer import evidence
from fim_magics.reading.infer.plan import ColumnChoices, Plan, UnclearError, list_columns
from fim_magics.reading.infer.preview import (
    NUMERIC,
    PREVIEW_ROWS,
    Column,
    Preview,
)


def _row_key(choices: ColumnChoices, ids: Sequence[Column]) -> tuple[tuple[Column, ...], bool]:
    """The key of a layout with a row for each basket, and whether its rows are to be joined."""
    if choices.key:
        return tuple(choices.key), True
    key = min(ids, key=lambda column: column.role != "basket", default=None)
    if key is None or key.kind == "date":
        return (), False
    return (key,), key.role == "basket" and not key.is_unique


def _left_out(columns: Sequence[Column], key: Sequence[Column]) -> tuple[str, ...]:
    names = [column.name for column in columns if column not in key and column.filled]
    note = f"Took no items from {some(names, 6)}. --columns chooses the columns."
    return (note,) if names else ()


def _lines(choices: ColumnChoices) -> Plan:
    preview, pool = choices.preview, choices.pool
    aside: list[Column] = []
    if preview.is_named and not choices.picked:
        _, rest = choices.ids_and_rest()
        beyond = [column for column in rest if column.index >= len(preview.header or ())]
        named = rest[: len(rest) - len(beyond)]
        spread = evidence.spread_items(named) or (named[-1:] if beyond else []) or [
            c for c in named if not (c.role in ("quantity", "detail") and c.kind in NUMERIC)
        ]  # fmt: skip
        spread += beyond
        aside = [column for column in pool if column not in spread]
    elif not choices.picked and not choices.key:
        if leading := evidence.leading_non_item(pool):
            aside = pool[:1]
            if leading != "id":
                return Plan("lines", tuple(pool[1:]), ragged=True, notes=_left_out(aside, ()))
        elif not choices.layout and len(preview.rows) >= 20 and pool[0].counts_up and pool[1:]:
            raise UnclearError(
                "each line starts with its own number, which may be an item (--layout lines)",
                layout="lines", columns="col2:",
            )  # fmt: skip
    items = tuple(column for column in pool if column not in aside)
    if not items:
        raise MiningError("No column is left to hold the items. Choose them with --columns.")
    ids = [c for c in aside if not preview.is_named or evidence.is_row_id(c, pool)]
    key, by_key = _row_key(choices, ids)
    by_key |= bool(key) and not preview.is_named and not key[0].is_unique
    return Plan("lines", items, key, by_key, choices.open_ended, notes=_left_out(aside, key))


def _wide(layout: str, choices: ColumnChoices) -> Plan:
    aside, rest = choices.ids_and_rest()
    if layout == "table" and not choices.preview.is_named:
        aside, rest = [], choices.pool
    if layout == "table":  # a few customers or ticket kinds make a category like any other
        aside = [c for c in aside if c.is_unique or not evidence.is_category(c)]
        aside = [c for c in aside if c.role != "detail" or c.kind == "date"]  # ages may count up
        rest = [column for column in choices.pool if column not in aside]
    if not rest:
        raise MiningError("No column is left to hold the items. Choose them with --columns.")
    key, by_key = _row_key(choices, aside)
    by_key &= layout == "onehot" or bool(choices.key)
    return Plan(layout, tuple(rest), key, by_key, notes=_left_out(aside, key))


def _list(choices: ColumnChoices) -> Plan:
    lists = [choices.item] if choices.item else list_columns(choices)
    if not lists:
        lists = choices.pool if len(choices.pool) == 1 else evidence.ranked_items(choices.used)
    if len(lists) != 1:
        raise UnclearError(
            "more than one column could hold the lists" if lists else "no column holds lists",
            layout="list", item=(lists or choices.pool)[0],
        )  # fmt: skip
    item = lists[0]
    others = [column for column in choices.used if column is not item]
    named = choices.preview.is_named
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


def _refuse_split_cells(preview: Preview) -> None:
    """Where some rows outrun the header, a label has been cut at its own separator."""
    width = len(preview.header or ())
    longer = [row for row in preview.rows if any(row[width:])] if width else []
    # A few such rows are refused as they are read, with their line. All may be a nameless column.
    if (
        longer
        and len(longer) >= len(preview.rows) / 3
        and (preview.sep == " " or len(longer) < len(preview.rows))
    ):
        raise MiningError(
            f"The row {brief(preview.sep.join(longer[0]))} has {len(longer[0])} cells, and the "
            f"header has {width}. Put quotes around any cell that holds {preview.sep!r}, or export "
            "with another separator."
        )


def _long(choices: ColumnChoices) -> Plan:
    _refuse_split_cells(choices.preview)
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
        if key[0].role == "person":
            key += [column for column in used if column.kind == "date"][:1]
        elif scope := evidence.restarts_with(key[0], [c for c in used if c is not item]):
            cause, key = f"one {key[0].name} comes with more than one {scope.name}", [*key, scope]
    if cause:
        raise UnclearError(cause, basket=key, item=item)
    return Plan("long", (item,), tuple(key), True, in_runs=not choices.key and key[0].is_grouped)


def _doubt_about_key(key: Column, keys: Sequence[Column], others: Sequence[Column]) -> str:
    if key not in keys:
        return "no column's name or values say that it names a basket"
    # A large file's rows may be shuffled, so only a small one shows that a named key never repeats.
    convincing = len(key.cells) < PREVIEW_ROWS - 30 or key.role != "basket"
    never_repeats = key.is_unique and len(key.cells) > 3 and not heads_its_rows(key)
    if never_repeats and convincing and (len(others) > 1 or not key.role):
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


PLANNERS: dict[str, Callable[[ColumnChoices], Plan]] = {
    "lines": _lines,
    "long": _long,
    "list": _list,
    "onehot": lambda choices: _wide("onehot", choices),
    "table": lambda choices: _wide("table", choices),
}
