"""A trace as a worked answer. Its sentences and tables need no picture and no style sheet."""

from fim_magics.algorithms.trace import Trace
from fim_magics.display import blocks
from fim_magics.display.blocks import Block
from fim_magics.display.steps.deck import slides_of
from fim_magics.display.steps.slide import Printed, Slide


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
