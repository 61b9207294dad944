"""The first rules as a network: arrows run from items, through a dot for the rule, to items."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fim_magics.display.markup import plain
from fim_magics.display.plots.canvas import LINE, MUTED, PAPER, SCALE, add_scale, new_axes
from fim_magics.display.plots.charts import leading, lift_scale
from fim_magics.results.table import Table
from fim_magics.runtime.compile import Array

_MOST_RULES = 12
_MOST_ITEMS = 24
_COLUMNS = 6
_ROW_INCHES = 0.62
_LABEL_WIDTH = 15


def graph(table: Table) -> Axes:
    rules = _first_rules(table)
    edges = []
    for at, rule in enumerate(rules):
        edges += [(("item", label), ("rule", at)) for label in rule["antecedents"]]
        edges += [(("rule", at), ("item", label)) for label in rule["consequents"]]
    places, n_rows = _layout(edges)
    title = f"{leading(len(rules), table)}; a larger dot has more support"
    axes = new_axes(title, height=0.5 + _ROW_INCHES * n_rows)
    axes.set(xlim=(-0.5, _COLUMNS - 0.5), ylim=(-0.5, n_rows - 0.5))
    axes.set_axis_off()
    frame = {"boxstyle": "round,pad=0.3", "facecolor": PAPER, "edgecolor": LINE}
    boxes = {
        node: axes.text(
            *place, _wrapped(node[1]), ha="center", va="center", size=8, bbox=frame, in_layout=False
        ).get_bbox_patch()
        for node, place in places.items()
        if node[0] == "item"
    }
    support, lift = (np.array([rule[m] for rule in rules]) for m in ("support", "lift"))
    x, y = np.array([places["rule", at] for at in range(len(rules))]).T
    sizes = 60 + 160 * support / support.max()
    dots = axes.scatter(x, y, sizes, lift, cmap=SCALE, norm=lift_scale(lift), zorder=3)
    add_scale(axes, dots, "lift")
    # An arrow ends at a box, which has its place only once drawn: so arrows are drawn last.
    for start, end in edges:
        arrow = {
            "arrowstyle": "-|>", "color": MUTED, "lw": 0.7, "connectionstyle": "arc3,rad=0.12",
            "patchA": boxes.get(start), "shrinkA": 1 if start in boxes else 7,
            "patchB": boxes.get(end), "shrinkB": 1 if end in boxes else 8,
        }  # fmt: skip
        axes.annotate("", places[end], places[start], arrowprops=arrow, zorder=4, in_layout=False)
    return axes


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
    wanted = _stretched(wanted) * (_COLUMNS - 1, n_rows - 1)
    cells = np.array([(x, y) for x in range(_COLUMNS) for y in range(n_rows)], float)
    _, taken = linear_sum_assignment(((wanted[:, None] - cells) ** 2).sum(axis=2))
    return {node: (x, y) for node, (x, y) in zip(nodes, cells[taken], strict=True)}, n_rows


def _stretched(points: Array) -> Array:
    stretched: Array = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    return stretched


def _wrapped(label: object) -> str:
    text = plain(label, 80)
    # Capitals are wider, and characters beyond the alphabets wider still.
    width = 8 if max(text, default="") > "\u2e80" else 12 if text.isupper() else _LABEL_WIDTH
    return textwrap.fill(text, width, max_lines=3, placeholder="…")
