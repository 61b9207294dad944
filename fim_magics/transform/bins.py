"""`--bins`: the numbers of a table's column become intervals."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.errors import MiningError, brief
from fim_magics.reading.infer.preview import NUMERIC, Column, Preview
from fim_magics.reading.notes import some
from fim_magics.reading.steps import Recoding
from fim_magics.reading.values import convention, parse_number
from fim_magics.runtime.compile import Array

# A number of intervals (0 leaves the values as they are), or the edges between them.
Cut = int | tuple[Decimal, ...]

DEFAULT_BINS = 3


def column_cuts(given: object, preview: Preview, columns: Sequence[Column]) -> dict[str, Cut]:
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


def binned(
    template: Baskets, counts: Array, cuts: Mapping[str, Cut], names: Sequence[str]
) -> Recoding:
    """`names` are those of all the table's columns; each label starts with one."""
    labels = template.labels.texts.tolist()
    cells: dict[str, dict[int, str]] = {name: {} for name in cuts}
    odd_names = sorted((name for name in names if "=" in name), key=len, reverse=True)
    for item, label in enumerate(labels):
        name = (
            next((n for n in odd_names if label.startswith(n + "=")), None)
            or label.partition("=")[0]
        )
        if name in cells:
            cells[name][item] = label[len(name) + 1 :]
    changed = []
    for name, texts in cells.items():
        comma = bool(convention(texts.values(), parse_number))
        values = {i: v for i, text in texts.items() if (v := parse_number(text, comma)) is not None}
        cut = cuts[name]
        if not values or (isinstance(cut, int) and len(set(values.values())) <= cut):
            continue
        items = sorted(values, key=values.__getitem__)
        rising = [values[item] for item in items]
        edges = _quantiles(rising, counts[items], cut) if isinstance(cut, int) else cut
        for item, interval in zip(items, _intervals(rising, edges), strict=True):
            labels[item] = f"{name}={interval}"
        changed.append(name)
    ids: dict[str, int] = {}
    new_ids = np.array([ids.setdefault(label, len(ids)) for label in labels], np.int32)
    note = f"Cut {some(changed, 6)} into intervals. --bins sets them; --bins 0 keeps the values."
    return Recoding.renumbering(template, new_ids, Labels(list(ids)), (note,) * bool(changed))


def _quantiles(rising: Sequence[Decimal], counts: Array, n_bins: int) -> tuple[Decimal, ...]:
    """Edge k is the least value with k/n of the rows below it."""
    below = np.cumsum(counts) - counts
    places = np.searchsorted(below * n_bins, np.arange(1, n_bins) * counts.sum())
    return tuple(sorted({rising[min(place, len(rising) - 1)] for place in (0, *places)}))


def _intervals(rising: Sequence[Decimal], edges: Sequence[Decimal]) -> list[str]:
    """The interval of each value. The outer ones reach to the least and the greatest value."""
    bounds = [rising[0]] * (rising[0] < edges[0]) + list(edges)
    closed = rising[-1] >= bounds[-1]
    bounds += [rising[-1]] * closed
    written = [f"{bound.normalize():f}" for bound in bounds]
    intervals, at = [], 0
    for value in rising:
        while at + 2 < len(bounds) and value >= bounds[at + 1]:
            at += 1
        end = "]" if closed and at + 2 == len(bounds) else ")"
        intervals.append(f"[{written[at]}, {written[at + 1]}{end}")
    return intervals
