"""Baskets as people type them. The wrapping comes off, then any labels, and the rest is split."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from fim_magics.errors import MiningError, brief, counted
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import as_list
from fim_magics.reading.blocks import Ready
from fim_magics.reading.files import File
from fim_magics.reading.formats.brackets import Written, bracketed_baskets, has_brackets
from fim_magics.reading.formats.delimited import open_delimited
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.formats.python import keyed_chunk
from fim_magics.reading.formats.wrapping import unwrapped, without_comments
from fim_magics.reading.infer.column_roles import is_heading
from fim_magics.reading.infer.evidence import numbers_the_rows, stem_of
from fim_magics.reading.infer.preview import PREVIEW_ROWS
from fim_magics.reading.items import (
    CELL_BORDER,
    WIDE_SEPARATORS,
    UnclosedQuoteError,
    given_separator,
    likeliest_separator,
    separator_name,
    split_items,
)
from fim_magics.reading.receipts import hold_quantities, without_quantities
from fim_magics.reading.tables import needs_table
from fim_magics.runtime.run import Run

_HEAD_LINES = 200
_HEAD = 20_000
_MOST_TITLE_LINES = 3
_COLON = "\\s?(?::(?![:/])|\N{FULLWIDTH COLON})"
_NAME = r"\s*([^\s,;|:=\"\x1f][^,;|:=\"\t\x1f]{0,39}?)"
# Each way to set a label apart from its basket, the surest first.
_MARKED = [
    re.compile(rf"{_NAME}({mark})(.*)")
    for mark in (_COLON, r"\s*(?:=>|->|→)", r"\s*=", r"\s[-–—]\s", r" *[\t\x1f]")
]
_NUMBERING = re.compile(r"\s*\(?(\d{1,9}|[a-zA-Z]|[ivxIVX]{2,5})([.)]\s+)(.*)")
_SPACED = re.compile(r"\s*((?:[^\W\d]+[ _#.-]{0,2}|#)?\d{1,9})(\s+)([^\s,;|].*)")
_TRAILING_COMMENT = re.compile(r"(?<=\s\s)# [^\"']*$")
_IN_QUOTES = re.compile(r"\s*(?:['\"].*['\"],?\s*)?", re.S)
_WORDS = re.compile(rf"[^\s,;|{WIDE_SEPARATORS}]+")


class CellText(NamedTuple):
    """The body of a cell, as opposed to a path."""

    text: str


def matches(probe: Probe) -> bool:
    head, complete = probe.head
    text = without_comments(head[:_HEAD])
    if len(head) > _HEAD and "\n" in text:
        text = "\n".join(text.split("\n", _HEAD_LINES)[:-1])
    return unwrapped(text)[0] != text or _is_notation(text, probe.options, complete)


def open_notation(probe: Probe) -> Content:
    text, titles = unwrapped(without_comments(probe.whole_text()))
    name, options = probe.file.name, probe.options
    if _is_notation(text[:_HEAD], options, True):
        content = Content(typed_source(name, text, options, probe.run), probe.text)
    else:  # a table, or plain lines
        bare = Probe(
            File(name, content=text.encode()), replace(options, encoding="utf-8"), probe.run
        )
        content = replace(open_delimited(bare), text=probe.text)
    return replace(content, notes=_skipped(titles))


def _is_notation(text: str, options: Options, is_short: bool) -> bool:
    """Whether text has brackets or labels. A long file of plain columns is left to stream."""
    is_columns = "{" not in text and ("\t" in text or not re.search(r"[^\w\s]", text))
    if needs_table(options, "lines") or (not is_short and is_columns):
        return False
    return has_brackets(text) or (not options.header and bool(_labelled(_lines(text)[:200], [])))


def has_typed_marks(text: str) -> bool:
    """Whether text has a comment after a basket, curly quotes, or a comma within round brackets."""
    if re.search(r"(?<![^\s,;|])“[^“”\n]*”(?![^\s,;|])|^[^\"\n]*\([^()\n]*,[^()\n]*\)", text, re.M):
        return True
    return "# " in text and any(map(_TRAILING_COMMENT.search, text.split("\n")))


def typed_source(name: str, text: str, options: Options, run: Run) -> Ready:
    """Baskets from text that is free of comments and of wrapping."""
    if options.header:
        raise MiningError("--header has no meaning for baskets with labels or brackets. Remove it.")
    bracketed, skipped = has_brackets(text), list[str]()
    if bracketed:
        written = bracketed_baskets(text, skipped)
    else:
        written = _labelled(_lines(text), skipped) or _lines(text)
    sep = None if options.sep is None else given_separator(options.sep)
    inferred = likeliest_separator([basket.text for basket in written]) if sep is None else None
    sep = inferred if sep is None else sep
    baskets, keys = [], []
    for basket in written:
        try:
            items = split_items(basket.text, sep or "", escapes=bracketed)
        except UnclosedQuoteError as error:
            raise MiningError(f"Line {basket.line}: {error} Close it, or remove it.") from None
        if items or bracketed or basket.key is not None:
            baskets.append(items)
            keys.append(basket.key or str(len(baskets)))
    is_keyed = any(basket.key for basket in written)
    # `1: milk` above `1: tea` is a row for each item.
    by_key = is_keyed and len(set(keys)) < len(keys) and max(map(len, baskets)) == 1
    how = "baskets in brackets" if bracketed else f"one basket a line, {separator_name(sep or '')}"
    chunk = keyed_chunk(baskets, keys if is_keyed else None, run)
    if hold_quantities(as_list(chunk.words[:PREVIEW_ROWS])):
        chunk = without_quantities(chunk)
    # Quotes say where each item ends, so the separator then needs no check.
    is_quoted = bracketed and all(_IN_QUOTES.fullmatch(basket.text) for basket in written)
    how, in_doubt = "a line per item" if by_key else how, None if is_quoted else inferred
    return Ready(name, how, chunk, by_key, _skipped(skipped), in_doubt)


def _skipped(lines: list[str]) -> tuple[str, ...]:
    if not lines:
        return ()
    first = " ".join(lines[0].replace(CELL_BORDER, " ").split())
    return (f"Skipped {counted(len(lines), 'line')} outside the baskets: {brief(first)}.",)


def _lines(text: str) -> list[Written]:
    return [
        Written(_TRAILING_COMMENT.sub("", line) if "# " in line else line, None, number)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]


def _labelled(lines: list[Written], skipped: list[str]) -> list[Written] | None:
    """The lines with their labels set apart; None if they have none.

    A line with no label is a heading or a remark, unless it shares an item with the baskets.
    """
    for pattern in (_NUMBERING, *_MARKED, _SPACED):
        found = _labels(pattern, [pattern.fullmatch(line.text) for line in lines])
        if not found:
            continue
        items = {word for match in found if match for word in _WORDS.findall(match[3])}
        places = [at for at, match in enumerate(found) if match]
        baskets = []
        for at, (match, line) in enumerate(zip(found, lines, strict=True)):
            words = _WORDS.findall(line.text) if not match else []
            if match:
                baskets.append(Written(match[3], match[1].strip(), line.line))
            elif 2 * sum(word in items for word in words) > len(words) or (
                places[0] < at < places[-1] and not pattern.fullmatch(line.text)
            ):
                baskets.append(line)
            else:
                skipped.append(line.text)
        return (_labelled(baskets, skipped) if pattern is _NUMBERING else None) or baskets
    return None


def _labels(
    pattern: re.Pattern[str], found: list[re.Match[str] | None]
) -> list[re.Match[str] | None] | None:
    """Those matches whose first words are labels; None if they are items."""
    stems = Counter(stem_of(match[1].strip()) for match in found if match)
    if not stems:
        return None
    stem, n_numbered = stems.most_common(1)[0]
    is_numbered = stem is not None and 2 * n_numbered > stems.total() - 1
    if is_numbered and pattern is not _NUMBERING:
        found = [m if m and stem_of(m[1].strip()) == stem else None for m in found]
    elif found[0] and len(found) > 2 and is_heading([found[0][1], *found[0][3].split()]):
        found = [None, *found[1:]]
    matches = [match for match in found if match]
    first = next(at for at, match in enumerate(found) if match) if matches else len(found)
    if first > _MOST_TITLE_LINES or 2 * len(matches) < max(len(found) - first, first + 1):
        return None
    if pattern is _NUMBERING:
        # Letters must start at the start, or `E. coli` would lose its E.
        is_sure = matches[0][1].isdecimal() or matches[0][1] in "aAiI"
        is_sure &= len(matches) >= len(found) - first - 1
    elif pattern is _MARKED[-1] and not is_numbered:
        is_sure = len(matches) == len(found) - first and _name_lists(matches)
    elif pattern is _SPACED or pattern is _MARKED[-1]:
        is_sure = is_numbered and _count_up(matches, len(found) - first)
    elif is_numbered:
        is_sure = _are_marked_numbers(matches)
    else:
        is_sure = len(matches) == len(found) - first and _are_marked_names(matches)
    return found if is_sure else None


def _count_up(matches: list[re.Match[str]], n_lines: int) -> bool:
    """With no mark after them, labels must number the lines, and look like no item.

    `1 bread, milk` above `2 jam` has labels, but `1 loaf, 6 eggs` above `2 pears` has quantities.
    """
    labels, rests = [match[1].strip() for match in matches], [match[3] for match in matches]
    is_table = any(re.search('[\t\x1f]|^".*"".*"$', rest.strip()) for rest in rests)
    if len(matches) < max(n_lines - 2, 2) or is_table:
        return False
    if not numbers_the_rows(labels):
        return False
    stem = stem_of(labels[0])
    if stem:
        alike = re.compile(rf"(?<!\w){re.escape(stem)}[ _#.-]{{0,2}}\d", re.I)
        return not any(map(alike.search, rests))
    if all(re.fullmatch(r"[\d\s]*", rest) for rest in rests):  # a file of numbers has no labels
        return matches[0][2][-1] in "\t\x1f" and any(" " in rest.strip() for rest in rests)
    return not any(re.search(r", *\d+ +\w", rest) for rest in rests[:20])


def _name_lists(matches: list[re.Match[str]]) -> bool:
    """`ann<tab>a, b` has a label, if each name is met once and the lists' parts recombine."""
    names, rests = {match[1] for match in matches}, [match[3] for match in matches]
    if len(names) < max(len(matches), 3) or re.search('[\t\x1f"]', "".join(rests)):
        return False
    parts = Counter(part.strip() for rest in set(rests) for part in rest.split(","))
    n_lists = sum("," in rest for rest in rests)
    return 2 * n_lists > len(rests) and names.isdisjoint(parts) and max(parts.values()) > 1


def _are_marked_numbers(matches: list[re.Match[str]]) -> bool:
    """`T1: a` has a label, but `10:30` and `x1=a, x2=b` are items."""
    is_spaced = all(match[2][-1].isspace() or match[3][:1] in " \t" for match in matches)
    is_clock = not is_spaced and all(m[1].isdigit() and m[3][:1].isdigit() for m in matches)
    is_distinct = len({match[1] for match in matches}) == len(matches)
    return not is_clock and not _mark_recurs(matches) and (is_spaced or is_distinct)


def _are_marked_names(matches: list[re.Match[str]]) -> bool:
    """`ann: a, b` has a label, but `size: L, hue: red` and `tea - green` are items."""
    names, mark = {match[1] for match in matches}, matches[0][2].strip()
    is_spaced = all(
        m[2][-1].isspace() or not m[3][:1].strip() or not mark.isascii() for m in matches
    )
    if mark in "-–—":
        rests = " ".join(match[3] for match in matches)
        return len(names) == len(matches) > 2 and matches[0][2] not in rests and "," in rests
    return is_spaced and not _mark_recurs(matches) and 2 * len(names) > len(matches)


def _mark_recurs(matches: list[re.Match[str]]) -> bool:
    mark = matches[0][2].strip() if matches[0][2].strip() in ":=" else matches[0][2]
    return 2 * sum(mark in match[3] for match in matches) > len(matches)
