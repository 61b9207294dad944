"""Weka's ARFF: columns declared above the data, which is dense or sparse."""

import re

from fim_magics.errors import MiningError, brief
from fim_magics.reading.blocks import Ready
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.formats.python import keyed_chunk
from fim_magics.reading.infer.dialect import Dialect
from fim_magics.reading.infer.preview import Preview
from fim_magics.reading.items import PYTHON_QUOTED, unquoted
from fim_magics.reading.tables import refuse_table_options
from fim_magics.reading.values import NO, YES

_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({PYTHON_QUOTED}|[^\s{{]+)\s*(\S)", re.I | re.M)
_DATA = re.compile(r"^[ \t]*@data\b[^\r\n]*", re.I | re.M)
_ENTRY = re.compile(rf"(\d{{1,9}})\s+({PYTHON_QUOTED}|[^,\s]+)")


def matches(probe: Probe) -> bool:
    return "@" in probe.head[0] and bool(_heading(probe.head[0])[0])


def _heading(head: str) -> tuple[list[tuple[str, str]], re.Match[str] | None]:
    """The name of each attribute with the first letter of its type, and the @data line."""
    head = head.replace("\r", "\n")
    data = _DATA.search(head)
    return _ATTRIBUTE.findall(head, 0, data.start() if data else 1 << 16), data


def open_arff(probe: Probe) -> Content:
    (head, complete), name, text = probe.head, probe.file.name, probe.text
    attributes, data = _heading(head)
    if not data:
        raise MiningError(f"{name} declares ARFF attributes but has no @data line. Add it.")
    nominal = frozenset(at for at, (_, kind) in enumerate(attributes) if kind in "{sS")
    declared = Preview([_bare(written) for written, _ in attributes], (), nominal=nominal)
    start = data.end()
    if re.compile(r"(?:\s|%[^\r\n]*+)*+\{").match(head, start):
        refuse_table_options(probe.options, "onehot", "sparse ARFF")
        baskets = _sparse_baskets(probe.whole_text()[start:], declared, name)
        return Content(Ready(name, "sparse ARFF", keyed_chunk(baskets, None, probe.run)), text)
    dialect = Dialect(",", '"' if re.search(r'(^|,)\s*"', head[start:], re.M) else "'", "%.*")
    table = TextTable(
        text, head, complete, probe.options, start=start, dialect=dialect, declared=declared
    )
    return Content(table, text, "table")


def _bare(written: str) -> str:
    return unquoted(written, True) if re.fullmatch(PYTHON_QUOTED, written) else written


def _sparse_baskets(text: str, declared: Preview, name: str) -> list[list[str]]:
    """A yes or a count gives the attribute as an item; another value gives `attribute=value`."""
    names, baskets = declared.header or (), []
    for line in map(str.strip, text.splitlines()):
        if not line or line.startswith("%"):
            continue
        entries = [
            (int(at), _bare(value)) for at, value in _ENTRY.findall(line[1 : line.rfind("}")])
        ]
        if line[0] != "{" or "}" not in line or any(at >= len(names) for at, _ in entries):
            raise MiningError(f"{name} has a row that fits no attributes: {brief(line)}. Mend it.")
        baskets.append(
            [
                names[at]
                if value.lower() in YES or at not in declared.nominal
                else f"{names[at]}={value}"
                for at, value in entries
                if value != "?" and value.lower() not in NO
            ]
        )
    return baskets
