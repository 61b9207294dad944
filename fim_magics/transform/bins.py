"""`--bins`: the numbers of a table's column become intervals."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from fim_magics.data.baskets import Operation, Step
from fim_magics.data.labels import Item, Labels
from fim_magics.errors import MiningError, brief, some
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.infer.preview import NUMERIC, Column, Preview
from fim_magics.reading.values import convention, parse_number
from fim_magics.runtime.compile import Array
from fim_magics.transform.recoding import Evidence, Recoding, Settle

# A number of intervals (0 leaves the values as they are), or the edges between them.
Cut = int | tuple[Decimal, ...]

DEFAULT_BINS = 3


@dataclass(frozen=True)
class Bins(Operation):
    """Cuts some columns at their `edges`. The first and the last interval have no outer end."""

    options = ("bins",)
    edges: Mapping[str, tuple[str, ...]]
    # All the table's columns. Each label starts with one.
    columns: tuple[str, ...] = field(compare=False)

    def step(self, labels: Labels) -> Step:
        shown, items = labels.objects.tolist(), list(labels.items)
        for column, values in _numbers(labels, self.edges, self.columns).items():
            edges = list(map(Decimal, self.edges[column]))
            names = _interval_names(min(values.values()), max(values.values()), edges)
            for item, value in values.items():
                place = bisect_right(edges, value)
                shown[item] = f"{column}={names[place]}"
                items[item] = interval(column, self.edges[column][place - 1] if place else "")
        return Recoding.merging(labels.relabelled(shown, items), shown)


def interval(column: str, lower_edge: str) -> Item:
    return Item("interval", ("interval", column, lower_edge), column)


def planned(dataset: Dataset, given: object) -> Settle | None:
    tables = [reader for reader in dataset.readers if reader.plan.layout == "table"]
    if given is not None and not tables:
        raise MiningError("--bins has a meaning only for the layout table. Remove it.")
    cuts: dict[str, Cut] = {}
    for reader in tables:
        cuts |= _column_cuts(given, reader.table.preview, reader.plan.items)
    columns = dict.fromkeys(column.name for reader in tables for column in reader.plan.items)
    return partial(_settled, cuts, tuple(columns)) if cuts else None


def _settled(cuts: Mapping[str, Cut], columns: tuple[str, ...], data: Evidence) -> Bins | None:
    edges = {}
    for column, values in _numbers(data.labels, cuts, columns).items():
        cut, items = cuts[column], sorted(values, key=values.__getitem__)
        if isinstance(cut, int):
            if len(set(values.values())) <= cut:
                continue
            counts = np.array([data.counts()[label] for label in data.labels.objects[items]])
            cut = _quantiles([values[item] for item in items], counts, cut)
        edges[column] = tuple(map(_written, cut))
    if not edges:
        return None
    data.notes.append(
        f"Cut {some(edges, 6)} into intervals. --bins sets them; --bins 0 keeps the values."
    )
    return Bins(edges, columns)


def _column_cuts(given: object, preview: Preview, columns: Sequence[Column]) -> dict[str, Cut]:
    """How each numeric column is to be cut, by its name."""
    default: Cut = DEFAULT_BINS
    named: dict[Column, Cut] = {}
    for name, value in _entries(given):
        if name is None:
            default = _cut(value)
            continue
        column = preview.find(name, "--bins")
        if column not in columns or column.kind not in (*NUMERIC, "empty"):
            raise MiningError(
                f"--bins names {column.name}, which is not a column of numbers that gives items. "
                f"It holds {some(column.values)}."
            )
        named[column] = _cut(value)
    numeric = [
        column
        for column in columns
        if column.kind in (*NUMERIC, "empty")
        and column.index not in preview.nominal
        and not any(re.match(r"0\d", value) for value in column.values)  # codes, such as 007
    ]
    if given is not None and not named and all(column.kind == "empty" for column in numeric):
        raise MiningError("--bins has no meaning here: no column holds numbers. Remove it.")
    cuts = dict.fromkeys(numeric, default) | named
    return {column.name: cut for column, cut in cuts.items() if cut}


def _entries(given: Any) -> list[tuple[object, object]]:
    if given is None or isinstance(given, Mapping):
        return list((given or {}).items())
    if isinstance(given, str):
        name, sign, value = given.rpartition("=")
        return [(name if sign else None, value)]
    if isinstance(given, list | tuple) and any(isinstance(part, str | Mapping) for part in given):
        return [entry for part in given for entry in _entries(part)]
    return [(None, given)]


def _cut(value: Any) -> Cut:
    if isinstance(value, Integral) or (
        isinstance(value, str) and re.fullmatch(r"\s*\d{1,6}\s*", value)
    ):
        if 0 <= int(value) <= 10_000:
            return int(value)
    else:
        parts = (
            re.split(r"[,;\s]+", value.strip("[]() "))
            if isinstance(value, str)
            else np.ravel(value)
        )
        finite = [str(part) for part in parts if not re.fullmatch(r"[-+]?inf|", str(part))]
        edges = [edge for part in finite if (edge := parse_number(part, False)) is not None]
        if edges and len(edges) == len(finite) and edges == sorted(set(edges)):
            return tuple(edges)
    raise MiningError(
        "--bins takes a number of intervals or their rising edges, as in 4, age=3 or "
        f"age=18,40,65; not {brief(value)}."
    )


def _numbers(
    labels: Labels, wanted: Mapping[str, object], columns: Sequence[str]
) -> dict[str, dict[int, Decimal]]:
    """For each wanted column that has numbers, its items and their values."""
    cells: dict[str, dict[int, str]] = {column: {} for column in wanted}
    with_sign = sorted((column for column in columns if "=" in column), key=len, reverse=True)
    for item, label in enumerate(labels.texts):
        column = next((c for c in with_sign if label.startswith(c + "=")), label.partition("=")[0])
        if column in cells:
            cells[column][item] = label[len(column) + 1 :]
    numbers = {}
    for column, texts in cells.items():
        comma = bool(convention(texts.values(), parse_number))
        values = {i: v for i, text in texts.items() if (v := parse_number(text, comma)) is not None}
        if values:
            numbers[column] = values
    return numbers


def _quantiles(rising: Sequence[Decimal], counts: Array, n_bins: int) -> tuple[Decimal, ...]:
    """Edge k is the least value with k/n of the rows below it."""
    below = np.cumsum(counts) - counts
    places = np.searchsorted(below * n_bins, np.arange(1, n_bins) * counts.sum())
    return tuple(sorted({rising[min(place, len(rising) - 1)] for place in places} - {rising[0]}))


def _interval_names(least: Decimal, greatest: Decimal, edges: Sequence[Decimal]) -> list[str]:
    """The outer intervals are shown as far as the values reach."""
    bounds = list(map(_written, (least, *edges, greatest)))
    return [
        *(f"[{low}, {high})" for low, high in pairwise(bounds[:-1])),
        f"[{bounds[-2]}, {bounds[-1]}]",
    ]


def _written(number: Decimal) -> str:
    return f"{number.normalize():f}"
