"""The formats of files, and how to open each."""

from collections.abc import Callable
from typing import NamedTuple

from fim_magics.options.reading import Reading
from fim_magics.reading.formats import arff, arrow, delimited, excel, json, orange, spmf, typed
from fim_magics.reading.formats.probe import Content, Probe


class Format(NamedTuple):
    """One kind of file. `options` are those of `Stage.FILE` that have a meaning for it."""

    title: str
    open: Callable[[Probe, Reading], Content]
    options: tuple[str, ...] = ()


_OF_ROWS = ("header", "skip", "notation")
_OF_TEXT = (*_OF_ROWS, "sep", "encoding")
FORMATS = {
    "csv": Format("a text file", delimited.open_delimited, _OF_TEXT),
    "typed": Format("typed baskets", typed.open_typed, _OF_TEXT),
    "excel": Format("a workbook", excel.open_workbook, (*_OF_ROWS, "sheet")),
    "parquet": Format("a Parquet file", arrow.open_parquet),
    "json": Format("JSON", json.open_json, ("encoding", "notation")),
    "jsonl": Format("JSON", json.open_json_lines, ("encoding", "notation")),
    "arff": Format("an ARFF file", arff.open_arff, ("encoding",)),
    "orange": Format("an Orange basket file", orange.open_baskets, ("encoding",)),
    "spmf": Format("an SPMF file", spmf.open_spmf, _OF_TEXT),
}


def open_file(probe: Probe, reading: Reading) -> Content:
    return FORMATS[reading.format or "csv"].open(probe, reading)
