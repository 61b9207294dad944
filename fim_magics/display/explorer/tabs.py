"""The tabs beside the two tables. Each is built when first opened, and drawn only while open."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import ipywidgets as widgets

from fim_magics.data.baskets import Baskets
from fim_magics.display.explorer.findings import BasketTab, FindingsTab, empty_html
from fim_magics.display.explorer.saver import Saver
from fim_magics.display.explorer.table_tab import TableTab
from fim_magics.display.form.draft import Draft
from fim_magics.display.form.widget import Form
from fim_magics.display.page.pages import page_names
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import svg_image
from fim_magics.display.static.profile import notes_block, shape, top_items
from fim_magics.display.static.summary import notes_of
from fim_magics.display.static.tables import heading
from fim_magics.display.static.verification import check_block, comparison_block
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import Kit, Tab, set_visible
from fim_magics.errors import MiningError
from fim_magics.results.result import Result
from fim_magics.results.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def basket_tab(view: View) -> str:
    return "Try a row" if view.result.is_table else "Try a basket"


def tabs_of(
    view: View, on_mined: Callable[[Result], None], open_tab: Callable[[str], None]
) -> dict[str, Callable[[Kit, View], Tab]]:
    """How to build each tab that this result has. `on_mined` takes a result that was read anew."""
    result, tabs = view.result, dict[str, Callable[[Kit, View], Tab]]()
    tabs |= {page: partial(FindingsTab, page=page) for page in page_names(view)}
    tabs |= {name.title(): partial(TableTab, name=name) for name in ("rules", "itemsets")}
    tabs["Plots"] = PlotsTab
    tabs[basket_tab(view)] = partial(BasketTab, open_rules=partial(open_tab, "Rules"))
    tabs["Data"] = partial(DataTab, on_mined=on_mined)
    if result.trace is not None:
        tabs["Steps"] = StepsTab
    if result.comparison is not None:
        tabs["Compare"] = lambda kit, view: ReportTab(kit, view, _comparison_html)
    if result.check is not None and result.check.differences:
        tabs["Check"] = lambda kit, view: ReportTab(kit, view, _check_html)
    return tabs


class ReportTab(Tab):
    """A page of HTML that is written from the result."""

    def __init__(self, kit: Kit, view: View, write: Callable[[Result], str]) -> None:
        self._view, self._write = view, write
        self.widget = kit.html("fim-report")

    def draw(self) -> None:
        self.widget.value = self._write(self._view.result)


class DataTab(Tab):
    """The notes, the shape of the baskets and the algorithm's work; or the form, to read anew."""

    def __init__(self, kit: Kit, view: View, on_mined: Callable[[Result], None]) -> None:
        self._kit, self._view, self._on_mined = kit, view, on_mined
        self._form: Form | None = None
        self._page = kit.html("fim-report")
        self._button = kit.button("Change how it is read", self._open_form, "fim-reread")
        set_visible(self._button, view.job() is not None)
        self.widget = kit.box("fim-stack", self._button, self._page)

    def _open_form(self) -> None:
        if job := self._view.job():
            self._form = Form(self._kit, Draft(*job), self._on_mined)
            self.widget.children = (self._form.widget, self._page)

    def draw(self) -> None:
        result = self._view.result
        self._page.value = blocks.stacked([notes_block(notes_of(result)), _data(result)]).html
        if self._form:
            self._form.draw()

    def still(self) -> Block:
        return _data(self._view.result)


def _data(result: Result) -> Block:
    if isinstance(result.source, Baskets):
        data = shape(result.source)
    else:
        where = "were not saved with this result" if result.source is None else "are not in memory"
        items = top_items(result.labels, result.item_counts, result.n_baskets)
        data = blocks.stacked([blocks.line(f"The baskets {where}."), items])
    counters = {"passes": result.passes} | result.counters
    work = " · ".join(f"{heading(name)} {count:,}" for name, count in counters.items())
    return blocks.stacked([data, blocks.line(f"The algorithm's work: {work}")])


def _comparison_html(result: Result) -> str:
    from fim_magics.display.plots.canvas import themed_svg
    from fim_magics.display.plots.charts import comparison_figure

    if result.comparison is None:
        return ""
    chart = themed_svg(comparison_figure(result.comparison))
    table = comparison_block(result.comparison, timed=True).html
    return f'<div class="fim-wide">{table}</div><div class="fim-plot">{chart}</div>'


def _check_html(result: Result) -> str:
    return "" if result.check is None else check_block(result.check).html


class StepsTab(Tab):
    """The stepper of `--explain`."""

    def __init__(self, kit: Kit, view: View) -> None:
        from fim_magics.display.explain.widget import Panel

        self._view, self._panel = view, Panel(kit, view.explain)
        self._saver = Saver(kit, view, "handout.html", lambda: (view.result.rules, []))
        self.widget = kit.box("fim-stack", self._panel.widget, self._saver.widget)

    def draw(self) -> None:
        self._panel.show(self._view.trace)
        self._saver.draw()

    def explain(self, itemset: Sequence[object]) -> None:
        self._view.explain(itemset)
        self._panel.turn_to_rules()


class PlotsTab(Tab):
    """A choice of plots of the table on show."""

    def __init__(self, kit: Kit, view: View) -> None:
        from fim_magics.display.plots import KINDS

        self._view = view
        self._kind = kit.input(
            widgets.ToggleButtons, "fim-kinds", lambda _: None, "plot", options=tuple(KINDS)
        )
        self._plot = kit.html("fim-plot")
        self._svg = ""
        self._saver = Saver(kit, view, "plot.png", figure=self._figure)
        self.widget = kit.box("fim-stack", self._kind, self._plot, self._saver.widget)

    @property
    def _chosen(self) -> str:
        return str(self._kind.options[self._kind.index])  # the value follows the index later

    def _table(self) -> Table | None:
        from fim_magics.display.plots import ITEMSET_KINDS

        return self._view.table("itemsets" if self._chosen in ITEMSET_KINDS else "rules")

    def _figure(self) -> "Figure":
        table = self._table()
        if table is None:
            raise MiningError(self._view.no_rules)
        return table.plot(self._chosen)

    def draw(self) -> None:
        from fim_magics.display.plots import ITEMSET_KINDS, figure_of
        from fim_magics.display.plots.canvas import themed_svg

        kind = self._chosen
        table, self._svg = self._table(), ""
        self._saver.draw()
        if table is None:
            self._plot.value = empty_html(f"{self._view.no_rules} Raise a threshold to plot them.")
        elif not len(table):
            self._plot.value = empty_html(self._view.result.advice())
        else:
            self._svg = themed_svg(figure_of(table, kind))
            caption = '<p class="fim-tip">Point at a rule for its items and numbers.</p>'
            self._plot.value = self._svg if kind in ITEMSET_KINDS else self._svg + caption

    def still(self) -> Block:
        from fim_magics.display.plots.canvas import in_own_colours

        about = f"The {self._kind.value} plot"
        picture = Block(f"[{about}]", svg_image(in_own_colours(self._svg), about))
        return picture if self._svg else blocks.NOTHING
