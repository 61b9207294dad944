"""Propose readings of a preview, each with a score from named evidence; take the best, or doubt.

Evidence from the values is worth up to 4 points a piece. A column's name is worth as much only
where it plainly says what the column is for. `long_table` proposes that layout's readings.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fim_magics.errors import MiningError, some
from fim_magics.options.declarations import Options
from fim_magics.reading.infer import evidence
from fim_magics.reading.infer.doubts import Doubt, Keywords
from fim_magics.reading.infer.long_table import long_readings, refuse_split_cells
from fim_magics.reading.infer.plan import ColumnChoices, Plan, Reading, as_ranges, choices_of
from fim_magics.reading.infer.preview import (
    NUMERIC,
    Column,
    Preview,
    is_all_flags,
    is_padded,
    repeats_within_rows,
    shared_share,
)
from fim_magics.reading.values import PLACEHOLDERS

# A reading is taken unasked if it has this score, and leads the next by this much.
_ENOUGH, _LEAD = 5.0, 2.0
_LAYOUT_WORDS = {
    "lines": "a basket a line",
    "long": "an item a line",
    "list": "lists of items",
    "onehot": "a column for each item",
    "table": "a table of attributes",
}


def infer(preview: Preview, options: Options, name: str) -> Plan:
    choices = choices_of(_without_padding(preview), options)
    layouts = [options.layout] if options.layout else list(_PROPOSERS)
    if choices.item or choices.name:
        allowed = ("long",) if choices.name else ("long", "list")
        if options.layout not in (None, *allowed):
            flag = "--names can name a column only in the layout long. Give a file."
            raise MiningError(
                flag
                if choices.name
                else f"--item has no meaning for the layout {options.layout}. Use --columns."
            )
        layouts = [layout for layout in layouts if layout in allowed]
    readings: list[Reading] = []
    for layout in layouts:
        # A long table's key may well be the column of the segments too.
        own = choices_of(choices.preview, options.without("by")) if options.by else choices
        readings += _PROPOSERS[layout](own if layout == "long" else choices)
        if layout == "onehot" and readings and readings[0].score > 12:
            break  # nothing else comes close, and the columns may be thousands
    if not readings:
        raise MiningError(f"No columns of {name} fit that layout. Check --layout and the columns.")
    readings.sort(key=lambda reading: -reading.score)
    best, *others = readings = _hedged(readings)
    is_told = bool(options.layout or choices.key or choices.item)
    is_ahead = not others or best.score - others[0].score >= _LEAD
    if not (is_ahead and (is_told or best.score >= _ENOUGH)) or best.where:
        plausible = [reading for reading in readings if reading.score > best.score - 8]
        keywords = [_keywords(reading, choices) for reading in plausible]
        raise Doubt(name, _cause(best.plan, others[0].plan if others else None), keywords)
    if best.plan.layout == "long":
        refuse_split_cells(preview)
    padded = preview.columns  # the plan may hold those of the preview without its padding
    items, key = (
        tuple(padded[c.index] for c in listed) for listed in (best.plan.items, best.plan.key)
    )
    return replace(best.plan, items=items, key=key)


def _without_padding(preview: Preview) -> Preview:
    """Placeholders at the ends of rows would hide that the rows differ in length."""
    rows = preview.rows
    if preview.is_ragged or not any(row and row[-1] in PLACEHOLDERS for row in rows):
        return preview
    blanked = [["" if cell in PLACEHOLDERS else cell for cell in row] for row in rows]
    return replace(preview, rows=blanked)


def _hedged(readings: list[Reading]) -> list[Reading]:
    """A reading that the values cannot prove is offered first at most, and never taken unasked."""
    sure = max((reading.score for reading in readings if reading.is_provable), default=-99)
    cap = max(sure + _LEAD / 2, _ENOUGH - 1) if sure > 0 else _ENOUGH - 1
    capped = [
        r if r.is_provable or r.score <= cap else r._replace(evidence={"at most": cap - at / 100})
        for at, r in enumerate(readings)
    ]
    return sorted(capped, key=lambda reading: -reading.score)


def _cause(best: Plan, rival: Plan | None) -> str:
    if rival is None:
        return f"it may hold {_LAYOUT_WORDS[best.layout]}, but nothing shows that for sure"
    if rival.layout != best.layout:
        return f"it may hold {_LAYOUT_WORDS[best.layout]}, or {_LAYOUT_WORDS[rival.layout]}"
    if best.layout in ("long", "list"):
        job = "name a basket" if rival.key != best.key else "hold the items"
        return f"more than one column could {job}"
    apart = {column.name for column in set(best.items) ^ set(rival.items)}
    return f"{some(sorted(apart))} may or may not hold items"


def _keywords(reading: Reading, choices: ColumnChoices) -> Keywords:
    """The options that ask for just this reading."""
    plan, preview = reading.plan, choices.preview
    keywords: Keywords = {} if plan.layout == "long" else {"layout": plan.layout}
    if plan.by_key and not choices.key:
        names = [column.name for column in plan.key]
        keywords["basket"] = names if len(names) > 1 else names[0]
    if plan.layout in ("long", "list"):
        keywords |= {} if choices.item else {"item": plan.items[0].name}
        keywords |= {"names": plan.name.name} if plan.name and not choices.name else {}
        keywords |= {"layout": "long"} if plan.layout == "long" and reading.is_spelled_out else {}
    elif not choices.picked and (plan.items != tuple(choices.pool) or reading.is_spelled_out):
        is_open = plan.ragged and plan.items == tuple(choices.pool[-len(plan.items) :])
        keywords["columns"] = [f"{plan.items[0].name}:"] if is_open else as_ranges(plan.items)
    if reading.where:
        keywords["where"] = reading.where
    if preview.header is None and preview.sep and plan.layout != "lines":
        keywords["header"] = False
    return keywords


def _set_aside(choices: ColumnChoices) -> tuple[list[Column], list[Column]]:
    """The columns that name, date or total a row, unless the user picked them; and the rest."""
    pool, named = choices.pool, choices.preview.row_names
    aside = {
        c
        for c in ([] if choices.picked else pool)
        if c.index in named
        or (not c.is_boolean and (c.kind == "date" or evidence.is_row_id(c, pool)))
    }
    if not choices.picked and evidence.is_row_total(pool[-1], pool):
        aside.add(pool[-1])
    return [c for c in pool if c in aside], [c for c in pool if c not in aside]


def _row_each(
    layout: str, choices: ColumnChoices, items: Sequence[Column], ids: Sequence[Column]
) -> Plan:
    """The plan of a layout with a row for each basket. One of the `ids` may be its key."""
    key, by_key = tuple(choices.key), bool(choices.key)
    ids = [column for column in ids if column.kind != "date"]
    if ids and not key:
        key = (min(ids, key=lambda column: column.role != "basket"),)
        is_basket = key[0].role == "basket" or not choices.preview.is_named
        by_key = is_basket and not key[0].is_unique and layout != "table"
    taken = {*items, *key}
    names = [column.name for column in choices.used if column not in taken]
    note = f"Took no items from {some(names, 6)}. --columns chooses the columns."
    notes = (note,) if names and layout != "list" else ()
    return Plan(
        layout, tuple(items), key, by_key, layout == "lines" and choices.open_ended, notes=notes
    )


def _lines(choices: ColumnChoices) -> Iterator[Reading]:
    if choices.preview.is_named:
        yield from _headed_lines(choices)
        return
    preview, pool = choices.preview, choices.pool
    start = 0 if choices.picked or choices.key else _leading_cells(pool)
    first, *rest = pool[start:]
    used = [column for column in pool[start:] if column.filled] or [first]
    is_uneven = preview.is_ragged or (len(used) > 1 and is_padded(used))
    is_even = not is_uneven and len(preview.rows) > 2 and len(used) > 1
    is_spaced = preview.sep == " " and len(preview.rows) <= 10
    ids = [column for column in pool[:start] if column.is_idlike and len(column.values) > 1]
    ids = [c for c in ids if not evidence.counts_the_rest(c, pool[start:])]
    plan = _row_each("lines", choices, pool[start:], ids[:1])
    kinds = {column.kind for column in used}
    has_repeats = len(used) > 2 and len(preview.rows) > 2 and repeats_within_rows(used)
    scores = {
        "no header": 5.0,
        "rows differ in length": 3 if is_uneven else 0,
        "columns share their values": 0 if has_repeats else 4 * shared_share(used),
        "rows repeat a value": -6 if has_repeats and not (preview.is_ragged or is_spaced) else 0,
        "a column of amounts or dates": -5 if is_even and kinds & {"decimal", "date"} else 0,
        "numbers beside words": -4 if is_even and {"integer", "text"} <= kinds else 0,
        "a key that repeats": -2 if plan.by_key and not is_uneven and not choices.key else 0,
    }
    whole = Reading(plan, scores)
    if start or choices.picked or choices.key or choices.options.layout or not rest:
        yield whole
        return
    chance = evidence.chance_of_lone_firsts(first, rest) if len(preview.rows) > 3 else 1.0
    counts_up = len(preview.rows) >= 20 and first.counts_up
    if chance < 1e-3 or counts_up:
        is_sure = chance < 1e-9 and first.kind != "integer"
        lone = {"each first cell is met only there": _LEAD if is_sure else _LEAD / 2}
        yield Reading(
            _row_each("lines", choices, rest, [first]), scores | lone, is_spelled_out=True
        )
    yield whole._replace(is_spelled_out=chance < 1e-3 or counts_up)


def _leading_cells(pool: list[Column]) -> int:
    """How many cells at the start of each headerless line are its id, its date or its size."""
    for at, column in enumerate(pool[:3]):
        if pool[at + 1 :] and evidence.counts_the_rest(column, pool[at + 1 :]):
            return at + 1
    if len(pool) > 2 and pool[1].kind == "date" and evidence.is_unlike_items(pool[1], pool[2:]):
        return 2 if pool[0].is_idlike or pool[0].is_unique else 0
    start = 0
    while start < 2 and evidence.is_unlike_items(pool[start], pool[start + 1 :]):
        start += 1
    return start


def _headed_lines(choices: ColumnChoices) -> Iterator[Reading]:
    preview, pool = choices.preview, choices.pool
    _, rest = _set_aside(choices)
    beyond = [column for column in rest if column.index >= len(preview.header or ())]
    named = rest[: len(rest) - len(beyond)]
    spread = evidence.spread_items(named)
    is_printed = preview.sep == " " and any(column.role == "quantity" for column in pool)
    # `id,items` above rows of any length
    outruns = any(column.filled for column in beyond) and not is_printed
    outruns = outruns and (len(preview.header or ()) == 1 or preview.columns[0].is_unique)
    if not (spread or outruns or choices.options.layout):
        return
    items = spread or (named[-1:] if beyond else [])
    items = items or [
        c for c in named if not (c.role in ("quantity", "detail") and c.kind in NUMERIC)
    ]
    if items := pool if choices.picked else [*items, *beyond]:
        taken = set(items)
        ids = [c for c in pool if c not in taken and evidence.is_row_id(c, pool)]
        yield Reading(_row_each("lines", choices, items, ids), {"items spread over columns": 16})


def _onehot(choices: ColumnChoices) -> Iterator[Reading]:
    is_named, is_told = choices.preview.is_named, bool(choices.options.layout)
    aside, rest = _set_aside(choices) if is_named or is_told else ([], choices.pool)
    flags = [column for column in rest if column.is_flag]
    has_item = any(not c.is_flag and c.role == "item" and not c.is_count for c in choices.used)
    plan = _row_each("onehot", choices, rest, aside)
    if not is_named and not is_told:
        if len(rest) > 2 and len(choices.preview.rows) > 2 and is_all_flags(rest):
            yield Reading(plan, {"only yes and no": 8}, is_provable=False)
    elif rest and (is_told or (len(rest) > 1 and is_all_flags(rest))):
        yield Reading(plan, {"only yes and no": 18})
    elif len(rest) > 1 and not has_item and evidence.holds_quantities(rest):
        yield Reading(plan, {"numbers, many of them zero": 12})
    elif len(flags) > 2 and 3 * len(flags) >= 2 * len(rest) and is_all_flags(flags):
        plan = _row_each("onehot", choices, flags, aside)
        yield Reading(plan, {"mostly yes and no": 12}, is_provable=False)


def _table(choices: ColumnChoices) -> Iterator[Reading]:
    preview = choices.preview
    if not preview.is_named:
        if choices.options.layout or (len(choices.used) > 1 and not preview.is_ragged):
            yield Reading(
                _row_each("table", choices, choices.pool, ()), {"no header": 3}, is_provable=False
            )
        return
    aside, _ = _set_aside(choices)
    # A few customers or ticket kinds make a category like any other, and ages may count up.
    aside = [c for c in aside if c.is_unique or not evidence.is_category(c)]
    aside = [c for c in aside if c.role != "detail" or c.kind == "date"]
    left_out = set(aside)
    rest = [column for column in choices.pool if column not in left_out]
    usable = [c for c in rest if c.kind in NUMERIC or evidence.is_category(c)]
    if choices.options.layout or choices.picked:
        usable = rest
    if not usable:
        return
    is_numeric = all(column.kind in (*NUMERIC, "empty") for column in usable)
    is_provable = len(usable) == len(rest) > 1 and not (is_numeric and not preview.nominal)
    has_key = any(c.role == "basket" and not c.is_unique for c in choices.used) or choices.key
    scores = {
        "a header": 6.0,
        "three attributes or more": 2 if len(usable) > 2 else 0,
        "a column names baskets": -4 if has_key else 0,
    }
    plan = _row_each("table", choices, usable, aside)
    yield Reading(plan, scores, is_provable=is_provable or choices.picked)


def _list(choices: ColumnChoices) -> Iterator[Reading]:
    preview, used, options = choices.preview, choices.used, choices.options
    is_told = bool(options.layout) or options.sep == ""
    if preview.is_ragged and not (preview.is_named or is_told or choices.item):
        return
    for item in [choices.item] if choices.item else used:
        others = [column for column in used if column is not item]
        ids = [
            c
            for c in others
            if (evidence.is_row_id(c, others) if preview.is_named else c.is_idlike)
        ]
        keys = choices.key or [c for c in others if c.role in evidence.KEY_ROLES or c.is_idlike]
        if not choices.key:
            keys = sorted(keys, key=lambda c: (c.role != "basket", c.index))[:1]
        one_row_each = not keys or not evidence.groups_of(keys)
        is_named = item.role in ("item", "basket")
        sep = "" if options.sep == "" else evidence.list_separator(item)
        is_list = evidence.holds_lists(item, one_row_each=one_row_each)
        if item.kind != "list" and not choices.item:
            is_other = item.role not in ("", "item", "basket")
            is_list &= not is_other and not (
                item.role == "basket" and any(c.role == "item" for c in others)
            )
            is_list &= is_named or len(others) < 2 or evidence.parts_recombine(item) > 0.1
            # With no header, a line of words is a basket already, and so is a line of cells.
            is_list &= preview.is_named or (bool(ids) if others else sep != " ")
        is_alone = not others and not choices.key and preview.is_named
        if not (is_list or is_told or is_alone):
            continue
        plan = _row_each("list", choices, [item], ids)
        scores = {
            "cells are lists": 14.0 if is_list else 7,
            "in brackets": 2 if item.kind == "list" else 0,
            "named for items": 3 if item.role == "item" else 0,
            "holds words": 2.5 if is_told and item.kind == "text" else 0,
        }
        is_split = sep != " " or is_list or bool(options.layout)
        yield Reading(replace(plan, inner_sep=sep if is_split else ","), scores)


_PROPOSERS = {
    "onehot": _onehot,
    "lines": _lines,
    "list": _list,
    "long": long_readings,
    "table": _table,
}
