"""Frequent itemsets and association rules: `%load_ext fim_magics`, or `fim_magics.mine`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fim_magics.api import load as load
    from fim_magics.api import mine as mine
    from fim_magics.api import parse_baskets as parse_baskets
    from fim_magics.api import read_baskets as read_baskets
    from fim_magics.data.baskets import Baskets as Baskets
    from fim_magics.errors import LimitError as LimitError
    from fim_magics.errors import MiningError as MiningError
    from fim_magics.exercises import exercise as exercise
    from fim_magics.guess.asking import UnclearError as UnclearError
    from fim_magics.results.itemsets import Itemsets as Itemsets
    from fim_magics.results.result import Result as Result
    from fim_magics.results.rule_list import RuleList as RuleList
    from fim_magics.results.rules import Rules as Rules

# Each name is imported on first use, so that importing the package does not load Numba.
_HOMES = {
    "Baskets": "data.baskets",
    "Itemsets": "results.itemsets",
    "LimitError": "errors",
    "MiningError": "errors",
    "UnclearError": "guess.asking",
    "Result": "results.result",
    "Rules": "results.rules",
    "RuleList": "results.rule_list",
    "exercise": "exercises",
} | dict.fromkeys(["load", "mine", "parse_baskets", "read_baskets"], "api")
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: object) -> None:
    """Register `%mine` and `%%mine`."""
    import_module(f"{__name__}.magic.magics").load_ipython_extension(shell)
