"""The step that every layout ends in: parts, each with its own words, become baskets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, as_sets, gathered, offsets_of
from fim_magics.reading.arrow_text import Words, as_list, chained, distinct, encoded
from fim_magics.reading.notes import Tally, counted, tally_notes
from fim_magics.runtime.compile import Array

_WORDS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Chunk:
    """Some rows of the data. Their items are positions in `words`, which are clean and distinct.

    `names` counts how often each (word, name) was seen, and `origin` is the number of the file.
    """

    rows: Sets
    words: Words
    keys: pa.Array | None = None
    customers: pa.Array | None = None
    tally: Tally = field(default_factory=Counter)
    names: Counter[tuple[Any, str]] = field(default_factory=Counter)
    origin: int = 0

    @classmethod
    def of(cls, cells: Sets, words: Words) -> "Chunk":
        """From cells as they stand: repeated, untrimmed, empty or null (-1)."""
        new_ids, words = distinct(words)
        return cls(as_sets(cells, new_ids), words)

    @property
    def nbytes(self) -> int:
        arrays = (self.words, self.keys, self.customers)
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
            customers=None if self.customers is None else self.customers.filter(kept),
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
    """Gives each word an id, which it keeps as more parts arrive."""

    def __init__(self) -> None:
        self.words: Words = []

    def rows_of(self, parts: Sequence[Chunk]) -> Sets:
        """The rows of the parts, end to end, in this vocabulary's ids."""
        if len(parts) == 1 and not len(self.words):
            self.words = parts[0].words
            return parts[0].rows
        if not parts:
            return Sets.of_lists([])
        offsets = offsets_of(np.concatenate([part.rows.sizes() for part in parts]))
        rows = Sets(offsets, np.empty(offsets[-1], np.int32))
        start = 0
        for part, ids in zip(parts, self._ids_of([part.words for part in parts]), strict=True):
            end = start + len(part.rows.items)
            ids.take(part.rows.items, out=rows.items[start:end], mode="wrap")
            start = end
        return rows

    def _ids_of(self, lists: list[Words]) -> Iterator[Array]:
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


def assembled(
    parts: Sequence[Chunk], vocabulary: Vocabulary, *, by_key: bool, in_runs: bool = False
) -> Baskets:
    """The baskets of these parts. With `by_key`, rows that share a key are one basket.

    `in_runs` says that such rows should stand together.
    """
    sets = vocabulary.rows_of(parts)
    notes: tuple[str, ...] = ()
    keys = _whole_column([part.keys for part in parts])
    buyers = _whole_column([part.customers for part in parts])
    customers = None if buyers is None else encoded(buyers)[0]
    if by_key and keys is not None:
        groups, keys = encoded(keys)
        notes += _recurring_keys(parts, groups, len(keys))
        if (
            in_runs
            and (returns := np.count_nonzero(np.diff(groups)) + 1 - len(keys)) > 2 + len(keys) / 5
        ):
            notes += (
                f"A basket's key comes back further down {returns:,} times, and those rows were "
                "joined. If keys start anew each day or in each shop, add that column to --basket.",
            )
        if len(keys) < sets.n:
            sets = gathered(sets, groups, len(keys), len(vocabulary.words))
        if customers is not None:
            customers, mixed = _first_of_each(customers, groups, len(keys))
            notes += tally_notes(mixed)
    if customers is not None:
        notes += tally_notes(_number_strangers(customers))
    return Baskets(sets, Labels(vocabulary.words), "", notes, keys, customers)


def _whole_column(arrays: list[pa.Array | None]) -> pa.Array | None:
    return None if not arrays or any(array is None for array in arrays) else chained(arrays)


def _recurring_keys(parts: Sequence[Chunk], groups: Array, n_keys: int) -> tuple[str, ...]:
    if parts[0].origin == parts[-1].origin:
        return ()
    origins = np.repeat([part.origin for part in parts], [part.rows.n for part in parts])
    return recurring_note(count_mixed(origins, groups, n_keys))


def recurring_note(n_keys: int) -> tuple[str, ...]:
    note = (
        f"Found {counted(n_keys, 'basket key')} in more than one file, and joined those rows. "
        "If each file numbers its own baskets, add a column such as the date to --basket."
    )
    return (note,) if n_keys else ()


def count_mixed(values: Array, groups: Array, n_groups: int) -> int:
    """How many groups hold more than one value."""
    any_one = np.empty(n_groups, values.dtype)
    any_one[groups] = values
    return len(np.unique(groups[values != any_one[groups]]))


def _first_of_each(customers: Array, groups: Array, n_groups: int) -> tuple[Array, Tally]:
    rows = np.flatnonzero(customers >= 0)
    customers, groups = customers[rows], groups[rows]
    first = np.full(n_groups, -1, np.int32)
    known, at = np.unique(groups, return_index=True)
    first[known] = customers[at]
    reason = "Found more than one customer in {baskets}, and kept the first."
    return first, Counter({reason: count_mixed(customers, groups, n_groups)})


def _number_strangers(customers: Array) -> Tally:
    """Give each basket with no customer a code of its own, in place."""
    unknown = np.flatnonzero(customers < 0)
    customers[unknown] = customers.max(initial=-1) + 1 + np.arange(len(unknown))
    return Counter({"Found no customer for {baskets}; each counts as a new one.": len(unknown)})
