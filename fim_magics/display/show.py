"""Pick the form in which an object is shown."""

from typing import TYPE_CHECKING, Any

from fim_magics.algorithms.trace import Trace
from fim_magics.baskets import Baskets
from fim_magics.display.blocks import Block
from fim_magics.display.command import ORIGINS
from fim_magics.display.profile import profile
from fim_magics.display.summary import lone_table_block, result_block, steps_block
from fim_magics.results.result import Result
from fim_magics.results.table import Table
from fim_magics.runtime.progress import in_notebook

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fim_magics.display.explorer.explorer import Explorer

Shown = Baskets | Result | Table | Trace


def as_text(shown: Shown) -> str:
    return _static(shown).text


def as_bundle(shown: Shown) -> dict[str, Any]:
    """One output with every form, from which a front end takes the richest that it can draw."""
    if isinstance(shown, Result) and in_notebook():
        origin = ORIGINS.get(shown)
        if origin is None or not origin.static:
            return explore(shown)._repr_mimebundle_()
    if isinstance(shown, Trace) and in_notebook():
        from fim_magics.display.steps import stepper

        return stepper(shown)._repr_mimebundle_()
    return _static(shown).bundle()


def explore(result: Result) -> "Explorer":
    from fim_magics.display.explorer.explorer import Explorer

    return Explorer(result)


def plot(table: Table, kind: str | None) -> "Figure":
    from fim_magics.display.plots.kinds import figure_of

    return figure_of(table, kind)


def _static(shown: Shown) -> Block:
    if isinstance(shown, Baskets):
        return profile(shown)
    if isinstance(shown, Trace):
        return steps_block(shown)
    return result_block(shown) if isinstance(shown, Result) else lone_table_block(shown)
