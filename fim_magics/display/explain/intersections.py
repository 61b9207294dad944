"""Eclat's slides: each item's set of baskets, and the intersections."""

from collections.abc import Iterator, Sequence
from typing import Any

from fim_magics.algorithms.trace.recorder import Itemset, Step
from fim_magics.display.explain.drawing import ACTIVE, BAD, GOOD, short
from fim_magics.display.explain.row_pictures import Holding, basket_grid
from fim_magics.display.explain.slide import (
    Slide,
    are,
    braced,
    item_cell,
    listed,
    name,
    set_cell,
    table,
)
from fim_magics.display.explain.story import Story


def basket_sets(story: Story, step: Step) -> Iterator[Slide]:
    order, holding = step.details["order"], step.details["baskets"]
    items = [*order, *(item for item in story.items if item in holding and item not in order)]
    counts = {item: len(holding[item]) for item in items}
    words = "Each item gets the set of baskets that hold it, whose size is its count. "
    if order:
        first = "the wanted items" if story.anchors is not story.items else "the rarest"
        words += f"The frequent ones are taken in turn, {first} first: {name(*order)}."
    else:
        words += "No item is frequent."
    rows = [
        [item_cell(item), _numbers(holding[item]), count, story.verdict((item,), count)]
        for item, count in counts.items()
    ]
    picture = story.grid({item: story.look((item,), count) for item, count in counts.items()})
    sets = table(["item", "baskets", "count", ""], rows)
    yield Slide("Turn the baskets into basket sets", words, picture, sets)


def intersect(story: Story, step: Step) -> Iterator[Slide]:
    prefix, held = step.details["prefix"], step.details["baskets"]
    itemset, siblings = story.itemset(*prefix), _siblings(story, prefix)
    lines = [Holding(short(braced(itemset), 28), held, ACTIVE)]
    rows, others, frequent = [], [], []
    for row in step.details["tried"]:
        item, count = row["item"], row["count"]
        larger = story.itemset(*prefix, item)
        others.append(braced(story.itemset(*prefix[:-1], item)))
        lines.append(
            Holding(f"∩ {short(others[-1], 28)}", siblings[item], story.look(larger, count))
        )
        rows.append(
            [set_cell(larger), _numbers(row["baskets"]), count, story.verdict(larger, count)]
        )
        frequent += [braced(larger)] * story.is_frequent(larger, count)
    words = f"The baskets of {braced(itemset)} are intersected with those of {listed(others)}. "
    if not frequent:
        words += "No result is frequent, so the search backs up."
    else:
        words += f"Of the results, {listed(frequent)} {are(len(frequent))} frequent"
        deeper = len(frequent) > 1 and len(prefix) + 1 != story.max_size
        words += ", so the search goes deeper." if deeper else ", and this branch ends."
    picture = basket_grid(lines, len(story.baskets), held)
    picture.legend([(ACTIVE, "being extended"), (GOOD, "frequent"), (BAD, "dropped")])
    results = table(["itemset", "baskets", "count", ""], rows)
    yield Slide(f"Extend {braced(itemset)}", words, picture, results)


def _siblings(story: Story, prefix: Itemset) -> dict[Any, list[int]]:
    """The basket sets that were made together with this prefix's, by their last item."""
    for step in story.steps("intersect"):
        if step.details["prefix"] == prefix[:-1]:
            return {row["item"]: row["baskets"] for row in step.details["tried"]}
    return dict(story.steps("basket_sets")[0].details["baskets"])


def _numbers(baskets: Sequence[int]) -> str:
    return ", ".join(map(str, baskets)) or "none"
