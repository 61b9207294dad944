"""Verify a reading on all the rows. Most checks need only the distinct labels and the census."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from fim_magics.errors import MiningError, brief, some
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import Words, as_list
from fim_magics.reading.chunks import Census
from fim_magics.reading.infer.doubts import Doubt, Keywords
from fim_magics.reading.infer.plan import Plan
from fim_magics.reading.infer.preview import Column, Preview, kind_of
from fim_magics.reading.items import CELL_BORDER, WIDE_SEPARATORS
from fim_magics.reading.word_search import matching

if TYPE_CHECKING:
    from fim_magics.reading.datasets import Dataset
    from fim_magics.reading.reader import Reader

ROUNDED_ID = r"^\d([.,]\d+)?[eE]\+[1-9]\d$"
NAMED_BUT_UNCODED = "Dropped {rows} with a name but no code."
_SEPARATORS = (",", ";", "\t", "|", *WIDE_SEPARATORS)
_WINDOW = 200


def verify(dataset: "Dataset", census: Census, words: Words) -> None:
    """Raise a doubt if the rows as a whole speak against what the first of them suggested."""
    first, options = dataset.sources[0], dataset.recipe.options
    reader = dataset.readers[0] if dataset.readers else None
    if options.sep is None and dataset.is_written:
        if census.n_baskets == census.n_entries > 1 and are_letters(words):
            cause = "each basket has one item, whose letters may be the items"
            raise Doubt(
                first.name,
                cause,
                [{"sep": ""}, {"sep": _separator(dataset) or ","}],
                always_ask=True,
            )
        if sep := _separator(dataset):
            _check_splitting(first.name, sep, words)
    if reader and reader.plan.layout == "long":
        _check_long(reader, dataset.readers, census, words, options)


def _separator(dataset: "Dataset") -> str | None:
    """The separator that was inferred between items, if any was."""
    first = dataset.sources[0]
    if dataset.readers and first is dataset.readers[0]:
        plan, sep = dataset.readers[0].plan, dataset.readers[0].table.preview.sep
        return sep if plan.layout == "lines" and sep != CELL_BORDER else None
    return getattr(first, "split_at", None)


def _check_splitting(name: str, sep: str, words: Words) -> None:
    suspects = matching(words, f"[{''.join(_SEPARATORS)}\\[\\](){{}}<\\\\]")
    labels = set(map(str, as_list(words))) if suspects else set()
    for other in (other for other in _SEPARATORS if other != sep):
        joined = [label for label in suspects if joins_labels(label, other, labels)]
        if joined and len(joined) >= len(labels) // 200:
            cause = f"{brief(joined[0])} is an item, and so are its parts on each side of {other!r}"
            readings = [{"sep": other}, {"sep": sep}]
            raise Doubt(name, cause, readings, is_settled=sep == " ", always_ask=True)
    if broken := broken_brackets(suspects) or markup(suspects):
        cause = f"{some(broken, 2)} would be items, which looks like a notation cut apart"
        raise Doubt(name, f"{cause}. If not, remove the marks", [{"sep": sep}], always_ask=True)


def _check_long(
    reader: "Reader", readers: Sequence["Reader"], census: Census, words: Words, options: Options
) -> None:
    plan = reader.plan
    if reader.table.preview.sep:
        refuse_rounded(plan.items[0], matching(words, ROUNDED_ID))
    if plan.name and options.names is None and census.tally[NAMED_BUT_UNCODED]:
        raise Doubt(
            reader.name, "some rows have no code", [{"item": plan.name.name}], is_settled=True
        )
    if not options.basket and keys_start_again(plan, census):
        before, after = _around_restart(readers)
        if not is_sorted_by_item(before[plan.items[0].name], after[plan.items[0].name]):
            key = plan.key[0].name
            columns = reader.table.preview.columns
            others = [c.name for c in columns if c.role not in ("item", "quantity")]
            scopes = [n for n in others if n != key and marks_off(before[n], after[n])]
            readings: list[Keywords] = [{"basket": [key, scope]} for scope in scopes[:2]]
            item = {} if options.item is not None or plan.name else {"item": plan.items[0].name}
            cause = f"the values of {key} start again further down, perhaps for other baskets"
            readings = [reading | item for reading in (*readings, {"basket": key})]
            raise Doubt(reader.name, cause, readings, always_ask=True)


def are_letters(words: Words) -> bool:
    """Whether labels look like baskets of letters run together.

    >>> are_letters(["ACD", "BCE", "ABCE"]), are_letters(["milk", "tea", "jam"])
    (True, False)
    """
    texts = [word for word in as_list(words[:200]) if isinstance(word, str)]
    if len(texts) < 2 or not all(t.isalpha() and len(set(t)) == len(t) for t in texts):
        return False
    letters = "".join(texts)
    is_ordered = all(list(text) == sorted(text) for text in texts)
    is_plain = letters.isupper() or is_ordered or len(texts) > 4
    return is_plain and len(set(letters)) <= 0.7 * len(letters)


def joins_labels(label: str, sep: str, labels: set[str]) -> bool:
    """Whether a label is other labels with a separator between them.

    >>> joins_labels("tea;jam", ";", {"tea", "jam"})
    True
    """
    parts = [part.strip() for part in label.split(sep)]
    return len(parts) > 1 and all(part in labels for part in parts)


def broken_brackets(labels: Sequence[str]) -> list[str]:
    """A label that opens a bracket and another that closes it, if there are such.

    >>> broken_brackets(["{tea", "milk (1 l)", "jam}"])
    ['{tea', 'jam}']
    """
    for opener, closer in ("{}", "[]", "()"):
        depths = {label: label.count(opener) - label.count(closer) for label in labels}
        ends = [pick(depths, key=depths.__getitem__) for pick in (max, min)] if depths else []
        if ends and depths[ends[0]] > 0 > depths[ends[1]]:
            return ends
    return []


def markup(labels: Sequence[str]) -> list[str]:
    r"""The labels that hold HTML tags or LaTeX commands.

    >>> markup(["<td>tea", r"\textbf{jam}", "size <5"])
    ['<td>tea', '\\textbf{jam}']
    """
    marked = re.compile(r"</?(?:t[dhr]|li|br|b|i|p|span|div)\b[^<>]*>|\\[a-z]{3,}\{|\\hline").search
    return list(filter(marked, labels))


def refuse_rounded(column: Column, rounded: Sequence[str]) -> None:
    if rounded:
        raise MiningError(
            f"The column {column.name} holds {brief(rounded[0])}: an id that a spreadsheet has "
            "rounded. Export that column again as text."
        )


def swallows_rows(cell: str, sep: str, preview: Preview) -> bool:
    r"""Whether a quoted cell of several lines is the end of one row and the start of others.

    >>> swallows_rows("x,b\n3,y,c\n4,12", ",", Preview(None, [["1", "x", "a"]]))
    True
    """
    first, *middle, last = cell.split("\n")
    n_seps, kind = len(preview.rows[0]) - 1, preview.columns[0].kind
    is_whole = first.count(sep) + last.count(sep) == n_seps
    is_whole &= all(line.count(sep) == n_seps for line in middle)
    starts = [line.split(sep)[0].strip() for line in (*middle, last)]
    return is_whole and kind != "text" and all(kind_of(start) == kind for start in starts)


def keys_start_again(plan: Plan, census: Census) -> int:
    """How often a key comes back further down, if its rows stood together and that is often.

    >>> keys_start_again(Plan("long", (), in_runs=True), Census(n_baskets=10, n_runs=20))
    10
    """
    returns = census.n_runs - census.n_baskets
    return returns if plan.in_runs and returns > 2 + census.n_baskets / 5 else 0


def is_sorted_by_item(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether keys start again only because other items begin, as in a file sorted by aisle.

    >>> is_sorted_by_item(["tea", "tea"], ["jam", "jam"])
    True
    """
    met = set(before)
    return met.isdisjoint(after) and 2 * len(met) <= len(before)


def marks_off(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether a column changes just where the keys start again, as a shop or a day does.

    >>> marks_off("aaab", "cccc"), marks_off("abab", "abab")
    (True, False)
    """
    is_steady = 2 * sum(1 for _ in groupby(before)) <= len(before)
    return is_steady and bool(after) and before[-1] != after[0]


def _around_restart(
    readers: Sequence["Reader"],
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Each column's cells just before the keys first start again, and just after."""
    names = [column.name for column in readers[0].table.preview.columns]
    key, seen = readers[0].plan.key[0].index, set[str]()
    rows: list[tuple[str, ...]] = []
    start = n_returns = 0
    for value, run in groupby(_rows(readers, names), lambda row: row[key]):
        if value and value not in seen:
            seen.add(value)
            del rows[:-_WINDOW]
            rows += run
            start, n_returns = len(rows), 0
        else:
            rows += run
            n_returns += 1
            if n_returns >= 3 and len(rows) - start >= min(_WINDOW, start):
                break
    sides = (rows[:start], rows[start : start + _WINDOW])
    before, after = ({n: [row[at] for row in side] for at, n in enumerate(names)} for side in sides)
    return before, after


def _rows(readers: Sequence["Reader"], names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for reader in readers:
        yield from reader.text_rows(names)
