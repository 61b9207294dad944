"""How a file is written: its format, notation, separator and header."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from fim_magics.guess.dialect import is_single_quoted, likeliest_separator, separator_of
from fim_magics.guess.doubts import Doubt
from fim_magics.guess.header import ROWS_JUDGED, find_heading
from fim_magics.guess.headings import is_known
from fim_magics.guess.notation import LINES_JUDGED, Notation, notation_of
from fim_magics.options.declarations import NOTATIONS, Stage
from fim_magics.options.reading import Reading
from fim_magics.reading.datasets import CELL
from fim_magics.reading.dialect import COMMENT, SEP_LINE, Dialect, is_footer, rows_in, start_of_rows
from fim_magics.reading.formats import arff, excel, spmf
from fim_magics.reading.formats.json import LINE, document_of, entries_of, first_records
from fim_magics.reading.formats.markup import bare_lines, lines_of, without_markup
from fim_magics.reading.formats.probe import Probe
from fim_magics.reading.formats.registry import FORMATS
from fim_magics.reading.formats.typed import LABELS, TRAILING_COMMENT, written_baskets
from fim_magics.reading.items import one_byte
from fim_magics.reading.tables import needs_table, refuse_options
from fim_magics.reading.values import TOTAL, cell_text, truth

_BY_SUFFIX = {
    ".json": "json", ".jsonl": "json", ".ndjson": "json", ".arff": "arff", ".basket": "orange",
    ".bsk": "orange",
}  # fmt: skip
_TEXT_JUDGED = 20_000
_FEWEST_KEYS_AS_ITEMS = 20
_SPMF_LINE = re.compile(r"^\ufeff?[#%@].*", re.M)
_IN_QUOTES = re.compile(r"\s*(?:['\"].*['\"],?\s*)?", re.S)
_TYPED_MARKS = re.compile(
    r"(?<![^\s,;|])“[^“”\n]*”(?![^\s,;|])|^[^\"\n]*\([^()\n]*,[^()\n]*\)", re.M
)


def with_format(probe: Probe, reading: Reading) -> Reading:
    """The reading with a format, which for now is csv for any text."""
    name = reading.format or _format_of(probe, reading)
    title, _, options = FORMATS[name]
    refuse_options(
        reading, Stage.FILE, f"{probe.file.name}, which is {title}", ["format", *options]
    )
    return reading.completed(format=name)


def _format_of(probe: Probe, reading: Reading) -> str:
    start, suffix = probe.first_bytes, probe.file.suffix
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return "excel"
    if start[:4] == b"PAR1" and (suffix == ".parquet" or not start[4:5].isalnum()):
        return "parquet"
    if _BY_SUFFIX.get(suffix) == "json":
        head = next(probe.text.chunks(1 << 20), b"").decode()  # it may all be one long line
        is_lines = not head.strip() or _is_json_lines(head, 2 if suffix == ".json" else 1)
        return "jsonl" if is_lines else "json"
    # The remaining formats are guessed from the content, so a flag for tables wins.
    if suffix in _BY_SUFFIX or not reading.may_guess or (reading.sep or "").strip():
        return _BY_SUFFIX.get(suffix, "csv")
    head = probe.head()[0]
    is_table = reading.given(Stage.FILE).keys() - {"encoding"}
    if not is_table and head[:2] == '{"' and _is_json_lines(head, 2):
        return "jsonl"
    if not is_table and "@" in head and arff.ATTRIBUTE.search(head.replace("\r", "\n")):
        return "arff"
    return "spmf" if _is_spmf(head) else "csv"


def _is_spmf(head: str) -> object:
    is_declared = re.match(r"\ufeff?(?:[#%].*\s+)*+@(ITEM=|CONVERTED_FROM)", head)
    numbers, n_comments = _SPMF_LINE.subn("", head[:_TEXT_JUDGED])
    is_commented = n_comments and re.fullmatch(r"\s*\d[\d\s]*", numbers)
    return is_declared or is_commented or spmf.other_task(head[:_TEXT_JUDGED])


def _is_json_lines(head: str, n_lines: int) -> bool:
    """Whether each of the first lines is a record, or a list of items."""
    lines = list(islice(LINE.finditer(head.removeprefix("\ufeff").encode()), n_lines))
    try:
        entries = [json.loads(line[0]) for line in lines]
    except (ValueError, RecursionError):
        return False
    return len(lines) == n_lines and all(
        isinstance(entry, dict)
        or (isinstance(entry, list) and not any(isinstance(own, dict | list) for own in entry))
        for entry in entries
    )


def with_syntax(probe: Probe, reading: Reading) -> Reading:
    """The reading, with all that it takes to make rows of a file of its format."""
    if not reading.may_guess:
        return reading
    match reading.format:
        case "csv" | "typed":
            return _of_text(probe, reading)
        case "excel":
            return _of_rows(excel.sheet_as_text(probe, reading.sheet), reading, _usual(reading))
        case "json" | "jsonl":
            return reading.completed(notation=_json_notation(probe, reading) or None)
        case "spmf":
            return reading.completed(sep=" ", layout="lines")
    return reading


def _usual(reading: Reading) -> list[str]:
    return [] if reading.literal else ["comments", "footer"]


def _notation(*names: str) -> tuple[str, ...]:
    return tuple(name for name in NOTATIONS if name in names)


def _of_text(probe: Probe, reading: Reading) -> Reading:
    head, is_all = probe.head()
    is_typed = reading.format == "typed" or any(map(reading.has, ("brackets", *LABELS)))
    found = Notation(reading.notation or (), 0, [])
    if reading.notation is None and not reading.literal:
        lines = lines_of(head[:_TEXT_JUDGED], has_comments=True)
        lines = lines[: -1 if len(head) > _TEXT_JUDGED and lines[1:] else None][:LINES_JUDGED]
        may_be_typed = not (needs_table(reading, "lines") or reading.header)
        is_cell = probe.file.name == CELL
        found = notation_of(
            lines,
            reading,
            probe.file.name,
            is_cell=is_cell,
            is_short=is_all,
            may_be_typed=may_be_typed,
        )
        reading = reading.completed(skip=found.skip or None)
    if is_typed or found.is_typed:
        return as_typed(probe, reading, ["comments"] * (not reading.literal) + list(found.names))
    names = [*_usual(reading), *found.names]
    bare = without_markup(probe, reading.completed(notation=_notation(*names)))
    return _of_rows(bare, reading, names)


def as_typed(probe: Probe, reading: Reading, notation: Sequence[str]) -> Reading:
    reading = replace(reading, format="typed").completed(notation=_notation(*notation))
    written = written_baskets(bare_lines(probe, reading), reading)
    texts, keys = [own.text for own in written], [own.key for own in written]
    sep = likeliest_separator(texts)
    if reading.sep is None and reading.has("brackets") and all(map(_IN_QUOTES.fullmatch, texts)):
        reading = replace(reading, sep=sep)  # quotes show where each item ends, so it is no guess
    if reading.sep is None and reading.has("brackets") and _mostly_repeats(texts, sep):
        cause = (
            "most values come again within their brackets, as in the rows of a table. If it is "
            "one, remove the brackets"
        )
        raise Doubt(probe.file.name, cause, [{"sep": sep}], always_ask=True)
    # `1: milk` above `1: tea` is a row for each item.
    is_long = all(keys) and len(set(keys)) < len(keys) and not any(sep in t.strip() for t in texts)
    return reading.completed(sep=sep, layout="long" if is_long else None)


def _mostly_repeats(texts: Sequence[str], sep: str) -> bool:
    rows = [text.split(sep.strip() or None) for text in texts[:LINES_JUDGED]]
    return 2 * sum(len(set(row)) for row in rows) < sum(map(len, rows))


def has_typed_marks(probe: Probe) -> bool:
    """Whether plain lines are a cell's, or have marks that CSV lacks, such as curly quotes."""
    text, is_all = probe.head()
    if probe.file.name == CELL or not is_all:
        return probe.file.name == CELL
    has_remarks = "# " in text and any(map(TRAILING_COMMENT.search, text.splitlines()))
    return has_remarks or bool(_TYPED_MARKS.search(text))


def _of_rows(probe: Probe, reading: Reading, notation: list[str]) -> Reading:
    head, is_all = probe.head(reading.skip or 0)
    start = start_of_rows(head, reading)
    if reading.format != "excel":
        is_comment = re.compile(COMMENT if "comments" in notation else "(?!)").fullmatch

        def data(text: str) -> list[str]:
            lines = (line[:_TEXT_JUDGED] for line in text.replace("\r", "\n").split("\n"))
            return [line for line in lines if line.strip() and not is_comment(line)]

        lines = data(head[start:])
        if not reading.literal and is_single_quoted(lines):
            notation = [*notation, "apostrophes"]
        if not reading.sep:
            quote, announced = (
                "'" if "apostrophes" in notation else '"',
                start > 1 and SEP_LINE.match(head),
            )
            sep = (
                announced[1]
                if announced
                else separator_of(
                    lines, lambda: [] if is_all else data(probe.text.tail())[1:], quote
                )
            )
            letters = reading.sep
            reading = reading.without("sep").completed(sep=sep, item_sep=letters)
    dialect = Dialect.of(reading.completed(notation=_notation(*notation)))
    text = head[start:].replace(dialect.sep, one_byte(dialect.sep))
    rows, gaps = list[list[str]](), set[int]()
    for cells, _ in rows_in(text, dialect, probe.file.name):
        if len(rows) >= ROWS_JUDGED + (reading.skip or 0):
            break
        if any(cells):
            rows.append(cells)
        elif rows:
            gaps.add(len(rows))
    firsts = (next(filter(None, row)) for row in rows)
    if sum(bool(re.match(rf"{TOTAL}\b", cell, re.I)) for cell in firsts) > 1:
        notation = [name for name in notation if name != "footer"]  # it is an item
    if "footer" in notation and rows[1:] and is_footer(dialect.sep.join(rows[-1])):
        rows.pop()
    heading = find_heading(rows, gaps - {len(rows)}, reading, probe.file.name)
    return reading.completed(
        skip=heading.skip or None,
        header=heading.header,
        notation=_notation(*notation, *heading.notation) or None,
    )


def _json_notation(probe: Probe, reading: Reading) -> tuple[str, ...]:
    records: Any
    if reading.format == "jsonl":
        records, _ = first_records(probe)
    else:
        data = document_of(probe)
        names = list(islice(data, LINES_JUDGED)) if isinstance(data, dict) else []
        n_headings = sum(is_known(name) and not name[-1].isdigit() for name in names)
        if names and (n_headings > 1 or needs_table(reading, "list")):
            return ("columns",)
        first = data[:LINES_JUDGED] if isinstance(data, list) else data
        records = entries_of(first, probe.file.name, is_by_column=False)
    is_records = isinstance(records, list) and records and isinstance(records[0], dict)
    is_keyed = is_records and not needs_table(reading, "onehot") and _keys_are_items(records)
    return ("keys",) if is_keyed else ()


def _keys_are_items(records: Sequence[dict[str, Any]]) -> bool:
    """Whether records list the items that they have, as `{"milk": 2, "tea": true}` does."""
    sample = records[:LINES_JUDGED]
    uses = Counter(name for record in sample for name in record)
    if len(uses) <= _FEWEST_KEYS_AS_ITEMS or 2 * uses.total() >= len(uses) * len(sample):
        return False
    values = {cell_text(v) for r in sample for name, v in r.items() if uses[name] < len(sample)}
    return None not in map(truth, values)
