"""The public functions, and the way that data takes: read, transform, search, result."""

import inspect
import textwrap
from functools import partial

from fim_magics.algorithms.registry import CHOICES
from fim_magics.data.baskets import Baskets, Source
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import DECLARATIONS, DEFAULTS, Options, Stage, flag_of
from fim_magics.options.flags import HEADINGS, meaning_of
from fim_magics.reading.asking import until_clear
from fim_magics.reading.datasets import open_dataset
from fim_magics.reading.formats.notation import CellText
from fim_magics.reading.open import read_or_stream, read_whole
from fim_magics.reading.stream import Stream
from fim_magics.results.replacing import FilePath
from fim_magics.results.result import Result, refuse_impossible
from fim_magics.results.storage import read_store
from fim_magics.runtime.run import Run
from fim_magics.store.selection import Selection
from fim_magics.store.store import Store
from fim_magics.transform.bins import spare_labels
from fim_magics.transform.recipe import labelling, shaped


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
    may_stream = not CHOICES[options.algorithm].depth_first

    def job(source: object, reading: Options) -> Result:
        return _mined(read(source, reading, run, may_stream=may_stream), options, run, None)

    with Run(options) as run:
        result = until_clear(source, options, run, job)
    # Their time and their errors belong to this call, not to whatever first shows the result.
    _ = result.check, result.comparison
    return result


def read(source: object, options: Options, run: Run, *, may_stream: bool) -> Source:
    """Baskets with their labels settled."""
    reading = options.only(Stage.READ | Stage.LABEL | Stage.RUN)
    dataset = open_dataset(source, reading, run)
    plan = labelling(dataset, options.only(Stage.LABEL), run)
    if options.cluster is None:
        spare_labels(dataset, options.bins, run)
    return (
        read_or_stream(dataset, plan, reading, run)
        if may_stream
        else read_whole(dataset, plan, run)
    )


def _mined(as_read: Source, options: Options, run: Run, source: Source | None) -> Result:
    """Transform, search, result. `Result.at` comes back here, with any `source` that still fits."""
    if source is None:
        source = shaped(as_read, options.only(Stage.SHAPE | Stage.RUN), run)
    if isinstance(source, Stream) and options.cluster is None:
        source.prepare(run)
    store = Store.searched(source, options, run)
    return Result(Selection.whole(store), partial(_mined, as_read))


def load(path: FilePath) -> Result:
    """Reopen a file that `Result.save` wrote. The result works without the baskets."""
    store = read_store(path)
    return Result(Selection.whole(store), store)


def read_baskets(source: object, **options: object) -> Baskets:
    """Read baskets from a file, several files, a frame, a matrix or any iterable of baskets.

    Takes the options for reading and shaping, and `exclude`, `jobs` and `memory`.
    """
    checked = Options().updated(options)
    for name in checked.given():
        if name not in (*checked.given(Stage.READ | Stage.TRANSFORM), "jobs", "memory"):
            raise MiningError(f"{flag_of(name)} has no meaning for reading. Give it to mine().")
    with Run(checked) as run:
        as_read = until_clear(source, checked, run, partial(read, run=run, may_stream=False))
        baskets = shaped(as_read, checked.only(Stage.SHAPE), run)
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


def _declare_options() -> None:
    """Give `mine` the signature and the help of its options, for completion and `mine?`."""
    signature = inspect.signature(mine)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in DEFAULTS.items()
    ]
    parameters = [signature.parameters["source"], *keywords]
    mine.__dict__["__signature__"] = signature.replace(parameters=parameters)
    lines = [inspect.getdoc(mine) or ""]
    for name in DECLARATIONS:
        if heading := HEADINGS.get(name):
            lines += ["", heading, "-" * len(heading)]
        lines += [name, textwrap.indent(textwrap.fill(meaning_of(name), 84), "    ")]
    mine.__doc__ = "\n".join(lines)


_declare_options()
