"""The stepper: previous, next and a slider over a trace's slides."""

from collections.abc import Callable

import ipywidgets as widgets

from fim_magics.algorithms.trace.recorder import Itemset, Trace
from fim_magics.display.assets import asset
from fim_magics.display.explain.deck import slide_html, slides_of, static_block
from fim_magics.display.explain.rule_slides import FIRST_TITLE
from fim_magics.display.explain.slide import Slide, braced
from fim_magics.display.static.blocks import Block
from fim_magics.display.widgets.kit import Kit, set_visible, spoken
from fim_magics.display.widgets.live import LiveView
from fim_magics.errors import MiningError, brief


class Panel:
    """The controls stand above the slide, so they stay under the pointer as its height changes."""

    def __init__(self, kit: Kit, choose: Callable[[Itemset], None]) -> None:
        """`choose` is told the itemset whose rules the student wants, and must `show` those."""
        self._kit, self._choose = kit, choose
        self._offered: list[Itemset] = []
        self._itemset = kit.input(
            widgets.Dropdown, "fim-itemset", self._pick, description="rules of", options=()
        )
        self._trace: Trace | None = None
        self.slides: list[Slide] = []
        self.step = 1
        self._chosen = "", 1
        self._previous = kit.button("‹ Previous", lambda: self.go(self.step - 1))
        self._next = kit.button("Next ›", lambda: self.go(self.step + 1))
        self._slider = kit.input(
            widgets.IntSlider, "fim-grow fim-step", self.go, "step", min=1, readout=False
        )
        self._place, self._slide = kit.html("fim-range"), kit.html("fim-slide")
        controls = kit.box("fim-row", self._previous, self._next, self._slider, self._place)
        style = kit.html("fim-hidden", f"<style>{asset('explain/style.css')}</style>")
        self.widget = kit.box("fim-stack fim-steps", style, controls, self._itemset, self._slide)

    def show(self, trace: Trace | None) -> None:
        """Take up a trace at the step that was last chosen, so that a class sees it change."""
        if trace is not None and trace is not self._trace:
            self._trace, self.slides, lesson = trace, slides_of(trace), trace.lesson
            self._offered = [*dict.fromkeys([*lesson.offered, lesson.itemset])] if lesson else []
            with self._kit.drawing():
                self._itemset.options = [(braced(own), at) for at, own in enumerate(self._offered)]
                self._itemset.value = self._offered.index(lesson.itemset) if lesson else None
            title, step = self._chosen
            titles = [slide.title for slide in self.slides]
            self._draw(titles.index(title) + 1 if title in titles else step)

    def _pick(self, at: int) -> None:
        self.turn_to_rules()
        self._choose(self._offered[at])

    def turn_to_rules(self) -> None:
        """The next trace is taken up at its rules."""
        self._trace, self._chosen = None, (FIRST_TITLE, self.step)

    def go(self, step: int) -> None:
        self._draw(step)
        self._chosen = self.slides[self.step - 1].title, self.step

    def _draw(self, step: int) -> None:
        # Quick clicks can arrive before their button has been disabled.
        self.step = step = min(max(step, 1), len(self.slides))
        with self._kit.drawing():
            self._slider.max, self._slider.value = len(self.slides), step
        self._previous.disabled, self._next.disabled = step == 1, step == len(self.slides)
        titles = {n: f"{n}: {slide.title}" for n, slide in enumerate(self.slides, 1)}
        self._place.value = f"Step {step} of {len(self.slides)}{spoken('step', ['step'], titles)}"
        titled = [slide.title for slide in self.slides[:step]]
        set_visible(self._itemset, FIRST_TITLE in titled)
        self._slide.value = slide_html(self.slides[step - 1])


class Stepper(LiveView):
    """A trace shown alone. `step`, from 1 to `n_steps`, can be set from Python."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        kit = Kit(lambda action, _: action())
        self._panel = Panel(kit, self._choose)
        self._panel.show(trace)
        super().__init__(kit, [self._panel.widget])

    def _choose(self, itemset: Itemset) -> None:
        self._trace = self._trace.about(itemset)
        self._panel.show(self._trace)
        self._update_still()

    @property
    def n_steps(self) -> int:
        return len(self._panel.slides)

    @property
    def step(self) -> int:
        return self._panel.step

    @step.setter
    def step(self, step: int) -> None:
        if step not in range(1, self.n_steps + 1):
            raise MiningError(f"There is no step {brief(step)}. Choose from 1 to {self.n_steps}.")
        self._panel.go(int(step))

    def __repr__(self) -> str:
        return f"<Stepper of {self._trace.algorithm}>"

    def _still(self) -> Block:
        return static_block(self._trace)
