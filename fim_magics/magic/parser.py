"""Split the magic's line into sources and flags. It is plain text, the same on every system."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fim_magics.errors import MiningError, brief, did_you_mean
from fim_magics.options.command_line import Variable
from fim_magics.options.declarations import flag_of, known_elsewhere_as
from fim_magics.options.flags import FLAGS, SPELLINGS

_CLOSERS = {'"': '"', "'": "'", "“": "”", "\N{LEFT SINGLE QUOTATION MARK}": "’"}
_OPENERS = "".join(_CLOSERS)
# A quote opens only at the start of a word or after `=`, so `Bob's.csv` needs none.
_BARE = re.compile(rf"(?:(?![{_OPENERS}])(?:[^\s=]|=(?![{_OPENERS}]))*=?)?")
_SPACE = re.compile(r"\s*")
_FLAG = re.compile(r"(-[a-z](?=[\d.$])|(?:--|-(?=[a-zA-Z])|[–—])[^=]*)(=?)(.*)", re.S)


class Word(NamedTuple):
    """One word of the line: its `text` without quotes, and as it was `typed`."""

    text: str
    typed: str

    def as_offered(self) -> str | Variable:
        """The word for a line that is offered back."""
        is_variable = self.typed.startswith("$") and self.typed[1:].isidentifier()
        return Variable(self.typed[1:]) if is_variable else self.text

    def value(self, variables: Mapping[str, object]) -> object:
        """The object that `$name` stands for, or else the text."""
        name = self.typed[1:]
        if not self.typed.startswith("$") or not name[:1].isidentifier():
            return self.text
        if not name.isidentifier():
            raise MiningError(
                f"{brief(self.typed)} is not a plain $variable. Put the value in a variable "
                "first, or quote it if it is text."
            )
        if name not in variables:
            public = [known for known in variables if not known.startswith("_")]
            advice = did_you_mean(name, public) or " Run the cell that makes it."
            raise MiningError(f"There is no variable {brief(name)}.{advice}")
        return variables[name]


@dataclass
class Line:
    """A line, sorted out.

    `follows` has, for each source, the flag before it and all the words since that flag. They
    explain a value that should have been quoted.
    """

    sources: list[Word] = field(default_factory=list)
    values: dict[str, list[Word]] = field(default_factory=dict)
    switches: dict[str, bool] = field(default_factory=dict)
    follows: dict[Word, tuple[str, list[Word]]] = field(default_factory=dict)


def join_continued(line: str, body: str) -> tuple[str, str]:
    """Move the lines that follow a backslash from a cell's body to its first line."""
    while line.rstrip().endswith("\\") and not _ends_in_comment(line):
        more, _, body = body.partition("\n")
        line = f"{line.rstrip()[:-1]} {more}"
    return line, body


def _ends_in_comment(line: str) -> bool:
    try:
        return any(word.typed == "#" for word in _words(line))
    except MiningError:  # a quote that the next line closes
        return False


def parse_line(text: str) -> Line:
    line = Line()
    words = _words(text)
    last_flag, since_flag = "", list[Word]()
    for word in words:
        if word.typed.startswith("#"):
            break
        if flag := _FLAG.fullmatch(word.typed):
            last_flag = _read_flag(flag, words, line)
            since_flag = line.values.get(last_flag, [])[-1:]
        else:
            line.sources.append(word)
            since_flag.append(word)
            line.follows[word] = last_flag, since_flag
    return line


def _read_flag(flag: re.Match[str], words: Iterator[Word], line: Line) -> str:
    """Add one flag and its value to the line, and return its option's name."""
    written, equals, attached = flag.groups()
    spelling = written.replace("_", "-")
    if spelling not in SPELLINGS:
        long_flags = [known for known in SPELLINGS if known.startswith("--")]
        bare = spelling.lstrip("-–—")
        near = did_you_mean("--" + bare, long_flags)
        if known := known_elsewhere_as(bare):
            near = f" Use {flag_of(known)}."
        raise MiningError(f"There is no flag {brief(written)}.{near} --help lists them all.")
    name = SPELLINGS[spelling]
    declared = FLAGS[name]
    if name in line.switches or (name in line.values and not declared.repeats):
        raise MiningError(f"{flag_of(name)} is given twice. Keep one.")
    if not declared.metavar or spelling.startswith("--no-"):
        if equals or attached:
            raise MiningError(f"{spelling} takes no value, but got {brief(attached)}. Remove it.")
        line.switches[name] = not spelling.startswith("--no-")
        return name
    value = next(_words(attached) if equals or attached else words, None)
    if value is None or not (attached or _can_be_value(value)):
        found = f" To mean the text {value.typed}, put it in quotes." if value else ""
        raise MiningError(f"{spelling} needs a value: {flag_of(name)} {declared.metavar}.{found}")
    line.values.setdefault(name, []).append(value)
    return name


def _can_be_value(word: Word) -> bool:
    return word.typed != "#" and word.typed not in SPELLINGS and not word.typed.startswith("--")


def _words(text: str) -> Iterator[Word]:
    """One word at a time, so that a comment is never read."""
    start = _end_of(_SPACE, text, 0)
    while start < len(text):
        end = _end_of(_BARE, text, start)
        word = text[start:end]
        if end < len(text) and text[end] in _CLOSERS and not word.startswith("#"):
            quoted, end = _quoted(text, end)
            word += quoted
        yield Word(word, text[start:end])
        start = _end_of(_SPACE, text, end)


def _quoted(text: str, start: int) -> tuple[str, int]:
    """A quote closes at the end of a word. Doubled, it stands for itself."""
    closer = _CLOSERS[text[start]]
    inside = rf"((?:{closer}{closer}|[^{closer}]|{closer}(?=\S))*+){closer}"
    match = re.compile(inside).match(text, start + 1)
    if match is None:
        raise MiningError(
            f"The quote that opens {brief(text[start:], 40)} is not closed. "
            f"End the value with {closer} and a space."
        )
    return match[1].replace(closer * 2, closer), match.end()


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
