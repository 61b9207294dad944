"""mlxtend's `frequent_patterns`, on this engine: change the import, and the script runs.

>>> import pandas as pd
>>> onehot = pd.DataFrame({"tea": [True, True, False], "milk": [True, True, True]})
>>> frequent = apriori(onehot, min_support=0.5, use_colnames=True)
>>> association_rules(frequent)[["antecedents", "consequents", "confidence"]].values.tolist()
[[frozenset({'tea'}), frozenset({'milk'}), 1.0]]

`verbose`, `low_memory` and `n_jobs` are taken and have no effect.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fim_magics.api import mine, read_baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Patterns, taken
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import Options
from fim_magics.options.thresholds import Amount
from fim_magics.results.export import frozensets
from fim_magics.rules.from_supports import rules_from_supports, supports_by_set
from fim_magics.rules.measures import MEASURES
from fim_magics.runtime.run import Run
from fim_magics.store.order import natural_order

__all__ = ["apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

_METRICS = (
    "antecedent support", "consequent support", "support", "confidence", "lift", "representativity",
    "leverage", "conviction", "zhangs_metric", "jaccard", "certainty", "kulczynski",
)  # fmt: skip


class _BadValue(MiningError, ValueError):
    """What a script written for mlxtend catches, and one written for this package too."""


def apriori(
    df: pd.DataFrame, min_support: float = 0.5, use_colnames: bool = False,
    max_len: int | None = None, verbose: int = 0, low_memory: bool = False, n_jobs: int = 1,
) -> pd.DataFrame:  # fmt: skip
    """The frequent itemsets of a one-hot frame: by size, then in the order of its columns."""
    return _itemsets(df, min_support, use_colnames, max_len)


def fpgrowth(
    df: pd.DataFrame, min_support: float = 0.5, null_values: bool = False,
    use_colnames: bool = False, max_len: int | None = None, verbose: int = 0,
) -> pd.DataFrame:  # fmt: skip
    """As `apriori`."""
    _refuse_null_values(null_values)
    return _itemsets(df, min_support, use_colnames, max_len)


def fpmax(
    df: pd.DataFrame, min_support: float = 0.5, null_values: bool = False,
    use_colnames: bool = False, max_len: int | None = None, verbose: int = 0,
) -> pd.DataFrame:  # fmt: skip
    """As `apriori`, for the itemsets with no frequent superset."""
    _refuse_null_values(null_values)
    return _itemsets(df, min_support, use_colnames, max_len, maximal=True)


def hmine(
    df: pd.DataFrame, min_support: float = 0.5, use_colnames: bool = False,
    max_len: int | None = None, verbose: int = 0,
) -> pd.DataFrame:  # fmt: skip
    """As `apriori`."""
    return _itemsets(df, min_support, use_colnames, max_len)


def association_rules(
    df: pd.DataFrame, num_itemsets: int | None = 1, df_orig: pd.DataFrame | None = None,
    null_values: bool = False, metric: str = "confidence", min_threshold: float = 0.8,
    support_only: bool = False, return_metrics: Sequence[str] = _METRICS,
) -> pd.DataFrame:  # fmt: skip
    """The rules of a frame of `itemsets` and `support`, whose `metric` reaches the threshold.

    A KeyError says that a side of a rule is not in the frame. `support_only` needs no sides.
    """
    _refuse_null_values(null_values)
    if not len(df):
        raise _BadValue("The input DataFrame `df` containing the frequent itemsets is empty.")
    if not {"support", "itemsets"} <= set(df.columns):
        raise _BadValue("The frame needs the columns 'support' and 'itemsets'.")
    if metric not in _METRICS and not support_only:
        raise _BadValue(f"There is no metric {brief(metric)}. Use one of {', '.join(_METRICS)}.")
    try:
        supports = supports_by_set(df["itemsets"].tolist(), df["support"].to_numpy(float))
    except MiningError as error:
        raise _BadValue(*error.args) from None
    if support_only:
        columns = _splits(supports, min_threshold)
        columns |= {name: np.nan for name in return_metrics if name != "support"}
    else:
        # With no missing values, a rule's representativity is 1.
        if metric == "representativity":
            metric, min_threshold = "support", 0 if min_threshold <= 1 else 2
        wanted = [MEASURES[name] for name in return_metrics if name != "representativity"]
        columns = rules_from_supports(
            supports, num_itemsets or 1, MEASURES[metric], min_threshold, wanted
        ) | {"representativity": 1.0}
    names = ["antecedents", "consequents", *return_metrics]
    names += ["support"] * (support_only and "support" not in names)
    if not len(columns["antecedents"]):
        return pd.DataFrame(columns=names)
    return pd.DataFrame({name: columns[name] for name in names}, copy=False)


def _splits(supports: dict[frozenset[Any], float], least: float) -> dict[str, Any]:
    rules = [
        (frozenset(left), whole.difference(left), support)
        for whole, support in supports.items()
        if support >= least
        for size in range(len(whole) - 1, 0, -1)
        for left in combinations(whole, size)
    ]
    return dict(pd.DataFrame(rules, columns=["antecedents", "consequents", "support"]))


def _itemsets(
    df: pd.DataFrame, min_support: float, use_colnames: bool, max_len: int | None,
    maximal: bool = False,
) -> pd.DataFrame:  # fmt: skip
    if not 0 < min_support <= 1:
        raise _BadValue(
            "`min_support` must be a positive number within the interval `(0, 1]`. "
            f"Got {min_support}."
        )
    flags = _flags(df) if df.size else None
    if flags is None or not flags.max():
        return pd.DataFrame({"support": np.zeros(0), "itemsets": np.zeros(0, object)})
    count = Amount.parse(float(min_support), "min_support").count(len(df))
    baskets = read_baskets(flags, layout="onehot")
    max_size = None if max_len in (0, np.inf) else max_len
    result = mine(baskets, support=count, max_size=max_size, maximal=maximal)
    (sets, counts), labels = result.itemsets.patterns, result.labels
    with Run(Options()) as run:
        # The labels are the columns' positions, so equal counts leave size and those to decide.
        _, order = natural_order(Patterns(sets, np.zeros_like(counts)), labels, run)
        if use_colnames:
            labels = Labels(df.columns[labels.objects.astype(int)].tolist())
        itemsets = frozensets(taken(sets, order, run), labels, run)
    return pd.DataFrame({"support": counts[order] / len(df), "itemsets": itemsets}, copy=False)


def _flags(df: pd.DataFrame) -> Any:
    """The frame as a boolean matrix, dense or sparse."""
    is_sparse = all(getattr(kind, "fill_value", 1) == 0 for kind in set(df.dtypes))
    matrix = df.sparse.to_coo() if is_sparse else df.to_numpy()
    values = matrix.data if is_sparse else matrix
    if values.dtype != bool:
        if pd.isna(values).any():
            raise _BadValue("NaN values are not permitted in the DataFrame. Fill them with False.")
        if len(others := values[(values != 0) & (values != 1)]):
            raise _BadValue(
                f"The allowed values for a DataFrame are True, False, 0, 1. Found value {others[0]}"
            )
    return matrix.astype(bool, copy=False)


def _refuse_null_values(null_values: bool) -> None:
    if null_values:
        raise _BadValue(
            "null_values=True is not supported. Fill the missing values, or drop their rows."
        )
