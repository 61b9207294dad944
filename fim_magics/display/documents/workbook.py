"""The workbook: a sheet each for the summary, each finding, the rules and the itemsets."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fim_magics.chance.judge import ALPHA
from fim_magics.console import encodable
from fim_magics.data.labels import label_key
from fim_magics.display.page.model import Medium, words_block
from fim_magics.display.page.pages import page_names, sections_of
from fim_magics.display.static.markup import WHOLE, items_text, number
from fim_magics.display.static.summary import notes_of, result_headline, settings_text
from fim_magics.display.static.tables import heading, sides_of
from fim_magics.display.view import View
from fim_magics.errors import LimitError, not_installed
from fim_magics.reading.notes import shareable_notes
from fim_magics.results.table import Table
from fim_magics.rules.measures import MEASURES
from fim_magics.runtime.run import Run

# Excel's limits, less the row of headings.
MOST_ROWS, _LONGEST_CELL = 1_048_575, 32_767
_LINE_POINTS, _TALLEST_ROW = 15, 409
_BATCH = 2048
# A sheet has room for ten times as many of these as a page.
_LONGER = ("Bundles", "Families", "Changes", "Segments", "Substitutes", "Bought next")
_MOST_BY_SEGMENT = 100
_NUMBER_FORMATS = {"count": "#,##0", "share": "0.00%", "money": "#,##0.00", "number": "#,##0.00"}
# A column's heading, its kind and its width in characters.
SheetColumn = tuple[str, str, int]


def write_workbook(view: View, path: Path, run: Run) -> None:
    try:
        import xlsxwriter
    except ImportError:
        raise not_installed("Writing a workbook", "xlsxwriter") from None
    tables = view.tables()
    for name, table in tables.items():
        if len(table) > MOST_ROWS:
            raise LimitError(
                f"There are {len(table):,} {name}, and a sheet of Excel holds {MOST_ROWS:,}. "
                "Raise a threshold, or save a .csv file."
            )
    try:
        # Its own temporary files go in the draft's folder, and so are removed with that.
        with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
            _add_sheet(book, "Summary", [("", "text", 20), ("", "text", 110)], _summary(view))
            _add_findings(book, view, run)
            for name, table in tables.items():
                measures = view.listing(name, table).columns
                rows = _rows(table, measures, run)
                _add_sheet(book, name.title(), _columns(table, measures), rows)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError


def _summary(view: View) -> Iterator[tuple[str, object]]:
    result = view.result
    yield "data", result_headline(result)
    notes = [*shareable_notes(notes_of(result)), view.caution()]
    yield from (("note", note) for note in notes if note)
    yield "mined at", settings_text(result)
    yield "made with", view.line()
    for measure in view.listing("rules", result.rules).columns:
        yield heading(measure), MEASURES[measure].help


def _add_findings(book: Any, view: View, run: Run) -> None:
    pages = page_names(view)
    # Every workbook has a sheet of highlights, so that a program can rely on it.
    for page in pages if "Highlights" in pages else [*pages, "Highlights"]:
        for section in sections_of(view, page, run, dict.fromkeys(_LONGER, 10)):
            rows = [
                {"in words": words_block(entry.words, Medium.STATIC).text, **entry.facts}
                for entry in section.entries
            ]
            rows += (
                {"family": card.title, "item": name.text, "count": count}
                for card in section.cards
                for name, count in card.items
            )
            if section.name == "Segments":
                rows = _by_segment(view)
            if rows or section.empty:
                _add_records(book, section.name, rows or [{"in words": section.empty}])


def _by_segment(view: View) -> list[dict[str, Any]]:
    """The rules that differ most, and then the highlights, with a row for each segment."""
    tables = [view.result.highlights]
    if view.rules:
        leading = view.rules.one_way().sort("segment_q", ascending=True).head(_MOST_BY_SEGMENT)
        tables.insert(0, leading.head(int((leading.column("segment_q") < ALPHA).sum())))
    rows = []
    for table in filter(len, tables):
        frame = table.by_segment().rename(columns={"antecedents": "if", "consequents": "then"})
        frame["segment_q"] = table.column("segment_q").repeat(len(frame) // len(table))
        for side in ("if", "then"):
            frame[side] = [items_text(sorted(items, key=label_key), WHOLE) for items in frame[side]]
        rows += frame.astype({"segment": str}).to_dict("records")
    return list({(row["if"], row["then"], row["segment"]): row for row in rows}.values())


def _add_records(book: Any, name: str, rows: Sequence[dict[str, Any]]) -> None:
    columns = []
    for key, value in rows[0].items():
        kind = MEASURES[key].kind if key in MEASURES else "count" if key == "rows" else "number"
        if isinstance(value, str):
            columns.append((key, "text", 70 if key == "in words" else 36))
        elif value is not None:
            columns.append((key, kind, len(key) + 6))
    cells = ([row[key] for key, _, _ in columns] for row in rows)
    _add_sheet(book, name, [(heading(key), kind, width) for key, kind, width in columns], cells)


def _columns(table: Table, measures: Sequence[str]) -> list[SheetColumn]:
    sides = sides_of(table).values()
    return [(side, "text", 100 // len(sides)) for side in sides] + [
        (heading(measure), MEASURES[measure].kind, len(measure) + 6) for measure in measures
    ]


def _rows(table: Table, measures: Sequence[str], run: Run) -> Iterator[tuple[Any, ...]]:
    sides = list(sides_of(table))
    arrow = table.to_arrow(measures=measures).select([*sides, *measures])
    for start in range(0, len(table), _BATCH):
        run.progress.report("Writing the workbook", start / len(table))
        columns = arrow.slice(start, _BATCH).to_pydict()
        for side in sides:
            columns[side] = [items_text(items, WHOLE) for items in columns[side]]
        yield from zip(*columns.values(), strict=True)


def _add_sheet(
    book: Any, name: str, columns: list[SheetColumn], rows: Iterable[Sequence[Any]]
) -> None:
    sheet, formats = book.add_worksheet(name), []
    has_headings = any(title for title, _, _ in columns)
    for at, (title, kind, width) in enumerate(columns):
        look: dict[str, object] = {"num_format": _NUMBER_FORMATS.get(kind, "@"), "valign": "top"}
        formats.append(book.add_format(look | {"text_wrap": kind == "text"}))
        sheet.set_column(at, at, width)
        if has_headings:
            look = {"bold": True, "bottom": 1, "align": "left" if kind == "text" else "center"}
            sheet.write_string(0, at, title, book.add_format(look))
    n = 0
    for n, row in enumerate(rows, int(has_headings)):
        if (n_lines := max(map(_lines_needed, row, columns))) > 1:
            sheet.set_row(n, min(_LINE_POINTS * n_lines, _TALLEST_ROW))
        for at, value in enumerate(row):
            _write_cell(sheet, n, at, value, formats[at])
    if has_headings:
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, n, len(columns) - 1)
        sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def _lines_needed(value: Any, column: SheetColumn) -> int:
    """LibreOffice does not fit a row to wrapped text. Capitals are wider than the unit, a digit."""
    if not isinstance(value, str):
        return 1
    return math.ceil((len(value) + 0.4 * sum(map(str.isupper, value))) / (column[2] - 4))


def _write_cell(sheet: Any, row: int, column: int, value: Any, look: Any) -> None:
    if not isinstance(value, str) and math.isfinite(value):
        sheet.write_number(row, column, value, look)
        return
    text = encodable(value) if isinstance(value, str) else number(value)
    # Excel counts in UTF-16, where an emoji is two characters.
    if (length := len(text.encode("utf-16-le")) // 2) > _LONGEST_CELL:
        raise LimitError(
            f"An itemset takes {length:,} characters, and a cell of Excel holds "
            f"{_LONGEST_CELL:,}. Lower --max-size, or save a .csv file."
        )
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], look)
    else:
        sheet.write_string(row, column, text, look)
