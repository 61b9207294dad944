"""Why a frequent set is not closed, or not maximal: the larger set that shows it."""

from typing import NamedTuple

from fim_magics.algorithms.trace.recorder import Itemset
from fim_magics.display.explain.drawing import GOOD, PLAIN
from fim_magics.display.explain.lattice_picture import Mark
from fim_magics.display.explain.slide import Slide, braced, set_cell, so_many, strong, table
from fim_magics.display.explain.story import Story
from fim_magics.errors import counted


class Witnessed(NamedTuple):
    """A frequent set's count, and any set with one more item that rules it out."""

    baskets: int
    witness: Itemset = ()
    witness_count: int = 0


def judged(story: Story, kind: str) -> dict[Itemset, Witnessed]:
    """Every frequent set that the search could report, the small ones first."""
    baskets = [set(own) for own, left in zip(story.typed, story.baskets, strict=True) if left]
    # Of several witnesses, the one with the commonest item is named.
    items = sorted(story.items, key=lambda item: -sum(item in basket for basket in baskets))
    found: dict[Itemset, Witnessed] = {}
    level = {story.itemset(item, *story.set_aside) for item in story.anchors}
    while level:
        larger: set[Itemset] = set()
        for itemset in sorted(level, key=lambda own: [*map(story.items.index, own)]):
            holders = [basket for basket in baskets if basket.issuperset(itemset)]
            if not story.is_frequent(itemset, len(holders)):
                continue
            counts = {
                story.itemset(*itemset, item): sum(item in basket for basket in holders)
                for item in items
                if item not in itemset
            }
            frequent = {own: n for own, n in counts.items() if story.is_frequent(own, n)}
            rivals = (
                own for own in frequent.items() if kind == "maximal" or own[1] == len(holders)
            )
            found[itemset] = Witnessed(len(holders), *next(rivals, ()))
            # The search went one size past the largest that is wanted.
            if story.max_size is None or len(itemset) + 1 < story.max_size + len(story.set_aside):
                larger.update(frequent)
        level = larger
    return found


def slide(story: Story, kind: str, found: dict[Itemset, Witnessed]) -> Slide:
    reason = "has the same count" if kind == "closed" else "is frequent too"
    ruled_out = {itemset: own.witness for itemset, own in found.items() if own.witness}
    rule = "no larger set has its count" if kind == "closed" else "no larger set is frequent"
    words = f"A frequent set is {kind} if {rule}. "
    if ruled_out:
        itemset, witness = next(iter(ruled_out.items()))
        words += f"{braced(itemset)} is not {kind}: {braced(witness)} {reason}. "
    short = "" if story.max_size is None else " within --max-size"
    kept = so_many(len(found) - len(ruled_out), kind)
    words += f"Of {counted(len(found), 'frequent set')}{short}, {kept}."
    marks = {
        itemset: Mark(*((PLAIN, f"not {kind}") if own.witness else (GOOD, kind)), own.baskets)
        for itemset, own in found.items()
    }
    links = {
        witness: [own for own in ruled_out if ruled_out[own] == witness]
        for witness in ruled_out.values()
        if witness in marks
    }
    rows = [
        [
            set_cell(itemset),
            own.baskets,
            set_cell(own.witness, f"not {kind}: ", f" {reason}") if own.witness else strong(kind),
        ]
        for itemset, own in found.items()
    ]
    picture = story.lattice(marks, "not frequent", links)
    return Slide(f"Keep the {kind} sets", words, picture, table(["itemset", "count", ""], rows))
