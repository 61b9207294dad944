"""What a set of baskets looks like: its sizes, its commonest items and its largest baskets."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import percent, short_names
from fim_magics.errors import counted
from fim_magics.results.table import MinedData

_TOP_ITEMS = 10
_LARGEST_BASKETS = 5
_SIZE_ROWS = 12


def headline(data: Baskets | MinedData, n_baskets: int, *more: str) -> str:
    """The first line of every output: how the data was read."""
    basket, item = ("row", "condition") if data.is_table else ("basket", "item")
    parts = (data.description, counted(n_baskets, basket), counted(data.n_items, item), *more)
    return " · ".join(filter(None, parts))


def notes_block(notes: Sequence[str]) -> Block:
    return blocks.stacked(blocks.line(f"Note: {note}") for note in notes)


def profile(baskets: Baskets) -> Block:
    top = blocks.line(headline(baskets, len(baskets)), strong=True)
    return blocks.sections([blocks.stacked([top, notes_block(baskets.notes)]), shape(baskets)])


def shape(baskets: Baskets) -> Block:
    if not len(baskets):
        return blocks.NOTHING
    if baskets.is_table:  # its rows are all of about one size
        return top_items(baskets.labels, baskets.item_counts, len(baskets), ("conditions", "rows"))
    sizes = baskets.sets.sizes()
    summary = (
        f"Items in a basket: {sizes.min():,} to {sizes.max():,}, "
        f"median {np.median(sizes):g}, mean {sizes.mean():.1f}."
    )
    charts = [_histogram(sizes), top_items(baskets.labels, baskets.item_counts, len(baskets))]
    return blocks.sections(
        [blocks.line(summary), blocks.side_by_side(charts), _largest(baskets, sizes)]
    )


def commonest(counts: Array, labels: Labels, n: int) -> Array:
    """The ids of the n most frequent items; equal ones in label order."""
    cut = max(np.partition(counts, -n)[-n], 1) if len(counts) > n else 1
    return labels.commonest_first(np.flatnonzero(counts >= cut), counts)[:n]


def top_items(
    labels: Labels, counts: Array, n_baskets: int, nouns: tuple[str, str] = ("items", "baskets")
) -> Block:
    ids = commonest(counts, labels, _TOP_ITEMS)
    rows = [
        [
            blocks.cell(name),
            f"{count:,}",
            percent(count / n_baskets),
            blocks.bar(count / counts[ids[0]]),
        ]
        for name, count in zip(
            short_names(labels.take(ids), labels, 40), counts[ids].tolist(), strict=True
        )
    ]
    return blocks.table([f"top {nouns[0]}", nouns[1], "support", ""], rows)


def _histogram(sizes: Array) -> Block:
    """One row a size, or equal ranges; a long tail shares the last row."""
    least, most = int(sizes.min()), int(sizes.max())
    usual = most if most - least < _SIZE_ROWS else int(np.quantile(sizes, 0.9))
    step = (usual - least) // _SIZE_ROWS + 1
    edges = [*range(least, most + 1, step)[:_SIZE_ROWS], most + 1]
    counts = np.add.reduceat(np.bincount(sizes), edges[:-1]).tolist()
    rows = [
        [
            f"{start:,}" if end == start + 1 else f"{start:,}–{end - 1:,}",
            f"{count:,}",
            blocks.bar(count / max(counts)),
        ]
        for (start, end), count in zip(pairwise(edges), counts, strict=True)
    ]
    return blocks.table(["size", "baskets", ""], rows)


def _largest(baskets: Baskets, sizes: Array) -> Block:
    cut = np.partition(sizes, -min(_LARGEST_BASKETS, len(sizes)))[-_LARGEST_BASKETS:][0]
    large = np.flatnonzero(sizes >= cut)
    rows = []
    for row in large[np.argsort(-sizes[large], kind="stable")[:_LARGEST_BASKETS]].tolist():
        key = f"#{row + 1:,}" if baskets.keys is None else baskets.keys[row].as_py()
        ids = baskets.sets.row(row)
        labels = baskets.labels.take(ids[baskets.labels.order(ids)])
        rows.append(
            [
                blocks.cell(key, 30),
                blocks.items(short_names(labels, baskets.labels), most=4),
                f"{len(ids):,}",
            ]
        )
    return blocks.table(["largest baskets", "items", "size"], rows, n_left=2)
