"""The first rules as a network: lines join the items of "if" to a dot, and arrows lead on."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from fim_magics.display.markup import counted, plain
from fim_magics.display.plots.canvas import LINE, MUTED, PAPER, SCALE, add_scale, new_axes
from fim_magics.display.plots.charts import lift_scale
from fim_magics.display.tables import heading
from fim_magics.results.table import Table

_MOST_RULES = 12
_MOST_ITEMS = 24
_COLUMNS = 6
_ROW_INCHES = 0.62
_LABEL_SIZE = 8
_LABEL_POINTS = 64


def graph(table: Table) -> Axes:
    rules = _first_rules(table)
    edges = []
    for at, rule in enumerate(rules):
        edges += [(("item", label), ("rule", at)) for label in rule["antecedents"]]
        edges += [(("rule", at), ("item", label)) for label in rule["consequents"]]
    places, n_rows = _layout(edges)
    title = counted(len(table), "rule")
    if len(rules) < len(table):
        title += f", the first {len(rules)} by {heading(table.sorted_by[0])}"
    axes = new_axes(f"{title}; a larger dot has more support", height=0.5 + _ROW_INCHES * n_rows)
    axes.set(xlim=(-0.5, _COLUMNS), ylim=(-0.5, n_rows - 0.5))
    axes.set_axis_off()

    support, lift = (np.array([rule[m] for rule in rules]) for m in ("support", "lift"))
    x, y = np.array([places["rule", at] for at in range(len(rules))]).T
    sizes, scale = 50 + 150 * support / support.max(), lift_scale(lift)
    add_scale(axes, axes.scatter(x, y, sizes, lift, cmap=SCALE, norm=scale, zorder=3), "lift")
    boxes = {node: _label(axes, node[1], at) for node, at in places.items() if node[0] == "item"}
    for start, end in edges:
        if end in boxes:
            colour = SCALE(scale(lift[start[1]]))
            arrow = {"arrowstyle": "-|>", "color": colour, "lw": 1.4, "patchB": boxes[end]}
        else:
            arrow = {"arrowstyle": "-", "color": MUTED, "lw": 0.7, "alpha": 0.7}
        arrow["connectionstyle"] = "arc3,rad=0.12"
        axes.annotate("", places[end], places[start], arrowprops=arrow, zorder=2, in_layout=False)
    return axes


def _label(axes: Axes, label: object, place: tuple[float, float]) -> Any:
    """Write a label over the arrows. Returns its box, where an arrow should end."""
    frame = {"boxstyle": "round,pad=0.3", "facecolor": PAPER, "edgecolor": LINE}
    look: Any = {"ha": "center", "va": "center", "bbox": frame, "in_layout": False}
    text = _wrapped(label)
    axes.text(*place, text, size=_LABEL_SIZE, zorder=4, **look)
    # A box has its place only once drawn, so the arrows aim at a twin that is drawn before them.
    return axes.text(*place, text, size=_LABEL_SIZE, zorder=1, alpha=0, **look).get_bbox_patch()


def _first_rules(table: Table) -> list[dict[str, Any]]:
    rules: list[dict[str, Any]] = []
    labels: set[object] = set()
    for rule in table.page(0, _MOST_RULES, ["support", "lift"]):
        labels.update(rule["antecedents"], rule["consequents"])
        if rules and len(labels) > _MOST_ITEMS:
            break
        rules.append(rule)
    return rules


def _layout(edges: list[Any]) -> tuple[dict[Any, tuple[float, float]], int]:
    """Each node's place, and the rows used. A label has a cell of a grid to itself."""
    import networkx as nx
    from scipy.optimize import linear_sum_assignment

    network = nx.Graph(edges)
    nodes = list(network)
    distances = nx.floyd_warshall_numpy(network)
    # Separate parts lie just beyond the farthest nodes of one part.
    distances[np.isinf(distances)] = distances[np.isfinite(distances)].max() + 1
    apart = {a: dict(zip(nodes, row, strict=True)) for a, row in zip(nodes, distances, strict=True)}
    free = nx.kamada_kawai_layout(network, dist=apart)
    wanted = np.array([free[node] for node in nodes])
    n_rows = max(int(np.ceil(1.6 * len(nodes) / _COLUMNS)), 3)
    # By rank, so that one far node does not crowd the others.
    wanted = (
        wanted.argsort(axis=0).argsort(axis=0) / (len(nodes) - 1) * (_COLUMNS - 0.5, n_rows - 1)
    )
    cells = np.array([(x + y % 2 / 2, y) for x in range(_COLUMNS) for y in range(n_rows)])
    _, taken = linear_sum_assignment(((wanted[:, None] - cells) ** 2).sum(axis=2))
    return {node: (x, y) for node, (x, y) in zip(nodes, cells[taken], strict=True)}, n_rows


def _wrapped(label: object) -> str:
    """The longest lines that fit a cell of the grid."""
    font = FontProperties(size=_LABEL_SIZE)
    for characters in range(18, 3, -1):
        lines = textwrap.wrap(plain(label, 80), characters, max_lines=3, placeholder="…")
        sizes = (text_to_path.get_text_width_height_descent(line, font, False) for line in lines)
        if all(width <= _LABEL_POINTS for width, _, _ in sizes):
            break
    return "\n".join(lines)
