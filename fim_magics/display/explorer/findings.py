"""The tabs of findings, and the one that gathers what is known of a basket or an item."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import label_key
from fim_magics.display.explorer.pickers import ItemPicker, chip
from fim_magics.display.explorer.saver import Saver
from fim_magics.display.page.model import Medium, Section, section_block
from fim_magics.display.page.pages import item_sections, sections_of
from fim_magics.display.page.segments import sales_block
from fim_magics.display.page.subject import Subject
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import escaped, plain, short_names
from fim_magics.display.static.tables import default_columns, key_to, written
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import ButtonRow, Kit, Tab, Widget, set_visible
from fim_magics.results.table import Table
from fim_magics.runtime.run import Run

_RECOMMENDATIONS, _MORE = 10, 4


def empty_html(message: str) -> str:
    return f'<p class="fim-empty">{escaped(message)}</p>'


class FindingsTab(Tab):
    """One page of findings, with a button under each section that has more."""

    def __init__(self, kit: Kit, view: View, page: str) -> None:
        self._kit, self._view, self._page = kit, view, page
        self._times: Counter[str] = Counter()
        self._parts: dict[str, tuple[Widget, Widget]] = {}
        self._sections: list[Section] = []
        self._saver = Saver(kit, view, "report.html", self._table)
        self.widget = kit.box("fim-stack fim-findings")

    def _table(self) -> tuple[Table, list[str]]:
        result = self._view.result
        table = result.highlights if self._page == "Highlights" else result.rules
        return table, default_columns(table) + ["segment_q"] * (self._page == "Segments")

    def _lengthen(self, name: str) -> None:
        self._times[name] = max(self._times[name], 1) * _MORE

    def draw(self) -> None:
        children = []
        with Run(self._view.result.options) as run:
            self._sections = sections_of(self._view, self._page, run, self._times)
            for section in self._sections:
                if (name := section.name) not in self._parts:
                    more = self._kit.button("", partial(self._lengthen, name), "fim-show-more")
                    self._parts[name] = self._kit.html("fim-report"), more
                html, button = self._parts[name]
                html.value = section_block(section, Medium.EXPLORER).html
                button.description = f"More {name.lower()} ({section.more:,} left)"
                children += [html, button] if section.more else [html]
        self._saver.draw()
        self.widget.children = (*children, self._saver.widget)

    def still(self) -> Block:
        with Run(self._view.result.options):
            return blocks.sections(map(section_block, self._sections))


class BasketTab(Tab):
    """What the rules on show recommend for a basket, and the page of its latest item."""

    def __init__(self, kit: Kit, view: View, open_rules: Callable[[], None]) -> None:
        self._view, self._open_rules = view, open_rules
        self._basket: list[object] = []
        picker = ItemPicker(kit, view)
        self._chosen = ButtonRow(kit, "fim-chips fim-chosen fim-basket", self._remove)
        self._advice, self._page = kit.html("fim-advice fim-wide"), kit.html("fim-report fim-item")
        self._rules = kit.button("Show its rules", self._show_rules, "fim-show-more fim-its-rules")
        self._sales = kit.html("fim-report fim-sales")
        self._offers, self._sections = blocks.NOTHING, list[Section]()
        self.widget = kit.box(
            "fim-stack",
            *(picker.box("add", self._add), picker.widget, self._chosen.widget, self._advice),
            *(self._sales, self._rules, self._page),
        )

    def open(self, item: object) -> None:
        self._basket = [item]

    def _add(self, item: object) -> None:
        labels = self._view.result.labels
        named = labels.take(labels.find([item], "The box"))
        self._basket += [label for label in named if label not in self._basket]

    def _remove(self, item: object) -> None:
        self._basket = [label for label in self._basket if label != item]

    def _show_rules(self) -> None:
        if self._basket:
            self._view.narrow_to(self._basket[-1])
            self._open_rules()

    def draw(self) -> None:
        result = self._view.result
        labels = result.labels  # "without" may have taken some away
        self._basket = [item for item in self._basket if labels.has(item)]
        self._chosen.show(chip(item, plain(item)) for item in self._basket)
        # One item's own page has what it is bought with, if the baskets are there to count.
        is_needless = (
            len(self._basket) == 1
            and isinstance(result.source, Baskets)
            and self._view.has_highlights
        )
        self._offers = blocks.NOTHING if is_needless else self._recommendations()
        self._advice.value = self._offers.html or (
            "" if is_needless else empty_html(self._why_none())
        )
        set_visible(self._rules, bool(self._basket))
        self._sales.value, self._sections = "", []
        with Run(result.options) as run:
            if self._basket:
                subject, item = Subject(result, run), labels.id_of(self._basket[-1])
                self._sales.value = sales_block(subject, [item], Medium.EXPLORER).html
                self._sections = item_sections(self._view, item, run)
            drawn = (section_block(section, Medium.EXPLORER) for section in self._sections)
            self._page.value = blocks.stacked(drawn).html

    def still(self) -> Block:
        if not self._basket:
            return blocks.NOTHING
        title = blocks.line(f"For {blocks.items(self._basket).text}", strong=True)
        offers = (
            self._offers if self._offers.text or self._sections else blocks.line(self._why_none())
        )
        return blocks.sections(
            [blocks.stacked([title, offers]), *map(section_block, self._sections)]
        )

    def _why_none(self) -> str:
        if not self._basket:
            return "Add an item to see what is known of it, and more to see what the rules suggest."
        if self._view.rules is None:
            return f"{self._view.no_rules} Raise a threshold, or make them under Rules."
        return "No rule on show fits these. Add an item, or lower a threshold."

    def _recommendations(self) -> Block:
        if not self._basket or self._view.rules is None:
            return blocks.NOTHING
        result, measures = self._view.result, ["count", "confidence", "lift"]
        rows = [
            [
                blocks.cell(short_names([row["item"]], result.labels)[0]),
                blocks.items(short_names(sorted(row["antecedents"], key=label_key), result.labels)),
                *(written(measure, row[measure]) for measure in measures),
            ]
            for row in result.recommend(self._basket, k=_RECOMMENDATIONS).to_dict("records")
        ]
        table = blocks.table(["recommend", "because of", *measures], rows, n_left=2)
        return blocks.stacked([table, key_to(measures, result)]) if rows else blocks.NOTHING
