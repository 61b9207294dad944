"""Record a depth-first search: its counts, and the log that its kernel wrote as steps."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.collector import (
    COUNTED,
    IN_BASE,
    IN_TREE,
    NODE,
    TREE_NODES,
    TREES,
    TRIED,
)
from fim_magics.algorithms.kernels.depth_first import Search
from fim_magics.algorithms.kernels.ordering import LOW_HALF
from fim_magics.algorithms.kernels.prefix_tree import Tree
from fim_magics.algorithms.trace.recorder import Recorder
from fim_magics.arrays import Array
from fim_magics.data.sets import Sets

Rows = dict[int, list[list[int]]]
_NODE_BYTES = 16


def record_eclat(recorder: Recorder, baskets: Sets, found: Search) -> None:
    recorder.add(candidates=found.n_candidates, intersections=found.total(COUNTED))
    ids = found.ranking.ids

    def holding(*items: int) -> list[int]:
        return [at for at, basket in enumerate(baskets.to_lists(), 1) if set(items) <= set(basket)]

    def basket_sets() -> dict[str, Any]:
        return {
            "baskets": {recorder.label(item): holding(item) for item in np.unique(baskets.items)},
            "order": [recorder.label(item) for item in ids],
        }

    recorder.step("basket_sets", basket_sets, frequent=len(ids))
    for path, count, rows in _nodes(found):
        counts = {rank: n for rank, n, _, _ in rows[TRIED]}
        if len(path) == 1 < found.max_size:
            # A first item meets all later ones in one walk, which logs no empty intersection.
            later = range(found.ranking.ranks[path[0]] + 1, len(ids))
            counts = {rank: counts.get(rank, 0) for rank in later}
        tried = [
            {"item": recorder.label(ids[rank]), "count": n, "baskets": holding(*path, ids[rank])}
            for rank, n in counts.items()
        ]
        if tried:
            prefix = tuple(map(recorder.label, path))
            details = {"prefix": prefix, "baskets": holding(*path), "tried": tried}
            recorder.step("intersect", details.copy, count=count, tried=len(tried))
    recorder.step("searched", intersections=found.total(COUNTED))


def record_fpgrowth(
    recorder: Recorder, item_counts: Array, tree: Tree, basket_ends: Array, found: Search
) -> None:
    ids, n_nodes = found.ranking.ids, tree.bounds[0] - 1
    work = {"conditional_trees": found.total(TREES), "conditional_nodes": found.total(TREE_NODES)}
    recorder.add(candidates=found.n_candidates, tree_nodes=n_nodes, **work)
    recorder.hold(_NODE_BYTES * n_nodes)

    def node(number: int, parent: int, rank: int, weight: int) -> dict[str, Any]:
        item = recorder.label(ids[rank])
        return {"node": number, "parent": parent, "item": item, "count": weight & LOW_HALF}

    def order() -> dict[str, Any]:
        return {
            "counts": {recorder.label(item): n for item, n in enumerate(item_counts.tolist())},
            "order": [recorder.label(item) for item in ids[::-1]],
        }

    def first_tree() -> dict[str, Any]:
        links, weights = (array[: n_nodes + 1].tolist() for array in tree.nodes)
        nodes = [node(at, links[at][0], links[at][1], weights[at]) for at in range(1, n_nodes + 1)]
        return {"nodes": nodes, "basket_ends": basket_ends.tolist()}

    recorder.step("item_order", order, items=len(item_counts), frequent=len(ids))
    recorder.step("tree", first_tree, nodes=n_nodes)
    for path, count, rows in _nodes(found):
        paths: dict[tuple[int, int], list[Any]] = defaultdict(list)
        for number, rank, weight, _ in rows[IN_BASE]:
            paths[number, weight].insert(0, recorder.label(ids[rank]))
        details = {
            "suffix": tuple(map(recorder.label, path)),
            "base": [(tuple(items), weight) for (_, weight), items in sorted(paths.items())],
            "nodes": [node(*row) for row in rows[IN_TREE]],
        }
        recorder.step("conditional", details.copy, count=count, nodes=len(rows[IN_TREE]))
    recorder.step("searched", dict, **work)


def _nodes(found: Search) -> Iterator[tuple[list[int], int, Rows]]:
    """Each node visited: the ids on its path, its count, and what was logged at it."""
    if found.log is None:
        return
    log = found.log[1 : found.log[0, 0] + 1]
    path: list[int] = []
    for part in np.split(log, np.flatnonzero(log[:, 0] == NODE))[1:]:
        (_, depth, rank, count, _), *rest = part.tolist()
        path = [*path[:depth], int(found.ranking.ids[rank])]
        rows: Rows = defaultdict(list)
        for tag, *values in rest:
            rows[tag].append(values)
        yield path, count, rows
