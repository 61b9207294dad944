"""The ways in which a table can hold baskets, and the words for each."""

from typing import NamedTuple


class Layout(NamedTuple):
    """`{}` stands for the name of the items' column."""

    # As in "the file may hold …", "a row is …" and "an item is …".
    holds: str
    row: str
    item: str
    # For a result's first line.
    summary: str


LAYOUTS = {
    "lines": Layout("a basket a line", "a basket, an item a cell", "a cell", "one basket a row"),
    "long": Layout("an item a line", "one item of a basket", "one {}", "a row per item, {}"),
    "onehot": Layout(
        "a column for each item",
        "a basket, a column for each item",
        "a column that is marked",
        "one-hot, a column per item",
    ),
    "table": Layout(
        "a table of attributes",
        "a record of attributes",
        "a column with its value",
        "a table, items as column=value",
    ),
    "list": Layout(
        "lists of items", "a basket, in one cell", "a part of {}", "a list of items in {}"
    ),
}
