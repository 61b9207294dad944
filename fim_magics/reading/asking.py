"""Resolve a doubt: try its readings on the first rows, then take one or ask the user."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from fim_magics import showable
from fim_magics.data.baskets import Tally
from fim_magics.data.sets import transposed
from fim_magics.errors import MiningError, brief
from fim_magics.options.command_line import flags_text, line_with
from fim_magics.options.declarations import Options
from fim_magics.reading.chunks import Vocabulary, assembled
from fim_magics.reading.datasets import open_dataset, with_line
from fim_magics.reading.infer.doubts import Doubt, Keywords
from fim_magics.reading.infer.preview import Preview
from fim_magics.reading.objects import rereadable
from fim_magics.runtime.run import Run

Outcome = TypeVar("Outcome")

_MOST_OFFERED = 3
_MOST_TRIED = 6
_MOST_REREADS = 4
_TRIAL_BYTES = 1 << 16
_ITEMS_SHOWN = 6


class Trial(NamedTuple):
    """What a reading gives for the first rows."""

    keywords: Keywords
    # The first two baskets, as text.
    baskets: str
    # For each item, the baskets that hold it. Readings that agree on these have the same patterns.
    patterns: Counter[tuple[int, ...]]
    preview: Preview | None


class UnclearError(MiningError):
    """The data can be read in several ways. `readings` has their keywords, likeliest first."""

    def __init__(self, message: str, readings: Sequence[Keywords] = ()) -> None:
        super().__init__(message)
        self.readings = list(readings)
        # For a notebook: the first rows, and each reading's line with the baskets that it gives.
        self.rows: list[Sequence[str]] = []
        self.offers: list[tuple[str, str]] = []
        self._is_shown = False

    def _render_traceback_(self) -> list[str]:
        if not self._is_shown:  # a kernel asks for the traceback twice
            showable.show_readings(self)
        self._is_shown = True
        return [f"UnclearError: {self}"]


def until_clear(
    source: Any, options: Options, run: Run, work: Callable[[Any, Options], Outcome]
) -> Outcome:
    """Call `work(source, options)`, and again with another reading whenever a doubt settles."""
    options = with_line(source, options)
    source = rereadable(source, options, run)
    for _ in range(_MOST_REREADS):
        try:
            return work(source, options)
        except Doubt as doubt:
            options = _with(options, _resolved(doubt, source, options, run))
    return work(source, options)


def _with(options: Options, keywords: Keywords) -> Options:
    if "where" in keywords:
        keywords = keywords | {"where": [*options.where, keywords["where"]]}
    return replace(options.updated(keywords), line=options.line)


def _resolved(doubt: Doubt, source: Any, options: Options, run: Run) -> Keywords:
    trials = list(islice(_trials(doubt.readings, source, options, run), _MOST_OFFERED))
    if not trials:
        raise MiningError(f"{doubt} Name its --layout and its columns.") from None
    is_alike = len(trials) > 1 and all(trial.patterns == trials[0].patterns for trial in trials)
    is_first = doubt.readings[0].items() <= trials[0].keywords.items()
    if (doubt.is_settled and is_first) or (is_alike and not doubt.always_ask):
        return trials[0].keywords
    offers = [
        (line_with(options, trial.keywords) or flags_text(trial.keywords), trial.baskets)
        for trial in trials
    ]
    lines = [f"{doubt} {'Run' if options.line else 'Add'} one of these:"]
    lines += [f"  {line}\n      gives {baskets}" for line, baskets in offers]
    error = UnclearError("\n".join(lines), [trial.keywords for trial in trials])
    if preview := trials[0].preview:
        error.rows = [[column.name for column in preview.columns], *preview.rows]
    error.offers = offers
    raise error from None


def _trials(
    readings: Sequence[Keywords], source: Any, options: Options, run: Run
) -> Iterator[Trial]:
    """The readings that work. One that meets a further doubt stands for that one's likeliest."""
    seen: list[Keywords] = []
    for keywords in readings[:_MOST_TRIED]:
        for _ in range(_MOST_REREADS):
            with suppress(MiningError):
                try:
                    if keywords not in seen:
                        seen.append(keywords)
                        yield _tried(keywords, source, _with(options, keywords), run)
                except Doubt as further:
                    keywords = keywords | further.readings[0]
                    continue
            break


def _tried(keywords: Keywords, source: Any, options: Options, run: Run) -> Trial:
    dataset = open_dataset(source, options, run)
    first = dataset.sources[0]
    chunks = [first.chunk(block) for block in islice(first.blocks(_TRIAL_BYTES), 1)]
    baskets = assembled(chunks, Vocabulary(), Tally(), by_key=first.by_key)
    if not len(baskets.sets.items):
        raise MiningError("This reading gives no item.")
    names = {item: name for chunk in chunks for item, name in chunk.names}
    shown = []
    for row in range(min(len(baskets), 2)):
        items = [names.get(item, item) for item in baskets.labels.take(baskets.sets.row(row))]
        texts = [brief(str(item), 30).strip("'") for item in items[:_ITEMS_SHOWN]]
        shown.append("{" + ", ".join([*texts, "…"] if items[_ITEMS_SHOWN:] else texts) + "}")
    holders = transposed(baskets.sets, len(baskets.labels)).to_lists()
    preview = dataset.readers[0].table.preview if dataset.readers else None
    return Trial(keywords, " ".join(shown), Counter(map(tuple, holders)), preview)
