"""Questions about every cell of a column."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.reading.words import (
    clean_codes,
    edge_bytes,
    encoded,
    is_text,
    looked_up,
    numbers,
)
from fim_magics.runtime.compile import Array

_SQL_NULLS = ("NULL", "\\N", "(null)", "[NULL]")
_OTHER_NULLS = ("null", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "<NA>")


def differs_from_above(column: pa.Array) -> Array:
    """For each cell after the first."""
    if pa.types.is_dictionary(column.type) or pa.types.is_nested(column.type):
        codes, _ = encoded(column)
        return np.asarray(codes[1:] != codes[:-1])
    differs = pc.not_equal(column[1:], column[: max(len(column) - 1, 0)])
    return numbers(differs.fill_null(True) if differs.null_count else differs)


def holds_word(column: pa.Array, word: str) -> Array:
    """Which cells of text hold a word, whatever their case and outer spaces."""
    codes, words = encoded(column)
    starts = np.zeros(256, bool)
    starts[[9, 32, 0xEF, word.lower().encode()[0], word.upper().encode()[0]]] = True
    same = starts.take(edge_bytes(words)[0])
    if same.any():
        trimmed = pc.utf8_trim(words.filter(same), " \t\ufeff")
        same[same] = numbers(pc.equal(pc.utf8_lower(trimmed), word.lower()))
    return looked_up(same, codes, False) if same.any() else np.zeros(len(codes), bool)


def is_negative(column: pa.Array) -> Array:
    if column.type != pa.string():
        codes, words = encoded(column)
        return looked_up(is_negative(words.cast(pa.string())), codes, False)
    first, last = edge_bytes(column)
    signed = (first < ord("0")) | (first > ord("9")) | (last == ord("-"))
    if signed.any():
        found = pc.match_substring_regex(column.filter(signed), r"^\s*[-−(].*[1-9]|[1-9].*-$")
        signed[signed] = numbers(found.fill_null(False))
    return np.asarray(signed)


def without_placeholders(keys: pa.Array, *, any_kind: bool) -> pa.Array:
    """Null where a key says that it is missing. Among names, `NA` and the like may be real."""
    if not is_text(keys):
        return keys
    missing = pc.is_in(keys, pa.array(_SQL_NULLS + _OTHER_NULLS * any_kind, keys.type))
    return pc.if_else(missing, None, keys) if missing.true_count else keys


def name_counts(
    items: Array, words: pa.Array, column: pa.Array, kept: Array
) -> Counter[tuple[Any, str]]:
    codes, names = clean_codes(column)
    kept = kept & (codes >= 0)
    pairs, counts = np.unique(
        items[kept].astype(np.int64) * len(names) + codes[kept], return_counts=True
    )
    item_at, name_at = np.divmod(pairs, max(len(names), 1))
    found = zip(
        words.take(item_at).to_pylist(), map(str, names.take(name_at).to_pylist()), strict=True
    )
    return Counter(dict(zip(found, counts.tolist(), strict=True)))
