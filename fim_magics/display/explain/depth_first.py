"""The slides of FP-Growth and Eclat: trees and conditional trees; basket sets and intersections."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from fim_magics.algorithms.trace.recorder import Itemset, Step
from fim_magics.display.explain.drawing import ACTIVE, BAD, GOOD, Drawing, apart, short
from fim_magics.display.explain.row_pictures import Holding, basket_grid
from fim_magics.display.explain.slide import (
    Printed,
    Slide,
    are,
    braced,
    in_line,
    item_cell,
    listed,
    name,
    set_cell,
    table,
)
from fim_magics.display.explain.story import Story
from fim_magics.display.explain.tree_picture import TreePicture
from fim_magics.display.static import blocks
from fim_magics.errors import counted

_THEN = " → "


def item_order(story: Story, step: Step) -> Iterator[Slide]:
    order, counts = step.details["order"], step.details["counts"]
    rare = [item for item in story.items if item not in order]
    words, picture, counts_table = story.item_counts({i: counts[i] for i in (*order, *rare)})
    if len(order) > 1:
        last = "" if story.anchors is story.items else ", with the wanted items last"
        words += f" The frequent items go in order of falling count{last}: {name(*order)}."
    yield Slide(f"{story.next_pass()}: count and order the items", words, picture, counts_table)


def tree(story: Story, step: Step) -> Iterator[Slide]:
    whole, this_pass = TreePicture(step.details), story.next_pass()
    if not whole.nodes:
        yield Slide(f"{this_pass}: build the tree", "With no frequent item, the tree stays empty.")
        return
    counts: Counter[int] = Counter()
    rows: list[list[object]] = []
    for number, end in enumerate(step.details["basket_ends"], 1):
        path = whole.path(end)
        items = [whole.nodes[node].item for node in path]
        looks = {node: ACTIVE if node in counts else GOOD for node in path}
        words = _insertion(items, sum(node in counts for node in path))
        counts.update(path)
        picture = whole.draw(looks, counts)
        picture.legend([(GOOD, "new node"), (ACTIVE, "count raised by 1")])
        ordered = in_line(map(item_cell, items), _THEN) if items else "–"
        (key,) = story.named([number])
        rows.append([key, item_cell(*story.baskets[number - 1]), ordered])
        recent = table(["basket", "items", "path"], rows[-8:])
        yield Slide(f"{this_pass}: insert basket {key}", words, picture, recent, Printed.WORDS)
    words = (
        f"Each basket's frequent items, in order, are a path from the root, and paths that start "
        f"alike share nodes: {counted(counts.total(), 'item')} fit in "
        f"{counted(len(whole.nodes), 'node')}. The header links all the nodes of each item, so the "
        "baskets are not read again."
    )
    tables = blocks.sections([table(["basket", "items", "path"], rows), whole.outline()])
    picture = whole.draw({}, linked=whole.totals)
    yield Slide(f"{this_pass}: the tree and its header links", words, picture, tables, Printed.ALL)


def conditional(story: Story, step: Step) -> Iterator[Slide]:
    suffix, base, count = step.details["suffix"], step.details["base"], step.totals["count"]
    itemset = story.itemset(*suffix)
    # The slide of its parent's tree has already named a larger set that leads nowhere.
    if len(suffix) > 1 and not base:
        return
    found = f"{braced(itemset)} is frequent, with count {count}"
    title, picture = f"The conditional base of {braced(itemset)}", _paths_above(story, suffix)
    if not base:
        reason = (
            "No larger set is wanted"
            if len(suffix) == story.max_size
            else "No item stands above it in the tree, so its base is empty"
        )
        yield Slide(title, f"{found}. {reason}.", picture)
        return
    counts: Counter[Any] = Counter()
    for path, weight in base:
        counts.update(dict.fromkeys(path, weight))
    grown = TreePicture(step.details)
    words = (
        f"{found}. Its base is the path above each node of {name(suffix[-1])}, with that node's "
        f"count{'' if grown.nodes else '; no item there makes a larger frequent set'}."
    )
    paths = table(["path", "count"], [[in_line(map(item_cell, p), _THEN), n] for p, n in base])
    larger = {story.itemset(*suffix, item): n for item, n in counts.most_common()}
    sums = table(
        ["itemset", "count", ""], [[set_cell(s), n, story.verdict(s, n)] for s, n in larger.items()]
    )
    if not grown.nodes:
        yield Slide(title, words, picture, blocks.side_by_side([paths, sums]))
        return
    yield Slide(title, words, picture, paths)
    kept = [braced(story.itemset(*suffix, item)) for item in grown.totals]
    dropped = [name(item) for item in counts if item not in grown.totals]
    without = f", without {listed(dropped)}," if dropped else ""
    words = (
        f"Adding up the base shows that {listed(kept)} {are(len(kept))} frequent. "
        f"The paths{without} make a smaller tree, which is mined in the same way."
    )
    order = list(grown.totals)
    if any(
        (own := [i for i in path if i in order]) != sorted(own, key=order.index) for path, _ in base
    ):
        words += f" Its items are put in a new order, by their counts in this base: {name(*order)}."
    picture = grown.draw({}, linked=grown.totals, root=_root(itemset))
    tables = blocks.side_by_side([sums, grown.outline()])
    yield Slide(f"The conditional tree of {braced(itemset)}", words, picture, tables, Printed.ALL)


def _insertion(items: list[Any], n_shared: int) -> str:
    if not items:
        return "It holds no frequent item, so the tree stays as it is."
    words = f"Its frequent items, in order, are {name(*items)}. "
    if not n_shared:
        return words + f"No path starts with {name(items[0])} yet, so a new one leaves the root."
    if n_shared == len(items):
        return words + "That path exists, so only its counts go up."
    shared, new = name(*items[:n_shared]), name(*items[n_shared:])
    return words + f"It shares the path as far as {shared}, then branches off for {new}."


def _paths_above(story: Story, suffix: Itemset) -> Drawing:
    """The tree in which this suffix's last item was found, with that item's paths lit."""
    *before, item = suffix
    parents = (s for s in story.steps("conditional") if s.details["suffix"] == tuple(before))
    parent = TreePicture(next(parents, story.steps("tree")[0]).details)
    ends = [number for number, node in parent.nodes.items() if node.item == item]
    looks = {node: ACTIVE for end in ends for node in parent.path(end)} | dict.fromkeys(ends, GOOD)
    picture = parent.draw(looks, linked=[item], root=_root(story.itemset(*before)))
    picture.legend([(GOOD, f"nodes of {short(item)}"), (ACTIVE, "paths above them")])
    return picture


def _root(given: Itemset) -> str:
    return f"given {short(name(*given), 30)}" if given else "root"


def basket_sets(story: Story, step: Step) -> Iterator[Slide]:
    order, holding = step.details["order"], step.details["baskets"]
    items = [*order, *(item for item in story.items if item in holding and item not in order)]
    counts = {item: len(holding[item]) for item in items}
    every = {item: len(holding.get(item, ())) for item in story.items}
    yield Slide(f"{story.next_pass()}: count the items", *story.item_counts(every), Printed.WORDS)
    words = "Each item gets the set of baskets that hold it, whose size is its count. "
    if order:
        first = "the wanted items" if story.anchors is not story.items else "the rarest"
        words += f"The frequent ones are taken in turn, {first} first: {name(*order)}."
    else:
        words += "No item is frequent."
    rows = [
        [item_cell(item), _names(story, holding[item]), count, story.verdict((item,), count)]
        for item, count in counts.items()
    ]
    picture = story.grid({item: story.look((item,), count) for item, count in counts.items()})
    sets = table(["item", "baskets", "count", ""], rows)
    yield Slide(f"{story.next_pass()}: make the basket sets", words, picture, sets, Printed.ALL)


def intersect(story: Story, step: Step) -> Iterator[Slide]:
    prefix, held = step.details["prefix"], step.details["baskets"]
    itemset, siblings = story.itemset(*prefix), _siblings(story, prefix)
    names = apart(story.items)

    def label(items: Itemset) -> str:
        return f"{{{', '.join(names[item] for item in story.itemset(*items))}}}"

    lines = [Holding(label(prefix), held, ACTIVE)]
    rows, others, frequent = [], [], []
    for row in step.details["tried"]:
        item, count = row["item"], row["count"]
        larger = story.itemset(*prefix, item)
        others.append(braced(story.itemset(*prefix[:-1], item)))
        lines.append(
            Holding(f"∩ {label((*prefix[:-1], item))}", siblings[item], story.look(larger, count))
        )
        rows.append(
            [set_cell(larger), _names(story, row["baskets"]), count, story.verdict(larger, count)]
        )
        if story.is_frequent(larger, count):
            frequent.append(braced(larger))
    words = f"The baskets of {braced(itemset)} are intersected with those of {listed(others)}. "
    if not frequent:
        words += "No result is frequent, so the search backs up."
    else:
        words += f"Of the results, {listed(frequent)} {are(len(frequent))} frequent"
        deeper = len(frequent) > 1 and len(prefix) + 1 != story.max_size
        words += ", so the search goes deeper." if deeper else ", and this branch ends."
    picture = basket_grid(lines, story.names, held)
    picture.legend([(ACTIVE, "being extended"), (GOOD, "frequent"), (BAD, "dropped")])
    results = table(["itemset", "baskets", "count", ""], rows)
    yield Slide(f"Extend {braced(itemset)}", words, picture, results, Printed.ALL)


def _siblings(story: Story, prefix: Itemset) -> dict[Any, list[int]]:
    """The basket sets that were made together with this prefix's, by their last item."""
    for step in story.steps("intersect"):
        if step.details["prefix"] == prefix[:-1]:
            return {row["item"]: row["baskets"] for row in step.details["tried"]}
    return dict(story.steps("basket_sets")[0].details["baskets"])


def _names(story: Story, baskets: Sequence[int]) -> str:
    return ", ".join(story.named(baskets)) or "none"
