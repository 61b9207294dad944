"""Pick the form in which an object is shown."""

from typing import TYPE_CHECKING, Any

from fim_magics.algorithms.trace.recorder import Trace
from fim_magics.data.baskets import Baskets
from fim_magics.display.page.model import section_block
from fim_magics.display.page.patterns import outcome_section
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.profile import profile
from fim_magics.display.static.summary import (
    findings_block,
    lone_table_block,
    static_pages,
    steps_block,
    view_block,
)
from fim_magics.display.view import View
from fim_magics.errors import brief_interrupt
from fim_magics.guess.asking import UnclearError
from fim_magics.jupyter import in_notebook
from fim_magics.results.replacing import FilePath
from fim_magics.results.result import Result
from fim_magics.results.rule_list import RuleList
from fim_magics.results.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fim_magics.display.explorer.explorer import Explorer

Shown = Baskets | Result | RuleList | Table | Trace


def as_text(shown: Shown) -> str:
    return _static(shown).text


def as_bundle(shown: Shown) -> dict[str, Any]:
    with brief_interrupt():
        return _static(shown).bundle()


def show_live(shown: Shown) -> None:
    """Display a widget, or raise NotImplementedError, on which IPython turns to the static form."""
    with brief_interrupt():
        if in_notebook() and isinstance(shown, Result) and not _is_static(shown):
            explore(shown)._ipython_display_()
        elif in_notebook() and isinstance(shown, Trace):
            from fim_magics.display.explain.widget import Stepper

            Stepper(shown)._ipython_display_()
        else:
            raise NotImplementedError


def show_form(error: UnclearError) -> bool:
    line = error.job and error.job[1].line
    if not in_notebook() or error.job is None or (line and line.static):
        return False
    from fim_magics.display.form.widget import Question

    Question(error)._ipython_display_()
    return True


def _is_static(result: Result) -> bool:
    return result.options.line is not None and result.options.line.static


def explore(result: Result) -> "Explorer":
    from fim_magics.display.explorer.explorer import Explorer

    return Explorer(result)


def plot(table: Table, kind: str | None) -> "Figure":
    from fim_magics.display.plots import figure_of

    return figure_of(table, kind)


def write_document(result: Result, path: FilePath, kind: str) -> None:
    from fim_magics.display.documents import write

    write(View(result), path, kind)


def _static(shown: Shown) -> Block:
    if isinstance(shown, Baskets):
        return profile(shown)
    if isinstance(shown, Trace):
        return steps_block(shown)
    if isinstance(shown, RuleList):
        return section_block(outcome_section(shown))
    if isinstance(shown, Table):
        return lone_table_block(shown)
    view = View(shown)
    return view_block(view, 10, findings_block(view, static_pages(view)))
