"""SPMF's text files: a basket of numbers a line, below lines that may name them."""

import re
from dataclasses import replace

from fim_magics.data.labels import tidy
from fim_magics.errors import MiningError
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.probe import Content, Probe

_DECLARATIONS = re.compile(r"\ufeff?(?:[#%].*\s+)*+@(ITEM=|CONVERTED_FROM)")
_COMMENT = re.compile(r"^\ufeff?[#%@].*", re.M)
_NAME = re.compile(r"^\ufeff?@ITEM=([^=\r\n]+)=([^\r\n]*)", re.M)
_UTILITIES = re.compile(r"^\d[\d ]*:\d[\d.]*:\d[\d. ]*\r?$", re.M)
_SEQUENCES = re.compile(r"\d -1 -2 *\r?$", re.M)


def matches(probe: Probe) -> object:
    head = probe.head[0][:20_000]
    has_comments = _COMMENT.search(head) and re.fullmatch(r"\s*\d[\d\s]*", _COMMENT.sub("", head))
    return _DECLARATIONS.match(probe.head[0]) or has_comments or _other_task(head)


def open_spmf(probe: Probe) -> Content:
    head, complete = probe.head
    if task := _other_task(head):
        raise MiningError(f"{probe.file.name} is SPMF's format for {task}")
    options = replace(probe.options, header=False)
    table = TextTable(probe.text, head, complete, options, comment="[#%@].*")
    names = {tidy(item): tidy(label) for item, label in _NAME.findall(head)}
    return Content(table, probe.text, "lines", names)


def _other_task(head: str) -> str:
    """If the file is for another kind of mining, which, and what to do."""
    if ":" in head and not re.search(r"^\d\d?:\d\d:\d\d", head, re.M) and _UTILITIES.search(head):
        return "utility mining. Keep only what stands before the first colon of each line."
    if " -2" in head and _SEQUENCES.search(head):
        return (
            "sequences, in which -1 and -2 are marks. Remove them, to mine each sequence as one "
            "basket."
        )
    return ""
