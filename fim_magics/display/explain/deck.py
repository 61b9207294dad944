"""All the slides of a trace in order, and the worked answer that is printed from them."""

from collections.abc import Callable, Iterable, Iterator

from fim_magics.algorithms.trace.recorder import Step, Trace
from fim_magics.display.explain import depth_first, levels, parts, rule_slides, totals, witnesses
from fim_magics.display.explain.drawing import GOOD, PLAIN
from fim_magics.display.explain.lattice_picture import Mark
from fim_magics.display.explain.slide import Printed, Slide, by_size, listed
from fim_magics.display.explain.story import Story, opening
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import escaped


def slides_of(trace: Trace) -> list[Slide]:
    rules = rule_slides.slides(trace.lesson) if trace.lesson else ()
    if not trace.steps[0].details:
        return [*totals.slides(trace), *rules]
    story = Story(trace)
    return [*(slide for step in trace.steps for slide in _TELLERS[step.kind](story, step)), *rules]


def _closing(story: Story, step: Step) -> Iterator[Slide]:
    counts, kind = step.details["counts"], totals.kind_of(story.trace)
    rest = "never counted" if story.marks else "not in the answer"
    left_out = f"frequent, but left out by {listed(story.trace.steps[0].totals['filters'])}"
    marks = {
        s: Mark(PLAIN, left_out, own.value) for s, own in story.marks.items() if own.look == GOOD
    }
    if kind != "frequent" and step.totals["exact"]:
        judged = witnesses.judged(story, kind)
        yield witnesses.slide(story, kind, judged)
        marks |= {
            s: Mark(PLAIN, f"not {kind}", own.baskets) for s, own in judged.items() if own.witness
        }
    marks |= {itemset: Mark(GOOD, kind, count) for itemset, count in counts.items()}
    picture, answer = story.lattice(marks, rest), by_size(counts, f"{kind} itemsets")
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
    """A notebook keeps only the main pictures, and its sanitised export none."""
    slides = blocks.sections(_printed(n, slide) for n, slide in enumerate(slides_of(trace), 1))
    pointer = blocks.key("For every step with its picture, add --save handout.html.")
    return Block(slides.text, slides.html + pointer.html)


def _printed(number: int, slide: Slide) -> Block:
    parts = [blocks.line(f"{number}. {slide.title}", strong=True), blocks.line(slide.words)]
    if slide.printed >= Printed.TABLES:
        parts.append(slide.tables)
    text, html = blocks.stacked(parts)
    if slide.printed == Printed.ALL and slide.picture:
        html += f"\n{slide.picture.image()}"
    return Block(text.replace("\xa0", " "), html)


def slide_html(slide: Slide, number: int | None = None) -> str:
    picture = slide.picture.inline() if slide.picture else ""
    tables = f'<div class="fim-facts">{slide.tables.html}</div>' if slide.tables.text else ""
    title = slide.title if number is None else f"{number}. {slide.title}"
    return (
        f'<div aria-live="polite"><p class="fim-title">{escaped(title)}</p>'
        f'<p class="fim-words">{escaped(slide.words)}</p></div>'
        f'<div class="fim-board">{picture}{tables}</div>'
    )
