"""The public ways to load baskets: read, then shaped, and held in memory."""

from fim_magics.baskets import Baskets
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import READING, SHAPING, Options, flag_of
from fim_magics.reading import CellText, open_source
from fim_magics.runtime.run import Run
from fim_magics.shaping.pipeline import shape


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
