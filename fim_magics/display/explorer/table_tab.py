"""The Rules and Itemsets tabs: a sortable header, a page of rows, and the tools for them."""

from functools import cached_property, partial
from pathlib import Path

import ipywidgets as widgets

from fim_magics.display.explorer.rows import cell_class, page_html
from fim_magics.display.static.markup import escaped
from fim_magics.display.static.tables import PAGE_ROWS, heading, noun_of, sides_of
from fim_magics.display.view import Listing, View
from fim_magics.display.widgets.kit import ButtonRow, Choice, Kit, Tab, Widget, set_visible
from fim_magics.errors import MiningError, brief, counted
from fim_magics.results.table import Table
from fim_magics.rules.measures import MEASURES

_ALL_PAGES = 2**40
_TURNS = (
    ("«", "first", -_ALL_PAGES),
    ("‹", "previous", -1),
    ("›", "next", 1),
    ("»", "last", _ALL_PAGES),
)


class TableTab(Tab):
    """The rules or the itemsets, a page at a time."""

    def __init__(self, kit: Kit, view: View, name: str) -> None:
        self._kit, self._view, self._name = kit, view, name
        self._header = ButtonRow(kit, "fim-header", self._sort)
        self._sides: list[Widget] = []
        self._rows = kit.html("fim-rows")
        self._caution = kit.html("fim-caution fim-warn")
        self._range = kit.html("fim-range fim-grow")
        self._turners = [
            (
                pages,
                kit.button(sign, partial(self._turn, pages), f"fim-turn fim-{way}", f"{way} page"),
            )
            for sign, way, pages in _TURNS
        ]
        self._grid = kit.box("fim-table", self._header.widget, self._rows)
        self._pager = kit.box(
            "fim-row fim-pager",
            *(button for _, button in self._turners),
            self._range,
            kit.button("Columns", lambda: self._open("columns")),
            kit.button("Save CSV", lambda: self._open("save")),
        )
        self._tool = ""
        self.widget = kit.box("fim-stack")

    def draw(self) -> None:
        table = self._view.table(self._name)
        if table is None:
            self._say(f"{self._view.no_rules} Raise a threshold, or make them all.", self._make)
        elif not len(table):
            self._say(self._view.result.advice())
        else:
            self._draw_page(table, self._view.listing(self._name, table))

    def _say(self, message: str, *more: Widget) -> None:
        self._rows.value = f'<p class="fim-empty">{escaped(message)}</p>'
        self.widget.children = (self._rows, *more)

    def _draw_page(self, table: Table, listing: Listing) -> None:
        stop = min(listing.start + PAGE_ROWS, len(table))
        self._rows.value = page_html(table, listing.start, stop, listing.columns)
        self._range.value = f"{listing.start + 1:,}–{stop:,} of {len(table):,}"
        for pages, button in self._turners:
            button.disabled = listing.start == 0 if pages < 0 else stop == len(table)
        self._draw_header(table, listing)
        # The pager stands above the rows, where it does not move as their height changes.
        self._caution.value = escaped(self._view.caution()) if self._name == "rules" else ""
        children = [self._caution, self._pager]
        if self._tool == "columns":
            self._columns.show(
                Choice(m, f"✓ {heading(m)}" if on else heading(m), on, _help(m))
                for m, on in ((m, m in listing.columns) for m in table.available_measures)
            )
            children.append(self._columns.widget)
        elif self._tool == "save":
            children.append(self._saver.widget)
        self.widget.children = (*children, self._grid)

    def _draw_header(self, table: Table, listing: Listing) -> None:
        self._sides = self._sides or [
            self._kit.html(f"fim-{s}", s) for s in sides_of(table).values()
        ]
        measure, ascending = table.sorted_by
        arrows = {measure: "\N{NO-BREAK SPACE}" + ("▲" if ascending else "▼")}
        headings = (
            Choice(m, heading(m) + arrows.get(m, ""), m == measure, _help(m), cell_class(m))
            for m in listing.columns
        )
        self._header.show(headings, first=self._sides)

    def _shown(self) -> tuple[Table, Listing]:
        table = self._view.table(self._name)
        if table is None:
            raise MiningError(self._view.no_rules)
        return table, self._view.listing(self._name, table)

    def _sort(self, measure: str) -> None:
        table, listing = self._shown()
        listing.sort_by(measure, table)

    def _turn(self, pages: int) -> None:
        table, listing = self._shown()
        listing.turn(pages, table)

    def _toggle(self, measure: str) -> None:
        _, listing = self._shown()
        listing.toggle(measure)

    def _open(self, tool: str) -> None:
        self._tool = "" if tool == self._tool else tool

    @cached_property
    def _columns(self) -> ButtonRow:
        return ButtonRow(self._kit, "fim-chips fim-columns", self._toggle)

    @cached_property
    def _make(self) -> Widget:
        return self._kit.button("Make the rules", self._view.make_rules, "fim-centred")

    @cached_property
    def _saver(self) -> "_Saver":
        return _Saver(self._kit, self, f"{self._name}.csv")

    def write_csv(self, path: Path) -> str:
        """Write every row, with the usual measures and those on show. Returns what was written."""
        table, listing = self._shown()
        table.to_csv(path, measures=[m for m in listing.columns if m not in table.measures])
        return counted(len(table), noun_of(table))


class _Saver:
    """Asks for a file name, and asks again before it replaces a file."""

    def __init__(self, kit: Kit, tab: TableTab, name: str) -> None:
        self._tab = tab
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

    def _save(self) -> None:
        path = Path(self._name.value.strip()).expanduser()
        if path.is_dir():
            raise MiningError(f"{brief(self._name.value)} names no file. Type one, such as a.csv.")
        if path.exists():
            self._say(f"{path} exists.", in_the_way=path)
        else:
            self._write(path)

    def _write_over(self) -> None:
        if self._in_the_way is not None:
            self._write(self._in_the_way)

    def _write(self, path: Path) -> None:
        self._say(f"Saved {self._tab.write_csv(path)} to {path}.")

    def _say(self, message: str, in_the_way: Path | None = None) -> None:
        self._in_the_way = in_the_way
        self._outcome.value = escaped(message)
        set_visible(self._replace, in_the_way is not None)


def _help(measure: str) -> str:
    return f"{MEASURES[measure].help}\n{MEASURES[measure].formula}"
