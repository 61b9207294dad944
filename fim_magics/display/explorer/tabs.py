"""The tabs beside the two tables. Each is built when first opened, and drawn only while open."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from fim_magics.data.baskets import Baskets
from fim_magics.display.explorer.pickers import ItemPicker, chip
from fim_magics.display.explorer.saver import Saver
from fim_magics.display.explorer.table_tab import TableTab
from fim_magics.display.form.draft import Draft
from fim_magics.display.form.widget import Form
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import escaped, percent, plain, short_names, svg_image
from fim_magics.display.static.profile import notes_block, shape, top_items
from fim_magics.display.static.summary import findings_block, notes_of, segments_of_view
from fim_magics.display.static.tables import default_columns, heading, written
from fim_magics.display.static.verification import check_block, comparison_block
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import ButtonRow, Kit, Tab, set_visible
from fim_magics.results.result import Result

_RECOMMENDATIONS = 10


def tabs_of(
    view: View, on_mined: Callable[[Result], None]
) -> dict[str, Callable[[Kit, View], Tab]]:
    """How to build each tab that this result has. `on_mined` takes a result that was read anew."""
    result, tabs = view.result, dict[str, Callable[[Kit, View], Tab]]()
    if view.has_highlights:
        tabs["Highlights"] = HighlightsTab
    tabs |= {
        "Rules": lambda kit, view: TableTab(kit, view, "rules"),
        "Itemsets": lambda kit, view: TableTab(kit, view, "itemsets"),
    }
    if result.has_segments:
        tabs["Segments"] = SegmentsTab
    tabs |= {"Plots": PlotsTab, "Try a basket": BasketTab}
    tabs["Data"] = partial(DataTab, on_mined=on_mined)
    if result.trace is not None:
        tabs["Steps"] = StepsTab
    if result.comparison is not None:
        tabs["Compare"] = lambda kit, view: ReportTab(kit, view, _comparison_html)
    if result.check is not None and result.check.differences:
        tabs["Check"] = lambda kit, view: ReportTab(kit, view, _check_html)
    return tabs


def _empty(message: str) -> str:
    return f'<p class="fim-empty">{escaped(message)}</p>'


class ReportTab(Tab):
    """A page of HTML that is written from the result."""

    def __init__(self, kit: Kit, view: View, write: Callable[[Result], str]) -> None:
        self._view, self._write = view, write
        self.widget = kit.html("fim-report")

    def draw(self) -> None:
        self.widget.value = self._write(self._view.result)


class HighlightsTab(Tab):
    """The pairs that stand out, and the families."""

    def __init__(self, kit: Kit, view: View) -> None:
        self._view, self._page = view, kit.html("fim-report")
        saver = Saver(
            kit, view, "report.html", lambda: (view.highlights, default_columns(view.highlights))
        )
        self.widget = kit.box("fim-stack", self._page, saver.widget)

    def draw(self) -> None:
        view = self._view
        if len(view.highlights):
            self._page.value = findings_block(view).html
        else:
            why = view.caution() or "No pair that stands out passes these settings."
            self._page.value = _empty(why)


class SegmentsTab(ReportTab):
    """The rules on show that differ most between the segments."""

    def __init__(self, kit: Kit, view: View) -> None:
        def write(result: Result) -> str:
            self._drawn = segments_of_view(view)
            return self._drawn.html or _empty(view.no_rules or result.advice())

        super().__init__(kit, view, write)
        self._drawn = blocks.NOTHING

    def still(self) -> Block:
        return self._drawn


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

        self._view, self._panel = view, Panel(kit)
        self.widget = self._panel.widget

    def draw(self) -> None:
        self._panel.show(self._view.result.trace)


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
        self.widget = kit.box("fim-stack", self._kind, self._plot)

    def draw(self) -> None:
        from fim_magics.display.plots import ITEMSET_KINDS, figure_of
        from fim_magics.display.plots.canvas import themed_svg

        kind = self._kind.options[self._kind.index]
        table = self._view.table("itemsets" if kind in ITEMSET_KINDS else "rules")
        self._svg = ""
        if table is None:
            self._plot.value = _empty(f"{self._view.no_rules} Raise a threshold to plot them.")
        elif not len(table):
            self._plot.value = _empty(self._view.result.advice())
        else:
            self._svg = themed_svg(figure_of(table, kind))
            caption = '<p class="fim-tip">Point at a rule for its items and numbers.</p>'
            self._plot.value = self._svg if kind in ITEMSET_KINDS else self._svg + caption

    def still(self) -> Block:
        from fim_magics.display.plots.canvas import in_own_colours

        about = f"The {self._kind.value} plot"
        picture = Block(f"[{about}]", svg_image(in_own_colours(self._svg), about))
        return picture if self._svg else blocks.NOTHING


class BasketTab(Tab):
    """What the rules on show recommend for a basket; failing that, what is bought with it."""

    def __init__(self, kit: Kit, view: View) -> None:
        self._view = view
        self._basket: list[object] = []
        picker = ItemPicker(kit, view)
        self._chosen = ButtonRow(kit, "fim-chips fim-chosen fim-basket", self._remove)
        self._advice = kit.html("fim-advice fim-wide")
        self._offers = blocks.NOTHING
        box = picker.box("add", self._add)
        self.widget = kit.box("fim-stack", box, picker.widget, self._chosen.widget, self._advice)

    def _add(self, item: object) -> None:
        labels = self._view.result.labels
        named = labels.take(labels.find([item], "The box"))
        self._basket += [label for label in named if label not in self._basket]

    def _remove(self, item: object) -> None:
        self._basket = [label for label in self._basket if label != item]

    def draw(self) -> None:
        labels = self._view.result.labels  # "without" may have taken some away
        self._basket = [item for item in self._basket if labels.has(item)]
        self._chosen.show(chip(item, plain(item)) for item in self._basket)
        self._offers = self._recommendations()
        if self._basket and not self._offers.text:
            self._offers = self._bought_together()
        self._advice.value = self._offers.html or _empty(self._why_none())

    def still(self) -> Block:
        if not self._basket:
            return blocks.NOTHING
        title = blocks.line(f"For a basket of {blocks.items(self._basket).text}", strong=True)
        offers = self._offers if self._offers.text else blocks.line(self._why_none())
        return blocks.stacked([title, offers])

    def _why_none(self) -> str:
        if not self._basket:
            return "Put items in the basket to see what the rules would add."
        if self._view.rules is None:
            return f"{self._view.no_rules} Raise a threshold, or make them under Rules."
        return "No rule fits this basket. Add an item, or lower a threshold."

    def _recommendations(self) -> Block:
        if not self._basket or self._view.rules is None:
            return blocks.NOTHING
        result, measures = self._view.result, ["count", "confidence", "lift"]
        rows = [
            [
                blocks.cell(short_names([row["item"]], result.labels)[0]),
                blocks.items(short_names(sorted(row["antecedents"], key=str), result.labels)),
                *(written(measure, row[measure]) for measure in measures),
            ]
            for row in result.recommend(self._basket, k=_RECOMMENDATIONS).to_dict("records")
        ]
        table = blocks.table(["recommend", "because of", *measures], rows, n_left=2)
        return table if rows else blocks.NOTHING

    def _bought_together(self) -> Block:
        result = self._view.result
        if not isinstance(result.source, Baskets):
            return blocks.NOTHING
        rows = [
            [
                *map(blocks.cell, short_names([row["offer"], row["item"]], result.labels)),
                written("count", row["count"]),
                percent(row["score"]),
            ]
            for row in result.bought_with(self._basket, _RECOMMENDATIONS)
        ]
        why = self._view.no_rules or "No rule fits this basket."
        lead = blocks.line(f"{why} These are bought with its items most, with no threshold.")
        table = blocks.table(["recommend", "bought with", "count", "score"], rows, n_left=2)
        return blocks.stacked([lead, table]) if rows else blocks.NOTHING
