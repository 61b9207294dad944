"""The explorer's Save, which writes the format that a file's extension names."""

from collections.abc import Callable
from pathlib import Path

import ipywidgets as widgets

from fim_magics.display.static.markup import escaped
from fim_magics.display.static.tables import noun_of
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import Kit, set_visible
from fim_magics.errors import MiningError, brief, counted
from fim_magics.results.formats import WRITTEN, format_of
from fim_magics.results.table import Table


class Saver:
    """Asks for a file name, and again before it replaces a file."""

    def __init__(
        self, kit: Kit, view: View, name: str, shown: Callable[[], tuple[Table, list[str]]]
    ) -> None:
        """`shown` gives the table and the columns that a CSV file gets."""
        self._view, self._shown = view, shown
        self._name = kit.input(
            widgets.Text,
            "fim-file",
            lambda _: self._say(""),
            value=name,
            description="file",
            continuous_update=False,
        )
        self._replace = kit.button("Replace it", self._write_over, "fim-hidden")
        self._in_the_way: Path | None = None
        self._outcome = kit.html("fim-saved", " ".join(WRITTEN))
        save = kit.button("Save", self._save, "fim-save")
        self.widget = kit.box("fim-row fim-pager", self._name, save, self._outcome, self._replace)

    def _save(self) -> None:
        path = Path(self._name.value.strip()).expanduser()
        if path.is_dir():
            raise MiningError(f"{brief(self._name.value)} names no file. Type one, such as a.csv.")
        format_of(path, WRITTEN)
        if path.exists():
            self._say(f"{path} exists.", in_the_way=path)
        else:
            self._write(path)

    def _write_over(self) -> None:
        if self._in_the_way is not None:
            self._write(self._in_the_way)

    def _write(self, path: Path) -> None:
        match kind := format_of(path, WRITTEN):
            case ".csv" | ".tsv":
                table, columns = self._shown()
                table.to_csv(path, measures=[m for m in columns if m not in table.measures])
                saved = counted(len(table), noun_of(table))
            case ".parquet":
                self._view.result.save(path)
                saved = "the result"
            case _:
                from fim_magics.display.documents import write

                write(self._view, path, kind)
                saved = "the report" if kind == ".html" else "the workbook"
        self._say(f"Saved {saved} to {path}.")

    def _say(self, message: str, in_the_way: Path | None = None) -> None:
        self._in_the_way = in_the_way
        self._outcome.value = escaped(message)
        set_visible(self._replace, in_the_way is not None)
