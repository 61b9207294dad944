"""The public functions, and the way that data takes: read, transform, search, result."""

import inspect
import textwrap

from fim_magics.data.baskets import Baskets
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import (
    DECLARATIONS,
    DEFAULTS,
    READING,
    SHAPING,
    Options,
    flag_of,
)
from fim_magics.reading import CellText, open_source
from fim_magics.results.export import FilePath
from fim_magics.results.result import Result, refuse_impossible
from fim_magics.results.storage import read_store
from fim_magics.runtime.run import Run
from fim_magics.store.selection import Selection
from fim_magics.transform.recipe import shape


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
    return Result(Selection(store, store.options, store.mined.min_count), store)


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


def read_baskets(source: object, **options: object) -> Baskets:
    """Read baskets from a file, several files, a frame, a matrix or any iterable of baskets.

    Takes the options for reading and shaping, and `exclude`, `jobs` and `memory`.
    """
    checked = Options().updated(options)
    allowed = {*checked.given(READING, SHAPING), "exclude", "jobs", "memory"}
    for name in checked.given():
        if name not in allowed:
            raise MiningError(f"{flag_of(name)} has no meaning for reading. Give it to mine().")
    with Run(checked) as run:
        baskets = shape(open_source(source, checked, run, may_stream=False), checked, run)
    assert isinstance(baskets, Baskets)
    return baskets


def parse_baskets(text: str, **options: object) -> Baskets:
    """Read baskets from text, as `%%mine` reads the body of its cell.

    >>> parse_baskets("{m, c, b} {m, p}").to_lists()
    [['m', 'c', 'b'], ['m', 'p']]
    """
    if not isinstance(text, str):
        raise MiningError(f"parse_baskets takes text, not {brief(text)}. Use read_baskets.")
    return read_baskets(CellText(text), **options)
