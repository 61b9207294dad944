"""Search many distinct words, without making a Python object for each."""

import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.reading.arrow_text import Words, as_list, is_text, text_buffers


def case_variants(words: Words) -> list[str]:
    """The words that equal another but for case."""
    if len(words) < 100 or isinstance(words, list):
        texts = [word for word in as_list(words) if isinstance(word, str)]
        uses = Counter(map(str.casefold, texts))
        return [text for text in texts if uses[text.casefold()] > 1]
    words = _worded(words)
    upper = caseless(words)
    if len(pc.unique(upper)) == len(upper):
        return []
    counts = pc.value_counts(upper)
    variants = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    return list(words.filter(pc.is_in(upper, variants)).to_pylist())


def caseless(words: pa.Array) -> pa.Array:
    if text_buffers(words.cast(pa.string()))[1].max(initial=0) < 128:
        return pc.ascii_upper(words)
    # Arrow maps a letter at a time, which would leave ß apart from SS.
    return pc.utf8_upper(pc.replace_substring(words, "ß", "ss"))


def _worded(words: pa.Array) -> pa.Array:
    """The words that are text, and more than digits."""
    if not is_text(words):
        return pa.array([], pa.string())
    return words.filter(pc.invert(pc.ascii_is_decimal(words)))


def matching(words: Words, pattern: str) -> list[str]:
    """The words that hold a pattern, sorted. A long list is searched without an object for each."""
    if len(words) < 100 or isinstance(words, list):
        search = re.compile(pattern).search
        return sorted(word for word in as_list(words) if isinstance(word, str) and search(word))
    words = _worded(words)
    return sorted(words.filter(pc.match_substring_regex(words, pattern)).to_pylist())
