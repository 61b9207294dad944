"""Find a table's header, and any title above it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

from fim_magics.options.declarations import Options, Stage
from fim_magics.reading.infer.column_roles import is_known, is_sure, role
from fim_magics.reading.infer.doubts import Doubt
from fim_magics.reading.infer.preview import (
    NUMERIC,
    Column,
    Preview,
    is_all_flags,
    is_padded,
    kind_of,
    repeats_within_rows,
    series,
    shared_share,
    squeezed,
)
from fim_magics.reading.items import likeliest_separator
from fim_magics.reading.values import FLAGS, truth

Rows = Sequence[Sequence[str]]

_MOST_TITLE_ROWS = 20
_ROWS_JUDGED = 200
_RULE = re.compile(r"[-=:+ ]*")
_ONE_COLUMN = re.compile(
    r"(item|product|basket|transaction)(set)?s?(list|bought)?|(good|order|tag|genre|ingredient)s"
)
_TITLE_WORDS = re.compile(r"\b(report|export\w*|data(set)?|sales|transactions|baskets)\b", re.I)
_PLAIN_STEMS = re.compile(r"(col|column|field|var|v|x)?[ _.]*\d+", re.I)


class Heading(NamedTuple):
    """The first `titles` rows are no data; then comes any header; the data starts at `body`."""

    titles: int
    has_header: bool
    body: int


def find_heading(rows: Rows, gaps: set[int], options: Options) -> Heading:
    """`rows` are those that hold something; `gaps` are the ones with an empty row above them."""
    widths = [sum(map(bool, row)) for row in rows[: _MOST_TITLE_ROWS + 1]]
    titles = _titles_before_gap(rows, gaps)
    if options.header is False:
        return Heading(titles, False, titles)
    wanted = {squeezed(name) for name in (*options.basket, options.item) if name is not None}
    best, best_score = titles, 0.0
    for at in range(titles, len(widths)):
        # A title is narrower than the header, or set apart from it.
        if at == titles or at in gaps or widths[at] > max(widths[titles:at]) or at == titles + 1:
            score = _score(rows[at], rows[at + 1 : at + _ROWS_JUDGED], wanted, at > titles)
            if score > best_score:
                best, best_score = at, score
            if score >= 100:
                break
    if not best_score and not (options.header or _must_have_header(rows[titles:], options)):
        return Heading(titles, False, titles)
    if not best_score and options.header:
        best = next((at for at in range(titles, len(widths)) if widths[at] > 1), titles)
    return Heading(best, True, best + 1 + _is_subheader(rows[best + 1 : best + _ROWS_JUDGED]))


def _must_have_header(rows: Rows, options: Options) -> bool:
    """Whether the options only make sense if the first row names the columns."""
    named = [
        *options.basket,
        *options.columns,
        options.item,
        *options.given(Stage.ATTRIBUTE).values(),
    ]
    names = [str(name) for name in named if name is not None]
    names += [re.split("[<>=!]", str(test))[0] for test in options.where]
    if any(not re.fullmatch(r"(col\d+|[,: ])+", name, re.I) for name in names):
        return True
    if options.layout not in ("table", "onehot") or not rows:
        return False
    first, *body = rows
    return len(set(first)) == len(first) and not any(
        cell in column.values or (kind_of(cell) in NUMERIC and options.layout == "table")
        for cell, column in zip(first, Preview(None, body).columns, strict=False)
    )


def _titles_before_gap(rows: Rows, gaps: set[int]) -> int:
    """How many rows at the top are prose that an empty row sets apart from the data."""
    count = min(gaps - {0}, default=0)
    if not 0 < count <= 5 or len(rows) - count < 2 or len(gaps) > 2 + len(rows) / 10:
        return 0
    above = [[cell for cell in row if cell] for row in rows[:count]]
    data = rows[count : count + _ROWS_JUDGED]
    below = {cell for row in data for cell in row if cell}
    if any(cell in below for row in above for cell in row):
        return 0
    numeric = all(kind_of(cell) != "text" for cell in list(below)[:100])
    narrow = max(map(len, above)) < max(sum(map(bool, row)) for row in data)
    worded = all(any(kind_of(cell) == "text" for cell in row) for row in above)
    phrases = all(len(row) == 1 and row[0].count(" ") > 2 for row in above)
    titled = any(_TITLE_WORDS.search(" ".join(row)) for row in above)
    widths = {len(row) for row in rows[count - 1 : count + 5]}
    is_table = len(widths) == 1 and widths != {1} and not narrow
    return count if worded and not is_table and (numeric or phrases or titled) else 0


def _score(row: Sequence[str], body: Rows, wanted: set[str], below_title: bool) -> float:
    """How strongly a row looks like the header of the rows below it; 0 if it does not."""
    cells = [cell for cell in row if cell]
    if wanted and wanted <= set(map(squeezed, cells)):
        return 100
    key = [cell.casefold() for cell in row]
    if any(map(is_known, cells[:20])) or len(cells) > 3:  # a header may be repeated below
        others = [other for other in body if [cell.casefold() for cell in other[:9]] != key[:9]]
        body = others if 2 * len(others) >= len(body) and _is_wordy(cells) else body
    if not body:
        slots = len(cells) > 3 and all(
            re.fullmatch(r"\D+[ _]\d+", c) and is_known(c) for c in cells[1:]
        )
        return float((_names_roles(cells) or slots) and not below_title)
    preview = Preview(row, body)
    named = [column for column in preview.columns if column.heading]
    if not _is_wordy(cells):
        return _numbers_score(preview, named)
    below = Counter(cell for other in body for cell in other)
    if _name_their_own_cells(named):
        return 1 + len(cells)
    if 4 * sum(cell in below for cell in cells) > len(cells) or 2 * len(set(cells)) <= len(cells):
        return 0
    used = sum(bool(column.filled) for column in preview.columns)
    fits = not preview.is_ragged and 2 * len(cells) >= used and len(row) >= used - 1
    typed = sum(map(_contrasts, named)) if fits else 0
    known = sum(map(is_known, cells))
    evidence = (
        typed
        or ((fits or len(row) >= used) and _heads_flags(named, preview))
        or _names_roles(cells)
        or _is_numbered(named)
        or (len(cells) == 1 and _ONE_COLUMN.fullmatch(squeezed(cells[0])))
        or (role(cells[0]) in ("basket", "id") and known == len(cells) and named[0].is_idlike)
        or (fits and (_is_columnar(named) or _stands_out(named, below)))
    )
    return 1 + typed + 2 * known + len(cells) / 1000 if evidence else 0


def _heads_flags(named: Sequence[Column], preview: Preview) -> bool:
    """Whether most columns hold yes and no. Short baskets leave columns empty too."""
    flags = [column for column in named if column.is_flag and column.heading not in column.values]
    if not (2 * len(flags) > len(named) > 1 and is_all_flags(flags)):
        return False
    if not _are_letters(value for column in flags for value in column.values):
        return True
    return len(preview.rows) > 3 and not is_padded(named) and sum(bool(c.filled) for c in flags) > 1


def _are_letters(values: Iterable[str]) -> bool:
    """Such as `t` and `f`, which are as likely to be the items of an exercise."""
    return all(len(value) == 1 and value.isalpha() for value in values)


def _name_their_own_cells(named: Sequence[Column]) -> bool:
    """Whether columns hold their own heading for yes, and some word for no.

    >>> _name_their_own_cells([Column(["tea", "no"], "tea"), Column(["no", "jam"], "jam")])
    True
    """
    own = [column for column in named if column.is_flag and column.heading in column.values]
    own = [column for column in own if column.heading.casefold() not in FLAGS]
    others = {value for column in own for value in column.values if value != column.heading}
    has_no = bool(others) and not _are_letters(others)
    is_keyed = len(named) > len(own) and _contrasts(named[0])
    return len(own) > 1 and 2 * len(own) >= len(named) and (has_no or is_keyed)


def header_as_cells(names: Sequence[str]) -> list[str]:
    """The cells that pandas made these column names from.

    >>> header_as_cells(["milk", "milk.1", "Unnamed: 2"])
    ['milk', 'milk', '']
    """
    cells = [re.sub(r"^Unnamed: \d+$", "", name) for name in names]
    stems = [re.sub(r"\.\d+$", "", cell) for cell in cells]
    return [stem if stem in cells[:at] else cells[at] for at, stem in enumerate(stems)]


def doubt_header(preview: Preview, name: str) -> None:
    """Raise a doubt if pandas seems to have taken a frame's first row for its column names."""
    columns = [column for column in preview.columns if column.filled]
    if not preview.is_named or not columns or is_all_flags(columns[1:] or columns):
        return
    cells = header_as_cells(preview.header or ())
    if _name_their_own_cells([column for column in columns if not column.unnamed]):
        return
    values = {value for column in columns for value in column.values}
    words = list(filter(None, cells))
    if len(cells) == 1 and words:  # each line was one cell
        sep = likeliest_separator([cells[0], *values])
        words = [word.strip() for word in cells[0].split(sep)]
        values = {word.strip() for value in values for word in value.split(sep)}
    is_like_below = [
        cell in values or (column.kind == kind_of(cell) in ("date", "decimal"))
        for cell, column in zip(cells, preview.columns, strict=True)
        if cell
    ]
    recurring = [word in values for word in words] if len(cells) == 1 else is_like_below
    is_counts = all(column.is_flag or column.is_count for column in columns[1:] or columns)
    is_spread = is_padded(columns) and shared_share(columns) > 0.3
    is_open_ended = cells[-1] == "" != cells[0] and is_spread
    is_settled = (2 * sum(recurring) > len(recurring) and not is_counts) or is_open_ended
    is_unlike_names = not series(preview.columns) and not any(map(is_known, words))
    if is_settled or (is_spread and is_unlike_names):
        readings = [{"header": False}, {"header": True}]
        raise Doubt(name, "its column names look like a basket", readings, is_settled=is_settled)


def _is_wordy(cells: Sequence[str]) -> bool:
    kinds = [kind_of(cell) for cell in cells[:50]]
    return 5 * sum(kind not in ("text", "code") for kind in kinds) <= len(kinds) - 1


def _contrasts(column: Column) -> bool:
    """Whether a column's heading is a word, above numbers, dates, codes or lists."""
    if column.kind == "code":
        is_ordered = len(column.values) > 2 and (column.is_grouped or column.counts_up)
        is_sure = is_known(column.heading) or len(column.values) > 10 or is_ordered
        return kind_of(column.heading) == "text" and is_sure
    return column.kind not in ("text", "empty") and kind_of(column.heading) in ("text", "code")


def _names_roles(cells: Sequence[str]) -> bool:
    roles = {role(cell) for cell in cells if is_known(cell)}
    numbered = all(cell[-1].isdigit() for cell in cells) or not any(map(is_sure, cells))
    return "item" in roles and bool(roles & {"basket", "person", "id"}) and not numbered


def _is_numbered(named: Sequence[Column]) -> bool:
    """Whether the headings are `Item 1, Item 2`, above cells that are not."""
    columns = series(named)
    if not columns or 2 * len(columns) < len(named):
        return False
    first = columns[0].heading
    stem = first.rstrip("0123456789").lower()
    if any(value.lower().startswith(stem) and value[-1].isdigit() for value in columns[0].values):
        return False
    return is_known(first) or (bool(_PLAIN_STEMS.fullmatch(first)) and columns[0].kind != "code")


def _is_columnar(named: Sequence[Column]) -> bool:
    """Whether each column has its own few values, none of which is its heading."""
    varied = [column for column in named if len(column.values) > 1]
    repeating = [column for column in varied if 3 * len(column.values) <= 2 * len(column.filled)]
    if len(named[0].cells) >= 8 and len(named) > 1 and shared_share(named) < 0.05:
        return prod(map(_chance_of_new_value, named)) < 0.02
    enough = len(named[0].cells) >= (4 if len(repeating) > 2 else 8) and len(repeating) > 1
    if not enough or any(column.heading in column.values for column in named):
        return False
    return shared_share(named) < 0.05 or repeats_within_rows(named) or len(named[0].cells) > 50


def _chance_of_new_value(column: Column) -> float:
    """How likely the heading is as one more cell: the share of values met once (Good–Turing).

    >>> _chance_of_new_value(Column("a a a b b b b c c".split(), "kind"))
    0.1
    """
    n_new = 1 + sum(count == 1 for count in column.values.values())
    return 1e9 if column.heading in column.values else n_new / (len(column.filled) + 1)


def _stands_out(named: Sequence[Column], below: Counter[str]) -> bool:
    """Whether a full row of new words tops padded baskets, in which new words are rare."""
    novelty = (1 + sum(count == 1 for count in below.values())) / max(below.total(), 1)
    is_new = len(named) > 2 and not any(column.heading in below for column in named)
    return (
        is_new and len(named[0].cells) >= 20 and novelty ** len(named) < 1e-4 and is_padded(named)
    )


def _numbers_score(preview: Preview, named: Sequence[Column]) -> float:
    """Numbers head the columns of a one-hot table of ids, and those of a frame's export."""
    numbered = [column for column in named if kind_of(column.heading) in NUMERIC]
    headings = [column.heading for column in numbered]
    if (
        preview.is_ragged
        or len(set(headings)) < max(len(headings), 2)
        or len(named) > len(numbered) + 1
    ):
        return 0
    counts = named[0] not in numbered and all(column.is_count for column in numbered)
    if len(numbered) > 2 and (counts or (is_all_flags(numbered) and repeats_within_rows(numbered))):
        return 1
    counting = headings == [str(number) for number in range(len(headings))]
    exported = numbered[0].kind not in NUMERIC or any(
        value.endswith(".0") for value in numbered[-1].values
    )
    return float(counting and exported and len(preview.rows[0]) == len(preview.header or ()))


def _is_subheader(rows: Rows) -> bool:
    """Whether the first of these rows is a ruled line, or gives the units of numeric columns."""
    if not rows:
        return False
    first = rows[0]
    if all(_RULE.fullmatch(cell) for cell in first) and any("--" in c or "==" in c for c in first):
        return True
    if all(truth(cell) is not None or kind_of(cell) != "text" for cell in first if cell != "-"):
        return all(cell in ("", "-") for cell in first) and len(first) > 1 and "" in first
    columns = Preview(None, rows[1:]).columns
    return len(rows) > 2 and all(
        column.kind in NUMERIC and kind_of(cell) == "text"
        for cell, column in zip(first, columns, strict=False)
        if cell
    )


def aligned(header: list[str], body: Rows) -> list[str]:
    """R writes no heading above its row numbers, which would shift every name by one."""
    width = len(header) - (header[-1] == "")
    if (
        len(body) < 2
        or width < 2
        or any(len(row) != len(header) + 1 or not row[width] for row in body)
    ):
        return header
    first, second, *_ = Preview(None, body).columns
    heads_first = role(header[0]) in ("basket", "id") and not (
        second.is_idlike and second.is_grouped
    )
    return (
        ["", *header] if first.is_unique and first.kind == "integer" and not heads_first else header
    )
