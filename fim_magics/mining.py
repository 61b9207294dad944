"""`mine` and `load`: the two ways to a Result."""

import inspect
import textwrap

from fim_magics.options.declarations import DECLARATIONS, DEFAULTS, Options
from fim_magics.reading import open_source
from fim_magics.results.files import FilePath
from fim_magics.results.result import Result, refuse_impossible
from fim_magics.results.storage import read_store
from fim_magics.results.view import View
from fim_magics.runtime.run import Run


def mine(source: object, **options: object) -> Result:
    """Find the frequent itemsets of some baskets, and on first use their rules.

    `source` is a path, several paths, a frame, a matrix, `Baskets` or any iterable of baskets.

    >>> result = mine([["milk", "beer"], ["milk", "beer", "coke"], ["milk"]], support=2)
    >>> len(result.itemsets), len(result.rules)
    (3, 2)
    """
    return run_job(source, Options().updated(options))


def run_job(source: object, options: Options) -> Result:
    """As `mine`, with options that are already checked."""
    refuse_impossible(options)
    with Run(options) as run:
        result = Result.of(open_source(source, options, run), options, run)
    # Their time and their errors belong to this call, not to whatever first shows the result.
    _ = result.check, result.comparison
    return result


def load(path: FilePath) -> Result:
    """Reopen a file that `Result.save` wrote. The result works without the baskets."""
    store = read_store(path)
    return Result(View(store, store.options, store.mined.min_count), store)


def _declare_options() -> None:
    """Give `mine` the signature and the help of its options, for completion and `mine?`."""
    signature = inspect.signature(mine)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in DEFAULTS.items()
    ]
    parameters = [signature.parameters["source"], *keywords]
    mine.__dict__["__signature__"] = signature.replace(parameters=parameters)
    lines, group = [inspect.getdoc(mine) or ""], ""
    for name, declared in DECLARATIONS.items():
        if declared.group != group:
            group = declared.group
            lines += ["", group, "-" * len(group)]
        choices = f" One of {', '.join(declared.choices)}." if declared.choices else ""
        lines += [name, textwrap.indent(textwrap.fill(declared.help + choices, 84), "    ")]
    mine.__doc__ = "\n".join(lines)


_declare_options()
