"""Chunks of rows, each with its own words, and the one way in which they become baskets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.data.baskets import Baskets, Lines, Tally
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, as_sets, joined_by_group, offsets_of
from fim_magics.errors import MiningError, brief
from fim_magics.reading.arrow_text import (
    Words,
    as_list,
    chained,
    codes_of,
    distinct,
    encoded,
    whole,
)
from fim_magics.reading.cells import differs_from_above
from fim_magics.runtime.compile import Array

_WORDS_AT_ONCE = 1 << 20
_LACKING = {
    "customer": "Found no customer for {baskets}; each counts as a new one.",
    "by": "Found no segment for {baskets}, which make one of their own.",
}
_RECURRING = (
    "Found {basket keys} in more than one file, and joined those rows. "
    "If each file numbers its own baskets, add a column such as the date to --basket."
)


@dataclass(frozen=True)
class Chunk:
    """Some rows of the data. Their items are positions in `words`, which are clean and distinct."""

    rows: Sets
    words: Words
    keys: pa.Array | None = None
    attributes: pa.Table | None = None
    tally: Tally = field(default_factory=Counter)
    # How often each (word, name) was seen.
    names: Counter[tuple[Any, str]] = field(default_factory=Counter)
    # With `--value`: some words; and for each row of the table, its item among them and its money.
    lines: tuple[pa.Array, Array, Array] | None = None
    # The number of the file that the rows are from, or that of each row's.
    origin: int | Array = 0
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
            tally=self.tally + dropped,
        )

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
class Census:
    """All that notes and labels are made from. The censuses of a pass's parts add up to its own."""

    n_baskets: int = 0
    n_entries: int = 0
    # The baskets that hold each word.
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    names: Counter[tuple[Any, str]] = field(default_factory=Counter)
    tally: Tally = field(default_factory=Counter)
    encodings: set[str | None] = field(default_factory=set)
    # The runs of rows with one key, and the keys of the first row and the last.
    n_runs: int = 0
    outer_keys: tuple[str, ...] = ()

    def note(self, chunks: Sequence[Chunk]) -> None:
        """Add what some rows show, in the order of the data."""
        for chunk in chunks:
            own = Census(names=chunk.names, tally=chunk.tally, encodings={chunk.encoding})
            if chunk.keys is not None and len(chunk.keys):
                own.n_runs = 1 + int(differs_from_above(chunk.keys).sum())
                own.outer_keys = str(chunk.keys[0]), str(chunk.keys[-1])
            self.add(own)

    def count(self, sets: Sets, n_words: int) -> None:
        """Add some baskets."""
        self.add(Census(sets.n, len(sets.items), sets.item_counts(n_words)), np.arange(n_words))

    def add(self, later: "Census", ids: Array | None = None) -> None:
        """`ids` has the id here of each word that the other census counts."""
        self.n_baskets += later.n_baskets
        self.n_entries += later.n_entries
        if ids is not None:
            self.counts = np.pad(
                self.counts, (0, max(ids.max(initial=-1) + 1 - len(self.counts), 0))
            )
            self.counts[ids] += later.counts
        self.names.update(later.names)
        self.tally.update(later.tally)
        self.encodings |= later.encodings
        goes_on = bool(self.outer_keys) and self.outer_keys[-1:] == later.outer_keys[:1]
        self.n_runs += later.n_runs - goes_on
        keys = self.outer_keys + later.outer_keys
        self.outer_keys = keys[:1] + keys[-1:]


def assembled(
    chunks: Sequence[Chunk], vocabulary: Vocabulary, tally: Tally, *, by_key: bool
) -> Baskets:
    """The baskets of these chunks. With `by_key`, rows that share a key are one basket."""
    sets = vocabulary.rows_of(chunks)
    keys = _whole_column([chunk.keys for chunk in chunks])
    tables = [chunk.attributes for chunk in chunks if chunk.attributes is not None]
    names = tables[0].column_names if tables and len(tables) == len(chunks) else []
    columns = [chained([whole(table[name]) for table in tables]) for name in names]
    if by_key and keys is not None:
        groups, keys = encoded(keys)
        sets = joined_by_key(sets, groups, len(keys), origins_of(chunks), tally)
        columns = [
            _first_of_each(*named, groups, keys, tally)
            for named in zip(names, columns, strict=True)
        ]
    for name, column in zip(names, columns, strict=True):
        tally[_LACKING[name]] += column.null_count
    attributes = pa.Table.from_arrays(columns, names) if names else None
    lines = _lines_of(chunks, vocabulary.words)
    return Baskets(sets, Labels(vocabulary.words), keys=keys, attributes=attributes, lines=lines)


def _lines_of(chunks: Sequence[Chunk], known: Words) -> Lines | None:
    parts = [chunk.lines for chunk in chunks if chunk.lines is not None]
    if not parts or isinstance(known, list):
        return None
    words = chained([words for words, _, _ in parts]).cast(known.type)
    ids = codes_of(pc.index_in(words, known))
    starts = offsets_of(np.array([len(p[0]) for p in parts]))
    items = np.concatenate([ids[start + p[1]] for start, p in zip(starts, parts, strict=False)])
    return Lines(Sets.of_rows(items[:, None]), np.concatenate([values for _, _, values in parts]))


def _whole_column(arrays: list[pa.Array | None]) -> pa.Array | None:
    return None if not arrays or any(array is None for array in arrays) else chained(arrays)


def origins_of(chunks: Sequence[Chunk]) -> Array:
    """The number of each row's file."""
    origins = [np.broadcast_to(chunk.origin, chunk.rows.n) for chunk in chunks]
    return np.concatenate([np.zeros(0, np.int32), *origins], dtype=np.int32)


def joined_by_key(rows: Sets, groups: Array, n_keys: int, origins: Array, tally: Tally) -> Sets:
    """A basket for each key. `groups` has the number of each row's key."""
    if origins.any():
        tally[_RECURRING] += _count_mixed(origins, groups, n_keys)
    if n_keys == rows.n:
        return rows
    return joined_by_group(rows, groups, n_keys, int(rows.items.max(initial=0)) + 1)


def _count_mixed(values: Array, groups: Array, n_groups: int) -> int:
    """How many groups hold more than one value."""
    any_one = np.empty(n_groups, values.dtype)
    any_one[groups] = values
    return len(np.unique(groups[values != any_one[groups]]))


def _first_of_each(
    name: str, column: pa.Array, groups: Array, keys: pa.Array, tally: Tally
) -> pa.Array:
    """For each key's group, the first value that its rows have."""
    (codes, _), n = encoded(column), len(keys)
    rows = np.flatnonzero(codes >= 0)
    first = np.full(n, -1)
    known, at = np.unique(groups[rows], return_index=True)
    first[known] = rows[at]
    if name == "by" and len(strays := rows[codes[rows] != codes[first[groups[rows]]]]):
        group, row = groups[strays[0]], strays[0]
        raise MiningError(
            f"The basket {brief(keys[group].as_py())} lies in two segments of --by, "
            f"{brief(column[first[group]].as_py())} and {brief(column[row].as_py())}. Name a "
            "column with one value for each basket, or add this one to --basket."
        )
    reason = f"Found more than one {name} in {{baskets}}, and kept the first."
    tally[reason] += _count_mixed(codes[rows], groups[rows], n)
    return column.take(pa.array(first, mask=first < 0))
