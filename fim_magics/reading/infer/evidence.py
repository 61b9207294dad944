"""What a preview's columns show: ids, lists, quantities, keys and items."""

import re
from collections.abc import Sequence
from itertools import pairwise

from fim_magics.reading.infer.column_roles import TOTAL, is_known
from fim_magics.reading.infer.preview import (
    NUMERIC,
    Column,
    filled_rows,
    is_all_flags,
    is_padded,
    repeats_within_rows,
    series,
    shared_share,
)
from fim_magics.reading.items import likeliest_separator
from fim_magics.reading.values import is_clock, truth

KEY_ROLES = ("basket", "person", "id")


def is_row_id(column: Column, others: Sequence[Column]) -> bool:
    """Whether a column names its rows, and so holds no items."""
    if not column.filled or column.is_count:
        return False
    if column.index == 0 and column.kind == "code" and len(column.cells) > 3 and column.counts_up:
        return True
    if column.unnamed or column.name.casefold() == "row labels":
        return column.is_unique if column.index == 0 else len(column.cells) > 3 and column.counts_up
    if column.role in KEY_ROLES and is_known(column.name):
        return not column.is_flag or (column.is_unique and column.role == "id")
    if column.role in KEY_ROLES and column.is_unique:
        return not column.is_flag
    if column.index > 0 or not column.is_unique or len(column.filled) < len(column.cells):
        return False
    if column.kind not in NUMERIC:
        return not column.is_flag and all(
            c.is_flag or c.kind in NUMERIC for c in others if c is not column
        )
    digits = [int(cell) for cell in column.filled if cell.isdecimal() and len(cell) < 20]
    rising = len(digits) == len(column.cells) and all(a < b for a, b in pairwise(digits))
    return len(digits) > 3 and (
        column.counts_up or (rising and (digits[0] > 99 or len(digits) > 7))
    )


def is_row_total(column: Column, others: Sequence[Column]) -> bool:
    """Whether a column is a pivot table's margin: so named, last, and never zero."""
    return (
        column is others[-1]
        and column.kind in NUMERIC
        and bool(re.fullmatch(TOTAL, column.name, re.I))
        and holds_quantities([c for c in others[1:-1] if not is_row_id(c, others)])
        and all(map(truth, column.cells))
    )


def leading_non_item(columns: Sequence[Column]) -> str:
    """What the first cell of each headerless line is, if not an item: id, count or date."""
    first, *rest = columns
    if not rest or len(first.cells) < 2 or len(first.filled) < len(first.cells):
        return ""
    others = {value for column in rest for value in column.values}
    kinds = {column.kind for column in rest[:5]} - {"empty"}
    if first.kind == "date" and "date" not in kinds:
        return "date"
    if first.kind == "integer" and not first.counts_up and len(first.values) > 1:
        sizes = [str(len(row)) for row in filled_rows(rest)]
        if sizes == list(first.cells) and (len(sizes) > 20 or not kinds & set(NUMERIC)):
            return "count"
    if not first.is_idlike or not others.isdisjoint(first.values):
        return ""
    if first.kind == "integer":
        return "id" if kinds and not kinds & set(NUMERIC) else ""
    stems = {re.sub(r"\d+", "", value) for value in first.values}
    alike = any(re.sub(r"\d+", "", value) in stems for value in others)
    named = all(re.fullmatch(r"(t|tid|tx|txn|trans\w*|order|basket)[-_#]?", s, re.I) for s in stems)
    varied = len(first.values) > 10 and first.is_unique
    return "id" if len(stems) == 1 and not alike and (named or varied) else ""


def spread_items(columns: Sequence[Column]) -> list[Column]:
    """The columns over which each row's items are spread, as in `Item 1, Item 2`; or none."""
    numbered = series(columns)
    candidates = numbered or [c for c in columns if c.role not in (*KEY_ROLES, "time", "quantity")]
    used = [column for column in candidates if column.filled]
    if len(candidates) < 2 or not used or is_all_flags(used) or repeats_within_rows(used):
        return []
    zeros = sum(column.values["0"] + column.values["0.0"] for column in used)
    if zeros > len(used[0].cells) or any(c.kind in ("decimal", "date", "list") for c in used):
        return []
    if numbered and numbered[0].role == "item":
        return numbered
    shared = shared_share(used)
    if numbered:
        bare = numbered[0].unnamed or numbered[0].name.isdecimal()
        return (
            numbered
            if bare or is_padded(used) or (shared > 0.3 and used[0].kind != "integer")
            else []
        )
    worded = all(column.kind != "integer" and not column.is_flag for column in used)
    return candidates if worded and shared_share(used[:2]) > 0.3 and is_padded(used) else []


def holds_quantities(columns: Sequence[Column]) -> bool:
    """Whether the columns count items: numbers, many of them zero or blank."""
    used = [column for column in columns if column.filled]
    if not used or not all(column.is_flag or column.kind in NUMERIC for column in used):
        return False
    if any(is_measure(column) for column in used):
        return False
    present = sum(n for c in used for value, n in c.values.items() if truth(value))
    return present <= 0.75 * len(columns) * len(used[0].cells)


def is_measure(column: Column) -> bool:
    """Whether a numeric column is a price, an age or the like, and no item's quantity."""
    if column.is_flag or column.is_count:
        return False
    never_zero = len(column.filled) == len(column.cells) and all(map(truth, column.values))
    return (bool(column.role) and is_known(column.name)) or (never_zero and len(column.values) > 5)


def list_separator(column: Column) -> str:
    """The separator within the cells of a column of lists."""
    texts = list(column.values)
    if column.kind == "list":
        texts = [text.strip("[]{}()") for text in texts]
    sep = likeliest_separator(texts)
    if sum("\n" in text for text in texts) > max(
        len(texts) / 5, 0 if sep == " " else sum(sep in text for text in texts)
    ):
        return "\n"
    if sep != " ":
        return sep
    if 3 * sum(" + " in text for text in texts) > len(texts):
        return "+"
    if column.kind == "list" and not any(re.search(r"""['"] +['"]|\d +\d""", t) for t in texts):
        return ","
    return " " if any(" " in text for text in texts) else ","


def holds_lists(column: Column, *, one_row_each: bool = False) -> bool:
    """Whether cells are lists, and not labels that hold a comma.

    Where there is `one_row_each` for the baskets, labels are no plausible reading.
    """
    if column.kind == "list":
        return True
    if column.kind in ("date", "integer", "empty"):
        return False
    sep = list_separator(column)
    parts = [[item.strip() for item in value.split(sep) if item.strip()] for value in column.values]
    words = [item for items in parts for item in items]
    several = sum(len(items) > 1 for items in parts) / len(parts)
    recurring = 1 - len(set(words)) / max(len(words), 1)
    plural = column.role == "basket" or column.name.lower().endswith(("s", "set", "list", "bought"))
    if column.kind == "decimal":
        return sep == "," and one_row_each and plural and column.role == "item"
    if sep == " ":
        coded = all(re.search(r"\d", word) for word in words)
        named = plural and column.role in ("item", "basket")
        return one_row_each and several > 0.3 and (named or coded)
    if not one_row_each:
        return plural and several > 0.5 and recurring > 0.3
    if plural and column.role:
        return several > 0.1
    return several > 0.3 and (recurring > 0.15 or (column.unnamed and column.index == 0))


def ranked_keys(columns: Sequence[Column]) -> list[Column]:
    """The columns that could name a basket, the likeliest first."""
    ranks = {"basket": 0, "person": 1, "id": 2, "": 3}
    keys = [
        column
        for column in columns
        if column.filled
        and (
            column.kind not in ("decimal", "list")
            or (column.role == "basket" and column.is_grouped)
        )
        and (
            column.role in KEY_ROLES
            or (not column.role and (column.is_idlike or column.is_grouped))
        )
        and not (column.is_flag and len(column.cells) > 8 and column.role != "basket")
    ]
    return sorted(
        keys,
        key=lambda c: (
            c.is_unique and c.role != "basket",
            c.role != "basket",
            not c.is_grouped,
            ranks[c.role],
        ),
    )


def ranked_items(columns: Sequence[Column]) -> list[Column]:
    """The columns that could hold a row's item, the likeliest first."""
    items = [
        column
        for column in columns
        if column.filled
        and column.kind not in ("decimal", "date")
        and (
            column.role in ("item", "")
            or (column.role == "id" and not is_known(column.name) and not column.is_unique)
        )
    ]
    return sorted(items, key=lambda c: (c.role != "item", c.kind != "text", -len(c.values)))


def is_category(column: Column) -> bool:
    return len(column.values) <= max(12, len(column.filled) // 4) and column.kind != "date"


def restarts_with(key: Column, others: Sequence[Column]) -> Column | None:
    """A day or a shop that differs within many baskets, as where each numbers its own from 1."""
    for column in others:
        dated = column.kind == "date" and not is_clock(column.filled[0])
        if column is not key and (dated or re.search("shop|store|branch", column.name, re.I)):
            days = [re.sub(r"[ T]\d+:.*", "", cell) for cell in column.cells]
            pairs = set(filter(all, zip(key.cells, days, strict=True)))
            if len(pairs) > 1.3 * len(key.values) + 1:
                return column
    return None
