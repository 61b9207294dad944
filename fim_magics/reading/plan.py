"""How a table is to be read, and the refusal given when that is not clear."""

from collections.abc import Sequence
from dataclasses import dataclass

from fim_magics.errors import MiningError
from fim_magics.options.command_line import how_to_run
from fim_magics.options.declarations import Options
from fim_magics.reading.sample import Column, Sample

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
        self.likeliest = {name: _by_name(value) for name, value in likeliest.items()}

    def explained(self, name: str, sample: Sample, options: Options) -> MiningError:
        columns = [column.shown() for column in sample.columns[:_COLUMNS_SHOWN]]
        if len(sample.columns) > _COLUMNS_SHOWN:
            columns.append(f"and {len(sample.columns) - _COLUMNS_SHOWN:,} more")
        return MiningError(
            f"Cannot tell how to read {name}: {self}. Its columns are {', '.join(columns)}.\n"
            f"For the likeliest reading, {how_to_run(options, self.likeliest)}"
        )


def _by_name(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_by_name, value))
    return value.name if isinstance(value, Column) else value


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
