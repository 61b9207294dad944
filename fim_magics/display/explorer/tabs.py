"""The tabs beside the two tables. Each is built when first opened, and drawn only while open."""

from collections.abc import Callable
from typing import Protocol

import ipywidgets as widgets

from fim_magics.baskets import Baskets
from fim_magics.display import blocks
from fim_magics.display.explorer.kit import Kit, Widget
from fim_magics.display.explorer.pickers import Finder, removable
from fim_magics.display.explorer.table_tab import TableTab
from fim_magics.display.learning import check_block, comparison_block
from fim_magics.display.markup import escaped, plain
from fim_magics.display.profile import notes_block, shape, top_items
from fim_magics.display.summary import notes_of
from fim_magics.display.tables import heading, written
from fim_magics.display.view import View
from fim_magics.results.result import Result

_RECOMMENDATIONS = 10


class Tab(Protocol):
    widget: Widget

    def draw(self) -> None: ...


def tabs_of(result: Result) -> dict[str, Callable[[Kit, View], Tab]]:
    """How to build each tab that this result has."""
    tabs: dict[str, Callable[[Kit, View], Tab]] = {
        "Rules": lambda kit, view: TableTab(kit, view, "rules"),
        "Itemsets": lambda kit, view: TableTab(kit, view, "itemsets"),
        "Plots": PlotsTab,
        "Try a basket": BasketTab,
        "Data": lambda kit, view: ReportTab(kit, view, _data_html),
    }
    if result.trace is not None:
        tabs["Steps"] = StepsTab
    if result.comparison is not None:
        tabs["Compare"] = lambda kit, view: ReportTab(kit, view, _comparison_html)
    if result.check is not None and result.check.differences:
        tabs["Check"] = lambda kit, view: ReportTab(kit, view, _check_html)
    return tabs


def _empty(message: str) -> str:
    return f'<p class="fim-empty">{escaped(message)}</p>'


class ReportTab:
    def __init__(self, kit: Kit, view: View, write: Callable[[Result], str]) -> None:
        self._view, self._write = view, write
        self.widget = kit.html("fim-report")

    def draw(self) -> None:
        self.widget.value = self._write(self._view.result)


def _data_html(result: Result) -> str:
    if isinstance(result.source, Baskets):
        data = shape(result.source)
    else:
        where = "were not saved with this result" if result.source is None else "are not in memory"
        items = top_items(result.labels, result.item_counts, result.n_baskets)
        data = blocks.stacked([blocks.line(f"The baskets {where}."), items])
    counters = {"passes": result.passes} | result.counters
    work = " · ".join(f"{heading(name)} {count:,}" for name, count in counters.items())
    parts = [notes_block(notes_of(result)), data, blocks.line(f"The algorithm's work: {work}")]
    return blocks.stacked(parts).html


def _comparison_html(result: Result) -> str:
    from fim_magics.display.plots.canvas import themed_svg
    from fim_magics.display.plots.comparison import comparison_figure

    if result.comparison is None:
        return ""
    chart = themed_svg(comparison_figure(result.comparison))
    table = comparison_block(result.comparison, timed=True).html
    return f'<div class="fim-wide">{table}</div><div class="fim-plot">{chart}</div>'


def _check_html(result: Result) -> str:
    return "" if result.check is None else check_block(result.check).html


class StepsTab:
    def __init__(self, kit: Kit, view: View) -> None:
        from fim_magics.display.steps.widget import Panel

        self._view, self._panel = view, Panel(kit)
        self.widget = self._panel.widget

    def draw(self) -> None:
        self._panel.show(self._view.result.trace)


class PlotsTab:
    def __init__(self, kit: Kit, view: View) -> None:
        from fim_magics.display.plots.kinds import KINDS

        self._view = view
        self._kind = kit.input(
            widgets.ToggleButtons, "fim-kinds", lambda _: None, options=tuple(KINDS)
        )
        self._plot = kit.html("fim-plot")
        self.widget = kit.box("fim-stack", self._kind, self._plot)

    def draw(self) -> None:
        from fim_magics.display.plots.canvas import themed_svg
        from fim_magics.display.plots.kinds import ITEMSET_KINDS, figure_of

        kind = self._kind.options[self._kind.index]
        table = self._view.table("itemsets" if kind in ITEMSET_KINDS else "rules")
        if table is None:
            self._plot.value = _empty(f"{self._view.no_rules} Raise a threshold to plot them.")
        elif not len(table):
            self._plot.value = _empty(self._view.result.advice())
        else:
            self._plot.value = themed_svg(figure_of(table, kind))


class BasketTab:
    """What the rules on show would recommend for a basket."""

    def __init__(self, kit: Kit, view: View) -> None:
        self._kit, self._view = kit, view
        self._basket: list[object] = []
        finder = Finder(kit, view)
        self._chosen = kit.chips("fim-chips fim-chosen fim-basket", self._remove)
        self._advice = kit.html("fim-advice fim-wide")
        box = finder.box("add", self._add)
        self.widget = kit.box("fim-stack", box, finder.suggestions, self._chosen, self._advice)

    def _add(self, item: object) -> None:
        labels = self._view.result.labels
        named = labels.take(labels.find([item], "The box"))
        self._basket += [label for label in named if label not in self._basket]

    def _remove(self, position: int) -> None:
        del self._basket[position]

    def draw(self) -> None:
        labels = self._view.result.labels  # "without" may have taken some away
        self._basket = [item for item in self._basket if labels.has(item)]
        self._kit.label(self._chosen, removable([plain(item, 40) for item in self._basket]))
        self._advice.value = self._recommendations()

    def _recommendations(self) -> str:
        if not self._basket:
            return _empty("Put items in the basket to see what the rules would add.")
        if self._view.rules is None:
            return _empty(f"{self._view.no_rules} Raise a threshold, or make them under Rules.")
        found = self._view.result.recommend(self._basket, k=_RECOMMENDATIONS)
        if found.empty:
            return _empty("No rule fits this basket. Add an item, or lower a threshold.")
        measures = ["count", "confidence", "lift"]
        rows = [
            [
                blocks.cell(row["item"]),
                blocks.items(sorted(row["antecedents"], key=str)),
                *(written(measure, row[measure]) for measure in measures),
            ]
            for row in found.to_dict("records")
        ]
        return blocks.table(["recommend", "because of", *measures], rows, n_left=2).html
