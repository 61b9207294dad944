"""Work out a table's layout from a preview, or refuse where two readings are plausible."""

from collections import Counter
from collections.abc import Sequence

from fim_magics.errors import MiningError, some
from fim_magics.options.declarations import Options
from fim_magics.reading.infer import evidence
from fim_magics.reading.infer.plan import (
    ColumnChoices,
    Plan,
    UnclearError,
    as_ranges,
    choices_of,
    list_columns,
)
from fim_magics.reading.infer.planners import PLANNERS
from fim_magics.reading.infer.preview import (
    NUMERIC,
    Column,
    Preview,
    is_all_flags,
    repeats_within_rows,
    shared_share,
)


def infer(preview: Preview, options: Options) -> Plan:
    choices = choices_of(preview, options)
    layout = options.layout or (_headed_layout if preview.is_named else _bare_layout)(choices)
    if choices.item and layout not in ("long", "list"):
        raise MiningError(f"--item has no meaning for the layout {layout}. Use --columns.")
    return PLANNERS[layout](choices)


def _headed_layout(choices: ColumnChoices) -> str:
    preview, used = choices.preview, choices.used
    if choices.item:
        return _long_or_list(choices, choices.item)
    beyond = [column for column in used if column.index >= len(preview.header or ())]
    if beyond and preview.sep == " " and any(column.role == "quantity" for column in used):
        return "long"  # printed in aligned columns, which the planner refuses if they are cut
    if beyond and (len(used) - len(beyond) == 1 or preview.columns[0].is_unique):
        return "lines"  # `id,items` above rows of any length
    _, rest = choices.ids_and_rest()
    if len(rest) > 1 and is_all_flags(rest):
        return "onehot"
    if evidence.spread_items(rest):
        return "lines"
    items = [
        column
        for column in used
        if column.role == "item" and not (column.is_flag or column.is_count)
    ]
    keys = choices.key or evidence.ranked_keys([c for c in used if c not in items])
    if len(rest) > 1 and not items and evidence.holds_quantities(rest):
        return "onehot"
    if len(used) == 1:
        return _long_or_list(choices, used[0])
    if list_columns(choices):
        return "list"
    flags = [column for column in rest if column.is_flag]
    if len(flags) > 2 and 3 * len(flags) >= 2 * len(rest) and is_all_flags(flags):
        others = some(column.name for column in rest if column not in flags)
        raise UnclearError(
            f"most columns are one-hot, but not {others}", layout="onehot", columns=as_ranges(flags)
        )
    repeating = [
        c for c in keys if c.is_grouped or (c.role and len(c.values) < 0.7 * len(c.filled))
    ]
    orders = [c for c in repeating if c.role or len(used) == 2 or not evidence.is_category(c)]
    if choices.key or orders or (items and keys):
        return "long"
    if loose := [c for c in rest if c.kind not in NUMERIC and not evidence.is_category(c)]:
        if keys and len(used) == 2:
            return "long"
        usable = [column for column in rest if column not in loose]
        if len(usable) < 2:
            return "long"
        raise UnclearError(
            f"no column names a basket, and {some(c.name for c in loose)} has too many values for "
            "a category",
            layout="table",
            columns=as_ranges(usable),
        )
    if all(column.kind in (*NUMERIC, "empty") for column in rest) and not (
        choices.picked or preview.nominal
    ):
        raise UnclearError("its numbers may be measurements, quantities or ids", layout="table")
    return "table"


def _long_or_list(choices: ColumnChoices, item: Column) -> str:
    others = [column for column in choices.used if column is not item]
    keys = choices.key or evidence.ranked_keys(others)[:1]
    rows = list(zip(*(column.cells for column in keys), strict=True))
    one_row_each = len(set(rows)) == len(rows)
    return "list" if not keys or evidence.holds_lists(item, one_row_each=one_row_each) else "long"


def _bare_layout(choices: ColumnChoices) -> str:
    """With no header, it is a basket a line unless the rows line up as a table's do."""
    preview, used = choices.preview, choices.used
    if choices.item:
        return _long_or_list(choices, choices.item)
    if len(used) == 1 and evidence.list_separator(used[0]) != " ":
        return "list" if evidence.holds_lists(used[0], one_row_each=True) else "lines"
    full = [column for column in used if len(column.filled) >= 0.9 * len(column.cells)]
    n_rows = len(preview.rows)
    if len(used) < 2 or preview.is_ragged or 2 * len(full) <= len(used) or choices.key:
        return "lines"
    leading = evidence.leading_non_item(used)
    if len(used) == 2 and leading == "id":
        return _long_or_list(choices, used[1])
    if len(full) < len(used) and not repeats_within_rows(used) and not _has_measures(used[1:]):
        return "lines"
    if len(used) > 2 and n_rows > 2 and repeats_within_rows(used):
        if is_all_flags(used):
            raise UnclearError("it has no header to name its items", layout="onehot", header=False)
        if preview.sep != " " or n_rows > 10:
            raise UnclearError(
                "it looks like a table of codes with no header", layout="table", header=False
            )
    if key := _bare_key(used, leading, preview.sep):
        others = [column for column in used if column is not key]
        raise UnclearError(
            "it has no header, and may hold a basket a line (--layout lines) or an item a line",
            basket=key, item=others[0], header=False,
        )  # fmt: skip
    if not leading and (_has_measures(used) or (preview.sep != " " and _has_own_values(used))):
        raise UnclearError(
            "it has no header, and may hold a basket a line (--layout lines) or a table",
            layout="table", header=False,
        )  # fmt: skip
    return "lines"


def _has_own_values(columns: Sequence[Column]) -> bool:
    """Whether columns keep to values of their own, unless those are already told apart."""
    n_rows = len(columns[0].cells)
    if n_rows < 12 or all(c.kind == "integer" or "=" in c.filled[0] for c in columns):
        return False
    homes = Counter(value for column in columns for value in column.values)
    own = [c for c in columns if len(c.values) > 1 and all(homes[value] == 1 for value in c.values)]
    return len(own) > 1 and any(2 * len(column.values) < n_rows for column in columns)


def _has_measures(columns: Sequence[Column]) -> bool:
    kinds = {column.kind for column in columns}
    return bool(kinds & {"decimal", "date"}) and len(columns[0].cells) > 2


def _bare_key(columns: Sequence[Column], leading: str, sep: str) -> Column | None:
    """The column that names baskets, if headerless rows look as if each held one item."""
    first, *rest = columns
    if leading in ("id", "date") and (_has_measures(rest) or shared_share(rest) < 0.02):
        return first if not first.is_unique or _has_measures(rest) else None
    if len(columns) > 4:
        return None
    rows = set(zip(*(column.cells for column in columns), strict=True))
    for column in columns[: 2 if len(columns) == 2 else 1]:
        grouped = (
            column.is_grouped and len(column.values) >= 4 and 2 * len(rows) > len(first.cells) >= 10
        )
        if grouped and (column.is_idlike or shared_share(columns) < 0.02):
            return column
    rated = sep != " " and any(len(column.values) <= 10 for column in rest)
    many = first.is_idlike and not first.is_unique and len(first.values) >= 30
    return first if many and (len(columns) == 2 or rated) else None
