"""A widget with a still: its static form, which is what a saved notebook shows.

JupyterLab prefers a widget to any HTML in the same output, even when no kernel backs the widget.
So the two are separate outputs, and their style sheets hide whichever is not wanted.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from html import escape
from typing import Any

import ipywidgets as widgets
from IPython.display import DisplayHandle, display

from fim_magics.display.assets import asset
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import unless_sanitised
from fim_magics.display.widgets.kit import Kit, Widget
from fim_magics.jupyter import current_request, current_shell, in_notebook, running_cell

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# Hides the output before a still, unless a kernel backs it. style.css hides the still if one does.
_HIDE_DEAD_WIDGET = (
    "<style>:is(.jp-OutputArea-child,.output_area):has(+ * .fim-still)"
    ":not(:has(.fim:not(.jupyter-widgets-disconnected))){display:none!important}</style>"
)
_IS_HANDING_OVER = ContextVar("is_handing_over", default=False)


class LiveView(widgets.VBox):  # type: ignore[misc]
    """The base of the explorer and the stepper: a widget that keeps its still up to date."""

    def __init__(self, kit: Kit, parts: Sequence[Widget]) -> None:
        self._kit = kit
        self._still_output: DisplayHandle | None = None
        # How often the view has changed. page.js tells from it when a still has fallen behind.
        self._revision = 0
        # A <script> would not run in an HTML widget, but a style sheet's load handler does.
        script, style = (
            escape(asset("widgets/page.js")),
            asset("widgets/style.css") + asset("page/page.css"),
        )
        assets = kit.html("fim-hidden", f'<style onload="{script}">{style}</style>')
        super().__init__((assets, *parts), layout=kit.layout, _dom_classes=["fim"])
        self.successor: LiveView | None = None
        if not _IS_HANDING_OVER.get():  # a successor is closed by the view that it replaces
            close_with_cell(self.close)

    def hand_over(self, make: Callable[[], "LiveView"]) -> None:
        """Put another view in this one's place, on the page and in the saved notebook."""
        token = _IS_HANDING_OVER.set(True)
        try:
            self.successor = successor = make()
        finally:
            _IS_HANDING_OVER.reset(token)
        successor._still_output, self._still_output = self._still_output, None
        self.children, self._dom_classes = (successor,), ()
        successor._update_still()

    def _still(self) -> Block:
        raise NotImplementedError

    def close(self) -> None:
        super().close()
        if hasattr(self, "_kit"):  # ipywidgets also closes one that failed to start
            self._kit.close()
        if successor := getattr(self, "successor", None):
            successor.close()

    def _ipython_display_(self, **_: object) -> None:
        if self.comm is None or not in_notebook():
            display(self._still().bundle(), raw=True)
            return
        still = self._still_bundle()
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        display({_WIDGET_VIEW: view, "text/plain": ""}, raw=True)
        self._still_output = self._still_output or DisplayHandle()
        self._still_output.display(still, raw=True)

    def _update_still(self) -> None:
        if self._still_output is not None and self.comm is not None:
            self._still_output.update(self._still_bundle(), raw=True)

    def _still_bundle(self) -> dict[str, Any]:
        text, html = self._still()
        return {
            "text/plain": text,
            "text/html": f'<div class="fim-still" data-fim-revision="{self._revision}">\n{html}\n'
            f"{unless_sanitised(_HIDE_DEAD_WIDGET)}</div>",
        }


# JupyterLab also reports a cell as deleted when it was cut and pasted, or brought back by Undo.
# So the widgets of the last few such cells stay alive.
_DELETED_CELLS_KEPT = 10

_closers: dict[str, list[Callable[[], None]]] = {}
_deleted: list[str] = []


def close_with_cell(close: Callable[[], None]) -> None:
    """Call `close` when the running cell's output is replaced."""
    shell = current_shell()
    if shell is None:
        return
    if _before_cell not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _before_cell)
    _closers.setdefault(_cell_key(running_cell()), []).append(close)


def _before_cell(info: Any) -> None:
    running = _cell_key(info.raw_cell)
    reported = dict.fromkeys([*_deleted, *_metadata().get("deletedCells", ())])
    deleted = [key for key in reported if key in _closers and key != running]
    _deleted[:] = deleted[-_DELETED_CELLS_KEPT:]
    for key in (running, *deleted[:-_DELETED_CELLS_KEPT]):
        for close in _closers.pop(key, ()):
            close()


def _cell_key(code: str) -> str:
    """The cell's id; or its code, under a front end that sends none."""
    metadata = _metadata()
    return str(metadata.get("cellId") or metadata.get("colab", {}).get("cell_id") or code.strip())


def _metadata() -> dict[str, Any]:
    return dict(current_request().get("metadata", {}))
