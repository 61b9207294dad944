"""Find a table's header, and any title above it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fim_magics.guess.doubts import Doubt
from fim_magics.guess.headings import is_known, is_sure, role
from fim_magics.guess.sample import (
    NUMERIC,
    Sampled,
    TableSample,
    chance_of_new,
    is_all_flags,
    kind_of,
    repeats_within_rows,
    series,
    shared_share,
)
from fim_magics.options.declarations import DECLARATIONS, Stage
from fim_magics.options.reading import Reading
from fim_magics.reading.preview import Rows, squeezed
from fim_magics.reading.values import truth

ROWS_JUDGED = 100
_MOST_TITLE_ROWS, _MOST_LINES_OF_PROSE, _COLUMNS_JUDGED = 20, 5, 60
# A row of nothing but new words is a header if its chance of being data is under the first limit.
# Where columns share their values, as in baskets, the last applies; up to the second, we ask.
_AS_A_RECORD, _AS_A_BASKET, _SURELY_NO_BASKET = 0.02, 0.002, 0.0001
_AS_A_LONE_ITEM = 0.005
_CELLS_OF_A_TITLE = 3
_NAMED_BY_FLAGS, _DOUBTFUL = 100.0, 0.5
_ONE_COLUMN = re.compile(
    r"(item|product|basket|transaction)(set)?s?(list|bought)?|(good|order|tag|genre|ingredient)s"
)
_TITLE_WORDS = re.compile(r"\b(report|export\w*|data(set)?|sales|transactions|baskets)\b", re.I)
_PLAIN_STEMS = re.compile(r"(col|column|field|var|v|x)?[ _.]*\d+", re.I)


class Heading(NamedTuple):
    """The first `skip` rows are no data. `notation` says what is odd about any header."""

    skip: int
    header: bool
    notation: tuple[str, ...] = ()


def find_heading(rows: Rows, gaps: set[int], reading: Reading, name: str) -> Heading:
    """`rows` are those that hold something; `gaps` are the ones with an empty row above them."""
    first = _titles_before_gap(rows, gaps) if reading.skip is None else reading.skip
    if reading.header is False or not rows[first:]:
        return Heading(first, False)
    widths = [len(row) - row.count("") for row in rows]
    last = first if reading.skip is not None else min(_MOST_TITLE_ROWS, len(rows) - 1)
    # A title is narrower than the header, or set apart from it.
    places = [
        at
        for at in range(first, last + 1)
        if at == first
        or at in gaps
        or (
            (at == first + 1 or widths[at] > max(widths[first:at]))
            and _may_be_title(rows[at - 1], rows[at])
        )
    ]
    wanted = {squeezed(own) for own in (*reading.basket, reading.item) if own is not None}
    scores = {at: _score(rows[at], rows[at + 1 :], wanted, at > first) for at in places}
    best = max(scores, key=scores.__getitem__)
    if scores[best] <= _DOUBTFUL:
        if not (reading.header or _must_have_header(rows[first:], reading)):
            if scores[first] and reading.layout is None:
                cause = "its first row may be a header, or a basket of items that come only there"
                raise Doubt(name, cause, [{"header": True}, {"header": False}])
            return Heading(first, False)
        # The header of an even table is as wide as its rows.
        is_even = reading.header and not TableSample(None, rows[last:]).is_ragged
        best = next((at for at in places if widths[at] > 1), first) if is_even else first
    body = rows[best + 1 :]
    notation = ("subheader",) * _is_subheader(body)
    return Heading(best, True, notation + ("rownames",) * _has_row_names(rows[best], body))


def _may_be_title(row: Sequence[str], below: Sequence[str]) -> bool:
    """A row with nearly as many different cells as the next is a title only above known names."""
    n_cells = len(set(row) - {""})
    return n_cells <= max(len(below) / 2, _CELLS_OF_A_TITLE) or any(map(is_known, below))


def _must_have_header(rows: Rows, reading: Reading) -> bool:
    """Whether the flags only make sense if the first row names the columns."""
    names = [
        re.split("[<>=!]", str(own))[0]
        for option, value in reading.given(Stage.LAYOUT | Stage.ATTRIBUTE).items()
        if DECLARATIONS[option].names_columns and value is not False
        for own in DECLARATIONS[option].write(value)
    ]
    if any(not re.fullmatch(r"(col\d+|[,: ])+\w*", name, re.I) for name in names):
        return True
    if reading.layout not in ("table", "onehot"):
        return False
    first, *body = rows
    return len(set(first)) == len(first) and not any(
        cell in column.values or (kind_of(cell) in NUMERIC and reading.layout == "table")
        for cell, column in zip(first, TableSample(None, body).columns, strict=False)
    )


def _titles_before_gap(rows: Rows, gaps: set[int]) -> int:
    """How many rows at the top are prose that an empty row sets apart from the data."""
    count = min(gaps - {0}, default=0)
    is_spaced_out = len(gaps) > 2 + len(rows) / 10
    if not 0 < count <= _MOST_LINES_OF_PROSE or len(rows) - count < 2 or is_spaced_out:
        return 0
    above, data = [list(filter(None, row)) for row in rows[:count]], rows[count:]
    below = {cell for row in data for cell in row if cell}
    if any(cell in below for row in above for cell in row):
        return 0
    if not all(any(kind_of(cell) == "text" for cell in row) for row in above):
        return 0
    is_narrow = max(map(len, above)) < max(len(row) - row.count("") for row in data)
    widths = {len(row) for row in rows[count - 1 :]}
    if len(widths) == 1 and widths != {1} and not is_narrow:
        return 0  # the top of the table itself
    is_prose = all(len(row) == 1 and row[0].count(" ") > 2 for row in above)
    is_titled = any(_TITLE_WORDS.search(" ".join(row)) for row in above)
    return count if is_prose or is_titled or all(kind_of(c) != "text" for c in below) else 0


def _score(row: Sequence[str], body: Rows, wanted: set[str], is_below_title: bool) -> float:
    """How strongly a row looks like the header of the rows below it; 0 if it does not."""
    if wanted and wanted <= set(map(squeezed, row)):
        return _NAMED_BY_FLAGS
    row = row[:_COLUMNS_JUDGED]
    cells, same = list(filter(None, row)), list(map(str.casefold, row))
    body = [other[:_COLUMNS_JUDGED] for other in body]
    if not cells:
        return 0
    if not body:
        return float(_names_roles(cells) and not is_below_title)
    is_wordy = 5 * sum(kind_of(cell) not in ("text", "code") for cell in cells) < len(cells)
    if is_wordy and (len(cells) > 3 or any(map(is_known, cells))):  # a header may come again
        others = [other for other in body if list(map(str.casefold, other)) != same]
        body = others if 2 * len(others) >= len(body) else body
    sample = TableSample(row, body)
    named = [column for column in sample.sampled if column.heading]
    if not is_wordy:
        return float(_are_numbers_a_header(sample, named))
    if name_their_own_cells(named):
        return 1 + len(cells)
    n_used = sum(bool(column.filled) for column in sample.columns)
    spans_them = 2 * len(cells) >= n_used and len(row) >= n_used - (not sample.is_ragged)
    unlike = [c for c in named if spans_them and _is_unlike(c, sample.is_ragged)]
    everywhere = Counter(cell for other in body for cell in other if cell)
    n_met_below = sum(c.heading in everywhere for c in named if c not in unlike)
    if 4 * n_met_below > len(cells) or 2 * len(set(cells)) <= len(cells):
        return 0
    n_known = sum(map(is_known, cells))
    is_named = (
        _names_roles(cells)
        or _is_numbered(named)
        or (len(cells) == 1 and _ONE_COLUMN.fullmatch(squeezed(cells[0])))
        or (role(cells[0]) in ("basket", "id") and n_known == len(cells) and named[0].is_idlike)
    )
    if unlike or is_named:
        return 1 + len(unlike) + 2 * n_known + len(cells) / 1000
    if len(cells) == 1 and not is_below_title:  # it may head a column of lists
        words = Counter(re.findall(r"\w+", " ".join(everywhere.elements())))
        is_new = words.keys().isdisjoint(re.findall(r"\w+", cells[0]))
        return _DOUBTFUL if is_new and chance_of_new(words) < _AS_A_LONE_ITEM else 0
    is_as_wide = len(row) >= n_used and len(named) > 1 and not n_met_below
    return _novelty_score(named, everywhere) if is_as_wide else 0


def _novelty_score(named: Sequence[Sampled], everywhere: Counter[str]) -> float:
    """For a row of words that are met nowhere below."""
    is_columnar = shared_share(named) < 0.05 or repeats_within_rows(named)
    if is_columnar and all(column.filled for column in named):
        return float(math.prod(chance_of_new(column.values) for column in named) < _AS_A_RECORD)
    chance = chance_of_new(everywhere) ** len(named)
    return 1 if chance < _SURELY_NO_BASKET else _DOUBTFUL if chance < _AS_A_BASKET else 0


def _is_unlike(column: Sampled, is_ragged: bool) -> bool:
    """Whether a column's heading is a word, above numbers, dates, codes, lists, or yes and no."""
    is_met = column.heading.casefold() in map(str.casefold, column.values)
    if is_met or kind_of(column.heading) not in ("text", "code"):
        return False
    if column.is_flag and any(len(mark) > 1 or not mark.isalpha() for mark in column.marks):
        return True
    if is_ragged:
        return False
    if column.kind == "code":
        is_ordered = len(column.values) > 2 and min(column.steps, default=-1) >= 0
        is_likely = is_known(column.heading) or len(column.values) > 10 or is_ordered
        return kind_of(column.heading) == "text" and is_likely
    return column.kind not in ("text", "empty")


def name_their_own_cells(named: Sequence[Sampled]) -> bool:
    """Whether columns hold their own heading for yes, and some word for no.

    >>> name_their_own_cells([Sampled(["tea", "no"], "tea"), Sampled(["no", "jam"], "jam")])
    True
    """
    own = [c for c in named if c.is_flag and c.heading in c.values and truth(c.heading) is None]
    others = {value for column in own for value in column.values if value != column.heading}
    has_no = any(len(value) > 1 or not value.isalpha() for value in others)
    is_keyed = len(named) > len(own) and _is_unlike(named[0], is_ragged=False)
    n_own = len({column.heading for column in own})
    return n_own > 1 and 2 * n_own >= len(named) and (has_no or is_keyed)


def _names_roles(cells: Sequence[str]) -> bool:
    roles = {role(cell) for cell in cells if is_known(cell)}
    may_be_items = all(cell[-1].isdigit() for cell in cells) or not any(map(is_sure, cells))
    return "item" in roles and bool(roles & {"basket", "person", "id"}) and not may_be_items


def _is_numbered(named: Sequence[Sampled]) -> bool:
    """Whether the headings are `Item 1, Item 2`, above cells that are not."""
    columns = series(named)
    if not columns or 2 * len(columns) < len(named):
        return False
    first = columns[0].heading
    stem = first.rstrip("0123456789").lower()
    if any(value.lower().startswith(stem) and value[-1].isdigit() for value in columns[0].values):
        return False
    return is_known(first) or (bool(_PLAIN_STEMS.fullmatch(first)) and columns[0].kind != "code")


def _are_numbers_a_header(sample: TableSample, named: Sequence[Sampled]) -> bool:
    """Numbers head the columns of a one-hot table of ids, and those of a frame's export."""
    numbers = [column for column in named if kind_of(column.heading) in NUMERIC]
    headings = [column.heading for column in numbers]
    are_distinct = len(set(headings)) == len(headings) > 1
    if sample.is_ragged or not are_distinct or len(named) > len(numbers) + 1:
        return False
    are_counts = named[0] not in numbers and all(c.share_of_zeros >= 0.3 for c in numbers)
    if len(numbers) > 2 and (
        are_counts or (is_all_flags(numbers) and repeats_within_rows(numbers))
    ):
        return True
    has_floats = any(value.endswith(".0") for value in numbers[-1].values)
    is_exported = has_floats or numbers[0].index > 0 or any(c.kind == "text" for c in numbers)
    is_counting = headings == list(map(str, range(len(headings))))
    return is_counting and is_exported and len(sample.rows[0]) == len(sample.header or ())


def _is_subheader(rows: Rows) -> bool:
    """Whether the first of these rows is a ruled line, or gives the units of numeric columns."""
    first = list(filter(None, rows[0])) if rows else []
    if all(re.fullmatch(r"[-=:+ ]*", cell) for cell in first):
        return any(len(cell) > 1 for cell in first) or 0 < len(first) < len(rows[0] if rows else ())
    if all(truth(cell) is not None or kind_of(cell) != "text" for cell in first):
        return False
    below = TableSample(None, [row[:_COLUMNS_JUDGED] for row in rows[1:]]).sampled
    return len(rows) > 2 and all(
        column.kind in NUMERIC and kind_of(cell) == "text"
        for cell, column in zip(rows[0], below, strict=False)
        if cell
    )


def _has_row_names(header: Sequence[str], body: Rows) -> bool:
    """R writes no heading above its row numbers, which would shift every name by one."""
    width = len(header) - (header[-1] == "")
    is_one_more = all(len(row) == len(header) + 1 and row[width] for row in body)
    if len(body) < 2 or width < 2 or not is_one_more:
        return False
    first, second = TableSample(None, [row[:2] for row in body]).sampled
    is_headed = role(header[0]) in ("basket", "id") and (second.is_unique or not second.is_idlike)
    return first.is_unique and first.kind == "integer" and not is_headed
