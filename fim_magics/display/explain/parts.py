"""The slides of the algorithms that first mine a part of the baskets: SON, Toivonen and sample."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from fim_magics.algorithms.trace.recorder import Itemset, Step
from fim_magics.display.explain.drawing import ACTIVE, ALARM, BAD, GOOD
from fim_magics.display.explain.lattice_picture import Mark
from fim_magics.display.explain.slide import (
    Printed,
    Slide,
    are,
    braced,
    by_size,
    item_cell,
    listed,
    set_cell,
    so_many,
    strong,
    table,
)
from fim_magics.display.explain.story import Story
from fim_magics.errors import counted

_FALSE = "false positive"
_IN_SAMPLE = "frequent in the sample"


def chunk(story: Story, step: Step) -> Iterator[Slide]:
    totals, chunks = step.totals, story.steps("chunk")
    number, size, n_baskets = totals["chunk"], totals["baskets"], len(story.baskets)
    positions = step.details["positions"]
    if len(chunks) == 1:
        words = (
            f"One chunk holds all the baskets, so its threshold is the whole {story.min_count}; "
            "--chunks 2 would cut them in two. "
        )
    else:
        is_whole = story.min_count * size % n_baskets == 0
        rounded = "" if is_whole else f", rounded up to {totals['local_count']}"
        words = (
            f"This chunk is {_baskets(story, positions)}, so its threshold is "
            f"{_scaled(story, size)}{rounded}. "
        )
    words += f"Mined alone, it gives {counted(totals['found'], 'itemset')}."
    picture = story.grid(story.local_looks(step.details["counts"]), positions)
    picture.legend([(GOOD, "frequent in this chunk"), (BAD, "too rare in it")])
    found = by_size(step.details["counts"], "frequent in this chunk")
    yield Slide(f"Pass 1: mine chunk {number} of {len(chunks)}", words, picture, found)


def abandoned(story: Story, step: Step) -> Iterator[Slide]:
    yield Slide("Cut the baskets anew", abandoned_words(step))


def abandoned_words(step: Step) -> str:
    return f"The {step.totals['cut']} chunks were given up. {step.totals['reason']}"


def verify(story: Story, step: Step) -> Iterator[Slide]:
    counts: dict[Itemset, int] = step.details["counts"]
    header = ["candidate"]
    sources: dict[Itemset, list[str]] = {itemset: [] for itemset in counts}
    if chunks := story.steps("chunk"):
        header.append("found in chunk")
        for itemset in counts:
            finders = (str(c.totals["chunk"]) for c in chunks if itemset in c.details["counts"])
            sources[itemset].append(", ".join(finders))
        words = (
            "A set that falls short in every chunk falls short in the whole, so none is missed. "
            f"The union of the findings has {counted(len(counts), 'candidate')}."
        )
        picture = story.lattice(
            dict.fromkeys(counts, Mark(ACTIVE, "candidate")), "found in no chunk"
        )
        union = table(header, [[set_cell(s), *sources[s]] for s in counts])
        yield Slide("Pool the findings", words, picture, union)
    story.mark(counts, _FALSE)
    removed = [braced(itemset) for itemset, count in counts.items() if count < story.min_count]
    words = (
        f"One pass counts {counted(len(counts), 'candidate')} in all the baskets, and "
        f"{so_many(step.totals['kept'], 'frequent')}. "
    )
    if removed:
        noun = "a false positive" if len(removed) == 1 else "false positives"
        words += f"{listed(removed)} {are(len(removed))} removed as {noun}."
    else:
        words += "There is no false positive to remove."
    rows = [[set_cell(s), *sources[s], n, story.verdict(s, n, _FALSE)] for s, n in counts.items()]
    verdicts = table([*header, "count", ""], rows)
    yield Slide("Pass 2: count the candidates", words, story.lattice(), verdicts)


def sample(story: Story, step: Step) -> Iterator[Slide]:
    totals, positions, counts = step.totals, step.details["positions"], step.details["counts"]
    lowered, size = totals["lowered_count"], totals["baskets"]
    even = Fraction(story.min_count * size, len(story.baskets))
    if size == len(story.baskets):
        words = f"The sample is all the baskets, and Eclat mines it at a count of {lowered}."
        if lowered == story.min_count:
            words += " Its counts are exact, so they need no check."
    else:
        words = (
            f"The sample is {_baskets(story, positions)}, whose share of the threshold is "
            f"{_scaled(story, size)}. It is mined at a count of {lowered}"
        )
        if lowered < even:
            words += ", lowered so that a frequent set is less easily missed."
        else:
            words += "; a lower one would miss less." if lowered > 1 else "."
    words = f"{story.next_pass()} draws the sample. {words}"
    story.marks.clear()
    picture = story.grid(story.local_looks(counts), positions)
    picture.legend([(GOOD, _IN_SAMPLE), (BAD, "too rare in it")])
    drawn = table(
        ["basket", "items"],
        [[story.names[at - 1], item_cell(*story.baskets[at - 1])] for at in positions],
    )
    yield Slide(_titled(story, step, "draw a sample"), words, picture, drawn)
    words = f"The sample has {counted(len(counts), 'itemset')} with a count of {lowered} or more."
    marks = {itemset: Mark(ACTIVE, _IN_SAMPLE, count) for itemset, count in counts.items()}
    lattice = story.lattice(marks, "not found")
    yield Slide(
        _titled(story, step, "mine the sample"), words, lattice, by_size(counts, _IN_SAMPLE)
    )


def border(story: Story, step: Step) -> Iterator[Slide]:
    inside, edge, missed = (step.details[field] for field in ("counts", "border", "missed"))
    words = (
        "The negative border has each set that is not frequent in the sample although all its "
        f"subsets are. Here {f'that is {listed(map(braced, edge))}' if edge else 'it is empty'}."
    )
    marks = dict.fromkeys(inside, Mark(ACTIVE, _IN_SAMPLE))
    marks |= dict.fromkeys(edge, Mark(BAD, "negative border"))
    sets = table(["negative border"], [[set_cell(itemset)] for itemset in edge])
    title = _titled(story, step, "find the negative border")
    yield Slide(title, words, story.lattice(marks, "beyond the border"), sets, Printed.ALL)

    story.mark(inside | edge)
    story.marks |= {s: Mark(ALARM, "frequent in the border", edge[s]) for s in missed}
    words = f"{story.next_pass()} counts the sample's itemsets and the border in all the baskets. "
    if missed:
        words += (
            f"{listed(map(braced, missed))} in the border {are(len(missed))} frequent, so a set "
            "beyond it may be too: try again."
        )
    else:
        words += "No set in the border is frequent, so none beyond it can be: success."
    rows = [[set_cell(s), "sample", n, story.verdict(s, n, _FALSE)] for s, n in inside.items()]
    rows += [
        [set_cell(s), "border", n, strong("frequent: missed") if s in missed else "too rare"]
        for s, n in edge.items()
    ]
    title = _titled(story, step, f"count, and {'fail' if missed else 'succeed'}")
    yield Slide(title, words, story.lattice(), table(["itemset", "from", "count", ""], rows))


def _titled(story: Story, step: Step, action: str) -> str:
    if story.trace.algorithm == "sample":
        return action.capitalize()
    return f"Try {step.totals['attempt']}: {action}"


def _baskets(story: Story, positions: Sequence[int]) -> str:
    names = story.named(positions)
    if len(positions) > 2 and positions[-1] - positions[0] == len(positions) - 1:
        return f"baskets {names[0]} to {names[-1]}"
    return f"basket{'s' if len(names) > 1 else ''} {listed(names, len(names))}"


def _scaled(story: Story, size: int) -> str:
    """The threshold in proportion to a part: `3 × 4/8 = 1.5`."""
    share = Fraction(story.min_count * size, len(story.baskets))
    sign = "=" if round(share, 2) == share else "≈"
    return f"{story.min_count} × {size}/{len(story.baskets)} {sign} {round(float(share), 2):g}"
