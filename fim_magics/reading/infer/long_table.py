"""Propose the key and the item of a table that has a row for each item of each basket."""

import re
from collections.abc import Iterator

from fim_magics.errors import MiningError, brief
from fim_magics.reading.filling import heads_its_rows
from fim_magics.reading.infer import evidence
from fim_magics.reading.infer.column_roles import is_known
from fim_magics.reading.infer.evidence import Groups
from fim_magics.reading.infer.plan import ColumnChoices, Plan, Reading
from fim_magics.reading.infer.preview import NUMERIC, PREVIEW_ROWS, Column, Preview, shared_share

Scores = dict[str, float]

_MOST_COLUMNS = 80
_MOST_KEYS = 3
_AS_KEY = {
    "basket": 4,
    "person": 2,
    "id": 1.5,
    "item": -5,
    "time": -4,
    "detail": -4,
    "quantity": -5,
}
_AS_ITEM = {"item": 4, "id": 0, "": 0}
_SHOP = re.compile("shop|store|branch", re.I)


def long_readings(choices: ColumnChoices) -> Iterator[Reading]:
    preview = choices.preview
    columns = [column for column in choices.used if column is not choices.item]
    is_told = bool(choices.options.layout or choices.key or choices.item)
    if len(columns) > _MOST_COLUMNS:
        columns = sorted(columns, key=lambda column: not column.role)[:_MOST_COLUMNS]
    if not (is_told or preview.is_named or _may_be_headerless(choices)):
        return
    is_settled = is_told or bool(choices.options.where)
    for key, key_scores in _keys(choices, columns):
        groups = evidence.groups_of(key)
        others = [column for column in columns if column not in key]
        for item, name, scores in _items(choices, others, groups):
            if not preview.is_named and not is_told and item.kind == key[0].kind != "integer":
                scores["the key is an item too"] = -8 * shared_share([key[0], item])
            if not preview.is_named and not is_told and len(columns) > 3:
                is_apart = evidence.stands_together(key[0]) < 0.2
                scores["nothing sets the key apart from an attribute"] = -4 * int(is_apart)
            in_runs = len(key) == 1 and key[0].is_grouped and evidence.stands_together(key[0]) > 0.5
            plan = Plan("long", (item,), tuple(key), True, in_runs=in_runs, name=name)
            yield Reading(
                plan,
                key_scores | scores,
                is_provable=is_told or _is_provable(preview, key[0], item, others),
                is_spelled_out=evidence.holds_lists(item, one_row_each=not groups),
                where="" if is_settled else _presence_test(item, others, groups),
            )


def _may_be_headerless(choices: ColumnChoices) -> bool:
    """With no header, only even rows can be; and wide ones only with more than plain items."""
    used, preview = choices.used, choices.preview
    if len(used) < 2 or preview.is_ragged or len(used[1].filled) < 0.9 * len(preview.rows):
        return False
    kinds = {column.kind for column in used}
    is_mixed = len(kinds) > 1 and bool(kinds & {"integer", "decimal", "date"})
    return is_mixed or (len(used) <= 4 and len(preview.rows) >= 10)


def _is_provable(preview: Preview, key: Column, item: Column, others: list[Column]) -> bool:
    """Sorted pairs of items look like a key and its items, and so does any table in row order."""
    if preview.is_named:
        is_named = key.role in evidence.KEY_ROLES and (is_known(key.name) or item.role == "item")
        return is_named or (key.is_idlike and evidence.stands_together(key) > 0.5)
    is_id = key.is_idlike and (evidence.stands_together(key) > 0.2 or heads_its_rows(key))
    return is_id and (item.kind == "text" or any(column.kind == "date" for column in others))


def _keys(choices: ColumnChoices, columns: list[Column]) -> list[tuple[list[Column], Scores]]:
    if choices.key:
        return [(choices.key, {"the key is given": 8})]
    keys: list[tuple[list[Column], Scores]] = []
    candidates = [
        column
        for column in columns
        if column.kind != "list" and (column.kind != "decimal" or column.role == "basket")
    ]
    scored = [(column, _key_scores(column, columns, choices.preview)) for column in candidates]
    seen: list[Groups] = []
    for column, scores in sorted(scored, key=lambda pair: -sum(pair[1].values())):
        groups = evidence.groups_of([column])
        if (groups and groups in seen) or len(seen) == _MOST_KEYS:
            continue
        seen.append(groups)
        keys.append(([column], scores))
        if scope := _scope(column, columns, groups):
            keys.append(([column, scope], scores | {"one key spans days or shops": 1}))
    return keys


def _key_scores(column: Column, columns: list[Column], preview: Preview) -> Scores:
    groups = evidence.groups_of([column])
    varied = [other for other in columns if other is not column and len(other.values) > 1]
    n_constant = sum(evidence.repeats_within(other, groups) > 0.95 for other in varied)
    is_heading = heads_its_rows(column)
    # A large file's rows may be shuffled, so only a small one shows that a named key never repeats.
    is_partial = len(preview.rows) >= PREVIEW_ROWS - 30 or len(preview.rows) <= 3
    is_named = column.role == "basket" or (column.role in evidence.KEY_ROLES and len(columns) <= 2)
    never_repeats = -9 if not is_named else 0 if is_partial or len(columns) <= 2 else -4
    has_order = any(other.role == "basket" and is_known(other.name) for other in varied)
    is_coarse = column.role != "basket" and any(
        other.is_idlike
        and other.role not in ("item", "time")
        and len(other.values) > len(column.values)
        and evidence.stands_together(other) > 0.8
        and evidence.determines(other, column)
        for other in varied
    )
    is_id = column.is_idlike or (is_heading and column.kind != "text")
    has_few_values = len(column.filled) > 40 * len(column.values) and column.role != "basket"
    is_amount = evidence.is_amount(column) and not column.is_grouped and not is_named
    return {
        "its rows stand together": 4 if is_heading else 4 * evidence.stands_together(column),
        "it looks like an id": 2 if is_id else 0,
        "others are constant within it": min(n_constant, 2),
        "it never repeats": 0 if groups or is_heading else never_repeats,
        "it has very few values": -4 if has_few_values else 0,
        "the key is an amount": -3 if is_amount else 0,
        "it is a date": -3 if column.kind == "date" else 0,
        "a finer id lies within it": -4 if is_coarse else 0,
        "a customer, beside an order": -3 if column.role == "person" and has_order else 0,
        "the key's name": _AS_KEY.get(column.role, 0),
    }


def _scope(key: Column, columns: list[Column], groups: Groups) -> Column | None:
    """A day or a shop that is needed as well: for a customer, or where numbers start anew."""
    if key.role == "basket" and key.is_grouped:
        return None
    for column in (column for column in columns if column is not key and key.kind != "date"):
        is_dated = key.role == "person" and column.kind == "date"
        is_shop = (
            _SHOP.search(column.name) and groups and evidence.repeats_within(column, groups) < 0.8
        )
        if is_dated or is_shop or evidence.day_varies_within(column, groups):
            return column
    return None


def _items(
    choices: ColumnChoices, columns: list[Column], groups: Groups
) -> Iterator[tuple[Column, Column | None, Scores]]:
    """Each column that could hold the items, with any column of their names."""
    if choices.item:
        yield choices.item, choices.name, {"the item is given": 6}
        return
    candidates = [column for column in columns if column.kind != "date"] or columns
    scored = {column: _item_scores(column, candidates, groups) for column in candidates}
    ranked = sorted(scored, key=lambda column: -sum(scored[column].values()))[:4]
    paired = set()
    for code in ranked if choices.options.names is None else ():
        names = [name for name in ranked if name not in paired and evidence.is_code_of(code, name)]
        is_code = code.role in _AS_ITEM and not evidence.is_amount(code)
        if names and code not in paired and is_code:
            paired |= {code, names[0]}
            best = max(scored[code], scored[names[0]], key=lambda scores: sum(scores.values()))
            yield code, names[0], best | {"a code and its name": 1}
    for column in ranked:
        if column not in paired:
            yield column, choices.name, scored[column]


def _item_scores(column: Column, columns: list[Column], groups: Groups) -> Scores:
    repeats = evidence.repeats_within(column, groups)
    finest = max(
        len(other.values) for other in columns if not evidence.is_amount(other) or other is column
    )
    is_kind = any(
        len(column.values) < 0.8 * len(other.values) < 0.8 * 0.9 * len(other.filled)
        and not evidence.is_amount(other)
        and evidence.determines(other, column)
        for other in columns
    )
    is_melted = column.name == "value" and any(other.name == "variable" for other in columns)
    is_lone = column.is_unique and len(column.cells) >= 30 and not is_melted
    counts_up = column.counts_up and len(column.cells) > 5
    role = "item" if is_melted and not evidence.is_amount(column) else column.role
    return {
        "it holds words": {"text": 1.0, "code": 0.5}.get(column.kind, 0),
        "it seldom repeats within a key": 1.5 - 7 * max(repeats - 0.15, 0),
        "it recurs across keys": -2 if is_lone else 0 if column.is_unique else 0.5,
        "it is the finest": len(column.values) / finest,
        "it is a kind of a finer column": -2 if is_kind else 0,
        "it numbers the rows": -6 if counts_up or evidence.counts_within(column, groups) else 0,
        "it is an amount": -4 if evidence.is_amount(column) and len(columns) > 1 else 0,
        "it is mostly empty": -3 if 2 * len(column.filled) < len(column.cells) else 0,
        "the item's name": _AS_ITEM.get(role, -4),
    }


def _presence_test(item: Column, others: list[Column], groups: Groups) -> str:
    """A melted one-hot table lists every item for every basket, with a yes or no beside it."""
    lists = {frozenset(item.cells[row] for row in group) for group in groups[:-1]}
    is_complete = len(lists) == 1 and len(groups) > 3
    for column in others if is_complete or item.name == "variable" else ():
        if column.is_flag and len(column.values) > 1 and column.kind not in NUMERIC:
            return f"{column.name} = true"
        if column.is_count:
            return f"{column.name} > 0"
    return ""


def refuse_split_cells(preview: Preview) -> None:
    """Where some rows outrun the header, a label has been cut at its own separator."""
    width = len(preview.header or ())
    longer = [row for row in preview.rows if any(row[width:])] if width else []
    # A few such rows are refused as they are read, with their line. All may be a nameless column.
    is_some = preview.sep == " " or len(longer) < len(preview.rows)
    if longer and len(longer) >= len(preview.rows) / 3 and is_some:
        raise MiningError(
            f"The row {brief(preview.sep.join(longer[0]))} has {len(longer[0])} cells, and the "
            f"header has {width}. Put quotes around any cell that holds {preview.sep!r}, or export "
            "with another separator."
        )
