"""Open whatever the user gave as a source of baskets."""

import os
from collections.abc import Iterable
from pathlib import Path

from fim_magics.baskets import Baskets, Source
from fim_magics.errors import MiningError, brief
from fim_magics.options import Options
from fim_magics.reading.objects import collection_part, keyed_part
from fim_magics.reading.parts import assembled
from fim_magics.reading.typed import CellText, typed_baskets, without_comments
from fim_magics.runtime.run import Run


def open_source(source: object, options: Options, run: Run) -> Source:
    if isinstance(source, Baskets):
        return source
    name = ""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not path.is_file():
            raise MiningError(f"There is no file {brief(str(source))}. Check its name.")
        name, source = f"{path.name} · ", CellText(path.read_text())
    if isinstance(source, CellText):
        typed = typed_baskets(without_comments(source.text), options.sep)
        return assembled([keyed_part(typed.baskets, typed.keys, run)], name + typed.how)
    if not isinstance(source, Iterable):
        raise MiningError(f"Cannot read baskets from {brief(source)}.")
    return assembled([collection_part(source, run)], "Python baskets")
