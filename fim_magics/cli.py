"""The command `fim-magics`: the magic's line, for a shell or a scheduled run."""

import gc
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

from fim_magics.api import run_job
from fim_magics.console import printable
from fim_magics.errors import MiningError
from fim_magics.magic.arguments import as_typed, keywords_of, saved, source_of, take_files_to_save
from fim_magics.magic.parser import Line, parse_line
from fim_magics.options.command_line import quoted
from fim_magics.options.declarations import Options
from fim_magics.options.flags import FLAGS, help_text
from fim_magics.results.replacing import reason_of
from fim_magics.warm_up import warm_up

_USAGE = """\
Find frequent itemsets and association rules.

  fim-magics orders.csv -s 1% --save report.html

Name a file, several files, a glob, or - for standard input. Only names follow --.
A flag marked … repeats. --warm-up, alone, compiles everything ahead of its first use.
"""
_FAILED, _INTERRUPTED = 1, 130


def command() -> int:
    """`main` in a process of its own, most of whose objects are libraries that live to its end."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()  # spares them a last search for cycles
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _print(_run(list(sys.argv[1:] if arguments is None else arguments)))
    except MiningError as error:
        print(f"fim-magics: {error}", file=sys.stderr)
        return _FAILED
    except KeyboardInterrupt:
        print("fim-magics: stopped.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _print(text: str) -> None:
    try:
        print(printable(text), flush=True)
    except OSError as error:
        # Python would flush the rest again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # which is the usual end of `| head`
            raise MiningError(f"Cannot write to standard output: {reason_of(error)}.") from None


def _run(arguments: list[str]) -> str:
    if arguments == ["--version"]:
        return f"fim-magics {version('fim-magics')}"
    if arguments == ["--warm-up"]:
        return f"{warm_up(everything=True)} kernels are compiled."
    end = arguments.index("--") if "--" in arguments else len(arguments)
    line = parse_line(" ".join(map(_as_word, arguments[:end])))
    names = parse_line(" ".join(map(quoted, arguments[end + 1 :])))
    line.sources += names.sources
    line.follows |= names.follows
    if line.switches.pop("help", False):
        return help_text(_USAGE, FLAGS.keys() - {"hash", "output", "static"})
    if "output" in line.values:
        raise MiningError("--output names a notebook's variable. To write a file, use --save FILE.")
    if not line.sources:
        raise MiningError("Name a file, as in: fim-magics orders.csv. --help lists the options.")
    line.switches.pop("static", None)
    typed, files = replace(as_typed(line), for_shell=True), take_files_to_save(line, {})
    source, options = _source(line), Options().updated(keywords_of(line, {}))
    result = run_job(source, replace(options, line=typed))
    messages = [saved(result, path) for path in files]
    return "\n".join([str(result), *messages])


def _source(line: Line) -> object:
    if all(word.text != "-" for word in line.sources):
        return source_of(line, "", {})
    if len(line.sources) > 1:
        raise MiningError("Standard input (-) cannot be mined together with files. Name one.")
    if sys.stdin is None:
        raise MiningError("Standard input (-) is closed. Pipe the data in, or name a file.")
    return sys.stdin.buffer


def _as_word(argument: str) -> str:
    """The shell has split the line already, so `$`, `#` and quotes are plain text by now."""
    if flag := re.fullmatch(r"(--?[a-zA-Z][\w.%-]*)(?:(=)(.*))?", argument, re.S):
        return f"{flag[1]}={quoted(flag[3])}" if flag[2] else flag[1]
    return quoted(argument)
