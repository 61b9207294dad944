"""The magic's flags: every option's, and a few of its own."""

import textwrap
from itertools import groupby

from fim_magics.options import parsers
from fim_magics.options.declarations import DECLARATIONS, Declaration, flag_of

OUTPUT = "Output"

FLAGS = DECLARATIONS | {
    "output": Declaration(
        OUTPUT, "NAME", parsers.text, "Also store the result in this variable.", short="-o"
    ),
    "static": Declaration(OUTPUT, "", parsers.switch, "Show plain tables, with no widget."),
    "help": Declaration(OUTPUT, "", parsers.switch, "List the options.", short="-h"),
}

# Each way to write a flag, and its option. `--no-closed` overrides a `%config` default.
SPELLINGS = (
    {flag_of(name): name for name in FLAGS}
    | {declared.short: name for name, declared in FLAGS.items() if declared.short}
    | {flag_of(f"no_{n}"): n for n, d in FLAGS.items() if not d.metavar and n != "help"}
)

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
    spellings = [declared.short, flag_of(name), "--no-header" if name == "header" else ""]
    words = [", ".join(filter(None, spellings)), declared.metavar, "…" * declared.repeats]
    return " ".join(filter(None, words))


def meaning_of(name: str) -> str:
    declared = FLAGS[name]
    sentences = [declared.help]
    if declared.choices:
        sentences.append(f"One of {', '.join(declared.choices)}.")
    if declared.algorithms != FLAGS["algorithm"].algorithms:
        sentences.append(f"For {', '.join(declared.algorithms)}.")
    return " ".join(sentences)


def help_text() -> str:
    lines = [_USAGE]
    indent = max(len(usage_of(name)) for name in FLAGS) + 4
    for group, names in groupby(FLAGS, lambda name: FLAGS[name].group):
        lines.append(group)
        for name in names:
            first = f"  {usage_of(name)}".ljust(indent)
            lines += textwrap.wrap(
                meaning_of(name), 92, initial_indent=first, subsequent_indent=" " * indent
            )
        lines.append("")
    return "\n".join(lines).rstrip()
