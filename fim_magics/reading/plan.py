"""How a table is to be read, and the refusal given when that is not clear."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fim_magics.errors import MiningError
from fim_magics.options import DECLARATIONS, Options, flag_of
from fim_magics.reading.sample import Column, Sample
from fim_magics.thresholds import Ratio, Support

_COLUMNS_SHOWN = 12


@dataclass(frozen=True)
class Plan:
    """`items` are the columns that hold items; with `ragged`, so is any cell past the last one.

    `key` names a row's basket. With `by_key`, rows that share it are one basket; with
    `in_runs`, the key was taken for one because such rows stood together.
    """

    layout: str
    items: tuple[Column, ...]
    key: tuple[Column, ...] = ()
    by_key: bool = False
    ragged: bool = False
    in_runs: bool = False
    inner_sep: str = ","
    notes: tuple[str, ...] = ()


class UnclearError(MiningError):
    """More than one reading is plausible. `likeliest` holds the options of the best of them."""

    def __init__(self, cause: str, **likeliest: object) -> None:
        super().__init__(cause)
        self.likeliest = likeliest

    def explained(self, name: str, sample: Sample, command: "Command") -> MiningError:
        columns = [column.shown() for column in sample.columns[:_COLUMNS_SHOWN]]
        if len(sample.columns) > _COLUMNS_SHOWN:
            columns.append(f"and {len(sample.columns) - _COLUMNS_SHOWN:,} more")
        return MiningError(
            f"Cannot tell how to read {name}: {self}. Its columns are {', '.join(columns)}.\n"
            f"For the likeliest reading, {command.advice(self.likeliest)}"
        )


@dataclass(frozen=True)
class Command:
    """The user's line. `start` is the magic and its file; empty for a Python object."""

    start: str
    options: Options

    def advice(self, changes: Mapping[str, object]) -> str:
        """The end of a sentence: the line to paste, or the flags to add."""
        if not self.start:
            return f"add: {_flags(changes)}"
        given = self.options.given()
        if "where" in changes:
            changes = {**changes, "where": (*self.options.where, changes["where"])}
        return f"run: {self.start} {_flags({**given, **changes})}"


def quoted(value: object) -> str:
    """A value as the magic's line takes it."""
    text = str(value)
    return (
        text
        if re.fullmatch(r"[\w./:=,%~*][\w./:=,%~*-]*", text)
        else '"' + text.replace('"', '""') + '"'
    )


def _flags(options: Mapping[str, object]) -> str:
    words = []
    for name, given in options.items():
        if isinstance(given, bool):
            words.append(flag_of(name if given else f"no_{name}"))
            continue
        values: Any = given if isinstance(given, tuple | list) else [given]
        if name == "min":
            values = [f"{measure}={floor}" for measure, floor in values]
        elif not DECLARATIONS[name].repeats and len(values) > 1:
            values = [",".join(map(str, values))]
        for value in values:
            value = value.name if isinstance(value, Column) else value
            written = isinstance(value, str | int | float | Support | Ratio) or hasattr(
                value, "__fspath__"
            )
            words.append(f"{flag_of(name)} {quoted(value) if written else '$' + name}")
    return " ".join(words)


def as_ranges(columns: Sequence[Column]) -> list[str]:
    """Columns as `--columns` takes them, neighbours as `first:last`."""
    runs: list[list[Column]] = []
    for column in columns:
        if runs and runs[-1][-1].index + 1 == column.index:
            runs[-1].append(column)
        else:
            runs.append([column])
    return [
        name
        for run in runs
        for name in (
            [f"{run[0].name}:{run[-1].name}"]
            if len(run) > 2 and not set(run[0].name + run[-1].name) & set(":,")
            else [column.name for column in run]
        )
    ]
