"""Baskets as people type them: a basket a line, with labels, or in brackets."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading.blocks import Ready
from fim_magics.reading.formats.brackets import Written, bracketed_baskets, has_brackets
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.formats.python import keyed_chunk
from fim_magics.reading.infer.column_roles import is_heading
from fim_magics.reading.items import (
    UnclosedQuoteError,
    given_separator,
    likeliest_separator,
    separator_name,
    split_items,
)
from fim_magics.reading.tables import needs_table
from fim_magics.runtime.run import Run

_NO_DATA = re.compile(r"^[ \t]*(?:#(?:[ \t#].*)?|```\w*[ \t]*)$", re.M)
_LABEL = re.compile(r"\s*(\w[\w.#-]{0,39}(?: #?\w{1,20})?)(?: ?:(?!//)| = | -> | → )(.*)")
_SPACED_LABEL = re.compile(r"\s*((?:t|tid|tx|b|basket)\d+) +([^,; ].*)", re.I)
_NUMBER_LABEL = re.compile(r"\s*(\d{1,9}) +(?:& +)?([^,;|\s].*?)(?: *\\\\)?")
_BULLET = re.compile(r"\s*(?:[-*•]|(\d+)[.)]) +(.*)")
_TRAILING_COMMENT = re.compile(r"(?<=\s\s)# [^\"']*$")


class CellText(NamedTuple):
    """The body of a cell, as opposed to a path."""

    text: str


def matches(probe: Probe) -> bool:
    head = without_comments(probe.head[0][:20_000])
    return not needs_table(probe.options, "lines") and is_notation(head)


def open_notation(probe: Probe) -> Content:
    text = without_comments(probe.whole_text())
    return Content(typed_source(probe.file.name, text, probe.options, probe.run), probe.text)


def without_comments(text: str) -> str:
    """The text with comments and Markdown fences blanked, so that lines keep their numbers."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return _NO_DATA.sub("", text) if "#" in text or "`" in text else text


def is_notation(text: str) -> bool:
    """Whether text, free of comments, has brackets or labels that no CSV reader would take."""
    return has_brackets(text) or _labelled(_lines(text)[:200]) is not None


def has_typed_marks(text: str) -> bool:
    """Whether text has a comment after a basket, or an item in curly quotes."""
    if re.search(r"(?<![^\s,;|])“[^“”\n]*”(?![^\s,;|])", text):
        return True
    return "# " in text and any(map(_TRAILING_COMMENT.search, text.split("\n")))


def typed_source(name: str, text: str, options: Options, run: Run) -> Ready:
    """Baskets in any notation of a cell, from text that is free of comments."""
    if options.header:
        raise MiningError("--header has no meaning for baskets with labels or brackets. Remove it.")
    sep = options.sep and given_separator(options.sep)
    bracketed = has_brackets(text)
    if bracketed:
        written = bracketed_baskets(text)
    else:
        lines = _lines(text)
        written = _labelled(lines) or lines
    sep = sep or likeliest_separator([basket.text for basket in written])
    baskets, keys = [], []
    for basket in written:
        try:
            items = split_items(basket.text, sep, escapes=bracketed)
        except UnclosedQuoteError as error:
            raise MiningError(f"Line {basket.line}: {error} Close it, or remove it.") from None
        if items or bracketed or basket.key is not None:
            baskets.append(items)
            keys.append(basket.key or str(len(baskets)))
    how = "baskets in brackets" if bracketed else f"one basket a line, {separator_name(sep)}"
    is_keyed = any(basket.key for basket in written)
    return Ready(name, how, keyed_chunk(baskets, keys if is_keyed else None, run))


def _lines(text: str) -> list[Written]:
    return [
        Written(_TRAILING_COMMENT.sub("", line) if "# " in line else line, None, number)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]


def _labelled(lines: list[Written]) -> list[Written] | None:
    """The lines with their labels set apart; None if they have none."""
    if len(lines) > 1 and is_heading(re.split(r"[\s,;:]+", lines[0].text.strip())):
        return _labelled(lines[1:]) if _starts_labelled(lines[1]) else None
    for pattern in (_LABEL, _BULLET, _SPACED_LABEL, _NUMBER_LABEL):
        matches = [pattern.fullmatch(line.text) for line in lines]
        found = [match for match in matches if match]
        if found and _are_labels(pattern, found, len(lines)):
            return [
                Written(match[2], match[1], line.line) if match else line
                for match, line in zip(matches, lines, strict=True)
            ]
    return None


def _starts_labelled(line: Written) -> bool:
    first = re.split(r"[\s,;:]+", line.text.strip())
    patterns = (_LABEL, _SPACED_LABEL, _NUMBER_LABEL)
    return not is_heading(first) and any(pattern.match(line.text) for pattern in patterns)


def _are_labels(pattern: re.Pattern[str], found: list[re.Match[str]], n_lines: int) -> bool:
    if pattern is _BULLET:
        return len(found) == n_lines
    names = Counter(match[1] for match in found)
    if pattern is _NUMBER_LABEL:
        return len(names) == n_lines > 1 and _numbers_the_lines(found)
    if pattern is _SPACED_LABEL:
        return len(names) == n_lines > 1 and any("," in match[2] for match in found)
    spaced = all(
        match[2][:1] in " \t" or match.string[match.start(2) - 1] == " " for match in found
    )
    # In `size: L, colour: red` and `10:30`, the colon is part of an item.
    if 2 * sum(":" in match[2] for match in found) > len(found):
        return False
    if all(name[-1].isdigit() for name in names):
        clock = not spaced and all(match[1].isdigit() and match[2][:1].isdigit() for match in found)
        return not clock and 2 * len(found) >= n_lines and (spaced or len(names) == len(found))
    return spaced and len(found) == n_lines and 2 * len(names) > n_lines


def _numbers_the_lines(found: list[re.Match[str]]) -> bool:
    """`1 bread, milk` above `2 bread, jam`; but in `1 loaf, 6 eggs` the numbers are quantities."""
    steps = {int(below[1]) - int(above[1]) for above, below in pairwise(found[:3])}
    if steps not in ({1}, {10}, {100}) or not any("," in match[2] for match in found):
        return False
    return not any(re.search(r", *\d+ +\w|\d,\d", match[2]) for match in found[:20])
