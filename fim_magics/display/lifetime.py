"""Free a cell's widgets when it runs again or is deleted. ipywidgets never would."""

from collections.abc import Callable
from typing import Any

from IPython import get_ipython

_CLOSERS: dict[str, list[Callable[[], None]]] = {}


def close_with_cell(close: Callable[[], None]) -> None:
    """Call `close` when the running cell's output is replaced."""
    shell = get_ipython()
    if shell is None:
        return
    if _before_cell not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _before_cell)
    _CLOSERS.setdefault(_cell_key(shell, shell.history_manager.input_hist_raw[-1]), []).append(
        close
    )


def _before_cell(info: Any) -> None:
    shell = get_ipython()
    for key in (_cell_key(shell, info.raw_cell), *_metadata(shell).get("deletedCells", ())):
        for close in _CLOSERS.pop(key, ()):
            close()


def _cell_key(shell: Any, code: str) -> str:
    """The cell's id; or its code, under a front end that sends none."""
    metadata = _metadata(shell)
    return str(metadata.get("cellId") or metadata.get("colab", {}).get("cell_id") or code.strip())


def _metadata(shell: Any) -> dict[str, Any]:
    return dict(getattr(shell, "parent_header", {}).get("metadata", {}))
