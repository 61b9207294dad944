"""Turn a line's words into the source and the keywords of `mine`, or explain the slip."""

import os
import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from fim_magics.errors import MiningError, brief
from fim_magics.magic.parser import Line, Word
from fim_magics.options.command_line import CommandLine, quoted
from fim_magics.options.declarations import flag_of
from fim_magics.options.flags import FLAGS
from fim_magics.options.parsers import several
from fim_magics.reading.formats.typed import CellText
from fim_magics.results.formats import WRITTEN, format_of
from fim_magics.results.result import Result


def as_typed(line: Line) -> CommandLine:
    """The line, to be offered back with changes."""
    flags = {name: [word.as_offered() for word in words] for name, words in line.values.items()}
    return CommandLine(tuple(word.as_offered() for word in line.sources), flags | line.switches)


def take_files_to_save(line: Line, variables: Mapping[str, object]) -> list[str]:
    """Take `--save` off the line. Its names are checked now, before any slow work."""
    paths = [word.value(variables) for word in line.values.pop("save", [])]
    for path in paths:
        format_of(path, WRITTEN)
    return list(map(str, paths))


def saved(result: Result, path: str) -> str:
    """Write a file of `--save`, and say so."""
    was_there = os.path.exists(os.path.expanduser(path))
    result.save(path)
    return f"{'Replaced' if was_there else 'Saved'} {path}."


def keywords_of(line: Line, variables: Mapping[str, object]) -> dict[str, Any]:
    keywords: dict[str, Any] = dict(line.switches)
    for name, words in line.values.items():
        values = [word.value(variables) for word in words]
        # A generator would be spent by the first look at it.
        values = [tuple(v) if hasattr(v, "__next__") else v for v in values]  # type: ignore[arg-type]
        keywords[name] = values[0] if len(values) == 1 else _merged(values)
    return keywords


def _merged(values: list[object]) -> list[object]:
    """The values of a repeated flag, where a variable may hold several."""
    groups = (v.items() if isinstance(v, Mapping) else several(v, "") for v in values)
    return [value for group in groups for value in group]


def source_of(line: Line, body: str, variables: Mapping[str, object]) -> object:
    has_body = any(row.strip() and not row.lstrip().startswith("#") for row in body.splitlines())
    if not line.sources:
        if body.strip():
            return CellText(body)
        raise MiningError(
            "There are no baskets to mine. Name a file (%mine orders.csv) or a variable "
            "(%mine $orders), or type a basket a line under %%mine."
        )
    for word in line.sources:
        _refuse_stray(word, line, variables, is_alone=len(line.sources) == 1 and not has_body)
    if has_body:
        raise MiningError(
            f"Both {brief(line.sources[0].text)} and the cell's body give baskets. Remove one."
        )
    sources = [word.value(variables) for word in line.sources]
    if len(sources) == 1:
        return sources[0]
    paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    if len(paths) < len(sources):
        typed = " ".join(word.typed for word in line.sources)
        raise MiningError(f"Only files can be mined together, not {brief(typed)}. Name one source.")
    return paths


def _names_data(word: Word) -> bool:
    return word.typed.startswith("$") or os.path.exists(os.path.expanduser(word.text))


def _refuse_stray(word: Word, line: Line, variables: Mapping[str, object], is_alone: bool) -> None:
    """Explain a word that names no file, where it is a known slip."""
    if _names_data(word):
        return
    missing = f"There is no file {brief(word.text)}."
    name, equals, value = word.typed.partition("=")
    joined = " ".join(source.text for source in line.sources)
    flag, since_flag = line.follows[word]
    if equals and name in FLAGS:
        raise MiningError(f"{missing} For the option, write {flag_of(name)} {value}.")
    if os.path.exists(os.path.expanduser(joined)):
        raise MiningError(f"{missing} Quote a name that holds spaces: {quoted(joined)}.")
    if flag == "where" and not is_alone:
        test = " ".join(w.text for w in takewhile(lambda w: not _names_data(w), since_flag))
        if re.search("[=<>≠≤≥]", test) and not re.search(r"\.[a-zA-Z]", word.text):
            raise MiningError(f"A test that holds spaces needs quotes: --where {quoted(test)}")
    if flag and not is_alone and not re.search(r"[*/\\]|\.[a-zA-Z]", word.text):
        advice = (
            "takes one value: quote one that holds spaces"
            if FLAGS[flag].metavar
            else "takes no value"
        )
        more = ", and repeat the flag for more" if FLAGS[flag].repeats else ""
        raise MiningError(f"{brief(word.text)} is left over. {flag_of(flag)} {advice}{more}.")
    if word.text.strip("{}") in variables:
        raise MiningError(f"{missing} For the variable, write ${word.text.strip('{}')}.")
