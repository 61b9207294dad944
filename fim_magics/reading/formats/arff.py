"""Weka's ARFF: columns declared above the data, which is dense or sparse."""

import re
from typing import NamedTuple

from fim_magics.errors import MiningError, brief
from fim_magics.reading.infer.preview import Preview
from fim_magics.reading.items import PYTHON_QUOTED, unquoted
from fim_magics.reading.values import NO, YES

_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({PYTHON_QUOTED}|[^\s{{]+)\s*(\S)", re.I | re.M)
_DATA = re.compile(r"^[ \t]*@data\b[^\r\n]*", re.I | re.M)
_ENTRY = re.compile(rf"(\d{{1,9}})\s+({PYTHON_QUOTED}|[^,\s]+)")


class Arff(NamedTuple):
    """The declared columns, and the position in the text at which the data starts."""

    declared: Preview
    start: int
    sparse: bool


def arff_heading(head: str, name: str) -> Arff | None:
    head = head.replace("\r", "\n")
    data = _DATA.search(head) if "@" in head else None
    attributes = (
        _ATTRIBUTE.findall(head, 0, data.start() if data else 1 << 16) if "@" in head else []
    )
    if not attributes:
        return None
    if not data:
        raise MiningError(f"{name} declares ARFF attributes but has no @data line. Add it.")
    names = [_bare(written) for written, _ in attributes]
    nominal = frozenset(at for at, (_, kind) in enumerate(attributes) if kind in "{sS")
    sparse = re.compile(r"(?:\s|%[^\n]*+)*+\{").match(head, data.end()) is not None
    return Arff(Preview(names, (), nominal=nominal), data.end(), sparse)


def _bare(written: str) -> str:
    return unquoted(written, True) if re.fullmatch(PYTHON_QUOTED, written) else written


def sparse_baskets(text: str, arff: Arff, name: str) -> list[list[str]]:
    """A yes or a count gives the attribute as an item; another value gives `attribute=value`."""
    names, baskets = arff.declared.header or (), []
    for line in map(str.strip, text[arff.start :].splitlines()):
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
                if value.lower() in YES or at not in arff.declared.nominal
                else f"{names[at]}={value}"
                for at, value in entries
                if value != "?" and value.lower() not in NO
            ]
        )
    return baskets
