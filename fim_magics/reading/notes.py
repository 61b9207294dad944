"""Sentences about what reading dropped or found odd."""

import re
from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.data.baskets import Tally
from fim_magics.errors import MiningError, brief, counted, some
from fim_magics.reading.arrow_text import Words, as_list, is_text, numbers

NO_ITEM = "Dropped {rows} with no item."
NO_KEY = "Dropped {rows} with no basket key."
EMPTY_ROW = "Skipped {rows} of empty cells."

LONGEST_LABEL = 10_000
_PLACEHOLDERS = ("n/a", "#n/a", "na", "nan", "none", "null", "<na>", "\\n")
_SUMS = ("total", "subtotal", "sub-total", "grand total", "summe", "zwischensumme")
_FOREIGN_SEPARATOR = "[\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}\N{IDEOGRAPHIC COMMA}│]"
_QUANTITY = r"^\d+ ?[x×] | [x×] ?\d+$"


def tally_notes(tally: Tally) -> tuple[str, ...]:
    return tuple(_filled(sentence, count) for sentence, count in sorted(tally.items()) if count)


def _filled(sentence: str, count: int) -> str:
    return re.sub(r"\{([\w ]+)s\}", lambda noun: counted(count, noun[1]), sentence, count=1)


def label_notes(words: Words, ignore_case: bool) -> tuple[str, ...]:
    """Notes on labels that may not mean what the user thinks."""
    spellings = defaultdict(list)
    for text in sorted(_suspects(words)):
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
    if sums := [text for name in _SUMS for text in spellings.get(name, ())]:
        notes.append(f'Kept {some(sums)} as an item. If it is a sum, add --exclude "{sums[0]}".')
    return (*notes, *_uncut_notes([group[0] for group in spellings.values()], len(words)))


def _uncut_notes(texts: list[str], n_labels: int) -> Iterator[str]:
    """Notes on labels that seem to hold more than an item's name."""
    joined = list(filter(re.compile(_FOREIGN_SEPARATOR).search, texts))
    if "│" in joined or 4 * len(joined) > n_labels:
        yield f"A mark in {brief(joined[0], 40)} is no separator here. Use a plain comma."
    amounts = list(filter(re.compile(_QUANTITY).search, texts))
    if 4 * len(amounts) > n_labels:
        yield (
            f"Items hold a quantity, as in {some(amounts, 2)}, so each amount is another item. "
            "Remove the quantities first."
        )


def encoding_notes(encodings: list[str], words: Words) -> tuple[str, ...]:
    """Name an encoding that is not UTF-8, with an item that would show a wrong one."""
    if not encodings:
        return ()
    odd = min((word for word in map(str, as_list(words)) if not word.isascii()), default=None)
    example = f", as in {brief(odd)}" if odd else ""
    return (f"Read as {' and '.join(encodings)}{example}. If that is wrong, set --encoding.",)


def check_lengths(words: Words) -> None:
    if isinstance(words, list):
        longest = max((word for word in words if isinstance(word, str)), key=len, default="")
    elif is_text(words) and len(words):
        longest = words[int(numbers(pc.binary_length(words)).argmax())].as_py()
    else:
        return
    if len(longest) > LONGEST_LABEL:
        raise MiningError(
            f"An item is {len(longest):,} characters long, and the limit is {LONGEST_LABEL:,}: "
            f"{brief(longest[:100])}. Look for a stray quote, or name the separator with --sep."
        )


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
    odd = pc.is_in(lower, pa.concat_arrays([twins, pa.array(_PLACEHOLDERS + _SUMS, twins.type)]))
    marked = pc.match_substring_regex(words, f"\n|{_FOREIGN_SEPARATOR}|{_QUANTITY}")
    return list(words.filter(pc.or_(odd, marked)).to_pylist())
