"""The one place where lower layers call up into `display`, which is imported only on use."""

from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from fim_magics.console import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Showable:
    """Shows itself: as text in a terminal, and as HTML or a widget in a notebook."""

    def __str__(self) -> str:
        return printable(_display().as_text(self))

    def __repr__(self) -> str:
        return str(self)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        return dict(_display().as_bundle(self))

    def _ipython_display_(self) -> None:
        _display().show_live(self)


def plot(table: object, kind: str | None) -> "Figure":
    """A figure of some itemsets or rules. No `kind` picks the usual one."""
    return cast("Figure", _display().plot(table, kind))


def explore(result: object) -> Any:
    """A new explorer widget over a result."""
    return _display().explore(result)


def write_document(result: object, path: object, kind: str) -> None:
    """Write a result as ".html" or ".xlsx"."""
    _display().write_document(result, path, kind)


def show_form(error: Exception) -> bool:
    """In a notebook, show the offers of an `UnclearError` in a form. Returns whether it did."""
    return bool(_display().show_form(error))


def _display() -> ModuleType:
    from fim_magics.display import show

    return show
