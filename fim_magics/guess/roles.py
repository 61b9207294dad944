"""Each basket's customer and date, where a heading names them and the values agree."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.data.baskets import Baskets
from fim_magics.errors import MiningError
from fim_magics.guess.headings import dates_a_basket, names_an_id
from fim_magics.guess.sample import Sampled, TableSample
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import encoded, is_text, texts_by_code, whole
from fim_magics.reading.attributes import are_days_apart, ids_of, rival_of
from fim_magics.reading.cells import as_moments
from fim_magics.reading.conventions import DATES, UnsettledError, Values
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.dates import day_of, formats_of
from fim_magics.reading.plan import Plan
from fim_magics.reading.preview import Column

_FEWEST_CUSTOMERS, _LARGEST_SHARE = 20, 1 / 5
# So few baskets with two values are slips, and not a column that belongs to the rows.
_MOST_STRAYS = 0.01


class _Unfit(Exception):
    """Why a guessed role is dropped."""


def with_roles(sample: TableSample, reading: Reading) -> Reading:
    if not sample.is_named:
        return reading
    plan = Plan.of(sample, reading)
    taken = {*plan.items, plan.name, *(plan.key if len(plan.key) == 1 and plan.by_key else ())}
    columns = [
        column
        for column in sample.sampled
        if column not in taken and sample.reference(column.index) == column.name
    ]
    people = [c for c in columns if c.role == "person" and c.kind in ("integer", "code", "text")]
    people.sort(key=lambda column: (not names_an_id(column.name), -len(column.values)))
    named = (c for c in columns if dates_a_basket(c.name) or (c in plan.key and c.kind == "date"))
    dates = list(filter(_holds_days, named))
    customer, date = (own[0].name if own else None for own in (people, dates))
    return reading.completed(customer=customer, date=date)


def _holds_days(column: Sampled) -> bool:
    first = column.filled[0] if column.filled else ""
    is_long_number = column.kind in ("integer", "decimal") and len(first) > len("2024")
    return (column.kind == "date" or is_long_number) and bool(day_of(first) and formats_of(first))


def with_checked_roles(baskets: Baskets, dataset: Dataset) -> Baskets:
    """Keep each guessed role that all the baskets bear out. A guess never stops the reading."""
    if not baskets.guessed_roles or dataset.baskets is not None:
        return baskets
    table, attributes = baskets.attributes, dataset.readers[0].plan.attributes
    names = [] if table is None else table.column_names
    columns = {name: whole(table[name]) for name in names if table is not None}
    kept, notes = dict[str, str](), list[str]()
    for role in sorted(baskets.guessed_roles & columns.keys()):
        first, column = columns.pop(role), attributes[role]
        rival = columns.pop(rival_of(role), pa.nulls(len(first), first.type))
        try:
            check = _customers if role == "customer" else _dates
            columns[role], kept[role] = check(first, rival, column, dataset.reading), column.name
        except (_Unfit, MiningError) as error:
            reason = error if isinstance(error, _Unfit) else "its values cannot all be read"
            notes.append(f"Did not take {column.name} for the {role}: {reason}. --{role} takes it.")
    said = ", ".join(f"{role} {name}" for role, name in kept.items())
    return replace(
        baskets,
        attributes=pa.table(columns) if columns else None,
        guessed_roles=frozenset(kept),
        description=" · ".join(filter(None, [baskets.description, said])),
        notes=(*baskets.notes, *notes),
    )


def _customers(first: pa.Array, rival: pa.Array, column: Column, reading: Reading) -> pa.Array:
    customers = ids_of(first, column)
    _require_steady(pc.not_equal(customers, ids_of(rival, column)).true_count, len(first))
    codes, names = encoded(customers)
    if len(names) < _FEWEST_CUSTOMERS:
        raise _Unfit(f"it has under {_FEWEST_CUSTOMERS} values")
    if np.bincount(codes[codes >= 0]).max() > _LARGEST_SHARE * len(customers):
        raise _Unfit("one of its values has over a fifth of the baskets")
    return customers


def _dates(first: pa.Array, rival: pa.Array, column: Column, reading: Reading) -> pa.Array:
    both, values = pa.concat_arrays([first, rival]), Values.of(column, DATES, reading)
    if is_text(both) and as_moments(both) is None:  # days are far fewer to read than moments
        up_to_hour = pc.list_element(pc.split_pattern(both, ":", max_splits=1), 0)
        codes, texts = encoded(up_to_hour)
        days = pc.replace_substring_regex(texts, r"(T|,?\s+)\d\d?$", "")
        has_clock = not up_to_hour.equals(both)
        both = days.take(pa.array(codes, mask=codes < 0)) if has_clock else both
    try:
        moments = values.moments(both)
    except UnsettledError:
        ways = DATES.fitting(texts_by_code(both)[1]) or ()
        if len(ways) != 1:
            raise _Unfit("its dates can be read in two ways") from None
        moments = replace(values, way=ways[0]).moments(both)
    first, rival = moments[: len(first)], moments[len(first) :]
    _require_steady(int(are_days_apart(first, rival).sum()), len(first))
    return first


def _require_steady(n_varying: int, n_baskets: int) -> None:
    if n_varying > _MOST_STRAYS * n_baskets:
        raise _Unfit("it varies within baskets")
