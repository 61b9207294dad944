"""The plots. This module has `plot(kind)`: which kinds there are, and which table each draws."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fim_magics.display.plots.canvas import drawing
from fim_magics.display.plots.charts import items, thresholds
from fim_magics.display.plots.graph import graph
from fim_magics.display.plots.matrix import matrix
from fim_magics.display.plots.scatter import scatter
from fim_magics.display.static.tables import noun_of
from fim_magics.errors import MiningError
from fim_magics.options.parsers import one_of
from fim_magics.results.rules import Rules
from fim_magics.results.table import Table

KINDS: dict[str, Callable[[Table], Axes]] = {
    "scatter": scatter,
    "graph": graph,
    "matrix": matrix,
    "items": items,
    "thresholds": thresholds,
}
ITEMSET_KINDS = ("items", "thresholds")


def figure_of(table: Table, kind: str | None) -> Figure:
    is_rules = isinstance(table, Rules)
    usual = "scatter" if is_rules else "items"
    kind = usual if kind is None else str(one_of(tuple(KINDS))(kind, "A plot's kind"))
    if not is_rules and kind not in ITEMSET_KINDS:
        raise MiningError(f"The {kind} plot draws rules. Call result.rules.plot({kind!r}).")
    if not len(table):
        raise MiningError(f"There is no {noun_of(table)} to plot. Lower a threshold.")
    with drawing():
        figure = KINDS[kind](table).figure
    assert isinstance(figure, Figure)
    return figure
