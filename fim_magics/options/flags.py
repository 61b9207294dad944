"""The magic's flags: every option's, and a few of its own."""

import textwrap
from collections.abc import Container

from fim_magics.algorithms.registry import CHOICES, algorithms_taking
from fim_magics.options import parsers
from fim_magics.options.declarations import DECLARATIONS, DEFAULTS, Declaration, Stage, flag_of

FLAGS = DECLARATIONS | {
    "output": Declaration(
        Stage.REPORT, "NAME", parsers.text, "Also store the result in this variable.", short="-o"
    ),
    "save": Declaration(
        Stage.REPORT,
        "FILE",
        parsers.text,
        "Write a report (.html), a workbook (.xlsx), the rules (.csv, .tsv) or the result "
        "(.parquet).",
        repeats=True,
    ),
    "static": Declaration(Stage.REPORT, "", parsers.switch, "Show plain tables, with no widget."),
    "help": Declaration(Stage.REPORT, "", parsers.switch, "List the options.", short="-h"),
}

# Each way to write a flag, and its option. `--no-closed` overrides a `%config` default.
SPELLINGS = (
    {flag_of(name): name for name in FLAGS}
    | {declared.short: name for name, declared in FLAGS.items() if declared.short}
    | {flag_of(f"no_{n}"): n for n, d in FLAGS.items() if d.may_be_off or not d.metavar}
)
del SPELLINGS["--no-help"]

# Each heading of the help, by the first flag under it.
HEADINGS = {
    "support": "Thresholds", "algorithm": "Algorithm", "closed": "Which patterns",
    "layout": "Reading", "literal": "Cleaning", "guess": "The rest of a reading",
    "taxonomy": "Shaping items", "jobs": "Resources", "explain": "Learning",
    "output": "Output",
}  # fmt: skip

_USAGE = """\
Find frequent itemsets and association rules.

  %%mine -s 2 -c 60%                     the baskets are the cell's body, one a line
  %mine groceries.csv -s 0.5% -o shop    a file, several files or a glob
  shop = %mine $orders --basket InvoiceNo --item Description --rhs "whole milk"

$name is a notebook variable. Quote a value that holds spaces. A flag marked … repeats.
Set a default with, for example, %config MineMagics.confidence = 0.8
"""


def usage_of(name: str) -> str:
    """A flag as the help lists it: `-s, --support AMOUNT`."""
    declared = FLAGS[name]
    words = [flag_of(name), declared.metavar, "…" if declared.repeats else ""]
    is_guessed = declared.may_be_off or (not declared.metavar and DEFAULTS.get(name, 0) is None)
    negated = flag_of(f"no_{name}") if is_guessed else ""
    return ", ".join(filter(None, [declared.short, " ".join(filter(None, words)), negated]))


def meaning_of(name: str) -> str:
    declared = FLAGS[name]
    sentences = [declared.help]
    if declared.choices:
        sentences.append(f"One of {', '.join(declared.choices)}.")
    if len(algorithms := algorithms_taking(name)) < len(CHOICES):
        sentences.append(f"For {', '.join(algorithms)}.")
    return " ".join(sentences)


def help_text(usage: str = _USAGE, names: Container[str] = FLAGS) -> str:
    lines = [usage.rstrip()]
    indent = max(len(usage_of(name)) for name in FLAGS) + 4
    for name in FLAGS:
        if name in HEADINGS:
            lines += ["", HEADINGS[name]]
        if name not in names:
            continue
        first = f"  {usage_of(name)}".ljust(indent)
        lines += textwrap.wrap(
            meaning_of(name), 92, initial_indent=first, subsequent_indent=" " * indent
        )
    return "\n".join(lines)
