"""Which notation some typed baskets have. It must explain every line, and make items recur."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from fim_magics.errors import MiningError, brief
from fim_magics.guess.dialect import likeliest_separator
from fim_magics.guess.doubts import Doubt
from fim_magics.guess.headings import is_known
from fim_magics.guess.markup import FITS, has_brackets
from fim_magics.guess.sample import numbered
from fim_magics.options.reading import Reading
from fim_magics.reading.formats import markup
from fim_magics.reading.formats.markup import MARKUPS, Lines
from fim_magics.reading.formats.typed import LABELS
from fim_magics.reading.items import CELL_BORDER, WIDE_SEPARATORS, given_separator, split_items

LINES_JUDGED = 200
_MOST_TITLE_LINES = 3
_WORD = re.compile(rf"[^\s,;|{{}}\[\]{WIDE_SEPARATORS}{CELL_BORDER}]+")


class Notation(NamedTuple):
    """Some names of `--notation`, the lines above the baskets, and the lines without markup."""

    names: tuple[str, ...]
    skip: int
    lines: Lines

    @property
    def is_typed(self) -> bool:
        return any(name == "brackets" or name in LABELS for name in self.names)


class _Judge(NamedTuple):
    """Scores notations. In a cell, one may be taken even if items recur no more often."""

    name: str
    reading: Reading
    is_cell: bool
    is_short: bool

    def n_items(self, lines: Sequence[str]) -> int:
        """How many distinct items the lines hold. The fewer, the more they recur."""
        given = self.reading.sep
        sep = likeliest_separator(lines) if given is None else given_separator(given)
        items: set[str] = set()
        for line in lines:
            with suppress(MiningError):
                items.update(map(str.strip, split_items(line.replace(CELL_BORDER, sep), sep)))
        return len(items)

    def gain(self, before: Sequence[str], after: Sequence[str]) -> int:
        return self.n_items(before) - self.n_items(after)

    def doubt(self, cause: str, found: Notation, without: Sequence[str]) -> Doubt:
        comments = ["comments"]
        taken = {"notation": [*comments, *found.names], "skip": found.skip or None}
        taken = {name: value for name, value in taken.items() if value}
        return Doubt(
            self.name, cause, [taken, {"notation": [*comments, *without]}], always_ask=True
        )


def notation_of(
    lines: Lines, reading: Reading, name: str, *, is_cell: bool, is_short: bool, may_be_typed: bool
) -> Notation:
    """`lines` are the first of a text, with comments blanked. `is_short` if they are all."""
    judge, names, skip = _Judge(name, reading, is_cell, is_short), list[str](), 0
    for own, take_off in MARKUPS.items():
        if not (filled := _filled(lines)):
            break
        if own == "bullets" and (titles := _titles(filled, markup.BULLET.match)) is not None:
            found = Notation((*names, own), titles, take_off(lines))
            below = filled[titles:]
            if not (is_cell or judge.gain(below, _filled(take_off(below))) > 0 or _is_more(found)):
                raise judge.doubt("each line starts with what may be a bullet", found, names)
            names, skip, lines = list(found.names), titles, found.lines
        elif FITS[own](filled) if own in FITS else _is_no_part_of_names(own, filled[skip:], judge):
            names.append(own)
            lines = take_off(lines)
    found = Notation(tuple(names), skip, lines)
    return (may_be_typed and (_bracketed(found) or _labelled(found, judge))) or found


def _filled(lines: Lines) -> Lines:
    return [line for line in lines if line.strip()]


def _is_more(found: Notation) -> bool:
    """Whether labels or brackets follow the bullets, so that the items gain from neither alone."""
    lines = _filled(found.lines)[found.skip :]
    patterns = (LABELS[name].fullmatch for name in ("colons", "arrows", "equals", "numbering"))
    return any(all(map(fits, lines)) for fits in patterns) or has_brackets("\n".join(lines))


def _titles(lines: Lines, fits: Callable[[str], object]) -> int | None:
    """How many lines stand above the first that fits; None unless all the rest fit too."""
    first = next((at for at, line in enumerate(lines[: _MOST_TITLE_LINES + 1]) if fits(line)), None)
    if first is None or len(lines) < 2 * first or not all(map(fits, lines[first:])):
        return None
    return first if _are_titles(lines[:first], lines[first:]) else None


def _are_titles(above: Lines, below: Lines) -> bool:
    """A line that is mostly made of the baskets' own words is one of them."""
    items = {word for line in below for word in _WORD.findall(line)}
    return not any(
        2 * sum(word in items for word in words) > len(words) for words in map(_WORD.findall, above)
    )


def _is_no_part_of_names(name: str, lines: Lines, judge: _Judge) -> bool:
    """Names hold full stops and underscores too, as `Acme Inc.` and `__init__` do."""
    if name == "stops":
        fits = len(lines) > 1 and all(re.search(r"[^\W\d]\d*\.\s*$", line[-20:]) for line in lines)
    elif name == "emphasis":
        fits = all(map(markup.EMPHASIS.search, lines))
    elif name == "underscores":
        words = (word for line in lines for word in re.split(r"\s*[,;|\t]\s*", line.strip()))
        fits = all(map(markup.UNDERSCORES.fullmatch, words))
    else:
        return False
    if not fits:
        return False
    gain, bare = judge.gain(lines, MARKUPS[name](lines)), MARKUPS[name](lines)
    hides_syntax = name == "emphasis" and _is_more(Notation((), 0, bare))
    return gain > 0 or hides_syntax or (judge.is_cell and gain == 0)


def _bracketed(found: Notation) -> Notation | None:
    lines = _filled(found.lines)[found.skip :]
    first = next((at for at, line in enumerate(lines) if re.search(r"[\[{(]", line)), 0)
    below_heading = lines[first:] if first == 1 and lines[1].lstrip()[0] == "[" else lines
    if not (has_brackets("\n".join(lines)) or has_brackets("\n".join(below_heading))):
        return None
    is_assigned = first and lines[first - 1].rstrip(" \\").endswith(("=", "<-"))
    titles = first if not is_assigned and _are_titles(lines[:first], lines[first:]) else 0
    return Notation((*found.names, "brackets"), found.skip + titles, found.lines)


def _labelled(found: Notation, judge: _Judge) -> Notation | None:
    """The lines may be numbered, and have a label too."""
    lines, names, skip = _filled(found.lines)[found.skip :], list[str](), found.skip
    for name, pattern in LABELS.items():
        matches = [pattern.fullmatch(line) for line in lines]
        first = _first_label(matches, lines)
        labelled = [match for match in matches[first:] if match]
        if 2 * len(labelled) <= len(lines) - first or not _are_labels(name, labelled, judge):
            continue
        names.append(name)
        with_it = Notation((*found.names, *names), skip + first, found.lines)
        if stray := next((line for line in lines[first:] if not pattern.fullmatch(line)), None):
            cause = f"most lines start with a label, but {brief(stray)} does not"
            raise judge.doubt(cause, with_it, found.names)
        if name == "ids" and not labelled[0][1][-1].isdigit():
            raise judge.doubt("each line starts with a letter of its own", with_it, found.names)
        if name != "numbering":
            return with_it
        lines, skip = [match[3] for match in labelled], skip + first
    return Notation((*found.names, *names), skip, found.lines) if names else None


def _first_label(matches: Sequence[re.Match[str] | None], lines: Lines) -> int:
    """A heading may have the mark too, as `TID: Items` has, but is unlike the labels below it."""
    stems = [match and (numbered(match[1]) or (None,))[0] for match in matches]
    stem = Counter(stems).most_common(1)[0][0] if stems else None
    for at, match in enumerate(matches[: _MOST_TITLE_LINES + 1]):
        if match and stems[at] == stem and (stem is not None or not is_known(lines[at])):
            return at if _are_titles(lines[:at], lines[at:]) else 0
    return 0


def _are_labels(name: str, matches: Sequence[re.Match[str]], judge: _Judge) -> bool:
    labels, rests = [match[1].strip() for match in matches], [match[3] for match in matches]
    stems = {(numbered(label) or (None,))[0] for label in labels}
    is_numbered, is_distinct = (
        len(stems) == 1 and None not in stems,
        len(set(labels)) == len(labels),
    )
    if name == "numbering":  # letters must start at the start, or `E. coli` would lose its E
        return is_distinct and (is_numbered or labels[0] in "aAiI")
    mark = matches[0][2].strip() or matches[0][2]
    if name in ("tabs", "ids"):
        is_cut_apart = any(re.search(r'[\t\x1f]|^".*"".*"$', rest.strip()) for rest in rests)
        is_listed = likeliest_separator(rests) != " " or (name == "tabs" and is_numbered)
        if is_cut_apart or not (is_listed and is_distinct and len(labels) > 1):
            return False
        if name == "tabs" and not judge.is_short:
            return False  # a long table can be streamed
    elif 2 * sum(mark in rest for rest in rests) > len(rests):
        return False  # as in `size=L, hue=red`
    if name == "ids":
        # Items may start with a number too, as in `1 loaf, 6 eggs`.
        stem = re.escape(next(iter(stems)) or "")
        alike = re.compile(rf"[,;|]\s*{stem}[ _#.-]{{0,2}}\d+\s+\w", re.I)
        is_lettered = all(len(label) == 1 and label.isalpha() for label in labels)
        if not (is_numbered or is_lettered) or any(map(alike.search, rests)):
            return False
    is_spaced = all(
        m[2][-1].isspace() or not m[3][:1].strip() or not mark.isascii() for m in matches
    )
    if is_numbered and name != "ids":
        is_clock = not is_spaced and all(m[1].isdigit() and m[3][:1].isdigit() for m in matches)
        is_a_line_an_item = name == "tabs" and not any(re.search(r"\S[\s,;|]+\S", r) for r in rests)
        return not (is_clock or is_a_line_an_item) and (is_spaced or is_distinct)
    if not (is_distinct and is_spaced):
        return False
    is_basket_word = is_numbered and is_known(labels[0])
    gain = judge.gain([match[0] for match in matches], rests)
    nothing_recurs = judge.n_items(rests) == sum(judge.n_items([rest]) for rest in rests)
    is_plain_syntax = judge.is_cell and name in ("colons", "arrows") and nothing_recurs
    return gain > 0 or is_basket_word or is_plain_syntax
