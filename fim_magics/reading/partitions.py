"""Pieces of a stream, which other processes can read by themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, as_sets
from fim_magics.reading.arrow_text import Words, chained, encoded, looked_up, plain, whole
from fim_magics.reading.blocks import BlockSource
from fim_magics.reading.chunks import Chunk, Vocabulary, assembled
from fim_magics.reading.formats.dask import DaskPartition
from fim_magics.reading.notes import Tally
from fim_magics.reading.steps import Census, Transform, applied

_BLOCK = 1 << 20


class Survey(NamedTuple):
    """What one piece holds, before any step. The census counts its own `words`."""

    words: Words
    census: Census


@dataclass(frozen=True)
class Finish:
    """The stream's steps. Where they were planned from all the `words`, those give the ids."""

    steps: tuple[Transform, ...] = ()
    words: Words | None = None

    def __call__(self, part: Chunk) -> tuple[Baskets, Tally]:
        """The shaped baskets, and what the steps dropped."""
        vocabulary, tally = Vocabulary(), Tally()
        vocabulary.words = [] if self.words is None else self.words
        baskets = assembled([part], vocabulary, by_key=part.keys is not None)
        return applied(self.steps, baskets, tally), tally

    def of_rows(self, rows: pa.Table) -> tuple[Baskets, Tally]:
        """From the rows that `Partition.rows` gives, once those of each key are together."""
        codes, words = encoded(plain(whole(rows["item"])))
        cells = as_sets(Sets.of_rows(codes[:, None]), np.arange(len(words)))
        return self(Chunk(cells, words, plain(whole(rows["key"])).cast(pa.string())))


@dataclass(frozen=True)
class Partition:
    feeds: Sequence[BlockSource]
    finish: Finish = Finish()

    @property
    def inputs(self) -> list[Any]:
        """The Dask partitions that it reads, each a Delayed; none if it reads files."""
        return [feed.value for feed in self.feeds if isinstance(feed, DaskPartition)]

    def holding(self, values: Sequence[Any]) -> "Partition":
        """This piece with these values in place of its `inputs`."""
        given = iter(values)
        feeds = [f.holding(next(given)) if isinstance(f, DaskPartition) else f for f in self.feeds]
        return replace(self, feeds=feeds)

    def _part(self, keyed: bool) -> tuple[Chunk, Survey]:
        parts = [feed.part(block) for feed in self.feeds for block in feed.blocks(_BLOCK)]
        vocabulary, census = Vocabulary(), Census()
        rows = vocabulary.rows_of(parts)
        census.count(rows, len(vocabulary.words))
        census.note(parts)
        keys = chained([part.keys for part in parts]) if keyed else None
        return Chunk(rows, vocabulary.words, keys), Survey(vocabulary.words, census)

    def survey(self) -> Survey:
        return self._part(False)[1]

    def read(self) -> tuple[Baskets, Survey, Tally]:
        """Where each row is a basket: the shaped baskets, and what `Stream.record` wants."""
        part, survey = self._part(False)
        baskets, dropped = self.finish(part)
        return baskets, survey, dropped

    def rows(self) -> tuple[pa.Table, Survey]:
        """Where rows share baskets: a `key` and an `item` for each; an empty basket's is null."""
        part, survey = self._part(True)
        sizes = part.rows.sizes()
        spans = np.maximum(sizes, 1)
        places = np.full(spans.sum(), -1)
        places[np.repeat(sizes > 0, spans)] = np.arange(len(part.rows.items))
        codes = looked_up(part.rows.items, places, -1)
        items = Labels(part.words).arrow.take(pa.array(codes, mask=codes < 0))
        assert part.keys is not None
        keys = part.keys.cast(pa.string()).take(np.repeat(np.arange(len(sizes)), spans))
        return pa.table({"key": keys, "item": items}), survey


def cut_into_pieces(feeds: Sequence[BlockSource], n: int) -> list[list[BlockSource]]:
    """About `n` groups of about one size, in the order of the data."""
    sizes = [feed.size()[1] for feed in feeds]
    share = max(sum(sizes) / n, 1)
    groups: list[list[BlockSource]] = []
    room = 0.0
    for feed, size in zip(feeds, sizes, strict=True):
        if 0 < size <= room:
            groups[-1].append(feed)
            room -= size
        else:
            groups += [[piece] for piece in feed.split(max(round(size / share), 1))]
            room = share - size
    return groups


def merged(surveys: Sequence[Survey], vocabulary: Vocabulary) -> Census:
    """One census for all the pieces, in the ids of a vocabulary that their words are added to."""
    total = Census()
    spelled = [Chunk(Sets.of_rows(np.arange(len(s.words))[None, :]), s.words) for s in surveys]
    ids = vocabulary.rows_of(spelled).items
    counts = np.concatenate([survey.census.counts for survey in surveys])
    total.counts = np.bincount(ids, counts, len(vocabulary.words)).astype(np.int64)
    for _, census in surveys:
        total.n_baskets += census.n_baskets
        total.n_items += census.n_items
        total.tally.update(census.tally)
        total.names.update(census.names)
    return total
