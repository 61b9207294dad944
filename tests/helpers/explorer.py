"""Use an explorer through its widgets, and read what they would draw."""

from bs4 import BeautifulSoup

SHOP = [list(basket) for basket in ("mcb", "mpj", "mb", "cj", "mpb", "mcbj", "cbj", "bc")]
ODD_NAMES = [
    '<img src=x onerror="window.hacked=1">', "a & b", "$5 off $10", r"\(x\) \frac", 'Bob\'s "best"',
    "🍎 苹果", "חלב", "=1+1", "--closed", "# 1", "x, y", "long " * 100 + "name",
]  # fmt: skip


def widgets_in(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from widgets_in(child)


class Driver:
    def __init__(self, explorer):
        self.explorer = explorer

    def __getitem__(self, name):
        """The widget on show with this class, less its prefix, or with this label."""
        return next(
            widget
            for widget in widgets_in(self.explorer)
            if f"fim-{name}" in widget._dom_classes or getattr(widget, "description", "") == name
        )

    def type(self, name, text):
        self[name].value = text

    def pick(self, name, start):
        next(b for b in self[name].children if b.description.startswith(start)).click()

    def labels(self, name):
        return [button.description for button in self[name].children if hasattr(button, "click")]

    def open_every_tab(self):
        for tab in self["tabs"].children:
            tab.click()
            assert self.status() == ""

    def command(self):
        code = self.soup("command").code
        return code.get_text() if code else ""

    def soup(self, name):
        return BeautifulSoup(self[name].value, "html.parser")

    def page(self):
        """The HTML of the open tab."""
        parts = [w.value for w in widgets_in(self["body"]) if type(w).__name__ == "HTML"]
        return BeautifulSoup("".join(parts), "html.parser")

    def click_item(self, name):
        """As page.js does."""
        link = next(a for a in self.page().select("[data-fim-item]") if a.get_text() == name)
        self["link"].value = f"{link['data-fim-item']} {len(self['link'].value) * '.'}"

    def rows(self):
        lines = self.soup("rows").select(".fim-line")
        return [[cell.get_text() for cell in line.children] for line in lines]

    def status(self):
        values = [
            w.value
            for w in widgets_in(self.explorer)
            if 'class="fim-status"' in str(getattr(w, "value", ""))
        ]
        return BeautifulSoup("".join(values), "html.parser").get_text()
