"""The steps that change or drop labels. Each does so only if the reading has it."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from fim_magics.data.labels import tidy
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import as_list
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.notes import SUMS, quoting
from fim_magics.reading.word_search import matching

# `2 x tea`, `tea x2` and `tea (2)`, but not the sizes `2 x 4` and `bolt 4 x 20`.
_QUANTITY = re.compile(
    r"\d{1,4} ?[x×] +(\D.*)|(.*[^\d\s])(?: +\(?[x×] ?\d{1,4}\)?| ?\* ?\d\d?| ?\(\d\d?\))", re.S
)


class Cleaning(NamedTuple):
    """`change` gives the items of a label in which `pattern` is found."""

    pattern: str
    change: Callable[[str], list[str]]
    note: str

    def changes(self, words: object) -> dict[str, list[str]]:
        found = {label: self.change(label) for label in matching(words, self.pattern)}
        return {label: items for label, items in found.items() if items != [label]}


def _without_quantity(label: str) -> list[str]:
    found = _QUANTITY.fullmatch(label)
    return [found[1] or found[2]] if found else [label]


def _split_at_and(label: str) -> list[str]:
    """Only the last `and` ends a list.

    >>> _split_at_and("fish and chips and tea"), _split_at_and("and tea")
    (['fish and chips', 'tea'], ['tea'])
    """
    return [part.strip() for part in f" {label}".rsplit(" and ", 1) if part.strip()]


CLEANINGS = {
    "quantities": Cleaning(
        r"^\d+ ?[x×] |[x×*(] ?\d+\)?$",
        _without_quantity,
        "Took the quantity off {items}, such as {}. --clean none keeps it.",
    ),
    "totals": Cleaning(
        f"(?i)^({'|'.join(SUMS)}):?$",
        lambda label: [],
        "Dropped {totals}, such as {}. --clean none keeps them.",
    ),
    "and": Cleaning(
        "(^| )and ", _split_at_and, "Split {items} at `and`, such as {}. --clean none keeps them."
    ),
}
_SPACES = Cleaning(
    "[\xa0\r]",
    lambda label: [tidy(label)],
    "Made the spaces and line breaks plain in {items}, such as {}. --literal keeps them.",
)


def cleaned_chunk(chunk: Chunk, reading: Reading) -> Chunk:
    steps = [] if reading.literal else [_SPACES]
    for step in (*steps, *(CLEANINGS[name] for name in reading.clean or ())):
        if changes := step.changes(chunk.words):
            counts = chunk.rows.item_counts(len(chunk.words)).tolist()
            held = zip(as_list(chunk.words), counts, strict=True)
            noted = chunk.noted.copy()
            noted[quoting(step.note, min(changes))] += sum(n for word, n in held if word in changes)
            chunk = replace(chunk.relabelled(changes), noted=noted)
    return chunk
