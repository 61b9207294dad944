"""Write a file whole or not at all, and never over an input."""

import atexit
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from fim_magics.errors import MiningError, brief

FilePath = str | os.PathLike[str]
_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def path_of(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise MiningError(f"Give the path of a file, not {brief(path)}.")
    return Path(os.path.realpath(os.path.expanduser(path)))


def reason_of(error: OSError) -> str:
    return os.strerror(error.errno) if error.errno else str(error)


@contextmanager
def replacing(path: FilePath, inputs: Sequence[Path]) -> Iterator[Path]:
    """A path to write to. If all goes well it takes the place of `path`, but never of an input."""
    try:
        target = path_of(path)
        if target.exists() and any(own.exists() and own.samefile(target) for own in inputs):
            raise OSError("the result was mined from it")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is not a file that may be replaced")
        with _scratch_folder(target.parent) as folder:
            draft = folder / f"draft{target.suffix}"
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise MiningError(
            f"Cannot write {brief(str(path), 200)}: {reason_of(error)}. Choose another path."
        ) from None


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder that goes away after use, and also if the process exits or is terminated first."""
    folder = parent / f".{secrets.token_hex(8)}"
    remove = partial(shutil.rmtree, folder, ignore_errors=True)

    def terminate(number: int, frame: object) -> None:
        remove()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _ENDINGS:
                if signal.getsignal(number) is signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, terminate))
        stack.callback(atexit.unregister, atexit.register(remove))
        stack.callback(remove)
        folder.mkdir()
        yield folder
