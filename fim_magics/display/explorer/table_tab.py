"""The Rules and Itemsets tabs: a sortable header, a page of rows, and the tools for them."""

from functools import cached_property, partial

from fim_magics.display.explorer.rows import cell_class, page_html
from fim_magics.display.explorer.saver import Saver
from fim_magics.display.static.markup import escaped
from fim_magics.display.static.tables import PAGE_ROWS, heading, key_to, sides_of
from fim_magics.display.view import Listing, View
from fim_magics.display.widgets.kit import ButtonRow, Choice, Kit, Tab, Widget
from fim_magics.errors import MiningError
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
        self._key = kit.html("fim-key")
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
            kit.button("Save…", lambda: self._open("save")),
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
            self._saver.draw()
            children.append(self._saver.widget)
        self._key.value = key_to(listing.columns, table).html
        self.widget.children = (*children, self._grid, self._key)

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
    def _saver(self) -> Saver:
        return Saver(self._kit, self._view, f"{self._name}.csv", self._table_to_save)

    def _table_to_save(self) -> tuple[Table, list[str]]:
        table, listing = self._shown()
        return table, listing.columns


def _help(measure: str) -> str:
    return f"{MEASURES[measure].help}\n{MEASURES[measure].formula}"
