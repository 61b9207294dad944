"""Files as a source that is read again for each pass, and never held whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.reading.notes import Tally, tally_notes
from fim_magics.reading.partitions import Finish, Partition, Survey, cut_into_pieces, merged
from fim_magics.reading.scanner import Scanner
from fim_magics.reading.steps import Census, Transform, applied
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run

Planner = Callable[[Baskets, Census], list[Transform]]
Spread = Callable[[Callable[[Partition], Survey], Sequence[Partition]], Sequence[Survey]]


class Stream:
    """`planners` need all the labels, which costs a pass before the first; `steps` come last."""

    def __init__(
        self, scanner: Scanner, planners: Sequence[Planner] = (), steps: Sequence[Transform] = ()
    ) -> None:
        self._scanner, self._planners, self._last_steps = scanner, tuple(planners), tuple(steps)
        self._steps = None if planners else self._last_steps
        self._size: tuple[int, int] | None = None
        self._dropped = Tally()
        self._planned: Baskets | None = None

    def then(self, planner: Planner | None, steps: Sequence[Transform] = ()) -> "Stream":
        """A stream over the same files with more steps: those that are planned, then these."""
        if planner is None:
            return Stream(self._scanner, self._planners, (*self._last_steps, *steps))
        earlier = partial(_fixed, self._last_steps)
        return Stream(self._scanner, (*self._planners, earlier, planner), steps)

    def prepare(self, run: Run) -> None:
        """Plan the steps, reading the files first if their labels are needed and not yet known."""
        if self._steps is None and self._scanner.census is None:
            for _ in self._scanner.chunks(run):
                pass
        self._plan()

    def _plan(self) -> tuple[Transform, ...]:
        if self._steps is None:
            assert self._scanner.census is not None
            template, steps = self._scanner.template, []
            for planner in self._planners:
                planned = planner(template, self._scanner.census)
                template = applied(planned, template, Tally())
                steps += planned
            self._steps, self._planned = (*steps, *self._last_steps), template
        return self._steps

    @property
    def _template(self) -> Baskets:
        return self._scanner.template if self._planned is None else self._planned

    @property
    def labels(self) -> Labels:
        return self._template.labels

    @property
    def ancestors(self) -> Array | None:
        return self._template.ancestors

    @property
    def description(self) -> str:
        return f"{self._template.description} · streamed"

    @property
    def notes(self) -> tuple[str, ...]:
        return self._template.notes + tally_notes(self._dropped)

    @property
    def reads(self) -> int:
        """How many times the user's files have been read through, by any stream over them."""
        return self._scanner.reads

    @property
    def by_key(self) -> bool:
        """Whether a basket's rows may be anywhere in the files."""
        return self._scanner.dataset.by_key

    def check_unchanged(self) -> None:
        self._scanner.check_unchanged()

    def estimate(self) -> tuple[int, int]:
        census = self._scanner.census
        if self._size is None and census is not None:
            return census.n_baskets, census.n_items
        return self._size or self._scanner.dataset.size()

    def scan(self, run: Run) -> Iterator[Sets]:
        self.prepare(run)
        steps, dropped = self._plan(), Tally()
        n_baskets = n_items = 0
        # A taxonomy multiplies the items, so chunks are cut before the steps as well as after.
        swelling = 1 if self.ancestors is None else 4 * (1 + self.ancestors.shape[1])
        for read in self._scanner.chunks(run):
            for sets in _cut(read, run.memory // (32 * swelling)):
                shaped = applied(steps, replace(self._scanner.template, sets=sets), dropped).sets
                n_baskets, n_items = n_baskets + shaped.n, n_items + len(shaped.items)
                yield from _cut(shaped, run.memory // 32)
        self._size, self._dropped = (n_baskets, n_items), dropped

    def pieces(self, n: int, spread: Spread) -> list[Partition]:
        """About `n` pieces that can be pickled.

        If the steps need all the labels, `spread(work, pieces)` first does the work on each
        piece, wherever it likes, and returns the outcomes in order.
        """
        self.check_unchanged()
        groups = cut_into_pieces(self._scanner.dataset.feeds, n)
        if self._steps is None and self._scanner.census is None:
            self._take(spread(Partition.survey, [Partition(feeds) for feeds in groups]))
        finish = Finish(self._plan(), self._scanner.vocabulary.words if self._planners else None)
        return [Partition(feeds, finish) for feeds in groups]

    def record(
        self, surveys: Sequence[Survey], dropped: Sequence[Tally], size: tuple[int, int]
    ) -> None:
        """Take note of a pass over all the pieces, in which the shaped baskets had this size."""
        self._take(surveys)
        self._size, self._dropped = size, sum(dropped, Tally())

    def _take(self, surveys: Sequence[Survey]) -> None:
        self.check_unchanged()
        self._scanner.reads += 1
        if self._scanner.census is None:
            self._scanner.settle(merged(surveys, self._scanner.vocabulary))


def _fixed(steps: Sequence[Transform], template: Baskets, census: Census) -> list[Transform]:
    return list(steps)


def _cut(sets: Sets, most_bytes: int) -> Iterator[Sets]:
    """Chunks of about one size, none empty, and none over the limit unless it is one basket."""
    if sets.nbytes <= most_bytes or sets.n == 1:
        yield from [sets] * bool(sets.n)
        return
    ends = 4 * sets.offsets + 8 * np.arange(sets.n + 1)
    middle = int(np.clip(np.searchsorted(ends, ends[-1] // 2), 1, sets.n - 1))
    del ends
    yield from _cut(sets.between(0, middle), most_bytes)
    yield from _cut(sets.between(middle, sets.n), most_bytes)
