"""JSON and JSON Lines. Numbers are kept as the text that they were written in."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache
from typing import Any

import pyarrow as pa

from fim_magics.console import encodable
from fim_magics.data.baskets import NoteCounts
from fim_magics.errors import MiningError, brief, some
from fim_magics.options.reading import Reading
from fim_magics.reading.blocks import Ready
from fim_magics.reading.formats.arrow import MemoryTable, arrow_preview, arrow_rows
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.formats.python import collection_chunk, keyed_chunk
from fim_magics.reading.grids import Columns, Grid
from fim_magics.reading.preview import Rows
from fim_magics.reading.tables import Wanted, refuse_table_options, split_by_text
from fim_magics.reading.text import Text, TextBlock
from fim_magics.reading.values import truth
from fim_magics.runtime.garbage import collector_paused

Record = dict[str, Any]
_FIRST_RECORDS = 400
_NESTED = frozenset({dict, list})

# Not a blank line, a comment or a Markdown fence.
LINE = re.compile(rb"(?<![^\r\n])[ \t]*+(?!#|//|```)\S[^\r\n]*")


@collector_paused()
def open_json(probe: Probe, reading: Reading) -> Content:
    data = entries_of(document_of(probe), probe.file.name, reading.has("columns"))
    if isinstance(data, list) and data and isinstance(data[0], dict):
        if reading.has("keys"):
            return Content(_keys_as_items(data, probe, reading), probe.text)
        return Content(MemoryTable.of_arrow(probe.file.name, _table(data)), probe.text)
    refuse_table_options(reading, "list", "JSON that holds only lists")
    chunk = collection_chunk(data, probe.run, reading)
    return Content(Ready(probe.file.name, "a list for each basket", chunk), probe.text)


@collector_paused()
def open_json_lines(probe: Probe, reading: Reading) -> Content:
    if reading.has("keys"):
        records = _records(probe.whole_text().encode(), probe.text, 0)
        return Content(_keys_as_items(records, probe, reading), probe.text)
    table = JsonLinesTable(copy(probe.text), *first_records(probe))
    return Content(table, table.text)


@collector_paused()
def document_of(probe: Probe) -> Any:
    return probe.remembered("json", lambda: _decoded(probe.whole_text(), probe.text))


def first_records(probe: Probe) -> tuple[list[Record], int]:
    """Those of JSON Lines, and how many bytes they take."""
    sampled = b"".join(probe.head()[0].encode().splitlines(keepends=True)[:_FIRST_RECORDS])
    return probe.remembered("records", lambda: _records(sampled, probe.text, 0)), len(sampled)


def _number(text: str) -> str:
    return text.removesuffix(".0")


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise KeyError(key)
    return record


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=str, parse_float=_number, parse_constant=lambda _: None
)


def _decoded(document: str, text: Text, offset: int | None = None) -> Any:
    try:
        return _DECODER.decode(document.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        line, cause = error.lineno if offset is None else text.line_at(offset), error.msg
    except KeyError as error:
        raise MiningError(
            f"{text.file.name} has the key {brief(error.args[0])} twice in one object, so one "
            "value would be lost. Give each its own key."
        ) from None
    except RecursionError:
        line, cause = 1, "nested too deeply"
    raise MiningError(f"Line {line:,} of {text.file.name} is not valid JSON: {cause}. Mend it.")


def entries_of(data: Any, name: str, is_by_column: bool) -> Record | list[Any]:
    """A list of records, or the baskets as lists of text."""
    if isinstance(data, dict) and {"columns", "data"} <= data.keys():  # pandas, orient="split"
        data = [dict(zip(map(str, data["columns"]), row, strict=False)) for row in data["data"]]
    if isinstance(data, dict):
        lists = [value for value in data.values() if isinstance(value, list) and value]
        nested = [own for own in lists if isinstance(own[0], list | dict)]
        # One short nested list among many plain ones is an odd basket, not the wrapped data.
        is_wrapped = len(nested) == 1 and len(nested[0]) >= len(lists)
        data = nested[0] if is_wrapped else _keyed_data(data, is_by_column)
    entries = list(data.values()) if isinstance(data, dict) else data
    if not isinstance(entries, list):
        raise MiningError(f"{name} holds {brief(data)}, not baskets or records. Check it.")
    if isinstance(data, list) and any(isinstance(entry, dict) for entry in data):
        return [_record(entry) for entry in data]
    return data if isinstance(data, dict) else entries


def _table(records: Sequence[Record]) -> pa.Table:
    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({encodable(name): _column(records, name) for name in names})


def _keys_as_items(records: Sequence[Record], probe: Probe, reading: Reading) -> Ready:
    """For `{"milk": 2, "tea": true}`. As a table it would take a cell for each item and basket."""
    refuse_table_options(reading, "onehot", "JSON whose keys are items")
    everywhere = [name for name in records[0] if all(name in record for record in records)]
    values = {name: [_text(record[name]) or "" for record in records] for name in everywhere}
    ids = [name for name, own in values.items() if len(set(own)) == len(own)]
    aside = {*ids, *(name for name, own in values.items() if None in map(truth, set(own)))}

    @cache
    def is_held(value: Any) -> bool:
        if (held := truth(_text(value) or "")) is None:
            raise MiningError(f"{probe.file.name} gives an item the value {brief(value)}. Mend it.")
        return held

    baskets = [
        [n for n, v in record.items() if n not in aside and is_held(v if v.__hash__ else str(v))]
        for record in records
    ]
    chunk = keyed_chunk(baskets, values[ids[0]] if ids else None, probe.run, reading)
    left_out = sorted(aside - set(ids[:1]))
    notes = (f"Took no items from {some(left_out, 6)}.",) if left_out else ()
    return Ready(probe.file.name, "a record for each basket, items as keys", chunk, notes=notes)


def _keyed_data(data: Record, is_by_column: bool) -> Any:
    """An object maps columns to their cells, keys to records, or keys to baskets."""
    values = list(data.values())
    if values and all(isinstance(value, dict) for value in values):
        if len(values) == 1 and all(isinstance(value, list) for value in values[0].values()):
            return values[0]
        if not all(key.isdecimal() for key in values[0]):
            return [{"id": key, **value} for key, value in data.items()]
        rows = dict.fromkeys(row for column in values for row in column)
        return [{name: column.get(row) for name, column in data.items()} for row in rows]
    sizes = {len(value) if isinstance(value, list) else -1 for value in values}
    if len(sizes) == 1 and -1 not in sizes and is_by_column:
        return [dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)]
    return data


def _record(entry: Any, prefix: str = "") -> Record:
    """One level of names: `{"items": [{"sku": 1}]}` has the list `items.sku`."""
    if not isinstance(entry, dict):
        return {"items": entry}
    if not prefix and _NESTED.isdisjoint(map(type, entry.values())):
        return entry
    record: Record = {}
    for name, value in entry.items():
        if isinstance(value, dict):
            record |= _record(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and all(isinstance(part, dict) for part in value):
            for field in dict.fromkeys(field for part in value for field in part):
                record[f"{prefix}{name}.{field}"] = [part.get(field) for part in value]
        else:
            record[prefix + name] = value
    return record


def _column(records: Sequence[Record], name: str) -> pa.Array:
    outer = name.rpartition(".")[0]
    cells = [record.get(name, [] if record.get(outer) == [] else None) for record in records]
    if any(isinstance(cell, list) for cell in cells):
        lists = [cell if cell is None or isinstance(cell, list) else [cell] for cell in cells]
        return pa.array([cell and list(map(_text, cell)) for cell in lists], pa.list_(pa.string()))
    return pa.array(map(_text, cells), pa.string(), size=len(cells))


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return encodable(value)
    return None if value is None else json.dumps(value)


def _records(data: bytes, text: Text, offset: int) -> list[Record]:
    lines = LINE.finditer(data)
    return [_record(_decoded(line[0].decode(), text, offset + line.start())) for line in lines]


class JsonLinesTable:
    """A file of one record a line, as a table."""

    notes: tuple[str, ...] = ()

    def __init__(self, text: Text, records: Sequence[Record], n_bytes: int) -> None:
        self.text, self.name = text, text.file.name
        head = _table(records)
        self.labels: Sequence[str] = head.column_names
        self.preview = arrow_preview(head)
        self._bytes_per_row = max(n_bytes, 1) / max(len(records), 1)

    def sample(self, n_rows: int) -> tuple[Rows, bool]:
        size, names = int(n_rows * self._bytes_per_row), self.labels
        records = _records(self.text.first_lines(size), self.text, 0)
        rows = arrow_rows(pa.table([_column(records, name) for name in names], names))
        return rows or self.preview.rows, self.text.size() < size

    def n_rows(self) -> int:
        return int(self.text.size() / self._bytes_per_row) + 1

    def blocks(self, size: int, wanted: Wanted) -> Iterator[TextBlock]:
        return self.text.blocks(size // 2)

    def grid(self, block: TextBlock, wanted: Wanted) -> tuple[Grid, NoteCounts]:
        records = _records(block.data, self.text, block.offset)
        # A further field matters if each gives items, or if it stands in for one that is read.
        read = {self.labels[index] for index in wanted.columns}
        telling = (
            own
            for own in records
            if wanted.wide or (len(own) == len(self.labels) and not read <= own.keys())
        )
        if new := {name for own in telling for name in own} - set(self.labels):
            raise MiningError(
                f"The field {brief(min(new))} of {self.name} is in none of its first "
                f"{_FIRST_RECORDS} records. Load the file with pandas, and give the frame."
            )
        arrays = {index: _column(records, self.labels[index]) for index in wanted.columns}
        return Columns(arrays, len(records)), NoteCounts()

    def split(self, n: int) -> Sequence["JsonLinesTable"]:
        return split_by_text(self, n)
