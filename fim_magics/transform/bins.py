"""`--bins`: the numbers of a table's column become intervals."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple, SupportsInt, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import Operation, Step
from fim_magics.data.labels import Item, Labels
from fim_magics.errors import MiningError, brief, some
from fim_magics.options.parsers import bins_entries
from fim_magics.reading.arrow_text import encoded, numbers
from fim_magics.reading.cells import as_floats
from fim_magics.reading.conventions import NUMBERS
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.preview import Column
from fim_magics.reading.reader import Reader
from fim_magics.reading.values import is_number, parse_number, written
from fim_magics.runtime.run import Run
from fim_magics.transform.recoding import DataSoFar, Recoding, Settle

# A number of intervals (0 leaves the values as they are), or the edges between them.
Cut = int | tuple[Decimal, ...]

DEFAULT_BINS = 3
_MANY_ROWS = 5000


@dataclass(frozen=True)
class Bins(Operation):
    """Cuts some columns at their `edges`. The first and the last interval have no outer end."""

    options = ("bins",)
    edges: Mapping[str, tuple[str, ...]]
    # All the table's columns. Each label starts with one.
    columns: tuple[str, ...] = field(compare=False)

    def step(self, labels: Labels) -> Step:
        groups, cut = np.arange(len(labels)), dict[int, tuple[str, Item]]()
        for column, found in numbers_by_column(labels, self.edges, self.columns).items():
            edges = ("", *self.edges[column])
            exact = list(map(Decimal, edges[1:]))
            least, greatest = found.exact([found.values.argmin(), found.values.argmax()])
            names = _interval_names(least, greatest, exact)
            places = np.searchsorted(np.array(exact, float), found.values, "right")
            for place, (first, last) in _ends(found.values, places).items():
                if found.values[first] == found.values[last]:
                    names[place] = written(found.exact([first])[0])
            # An interval takes the place of its first item.
            firsts = np.full(len(edges), -1)
            firsts[places[::-1]] = found.items[::-1]
            groups[found.items] = firsts[places]
            for first, name, edge in zip(firsts.tolist(), names, edges, strict=True):
                if first >= 0:
                    cut[first] = f"{column}={name}", interval(column, edge)
        is_kept = groups == np.arange(len(labels))
        kept, new_ids = np.flatnonzero(is_kept), (np.cumsum(is_kept, dtype=np.int32) - 1)[groups]
        left = labels.subset(kept, new_ids)
        shown, items = left.objects.tolist(), list(left.items)
        for first, entry in cut.items():
            shown[new_ids[first]], items[new_ids[first]] = entry
        return Recoding(left.relabelled(shown, items), new_ids)


class Numbers(NamedTuple):
    """A column's items that are numbers, with their values and the text of each."""

    items: Array
    values: Array
    texts: pa.Array
    decimal: str

    def exact(self, places: Iterable[SupportsInt]) -> list[Decimal]:
        texts = [self.texts[int(place)].as_py() for place in places]
        return [parse_number(text, self.decimal) or Decimal(0) for text in texts]


def _ends(values: Array, places: Array) -> dict[int, tuple[int, int]]:
    """For each interval that has any, the positions of its least value and of its greatest."""
    rising = np.argsort(values)
    used, starts, sizes = np.unique(places[rising], return_index=True, return_counts=True)
    ends = zip(rising[starts].tolist(), rising[starts + sizes - 1].tolist(), strict=True)
    return dict(zip(used.tolist(), ends, strict=True))


def interval(column: str, lower_edge: str) -> Item:
    return Item("interval", ("interval", column, lower_edge), column)


def planned(dataset: Dataset, given: object) -> Settle | None:
    tables = [reader for reader in dataset.readers if reader.plan.layout == "table"]
    if given is not None and not tables:
        raise MiningError("--bins has a meaning only for the layout table. Remove it.")
    cuts: dict[str, Cut] = {}
    for reader in tables:
        cuts |= _column_cuts(given, reader)
    columns = dict.fromkeys(column.name for reader in tables for column in reader.plan.items)
    return partial(_settled, cuts, tuple(columns)) if cuts else None


def spare_labels(dataset: Dataset, given: object, run: Run) -> None:
    """Round a large table's numbers down while reading, without changing their intervals.

    Otherwise each distinct number becomes a label, only to be merged into its interval.
    """
    if len(dataset.readers) != 1 or dataset.bytes_to_mine() > run.memory:
        return
    reader = dataset.readers[0]
    is_large = reader.plan.layout == "table" and reader.table.n_rows() >= _MANY_ROWS
    if not (is_large and not reader.by_key and not reader.tests):
        return
    cuts = _column_cuts(given, reader)
    varied = [c for c in reader.plan.items if c.name in cuts and 2 * len(c.values) > len(c.cells)]
    varied = [column for column in varied if column.index not in reader.rows.respelt]
    if not varied:
        return
    for column, values in reader.numbers_in(varied).items():
        rising, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        cut = cuts[column.name]
        n_bins = cut if isinstance(cut, int) else 0
        if len(rising) > n_bins + 1 and max(-rising[0], rising[-1]) < 2**53:
            edges = np.searchsorted(rising, np.array(() if isinstance(cut, int) else cut, float))
            # The first few show that there are more values than intervals.
            places = [*range(n_bins + 1), *_quantile_places(counts, n_bins), *edges, len(rising)]
            places += [place + 1 for place in places]  # and these, that an interval has several
            reader.rows.rounding[column.index] = np.unique(rising.take(places, mode="clip"))


def _settled(cuts: Mapping[str, Cut], columns: tuple[str, ...], data: DataSoFar) -> Bins | None:
    edges = {}
    for column, found in numbers_by_column(data.labels, cuts, columns).items():
        cut = cuts[column]
        if isinstance(cut, int):
            if len(pc.unique(pa.array(found.values))) <= cut:
                continue
            cut = _quantiles(found, data.read_counts[found.items], cut)
        edges[column] = tuple(map(written, cut))
    if not edges:
        return None
    data.notes.append(
        f"Cut {some(edges, 6)} into intervals. --bins sets them; --bins 0 keeps the values."
    )
    return Bins(edges, columns)


def _column_cuts(given: object, reader: Reader) -> dict[str, Cut]:
    """How each column of numbers is to be cut, by its name."""
    preview, default = reader.table.preview, cast(Cut, DEFAULT_BINS)
    named: dict[Column, Cut] = {}
    for name, value in bins_entries(given):
        if name is None:
            default = _cut(value)
            continue
        column = preview.find(name, "--bins")
        has_numbers = not column.values or any(map(is_number, column.values))
        if column not in reader.plan.items or not has_numbers:
            raise MiningError(
                f"--bins names {column.name}, which is not a column of numbers that gives items. "
                f"It holds {some(column.values)}."
            )
        named[column] = _cut(value)
    numeric = preview.find_all(reader.reading.numbers, "--numbers")
    has_no_numbers = not named and not any(column.filled for column in numeric)
    if given is not None and default and has_no_numbers:
        raise MiningError("--bins has no meaning here: no column holds numbers. Remove it.")
    cuts = dict.fromkeys(numeric, default) | named
    return {column.name: cut for column, cut in cuts.items() if cut}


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
        edges = [edge for part in finite if (edge := parse_number(part)) is not None]
        if edges and len(edges) == len(finite) and edges == sorted(set(edges)):
            return tuple(edges)
    raise MiningError(
        "--bins takes a number of intervals or their rising edges, as in 4, age=3 or "
        f"age=18,40,65; not {brief(value)}."
    )


def by_column(labels: Labels, columns: Sequence[str]) -> dict[str, Array]:
    """The items of each of a table's columns."""
    texts = labels.arrow.cast(pa.string())
    # A column's name ends at the label's first =, unless it holds one itself.
    codes, heads = encoded(pc.list_element(pc.split_pattern(texts, "=", max_splits=1), 0))
    names = heads.to_pylist()
    for column in sorted((column for column in columns if "=" in column), key=len):
        codes[numbers(pc.starts_with(texts, column + "="))] = len(names)
        names.append(column)
    order = np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(codes, minlength=len(names))))[:-1]
    return {name: items for name, items in zip(names, groups, strict=True) if len(items)}


def numbers_by_column(
    labels: Labels, wanted: Iterable[str], columns: Sequence[str]
) -> dict[str, Numbers]:
    """For each wanted column that has numbers, its items and their values."""
    texts, items_of = labels.arrow.cast(pa.string()), by_column(labels, columns)
    found = {
        column: _parsed(items, pc.utf8_slice_codeunits(texts.take(items), len(column) + 1))
        for column in wanted
        if (items := items_of.get(column)) is not None
    }
    return {column: parsed for column, parsed in found.items() if len(parsed.items)}


def _parsed(items: Array, texts: pa.Array) -> Numbers:
    values, decimal = as_floats(texts), "."
    if values is None:
        written = texts.to_pylist()
        decimal = (NUMBERS.fitting(written) or ".")[0]
        values = np.array([parse_number(text, decimal) for text in written], float)
    known = ~np.isnan(values)
    return Numbers(items[known], values[known], texts.filter(known), decimal)


def _quantiles(found: Numbers, counts: Array, n_bins: int) -> tuple[Decimal, ...]:
    rising = np.argsort(found.values)
    places = _quantile_places(counts[rising], n_bins)
    least, *edges = found.exact([rising[0], *rising.take(places, mode="clip")])
    return tuple(sorted(set(edges) - {least}))


def _quantile_places(counts: Array, n_bins: int) -> Array:
    """Of rising values with these counts, edge k is the least with k/n of the rows below it."""
    below = np.cumsum(counts) - counts
    return np.asarray(np.searchsorted(below * n_bins, np.arange(1, n_bins) * counts.sum()))


def _interval_names(least: Decimal, greatest: Decimal, edges: Sequence[Decimal]) -> list[str]:
    """The outer intervals are shown as far as the values reach."""
    bounds = list(map(written, (least, *edges, greatest)))
    return [
        *(f"[{low}, {high})" for low, high in pairwise(bounds[:-1])),
        f"[{bounds[-2]}, {bounds[-1]}]",
    ]
