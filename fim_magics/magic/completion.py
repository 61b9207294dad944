"""Tab completion of flags, choices, paths, variables, columns and items."""

import glob
import os
import re
from collections.abc import Mapping, Sized
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from IPython.core import completer

from fim_magics.data.baskets import Baskets
from fim_magics.errors import MiningError
from fim_magics.guess.asking import until_clear
from fim_magics.guess.opening import Files, open_dataset, probed, table_of
from fim_magics.magic.arguments import keywords_of, source_of
from fim_magics.magic.input_transformer import LINE_MAGIC
from fim_magics.magic.parser import parse_line
from fim_magics.options.command_line import quoted
from fim_magics.options.declarations import Options, Stage, names_in
from fim_magics.options.flags import FLAGS, SPELLINGS
from fim_magics.reading.dates import PERIODS
from fim_magics.reading.formats.excel import sheet_names
from fim_magics.reading.formats.typed import CellText
from fim_magics.reading.stream import Passes
from fim_magics.rules.measures import MEASURES
from fim_magics.runtime.run import Run
from fim_magics.transform.recipe import labelling

_MAGIC_LINE = rf"\s*%%mine\s|{LINE_MAGIC}"
# The word under the cursor, which an open quote may have begun, and the flag before it.
_LAST_WORD = re.compile(r"""(?:\s(?P<flag>-[\w-]+)(?:\s+|=)|\s)(?P<word>["'][^"'\s][^"']*|\S*)$""")
_MOST_NAMES, _MOST_KNOWN = 200, 8
# The names in the last few files. A workbook takes seconds to read, and a late reply is dropped.
_KNOWN: dict[tuple[object, ...], list[str]] = {}


def add_completion(shell: Any) -> None:
    if not hasattr(completer, "context_matcher"):  # before IPython 8.6
        shell.set_hook("complete_command", _complete_symbol, re_key=_MAGIC_LINE)
        return

    # Unlike the hook, a matcher can silence Python's own names, and put quotes round a word.
    def match_mine(context: Any) -> dict[str, Any]:
        above = context.full_text.split("\n")[: context.cursor_line]
        before = "\n".join([*above, context.text_until_cursor])
        line = before.replace("\\\n", " ").rpartition("\n")[2]
        word, matches = _matches(line, context.full_text[len(before) :], shell)
        return {
            "completions": [completer.SimpleCompletion(m, type="param") for m in matches],
            "matched_fragment": word,
            "suppress": True,
            "ordered": True,
        }

    shell.Completer.custom_matchers.append(completer.context_matcher(priority=100)(match_mine))


def _complete_symbol(shell: Any, event: Any) -> list[str]:
    """The hook replaces only `event.symbol`, the end of the word, so each match is cut to that."""
    line = event.text_until_cursor
    word, matches = _matches(line, event.line[len(line) :], shell)
    kept = word[: len(word) - len(event.symbol)]
    return [match[len(kept) :] for match in matches if match.startswith(kept)]


def _matches(line: str, rest: str, shell: Any) -> tuple[str, list[str]]:
    """The last word of the line up to the cursor, and what it could become, ready to type."""
    magic = re.match(_MAGIC_LINE, line)
    last = _LAST_WORD.search(line) if magic else None
    if magic is None or last is None:
        return "", []
    start, option = last["word"].lstrip("\"'"), SPELLINGS.get(last["flag"], "")
    variables = shell.user_ns
    metavar = FLAGS[option].metavar if option else ""
    if start.startswith("$"):
        public = (n for n in variables if n not in shell.user_ns_hidden and not n.startswith("_"))
        matches = _starting(start, sorted(f"${name}" for name in public))
    elif last["word"].startswith("-"):
        matches = _starting(start, _long_flags(negated=start.startswith("--no")))
    elif metavar in ("COLUMN", "TEST", "ITEM") or option == "sheet":
        after, _, below = rest.replace("\\\n", " ").partition("\n")
        others = f"{line[magic.end() : last.start()]} {after.partition(' ')[2]}"
        kind = "sheets" if option == "sheet" else "items" if metavar == "ITEM" else "columns"
        names = _names_in_data(others, below if "%%" in magic[0] else "", kind, variables)
        head, colon, tail = start.rpartition(":")
        if colon and option in ("by", "columns") and head in names:  # a period, or a range's end
            ends = [*PERIODS] if option == "by" else names[names.index(head) + 1 :]
            matches = [quoted(f"{head}:{end}") for end in _holding(tail, ends)]
        else:
            matches = list(map(quoted, _holding(start, names)))
    elif metavar in ("", "SOURCE"):
        matches = _paths(start)
    elif FLAGS[option].names_measures:
        matches = _starting(start, [f"{name.replace(' ', '_')}=" for name in MEASURES])
    else:
        matches = _starting(start, list(FLAGS[option].choices))
    matches = _insertable(last["word"], matches, line[: last.start("word")] + rest)
    # IPython turns to Python's names unless there is some match, so the word matches itself.
    return last["word"], matches or [last["word"]]


def _insertable(word: str, matches: list[str], around: str) -> list[str]:
    """JupyterLab also offers the cell's own words, and then replaces just the last part of ours.

    A match that does not go on from what was typed would be garbled by that.
    """
    tail = re.split(r"\W", word)[-1]
    head = word.removesuffix(tail)
    has_rival = head.strip("\"'") and tail and re.search(rf"\b{tail}", around)
    return [match for match in matches if match.startswith(head) or not has_rival]


def _starting(start: str, candidates: list[str]) -> list[str]:
    return [candidate for candidate in candidates if candidate.startswith(start)]


def _holding(text: str, names: list[str]) -> list[str]:
    """The names that start with the text, in any letter case; or else those that hold it."""
    text = text.casefold()
    holding = [name for name in names if text in name.casefold() and name.isprintable()]
    return ([name for name in holding if name.casefold().startswith(text)] or holding)[:_MOST_NAMES]


def _long_flags(negated: bool) -> list[str]:
    long = (flag for flag in SPELLINGS if flag.startswith("--"))
    return [flag for flag in long if negated or not flag.startswith("--no-")]


def _paths(start: str) -> list[str]:
    """A folder's quote stays open, for the rest of the path."""
    expanded, matches = os.path.expanduser(start), []
    for path in sorted(glob.glob(glob.escape(expanded) + "*")):
        typed = start + path[len(expanded) :] + ("/" if os.path.isdir(path) else "")
        if " " in typed:
            typed = quoted(typed)[:-1] if typed.endswith("/") else quoted(typed)
        matches.append(typed)
    return matches


def _names_in_data(line: str, body: str, kind: str, variables: Mapping[str, object]) -> list[str]:
    """The sheets, columns or commonest items of the source; none if it cannot be read yet."""
    # A look would use up an iterator.
    variables = {name: v for name, v in variables.items() if not hasattr(v, "__next__")}
    with suppress(MiningError):
        parsed = parse_line(line)
        wanted = names_in(Stage.READ | Stage.LABEL)
        parsed.values = {name: words for name, words in parsed.values.items() if name in wanted}
        parsed.switches = {name: on for name, on in parsed.switches.items() if name in wanted}
        source = source_of(parsed, body, variables)
        options = Options().updated(keywords_of(parsed, variables))
        is_at_hand = isinstance(source, Sized | os.PathLike | CellText)
        if not is_at_hand or hasattr(source, "__dask_graph__"):
            return []
        if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
            return _names(source, options, kind)
        stat = os.stat(source)
        key = os.path.abspath(source), stat.st_mtime_ns, stat.st_size, repr(options.given()), kind
        if key not in _KNOWN:
            if len(_KNOWN) >= _MOST_KNOWN:
                del _KNOWN[next(iter(_KNOWN))]
            _KNOWN[key] = _names(source, options, kind)
        return _KNOWN[key]
    return []


# A look at the data reads about 8 MB of text within this. A large file of a format that can only
# be read whole is refused, rather than keep the user waiting.
_MEMORY = 1 << 28


def _names(source: Any, options: Options, kind: str) -> list[str]:
    if kind == "items":
        baskets = _first_baskets(source, options)
        return list(baskets.labels.texts[np.argsort(-baskets.item_counts, kind="stable")])
    return _column_names(source, options) if kind == "columns" else _sheet_names(source, options)


def _sheet_names(source: Any, options: Options) -> list[str]:
    with Run(options := replace(options, memory=_MEMORY)) as run:
        files = probed(source, options, run)
        return sheet_names(files.probes[0]) if isinstance(files, Files) else []


def _column_names(source: Any, options: Options) -> list[str]:
    with Run(options := replace(options, memory=_MEMORY)) as run:
        table = table_of(probed(source, options, run), options)
    return [column.name for column in table.preview.columns] if table else []


def _first_baskets(source: object, options: Options) -> Baskets:
    if isinstance(source, Baskets):
        return source
    options = replace(options, memory=_MEMORY)

    def read(source: object, options: Options) -> Baskets:
        dataset = open_dataset(source, options, run)
        return labelling(dataset, options, run)(*Passes(dataset).loaded(run, most_batches=1))[0]

    with Run(options) as run:
        return until_clear(source, options, run, read)
