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
from fim_magics.magic.arguments import as_typed, keywords_of, source_of, take_files_to_save
from fim_magics.magic.parser import parse_line
from fim_magics.options.command_line import quoted
from fim_magics.options.declarations import Options
from fim_magics.options.flags import FLAGS, help_text

_USAGE = """\
Find frequent itemsets and association rules.

  fim-magics orders.csv -s 1% --save report.html

Name a file, several files or a glob. A flag marked … repeats.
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
        print(printable(_run(sys.argv[1:] if arguments is None else arguments)), flush=True)
    except MiningError as error:
        print(f"fim-magics: {error}", file=sys.stderr)
        return _FAILED
    except KeyboardInterrupt:
        print("fim-magics: stopped.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python would flush the rest again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _run(arguments: Sequence[str]) -> str:
    if list(arguments) == ["--version"]:
        return f"fim-magics {version('fim-magics')}"
    line = parse_line(" ".join(map(_as_word, arguments)))
    if line.switches.pop("help", False):
        return help_text(_USAGE, FLAGS.keys() - {"hash", "output", "static"})
    if "output" in line.values:
        raise MiningError("--output names a notebook's variable. To write a file, use --save FILE.")
    if not line.sources:
        raise MiningError("Name a file, as in: fim-magics orders.csv. --help lists the options.")
    line.switches.pop("static", None)
    typed, files = replace(as_typed(line), for_shell=True), take_files_to_save(line, {})
    source, options = source_of(line, "", {}), Options().updated(keywords_of(line, {}))
    result = run_job(source, replace(options, line=typed))
    for path in files:
        result.save(path)
    return "\n".join([str(result), *(f"Saved {path}." for path in files)])


def _as_word(argument: str) -> str:
    """The shell has split the line already, so `$`, `#` and quotes are plain text by now."""
    if flag := re.fullmatch(r"(--?[a-zA-Z][\w.%-]*)(?:(=)(.*))?", argument, re.S):
        return f"{flag[1]}={quoted(flag[3])}" if flag[2] else flag[1]
    return quoted(argument)
