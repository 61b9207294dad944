"""Apriori's slides: join, prune and count, a level at a time."""

from collections.abc import Iterator

from fim_magics.algorithms.trace.recorder import Itemset, Step
from fim_magics.display.explain import hashing
from fim_magics.display.explain.drawing import ACTIVE, CUT
from fim_magics.display.explain.lattice_picture import Mark
from fim_magics.display.explain.slide import (
    Printed,
    Slide,
    braced,
    in_line,
    set_cell,
    so_many,
    table,
)
from fim_magics.display.explain.story import KIN, Story
from fim_magics.display.static.blocks import Block
from fim_magics.errors import counted

CANDIDATE = Mark(ACTIVE, "candidate")


def sets_of(size: int, number: int | None = None) -> str:
    """`pairs`, or with a number `1 pair`, `3 sets of 4`."""
    noun = {1: "item", 2: "pair", 3: "triple"}.get(size, "set")
    return (f"{noun}s" if number is None else counted(number, noun)) + f" of {size}" * (size > 3)


def level(story: Story, step: Step) -> Iterator[Slide]:
    size, details = step.totals["size"], step.details
    if size == 1:
        story.mark(details["counts"])
        counts = {item: count for (item,), count in details["counts"].items()}
        yield Slide(f"{story.next_pass()}: count the items", *story.item_counts(counts))
        return
    candidates = list(details["counts"])
    if size == 2 and story.steps("buckets"):
        slide, candidates = hashing.candidates(story, details["joined"])
        yield slide
    else:
        yield _join(story, size, details["joined"])
        if size > 2:
            yield _prune(story, size, details["joined"], details["pruned"])
    if candidates:
        yield _count(story, step, candidates)
    elif size == 2:
        story.next_pass()


def _join(story: Story, size: int, joined: list[Itemset]) -> Slide:
    parents = {}
    for itemset in joined:
        *shared, first, second = sorted(itemset, key=lambda item: item not in story.anchors)
        parents[itemset] = [story.itemset(*shared, first), story.itemset(*shared, second)]
    if size == 2:
        words = "A pair can be frequent only if both of its items are."
    else:
        words = f"Two frequent {sets_of(size - 1)} that differ only in their last item are joined."
    words += f" That gives {sets_of(size, len(joined))}."
    rows = [[set_cell(s), in_line(map(set_cell, parents[s]), " + ")] for s in joined]
    picture = story.lattice(dict.fromkeys(joined, CANDIDATE), links=parents)
    made = table(["candidate", "joined from"], rows)
    return Slide(f"Join: make the {sets_of(size)}", words, picture, made, Printed.WORDS)


def _prune(story: Story, size: int, joined: list[Itemset], pruned: dict[Itemset, Itemset]) -> Slide:
    if pruned:
        itemset, subset = next(iter(pruned.items()))
        reason = KIN if story.is_kin(subset) else "is not frequent"
        left = len(joined) - len(pruned)
        words = (
            f"{braced(itemset)} is dropped uncounted: its subset {braced(subset)} {reason}. "
            f"Of {sets_of(size, len(joined))}, {so_many(left, 'left to count')}"
            f"{'' if left else ', so no pass is needed'}."
        )
    else:
        words = (
            "A set with a subset that is not frequent could be dropped uncounted. "
            "Here there is no such set."
        )
    marks = {s: Mark(CUT, "pruned") if s in pruned else CANDIDATE for s in joined}
    picture = story.lattice(marks, links={s: [subset] for s, subset in pruned.items()})
    rows = [[set_cell(s), _pruned_by(pruned[s]) if s in pruned else "to count"] for s in joined]
    printed = Printed.WORDS if len(pruned) < len(joined) else Printed.TABLES
    return Slide(
        f"Prune the {sets_of(size)}", words, picture, table(["candidate", ""], rows), printed
    )


def _count(story: Story, step: Step, candidates: list[Itemset]) -> Slide:
    size, pruned = step.totals["size"], step.details.get("pruned", {})
    counts = {itemset: step.details["counts"].get(itemset, 0) for itemset in candidates}
    story.mark(counts)
    words = (
        f"One pass over the baskets counts {sets_of(size, len(counts))}, and "
        f"{so_many(step.totals['kept'], 'frequent')}."
    )
    if unmet := len(counts) - len(step.details["counts"]):
        words += f" No counter is spent on {counted(unmet, 'candidate')} that no basket holds."
    elif step is story.steps("level")[-1]:
        at_limit = size == story.max_size
        words += f" {'No larger set is wanted' if at_limit else 'Nothing is left to join'}."
    rows = [
        [set_cell(s), counts[s], story.verdict(s, counts[s])]
        if s in counts
        else [set_cell(s), "–", _pruned_by(pruned[s])]
        for s in step.details["joined"]
        if s in counts or s in pruned
    ]
    title = f"{story.next_pass()}: count the {sets_of(size)}"
    return Slide(title, words, story.lattice(), table(["candidate", "count", ""], rows))


def _pruned_by(subset: Itemset) -> Block:
    return set_cell(subset, before="pruned by ")
