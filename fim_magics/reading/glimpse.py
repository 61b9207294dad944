"""A quick look at the start of a source, for completing its columns and items."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fim_magics.data.baskets import Baskets
from fim_magics.options.declarations import Options
from fim_magics.reading.blocks import Ready
from fim_magics.reading.datasets import object_table, open_dataset
from fim_magics.reading.files import File, find_files, names_files
from fim_magics.reading.formats.notation import CellText
from fim_magics.reading.formats.registry import open_file
from fim_magics.reading.stream import Passes, Planner
from fim_magics.runtime.run import Run

# This much memory reads about 8 MB of text at a time. A format that can only be read whole is
# refused if it is large, rather than keep the user waiting.
_MEMORY = 1 << 28


def column_names(source: Any, options: Options) -> list[str]:
    if isinstance(source, CellText):
        file = File("the cell", content=source.text.encode(errors="replace"))
    elif names_files(source):
        file = find_files(source)[0]
    else:
        table = object_table(source, has_columns=False)
        return [column.name for column in table.preview.columns] if table else []
    # Asking for a layout with columns keeps a table from being read as typed baskets.
    options = replace(options, layout="long", memory=_MEMORY)
    with Run(options) as run:
        data = open_file(file, options, run).data
    return [] if isinstance(data, Ready) else [column.name for column in data.preview.columns]


def first_baskets(source: object, options: Options, labelling: Callable[..., Planner]) -> Baskets:
    if isinstance(source, Baskets):
        return source
    options = replace(options, memory=_MEMORY)
    with Run(options) as run:
        dataset = open_dataset(source, options, run)
        return labelling(dataset, options, run)(*Passes(dataset).loaded(run, most_batches=1))[0]
