"""Rules and items as a plot writes them."""

import textwrap
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from fim_magics.data.labels import Labels
from fim_magics.display.static.markup import WHOLE, items_text, number, percent, short_names
from fim_magics.errors import counted

Rule = Mapping[str, Any]

RULE_MEASURES = ("count", "support", "confidence", "lift")
LABEL_SIZE = 8
# The height of a line of labels, in points.
LINE_HEIGHT = 1.25 * LABEL_SIZE


def rule_text(rule: Rule, labels: Labels) -> str:
    sides = (short_names(rule[side], labels) for side in ("antecedents", "consequents"))
    return " → ".join(items_text(names, WHOLE) for names in sides)


def rule_numbers(rule: Rule) -> str:
    return (
        f"{counted(rule['count'], 'basket')} ({percent(rule['support'])}) · "
        f"confidence {percent(rule['confidence'])} · lift {number(rule['lift'])}"
    )


def rule_tip(rule: Rule, labels: Labels) -> str:
    return f"{rule_text(rule, labels)}\n{rule_numbers(rule)}"


def wrapped(text: str, points: float) -> list[str]:
    """The text as the longest lines that are at most so wide."""
    characters = len(text)
    while True:
        lines = textwrap.wrap(text, max(characters, 1)) or [""]
        widest = max(map(text_width, lines))
        if widest <= points or characters <= 1:
            return lines
        characters = min(characters - 1, int(1.2 * max(map(len, lines)) * points / widest))


def text_width(text: str) -> float:
    return sum(map(_character_width, text))


@lru_cache(4096)
def _character_width(character: str) -> float:
    # Between two letters, so that a space has a width and a letter includes its margins.
    font = FontProperties(size=LABEL_SIZE)
    between, without = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"l{character}l", "ll")
    )
    return float(between - without)
