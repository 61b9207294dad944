"""The slides that make rules from one itemset: its splits, by the size of the consequent."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fim_magics.algorithms.trace.recorder import Itemset
from fim_magics.display.explain.drawing import BAD, CUT, GOOD
from fim_magics.display.explain.lattice_picture import Lattice, Mark
from fim_magics.display.explain.slide import (
    Printed,
    Slide,
    braced,
    in_line,
    item_cell,
    listed,
    name,
    so_many,
    strong,
    table,
)
from fim_magics.display.static.blocks import Block
from fim_magics.errors import counted
from fim_magics.results.lesson import RuleLesson, Split

FIRST_TITLE = "Rules: one item on the right"


def slides(lesson: RuleLesson) -> Iterator[Slide]:
    if not (itemset := lesson.itemset):
        return
    splits, least = lesson.splits(itemset), f"{float(lesson.confidence) * 100:.4g}%"
    lattice = Lattice(itemset, (own.consequent for own in splits), len(itemset) - 1, "99.9%")
    marks: dict[Itemset, Mark] = {}
    for size, group in groupby(splits, lambda own: len(own.consequent)):
        level = list(group)
        marks |= {own.consequent: _mark(own) for own in level}
        links = {own.consequent: [own.skipped_for] for own in level if own.skipped_for}
        picture = lattice.draw(marks, "not reached yet", links, "Each box is a right side.")
        words = _first_words(itemset, level, least) if size == 1 else _later_words(itemset, level)
        is_last = size == len(itemset) - 1
        if is_last:
            n_kept = sum(own.is_kept for own in splits)
            words += f" In all, {braced(itemset)} gives {counted(n_kept, 'rule')}."
        if flags := lesson.later_flags:
            words += f" That is by confidence alone: {listed(flags)} may then take rules away."
        rows = [_row(itemset, own, least) for own in level]
        yield Slide(
            FIRST_TITLE if size == 1 else f"Rules: {size} items on the right",
            words,
            picture,
            table(["rule", "whole set", "left side", "confidence", ""], rows),
            Printed.ALL if is_last else Printed.TABLES,
        )


def _first_words(itemset: Itemset, level: Sequence[Split], least: str) -> str:
    return (
        f"A rule splits a frequent itemset, here {braced(itemset)}, in two. Its confidence is the "
        f"whole set's count, {level[0].both:,}, over that of its left side, and must reach "
        f"{least}. Of these {len(level)}, {so_many(sum(own.is_kept for own in level), 'kept')}."
    )


def _later_words(itemset: Itemset, level: Sequence[Split]) -> str:
    skipped = [own for own in level if own.skipped_for]
    if not skipped:
        kept = so_many(sum(own.is_kept for own in level), "kept")
        return f"No rule with a part of these right sides failed, so all are tried, and {kept}."
    return (
        f"{_rule(itemset, skipped[0].consequent)} is skipped, since "
        f"{_rule(itemset, skipped[0].skipped_for)} failed: with fewer items on the left, that "
        "side's count can only rise, and so the confidence can only fall. "
        f"Of these {len(level)}, {so_many(len(skipped), 'skipped')}."
    )


def _rule(itemset: Itemset, right: Itemset) -> str:
    return f"{name(*(item for item in itemset if item not in right))} → {name(*right)}"


def _share(split: Split, digits: int = 3) -> str:
    return f"{split.both / split.left * 100:.{digits}g}%"


def _mark(split: Split) -> Mark:
    if split.skipped_for:
        return Mark(CUT, "skipped")
    return Mark(*((GOOD, "kept") if split.is_kept else (BAD, "fails")), _share(split))


def _row(itemset: Itemset, split: Split, least: str) -> list[object]:
    rule: Block = in_line([item_cell(*split.antecedent), item_cell(*split.consequent)], " → ")
    if split.skipped_for:
        return [rule, "–", "–", "–", f"skipped: {_rule(itemset, split.skipped_for)} failed"]
    confidence = f"{split.both:,}/{split.left:,} = {_share(split, 4)}"
    verdict = strong("kept") if split.is_kept else f"fails: under {least}"
    return [rule, f"{split.both:,}", f"{split.left:,}", confidence, verdict]
