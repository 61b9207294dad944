"""Sentences about what reading dropped or found odd."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.errors import brief
from fim_magics.reading.words import Words, is_text

# A sentence with a plural noun in braces, such as {rows}, and how many of those there were.
Tally = Counter[str]

NO_ITEM = "Dropped {rows} with no item."
NO_KEY = "Dropped {rows} with no basket key."
EMPTY_ROW = "Skipped {rows} of empty cells."

_PLACEHOLDERS = ("n/a", "#n/a", "na", "nan", "none", "null", "<na>", "\\n")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally_notes(tally: Tally) -> tuple[str, ...]:
    return tuple(_filled(sentence, count) for sentence, count in sorted(tally.items()) if count)


def _filled(sentence: str, count: int) -> str:
    return re.sub(r"\{(\w+)s\}", lambda noun: counted(count, noun[1]), sentence, count=1)


def some(values: Iterable[object], most: int = 3) -> str:
    """The first few values, as a message lists them."""
    shown = [brief(value, 40) for value, _ in zip(values, range(most + 1), strict=False)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def label_notes(words: Words, ignore_case: bool) -> tuple[str, ...]:
    """Notes on labels that may not mean what the user thinks."""
    spellings = defaultdict(list)
    for text in _suspects(words):
        spellings[text.lower()].append(text)
    notes = []
    twins = [group for group in spellings.values() if len(group) > 1]
    if twins and not ignore_case:
        pairs = "; ".join(" and ".join(map(brief, sorted(g)[:2])) for g in sorted(twins)[:3])
        more = f", and {len(twins) - 3:,} more" if len(twins) > 3 else ""
        notes.append(f"Some items differ only by case: {pairs}{more}. --ignore-case merges them.")
    if blanks := [text for name in _PLACEHOLDERS for text in spellings.get(name, ())]:
        notes.append(
            f"Kept {some(blanks)} as an item. If it marks a missing value, add "
            f'--exclude "{blanks[0]}".'
        )
    if broken := [group[0] for name, group in spellings.items() if "\n" in name]:
        notes.append(f"An item spans several lines: {some(broken, 1)}. Check its quotes.")
    return tuple(notes)


def _suspects(words: Words) -> list[str]:
    """The labels that could earn a note; among many, found without an object for each."""
    if isinstance(words, list):
        return [word for word in words if isinstance(word, str)]
    if not is_text(words):
        return []
    words = words.filter(pc.invert(pc.ascii_is_decimal(words)))
    lower = pc.utf8_lower(words)
    counts = pc.value_counts(lower)
    twins = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    odd = pc.is_in(lower, pa.concat_arrays([twins, pa.array(_PLACEHOLDERS, twins.type)]))
    return list(words.filter(pc.or_(odd, pc.match_substring(words, "\n"))).to_pylist())
