"""Baskets given as Python collections: a list of lists, a dict of sets, a generator."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.errors import MiningError, brief
from fim_magics.labels import Labels
from fim_magics.reading.interning import interned
from fim_magics.reading.parts import Part
from fim_magics.reading.rows import as_sets
from fim_magics.reading.words import distinct
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.sets import Sets, offsets_of

_BATCH = 1 << 17
_MANY = 1 << 16
_COLLECTIONS = {list, tuple, set, frozenset}


def collection_part(baskets: Iterable[Any], run: Run | None, keys: pa.Array | None = None) -> Part:
    """Read an iterable of baskets, or a mapping from key to basket, going through it once."""
    if isinstance(baskets, Mapping):
        return keyed_part(baskets.values(), list(baskets), run)
    return keyed_part(baskets, keys, run)


def keyed_part(
    baskets: Iterable[Any], keys: Sequence[Any] | pa.Array | None, run: Run | None
) -> Part:
    ids: defaultdict[Any, int] = defaultdict(count().__next__)
    batches, present, held = [], [], 0
    for batch in _batches(baskets):
        known = np.ones(len(batch), bool)
        if not set(map(type, batch)) <= _COLLECTIONS:
            checked = [_collection(basket) for basket in batch]
            known = np.array([basket is not None for basket in checked])
            batch = [() if basket is None else basket for basket in checked]
        batches.append(_coded(batch, ids))
        present.append(known)
        held += batches[-1].nbytes
        if run:
            run.require(2 * held, "the baskets")
    cells = Sets.joined(batches)
    new_ids, words = distinct(list(ids))
    blanks = cells.item_counts(len(ids))[new_ids < 0].sum() if -1 in new_ids else 0
    tally = Counter({"Skipped {blanks} among the items.": int(blanks)})
    part = Part(as_sets(cells, new_ids), words, tally=tally)
    if keys is not None:
        part = replace(part, keys=Labels(keys).arrow)
    return part.where(np.concatenate([[], *present]) > 0, "Dropped {baskets} given as None.")


def _batches(baskets: Iterable[Any]) -> Iterator[list[Any]]:
    if not isinstance(baskets, Collection):
        # A generator may refill one list, or hand out groups that die with the next.
        baskets = (b if (c := _collection(b)) is None else tuple(c) for b in baskets)
    remaining = iter(baskets)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def _coded(baskets: list[Any], ids: dict[Any, int]) -> Sets:
    offsets = offsets_of(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    if offsets[-1] >= _MANY and (found := _coded_text(baskets, offsets[-1], ids)) is not None:
        return Sets(offsets, found)
    try:
        codes = map(ids.__getitem__, chain.from_iterable(baskets))
        return Sets(offsets, np.fromiter(codes, np.int32, offsets[-1]))
    except TypeError:
        items = chain.from_iterable(baskets)
        culprit = next((item for item in items if not _is_hashable(item)), None)
        raise MiningError(
            f"{brief(culprit)} cannot be an item. Give each basket as a flat list of text, "
            "numbers or tuples."
        ) from None


def _coded_text(baskets: list[Any], n_items: int, ids: dict[Any, int]) -> Array | None:
    """Joining strings and numbering the bytes is far quicker than a dict; None if they are not."""
    if type(next(chain.from_iterable(baskets))) is not str:
        return None
    try:
        text = "\0".join([*map("\0".join, filter(len, baskets)), ""]).encode()
    except (TypeError, UnicodeError):
        return None
    view = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(view == 0)
    if len(ends) != n_items or len(text) >= 2**31:
        return None
    offsets = np.zeros(n_items + 1, np.int32)
    np.add(ends, 1, out=offsets[1:], casting="unsafe")
    codes, firsts = interned(offsets, view)
    spans = zip(offsets[firsts].tolist(), ends[firsts].tolist(), strict=True)
    return np.array([ids[text[start:end].decode()] for start, end in spans], np.int32).take(codes)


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
