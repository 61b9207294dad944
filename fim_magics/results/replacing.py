"""Write a file whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fim_magics.errors import MiningError, brief

FilePath = str | os.PathLike[str]


def path_of(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise MiningError(f"Give the path of a file, not {brief(path)}.")
    return Path(os.path.realpath(os.path.expanduser(path)))


def reason_of(error: OSError) -> str:
    return os.strerror(error.errno) if error.errno else str(error)


@contextmanager
def replacing(path: FilePath, inputs: Sequence[Path]) -> Iterator[Path]:
    """A path to write to. If all goes well it takes the place of `path`, but never of an input."""
    target = path_of(path)
    draft = target.parent / f".{secrets.token_hex(8)}{target.suffix}"
    try:
        if target.exists() and any(own.exists() and own.samefile(target) for own in inputs):
            raise OSError("the result was mined from it")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is not a file that may be replaced")
        draft.touch(exist_ok=False)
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
    finally:
        with suppress(OSError):
            draft.unlink()
