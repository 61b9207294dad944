"""Find the user's files, and open them through any compression."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePath
from typing import IO, Any
from urllib.parse import unquote

from fim_magics.errors import LimitError, MiningError, brief, near_matches, offered, some

MOST_EXPANSION = 500
_HARMLESS_BYTES = 1 << 26
_PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open} | {
    b"BZh%d1AY" % level: bz2.open for level in range(1, 10)
}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz")
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# Hidden and lock files, what Windows and Spark leave in a folder, and what comes with a download.
_CLUTTER = re.compile(
    r"(\.|~\$).*|desktop\.ini|thumbs\.db|_(success|(common_)?metadata|started_.*|committed_.*)"
    r"|(readme|licen[cs]e|copying)(\.(txt|md|rst|pdf|html?))?",
    re.I,
)
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)


@dataclass(frozen=True)
class File:
    """A file on disk, one `member` of a zip file, or `content` that is already in memory."""

    name: str
    path: Path | None = None
    member: str | None = None
    content: bytes = b""
    stamp: tuple[int, ...] = ()

    @property
    def suffix(self) -> str:
        name = PurePath(self.name.lower())
        return (name.with_suffix("") if name.suffix in _PACKED_SUFFIXES else name).suffix

    @property
    def partition(self) -> dict[str, str]:
        """The columns that its folders give, as in Hive's `store=north/part-0.parquet`."""
        folders = takewhile(lambda name: "=" in name, self.path.parts[-2::-1] if self.path else ())
        return {k: unquote(v) for k, _, v in (name.partition("=") for name in [*folders][::-1])}

    @property
    def stored_size(self) -> int:
        return self.stamp[0] if self.path else len(self.content)

    def check_unchanged(self) -> None:
        if self.path and _stamp(self.path) != self.stamp:
            raise MiningError(
                f"{self.name} has changed or gone since it was first read. Mine it again, once "
                "nothing is writing to it."
            )

    @contextmanager
    def open(self) -> Iterator["Opened"]:
        """The bytes, unpacked. Any failure to read them becomes a MiningError."""
        self.check_unchanged()
        try:
            with ExitStack() as stack:
                raw: IO[bytes] = self.path.open("rb") if self.path else io.BytesIO(self.content)
                stack.enter_context(raw)
                yield Opened(self, raw, self._unpacked(raw, stack))
        except _DAMAGE as error:
            raise MiningError(
                f"{self.name} is cut short or damaged ({error}). Download or copy it again."
            ) from None
        except OSError as error:
            reason = error.strerror or error
            raise MiningError(f"Cannot read {self.name}: {reason}. Check the file.") from None

    def _unpacked(self, stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
        if self.member:
            archive = stack.enter_context(zipfile.ZipFile(stream))
            try:
                stream = stack.enter_context(archive.open(self.member))
            except RuntimeError:  # a password, or a method that zipfile lacks
                raise MiningError(f"Cannot unpack {self.name}. Unzip it first.") from None
        start = stream.read(8)
        stream.seek(0)
        for magic, unpack in _PACKINGS.items():
            if start.startswith(magic):
                unpacked: IO[bytes] = stack.enter_context(unpack(stream))
                return unpacked
        return stream

    @cached_property
    def size(self) -> int:
        """About how many bytes it holds when unpacked."""
        with self.open() as opened:
            if not opened.packed:
                return self.stored_size
            if self.member:
                with zipfile.ZipFile(opened.raw) as archive:
                    return archive.getinfo(self.member).file_size
            unpacked = len(opened.stream.read(1 << 21))
            if unpacked < 1 << 21:
                return unpacked
            return unpacked * self.stored_size // opened.raw.tell()

    def read_whole(self, most: int) -> bytes:
        """All the bytes, for a format that cannot be read in pieces."""
        with self.open() as opened:
            return joined_within(iter(lambda: opened.read(1 << 22), b""), most, self.name)


def joined_within(chunks: Iterator[bytes], most: int, name: str) -> bytes:
    pieces, total = [], 0
    for chunk in chunks:
        pieces.append(chunk)
        if (total := total + len(chunk)) > most:
            raise LimitError(
                f"{name} can only be read whole, and is too large for that within --memory. "
                "Raise --memory, or save it as CSV or Parquet."
            )
    return b"".join(pieces)


@dataclass(frozen=True)
class Opened:
    """An open file: its `raw` bytes, and the `stream` of them unpacked."""

    file: File
    raw: IO[bytes]
    stream: IO[bytes]

    @property
    def packed(self) -> bool:
        return self.stream is not self.raw

    def read(self, size: int) -> bytes:
        """About `size` bytes; a few more, if that finishes a line."""
        if self.packed:
            data = self.stream.read(size) + self.stream.readline(4096)
        else:  # looking ahead spares a copy
            start = self.stream.tell()
            self.stream.seek(start + size)
            size += len(self.stream.readline(4096))
            self.stream.seek(start)
            data = self.stream.read(size)
        self.file.check_unchanged()
        if self.packed and self.stream.tell() > max(
            _HARMLESS_BYTES, MOST_EXPANSION * self.raw.tell()
        ):
            raise MiningError(
                f"{self.file.name} unpacks to more than {MOST_EXPANSION} times its size, as a "
                "compression bomb does. If you trust it, unpack it first."
            )
        return data


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    # Not ctime: a backup, a sync client or chmod changes that, and leaves the content alone.
    return status.st_size, status.st_mtime_ns


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def names_files(source: object) -> bool:
    """Whether a source is a path, or a list of paths as opposed to a flat list of items."""
    if not isinstance(source, list | tuple):
        return is_path(source)
    return bool(source) and all(
        isinstance(entry, os.PathLike)
        or (
            isinstance(entry, str)
            and (re.search(r"\.[A-Za-z]\w+$", entry) or os.path.isfile(entry))
        )
        for entry in source
    )


def find_files(source: Any, skipped: list[str] | None = None) -> list[File]:
    """The files that a path, a folder, a glob or a list of those names.

    The names of what was passed over as no data are added to `skipped`.
    """
    skipped = [] if skipped is None else skipped
    names: Sequence[Any] = [source] if is_path(source) else source
    paths = [path for name in names for path in _paths(os.fsdecode(name), skipped)]
    once = {path.resolve(): path for path in paths}
    files = [File(path.name, real, stamp=_stamp(real)) for real, path in once.items()]
    return [member for file in files for member in members(file, skipped)]


def _without_clutter(paths: Iterable[Any], skipped: list[str]) -> list[Any]:
    kept = []
    for path in sorted(paths):
        if _CLUTTER.fullmatch(PurePath(path).name) or "__MACOSX" in PurePath(path).parts:
            skipped.append(PurePath(path).name)
        else:
            kept.append(path)
    return kept


def _in_folder(folder: Path, skipped: list[str]) -> list[Path]:
    """Its files, and those of its Hive partitions. Any other folder within it stands for itself."""
    return [
        path
        for entry in _without_clutter(folder.iterdir(), skipped)
        for path in (
            _in_folder(entry, skipped) if entry.is_dir() and "=" in entry.name else [entry]
        )
    ]


def _paths(name: str, skipped: list[str]) -> list[Path]:
    if "\n" in name or "\0" in name:
        raise MiningError(
            f"{brief(name)} is not a file's name. For baskets as text, use parse_baskets."
        )
    if re.match(r"\w{2,}://", name):
        raise MiningError(
            f"{brief(name)} is an address, and only local files are read. Download it first, or "
            "load it with pandas and give the frame."
        )
    full = os.path.expanduser(name)
    if os.path.isfile(full):
        return [Path(full)]
    if os.path.isdir(full):
        found = _in_folder(Path(full), skipped)
        if len({path.suffix.lower() for path in found}) != 1 or not all(map(Path.is_file, found)):
            pattern = os.path.join(name, "*.csv")
            raise MiningError(f"{brief(name)} is a folder. Name its files, as in {pattern}.")
        return found
    if found := [Path(p) for p in sorted(glob.glob(full, recursive=True)) if os.path.isfile(p)]:
        return _without_clutter(found, skipped) or found
    if os.path.exists(full):
        raise MiningError(f"{brief(name)} is not an ordinary file. Save its content to one.")
    raise MiningError(
        f"There is no file {brief(name, 200)}."
        + (offered(_similar_paths(name)) or f" Check its name; {_current_folder()}.")
    )


def _current_folder() -> str:
    try:
        return f"the current folder is {Path.cwd()}"
    except FileNotFoundError:
        return "the current folder has been deleted"


def _similar_paths(name: str) -> list[str]:
    """Paths that exist and are spelled like this one, in its last part or in any folder."""
    found = [""]
    for part in PurePath(name).parts:
        folder, found = found[0], [os.path.join(found[0], part)]
        if not os.path.exists(os.path.expanduser(found[0])):
            try:
                entries = os.listdir(os.path.expanduser(folder) or ".")[:5000]
            except OSError:
                return []
            found = [os.path.join(folder, entry) for entry in near_matches(part, entries)]
        if not found:
            break
    return [path for path in found if path]


def members(file: File, skipped: list[str]) -> list[File]:
    """The data files in a zip file. Any other file, a workbook too, stands for itself."""
    with file.open() as opened:
        if opened.packed or opened.stream.read(4) not in (b"PK\3\4", b"PK\5\6"):
            return [file]
        with zipfile.ZipFile(opened.raw) as archive:
            names = archive.namelist()
    if _WORKBOOK_MEMBERS & set(names):
        return [file]
    names = _without_clutter((name for name in names if not name.endswith("/")), skipped)
    if len({PurePath(name).suffix.lower() for name in names}) != 1:
        raise MiningError(
            f"{file.name} holds {some(names, 5) or 'no data file'}. Unzip it, and name the file "
            "to mine."
        )
    return [replace(file, name=f"{file.name}/{name}", member=name) for name in names]
