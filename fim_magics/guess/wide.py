"""Proposals in which each column means something: an item (one-hot), or an attribute (table)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from fim_magics.guess.choices import Choices
from fim_magics.guess.clues import Proposal, between
from fim_magics.guess.grouping import Grouping
from fim_magics.guess.headings import is_known, names_an_id
from fim_magics.guess.sample import NUMERIC, Sampled, is_all_flags
from fim_magics.reading.values import YES, truth

_FEWEST_ALIKE = 3
# In a sample of some size, an item is missing from at least this share of the baskets.
_LEAST_BLANK, _ROWS_TO_JUDGE = 0.2, 20
# A category has at most so many values, or one for every few rows.
_MOST_CATEGORIES, _ROWS_A_CATEGORY = 12, 4


def onehot_proposals(choices: Choices) -> Iterator[Proposal]:
    is_told = bool(choices.reading.layout or choices.reading.mark)
    if not choices.sample.is_named and not is_told:
        pool = choices.pool
        if (
            len(pool) >= _FEWEST_ALIKE
            and len(pool[0].cells) >= _FEWEST_ALIKE
            and is_all_flags(pool)
        ):
            clues = {"alike columns hold marks or counts": 0.7}
            yield Proposal("onehot", pool, clues, is_provable=False)
        return
    rest = choices.rest
    if not is_told and any(c.filled and c.index >= len(choices.sample.header or ()) for c in rest):
        return  # a column with no name is no item
    alike, flags = _alike_columns(rest)
    if (len(alike) == len(rest) and (len(rest) > 1 or is_told)) or (is_told and choices.is_picked):
        # Of two unknown words, nothing shows for sure which means yes.
        yield _onehot(rest, len(rest), flags, is_provable=is_told or "blank" not in flags)
        return
    places = {column: column.index - at for at, column in enumerate(alike)}
    block = max((list(run) for _, run in groupby(alike, places.get)), key=len, default=[])
    while block and block[-1].role and not block[-1].is_flag:  # a sum of some of the others
        block.pop()
    for items in [block, alike] if block != alike else [block]:
        if len(items) >= _FEWEST_ALIKE:
            proposal = _onehot(items, len(rest), flags, is_provable=is_told)
            clues = {"the alike columns stand side by side": items is block}
            yield replace(proposal, clues={**proposal.clues, **clues})
    if is_told and rest and len(alike) < _FEWEST_ALIKE:
        yield _onehot(rest, len(rest), {}, is_provable=True)


def _onehot(
    items: Sequence[Sampled], n_columns: int, flags: dict[str, Any], *, is_provable: bool
) -> Proposal:
    marks = {mark.lower() for mark in flags.get("mark", ())}
    cells = Counter[str]()
    for column in items:
        cells.update(column.values)
    n_present = sum(n for value, n in cells.items() if value.lower() in marks or truth(value))
    blank = 1 - n_present / max(len(items) * len(items[0].cells), 1)
    is_all = len(items) == n_columns
    clues = {
        "alike columns hold marks or counts": 1
        if is_all
        else between(len(items) / n_columns, 0, 0.6),
        "they are mostly blank": 1 if is_all else between(blank, 0.5, 0.8),
    }
    return Proposal("onehot", items, clues, is_provable, implied=flags)


def _alike_columns(columns: Sequence[Sampled]) -> tuple[list[Sampled], dict[str, Any]]:
    """The largest group that holds the same two marks, or counts; and the flags for odd marks."""
    has_blanks = any(c.share_filled < 1 or not all(map(truth, c.values)) for c in columns)
    if is_all_flags(columns) and (has_blanks or len({m for c in columns for m in c.marks}) < 2):
        return list(columns), {}
    counts = list(filter(_holds_counts, columns))
    if sum(column.share_of_zeros for column in counts) < _LEAST_BLANK * len(counts):
        counts = []
    worded = [c for c in columns if 0 < len(c.marks) <= 2 and not (c.is_flag and c in counts)]
    ((pair, _),) = Counter(column.marks for column in worded).most_common(1) or [(frozenset(), 0)]
    # Rare items show only the word for no, so the commonest set of marks may lack the other.
    wider = Counter(column.marks for column in worded if column.marks > pair).most_common(1)
    pair = wider[0][0] if wider and wider[0][1] > 1 else pair
    marked = [column for column in columns if column.marks <= pair]
    if len(counts) >= len(marked) or not pair or sum(bool(c.marks) for c in marked) < 2:
        return counts, {}
    uses = Counter[str]()
    for column in marked:
        uses.update({value.lower(): n for value, n in column.values.items()})
    # Most items are missing from most baskets, so the rarer word is yes. An x may mean no.
    open_words = [mark for mark in pair if truth(mark) is not False]
    yes = min(open_words, key=lambda m: (m not in YES or m == "x", uses[m]), default=None)
    if yes is None or (open_words == [yes] and truth(yes)):
        return marked, {}
    blank = tuple(mark for mark in open_words if mark != yes)
    return marked, {"mark": (yes,)} | ({"blank": blank} if blank else {})


def _holds_counts(column: Sampled) -> bool:
    """Numbers that are often zero, under a heading that names no measurement."""
    if not column.marks or (column.is_flag and column.kind in NUMERIC):
        return True
    if column.kind not in NUMERIC or (column.role and is_known(column.name)):
        return False
    is_few = len(column.cells) < _ROWS_TO_JUDGE
    is_best_seller = column.is_amount and column.kind == "integer" and column.share_of_zeros > 0
    return (
        column.share_of_zeros >= _LEAST_BLANK
        or is_best_seller
        or (is_few and len(column.values) <= 5)
    )


def table_proposals(choices: Choices) -> Iterator[Proposal]:
    sample, is_told = choices.sample, bool(choices.reading.layout) or choices.is_picked
    has_outcome = choices.outcome is not None
    if not sample.is_named:
        if (
            choices.reading.layout
            or has_outcome
            or (len(choices.used) > 1 and not sample.is_ragged)
        ):
            has_runs = any(c.is_idlike and Grouping([c]).together > 0.5 for c in choices.used)
            is_mixed = len(choices.used) > 2 and len({c.kind in NUMERIC for c in choices.used}) > 1
            clues = {"the columns are attributes": 1 if is_mixed and not has_runs else 0.35}
            yield Proposal("table", choices.pool, clues, is_provable=is_told or has_outcome)
        return
    # A few customers or ticket kinds make a category like any other, and ages may count up.
    aside = {c for c in choices.aside if c.is_unique or not _is_category(c)}
    aside -= {c for c in aside if c.role == "detail" and c.kind != "date"}
    rest = [column for column in choices.pool if column not in aside]
    usable = (
        rest
        if is_told
        else [c for c in rest if is_quantity(c) or _is_category(c) or c is choices.outcome]
    )
    if not (usable := usable or (choices.pool if is_told else [])):
        return
    is_numeric = all(column.kind in (*NUMERIC, "empty") for column in usable)
    is_provable = len(usable) == len(rest) > 1 and not (is_numeric and not sample.nominal)
    has_key = any(c.role == "basket" and not c.is_unique for c in choices.used) or choices.key
    clues = {"the columns are attributes": 0.4 if has_key else 1 if len(usable) > 2 else 0.75}
    yield Proposal("table", usable, clues, is_provable or is_told or has_outcome)


def is_quantity(column: Sampled) -> bool:
    """Whether intervals of a column's values mean something, as those of an id or a code do not."""
    is_code = any(value[:1] == "0" and value[1:2].isdecimal() for value in column.values)
    is_id = column.kind == "integer" and names_an_id(column.name)
    return column.kind in (*NUMERIC, "empty") and not is_code and not is_id


def _is_category(column: Sampled) -> bool:
    """Whether a column has few enough values for `column=value` to make patterns.

    >>> _is_category(Sampled("ab" * 50)), _is_category(Sampled(list(map(str, range(50)))))
    (True, False)
    """
    most = max(_MOST_CATEGORIES, len(column.filled) // _ROWS_A_CATEGORY)
    return len(column.values) <= most and column.kind != "date"
