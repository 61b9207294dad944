"""The explorer: the controls, the tabs and a status line, all drawn from one `View`."""

import time
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from fim_magics.display.explorer.kit import Kit, Widget, style_sheet, with_view
from fim_magics.display.explorer.pickers import Filters
from fim_magics.display.explorer.sliders import Sliders
from fim_magics.display.explorer.tabs import Tab, tabs_of
from fim_magics.display.lifetime import close_with_cell
from fim_magics.display.markup import escaped
from fim_magics.display.summary import notes_of, result_block, result_headline
from fim_magics.display.view import View
from fim_magics.errors import MiningError
from fim_magics.results.result import Result
from fim_magics.results.table import Table
from fim_magics.runtime.progress import bar_html, drawn_on

_SLOW_SECONDS = 0.25
_NOTES_ON_TOP = 3


class Explorer(widgets.VBox):  # type: ignore[misc]
    """Set `support` or `confidence`, or call `set`; `itemsets` and `rules` are the view."""

    def __init__(self, result: Result) -> None:
        self._view = view = View(result)
        self._kit = kit = Kit(self._act)
        self._head = kit.html("fim-head")
        self._sliders, self._filters = Sliders(kit, view), Filters(kit, view)
        self._status = _Status(kit.html())
        self._builders = tabs_of(result)
        self._tabs: dict[str, Tab] = {}
        self._open = self._first_tab()
        self._tab_bar = kit.input(widgets.ToggleButtons, "fim-tabs", self._open_tab)
        self._body = kit.box("fim-body")
        self._command = kit.html("fim-command")
        self._draw()
        parts = (
            style_sheet(kit),
            *(self._head, self._sliders.widget, *self._filters.widgets),
            *(self._tab_bar, self._status.widget, self._body, self._command),
        )
        super().__init__(parts, layout=kit.layout, _dom_classes=["fim"])
        close_with_cell(self.close)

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
        self._apply(lambda: self._view.change(**options))
        self._status.say("")

    def close(self) -> None:
        super().close()
        if hasattr(self, "_kit"):  # ipywidgets also closes one that failed to start
            self._kit.close()

    def __repr__(self) -> str:
        return f"<Explorer of {result_headline(self.result)}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return with_view(self, result_block(self.result).bundle())

    def _first_tab(self) -> str:
        if asked := [name for name in ("Check", "Steps", "Compare") if name in self._builders]:
            return asked[0]
        return "Rules" if self._view.rules is not None and len(self._view.rules) else "Itemsets"

    def _open_tab(self, position: int) -> None:
        self._open = list(self._builders)[position]

    def _act(self, action: Callable[[], None]) -> None:
        """Do what the user asked. An error raised from a callback would show nowhere."""
        started = time.monotonic()
        self._status.say(self._attempt(action))
        self._sliders.follow_drags(time.monotonic() - started < _SLOW_SECONDS)

    def _attempt(self, action: Callable[[], None]) -> str:
        try:
            with drawn_on(self._status):
                self._apply(action)
        except KeyboardInterrupt:
            return "Interrupted. The table is unchanged."
        except MiningError as error:
            return str(error)
        except Exception as error:
            self.log.exception("The explorer failed")
            return f"{type(error).__name__}: {error}"
        return ""

    def _apply(self, action: Callable[[], None]) -> None:
        """Act and draw; if either fails, draw the last good view again."""
        was_open = self._open
        try:
            with self._view.undone_on_failure():
                action()
                self._draw()
        except BaseException:
            self._open = was_open
            self._draw()
            raise

    def _draw(self) -> None:
        view, result = self._view, self._view.result
        counts = {
            "Rules": " …" if view.rules is None else f" {len(view.rules):,}",
            "Itemsets": f" {len(result.itemsets):,}",
        }
        names = list(self._builders)
        with self._kit.drawing():
            self._head.value = _head_html(result)
            self._sliders.draw()
            self._filters.draw()
            labels = [name + counts.get(name, "") for name in names]
            self._kit.label(self._tab_bar, labels, names.index(self._open))
            self._command.value = f"<code>{escaped(view.command())}</code>"
            if self._open not in self._tabs:
                self._tabs[self._open] = self._builders[self._open](self._kit, view)
            self._tabs[self._open].draw()
            self._body.children = (self._tabs[self._open].widget,)


class _Status:
    """One line for a slow run's progress, and then for what went wrong."""

    def __init__(self, widget: Widget) -> None:
        self.widget = widget

    def say(self, message: str) -> None:
        html = f'<p class="fim-status" role="alert">{escaped(message)}</p>'
        self.widget.value = html if message else ""

    def show(self, phase: str, share: float) -> None:
        self.widget.value = bar_html(phase, share)

    def close(self) -> None:
        self.say("")


def _head_html(result: Result) -> str:
    source, _, rest = result_headline(result).partition(" · ")
    notes = notes_of(result)
    if len(notes) > _NOTES_ON_TOP:
        notes[_NOTES_ON_TOP - 1 :] = [
            f"{len(notes) - _NOTES_ON_TOP + 1} more notes are under Data."
        ]
    lines = [f'<b>{escaped(source)}</b> <span class="fim-muted">· {escaped(rest)}</span>']
    lines += [f'<span class="fim-warn">Note:</span> {escaped(note)}' for note in notes]
    if result.check is not None:
        lines.append(f"{'✓ ' * result.check.agrees}{escaped(result.check)}")
    return "".join(f"<p>{line}</p>" for line in lines)
