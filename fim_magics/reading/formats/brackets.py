"""Baskets in brackets: `B1 = {m, c} B2 = {m}`, or a Python list or dict. Nothing is run."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from fim_magics.errors import MiningError, brief
from fim_magics.reading.items import PYTHON_QUOTED, unquoted

_CLOSERS = {"{": "}", "[": "]", "(": ")"}
_DEEPEST = 8
_TOKEN = re.compile(
    rf"(?<![^\s,;:=\[{{(])u?(?:{PYTHON_QUOTED})(?=\s*(?:[,;:\]}})#\"']|\Z)|\s)"
    r"|(?P<comment>(?<!\S)#(?: [^\n]*|$)|(?:^|(?<=[\]})])|(?<=[\]})],))[ \t]*#[^\n]*)"
    r"|(?P<open>(?:\b(?:frozenset|set|list|tuple|c))?\(|[\[{])|(?P<close>[\]})])",
    re.M,
)
# R's arrow, and Python's continued lines.
_ARROW = re.compile(r"^(\s*[\w.]+\s*)<-", re.M)
_CONTINUED = re.compile(r"(?<=[,\[(=\s])\\[ \t]*$", re.M)
# A number in round brackets would pass for a basket among others in brackets.
_NUMBER = re.compile(r"^[ \t]*\((\d{1,9}|[a-z]|[ivx]{2,5})\)[ \t]+(?=[\[{])", re.M)


class Written(NamedTuple):
    """The text of one basket, its key if it has one, and its line."""

    text: str
    key: str | None
    line: int


@dataclass
class _Group:
    """A pair of brackets, and those within it."""

    opener: str
    start: int
    inside: int
    line: int
    end: int = 0
    groups: list["_Group"] = field(default_factory=list)


def bracketed_baskets(text: str) -> list[Written]:
    text = _TOKEN.sub(lambda token: "" if token["comment"] else token[0], text)
    text = _NUMBER.sub(r"\1: ", _CONTINUED.sub("", _ARROW.sub(r"\1=", text)))
    top = _nested(text)
    if len(top.groups) == 1:
        only = top.groups[0]
        inner = text[only.inside : only.end]
        if not inner.strip() and only.opener != "{":
            return []
        named = text[: only.start].strip()
        if only.opener != "{" and not _holds_baskets(text, only) and not named.endswith(":"):
            raise MiningError(
                f"{brief(text[only.start : only.end + 1])} is one flat list of items, not a list "
                'of baskets. Write [["milk", "egg"], ["milk"]], or one basket a line.'
            )
    return _baskets_in(text, top)


def _nested(text: str) -> _Group:
    stack = [_Group("", 0, 0, 1, len(text))]
    line, counted_to = 1, 0
    for token in _TOKEN.finditer(text):
        line, counted_to = line + text.count("\n", counted_to, token.start()), token.start()
        if token["open"]:
            group = _Group(token[0][-1], token.start(), token.end(), line)
            stack[-1].groups.append(group)
            stack.append(group)
            if len(stack) > _DEEPEST:
                raise MiningError(
                    f"The {stack[1].opener} on line {stack[1].line} is never closed, or holds "
                    f"brackets {_DEEPEST} deep. Give each basket as a flat list of items."
                )
        elif token["close"]:
            if token[0] == _CLOSERS.get(stack[-1].opener):
                stack.pop().end = token.start()
            elif len(stack) == 1 and not _ends_numbering(text, token.end()):
                raise MiningError(f"Line {line} has a {token[0]} that closes nothing. Remove it.")
            elif token[0] != ")":
                raise _unclosed(stack[-1])
    if len(stack) > 1:
        raise _unclosed(stack[-1])
    return stack[0]


def _ends_numbering(text: str, end: int) -> bool:
    """Whether the bracket before `end` is that of a `1)` at the start of its line."""
    return bool(re.fullmatch(r"\s*\w+\)", text[text.rfind("\n", 0, end) + 1 : end]))


def _unclosed(group: _Group) -> MiningError:
    return MiningError(
        f"The {group.opener} on line {group.line} is never closed. "
        f"Add {_CLOSERS[group.opener]} where it ends."
    )


def _holds_baskets(text: str, group: _Group) -> bool:
    """Whether the groups within are baskets, and not parts of labels as in `milk (1 l)`."""
    for inner in group.groups:
        before = text[max(group.inside, inner.start - 80) : inner.start].rstrip()
        after = text[inner.end + 1 : min(group.end, inner.end + 80)].lstrip()
        stands_alone = before[-1:] in ",;:=" and after[:1] in ",;"
        if stands_alone or inner.opener == "{" or text[inner.inside] in "\"'[":
            return True
    return False


def _baskets_in(text: str, outer: _Group) -> list[Written]:
    baskets = []
    position = outer.inside
    for group in outer.groups:
        key = _key(text, position, group.start, outer)
        position = group.end + 1
        if not _holds_baskets(text, group):
            baskets.append(_basket(text, group, key))
        elif text[group.start].isalpha() and len(group.groups) == 1:  # set([...])
            baskets.append(_basket(text, group.groups[0], key))
        elif not outer.opener:
            baskets += _baskets_in(text, group)
        else:
            raise MiningError(
                f"The basket on line {group.line} holds brackets of its own: "
                f"{brief(text[group.start : position])}. Give each as a flat list of items."
            )
    if text[position : outer.end].strip(",;. \t\n"):
        raise _stray(text, position, outer.end)
    return baskets


def _basket(text: str, group: _Group, key: str | None) -> Written:
    inner = text[group.inside : group.end]
    if re.match(rf"\s*(?:(?:{PYTHON_QUOTED})\s*:|\w+\s*:\s*[\"'])", inner):
        raise MiningError(
            f"Line {group.line} maps a key to one value: {brief(inner.strip())}. "
            'Map each key to a list of items, as in {"t1": ["milk", "egg"]}.'
        )
    return Written(inner.replace("\n", " "), key, group.line)


def _key(text: str, start: int, end: int, outer: _Group) -> str | None:
    """The name written before a group. Any other text between groups is a mistake."""
    above, _, name = text[start:end].strip(",;&| \t\n\x1f").rpartition("\n")
    if not name:
        return None
    bare = re.sub(r"\s*(?:=>|->|[→=:.)–—-])$", "", name).strip()
    marked = bare != name and name[-1] not in ".)"
    if above.strip(",; \t\n") or not (marked or (not outer.opener and bare[-1:].isdigit())):
        raise _stray(text, start, end)
    name = bare
    return unquoted(name, True) if re.fullmatch(PYTHON_QUOTED, name) else name


def _stray(text: str, start: int, end: int) -> MiningError:
    stray = text[start:end].lstrip(",; \t\n")
    line = text.count("\n", 0, end - len(stray)) + 1
    return MiningError(
        f"Line {line} has {brief(stray.splitlines()[0].strip(',; '))} outside any basket. Put "
        "every basket in its own brackets, or start the line with # to make it a comment."
    )
