"""Baskets given as Python collections: a list of lists, a dict of sets, a generator."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import NoteCounts
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, as_sets, offsets_of
from fim_magics.errors import MiningError, brief
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import Words, as_list, distinct, encoded, looked_up, numbers
from fim_magics.reading.chunks import Chunk, Vocabulary
from fim_magics.reading.cleaning import cleaned_chunk
from fim_magics.reading.layouts import without_padding
from fim_magics.runtime.run import Run

_BATCH = 1 << 17
_MANY = 1 << 16
_ARROW_TYPES: dict[type, pa.DataType] = {str: pa.list_(pa.string()), int: pa.list_(pa.int64())}
_COLLECTIONS = {list, tuple, set, frozenset}


def collection_chunk(
    baskets: Iterable[Any], run: Run | None, reading: Reading, keys: pa.Array | None = None
) -> Chunk:
    """Read an iterable of baskets, or a mapping from key to basket, going through it once."""
    if isinstance(baskets, Mapping):
        return keyed_chunk(baskets.values(), list(baskets), run, reading)
    return keyed_chunk(baskets, keys, run, reading)


def keyed_chunk(
    baskets: Iterable[Any], keys: Sequence[Any] | pa.Array | None, run: Run | None, reading: Reading
) -> Chunk:
    chunks, present, held = [], [], 0
    for batch in _batches(baskets):
        known = np.ones(len(batch), bool)
        if not set(map(type, batch)) <= _COLLECTIONS:
            checked = [_collection(basket) for basket in batch]
            known = np.array([basket is not None for basket in checked])
            batch = [() if basket is None else basket for basket in checked]
        chunks.append(_chunk(*(_coded_by_arrow(batch) or _coded(batch)), reading))
        present.append(known)
        held += chunks[-1].nbytes
        if run:
            run.require(2 * held, "the baskets")
    kinds = {getattr(chunk.words, "type", None) for chunk in chunks}
    if len(kinds) > 1:  # Arrow would make them all text
        chunks = [replace(chunk, words=as_list(chunk.words)) for chunk in chunks]
    vocabulary = Vocabulary()
    rows = vocabulary.rows_of(chunks)
    noted = sum((chunk.noted for chunk in chunks), NoteCounts())
    chunk = Chunk(rows, vocabulary.words, None if keys is None else Labels(keys).arrow, noted=noted)
    chunk = chunk.where(np.concatenate([[], *present]) > 0, "Dropped {baskets} given as None.")
    return cleaned_chunk(chunk, reading)


def _chunk(cells: Sets, words: Words, reading: Reading) -> Chunk:
    padding = NoteCounts()
    if reading.placeholder_rule != "keep":
        cells, padding = without_padding(cells, words)
    new_ids, words = distinct(words, unique=True)
    some_blank = min(new_ids.min(initial=0), cells.items.min(initial=0)) < 0
    blanks = int((looked_up(new_ids, cells.items, -1) < 0).sum()) if some_blank else 0
    noted = NoteCounts({"Skipped {blanks} among the items.": blanks}) + padding
    chunk = Chunk(as_sets(cells, new_ids), words, noted=noted)
    return chunk.pruned() if padding else chunk


def _batches(baskets: Iterable[Any]) -> Iterator[list[Any]]:
    if not isinstance(baskets, Collection):
        # A generator may refill one list, or hand out groups that die with the next.
        baskets = (b if (c := _collection(b)) is None else tuple(c) for b in baskets)
    remaining = iter(baskets)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def _coded_by_arrow(baskets: list[Any]) -> tuple[Sets, Words] | None:
    """Many strings or integers are numbered far sooner by way of Arrow; None for anything else."""
    if len(baskets) * sum(map(len, baskets[:16])) < 16 * _MANY:
        return None
    kind = type(next(chain.from_iterable(baskets)))
    if kind not in _ARROW_TYPES:
        return None
    try:
        # Told to expect integers, Arrow would cut the fraction off a float.
        lists = pa.array(baskets, _ARROW_TYPES[str] if kind is str else None)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return None
    if not isinstance(lists, pa.Array) or lists.type != _ARROW_TYPES[kind]:
        return None
    codes, words = encoded(lists.values)
    return Sets(numbers(lists.offsets).astype(np.int64), codes), words


def _coded(baskets: list[Any]) -> tuple[Sets, Words]:
    ids: defaultdict[Any, int] = defaultdict(count().__next__)
    offsets = offsets_of(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    try:
        codes = map(ids.__getitem__, chain.from_iterable(baskets))
        return Sets(offsets, np.fromiter(codes, np.int32, offsets[-1])), list(ids)
    except TypeError:
        items = chain.from_iterable(baskets)
        culprit = next((item for item in items if not _is_hashable(item)), None)
        raise MiningError(
            f"{brief(culprit)} cannot be an item. Give each basket as a flat list of text, "
            "numbers or tuples."
        ) from None


def _is_hashable(item: object) -> bool:
    try:
        hash(item)
    except TypeError:
        return False
    return True


def _collection(basket: Any) -> Collection[Any] | None:
    """One basket's items; None for a missing basket."""
    if basket is None or type(basket).__name__ == "NAType":
        return None
    if isinstance(basket, float) and basket != basket:
        return None
    if hasattr(basket, "tolist"):
        basket = basket.tolist()
    if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
        raise MiningError(
            f"Each basket must be a list of items, but one is {brief(basket)}. "
            'Write [["milk", "egg"], ["milk"]], or give lines of text to parse_baskets.'
        )
    if isinstance(basket, Mapping):
        raise MiningError(
            f"Each basket must be a list of items, but one is the mapping {brief(basket)}. "
            "Give its keys as a list, or make a DataFrame of such records."
        )
    return basket if isinstance(basket, Collection) else list(basket)
