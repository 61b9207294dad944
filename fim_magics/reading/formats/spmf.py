"""SPMF's text files: a basket of numbers a line, below lines that may name them."""

import re

from fim_magics.data.labels import tidy
from fim_magics.errors import MiningError
from fim_magics.options.reading import Reading
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.probe import Content, Probe

_NAME = re.compile(r"^\ufeff?@ITEM=([^=\r\n]+)=([^\r\n]*)", re.M)
_UTILITIES = re.compile(r"^\d[\d ]*:-?\d[\d.]*:-?\d[-\d. ]*\r?$", re.M)
_SEQUENCES = re.compile(r"[\d\]] -1 -2(?: +SUtility:\S+)? *\r?$", re.M)


def open_spmf(probe: Probe, reading: Reading) -> Content:
    head, _ = probe.head()
    if task := other_task(head):
        raise MiningError(f"{probe.file.name} is SPMF's format for {task}")
    table = TextTable(probe, reading)
    names = {tidy(item): tidy(label) for item, label in _NAME.findall(head)}
    return Content(table, table.text, names)


def other_task(head: str) -> str:
    """If the file is for another kind of mining, which, and what to do."""
    lines = _UTILITIES.findall(head) if ":" in head else []
    if not all(re.match(r"\d\d?:\d\d:\d\d", line) for line in lines):  # not just times of day
        return "utility mining. Keep only what stands before the first colon of each line."
    if " -2" in head and _SEQUENCES.search(head):
        return (
            "sequences, in which -1 and -2 are marks. Remove them, to mine each sequence as one "
            "basket."
        )
    return ""
