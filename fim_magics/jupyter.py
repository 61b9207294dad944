"""What a Jupyter kernel can tell of the request in hand, and an output that can be taken back."""

import signal
import sys
import threading
from collections.abc import Callable
from typing import Any


def current_shell() -> Any:
    """IPython's shell, or None. A script never imports IPython for this."""
    ipython = sys.modules.get("IPython")
    return None if ipython is None else ipython.get_ipython()


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    return hasattr(current_shell(), "kernel")


def current_request() -> dict[str, Any]:
    """The front end's message that the kernel is answering."""
    kernel = getattr(current_shell(), "kernel", None)
    return {} if kernel is None else dict(kernel.get_parent())


def running_cell() -> str:
    """The code of the cell that is running."""
    return str(current_shell().history_manager.input_hist_raw[-1])


def is_watched() -> bool:
    """Whether a person sees the cell run. nbconvert, nbval and Voilà take no input from one."""
    is_cells_thread = threading.current_thread() is threading.main_thread()
    return is_cells_thread and bool(current_request().get("content", {}).get("allow_stdin"))


def is_widget_event() -> bool:
    """Whether the kernel is answering a control on the page, rather than running a cell."""
    return bool(current_request().get("header", {}).get("msg_type") == "comm_msg")


def on_idle_interrupt(react: Callable[[], None]) -> None:
    """Have Interrupt call `react` between cells, when the kernel would ignore it."""

    def install() -> None:
        if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
            signal.signal(signal.SIGINT, lambda *_: react())

    # The kernel puts its own handler back after each request, so this must run between two.
    if loop := getattr(getattr(current_shell(), "kernel", None), "io_loop", None):
        loop.add_callback(install)


class TransientOutput:
    """A cell's output that goes away when it is closed.

    Jupyter can only clear all of a cell's outputs at once. That is safe while the kernel has sent
    no message but ours since the cell began. Otherwise ours is emptied, and serves again.
    """

    # The kernel's count of messages sent, for as long as the cell has no output but ours.
    _alone_at: int | None = None
    _emptied: Any = None

    def __init__(self) -> None:
        self._handle, TransientOutput._emptied = self._emptied, None

    @classmethod
    def cell_begins(cls, *_: object) -> None:
        cls._alone_at, cls._emptied = _messages_sent(), None

    def show(self, html: str) -> None:
        from IPython.display import display

        is_alone = self._is_alone()
        if self._handle is None:
            self._handle = display({"text/html": html}, raw=True, display_id=True)
        else:
            self._handle.update({"text/html": html}, raw=True)
        TransientOutput._alone_at = _messages_sent() if is_alone else None

    def close(self) -> None:
        from IPython.display import clear_output

        if self._is_alone():
            clear_output()
            self.cell_begins()
        elif self._handle is not None:
            self._handle.update({"text/html": ""}, raw=True)
            TransientOutput._emptied = self._handle

    def _is_alone(self) -> bool:
        sys.stdout.flush()
        sys.stderr.flush()
        return self._alone_at is not None and self._alone_at == _messages_sent()


def watch_cells(shell: Any) -> None:
    """Tell `TransientOutput` when each cell begins."""
    if in_notebook() and TransientOutput.cell_begins not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", TransientOutput.cell_begins)
        if running_cell().lstrip().startswith("%load_ext fim_magics"):
            TransientOutput.cell_begins()  # nothing has run before that line


def _messages_sent() -> int | None:
    shell = current_shell()
    count = getattr(getattr(shell.kernel, "session", None), "message_count", None)
    # While a cell's value is being shown, its message has been numbered but not sent.
    is_pending = getattr(shell.displayhook, "msg", None) is not None
    return None if count is None else count - is_pending
