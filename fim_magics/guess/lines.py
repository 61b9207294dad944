"""Proposals in which a row lists its items: spread over its cells, or all in one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from fim_magics.guess.choices import KEY_ROLES, Choices
from fim_magics.guess.clues import Proposal
from fim_magics.guess.dialect import likeliest_separator
from fim_magics.guess.headings import is_known
from fim_magics.guess.sample import (
    NUMERIC,
    Sampled,
    chance_of_new,
    first_rows,
    is_all_flags,
    is_padded,
    numbered,
    repeats_within_rows,
    series,
    shared_share,
)

# Columns whose values are met in the others at least this often hold the same kind of thing.
_ALIKE = 0.3
# First cells that are less likely than this to be items are asked about, or taken for names.
_MAYBE_NAMES, _SURELY_NAMES = 1e-3, 1e-9
_ROWS_TO_JUDGE, _COLUMNS_JUDGED, _LISTS_JUDGED = 20, 5, 300


def lines_proposals(choices: Choices) -> Iterator[Proposal]:
    if choices.sample.is_named:
        yield from _below_a_header(choices)
        return
    sample, pool = choices.sample, choices.pool
    start = 0 if choices.is_picked or choices.key else _leading_cells(pool)
    first, *rest = items = pool[start:]
    used = [column for column in items if column.filled] or [first]
    is_uneven = sample.is_ragged or is_padded(used)
    is_even = not is_uneven and len(sample.rows) > 2 and len(used) > 1
    kinds = {column.kind for column in used}
    has_repeats = len(used) > 2 and len(sample.rows) > 2 and repeats_within_rows(used)
    is_typed = sample.sep == " " and len(sample.rows) <= _ROWS_TO_JUDGE / 2
    is_mixed = bool(kinds & {"decimal", "date"}) or {"integer", "text"} <= kinds
    has_runs = start and not pool[0].is_unique and pool[0].is_idlike and not is_uneven
    clues = {
        "nothing heads the lines": 0.5 if has_runs else 1,
        "the lines differ in length": is_uneven,
        "the columns share their values": 0 if has_repeats else shared_share(used[:_ROWS_TO_JUDGE]),
        "a line repeats a value": has_repeats and not (sample.is_ragged or is_typed),
        "the columns differ in kind": is_even and is_mixed,
    }
    if rest and not (start or choices.is_picked or choices.key or choices.reading.layout):
        chance = _chance_of_lone_firsts(first, rest)
        if chance < _MAYBE_NAMES or (len(sample.rows) >= _ROWS_TO_JUDGE and first.counts_up):
            is_sure = chance < _SURELY_NAMES and first.kind != "integer"
            lone = {"each line's first cell is met only there": 1 if is_sure else 0.5}
            yield Proposal("lines", rest, clues | lone)
    yield Proposal("lines", items, clues)


def _leading_cells(pool: list[Sampled]) -> int:
    """How many cells at the start of each headerless line are its id, its date or its size."""
    for at, column in enumerate(pool[:3]):
        if pool[at + 1 :] and counts_the_rest(column, pool[at + 1 :]):
            return at + 1
    if len(pool) > 2 and pool[1].kind == "date" and _is_unlike_items(pool[1], pool[2:]):
        return 2 if pool[0].is_idlike or pool[0].is_unique else 0
    start = 0
    while start < 2 and _is_unlike_items(pool[start], pool[start + 1 :]):
        start += 1
    return start


def counts_the_rest(column: Sampled, rest: Sequence[Sampled]) -> bool:
    """Whether each line starts with the number of its items.

    >>> counts_the_rest(Sampled("21"), [Sampled("ab"), Sampled(["c", ""])])
    True
    """
    if column.kind != "integer" or column.counts_up or len(column.values) < 2:
        return False
    are_words = all(other.kind not in NUMERIC for other in rest[:_COLUMNS_JUDGED])
    sizes = (str(len(row) - row.count("")) for row in first_rows(rest))
    is_long = len(column.cells) > _ROWS_TO_JUDGE
    return (is_long or are_words) and all(map(str.__eq__, sizes, column.cells))


def _is_unlike_items(first: Sampled, rest: Sequence[Sampled]) -> bool:
    """Whether a line's first cell is a date or an id, of a kind that its other cells are not.

    >>> _is_unlike_items(Sampled(["T1", "T2"]), [Sampled(["milk", "tea"])])
    True
    """
    if not rest or len(first.cells) < 2 or first.share_filled < 1:
        return False
    kinds = {column.kind for column in rest[:_COLUMNS_JUDGED]} - {"empty"}
    if first.kind == "date":
        return "date" not in kinds
    if not first.is_idlike or (first.kind == "integer" and rest[0].kind in NUMERIC):
        return False
    others = {value for column in rest[:_COLUMNS_JUDGED] for value in column.values}
    if not others.isdisjoint(first.values):
        return False
    if first.kind == "integer":
        return bool(kinds)
    stem = (numbered(first.cells[0]) or ("",))[0]
    is_alike = any((numbered(value) or (None,))[0] == stem for value in others)
    return bool(first.steps) and first.is_unique and not is_alike


def _chance_of_lone_firsts(first: Sampled, rest: Sequence[Sampled]) -> float:
    """How likely it is that each line's first item is met nowhere else, were it like the others."""
    if not first.is_unique or first.share_filled < 1 or len(first.cells) <= 3:
        return 1.0
    others = Counter(cell for column in rest for cell in column.filled)
    if 10 * sum(value in others for value in first.values) > len(first.values):
        return 1.0
    return chance_of_new(others) ** len(first.cells)


def _below_a_header(choices: Choices) -> Iterator[Proposal]:
    sample, pool, rest = choices.sample, choices.pool, choices.rest
    beyond = [column for column in rest if column.index >= len(sample.header or ())]
    named = rest[: len(rest) - len(beyond)]
    spread = _spread_items(named)
    # `id,items` above rows of any length; but a printed table is cut at its labels' spaces.
    is_printed = sample.sep == " " and any(column.role == "quantity" for column in pool)
    outruns = any(column.filled for column in beyond) and not is_printed
    outruns = outruns and (len(sample.header or ()) == 1 or sample.sampled[0].is_unique)
    if not (spread or outruns or choices.reading.layout):
        return
    last = [c for c in pool if c.index == len(sample.header or ()) - 1 and beyond]
    is_first_item = any(own.values.keys() & other.values.keys() for own in last for other in beyond)
    is_first_item |= any(own.name.lower().endswith("list") for own in last)
    items = spread or (last if is_first_item else named[-1:] if beyond else [])
    items = items or [c for c in named if c.role not in ("quantity", "detail") or not c.is_amount]
    items = pool if choices.is_picked else [*items, *beyond] or pool
    yield Proposal("lines", items, {"the items are spread over alike columns": 1})


def _spread_items(columns: Sequence[Sampled]) -> list[Sampled]:
    """The columns below a header over which each row's items are spread; or none.

    >>> len(_spread_items([Sampled("ab", "Item 1"), Sampled("ba", "Item 2")]))
    2
    """
    slots = series(columns)
    candidates = slots or [c for c in columns if c.role not in (*KEY_ROLES, "time", "quantity")]
    used = [column for column in candidates if column.filled]
    if len(candidates) < 2 or not used or is_all_flags(used) or repeats_within_rows(used):
        return []
    zeros = sum(column.values["0"] + column.values["0.0"] for column in used)
    if zeros > len(used[0].cells) or any(c.kind in ("decimal", "date", "list") for c in used):
        return []
    if slots:
        is_bare = slots[0].unnamed or slots[0].name.isdecimal()
        is_shared = shared_share(used) > _ALIKE and (is_bare or used[0].kind != "integer")
        is_shared |= is_bare and all(len(column.values) == 1 for column in used)
        return slots if slots[0].role == "item" or is_shared or is_padded(used) else []
    are_words = all(column.kind != "integer" and not column.is_flag for column in used)
    are_headed = len(used) > 2 and all(c.role == "item" and not is_known(c.name) for c in used)
    are_alike = shared_share(used[:2]) > _ALIKE or are_headed
    return candidates if are_words and are_alike and is_padded(used) else []


def list_proposals(choices: Choices) -> Iterator[Proposal]:
    sample, used, reading = choices.sample, choices.used, choices.reading
    is_told = bool(reading.layout) or reading.item_sep is not None
    if sample.is_ragged and not (sample.is_named or is_told or choices.item):
        return
    spread = set() if is_told else set(_spread_items(choices.rest) if sample.is_named else ())
    candidates = [choices.item] if choices.item else [c for c in used if c not in spread]
    for item in candidates if is_told or len(used) < 2 else filter(_may_hold_lists, candidates):
        others = [column for column in used if column is not item]
        ids = (c for c in others if c.role in KEY_ROLES or c.is_idlike)
        keys = choices.key or sorted(ids, key=lambda c: (c.role != "basket", c.index))[:1]
        rows = list(filter(all, zip(*(key.cells for key in keys), strict=True)))
        sep = _list_separator(item) if reading.item_sep is None else reading.item_sep
        is_list = _holds_lists(item, sep, one_row_each=len(set(rows)) == len(rows))
        if item.kind != "list" and not choices.item:
            is_rivalled = item.role == "basket" and any(c.role == "item" for c in others)
            is_list &= item.role in ("", "item", "basket") and not is_rivalled
            is_list &= bool(item.role) or len(others) < 2 or _recombine(item, sep) > 0.1
            # With no header, a line of words is a basket already, and so is a line of cells.
            is_list &= sample.is_named or (bool(keys) if others else sep != " ")
        is_alone = not others and not choices.key and sample.is_named
        if is_list or is_told or is_alone:
            clues = {
                "one column holds the baskets": 1 if item.kind in ("text", "list") else 0.6,
                "the cells are lists": is_list,
                "the lists are headed as items": item.role == "item",
            }
            is_split = " " not in sep or is_list or is_told
            yield Proposal("list", [item], clues, implied={"item_sep": sep if is_split else ","})


def _may_hold_lists(column: Sampled) -> bool:
    return column.kind not in ("date", "integer", "empty") and not column.is_flag


def _list_separator(column: Sampled) -> str:
    """The separator within the cells of a column of lists.

    >>> _list_separator(Sampled(["tea + jam", "milk"]))
    ' + '
    """
    texts = list(column.values)[:_LISTS_JUDGED]
    if column.kind == "list":
        texts = [text.strip("[]{}()") for text in texts]
    sep = likeliest_separator(texts)
    n_separated = 0 if sep == " " else sum(sep in text for text in texts)
    if sum("\n" in text for text in texts) > max(len(texts) / 5, n_separated):
        return "\\n"
    if sep != " ":
        return sep
    joints = Counter(joint for text in texts for joint in set(re.findall(r" [^\w\s] ", text)))
    if joints and 3 * max(joints.values()) > len(texts):
        return str(joints.most_common(1)[0][0])
    is_spaced = any(re.search(r"""['"] +['"]|\d +\d""", text) for text in texts)
    if column.kind == "list" and not is_spaced:
        return ","
    return " " if any(" " in text for text in texts) else ","


def _parts(column: Sampled, sep: str) -> list[list[str]]:
    sep = "\n" if sep == "\\n" else sep or ","
    lists = (value.split(sep) for value in list(column.values)[:_LISTS_JUDGED])
    return [list(filter(None, map(str.strip, parts))) for parts in lists]


def _recombine(column: Sampled, sep: str) -> float:
    """The share of values with several parts that all turn up in other company too.

    >>> _recombine(Sampled(["a,b", "b,c", "a,c"]), ","), _recombine(Sampled(["a,x", "b,x"]), ",")
    (1.0, 0.0)
    """
    lists = set(map(frozenset, _parts(column, sep)))
    uses = Counter(part for parts in lists for part in parts)
    mixed = sum(len(parts) > 1 and all(uses[part] > 1 for part in parts) for parts in lists)
    return mixed / max(len(lists), 1)


def _holds_lists(column: Sampled, sep: str, *, one_row_each: bool) -> bool:
    """Whether cells are lists, and not labels that hold a comma.

    Where there is `one_row_each` for the baskets, labels are no plausible reading.
    """
    if column.kind == "list" or not _may_hold_lists(column):
        return column.kind == "list"
    lists = _parts(column, sep)
    words = [item for items in lists for item in items]
    several = sum(len(items) > 1 for items in lists) / len(lists)
    recurring = 1 - len(set(words)) / max(len(words), 1)
    plural = column.role == "basket" or column.name.lower().endswith(("s", "set", "list", "bought"))
    if column.kind == "decimal":  # 1,2 may be a number or two ids
        has_more = any(len(items) > 2 for items in lists)
        return sep == "," and one_row_each and (has_more or (plural and column.role == "item"))
    if " " in sep:  # labels hold spaces and dashes too
        is_uneven = len(set(map(len, lists))) > 1
        is_named = plural and (column.role == "item" or (column.role == "basket" and is_uneven))
        is_likely = is_named or all(re.search(r"\d", word) for word in words)
        return one_row_each and several > _ALIKE and (is_likely or _recombine(column, sep) > 0.4)
    if not one_row_each:
        is_uneven = len(set(map(len, lists))) > 2 and _recombine(column, sep) > 0.5
        return is_uneven or (plural and several > 0.5 and recurring > _ALIKE)
    if plural and column.role:
        return several > 0.1
    return several > _ALIKE and (recurring > 0.15 or (column.unnamed and column.index == 0))
