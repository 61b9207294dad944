"""The explorer's Save, which writes the format that a file's extension names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from fim_magics.display.static.markup import escaped
from fim_magics.display.static.tables import noun_of
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import Kit, set_visible
from fim_magics.errors import MiningError, brief, counted
from fim_magics.results.formats import WRITTEN, format_of
from fim_magics.results.replacing import replacing
from fim_magics.results.table import Table

_PICTURES = (".png", ".svg", ".pdf")


class Saver:
    """Asks for a file name, and again before it replaces a file."""

    def __init__(
        self,
        kit: Kit,
        view: View,
        name: str,
        shown: Callable[[], tuple[Table, list[str]]] | None = None,
        figure: Callable[[], Any] | None = None,
    ) -> None:
        """`shown` gives the table and the columns of a CSV file; or else `figure` a picture."""
        self._view, self._shown, self._figure = view, shown, figure
        self._kinds = _PICTURES if figure else WRITTEN
        # Whether the message is news, which the next drawing is to leave.
        self._is_news = False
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
        self._outcome = kit.html("fim-saved")
        save = kit.button("Save", self._save, "fim-save")
        self.widget = kit.box("fim-row fim-pager", self._name, save, self._outcome, self._replace)

    def draw(self) -> None:
        """What was saved is no longer what shows, once anything else has been done."""
        if not self._is_news:
            self._say(" ".join(self._kinds))
        self._is_news = False

    def _save(self) -> None:
        self._try(Path(self._name.value.strip()).expanduser(), may_replace=False)

    def _write_over(self) -> None:
        if self._in_the_way is not None:
            self._try(self._in_the_way, may_replace=True)

    def _try(self, path: Path, *, may_replace: bool) -> None:
        try:
            if path.is_dir():
                example = f"a{self._kinds[0]}"
                raise MiningError(f"{brief(str(path))} is a folder. Type a name such as {example}.")
            kind = format_of(path, self._kinds)
            if path.exists() and not may_replace:
                self._say(f"{path} exists.", in_the_way=path)
            else:
                self._say(f"Saved {self._write(path, kind)} to {path}.")
        except MiningError as error:
            self._say("")
            self._outcome.value = f'<span class="fim-warn" role="alert">{escaped(error)}</span>'
        self._is_news = True

    def _write(self, path: Path, kind: str) -> str:
        """Returns what was written, in words."""
        if self._figure:
            with replacing(path, self._view.result._files) as draft:
                self._figure().savefig(draft, format=kind[1:], dpi=150)
            return "the plot"
        if self._shown and kind in (".csv", ".tsv"):
            table, columns = self._shown()
            table.to_csv(path, measures=[m for m in columns if m not in table.measures])
            return counted(len(table), noun_of(table))
        if kind == ".parquet":
            self._view.result.save(path)
            return "the result"
        from fim_magics.display.documents import write

        write(self._view, path, kind)
        return "the report" if kind == ".html" else "the workbook"

    def _say(self, message: str, in_the_way: Path | None = None) -> None:
        self._in_the_way = in_the_way
        self._outcome.value = escaped(message)
        set_visible(self._replace, in_the_way is not None)
