"""The explorer: the controls, the tabs and a status line, all drawn from one `View`."""

import threading
from collections.abc import Hashable

import ipywidgets as widgets
import numpy as np

from fim_magics.display.explorer.findings import BasketTab
from fim_magics.display.explorer.pickers import Filters
from fim_magics.display.explorer.sliders import Sliders
from fim_magics.display.explorer.tabs import StepsTab, basket_tab, tabs_of
from fim_magics.display.explorer.updates import Overridden, Status, Updates
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import escaped
from fim_magics.display.static.summary import (
    findings_block,
    hint_of,
    notes_of,
    result_headline,
    view_block,
)
from fim_magics.display.static.tables import PAGE_ROWS
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import Action, ButtonRow, Choice, Kit, Tab
from fim_magics.display.widgets.live import LiveView
from fim_magics.errors import MiningError
from fim_magics.jupyter import is_widget_event
from fim_magics.results.result import Result
from fim_magics.results.table import Table
from fim_magics.runtime.progress import drawn_on

_NOTES_ON_TOP = 3
_UNSAVED = (
    "Since the page was reloaded or this cell was moved, the notebook keeps an earlier view. "
    "To keep this one, run its line."
)


class Explorer(LiveView):
    """A result with sliders and tabs. `set` changes it; `itemsets` and `rules` are on show."""

    def __init__(self, result: Result) -> None:
        self._view = view = View(result)
        # Made before any widget: it does the slow first work, and a progress bar can be taken
        # off the page only until a widget opens.
        findings = findings_block(view, filter(None, [view.first_page()]))
        self._first_tables: Block | None = view_block(view, PAGE_ROWS, findings)
        self._turn = threading.RLock()
        self._updates = Updates(self._perform, lambda busy: self._status.set_busy(busy))
        kit = Kit(self._act)
        self._head = kit.html("fim-head")
        self._sliders, self._filters = Sliders(kit, view), Filters(kit, view)
        self._status = Status(kit, self._updates)
        self._builders = tabs_of(view, self._explore, self._open_tab)
        self._tabs: dict[str, Tab] = {}
        self._tab = self._first_tab()
        self._tab_bar = ButtonRow(kit, "fim-tabs", self._open_tab)
        self._body = kit.box("fim-body")
        self._command = kit.html("fim-command")
        # page.js types the number of a clicked item in here.
        self._link = kit.input(widgets.Text, "fim-link fim-hidden", self._follow)
        parts = (
            *(self._link, self._head, self._sliders.widget, *self._filters.widgets),
            *(self._tab_bar.widget, self._status.widget, self._body, self._command),
        )
        super().__init__(kit, parts)
        self._draw()

    @property
    def result(self) -> Result:
        """The result at the settings on show."""
        return self._view.result

    @property
    def itemsets(self) -> Table:
        """Every itemset of the view, in the order shown."""
        return self._view.arranged("itemsets", self.result.itemsets)

    @property
    def rules(self) -> Table:
        """Every rule of the view, in the order shown."""
        return self._view.arranged("rules", self.result.rules)

    @property
    def command(self) -> str:
        """The line that reproduces the view."""
        return self._view.command()

    @property
    def support(self) -> int:
        """Reads as a number of baskets. Takes what `--support` takes."""
        return self.result.min_count

    @support.setter
    def support(self, value: object) -> None:
        self.set(support=value)

    @property
    def confidence(self) -> float:
        return float(self.result.confidence)

    @confidence.setter
    def confidence(self, value: object) -> None:
        self.set(confidence=value)

    def set(self, **options: object) -> None:
        """Change any option that `Result.at` takes. A refusal is raised, and changes nothing."""
        with self._turn:
            self._apply(lambda: self._view.change(**options))
            self._status.say("")
            self._update_still()

    def close(self) -> None:
        if hasattr(self, "_updates"):
            self._updates.stop()
        super().close()

    def __repr__(self) -> str:
        return f"<Explorer of {result_headline(self.result)}>"

    def _still(self) -> Block:
        tables = self._first_tables or view_block(
            self._view, PAGE_ROWS, self._tabs[self._tab].still()
        )
        return blocks.sections([tables, _foot(self.command)])

    def _explore(self, result: Result) -> None:
        self.hand_over(lambda: Explorer(result))

    def _first_tab(self) -> str:
        if asked := [name for name in ("Check", "Steps", "Compare") if name in self._builders]:
            return asked[0]
        return self._view.first_page() or ("Rules" if self._view.rules else "Itemsets")

    def _open_tab(self, name: str) -> None:
        self._tab = name

    def _built(self) -> Tab:
        if self._tab not in self._tabs:
            self._tabs[self._tab] = self._builders[self._tab](self._kit, self._view)
        return self._tabs[self._tab]

    def _follow(self, click: str) -> None:
        """`click` has the numbers of an item or an itemset, then a token unique to the click."""
        ids, labels = np.array(click.split()[0].split(","), np.int64), self.result.labels
        if ids.max() >= len(labels):  # the page was drawn before some were excluded
            return
        self._tab = "Steps" if len(ids) > 1 else basket_tab(self._view)
        if isinstance(tab := self._built(), StepsTab):
            tab.explain(labels.take(ids))
        elif isinstance(tab, BasketTab):
            tab.open(*labels.take(ids))

    def _act(self, action: Action, key: Hashable) -> None:
        """Code that sets a control expects the result at once; a person may want to stop it."""
        if self._updates.is_idle:
            self._status.say("")
        if is_widget_event():
            self._updates.submit(action, key)
        else:
            self._perform(action)
            self._status.set_busy(False)

    def _perform(self, action: Action) -> None:
        """Do what the user asked. An error raised from a callback would show nowhere."""
        with self._turn, drawn_on(self._status):
            self._status.begin()
            self._report(lambda: self._apply(action))
            self._sliders.follow_drags(not self._status.is_slow)
        # The page has its answer by now. The still must be whole, so nothing may stop it.
        if not self._updates.has_more:
            with self._turn:
                self._report(self._update_still)

    def _report(self, action: Action) -> None:
        try:
            action()
        except Overridden:
            pass
        except KeyboardInterrupt:
            self._status.say("Stopped. The table is unchanged.")
        except MiningError as error:
            self._status.say(str(error))
        except Exception as error:
            self.log.exception("The explorer failed")
            self._status.say(f"{type(error).__name__}: {error}")

    def _apply(self, action: Action) -> None:
        """Act and draw; if either fails, draw the last good view again."""
        was_open = self._tab
        self._first_tables = None
        self._revision += 1
        try:
            with self._view.undone_on_failure():
                action()
                self._updates.poll()
                self._draw()
        except BaseException:
            self._tab = was_open
            self._draw()
            raise

    def _draw(self) -> None:
        view, result = self._view, self._view.result
        self._builders = tabs_of(view, self._explore, self._open_tab)
        if self._tab not in self._builders:
            self._tab = self._first_tab()
        counts = {
            "Rules": " …" if view.rules is None else f" {len(view.rules):,}",
            "Itemsets": f" {len(result.itemsets):,}",
        }
        with self._kit.drawing():
            self._head.value = _head_html(result)
            if not self._updates.has_more:  # or they would jump back under the user's hand
                self._sliders.draw()
                self._filters.draw()
            self._tab_bar.show(
                Choice(name, name + counts.get(name, ""), name == self._tab)
                for name in self._builders
            )
            self._command.value = (
                f'{_foot(view.command()).html}<p class="fim-unsaved fim-warn" '
                f'data-fim-revision="{self._revision}">{_UNSAVED}</p>'
            )
            self._built().draw()
            self._body.children = (self._built().widget,)


def _foot(command: str) -> Block:
    if command.startswith("."):
        lead = blocks.line("For this view, add to the call that made the result:")
        return blocks.stacked([lead, blocks.code(command)])
    return blocks.code(command) if command else blocks.NOTHING


def _head_html(result: Result) -> str:
    source, _, rest = result_headline(result).partition(" · ")
    notes = notes_of(result)
    if len(notes) > _NOTES_ON_TOP:
        notes[_NOTES_ON_TOP - 1 :] = [
            f"{len(notes) - _NOTES_ON_TOP + 1} more notes are under Data."
        ]
    lines = [f'<b>{escaped(source)}</b> <span class="fim-muted">· {escaped(rest)}</span>']
    lines += [f'<span class="fim-warn">Note:</span> {escaped(note)}' for note in notes]
    lines += [f'<span class="fim-muted">{hint}</span>' for hint in [hint_of(result)] if hint]
    if result.check is not None:
        lines.append(f"{'✓ ' if result.check.agrees else ''}{escaped(result.check)}")
    return "".join(f"<p>{line}</p>" for line in lines)
