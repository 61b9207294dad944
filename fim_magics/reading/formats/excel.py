"""One sheet of a workbook, turned to text so that titles and headers are found as in any file."""

import csv
import io
import zipfile
from dataclasses import replace
from typing import Any

from fim_magics.errors import MiningError, brief, counted, did_you_mean, not_installed, some
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import folded
from fim_magics.reading.files import File
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.infer.dialect import Dialect
from fim_magics.reading.infer.doubts import Doubt
from fim_magics.reading.items import CELL_BORDER
from fim_magics.reading.values import cell_text
from fim_magics.runtime.run import Run

_EXCEL_DIGITS = 1e15


def matches(probe: Probe) -> bool:
    return probe.first_bytes.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def open_workbook(probe: Probe) -> Content:
    file, notes = _sheet_as_text(probe.file, probe.options, probe.run)
    sheet = Probe(file, replace(probe.options, encoding="utf-8"), probe.run)
    table = TextTable(sheet.text, *sheet.head, probe.options, dialect=Dialect(CELL_BORDER))
    return Content(table, notes=notes)


def _sheet_as_text(file: File, options: Options, run: Run) -> tuple[File, tuple[str, ...]]:
    """The sheet as a file in memory, which is named after it if the workbook has others."""
    try:
        import python_calamine
    except ImportError:
        raise not_installed(f"Reading {file.name}", "python-calamine") from None
    content = io.BytesIO(file.read_whole(run.free // 8))
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            run.require(3 * sum(info.file_size for info in archive.infolist()), file.name)
    content.seek(0)

    def convert() -> tuple[File, tuple[str, ...]]:
        book = python_calamine.CalamineWorkbook.from_filelike(content)
        sheet = _chosen_sheet(book, file.name, options)
        run.require(50 * sheet.height * sheet.width, file.name)
        text = io.StringIO()
        csv.writer(text, delimiter=CELL_BORDER).writerows(map(_texts, _unmerged(sheet)))
        name = f"{file.name}, sheet {sheet.name}" if len(book.sheet_names) > 1 else file.name
        others = [other for other in book.sheet_names if other != sheet.name]
        note = f"Skipped {counted(len(others), 'sheet')}: {some(others)}. --sheet chooses one."
        notes = (note,) if others and options.sheet is None else ()
        return File(name, content=text.getvalue().replace("\0", "").encode()), notes

    try:
        return run.call(convert)
    except python_calamine.CalamineError as error:
        raise MiningError(
            f"Cannot read {file.name} as a workbook ({error}). Save it again, with no password."
        ) from None


def _chosen_sheet(book: Any, name: str, options: Options) -> Any:
    names, wanted = book.sheet_names, options.sheet
    if wanted is not None:
        for candidate in names:
            if folded(candidate) == folded(wanted):
                return _loaded(book, candidate)
        raise MiningError(
            f"--sheet names {brief(wanted)}, which is not a sheet of {name}."
            f"{did_you_mean(str(wanted), names)} Its sheets are {some(names, 12)}."
        )
    visible = [s.name for s in book.sheets_metadata if "Hidden" not in str(s.visible)] or names
    largest, *others = sorted((_loaded(book, own) for own in visible), key=lambda s: -s.height)
    # A few lines of notes are no rival to the data.
    if rivals := [
        s for s in others if s.height > 5 or (s.width > 1 and 2 * s.height > largest.height)
    ]:
        names = [sheet.name for sheet in (largest, *rivals)]
        cause = f"it has data on several sheets: {some(names, 12)}"
        raise Doubt(name, cause, [{"sheet": sheet} for sheet in names], always_ask=True)
    return largest


def _loaded(book: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _rows(sheet: Any) -> list[list[Any]]:
    try:
        return list(sheet.to_python())
    except BaseException as error:
        # Rust's PanicException is no Exception, and cannot be imported.
        if type(error).__name__ not in ("OverflowError", "PanicException"):
            raise
        raise MiningError(
            f"The sheet {brief(sheet.name)} has a date or a duration that is far out of range. "
            "Mend that cell, or format it as a number."
        ) from None


def _unmerged(sheet: Any) -> list[list[Any]]:
    """The rows, with a cell that spans several of them repeated in each."""
    rows = _rows(sheet)
    top, left = sheet.start or (0, 0)
    for (first, column), (last, right) in _merged_ranges(sheet):
        if column == right and first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


def _merged_ranges(sheet: Any) -> list[Any]:
    from python_calamine import MergedCellsNotSupported

    try:
        return list(sheet.merged_cell_ranges or ())
    except MergedCellsNotSupported:
        return []


def _texts(row: list[Any]) -> list[str]:
    # Past 15 digits Excel has rounded an id, and this spelling is what gets it refused.
    return [
        f"{cell:.14E}" if isinstance(cell, float) and cell >= _EXCEL_DIGITS else cell_text(cell)
        for cell in row
    ]
