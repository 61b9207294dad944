"""One sheet of a workbook, turned to text so that titles and headers are found as in any file."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fim_magics.errors import MiningError, brief, counted, did_you_mean, not_installed, some
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import folded
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.items import CELL_BORDER
from fim_magics.reading.values import cell_text

_EXCEL_DIGITS = 1e15


def open_workbook(probe: Probe, reading: Reading) -> Content:
    others = [name for name in _book(probe).sheet_names if name != _name(probe, reading.sheet)]
    note = f"Skipped {counted(len(others), 'sheet')}: {some(others)}. --sheet chooses one."
    is_news = others and (reading.sheet is None or "sheet" in reading.guessed)
    table = TextTable(sheet_as_text(probe, reading.sheet), reading)
    return Content(table, notes=(note,) if is_news else ())


def visible_sheets(probe: Probe) -> list[Any]:
    """The sheets, each with its `name`, `height` and `width`."""
    book = _book(probe)
    names = [own.name for own in book.sheets_metadata if "Hidden" not in str(own.visible)]
    return [_sheet(probe, name) for name in names or book.sheet_names]


def sheet_names(probe: Probe) -> list[str]:
    return list(_book(probe).sheet_names)


def has_several_sheets(probe: Probe) -> bool:
    return len(_book(probe).sheet_names) > 1


def sheet_as_text(probe: Probe, wanted: object) -> Probe:
    """A sheet, by default the first, which is named after it if the workbook has others."""
    name, file = _name(probe, wanted), probe.file.name

    def convert() -> Probe:
        sheet, text = _sheet(probe, name), io.StringIO()
        probe.run.require(50 * sheet.height * sheet.width, file)
        rows = map(_texts, probe.run.call(_unmerged, sheet))
        probe.run.call(csv.writer(text, delimiter=CELL_BORDER).writerows, rows)
        title = f"{file}, sheet {name}" if has_several_sheets(probe) else file
        return probe.of_text(text.getvalue().replace("\0", ""), title)

    return probe.remembered(("text of", name), convert)


@contextmanager
def _calamine(name: str) -> Iterator[Any]:
    try:
        import python_calamine
    except ImportError:
        raise not_installed(f"Reading {name}", "python-calamine") from None
    try:
        yield python_calamine
    except python_calamine.CalamineError as error:
        raise MiningError(
            f"Cannot read {name} as a workbook ({error}). Save it again, with no password."
        ) from None


def _book(probe: Probe) -> Any:
    def load() -> Any:
        file, run = probe.file, probe.run
        with _calamine(file.name) as calamine:
            content = io.BytesIO(file.read_whole(run.free // 8))
            if zipfile.is_zipfile(content):
                with zipfile.ZipFile(content) as archive:
                    run.require(3 * sum(info.file_size for info in archive.infolist()), file.name)
            content.seek(0)
            return run.call(calamine.CalamineWorkbook.from_filelike, content)

    return probe.remembered("book", load)


def _name(probe: Probe, wanted: object) -> str:
    names: list[str] = _book(probe).sheet_names
    for name in names:
        if wanted is None or folded(name) == folded(wanted):
            return name
    raise MiningError(
        f"--sheet names {brief(wanted)}, which is not a sheet of {probe.file.name}."
        f"{did_you_mean(str(wanted), names)} Its sheets are {some(names, 12)}."
    )


def _sheet(probe: Probe, name: str) -> Any:
    with _calamine(probe.file.name):
        book = _book(probe)
        return probe.remembered(("sheet", name), lambda: probe.run.call(_loaded, book, name))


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
