"""What a till prints among the items: their quantities, and the lines that add them up."""

import re
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from fim_magics.data.baskets import Tally
from fim_magics.reading.arrow_text import as_list
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.infer.plan import Plan

SUMS = ("total", "subtotal", "sub-total", "grand total", "summe", "zwischensumme")
SUM_ROW = "Dropped {rows} that add up a basket, such as Total."
# `2 x tea` and `tea x2`, but not the sizes `2 x 4` and `bolt 4 x 20`.
_QUANTITY = re.compile(r"(\d{1,4}) ?[x×] +(\D.*)|(.*[^\d\s]) +\(?[x×] ?(\d{1,4})\)?", re.S)
_STRIPPED = "Took the quantity off {items}, so that 2 x tea is tea."


def sum_labels(plan: Plan) -> list[str]:
    """The words such as `Total` that nearly every basket of a long table's first rows has."""
    n_baskets = len(plan.key[0].values)
    return [
        label
        for label, n_rows in plan.items[0].values.items()
        if label.casefold().rstrip(":") in SUMS and n_rows >= max(0.8 * (n_baskets - 1), 2)
    ]


def split_quantity(label: str) -> tuple[str, int | None]:
    """An item's name, and any quantity that is written with it.

    >>> split_quantity("2 x tea"), split_quantity("tea x2"), split_quantity("bolt 4 x 20")
    (('tea', 2), ('tea', 2), ('bolt 4 x 20', None))
    """
    found = _QUANTITY.fullmatch(label)
    return (found[2] or found[3], int(found[1] or found[4])) if found else (label, None)


def hold_quantities(labels: Iterable[str]) -> bool:
    """Whether many labels have a quantity. Sizes of packs look alike, but are never 1 or absent."""
    split = {split_quantity(label.strip()) for label in set(labels)}
    counted = {name for name, quantity in split if quantity is not None}
    is_sold_singly = any(name in counted and quantity in (None, 1) for name, quantity in split)
    return is_sold_singly and 4 * sum(quantity is not None for _, quantity in split) > len(split)


def planned_labels(plan: Plan) -> list[str]:
    """The labels in the first rows, where a row is a basket of written items."""
    cells = [value for column in plan.items for value in column.values]
    if plan.layout == "list" and plan.inner_sep:
        return [part.strip("[]{}'\" ") for cell in cells for part in cell.split(plan.inner_sep)]
    return cells if plan.layout == "lines" else []


def without_quantities(chunk: Chunk) -> Chunk:
    split = [split_quantity(str(word)) for word in as_list(chunk.words)]
    counts = chunk.rows.item_counts(len(split)).tolist()
    n_stripped = sum(n for n, (_, own) in zip(counts, split, strict=True) if own is not None)
    bare = Chunk.of(chunk.rows, pa.array([name for name, _ in split], pa.string()))
    tally = chunk.tally + Tally({_STRIPPED: n_stripped})
    return replace(chunk, rows=bare.rows, words=bare.words, tally=tally)
