"""The public functions, and the way that data takes: read, transform, search, result."""

import inspect
import textwrap
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from fim_magics.algorithms.registry import CHOICES
from fim_magics.data.baskets import Baskets, Source
from fim_magics.errors import MiningError, brief
from fim_magics.guess.asking import UnclearError, until_clear
from fim_magics.guess.opening import open_dataset, with_line
from fim_magics.guess.roles import with_checked_roles
from fim_magics.options.declarations import DECLARATIONS, DEFAULTS, Options, Stage, flag_of
from fim_magics.options.flags import HEADINGS, meaning_of
from fim_magics.reading.formats.typed import CellText
from fim_magics.reading.objects import has_a_reading, rereadable
from fim_magics.reading.open import read_or_stream, read_whole
from fim_magics.reading.stream import Stream
from fim_magics.results.replacing import FilePath
from fim_magics.results.result import Result, refuse_impossible
from fim_magics.results.storage import read_store
from fim_magics.runtime.run import Run
from fim_magics.store.growth import new_store
from fim_magics.store.selection import Selection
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

    def job(probed: object, reading: Options) -> Result:
        as_read = read(probed, reading, run, may_stream=may_stream)
        return _Start(as_read, source if has_a_reading(source) else None)(options, run, None)

    with Run(options) as run:
        source = rereadable(source, options, run)
        try:
            result = until_clear(source, options, run, job)
        except UnclearError as question:
            question.job = source, with_line(source, options)
            raise
    # Their time and their errors belong to this call, not to whatever first shows the result.
    _ = result.check, result.comparison
    return result


def read(source: object, options: Options, run: Run, *, may_stream: bool = False) -> Source:
    """Baskets with their labels settled."""
    reading = options.only(Stage.READ | Stage.LABEL | Stage.RUN)
    dataset = open_dataset(source, reading, run)
    plan = labelling(dataset, options.only(Stage.LABEL), run)
    if options.cluster is None:
        spare_labels(dataset, options.bins, run)
    if may_stream:
        data = read_or_stream(dataset, plan, reading, run)
    else:
        data = read_whole(dataset, plan, run)
    if not isinstance(data, Baskets):
        return data
    if options.outcome is not None and dataset.readers and data.reading.get("numbers"):
        uncut = read(source, options.without("outcome").updated(data.reading | {"bins": 0}), run)
        data = replace(data, uncut=cast(Baskets, uncut))
    return with_checked_roles(data, dataset)


@dataclass(frozen=True)
class _Start:
    """The baskets as they were read, and the `source` that they could be read from anew."""

    as_read: Source
    source: object = None

    def __call__(self, options: Options, run: Run, baskets: Source | None) -> Result:
        """Transform, search, result. `Result.at` comes back here, with baskets that still fit."""
        if baskets is None:
            baskets = shaped(self.as_read, options.only(Stage.SHAPE | Stage.RUN), run)
        if isinstance(baskets, Stream) and options.cluster is None:
            baskets.prepare(run)
        return Result(Selection.whole(new_store(baskets, options, run)), self)

    def __reduce__(self) -> tuple[object, ...]:
        return _Start, (self.as_read,)  # a copy needs none of the user's frames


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
        as_read = until_clear(source, checked, run, partial(read, run=run))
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
