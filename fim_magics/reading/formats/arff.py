"""Weka's ARFF: columns declared above the data, which is dense or sparse."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import NoteCounts
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import clean_codes
from fim_magics.reading.blocks import Ready
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.formats.python import keyed_chunk
from fim_magics.reading.grids import Cells, Grid, split_cells
from fim_magics.reading.preview import Preview, Rows, n_preview_rows
from fim_magics.reading.tables import Wanted, refuse_table_options, split_by_text
from fim_magics.reading.text import Text, TextBlock
from fim_magics.reading.values import FLAGS, truth

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.I | re.M)
_DATA = re.compile(r"^[ \t]*@data\b.*", re.I | re.M)
# Commas, tabs and spaces all set values apart, and % starts a comment.
_TOKEN = re.compile(rf"{_QUOTED}|[{{}}]|%.*|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_LINE = re.compile(r"[^\r\n]+")


class Declared(NamedTuple):
    """One attribute. `first` is the first of a nominal one's values, and else empty."""

    name: str
    is_nominal: bool
    first: str


def open_arff(probe: Probe, reading: Reading) -> Content:
    head, name, text = probe.head()[0].replace("\r", "\n"), probe.file.name, copy(probe.text)
    data = _DATA.search(head)
    if not data:
        raise MiningError(f"{name} declares ARFF attributes but has no @data line. Add it.")
    attributes = []
    for written, kind in ATTRIBUTE.findall(head, 0, data.start()):
        if kind.lower().startswith("relational"):
            raise MiningError(f"{name} has the relational attribute {written}. Flatten it first.")
        first = _bare(_TOKEN.findall(kind + " }")[1]) if kind[0] == "{" else ""
        attributes.append(Declared(_bare(written), kind[0] in "{sS", first))
    if not re.compile(r"(?:\s|%.*+)*+\{").match(head, data.end()):
        text.start = len(head[: data.end()].encode())
        return Content(ArffTable(text, attributes, head[data.end() :]), text)
    refuse_table_options(reading, "onehot", "sparse ARFF")
    baskets = list(_sparse_baskets(probe.whole_text()[data.end() :], attributes, name))
    return Content(
        Ready(name, "sparse ARFF", keyed_chunk(baskets, None, probe.run, reading)), probe.text
    )


def _bare(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _rows(data: str, n_columns: int, name: str) -> Iterator[dict[int, str] | list[str]]:
    """Each dense row as a list, and each sparse one as a dict from its columns to their values."""
    for line in _LINE.finditer(data):
        tokens = [token for token in _TOKEN.findall(line[0]) if token[0] != "%"]
        if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
            if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
                raise MiningError(
                    f"{name} gives a row the weight {brief(tokens[-2])}, and each basket counts "
                    "once. Remove the weights, or repeat the rows."
                )
            del tokens[-3:]
        places, values = tokens[1:-1:2], tokens[2:-1:2]
        if tokens[:1] + tokens[-1:] == ["{", "}"] and len(places) == len(values):
            if all(place.isdecimal() and int(place[:10]) < n_columns for place in places):
                yield dict(zip(map(int, places), map(_bare, values), strict=True))
                continue
        elif len(tokens) == n_columns and "{" not in tokens:
            yield list(map(_bare, tokens))
            continue
        if tokens:
            raise MiningError(
                f"{name} has a row that fits no attributes: {brief(line[0])}. Mend it."
            )


def _sparse_baskets(data: str, attributes: Sequence[Declared], name: str) -> Iterator[list[str]]:
    """A yes or a count gives the attribute as an item; another value gives `attribute=value`."""

    def item(at: int, value: str) -> str:
        is_yes = truth(value)
        if is_yes is None or (attributes[at].is_nominal and value.lower() not in FLAGS):
            return f"{attributes[at].name}={value}"
        return attributes[at].name if is_yes else ""

    # A value that is left out is the first that was declared.
    omitted = {at: own.first for at, own in enumerate(attributes) if item(at, own.first)}
    for row in _rows(data, len(attributes), name):
        values = omitted | (row if isinstance(row, dict) else dict(enumerate(row)))
        yield list(filter(None, map(item, values, values.values())))


class ArffTable:
    """The rows of a dense file, as a table."""

    notes: tuple[str, ...] = ()

    def __init__(self, text: Text, attributes: Sequence[Declared], head: str) -> None:
        self.text, self.name, self._attributes = text, text.file.name, attributes
        self.labels = [attribute.name for attribute in attributes]
        sampled = "\n".join(_LINE.findall(head)[: n_preview_rows(len(attributes))])
        nominal = frozenset(at for at, own in enumerate(attributes) if own.is_nominal)
        self.preview = Preview(self.labels, self._dense(sampled), ",", nominal)
        self._bytes_per_row = (len(sampled) + 1) / max(len(self.preview.rows), 1)

    def _dense(self, data: str) -> list[list[str]]:
        return [
            [row.get(at, own.first or "0") for at, own in enumerate(self._attributes)]
            if isinstance(row, dict)
            else row
            for row in _rows(data, len(self.labels), self.name)
        ]

    def sample(self, n_rows: int) -> tuple[Rows, bool]:
        return self.preview.rows, False

    def n_rows(self) -> int:
        return int(self.text.size() / self._bytes_per_row) + 1

    def blocks(self, size: int, wanted: Wanted) -> Iterator[TextBlock]:
        return self.text.blocks(size)

    def grid(self, block: TextBlock, wanted: Wanted) -> tuple[Grid, NoteCounts]:
        if not re.search(rb"""['"%{\t]""", block.data):  # plain commas need no Python
            cells, _ = split_cells(block.data, block.spans, ",", "")
            if (cells.rows.sizes() == len(self.labels)).all():
                return cells, NoteCounts()
        rows = self._dense(block.data.decode())
        codes, words = clean_codes(pa.array([cell for row in rows for cell in row], pa.string()))
        return Cells(
            Sets.of_sizes(np.full(len(rows), len(self.labels)), codes), words
        ), NoteCounts()

    def split(self, n: int) -> Sequence["ArffTable"]:
        return split_by_text(self, n)
