"""Turn options into operations, in their one order; or follow a recipe that has them already."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from fim_magics.data.baskets import Baskets, NoteCounts, Operation, Recipe, Source, Step
from fim_magics.data.labels import Folding
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options, Stage, flag_of
from fim_magics.reading.chunks import PassSummary
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.files import is_path
from fim_magics.reading.notes import dropped_first, notes_of
from fim_magics.reading.open import cannot_stream
from fim_magics.reading.stream import Stream
from fim_magics.runtime.garbage import collector_paused
from fim_magics.runtime.run import Run
from fim_magics.transform import bins, names, reshaping, taxonomy
from fim_magics.transform.recoding import DataSoFar, Settle

ORDER: tuple[type[Operation], ...] = (
    bins.Bins, names.MergeCase, names.Rename, reshaping.Exclude, reshaping.MaxBasket,
    taxonomy.Taxonomy, reshaping.Absent, reshaping.Transpose,
)  # fmt: skip
_NEED_NO_FIRST_PASS = [reshaping.MaxBasket, names.MergeCase]
Entry = tuple[type[Operation], Settle]


@dataclass(frozen=True)
class Schedule:
    """Operations that wait for the data to settle them, and the options that ask for them."""

    entries: Sequence[Entry]
    options: Options

    @property
    def needs_labels(self) -> bool:
        """Whether a stream must be read through once before the operations can be settled."""
        # Spellings seldom differ, so by default a stream starts again only if they turn out to.
        spared = [reshaping.MaxBasket] if self.options.ignore_case else _NEED_NO_FIRST_PASS
        return any(kind not in spared for kind, _ in self.entries)

    @collector_paused()
    def __call__(self, baskets: Baskets, summary: PassSummary) -> tuple[Baskets, list[Step]]:
        """The transformed baskets, and the steps that do the same to more with these labels."""
        operations, steps = list(baskets.recipe.operations), []
        data, noted = DataSoFar(baskets, baskets, summary, operations), NoteCounts()
        for _, settle in self.entries:
            if (operation := settle(data)) is not None:
                operations.append(operation)
                steps.append(operation.step(data.labels))
                data.baskets = steps[-1](data.baskets, noted)
        given, before = self.options.given(Stage.TRANSFORM), baskets.recipe
        recipe = replace(
            before,
            options=replace(before.options, **given),
            operations=tuple(operations),
            files=(*before.files, *_files_among(given.values())),
        )
        notes = dropped_first((*data.baskets.notes, *data.notes, *notes_of(noted)))
        return replace(data.baskets, notes=notes, recipe=recipe), steps


def _files_among(values: Iterable[Any]) -> list[Path]:
    paths = map(os.path.expanduser, filter(is_path, values))
    return [Path(path).absolute() for path in paths if os.path.exists(path)]


def labelling(dataset: Dataset, options: Options, run: Run) -> Schedule:
    """The schedule for `Stage.LABEL`. Made before the data is read, it meets a mistake early."""
    entries: list[Entry] = []
    if settle := bins.planned(dataset, options.bins):
        entries.append((bins.Bins, settle))
    merges_unasked = dataset.is_written and not dataset.reading.literal
    if options.ignore_case or (options.ignore_case is None and merges_unasked):
        folding: Folding = "all" if options.ignore_case else "words"
        entries.append((names.MergeCase, partial(names.MergeCase.settled, folding)))
    if settle := names.planned(dataset, options, run):
        entries.append((names.Rename, settle))
    return Schedule(entries, options)


def shaping(options: Options, run: Run) -> Schedule:
    """The schedule for `Stage.SHAPE`."""
    entries: list[Entry] = []
    if options.max_basket:
        entries.append(_fixed(reshaping.MaxBasket(options.max_basket)))
    if settle := taxonomy.planned(options, run):
        entries.append((taxonomy.Taxonomy, settle))
    if options.absent:
        settle = partial(reshaping.Absent.settled, options.absent, run.free)
        entries.append((reshaping.Absent, settle))
    if options.transpose:
        # A basket's key can be excluded only after this, and an ancestor only before.
        entries += _excluding(options, is_last=False)
        entries.append(_fixed(reshaping.Transpose()))
    entries = [*_excluding(options, is_last=False), *entries, *_excluding(options, is_last=True)]
    return Schedule(entries, options)


def _excluding(options: Options, is_last: bool) -> list[Entry]:
    settle = partial(reshaping.Exclude.settled, options.exclude, is_last)
    return [(reshaping.Exclude, settle)] if options.exclude else []


def shaped(source: Source, options: Options, run: Run) -> Source:
    schedule = shaping(options, run)
    if not schedule.entries:
        return source
    if isinstance(source, Stream):
        if options.transpose:
            raise cannot_stream("--transpose", options)
        return source.then(schedule)
    assert isinstance(source, Baskets)
    return run.call(schedule, source, PassSummary())[0]


def repeating(operations: Sequence[Operation]) -> Schedule:
    """The schedule that does these operations again."""
    return Schedule(list(map(_fixed, operations)), Options())


def _fixed(operation: Operation) -> Entry:
    return type(operation), operation.fitted


def revised(
    recipe: Recipe, changed: Collection[str], done: Recipe, dataset: Dataset, run: Run
) -> Schedule:
    """The schedule that gives other baskets a recipe, less what has been `done` to them.

    The operations of the `changed` options are settled afresh, from the recipe's options.
    """
    if recipe.options.taxonomy is not None and taxonomy.UNSAVED in recipe.operations:
        changed = [*changed, "taxonomy"]
    kinds = [kind for kind in ORDER if not set(kind.options).isdisjoint(changed)]
    options = recipe.options.without(*(n for k in ORDER if k not in kinds for n in k.options))
    fresh = [*labelling(dataset, options, run).entries, *shaping(options, run).entries]
    fresh = [entry for entry in fresh if entry[0] in kinds]
    entries = []
    for operation in left_to_do(recipe.operations, done.operations):
        while fresh and ORDER.index(fresh[0][0]) <= ORDER.index(type(operation)):
            entries.append(fresh.pop(0))
        if type(operation) not in kinds:
            entries.append(_fixed(operation))
    return Schedule([*entries, *fresh], options)


def left_to_do(wanted: Sequence[Operation], done: Sequence[Operation]) -> list[Operation]:
    """Baskets may have had part of a recipe, so long as the rest still gives the same."""
    left: list[Operation] = []
    for operation in wanted:
        alike = [other for other in done if type(other) is type(operation)]
        may_add_to = isinstance(operation, reshaping.Exclude | reshaping.Absent)
        if isinstance(operation, names.MergeCase) and operation not in alike:
            alike = []  # one merge may follow another
        if not alike or (may_add_to and operation not in alike):
            left.append(operation)
            continue
        # A taxonomy or a later step, once done, is wrong if an earlier step was skipped.
        left_out = [own for own in left if own != names.MergeCase("words", {})]
        came_too_soon = left_out and type(operation) in ORDER[ORDER.index(taxonomy.Taxonomy) :]
        if came_too_soon or operation not in (*alike, taxonomy.UNSAVED):
            raise _shaped_otherwise(left_out[0] if came_too_soon else operation)
    for operation in done:
        if isinstance(operation, bins.Bins | reshaping.Transpose) and operation not in wanted:
            raise _shaped_otherwise(operation)  # these leave none of the mined items
    return left


def _shaped_otherwise(operation: Operation) -> MiningError:
    return MiningError(
        f"These baskets differ from the mined ones in {flag_of(operation.options[0])}. Give the "
        "file or the frame that they came from."
    )
