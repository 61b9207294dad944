"""Free a cell's widgets when it runs again or is deleted. ipywidgets never would."""

from collections.abc import Callable
from typing import Any

from fim_magics.runtime.notebook import current_request, current_shell, running_cell

# JupyterLab also reports a cell as deleted when it was cut and pasted, or brought back by Undo.
# So the widgets of the last few such cells stay alive.
_DELETED_CELLS_KEPT = 10

_closers: dict[str, list[Callable[[], None]]] = {}
_deleted: list[str] = []


def close_with_cell(close: Callable[[], None]) -> None:
    """Call `close` when the running cell's output is replaced."""
    shell = current_shell()
    if shell is None:
        return
    if _before_cell not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _before_cell)
    _closers.setdefault(_cell_key(running_cell()), []).append(close)


def _before_cell(info: Any) -> None:
    running = _cell_key(info.raw_cell)
    reported = dict.fromkeys([*_deleted, *_metadata().get("deletedCells", ())])
    deleted = [key for key in reported if key in _closers and key != running]
    _deleted[:] = deleted[-_DELETED_CELLS_KEPT:]
    for key in (running, *deleted[:-_DELETED_CELLS_KEPT]):
        for close in _closers.pop(key, ()):
            close()


def _cell_key(code: str) -> str:
    """The cell's id; or its code, under a front end that sends none."""
    metadata = _metadata()
    return str(metadata.get("cellId") or metadata.get("colab", {}).get("cell_id") or code.strip())


def _metadata() -> dict[str, Any]:
    return dict(current_request().get("metadata", {}))
