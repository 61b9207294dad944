"""Chunks of rows, each with its own words; the words of them all; and their totals."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import NoteCounts
from fim_magics.data.sets import Sets, as_sets, offsets_of
from fim_magics.reading.arrow_text import (
    Words,
    as_list,
    chained,
    distinct,
    encoded,
)
from fim_magics.reading.cells import differs_from_above

_WORDS_AT_ONCE = 1 << 20
# In shuffled rows, a run of one key has hardly more than one item.
_ITEMS_IN_A_RUN = 1.4


class ChunkLines(NamedTuple):
    """For `--value`, a table's rows: each one's item among `words`, its money, key and weight."""

    words: pa.Array
    items: Array
    values: Array
    keys: pa.Array
    weights: Array | None


@dataclass(frozen=True)
class Chunk:
    """Some rows of the data. Their items are positions in `words`, which are clean and distinct."""

    rows: Sets
    words: Words
    keys: pa.Array | None = None
    attributes: pa.Table | None = None
    noted: NoteCounts = field(default_factory=Counter)
    # How often each (word, name) was seen.
    names: Counter[tuple[Any, str]] = field(default_factory=Counter)
    lines: "ChunkLines | None" = None
    # The number of the file that the rows are from, or that of each row's.
    origin: int | Array = 0
    # For each row, the `Loss` of any items that cleaning took from it.
    loss: int | Array = 0
    encoding: str | None = None

    @classmethod
    def of(cls, cells: Sets, words: Words) -> "Chunk":
        """From cells as they stand: repeated, untrimmed, empty or null (-1)."""
        new_ids, words = distinct(words)
        return cls(as_sets(cells, new_ids), words)

    @property
    def nbytes(self) -> int:
        arrays: tuple[Any, ...] = (self.words, self.keys, self.attributes)
        arrays += self.lines or ()
        return self.rows.nbytes + sum(getattr(array, "nbytes", 0) for array in arrays)

    def where(self, kept: Array, reason: str = "") -> "Chunk":
        """Only some rows. The others are counted under `reason`, if there is one."""
        if kept.all():
            return self
        dropped = Counter({reason: len(kept) - int(kept.sum())} if reason else {})
        return replace(
            self,
            rows=self.rows.take(kept),
            keys=None if self.keys is None else self.keys.filter(kept),
            attributes=None if self.attributes is None else self.attributes.filter(kept),
            loss=self.loss if isinstance(self.loss, int) else self.loss[kept],
            noted=self.noted + dropped,
        )

    def relabelled(self, changes: Mapping[Any, Sequence[str]]) -> "Chunk":
        """With some words replaced, each by any number of others."""

        def first(word: Any) -> Any:
            return next(iter(changes.get(word, [word])), None)

        targets = [changes.get(word, [word]) for word in as_list(self.words)]
        flat = [word for own in targets for word in own]
        sizes = np.array(list(map(len, targets)), np.int64)
        each = Sets.of_sizes(sizes, np.arange(len(flat))).take(self.rows.items)
        words = flat if isinstance(self.words, list) else pa.array(flat, pa.string())
        new = Chunk.of(Sets(each.offsets[self.rows.offsets], each.items), words)
        names = Counter[tuple[Any, str]]()
        for (word, name), count in self.names.items():
            names[first(word) or word, name] += count
        if lines := self.lines:
            lines = lines._replace(words=pa.array(map(first, as_list(lines.words)), pa.string()))
        return replace(self, rows=new.rows, words=new.words, names=names, lines=lines)

    def with_keys_of(self, scope: str) -> "Chunk":
        """With keys that equal none in another scope."""

        def scoped(keys: pa.Array) -> pa.Array:
            return pc.binary_join_element_wise(scope, keys.cast(pa.string()), " · ")

        lines = self.lines and self.lines._replace(keys=scoped(self.lines.keys))
        return replace(self, keys=None if self.keys is None else scoped(self.keys), lines=lines)

    def pruned(self) -> "Chunk":
        """Without the words that no row holds."""
        used = self.rows.item_counts(len(self.words)) > 0
        if used.all():
            return self
        rows = Sets(self.rows.offsets, (np.cumsum(used, dtype=np.int32) - 1).take(self.rows.items))
        if isinstance(self.words, list):
            return replace(self, rows=rows, words=[self.words[at] for at in np.flatnonzero(used)])
        return replace(self, rows=rows, words=self.words.filter(used))


class Vocabulary:
    """The words met so far. Each keeps its id as more chunks arrive."""

    def __init__(self, words: Words | None = None) -> None:
        self.words: Words = [] if words is None else words

    def rows_of(self, chunks: Sequence[Chunk]) -> Sets:
        """The rows of the chunks, end to end, in this vocabulary's ids."""
        if len(chunks) == 1 and not len(self.words):
            self.words = chunks[0].words
            return chunks[0].rows
        if not chunks:
            return Sets.of_lists([])
        offsets = offsets_of(np.concatenate([chunk.rows.sizes() for chunk in chunks]))
        rows = Sets(offsets, np.empty(offsets[-1], np.int32))
        start = 0
        for chunk, ids in zip(chunks, self.ids_of([chunk.words for chunk in chunks]), strict=True):
            end = start + len(chunk.rows.items)
            ids.take(chunk.rows.items, out=rows.items[start:end], mode="wrap")
            start = end
        return rows

    def ids_of(self, lists: list[Words]) -> Iterator[Array]:
        """Adding words hashes the known ones again, so a few times as many are added at once."""
        group: list[Words] = []
        size = 0
        for number, words in enumerate(lists, 1):
            group.append(words)
            size += len(words)
            if number == len(lists) or size > max(4 * len(self.words), _WORDS_AT_ONCE):
                yield from np.split(self._add(group), np.cumsum(list(map(len, group)))[:-1])
                group, size = [], 0

    def _add(self, more: list[Words]) -> Array:
        known = len(self.words)
        every = [words for words in (self.words, *more) if len(words)]
        if not every or any(isinstance(words, list) for words in every):
            ids, self.words = distinct([word for words in every for word in as_list(words)])
        else:
            ids, self.words = encoded(chained(every))
        return ids[known:]


@dataclass
class PassSummary:
    """All that notes and labels are made from. Those of a pass's parts add up to its own."""

    n_baskets: int = 0
    n_entries: int = 0
    # The baskets that hold each word.
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    names: Counter[tuple[Any, str]] = field(default_factory=Counter)
    noted: NoteCounts = field(default_factory=Counter)
    encodings: set[str | None] = field(default_factory=set)
    # The runs of rows with one key, their items, and the keys of the first row and the last.
    n_runs: int = 0
    n_run_entries: int = 0
    outer_keys: tuple[str, ...] = ()

    def note(self, chunks: Sequence[Chunk]) -> None:
        """Add what some rows show, in the order of the data."""
        for chunk in chunks:
            own = PassSummary(names=chunk.names, noted=chunk.noted, encodings={chunk.encoding})
            keys = chunk.keys
            if keys is not None and not isinstance(chunk.loss, int):
                keys = keys.filter(chunk.rows.sizes() > 0)
            if keys is not None and len(keys):
                own.n_runs = 1 + int(differs_from_above(keys).sum())
                own.n_run_entries = len(chunk.rows.items)
                own.outer_keys = str(keys[0]), str(keys[-1])
            self.add(own)

    @property
    def n_returns(self) -> int:
        """How often a key comes back further down, if a basket's rows mostly lie together."""
        returns = self.n_runs - self.n_baskets
        return returns if returns > 2 and self.n_run_entries > _ITEMS_IN_A_RUN * self.n_runs else 0

    @property
    def keys_start_again(self) -> bool:
        return self.n_returns > 2 + self.n_baskets / 5

    def count(self, sets: Sets, n_words: int) -> None:
        """Add some baskets."""
        self.add(
            PassSummary(sets.n, len(sets.items), sets.item_counts(n_words)), np.arange(n_words)
        )

    def add(self, later: "PassSummary", ids: Array | None = None) -> None:
        """`ids` has the id here of each word that the other summary counts."""
        self.n_baskets += later.n_baskets
        self.n_entries += later.n_entries
        if ids is not None:
            self.counts = np.pad(
                self.counts, (0, max(ids.max(initial=-1) + 1 - len(self.counts), 0))
            )
            self.counts[ids] += later.counts
        self.names.update(later.names)
        self.noted.update(later.noted)
        self.encodings |= later.encodings
        goes_on = bool(self.outer_keys) and self.outer_keys[-1:] == later.outer_keys[:1]
        self.n_runs += later.n_runs - goes_on
        self.n_run_entries += later.n_run_entries
        keys = self.outer_keys + later.outer_keys
        self.outer_keys = keys[:1] + keys[-1:]
