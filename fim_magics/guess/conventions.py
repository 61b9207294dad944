"""Settle how a column writes its numbers or dates: by the sample, or else by all its values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from fim_magics.errors import brief
from fim_magics.guess.doubts import Doubt
from fim_magics.guess.sample import TableSample
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import texts_by_code
from fim_magics.reading.conventions import DATES, NUMBERS, UnsettledError, Values
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.dates import period_of
from fim_magics.reading.plan import Plan
from fim_magics.reading.preview import Preview
from fim_magics.reading.where import parse_test

_MOST_TEXTS_KEPT = 5000


def _parsed_columns(preview: Preview, reading: Reading) -> Iterator[Values]:
    """The columns that the user's flags need as numbers or dates."""
    yield from filter(None, (parse_test(test, preview, reading).values for test in reading.where))
    for column in preview.find_all(reading.value, "--value"):
        yield Values.of(column, NUMBERS, reading)
    for option, column in Plan.of(preview, reading).attributes.items():
        if option == "weight":
            yield Values.of(column, NUMBERS, reading)
        elif (option == "date" and option not in reading.guessed) or (
            option == "by" and period_of(reading.by)[1]
        ):
            yield Values.of(column, DATES, reading)


def with_conventions(sample: TableSample, reading: Reading) -> Reading:
    """With each convention that the sample leaves no doubt of, which spares a pass to find it."""
    is_needed = reading.where or reading.value or reading.by or reading.date or reading.weight
    if not (is_needed and sample.sep):  # only text is sampled as it is written
        return reading
    for values in list(_parsed_columns(sample, reading)):
        ways = values.kind.fitting(values.column.values) or ()
        if len(ways) == 1 and not Values.of(values.column, values.kind, reading).way:
            entry = f"{sample.reference(values.column.index)}={ways[0]}"
            option = values.kind.option
            reading = replace(reading, **{option: (*getattr(reading, option), entry)})  # type: ignore[arg-type]
    return reading


def convention_doubt(error: UnsettledError, dataset: Dataset, given: Sequence[str]) -> Doubt:
    """Look through the column until one convention is left. `given` has the flag's values."""
    kind = NUMBERS if error.option == NUMBERS.option else DATES
    if not dataset.readers:
        raise error
    ways: Sequence[str] | None = None
    texts: dict[str, None] = {}
    columns = (
        cells
        for reader in dataset.readers
        for cells in reader.cells(reader.table.preview.find(error.column, ""))
    )
    for cells in columns:
        own = texts_by_code(cells)[1]
        ways = kind.fitting(own, ways)
        if ways and len(ways) == 1:
            break
        if len(texts) < _MOST_TEXTS_KEPT:
            texts |= dict.fromkeys(own)
    if not ways:
        raise error
    readings = {way: [kind.parse(text, way) for text in texts] for way in ways}
    if kind is DATES:  # sales are likelier to span one quarter than thirty years
        ways = sorted(ways, key=lambda way: _span(readings[way]))
    differing = (
        at for at, own in enumerate(zip(*readings.values(), strict=True)) if len(set(own)) > 1
    )
    at, first = next(differing, None), dataset.readers[0]
    is_alone = (
        sum(own.kind is kind for own in _parsed_columns(first.table.preview, first.reading)) < 2
    )
    entries = [way if is_alone and not given else f"{error.column}={way}" for way in ways]
    offers = [{kind.option: [*given, entry] if given else entry} for entry in entries]
    if at is None:
        return Doubt(first.name, "", offers[:1], is_settled=True)
    example = brief(list(texts)[at])
    cause = f"in the column {error.column}, {example} can be read in two ways"
    hints = [f"{example} is {_written(readings[way][at])}" for way in ways]
    return Doubt(first.name, cause, offers, always_ask=True, hints=hints)


def _span(moments: Sequence[datetime | None]) -> float:
    known = list(filter(None, moments))
    return (max(known) - min(known)).total_seconds() if known else 0


def _written(value: Any) -> str:
    return f"{value.day} {value:%B %Y}" if isinstance(value, datetime) else f"{value.normalize():f}"
