"""A dataset as one stream of chunks. Loading joins it, a pass scans it, a worker reads a slice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Protocol

import numpy as np

from fim_magics.data.baskets import Baskets, NoteCounts, Recipe, Step
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.errors import LimitError
from fim_magics.reading.assembly import assembled, weighted
from fim_magics.reading.attributes import settled
from fim_magics.reading.blocks import read_parallel
from fim_magics.reading.chunks import Chunk, PassSummary, Vocabulary
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.notes import dropped_first, notes_of
from fim_magics.reading.partitions import Finish, Partition, Report, cut_into_partitions
from fim_magics.reading.spill import Spill
from fim_magics.runtime.machine import format_bytes
from fim_magics.runtime.run import Run, call_if_large

LEAST_MEMORY = 1 << 16


class Planner(Protocol):
    """What a stream needs of a `transform.recipe.Schedule`."""

    @property
    def needs_labels(self) -> bool: ...

    def __call__(self, baskets: Baskets, summary: PassSummary) -> tuple[Baskets, list[Step]]: ...


class TooLargeError(LimitError):
    """The baskets outgrew the memory while they were loaded."""


class StartAgain(Exception):
    """A stream's first pass gave items that later ones will merge, so what it fed must restart."""


class Passes:
    """The passes over a dataset, and what the first has found. Every stream over it shares them."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.vocabulary = dataset, Vocabulary()
        self.summary: PassSummary | None = None
        self._spill: Spill | None = None
        self._spill_summary = PassSummary()
        self._template = Baskets(Sets.of_lists([]), Labels([]), dataset.description, dataset.notes)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_spill": None}  # a copy writes a temporary file of its own

    @property
    def template(self) -> Baskets:
        """No baskets, but the labels met so far, and the notes."""
        if len(self.vocabulary.words) != len(self._template.labels):
            self._template = replace(self._template, labels=Labels(self.vocabulary.words))
        return self._template

    def settle(self, summary: PassSummary) -> None:
        """Take the summary of a whole pass."""
        dataset, words = self.dataset, self.vocabulary.words
        dataset.check(dataset, summary, words)
        notes, recipe = dataset.notes_after(summary, words), dataset.recipe_after(summary)
        self._template = replace(self.template, notes=notes, recipe=recipe)
        self.summary = summary

    def loaded(self, run: Run, most_batches: int | None = None) -> tuple[Baskets, PassSummary]:
        """All the baskets, in memory."""
        dataset, chunks, held = self.dataset, list[Chunk](), 0
        for batch in islice(read_parallel(dataset.sources, run, "Reading"), most_batches):
            chunks += batch
            held += sum(chunk.nbytes for chunk in batch)
            if 2.5 * held > max(run.free, LEAST_MEMORY):
                needed = format_bytes(max(dataset.bytes_to_mine(), 3 * held))
                streaming = ", or mine the file with an algorithm that streams it, such as auto"
                raise TooLargeError(
                    f"Holding the baskets needs about {needed}, and --memory is "
                    f"{format_bytes(run.memory)}. Raise it{streaming if dataset.files else ''}."
                )
        summary = PassSummary()
        summary.note(chunks)
        baskets = call_if_large(
            held >> 6,
            run,
            lambda: assembled(chunks, self.vocabulary, summary.noted, by_key=dataset.by_key),
        )
        baskets = weighted(settled(baskets, dataset.reading, summary.noted), run)
        summary.count(baskets.sets, len(baskets.labels))
        self.settle(summary)
        return replace(
            self.template,
            sets=baskets.sets,
            keys=baskets.keys,
            attributes=baskets.attributes,
            lines=baskets.lines,
            guessed_roles=frozenset(dataset.reading.guessed_roles),
        ), summary

    def scan(self, run: Run) -> Iterator[Sets]:
        """The baskets as they are read, a few at a time."""
        self.dataset.check_unchanged()
        summary = PassSummary()
        if self.dataset.by_key:
            scanned = iter(self._spilled(run))
            summary.add(self._spill_summary)
        else:
            scanned = (rows for rows, _ in self._read(run, summary))
        for sets in scanned:
            if self.summary is None:
                summary.count(sets, len(self.vocabulary.words))
            yield sets
        if self.summary is None:
            self.settle(summary)

    def _read(self, run: Run, summary: PassSummary) -> Iterator[tuple[Sets, list[Chunk]]]:
        for chunks in read_parallel(self.dataset.sources, run, "Reading"):
            rows = self.vocabulary.rows_of(chunks)
            words = self.vocabulary.words
            # Arrow's hash table of the words is built beside them, and their copy.
            run.require(3 * getattr(words, "nbytes", 0) + 64 * len(words), "the items' labels")
            summary.note(chunks)
            yield rows, chunks
        self.dataset.check_unchanged()
        run.reads += 1

    def _spilled(self, run: Run) -> Spill:
        if self._spill is None:
            summary, (n_baskets, n_entries) = PassSummary(), self.dataset.size()
            size = 32 * n_baskets + 4 * n_entries
            self._spill = Spill(self._read(run, summary), size, summary.noted, run)
            self._spill_summary = summary
        return self._spill


class Stream:
    """A `Source` that is read again for each pass, transformed as it goes by, and never held."""

    def __init__(self, passes: Passes, planners: Sequence[Planner] = ()) -> None:
        self._passes, self._planners = passes, planners
        self.dataset = passes.dataset
        self._size: tuple[int, int] | None = None
        self._dropped = NoteCounts()
        self._planned_from: Baskets | None = None

    def then(self, planner: Planner) -> "Stream":
        return Stream(self._passes, (*self._planners, planner))

    @property
    def awaits_labels(self) -> bool:
        """Whether a pass must find all the labels before any basket can be transformed."""
        return self._passes.summary is None and any(p.needs_labels for p in self._planners)

    def _plan(self) -> tuple[Baskets, list[Step]]:
        """The transformed template, and the steps."""
        read = template = self._passes.template
        if read is not self._planned_from:
            steps: list[Step] = []
            for planner in () if self.awaits_labels else self._planners:
                template, more = planner(template, self._passes.summary or PassSummary())
                steps += more
            self._planned_from, self._planned = read, (template, steps)
        return self._planned

    @property
    def labels(self) -> Labels:
        return self._plan()[0].labels

    @property
    def recipe(self) -> Recipe:
        return self._plan()[0].recipe

    @property
    def description(self) -> str:
        return f"{self.dataset.description} · streamed"

    @property
    def notes(self) -> tuple[str, ...]:
        return dropped_first(self._plan()[0].notes + notes_of(self._dropped))

    def estimate(self) -> tuple[int, int]:
        summary = self._passes.summary
        return (
            self._size
            or (summary and (summary.n_baskets, summary.n_entries))
            or self.dataset.size()
        )

    def prepare(self, run: Run) -> None:
        """Read the files through, if the steps need their labels."""
        for _ in self._passes.scan(run) if self.awaits_labels else ():
            pass

    def scan(self, run: Run) -> Iterator[Sets]:
        self.prepare(run)
        (template, steps), dropped = self._plan(), NoteCounts()
        n_baskets = n_entries = 0
        # A taxonomy multiplies the items, so chunks are cut before the steps as well as after.
        ancestors = template.labels.ancestors
        swelling = 1 if ancestors is None else 4 * (1 + ancestors.shape[1])
        for read in self._passes.scan(run):
            for sets in _cut(read, run.memory // (32 * swelling)):
                baskets = replace(self._passes.template, sets=sets)
                for step in steps:
                    baskets = step(baskets, dropped)
                n_baskets, n_entries = n_baskets + len(baskets), n_entries + len(baskets.sets.items)
                yield from _cut(baskets.sets, run.memory // 32)
        self._check_steps(steps)
        self._size, self._dropped = (n_baskets, n_entries), dropped

    def _check_steps(self, used: list[Step]) -> None:
        """The end of the first pass may show that it should have merged some items."""
        template, steps = self._plan()
        if len(steps) > len(used) and len(template.labels) < len(self._passes.vocabulary.words):
            raise StartAgain

    def partitions(self, n: int) -> list[Partition]:
        """About `n` slices for other processes to read. `record` takes what they report."""
        self.dataset.check_unchanged()
        # Steps that were planned from all the words need every worker to use their ids.
        is_numbered = self._passes.summary is not None and bool(self._plan()[1])
        words = self._passes.vocabulary.words if is_numbered else None
        finish = Finish(self.dataset.by_key, self._plan()[1], words)
        return [Partition(group, finish) for group in cut_into_partitions(self.dataset.sources, n)]

    def record(self, reports: Sequence[Report]) -> None:
        """Take note of a pass over all the partitions, from their reports in order."""
        self.dataset.check_unchanged()
        had_steps, steps = not self.awaits_labels, self._plan()[1]
        if self._passes.summary is None:
            summary = PassSummary()
            numbered = self._passes.vocabulary.ids_of([report.words for report in reports])
            for report, ids in zip(reports, numbered, strict=True):
                summary.add(report.summary, ids)
            self._passes.settle(summary)
        if had_steps:
            self._check_steps(steps)
            n_baskets, n_entries = np.sum([report.size for report in reports], axis=0).tolist()
            self._size = n_baskets, n_entries
            self._dropped = sum((report.dropped for report in reports), NoteCounts())


def _cut(sets: Sets, most_bytes: int) -> Iterator[Sets]:
    """Chunks of about one size, none empty, and none over the limit unless it is one basket."""
    if sets.nbytes <= most_bytes or sets.n == 1:
        if sets.n:
            yield sets
        return
    ends = 4 * sets.offsets + 8 * np.arange(sets.n + 1)
    middle = int(np.clip(np.searchsorted(ends, ends[-1] // 2), 1, sets.n - 1))
    del ends
    yield from _cut(sets.between(0, middle), most_bytes)
    yield from _cut(sets.between(middle, sets.n), most_bytes)
