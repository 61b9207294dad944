"""What a preview's values show: keys, items, amounts, lists and labels. None decides alone."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fim_magics.reading.infer.column_roles import TOTAL, is_known
from fim_magics.reading.infer.preview import (
    NUMERIC,
    Column,
    filled_rows,
    is_all_flags,
    is_padded,
    repeats_within_rows,
    series,
    shared_share,
)
from fim_magics.reading.items import likeliest_separator
from fim_magics.reading.values import is_clock, truth

KEY_ROLES = ("basket", "person", "id")
# The rows of each key that has several.
Groups = list[list[int]]

_NUMBERED = re.compile(r"((?:[^\W\d]+[ _.-]?){0,3}?)[ _#.-]{0,2}(\d{1,18})")
_BASKET_STEM = re.compile(r"t|tid|tx|txn|tr|trans\w*|order|basket", re.I)


def groups_of(key: Sequence[Column]) -> Groups:
    """The rows that share a key.

    >>> groups_of([Column("1 1 2 1".split())])
    [[0, 1, 3]]
    """
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, cells in enumerate(zip(*(column.cells for column in key), strict=True)):
        if all(cells):
            rows.setdefault(cells, []).append(row)
    return [group for group in rows.values() if len(group) > 1]


def stands_together(column: Column) -> float:
    """From 0 to 1, how far equal values are adjacent beyond chance, as an order's rows are.

    >>> stands_together(Column("aabbccdd")), stands_together(Column("abcdabcd"))
    (1.0, 0.0)
    """
    cells = column.filled
    repeats = len(cells) - len(column.values)
    chance = sum(n * (n - 1) for n in column.values.values()) / max(len(cells), 1)
    if repeats <= chance:
        return 0.0
    together = sum(above == below for above, below in pairwise(cells))
    return max(together - chance, 0) / (repeats - chance) * min(repeats / 4, 1)


def repeats_within(column: Column, groups: Groups) -> float:
    """The share of a key's later rows that repeat a value: 1 for its date, 0 for its items.

    >>> repeats_within(Column("aab"), [[0, 1, 2]])
    0.5
    """
    filled = [[column.cells[row] for row in group if column.cells[row]] for group in groups]
    later = sum(len(cells) - 1 for cells in filled if cells)
    return sum(len(cells) - len(set(cells)) for cells in filled) / later if later else 0.0


def counts_within(column: Column, groups: Groups) -> bool:
    """Whether a column numbers the rows of each key, as a line number does.

    >>> counts_within(Column("s1 s2 s1 s2 s3".split()), [[0, 1], [2, 3, 4]])
    True
    """
    found = [[_NUMBERED.fullmatch(column.cells[row]) for row in group] for group in groups]
    numbers = [[int(match[2]) for match in group if match] for group in found if all(group)]
    steps = Counter(b - a for group in numbers for a, b in pairwise(group))
    starts = Counter(group[0] for group in numbers)
    if len(numbers) < max(len(groups), 2):
        return False
    is_even = max(steps[1], steps[10]) >= 0.9 * steps.total()
    return is_even and (max(starts.values()) >= 0.9 * len(groups) or column.is_unique)


def determines(first: Column, second: Column) -> bool:
    """Whether a value of one column nearly always comes with the same value of the other.

    >>> determines(Column("aabc"), Column("xxyy")), determines(Column("xxyy"), Column("aabc"))
    (True, False)
    """
    pairs = set(filter(all, zip(first.cells, second.cells, strict=True)))
    return bool(pairs) and len({value for value, _ in pairs}) >= 0.9 * len(pairs)


def is_code_of(code: Column, name: Column) -> bool:
    """Whether two columns are one item's code and its name.

    >>> is_code_of(Column("A1 B2 A1".split()), Column("tea jam tea".split()))
    True
    """
    is_complete = all(own or not other for own, other in zip(code.cells, name.cells, strict=True))
    is_as_fine = len(name.values) >= 0.8 * len(code.values) > 1
    is_coded = code.kind in ("integer", "code") and name.kind == "text"
    return is_coded and is_complete and is_as_fine and determines(code, name)


def is_amount(column: Column) -> bool:
    """Whether a column holds prices, quantities, ratings or yes and no.

    >>> is_amount(Column("1 2 1 12".split())), is_amount(Column("41 7 300 41".split()))
    (True, False)
    """
    if column.kind != "integer":
        return column.kind == "decimal" or column.is_flag
    numbers = Counter(cell.removesuffix(".0") for cell in column.filled)
    small = sum(numbers[str(number)] for number in range(6))
    return small == numbers.total() or max(numbers["0"], numbers["1"]) >= 0.3 * numbers.total()


def day_varies_within(column: Column, groups: Groups) -> bool:
    """Whether a column of dates differs within many keys, as a customer's visits do.

    >>> day_varies_within(Column(["2024-01-01 9:00", "2024-01-02 9:00"]), [[0, 1]])
    True
    """
    if column.kind != "date" or is_clock(column.filled[0]):
        return False
    days = [re.sub(r"[ T]\d+:.*", "", cell) for cell in column.cells]
    varied = sum(len({days[row] for row in group} - {""}) > 1 for group in groups)
    return varied > 0.3 * len(groups)


def stem_of(label: str) -> str | None:
    """What stands before a label's number; None if it has none.

    >>> stem_of("Visit 12"), stem_of("7"), stem_of("milk")
    ('visit', '', None)
    """
    found = _NUMBERED.fullmatch(label) if len(label) <= 60 else None
    return found and found[1].strip(" _.-").casefold()


def numbers_the_rows(labels: Sequence[str]) -> bool:
    """Whether labels count as a list of baskets does, rather than as names with digits do.

    >>> numbers_the_rows(["T100", "T200"]), numbers_the_rows(["A4", "A5"])
    (True, False)
    """
    stems = set(map(stem_of, labels))
    if len(stems) > 1 or (stem := stems.pop()) is None or len(set(labels)) < len(labels):
        return False
    numbers = [int(re.sub(r".*\D", "", label)) for label in labels]
    steps = {b - a for a, b in pairwise(numbers)}
    starts_round = numbers[0] in (0, 1, *steps) or numbers[0] % 100 in (0, 1)
    is_even = len(steps) == 1 and steps <= {1, 10, 100, 1000} and (starts_round or len(labels) > 4)
    is_long = len(labels) > 7 and (bool(stem) or min(steps) > 0)
    return is_even or is_long or bool(_BASKET_STEM.fullmatch(stem))


def is_row_id(column: Column, others: Sequence[Column]) -> bool:
    """Whether a column below a header names its rows, and so holds no items.

    >>> is_row_id(Column("1 2 3 4".split(), "nomer"), [])
    True
    """
    if not column.filled or column.is_count:
        return False
    if column.index == 0 and column.kind == "code" and len(column.cells) > 3 and column.counts_up:
        return True
    if column.unnamed or column.name.casefold() == "row labels":
        is_index = column.index == 0 or column.heading.startswith("__index")
        return column.is_unique if is_index else len(column.cells) > 3 and column.counts_up
    if column.role in KEY_ROLES and is_known(column.name):
        return not column.is_flag or (column.is_unique and column.role == "id")
    if column.role in KEY_ROLES and column.is_unique:
        return not column.is_flag
    if column.index > 0 or not column.is_unique or len(column.filled) < len(column.cells):
        return False
    if column.kind not in NUMERIC:
        is_marked = all(c.is_flag or c.kind in NUMERIC for c in others if c is not column)
        return not column.is_flag and (is_marked or len(column.cells) > 20)
    digits = [int(cell) for cell in column.filled if cell.isdecimal() and len(cell) < 20]
    rising = len(digits) == len(column.cells) and all(a < b for a, b in pairwise(digits))
    is_marked = len(others) > 2 and all(c.is_flag for c in others if c is not column)
    return len(digits) > 3 and (
        column.counts_up or is_marked or (rising and (digits[0] > 99 or len(digits) > 7))
    )


def is_row_total(column: Column, others: Sequence[Column]) -> bool:
    """Whether a column is a pivot table's margin: so named, last, and never zero.

    >>> columns = [Column("ab"), Column("10", "x"), Column("01", "y"), Column("11", "Total")]
    >>> is_row_total(columns[-1], columns)
    True
    """
    return (
        column is others[-1]
        and column.kind in NUMERIC
        and bool(re.fullmatch(TOTAL, column.name, re.I))
        and holds_quantities([c for c in others[1:-1] if not is_row_id(c, others)])
        and all(map(truth, column.cells))
    )


def counts_the_rest(column: Column, rest: Sequence[Column]) -> bool:
    """Whether each line starts with the number of its items.

    >>> counts_the_rest(Column("21"), [Column("ab"), Column(["c", ""])])
    True
    """
    if column.kind != "integer" or column.counts_up or len(column.values) < 2:
        return False
    is_long = len(column.cells) > 20 or all(other.kind not in NUMERIC for other in rest[:5])
    return is_long and [str(len(row)) for row in filled_rows(rest)] == list(column.cells)


def is_unlike_items(first: Column, rest: Sequence[Column]) -> bool:
    """Whether a line's first cell is a date or an id, of a kind that its other cells are not.

    >>> is_unlike_items(Column(["T1", "T2"]), [Column(["milk", "tea"])])
    True
    """
    if not rest or len(first.cells) < 2 or len(first.filled) < len(first.cells):
        return False
    kinds = {column.kind for column in rest[:5]} - {"empty"}
    if first.kind == "date":
        return "date" not in kinds
    others = {value for column in rest for value in column.values}
    if not first.is_idlike or not others.isdisjoint(first.values):
        return False
    if first.kind == "integer":
        return bool(kinds - set(NUMERIC)) and rest[0].kind not in NUMERIC
    stems = {re.sub(r"\d+", "", value) for value in first.values}
    is_alike = any(re.sub(r"\d+", "", value) in stems for value in others)
    return len(stems) == 1 and not is_alike and numbers_the_rows(list(first.values))


def chance_of_lone_firsts(first: Column, rest: Sequence[Column]) -> float:
    """How likely it is that each line's first item is met nowhere else, were it like the others.

    >>> chance_of_lone_firsts(Column(["ann", "bob", "cy"]), [Column("aaa")])
    0.015625
    """
    others = Counter(cell for column in rest for cell in column.filled)
    is_lone = first.is_unique and len(first.filled) == len(first.cells)
    if not is_lone or 10 * sum(value in others for value in first.values) > len(first.values):
        return 1.0
    lone = (1 + sum(count == 1 for count in others.values())) / (others.total() + 1)
    return float(lone ** len(first.cells))


def spread_items(columns: Sequence[Column]) -> list[Column]:
    """The columns below a header over which each row's items are spread; or none.

    >>> len(spread_items([Column("ab", "Item 1"), Column("ba", "Item 2")]))
    2
    """
    numbered = series(columns)
    candidates = numbered or [c for c in columns if c.role not in (*KEY_ROLES, "time", "quantity")]
    used = [column for column in candidates if column.filled]
    if len(candidates) < 2 or not used or is_all_flags(used) or repeats_within_rows(used):
        return []
    zeros = sum(column.values["0"] + column.values["0.0"] for column in used)
    if zeros > len(used[0].cells) or any(c.kind in ("decimal", "date", "list") for c in used):
        return []
    if numbered and numbered[0].role == "item":
        return numbered
    shared = shared_share(used)
    if numbered:
        is_bare = numbered[0].unnamed or numbered[0].name.isdecimal()
        is_shared = shared > 0.3 and used[0].kind != "integer"
        return numbered if is_bare or is_padded(used) or is_shared else []
    worded = all(column.kind != "integer" and not column.is_flag for column in used)
    return candidates if worded and shared_share(used[:2]) > 0.3 and is_padded(used) else []


def holds_quantities(columns: Sequence[Column]) -> bool:
    """Whether the columns count items: numbers, many of them zero or blank.

    >>> holds_quantities([Column("203"), Column("010")])
    True
    """
    used = [column for column in columns if column.filled]
    if not used or not all(column.is_flag or column.kind in NUMERIC for column in used):
        return False
    if any(map(_is_measurement, used)):
        return False
    present = sum(n for c in used for value, n in c.values.items() if truth(value))
    return present <= 0.75 * len(columns) * len(used[0].cells)


def _is_measurement(column: Column) -> bool:
    if column.is_flag or column.is_count:
        return False
    never_zero = len(column.filled) == len(column.cells) and all(map(truth, column.values))
    return (bool(column.role) and is_known(column.name)) or (never_zero and len(column.values) > 5)


def is_category(column: Column) -> bool:
    """Whether a column has few enough values for `column=value` to make patterns.

    >>> is_category(Column("ab" * 50)), is_category(Column(list(map(str, range(50)))))
    (True, False)
    """
    return len(column.values) <= max(12, len(column.filled) // 4) and column.kind != "date"


def list_separator(column: Column) -> str:
    """The separator within the cells of a column of lists.

    >>> list_separator(Column(["tea + jam", "milk"]))
    '+'
    """
    texts = list(column.values)
    if column.kind == "list":
        texts = [text.strip("[]{}()") for text in texts]
    sep = likeliest_separator(texts)
    n_separated = 0 if sep == " " else sum(sep in text for text in texts)
    if sum("\n" in text for text in texts) > max(len(texts) / 5, n_separated):
        return "\n"
    if sep != " ":
        return sep
    if 3 * sum(" + " in text for text in texts) > len(texts):
        return "+"
    is_spaced = any(re.search(r"""['"] +['"]|\d +\d""", text) for text in texts)
    if column.kind == "list" and not is_spaced:
        return ","
    return " " if any(" " in text for text in texts) else ","


def parts_recombine(column: Column) -> float:
    """The share of values with several parts that all turn up in other company too.

    >>> parts_recombine(Column(["a, b", "b, c", "a, c"])), parts_recombine(Column(["a, x", "b, x"]))
    (1.0, 0.0)
    """
    sep = list_separator(column)
    lists = {frozenset(filter(None, map(str.strip, v.split(sep)))) for v in column.values}
    uses = Counter(part for parts in lists for part in parts)
    mixed = sum(len(parts) > 1 and all(uses[part] > 1 for part in parts) for parts in lists)
    return mixed / max(len(lists), 1)


def holds_lists(column: Column, *, one_row_each: bool = False) -> bool:
    """Whether cells are lists, and not labels that hold a comma.

    Where there is `one_row_each` for the baskets, labels are no plausible reading.

    >>> holds_lists(Column(["tea, jam", "tea"]), one_row_each=True)
    True
    """
    if column.kind in ("list", "date", "integer", "empty"):
        return column.kind == "list"
    sep = list_separator(column)
    parts = [[item.strip() for item in value.split(sep) if item.strip()] for value in column.values]
    words = [item for items in parts for item in items]
    several = sum(len(items) > 1 for items in parts) / len(parts)
    recurring = 1 - len(set(words)) / max(len(words), 1)
    plural = column.role == "basket" or column.name.lower().endswith(("s", "set", "list", "bought"))
    if column.kind == "decimal":  # 1,2 may be a number or two ids
        has_more = any(len(items) > 2 for items in parts)
        return sep == "," and one_row_each and (has_more or (plural and column.role == "item"))
    if sep == " ":
        coded = all(re.search(r"\d", word) for word in words)
        named = plural and column.role in ("item", "basket")
        return one_row_each and several > 0.3 and (named or coded or parts_recombine(column) > 0.4)
    if not one_row_each:
        is_uneven = len(set(map(len, parts))) > 2 and parts_recombine(column) > 0.5
        return is_uneven or (plural and several > 0.5 and recurring > 0.3)
    if plural and column.role:
        return several > 0.1
    return several > 0.3 and (recurring > 0.15 or (column.unnamed and column.index == 0))
