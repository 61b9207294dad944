"""All the slides of a trace in order, and the worked answer that is printed from them."""

from collections.abc import Callable, Iterable, Iterator

from fim_magics.algorithms.trace.recorder import Step, Trace
from fim_magics.display.explain import depth_first, levels, parts, totals
from fim_magics.display.explain.drawing import GOOD, PLAIN
from fim_magics.display.explain.lattice_picture import Mark
from fim_magics.display.explain.slide import Printed, Slide, by_size
from fim_magics.display.explain.story import Story, opening
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block


def slides_of(trace: Trace) -> list[Slide]:
    if not trace.steps[0].details:
        return list(totals.slides(trace))
    story = Story(trace)
    return [slide for step in trace.steps for slide in _TELLERS[step.kind](story, step)]


def _closing(story: Story, step: Step) -> Iterator[Slide]:
    counts = step.details["counts"]
    rest = "never counted" if story.marks else "not in the answer"
    marks = {
        itemset: Mark(PLAIN, "frequent, but not asked for", mark.baskets)
        for itemset, mark in story.marks.items()
        if mark.look == GOOD
    }
    marks |= {itemset: Mark(GOOD, "frequent", count) for itemset, count in counts.items()}
    picture, answer = story.lattice(marks, rest), by_size(counts, f"{totals.noun_of(story.trace)}s")
    printed = Printed.ALL if story.marks else Printed.TABLES
    yield Slide("The result", totals.conclusion(story.trace), picture, answer, printed)


_TELLERS: dict[str, Callable[[Story, Step], Iterable[Slide]]] = {
    "start": opening,
    "level": levels.level,
    "buckets": levels.buckets,
    "item_order": depth_first.item_order,
    "tree": depth_first.tree,
    "conditional": depth_first.conditional,
    "basket_sets": depth_first.basket_sets,
    "intersect": depth_first.intersect,
    "searched": lambda story, step: (),
    "chunk": parts.chunk,
    "abandoned": parts.abandoned,
    "verify": parts.verify,
    "sample": parts.sample,
    "border": parts.border,
    "result": _closing,
}


def static_block(trace: Trace) -> Block:
    printed = [slide for slide in slides_of(trace) if slide.printed]
    return blocks.sections(_printed(number, slide) for number, slide in enumerate(printed, 1))


def _printed(number: int, slide: Slide) -> Block:
    parts = [blocks.line(f"{number}. {slide.title}", strong=True), blocks.line(slide.words)]
    if slide.printed >= Printed.TABLES:
        parts.append(slide.tables)
    text, html = blocks.stacked(parts)
    if slide.printed == Printed.ALL and slide.picture:
        html += f"\n{slide.picture.image()}"
    return Block(text.replace("\xa0", " "), html)
