"""Sentences about what reading dropped or found odd."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import pyarrow.compute as pc

from fim_magics.data.baskets import NoteCounts
from fim_magics.errors import MiningError, brief, counted, some
from fim_magics.reading.arrow_text import Words, as_list, is_text, numbers
from fim_magics.reading.values import NULLS
from fim_magics.reading.word_search import case_variants, matching

NO_ITEM = "Dropped {rows} with no item."
NO_KEY = "Dropped {rows} with no basket key."
NAMED_BUT_UNCODED = "Dropped {rows} with a name but no code."
EMPTY_ROW = "Skipped {rows} of empty cells."
COMMENTS = "Skipped {comments}."
PADDING = "Skipped {cells} that only pad a row, such as {}. --placeholders keep keeps them."
SUMS = ("total", "subtotal", "sub-total", "grand total", "summe", "zwischensumme")
LONGEST_LABEL = 10_000

_BLANKS = tuple(sorted(set(map(str.lower, NULLS))))
_LISTED = re.sub(r"[\\()\[\]]", r"\\\g<0>", "|".join(_BLANKS + SUMS))


def quoting(sentence: str, example: str) -> str:
    """The key for one case of a sentence. The note quotes the first case in place of `{}`."""
    return f"{sentence}\0{example}"


def examples_in(noted: NoteCounts, sentence: str) -> list[str]:
    start = quoting(sentence, "")
    return sorted(key.removeprefix(start) for key in +noted if key.startswith(start))


def notes_of(noted: NoteCounts) -> tuple[str, ...]:
    notes = []
    for sentence, cases in groupby(sorted(+noted), lambda key: key.partition("\0")[0]):
        keys = list(cases)
        note = _filled(sentence, sum(noted[key] for key in keys))
        notes.append(note.replace("{}", brief(keys[0].partition("\0")[2])))
    return tuple(notes)


def dropped_first(notes: Iterable[str]) -> tuple[str, ...]:
    """A page may have room for only the first few notes, and lost data matters most."""
    return tuple(sorted(notes, key=lambda note: not note.startswith("Dropped")))


def _filled(sentence: str, count: int) -> str:
    return re.sub(r"\{([\w ]+)s\}", lambda noun: counted(count, noun[1]), sentence, count=1)


def shareable_notes(notes: Iterable[str]) -> list[str]:
    """The notes for a reader elsewhere. What was skipped is no data, and may name anyone.

    >>> shareable_notes(["Skipped 1 row above the data: 'For Acme, by Ann'."])
    ['Skipped 1 row above the data.']
    """
    return [re.sub(r"(?s)^(Skipped [^:]*):.*", r"\1.", note) for note in notes]


def label_notes(words: Words, minds_case: bool) -> Iterator[str]:
    """Notes on labels that may not mean what the user thinks."""
    if minds_case and (
        variants := sorted(case_variants(words), key=lambda text: (text.casefold(), text))
    ):
        pairs = [
            " and ".join(map(brief, list(own)[:2])) for _, own in groupby(variants, str.casefold)
        ]
        more = f", and {len(pairs) - 3:,} more" if len(pairs) > 3 else ""
        shown = "; ".join(pairs[:3])
        yield f"Some items differ only by case: {shown}{more}. --ignore-case merges them."
    odd = matching(words, f"(?i)^({_LISTED})$|\n")
    if blanks := [text for text in odd if text.lower() in _BLANKS]:
        yield (
            f"Kept {some(blanks)} as an item. If it marks a missing value, add "
            f'--exclude "{blanks[0]}".'
        )
    if broken := [text for text in odd if "\n" in text]:
        yield f"An item spans several lines: {some(broken, 1)}. Check its quotes."
    if sums := [text for text in odd if text.lower() in SUMS]:
        yield f"Kept {some(sums)} as an item. If it is a sum, add --clean totals."


def encoding_notes(encodings: list[str], words: Words, names: Iterable[str]) -> tuple[str, ...]:
    """Name an encoding that is not UTF-8, with an item that would show a wrong one."""
    if not encodings:
        return ()
    shown = (*map(str, as_list(words)), *names)
    odd = min((text for text in shown if not text.isascii()), default=None)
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
