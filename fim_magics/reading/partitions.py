"""Slices of a stream, which other processes can read by themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import Baskets, NoteCounts, Step
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, as_sets
from fim_magics.reading.arrow_text import Words, chained, encoded, looked_up, numbers, plain, whole
from fim_magics.reading.assembly import ROW_FACTS, assembled, row_facts
from fim_magics.reading.blocks import BlockSource
from fim_magics.reading.chunks import Chunk, PassSummary, Vocabulary
from fim_magics.reading.formats.dask import DaskPartition

_BLOCK = 1 << 20


class Report(NamedTuple):
    """A worker's summary, whose counts go by `words`; what its steps dropped, and its size."""

    summary: PassSummary
    words: Words
    dropped: NoteCounts
    size: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Finish:
    """What turns a worker's chunks into transformed baskets. `words`, if given, set the ids."""

    by_key: bool
    steps: Sequence[Step]
    words: Words | None

    def __call__(self, chunks: Sequence[Chunk], summary: PassSummary) -> tuple[Baskets, Report]:
        vocabulary, dropped = Vocabulary(self.words), NoteCounts()
        baskets = assembled(chunks, vocabulary, summary.noted, by_key=self.by_key)
        words = vocabulary.words if self.words is None else []
        if self.words is None:
            summary.count(baskets.sets, len(words))
        for step in self.steps:
            baskets = step(baskets, dropped)
        return baskets, Report(summary, words, dropped, baskets.estimate())

    def of_rows(self, rows: pa.Table) -> tuple[Baskets, Report]:
        """From the rows that `Partition.rows` gives, once those of each key are together."""
        codes, words = encoded(plain(whole(rows["item"])))
        cells = as_sets(Sets.of_rows(codes[:, None]), np.arange(len(words)))
        facts: dict[str, Any] = {name: numbers(whole(rows[name])) for name in ROW_FACTS}
        return self([Chunk(cells, words, whole(rows["key"]), **facts)], PassSummary())


@dataclass(frozen=True)
class Partition:
    """Some of a dataset's sources, and how to finish their baskets."""

    sources: Sequence[BlockSource]
    finish: Finish

    @property
    def inputs(self) -> list[Any]:
        """The Dask partitions that it reads, each a Delayed; none if it reads files."""
        return [source.value for source in self.sources if isinstance(source, DaskPartition)]

    def holding(self, values: Sequence[Any]) -> "Partition":
        """This partition with these values in place of its `inputs`."""
        given = iter(values)
        held = [s.holding(next(given)) if isinstance(s, DaskPartition) else s for s in self.sources]
        return replace(self, sources=held)

    def _chunks(self) -> tuple[list[Chunk], PassSummary]:
        chunks = [source.chunk(block) for source in self.sources for block in source.blocks(_BLOCK)]
        summary = PassSummary()
        summary.note(chunks)
        return chunks, summary

    def read(self) -> tuple[Baskets, Report]:
        """For data in which each row is a basket."""
        return self.finish(*self._chunks())

    def rows(self) -> tuple[pa.Table, Report]:
        """For data whose rows share baskets: a row for each item. An empty basket's is null."""
        (chunks, summary), vocabulary = self._chunks(), Vocabulary()
        rows = vocabulary.rows_of(chunks)
        spans = np.maximum(rows.sizes(), 1)
        places = np.full(spans.sum(), -1)
        places[np.repeat(rows.sizes() > 0, spans)] = np.arange(len(rows.items))
        codes, owners = looked_up(rows.items, places, -1), np.repeat(np.arange(rows.n), spans)
        columns = {
            "key": chained([chunk.keys for chunk in chunks]).cast(pa.string()).take(owners),
            "item": Labels(vocabulary.words).arrow.take(pa.array(codes, mask=codes < 0)),
        } | {name: values[owners] for name, values in row_facts(chunks).items()}
        return pa.table(columns), Report(summary, [], NoteCounts())


def cut_into_partitions(sources: Sequence[BlockSource], n: int) -> list[list[BlockSource]]:
    """About `n` groups of about one size, in the order of the data."""
    sizes = [source.size()[1] for source in sources]
    share = max(sum(sizes) / n, 1)
    groups: list[list[BlockSource]] = []
    room = 0.0
    for source, size in zip(sources, sizes, strict=True):
        if 0 < size <= room:
            groups[-1].append(source)
            room -= size
        else:
            groups += [[part] for part in source.split(max(round(size / share), 1))]
            room = share - size
    return groups
