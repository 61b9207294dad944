"""Tell a file's format, and open it as a table or read it at once."""

import re
from dataclasses import dataclass, field, replace

from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import tidy
from fim_magics.reading.blocks import Ready
from fim_magics.reading.files import File
from fim_magics.reading.formats.arff import arff_heading, sparse_baskets
from fim_magics.reading.formats.arrow import MemoryTable, ParquetTable
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.excel import sheet_as_text
from fim_magics.reading.formats.json import JsonLinesTable, is_json_lines, json_data
from fim_magics.reading.formats.notation import is_notation, typed_baskets, without_comments
from fim_magics.reading.formats.python import collection_part, keyed_part
from fim_magics.reading.infer.dialect import Dialect
from fim_magics.reading.items import CELL_BORDER, given_separator
from fim_magics.reading.tables import RowTable, needs_table, refuse_options, refuse_table_options
from fim_magics.reading.text import LONGEST_LINE, Text
from fim_magics.runtime.run import Run

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_HEAD_LINES = 60
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*+(?:[@%#][^\r\n]*+)?[\r\n]++)*+")
_SPMF_NAME = re.compile(r"^\ufeff?@ITEM=([^=\r\n]+)=([^\r\n]*)", re.M)
_SPMF_UTILITIES = re.compile(r"^\d[\d ]*:\d[\d.]*:\d[\d. ]*\r?$", re.M)
_SPMF_SEQUENCES = re.compile(r"\d -1 -2 *\r?$", re.M)
# Python's objects for a text take about this many times its size.
_PYTHON_SWELLING = 30


@dataclass(frozen=True)
class Content:
    """What a file holds. `layout` and `names` are what the format itself declares."""

    data: RowTable | Ready
    text: Text | None = None
    layout: str | None = None
    names: dict[str, str] = field(default_factory=dict)


def open_file(file: File, options: Options, run: Run) -> Content:
    start = file.start()
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        refuse_options(options, ("sep", "encoding"), "a workbook")
        text = Text(sheet_as_text(file, options, run), "utf-8")
        return Content(TextTable(text, *_head(text), options, dialect=Dialect(CELL_BORDER)))
    refuse_options(options, ("sheet",), f"{file.name}, which is no workbook")
    if start.startswith(b"PAR1") and (file.suffix == ".parquet" or not start[4:5].isalnum()):
        refuse_options(options, ("sep", "encoding", "header"), "a Parquet file")
        return Content(ParquetTable(file))
    text = Text(file, options.encoding, min(max(run.memory // 128, 1 << 16), LONGEST_LINE))
    return replace(_open_text(text, options, run), text=text)


def _head(text: Text) -> tuple[str, bool]:
    return text.head(_HEAD_LINES, _PREAMBLE)


def _open_text(text: Text, options: Options, run: Run) -> Content:
    name, suffix = text.file.name, text.file.suffix
    most = run.free // _PYTHON_SWELLING
    if suffix in _JSON_SUFFIXES:  # often all on one line, which is then no row
        head = next(text.chunks(1 << 20), b"").decode()
        if head.strip() and not is_json_lines(head, 2 if suffix == ".json" else 1):
            return _json(text, most, options, run)
    head, complete = _head(text)
    if suffix in _JSON_SUFFIXES or (head[:2] == '{"' and is_json_lines(head, 2)):
        refuse_options(options, ("sep", "header"), "JSON")
        return Content(JsonLinesTable(text, head))
    if arff := arff_heading(head, name):
        refuse_options(options, ("sep", "header"), "an ARFF file")
        if arff.sparse:
            refuse_table_options(options, "onehot", "sparse ARFF")
            baskets = sparse_baskets(text.whole(most), arff, name)
            return Content(Ready(name, "sparse ARFF", keyed_part(baskets, None, run)))
        quote = '"' if re.search(r'(^|,)\s*"', head[arff.start :], re.M) else "'"
        dialect = Dialect(",", quote, "%.*")
        table = TextTable(
            text, head, complete, options, start=arff.start, dialect=dialect, declared=arff.declared
        )
        return Content(table, layout="table")
    if re.match(r"\ufeff?(?:[#%].*\s+)*+@(ITEM=|CONVERTED_FROM)", head):
        names = {tidy(item): tidy(label) for item, label in _SPMF_NAME.findall(head)}
        _refuse_other_tasks(head, name)
        table = TextTable(text, head, complete, replace(options, header=False), comment="[#%@].*")
        return Content(table, layout="lines", names=names)
    _refuse_other_tasks(head[:20_000], name)
    if not needs_table(options, "lines") and is_notation(without_comments(head[:20_000])):
        return Content(typed_feed(name, without_comments(text.whole(most)), options, run))
    return Content(TextTable(text, head, complete, options))


def _refuse_other_tasks(head: str, name: str) -> None:
    timed = re.search(r"^\d\d?:\d\d:\d\d", head, re.M) if ":" in head else True
    if not timed and _SPMF_UTILITIES.search(head):
        raise MiningError(
            f"{name} is SPMF's format for utility mining. Keep only what stands before the first "
            "colon of each line."
        )
    if " -2" in head and _SPMF_SEQUENCES.search(head):
        raise MiningError(
            f"{name} is SPMF's format for sequences, in which -1 and -2 are marks. Remove them, "
            "to mine each sequence as one basket."
        )


def _json(text: Text, most: int, options: Options, run: Run) -> Content:
    refuse_options(options, ("sep", "header"), "JSON")
    data = json_data(text.whole(most), text, needs_table(options, "list"))
    if isinstance(data, MemoryTable):
        return Content(data)
    refuse_table_options(options, "list", "JSON that holds only lists")
    return Content(Ready(text.file.name, "a list for each basket", collection_part(data, run)))


def typed_feed(name: str, text: str, options: Options, run: Run) -> Ready:
    """Baskets in any notation of a cell, from text that is free of comments."""
    if options.header:
        raise MiningError("--header has no meaning for baskets with labels or brackets. Remove it.")
    typed = typed_baskets(text, options.sep and given_separator(options.sep))
    return Ready(name, typed.how, keyed_part(typed.baskets, typed.keys, run))
