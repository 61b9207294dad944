"""Proposals for a table with a row for each item of each basket: its key, and its item."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import compress

from fim_magics.guess.choices import KEY_ROLES, Choices
from fim_magics.guess.clues import Proposal, Strengths, between, score_of
from fim_magics.guess.grouping import Grouping, determines
from fim_magics.guess.headings import is_known
from fim_magics.guess.sample import (
    NEARLY_ALL,
    NUMERIC,
    Sampled,
    TableSample,
    as_sampled,
    shared_share,
)

_MOST_COLUMNS, _MOST_KEYS, _MOST_ITEMS = 30, 4, 4
# Baskets are few if there are under this many, of over so many rows each.
ENOUGH_BASKETS, _USUAL_ROWS, _ABSURD_ROWS = 100, 15, 100
_ROWS_TO_JUDGE = 10
_SHOP = re.compile("shop|store|branch", re.I)


def long_proposals(choices: Choices) -> Iterator[Proposal]:
    sample, reading = choices.sample, choices.reading
    is_told = bool(reading.layout or choices.key or choices.item)
    if not (is_told or sample.is_named or _may_be_headerless(choices)):
        return
    # The customer's or the segments' column may be part of the key too.
    every = choices.used if choices.is_picked else [c for c in sample.sampled if c.filled]
    columns = sorted(every, key=lambda column: not column.role)[:_MOST_COLUMNS]
    columns = [column for column in every if column in columns and column is not choices.item]
    for baskets, of_key in _keys(choices, columns):
        others = [column for column in columns if column not in baskets.key]
        candidates = [column for column in others if column in choices.pool]
        for item, name, of_item in _items(choices, candidates, baskets):
            key, clues = baskets.key[0], {**of_key, **of_item}
            if not (sample.is_named or is_told) and item.kind == key.kind != "integer":
                clues["the key is an item too"] = shared_share([key, item])
            if key.is_idlike and baskets.together < 0.2 and (name or item).kind == "text":
                clues["the rows are sorted by item"] = Grouping([item]).together
            test = None if is_told or reading.where else _presence_test(item, others, baskets)
            is_sure = bool(choices.key) or (
                len(baskets.key) == 1 and (is_told or _is_provable(sample, baskets, item, others))
            )
            stated = {"where": test} if test else {}
            yield Proposal("long", [item], clues, is_sure and not test, baskets.key, name, stated)


def _may_be_headerless(choices: Choices) -> bool:
    """With no header, only even rows can be; and wide ones only with more than plain items."""
    used, sample = choices.used, choices.sample
    if len(used) < 2 or sample.is_ragged or used[1].share_filled < NEARLY_ALL:
        return False
    kinds = {column.kind for column in used}
    is_mixed = len(kinds) > 1 and bool(kinds & {*NUMERIC, "date"})
    return is_mixed or (len(used) <= _MOST_KEYS and len(sample.rows) >= _ROWS_TO_JUDGE)


def _is_provable(
    sample: TableSample, baskets: Grouping, item: Sampled, others: Sequence[Sampled]
) -> bool:
    """Sorted pairs of items look like a key and its items, and so does any table in row order."""
    key = baskets.key[0]
    if sample.is_whole and not baskets.n_later_rows and sum(c.role == "item" for c in others) > 2:
        return False  # each row may be a whole basket
    is_id = (key.is_idlike or baskets.is_headed) and baskets.together > 0.2
    if sample.is_named:
        is_named = key.role in KEY_ROLES and (is_known(key.name) or item.role == "item")
        return is_named or (is_id and baskets.together > 0.5)
    return is_id and (item.kind == "text" or any(column.kind == "date" for column in others))


def _keys(choices: Choices, columns: list[Sampled]) -> Iterator[tuple[Grouping, Strengths]]:
    is_whole = choices.sample.is_whole
    if choices.key:
        as_good_as_any = {"the key is headed as a basket": 1, "a basket's rows lie together": 1}
        yield Grouping(choices.key, is_whole), as_good_as_any
        return
    candidates = [
        Grouping([column], is_whole)
        for column in columns
        if column.kind != "list" and (column.kind != "decimal" or column.role == "basket")
    ]
    alone = {baskets: _of_key_alone(baskets, len(columns), is_whole) for baskets in candidates}
    best = sorted(alone, key=lambda baskets: -score_of(alone[baskets]))[:_MOST_KEYS]
    for at, baskets in enumerate(best):
        if baskets.n_later_rows and any((own.codes == baskets.codes).all() for own in best[:at]):
            continue  # it makes the same baskets as a likelier key
        clues = {**alone[baskets], **_of_other_columns(baskets, columns, candidates)}
        for scope in scopes(baskets, columns)[:2]:  # of equal scores, the first is offered first
            split = Grouping([*baskets.key, scope], is_whole)
            together = max(baskets.together, split.together)
            more = {"a basket's rows lie together": together}
            if not split.n_later_rows and baskets.n_later_rows >= _ROWS_TO_JUDGE:
                more["the baskets have one item each"] = is_whole or baskets.together
            yield split, clues | more
        yield baskets, clues


def _of_key_alone(baskets: Grouping, n_columns: int, is_whole: bool) -> Strengths:
    key = baskets.key[0]
    is_basket = key.role == "basket" and (is_known(key.name) or not key.is_amount)
    is_named = is_basket or (key.role in KEY_ROLES and n_columns <= 2)
    is_amount = key.is_amount and baskets.together < NEARLY_ALL and not is_named
    is_id = (key.is_idlike and not is_amount) or (baskets.is_headed and key.kind != "text")
    rows_each = baskets.n_rows / max(baskets.n_baskets, 1)
    is_few = baskets.n_baskets < ENOUGH_BASKETS and not is_basket
    are_single = float(not baskets.n_later_rows)
    if is_named and (
        baskets.n_rows <= 3 or not key.rises
    ):  # a large file's rows may be shuffled, so its sample may miss their repeats
        are_single *= 0.5 if is_whole and baskets.n_rows > 3 and n_columns > 2 else 0
    return {
        "the key is headed as a basket": is_basket,
        "the key is headed as a person or an id": key.role in ("person", "id"),
        "the key is headed as something else": key.role not in ("", *KEY_ROLES),
        "the key is an id": is_id,
        "a basket's rows lie together": 1 if baskets.is_headed else baskets.together,
        "the baskets are few": is_few * between(rows_each, _USUAL_ROWS, _ABSURD_ROWS),
        "the baskets have one item each": are_single,
    }


def _of_other_columns(
    baskets: Grouping, columns: Sequence[Sampled], rivals: Sequence[Grouping]
) -> Strengths:
    key = baskets.key[0]
    varied = [column for column in columns if column is not key and len(column.values) > 1]
    constant = list(filter(baskets.is_constant, varied))
    finer = (
        rival.key[0]
        for rival in rivals
        if rival.key[0].is_idlike and rival.n_baskets > baskets.n_baskets
        if rival.key[0].role == "basket" or (rival.together > 0.8 and rival.key[0].role != "item")
    )
    is_coarse = key.role != "basket" and any(determines(column, key) for column in finer)
    n_prices = sum(column.kind == "decimal" for column in constant)
    is_dated = any(column.kind == "date" for column in constant)
    return {
        "other columns are constant in a basket": min((len(constant) - n_prices + is_dated) / 2, 1),
        "a price is constant in a basket": n_prices and not is_dated,
        "a finer id lies within the key": is_coarse,
    }


def scopes(baskets: Grouping, columns: Sequence[Sampled]) -> list[Sampled]:
    """The columns that a key may need as well: a customer's day, or the shop of a receipt."""
    key = baskets.key[0]
    comes_back = baskets.n_returns > baskets.n_baskets / 10
    starts_again = comes_back and baskets.together > 0.5
    if key.kind == "date" or (key.role == "basket" and not comes_back):
        return []
    found = [
        column
        for column in columns
        if column is not key
        and column.kind != "decimal"
        and column.role not in ("item", "quantity")
        if (key.role == "person" and column.kind == "date" and baskets.varies(column))
        or baskets.spans_days(column)
        or (_SHOP.search(column.name) and baskets.varies(column))
        or (starts_again and baskets.is_steady(column) and baskets.varies(column))
    ]
    return sorted(found, key=lambda column: Grouping([key, column]).n_returns * starts_again)


def _items(
    choices: Choices, columns: list[Sampled], baskets: Grouping
) -> Iterator[tuple[Sampled, Sampled | None, Strengths]]:
    """Each column that could hold the items, with any column of their names."""
    if choices.item:
        yield choices.item, choices.name, {"the item is headed as one": 1, "the items recur": 1}
        return
    candidates = [column for column in columns if column.kind != "date"] or columns
    found = {column: _of_item(column, candidates, baskets) for column in candidates}
    ranked = sorted(found, key=lambda column: -score_of(found[column]))[:_MOST_ITEMS]
    paired: set[Sampled] = set()
    for code in ranked if choices.reading.names is None else ():
        name = next((own for own in ranked if own not in paired and _is_code_of(code, own)), None)
        if name and code not in paired:
            paired |= {code, name}
            yield code, name, max(found[code], found[name], key=score_of)
    for column in ranked:
        if column not in paired:
            yield column, choices.name, found[column]


def _of_item(column: Sampled, columns: Sequence[Sampled], baskets: Grouping) -> Strengths:
    is_melted = column.name == "value" and any(other.name == "variable" for other in columns)
    role = "item" if is_melted and not column.is_amount else column.role
    rivals = (c for c in columns if c is column or not (c.is_amount or _hardly_recurs(c)))
    finest = max(len(rival.values) for rival in rivals)
    is_lone = _hardly_recurs(column) and len(column.cells) >= 3 * _ROWS_TO_JUDGE and not is_melted
    counts_up = column.counts_up and len(column.cells) > _ROWS_TO_JUDGE / 2
    return {
        "the item is headed as one": role == "item",
        "the item is headed as something else": role not in ("", "id", "item"),
        "the items are words": {"text": 1, "code": 0.5}.get(column.kind, 0),
        "the items recur": 0 if is_lone else 0.8 if column.is_unique else 1,
        "the items are the finest": math.log1p(len(column.values)) / math.log1p(finest),
        "an item comes twice in a basket": between(baskets.repeats(column) or 0, 0.15, 1),
        "the item numbers the rows": counts_up or baskets.is_numbered_by(column),
        "the item is an amount": column.is_amount and len(columns) > 1,
        "the item is often missing": between(column.share_missing, 0, 0.5),
    }


def _hardly_recurs(column: Sampled) -> bool:
    return len(column.values) >= 0.99 * len(column.filled)


def _is_code_of(code: Sampled, name: Sampled) -> bool:
    """Whether two columns are one item's code and its name.

    >>> _is_code_of(Sampled("A1 B2 A1".split()), Sampled("tea jam tea".split()))
    True
    """
    is_code = code.kind in ("integer", "code") and code.role in ("", "id", "item")
    is_as_fine = len(name.values) >= 0.8 * len(code.values) > 1
    if not (is_code and name.kind == "text" and is_as_fine) or code.is_amount:
        return False
    return not ((code.codes < 0) & (name.codes >= 0)).any() and determines(code, name)


def _presence_test(item: Sampled, others: Sequence[Sampled], baskets: Grouping) -> str | None:
    """A melted one-hot table lists every item for every basket, with a yes or no beside it."""
    is_complete = baskets.n_baskets > 3 and (baskets.sizes == len(item.values)).mean() > 0.75
    for column in others if is_complete or item.name == "variable" else ():
        if column.is_flag and len(column.values) > 1 and column.kind not in NUMERIC:
            return f"{column.name} = true"
        if column.kind in NUMERIC and column.share_of_zeros >= 0.3:
            return f"{column.name} > 0"
    return None


def written_once(
    sample: TableSample, key: Sequence[Sampled], others: Sequence[object]
) -> list[Sampled]:
    """Those of the other columns, and the key, that only a basket's first row fills."""
    baskets = Grouping(key[:1], sample.is_whole)
    follows = [False, *baskets.follows.tolist()]
    firsts = [row for row in range(len(follows) - 1) if follows[row + 1] and not follows[row]]

    def n_firsts(column: Sampled) -> int:
        if any(compress(column.cells, follows)):
            return 0
        return sum(bool(column.cells[row]) for row in firsts)

    # One such column that most baskets fill shows the export's style; then a rare one counts too.
    found = [column for column in as_sampled(others) if column is not key[0] and n_firsts(column)]
    is_styled = found and any(n_firsts(c) >= max(2, len(firsts) / 2) for c in sample.sampled)
    return [key[0]] * baskets.is_headed + (found if is_styled else [])
