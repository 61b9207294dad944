"""Choose among the proposals for a table, and spell the choice out as a reading; or ask."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fim_magics.errors import MiningError, brief, some
from fim_magics.guess.choices import Choices, is_row_id
from fim_magics.guess.clues import ENOUGH, LEAD, PLAUSIBLE, Proposal
from fim_magics.guess.conventions import with_conventions
from fim_magics.guess.doubts import Doubt, Keywords
from fim_magics.guess.grouping import Grouping
from fim_magics.guess.headings import is_count
from fim_magics.guess.lines import counts_the_rest, lines_proposals, list_proposals
from fim_magics.guess.long import ENOUGH_BASKETS, long_proposals, written_once
from fim_magics.guess.roles import with_roles
from fim_magics.guess.sample import NUMERIC, Sampled, TableSample, is_all_flags
from fim_magics.guess.wide import is_quantity, onehot_proposals, table_proposals
from fim_magics.options.declarations import NOTATIONS
from fim_magics.options.layouts import LAYOUTS
from fim_magics.options.reading import Reading
from fim_magics.reading.plan import Plan
from fim_magics.reading.preview import as_ranges
from fim_magics.reading.tables import RowTable
from fim_magics.reading.values import truth
from fim_magics.reading.where import parse_test

# The first sample has this many rows or cells. One that shows too little grows, up to the last.
_FIRST_ROWS, _FIRST_CELLS, _GROWTH, _MOST_CELLS = 1600, 16_000, 8, 500_000
_ONES_AMONG_QUANTITIES = 0.2
_PROPOSERS = {
    "onehot": onehot_proposals,
    "lines": lines_proposals,
    "list": list_proposals,
    "long": long_proposals,
    "table": table_proposals,
}


def with_layout(table: RowTable, reading: Reading) -> Reading:
    """The reading, with what each of the table's columns is for."""
    if reading.format == "arff" and not (reading.basket or reading.item is not None):
        is_onehot = is_all_flags(TableSample.of(table, 0).sampled)
        reading = reading.completed(layout="onehot" if is_onehot else "table")
    if reading.may_guess:
        choices, proposals = judged(table, reading)
        _doubt_weight(choices, table.name)
        if not is_clear(proposals):
            raise Doubt(table.name, _cause(proposals), offers(choices, proposals))
        sample, reading = choices.sample, _spelled_out(choices, proposals[0])
        _doubt_returns(sample, reading, table.name)
    else:
        sample = TableSample.of(table, 0)
    return with_conventions(sample, with_roles(sample, reading))


def judged(table: RowTable, reading: Reading) -> tuple[Choices, list[Proposal]]:
    """The proposals, the likeliest first, on a sample that holds enough baskets to judge them."""
    width = max(len(table.preview.columns), 1)
    n_rows = min(_FIRST_ROWS, _FIRST_CELLS // width)
    while True:
        choices = Choices.of(TableSample.of(table, n_rows), reading)
        if not (proposals := _proposals(choices)):
            raise MiningError(
                f"No columns of {table.name} fit that layout. Check --layout and the columns."
            )
        best, growth = proposals[0], _GROWTH
        if is_clear(proposals):
            is_judged = best.layout == "long" and not choices.key
            n_baskets = len(best.key[0].values) if is_judged else ENOUGH_BASKETS
            growth = (
                min(2 * ENOUGH_BASKETS // n_baskets, _GROWTH) if n_baskets < ENOUGH_BASKETS else 0
            )
        is_last = choices.sample.is_whole or n_rows * growth * width > _MOST_CELLS
        if is_last or not growth or not any(own.layout == "long" for own in proposals):
            return choices, proposals
        n_rows = max(n_rows, len(choices.sample.rows)) * growth


def _proposals(choices: Choices) -> list[Proposal]:
    layouts = [choices.reading.layout] if choices.reading.layout else list(_PROPOSERS)
    if choices.item or choices.name:
        layouts = [own for own in layouts if own == "long" or (own == "list" and not choices.name)]
    if outcome := choices.outcome:  # only these keep a column apart
        layouts = [own for own in layouts if own in ("onehot", "table")] or layouts
    proposals: list[Proposal] = []
    for layout in layouts:
        found = _PROPOSERS[layout](choices)
        proposals += (own for own in found if not outcome or _keeps(own, outcome, choices.reading))
        if layout == "onehot" and any(own.is_provable for own in proposals):
            break  # nothing else comes close, and the columns may be thousands
    return sorted(proposals, key=lambda proposal: -proposal.score)


def _keeps(proposal: Proposal, outcome: Sampled, reading: Reading) -> bool:
    """A one-hot column can be the outcome only by its yes."""
    if proposal.layout != "onehot" or reading.layout:
        return True
    value = str(reading.outcome).partition("=")[2]
    return outcome in proposal.items and (not value or bool(truth(value))) and proposal.is_provable


def is_clear(proposals: Sequence[Proposal]) -> bool:
    best, *others = proposals
    if not others:
        return best.is_provable
    return best.is_provable and best.score >= max(others[0].score + LEAD, ENOUGH)


def _cause(proposals: Sequence[Proposal]) -> str:
    best, *others = proposals
    if not others:
        return f"it may hold {LAYOUTS[best.layout].holds}, but nothing shows that for sure"
    rival = others[0]
    if rival.layout != best.layout:
        return f"it may hold {LAYOUTS[best.layout].holds}, or {LAYOUTS[rival.layout].holds}"
    if best.layout in ("long", "list"):
        job = "name a basket" if rival.key != best.key else "hold the items"
        return f"more than one column could {job}"
    apart = {column.name for column in set(best.items) ^ set(rival.items)}
    return f"{some(sorted(apart))} may or may not hold items"


def offers(choices: Choices, proposals: Sequence[Proposal]) -> list[Keywords]:
    """For each plausible proposal, the keywords that ask for just that one."""
    plausible = [own for own in proposals if own.score > proposals[0].score - PLAUSIBLE]
    return [_offer(choices, proposal, plausible) for proposal in plausible]


def _offer(choices: Choices, proposal: Proposal, every: Sequence[Proposal]) -> Keywords:
    sample, layout = choices.sample, proposal.layout
    is_listed_too = any(own.layout == "list" and own.items == proposal.items for own in every)
    keywords: Keywords = {"layout": layout} if layout != "long" or is_listed_too else {}
    if proposal.key and not choices.key:
        names = _references(sample, proposal.key)
        keywords["basket"] = list(names) if names[1:] else names[0]
    if layout in ("long", "list"):
        keywords |= {} if choices.item else {"item": sample.reference(proposal.items[0].index)}
        if proposal.name and not choices.name:
            keywords["names"] = sample.reference(proposal.name.index)
    elif not choices.is_picked:
        has_rival = sum(own.layout == layout for own in every) > 1
        if has_rival or list(proposal.items) != choices.pool:
            keywords["columns"] = list(_as_ranges(sample, proposal))
    if sample.header is None and sample.sep and layout != "lines":
        keywords["header"] = False
    return keywords | dict(proposal.stated)


def _references(sample: TableSample, columns: Sequence[Sampled]) -> tuple[str, ...]:
    return tuple(sample.reference(column.index) for column in columns)


def _as_ranges(sample: TableSample, proposal: Proposal) -> tuple[str, ...]:
    return tuple(as_ranges(sample, [column.index for column in proposal.items], proposal.layout))


def _doubt_weight(choices: Choices, name: str) -> None:
    """Distinct baskets beside a column such as `count` have probably been added up."""
    reading, sample = choices.reading, choices.sample
    counts = [c for c in choices.used if c.kind == "integer" and is_count(c.heading)]
    if reading.weight is not None or len(choices.used) < 2 or len(counts) != 1:
        return
    (weight,) = counts
    if (
        weight.counts_up
        or weight.values.keys() <= {"1", "0"}
        or (choices.is_picked or weight is choices.item)
    ):
        return
    reference = sample.reference(weight.index)
    weighed = Choices.of(sample, replace(reading, weight=reference))
    if not (proposals := _proposals(weighed)):
        return
    best = proposals[0]
    if best.layout == "long":
        baskets = Grouping(best.key)
        is_size = weight.cells[0] == str((baskets.codes == baskets.codes[0]).sum())
        is_likely = baskets.is_constant(weight) and not is_size
    else:
        rows = list(zip(*(column.cells for column in best.items), strict=True))
        is_likely = len(set(rows)) == len(rows) and not counts_the_rest(weight, best.items)
    if is_likely:
        cause = f"each row may count as often as its {weight.name} says"
        first = {"weight": reference} | (
            {} if is_clear(proposals) else offers(weighed, proposals)[0]
        )
        raise Doubt(name, cause, [first, {"weight": False}], always_ask=True)


def _doubt_returns(sample: TableSample, reading: Reading, name: str) -> None:
    """Small whole numbers with a few below zero may be quantities, whatever their heading."""
    is_settled = reading.quantity is not None or reading.keep_returns or reading.literal
    if reading.layout != "long" or is_settled:
        return
    plan = Plan.of(sample, reading)
    tested = [parse_test(test, sample, reading).column for test in reading.where]
    taken = {*plan.items, *plan.key, *plan.attributes.values(), *tested}
    for column in sample.sampled:
        if column in taken or column.role or column.kind != "integer":
            continue
        n_negative = sum(n for value, n in column.values.items() if value.startswith("-"))
        n_ones = column.values["1"] + column.values["1.0"]
        if 0 < n_negative < n_ones >= _ONES_AMONG_QUANTITIES * len(column.filled):
            readings: list[Keywords] = [
                {"quantity": sample.reference(column.index)},
                {"keep_returns": True},
            ]
            cause = f"some rows have a negative {column.name}"
            hints = ["those rows are returns: drop them", "they are purchases: keep them"]
            raise Doubt(name, cause, readings, always_ask=True, hints=hints)


def _spelled_out(choices: Choices, proposal: Proposal) -> Reading:
    sample, reading, layout = choices.sample, choices.reading, proposal.layout
    flags: dict[str, Any] = {"layout": layout, **proposal.implied}
    if layout in ("long", "list"):
        flags["item"], reading = (
            sample.reference(proposal.items[0].index),
            reading.without("columns"),
        )
    elif layout == "table":
        flags["columns"] = _references(sample, proposal.items)
        numbers = (c for c in proposal.items if is_quantity(c) and c.index not in sample.nominal)
        flags["numbers"] = _references(sample, list(numbers)) or None
    elif list(proposal.items) != choices.pool or len(choices.pool) < len(sample.columns):
        flags["columns"] = _as_ranges(sample, proposal)
    if layout == "long":
        _refuse_split_cells(sample)
        flags["basket"] = _references(sample, proposal.key)
        flags["names"] = proposal.name and sample.reference(proposal.name.index)
    elif not choices.key and reading.id is None:
        flags |= _naming(choices, proposal)
    reading = reading.completed(**flags)
    if layout in ("long", "lines") and _are_whole_numbers(proposal.items) and sample.sep:
        reading = _with_notation(reading, "floats")
    return _with_long_details(sample, reading, proposal) if layout == "long" else reading


def _naming(choices: Choices, proposal: Proposal) -> dict[str, Any]:
    """Where a row is a basket, an id beside its items names it, or joins it to further rows."""
    sample, items = choices.sample, set(proposal.items)
    others = [c for c in choices.used if c not in items and c.kind != "date"]
    if sample.is_named:
        ids = [c for c in others if is_row_id(c) or (c in choices.aside and c.index == 0)]
        ids = ids or [c for c in others if c.index in sample.row_names]
    else:
        ids = [c for c in others if c.is_idlike and len(c.values) > 1]
        ids = [c for c in ids if not counts_the_rest(c, proposal.items)]
    if not ids:
        return {}
    key = min(ids, key=lambda column: column.role != "basket")
    joins = (key.role == "basket" or not sample.is_named) and proposal.layout != "table"
    reference = sample.reference(key.index)
    return {"basket": (reference,)} if joins and not key.is_unique else {"id": reference}


def _are_whole_numbers(columns: Sequence[Sampled]) -> bool:
    values = " ".join(value for column in columns[:_GROWTH] for value in column.values)
    return bool(re.fullmatch(r"(?:\d++(?:\.0)?(?: |\Z))++", values))


def _with_notation(reading: Reading, name: str) -> Reading:
    is_open = reading.notation is None or "notation" in reading.guessed
    if reading.literal or not is_open or reading.format not in ("csv", "excel"):
        return reading
    names = tuple(own for own in NOTATIONS if own == name or reading.has(own))
    return replace(reading, notation=names, guessed=reading.guessed | {"notation"})


def _with_long_details(sample: TableSample, reading: Reading, proposal: Proposal) -> Reading:
    tested = [parse_test(test, sample, reading).column for test in reading.where]
    of_baskets = [*proposal.key, *tested, *Plan.of(sample, reading).attributes.values()]
    sparse = written_once(sample, proposal.key, list(dict.fromkeys(of_baskets)))
    quantities = [c for c in sample.sampled if c.role == "quantity" and c.kind in NUMERIC]
    # A test of the user's own on the quantities takes the place of dropping the returns.
    drops_returns = not (reading.literal or reading.keep_returns or set(quantities) & set(tested))
    quantity = sample.reference(quantities[0].index) if quantities and drops_returns else None
    return reading.completed(fill=_references(sample, sparse) or None, quantity=quantity)


def _refuse_split_cells(sample: TableSample) -> None:
    """Where many rows outrun the header, a label has been cut at its own separator."""
    width = len(sample.header or ())
    longer = [row for row in sample.rows if any(row[width:])] if width else []
    # A few such rows are refused as they are read, with their line. All may be a nameless column.
    is_some = sample.sep == " " or len(longer) < len(sample.rows)
    if longer and len(longer) >= len(sample.rows) / 3 and is_some:
        raise MiningError(
            f"The row {brief(sample.sep.join(longer[0]))} has {len(longer[0])} cells, and the "
            f"header has {width}. Put quotes around any cell that holds {sample.sep!r}, or export "
            "with another separator."
        )
