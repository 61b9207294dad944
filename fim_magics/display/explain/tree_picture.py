"""A prefix tree with its header table and the links that chain each item's nodes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from fim_magics.display.explain.drawing import (
    BLUE,
    GREEN,
    PLAIN,
    UNUSED,
    WIDEST,
    Drawing,
    Look,
    apart,
    segment,
    text_width,
)
from fim_magics.display.explain.slide import item_cell, name
from fim_magics.display.static.blocks import Block

ROOT = 0
_HEIGHT, _ROW = 24, 46


class Node(NamedTuple):
    """One node of a recorded tree."""

    parent: int
    item: Any
    baskets: int


class TreePicture:
    """Recorded nodes. Each item has a row of its own, so its links run straight across."""

    def __init__(self, details: Mapping[str, Any]) -> None:
        recorded = details["nodes"]
        self.nodes = {n["node"]: Node(n["parent"], n["item"], n["count"]) for n in recorded}
        # Nodes are numbered an item at a time, commonest first.
        self.totals: dict[Any, int] = defaultdict(int)
        for node in self.nodes.values():
            self.totals[node.item] += node.baskets
        # Branches go from left to right in the order in which baskets made them.
        made = [node for end in details.get("basket_ends", ()) for node in self.path(end)]
        self._children: dict[int, list[int]] = defaultdict(list)
        for number in dict.fromkeys(made or self.nodes):
            self._children[self.nodes[number].parent].append(number)
        self._columns: dict[int, float] = {}
        self._place(ROOT, 0)

    def path(self, end: int) -> list[int]:
        """The nodes from below the root down to `end`."""
        return [] if end == ROOT else [*self.path(self.nodes[end].parent), end]

    def draw(
        self,
        looks: Mapping[int, Look],
        counts: Mapping[int, int] | None = None,
        linked: Collection[Any] = (),
        root: str = "root",
    ) -> Drawing:
        """`counts` gives a tree that is still growing: only those nodes, at their final places."""
        drawing = Drawing("A prefix tree; each node has an item and a count")
        if counts is None:
            counts = {number: node.baskets for number, node in self.nodes.items()}
        names = apart(self.totals)
        labels = {item: f"{names[item]}: {total}" for item, total in self.totals.items()}
        header = max(map(text_width, labels.values()), default=0) + 14
        # In a wide tree a node shows only its count, and the header names its row.
        wide = (max(self._columns.values()) + 2) * (header + 16) > 1.2 * WIDEST
        width, pitch = (26.0, 36.0) if wide else (header, header + 16)
        root_width = text_width(root) + 14
        left = (header + 30 if linked or wide else 0) + max(root_width, width) / 2
        rows = {item: _ROW * at for at, item in enumerate(self.totals, 1)}
        xs = {number: left + column * pitch for number, column in self._columns.items()}
        ys = {ROOT: 0} | {number: rows[node.item] for number, node in self.nodes.items()}
        drawing.box(xs[ROOT] - root_width / 2, 0, root_width, _HEIGHT, PLAIN)
        drawing.text(xs[ROOT], _HEIGHT / 2, root)
        for number, count in counts.items():
            parent, item, _ = self.nodes[number]
            x, y, look = xs[number], ys[number], looks.get(number, PLAIN)
            # A branch leaves for its own column at once, and so crosses no other node.
            elbow = segment(xs[parent], ys[parent] + _HEIGHT, x, ys[parent] + _ROW) + f"V{y}"
            drawing.lines(elbow, look.colour, *((1, 2) if number in looks else (0.55, 1)))
            cut = wide or names[item] != str(item)
            drawing.box(x - width / 2, y, width, _HEIGHT, look, name(item) * cut)
            drawing.text(x, y + _HEIGHT / 2, count if wide else f"{names[item]}: {count}", look)
        if linked or wide:
            drawing.text(header / 2, _HEIGHT / 2, "header", UNUSED, size=12)
            for item, y in rows.items():
                look = UNUSED if linked and item not in linked else PLAIN
                drawing.box(0, y, header, _HEIGHT, look)
                drawing.text(header / 2, y + _HEIGHT / 2, labels[item], look)
                if item in linked:
                    chain = sorted(xs[n] for n, node in self.nodes.items() if node.item == item)
                    colour = GREEN if len(linked) < len(rows) else BLUE
                    _link(drawing, [header - width / 2, *chain], width, y + _HEIGHT / 2, colour)
        # Room for the nodes still to come, so that the page does not jump.
        drawing.width = max(drawing.width, max(xs.values()) + width / 2)
        drawing.height = max(ys.values()) + _HEIGHT
        return drawing

    def outline(self, root: str = "root") -> Block:
        """The tree in characters, for where no picture shows."""
        lines = [Block(root, root), *self._outline(ROOT, "")]
        html = "\n".join(line.html for line in lines)
        return Block(
            "\n".join(line.text for line in lines), f'<pre class="fim-outline">{html}</pre>'
        )

    def _outline(self, parent: int, indent: str) -> Iterator[Block]:
        for number in self._children[parent]:
            node, last = self.nodes[number], number == self._children[parent][-1]
            branch = indent + ("└─ " if last else "├─ ")
            yield Block(*(f"{branch}{form}: {node.baskets}" for form in item_cell(node.item)))
            yield from self._outline(number, indent + ("   " if last else "│  "))

    def _place(self, number: int, column: int) -> int:
        """Leaves take a column each, and a parent sits over its children. Returns the next free."""
        children = self._children[number]
        if not children:
            self._columns[number] = column
            return column + 1
        for child in children:
            column = self._place(child, column)
        self._columns[number] = (self._columns[children[0]] + self._columns[children[-1]]) / 2
        return column


def _link(drawing: Drawing, chain: Sequence[float], width: float, y: float, colour: str) -> None:
    for start, end in pairwise(chain):
        tip = end - width / 2 - 1
        drawing.lines(segment(start + width / 2, y, tip, y), colour, dashes="3 3", width=1.2)
        drawing.lines(f"M{tip - 5:.0f} {y - 4:.0f}l5 4l-5 4", colour, width=1.2)
