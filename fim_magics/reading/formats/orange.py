"""Orange's basket files: a basket a line, in which `item=2` is an item with its count."""

import re

from fim_magics.options.reading import Reading
from fim_magics.reading.blocks import Ready
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.formats.python import keyed_chunk
from fim_magics.reading.items import split_items
from fim_magics.reading.tables import refuse_table_options
from fim_magics.reading.values import truth

_COUNTED = re.compile(r"(.*?)(?:\s*=\s*([-+]?[\d.]+))?\s*", re.S)


def open_baskets(probe: Probe, reading: Reading) -> Content:
    refuse_table_options(reading, "lines", "an Orange basket file")
    lines = probe.whole_text().removeprefix("\ufeff").splitlines()
    baskets = [_items(line) for line in lines if line.strip() and not line.startswith("#")]
    chunk = keyed_chunk(baskets, None, probe.run, reading)
    return Content(Ready(probe.file.name, "Orange's baskets", chunk), probe.text)


def _items(line: str) -> list[str]:
    """A bar sets the classes apart from the other items, and they are items here too."""
    entries = filter(None, map(_COUNTED.fullmatch, split_items(line.replace("|", ","), ",")))
    return [entry[1].strip(' "') for entry in entries if truth(entry[2] or "1")]
