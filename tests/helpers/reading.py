"""What the tests of reading and shaping share."""

import pytest

from fim_magics import UnclearError, api
from fim_magics.api import read_baskets
from fim_magics.options.declarations import Options
from fim_magics.reading.stream import StartAgain, Stream
from fim_magics.runtime.run import Run
from fim_magics.transform.recipe import shaped

SHOP = [
    ["whole milk", "bread"],
    ["bread", "eggs", "jam"],
    ["whole milk"],
    ["jam", "whole milk", "bread", "eggs"],
    ["eggs", "bread"],
]
ITEMS = ["bread", "eggs", "jam", "whole milk"]


def padded(baskets, blank=None):
    width = max(map(len, baskets))
    return [[*basket, *[blank] * (width - len(basket))] for basket in baskets]


def sets(baskets):
    lists = baskets.to_lists() if hasattr(baskets, "to_lists") else baskets
    if hasattr(baskets, "to_lists"):
        assert all(len(set(basket)) == len(basket) for basket in lists), "an item came twice"
    return [set(basket) for basket in lists]


def bag(baskets):
    """The baskets, whatever their order."""
    return sorted(sorted(map(repr, basket)) for basket in sets(baskets))


def write(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, content, name="data.csv", **options):
    return read_baskets(write(folder, content, name), **options)


def notes(source):
    return " ".join(source.notes)


def streamed(source, **options):
    """A stream, and the baskets of one scan of it."""
    checked = Options().updated({"memory": "64KB", **options})
    with Run(checked) as run:
        stream = shaped(api.read(source, checked, run, may_stream=True), checked, run)
        assert isinstance(stream, Stream)
        return stream, scanned(stream, run)


def scanned(stream, run):
    try:
        chunks = list(stream.scan(run))
    except StartAgain:
        chunks = list(stream.scan(run))
    assert all(chunk.n == 1 or 0 < chunk.nbytes <= run.memory / 32 for chunk in chunks)
    labels = stream.labels.objects
    return [[labels[item] for item in row] for chunk in chunks for row in chunk.to_lists()]


def offered(reader, source, **options):
    """What each offer gives, for a source that must be asked about."""
    with pytest.raises(UnclearError) as question:
        reader(source, **options)
    return [reader(source, **options | reading) for reading in question.value.readings]
