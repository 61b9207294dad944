"""The formats of files: how to tell each, and how to open it."""

from collections.abc import Callable
from typing import NamedTuple

from fim_magics.options.declarations import Options, Stage
from fim_magics.reading.files import File
from fim_magics.reading.formats import arff, arrow, delimited, excel, json, notation, orange, spmf
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.tables import refuse_options
from fim_magics.runtime.run import Run


class Format(NamedTuple):
    """One kind of file. `options` are those of `Stage.FILE` that have a meaning for it."""

    name: str
    matches: Callable[[Probe], object]
    open: Callable[[Probe], Content]
    options: tuple[str, ...] = ()


_OF_TEXT = ("sep", "header", "encoding")

# The first that matches is taken.
FORMATS = (
    Format("a workbook", excel.matches, excel.open_workbook, ("header", "sheet")),
    Format("a Parquet file", arrow.is_parquet, arrow.open_parquet),
    Format("JSON", json.matches, json.open_json, ("encoding",)),
    Format("an ARFF file", arff.matches, arff.open_arff, ("encoding",)),
    Format("an Orange basket file", orange.matches, orange.open_baskets, ("encoding",)),
    Format("an SPMF file", spmf.matches, spmf.open_spmf, _OF_TEXT),
    Format("a text file", notation.matches, notation.open_notation, _OF_TEXT),
    Format("a text file", lambda probe: True, delimited.open_delimited, _OF_TEXT),
)


def open_file(file: File, options: Options, run: Run) -> Content:
    probe = Probe(file, options, run)
    found = next(format for format in FORMATS if format.matches(probe))
    refuse_options(options, Stage.FILE, f"{file.name}, which is {found.name}", found.options)
    return found.open(probe)
