"""Baskets as people type them: any markup, then a label, then items with or without brackets."""

import re
from typing import NamedTuple

from fim_magics.errors import MiningError, brief, counted
from fim_magics.options.reading import Reading
from fim_magics.reading.blocks import Ready
from fim_magics.reading.formats.brackets import Written, bracketed_baskets
from fim_magics.reading.formats.markup import Lines, bare_lines
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.formats.python import keyed_chunk
from fim_magics.reading.items import (
    CELL_BORDER,
    UnclosedQuoteError,
    given_separator,
    separator_name,
    split_items,
)
from fim_magics.reading.tables import refuse_table_options

_NAME = r"\s*([^\s,;|:=\"\x1f][^,;|:=\"\t\x1f]{0,39}?)"
_MARKS = {
    "colons": "\\s?(?::(?![:/])|\N{FULLWIDTH COLON})",
    "arrows": r"\s*(?:=>|->|→)",
    "equals": r"\s*=",
    "dashes": r"\s[-–—]\s",
    "tabs": r" *[\t\x1f]",
}
# Each way to write a label, by its name in `--notation`: the label, its mark, and the basket.
LABELS = {
    "numbering": re.compile(r"\s*\(?(\d{1,9}|[a-zA-Z]|[ivxIVX]{2,5})([.)]\s+)(.*)"),
    **{name: re.compile(rf"{_NAME}({mark})(.*)") for name, mark in _MARKS.items()},
    "ids": re.compile(r"\s*((?:[^\W\d]+[ _#.-]{0,2}|#)?\d{1,9}|[^\W\d])(\s+)([^\s,;|].*)"),
}
TRAILING_COMMENT = re.compile(r"(?<=\s\s)# [^\"']*$")


class CellText(NamedTuple):
    """The body of a cell, as opposed to a path."""

    text: str


def written_baskets(lines: Lines, reading: Reading) -> list[Written]:
    """The text and the key of each basket. A line with no label is a basket with no key."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    start = (*filled, len(lines))[min(reading.skip or 0, len(filled))]
    if reading.has("brackets"):
        return bracketed_baskets("\n" * start + "\n".join(lines[start:]))
    baskets = [Written(lines[at], None, at + 1) for at in filled if at >= start]
    if reading.has("comments"):
        baskets = [own._replace(text=TRAILING_COMMENT.sub("", own.text)) for own in baskets]
    for name in filter(reading.has, LABELS):
        found = (LABELS[name].fullmatch(own.text) for own in baskets)
        baskets = [
            Written(match[3], match[1].strip(), own.line) if match else own
            for match, own in zip(found, baskets, strict=True)
        ]
    return baskets


def open_typed(probe: Probe, reading: Reading) -> Content:
    if reading.header:
        raise MiningError("--header has no meaning for typed baskets. Use --skip 1.")
    by_key, is_bracketed = reading.layout == "long", reading.has("brackets")
    refuse_table_options(reading, "long" if by_key else "lines", "typed baskets")
    lines = bare_lines(probe, reading)
    sep, written = (
        given_separator("," if reading.sep is None else reading.sep),
        written_baskets(lines, reading),
    )
    baskets, keys = [], []
    for basket in written:
        try:
            items = split_items(basket.text, sep, escapes=is_bracketed)
        except UnclosedQuoteError as error:
            raise MiningError(f"Line {basket.line}: {error} Close it, or remove it.") from None
        if items or is_bracketed or basket.key is not None:
            baskets.append(items)
            keys.append(basket.key or str(len(baskets)))
    is_keyed = by_key or any(basket.key for basket in written)
    chunk = keyed_chunk(baskets, keys if is_keyed else None, probe.run, reading)
    how = "baskets in brackets" if is_bracketed else f"one basket a line, {separator_name(sep)}"
    notes: tuple[str, ...] = ()
    if reading.skip:
        first = " ".join(next(filter(str.strip, lines), "").replace(CELL_BORDER, " ").split())
        notes = (f"Skipped {counted(reading.skip, 'line')} outside the baskets: {brief(first)}.",)
    ready = Ready(probe.file.name, "a line per item" if by_key else how, chunk, by_key, notes)
    return Content(ready, probe.text)
