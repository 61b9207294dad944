"""Write a `%mine` line. Every line that is offered to the user comes from here."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import PurePath
from subprocess import list2cmdline

from fim_magics.options.declarations import Options, flag_of
from fim_magics.options.flags import FLAGS
from fim_magics.options.parsers import listed
from fim_magics.options.thresholds import Amount, Ratio, Support


@dataclass(frozen=True)
class Variable:
    """A value that a line gives as `$name`."""

    name: str


@dataclass(frozen=True)
class CommandLine:
    """The magic with its sources, and each flag's value.

    No source means `%%mine`. `configured` names the options that `%config` adds to the line, and
    `static` is whether either of the two asks for plain tables. `for_shell` makes it the command
    `fim-magics`.
    """

    sources: tuple[object, ...] = ()
    flags: Mapping[str, object] = field(default_factory=dict)
    configured: frozenset[str] = frozenset()
    static: bool = False
    for_shell: bool = False

    def __str__(self) -> str:
        if self.for_shell:
            sources = [_shell_word(_unlike_a_flag(source)) for source in self.sources]
            return " ".join(["fim-magics", *sources, flags_text(self.flags, _shell_word)]).rstrip()
        start = " ".join(["%mine", *map(_word, self.sources)]) if self.sources else "%%mine"
        return f"{start} {flags_text(self.flags)}".rstrip()

    def updated(self, changes: Mapping[str, object]) -> "CommandLine":
        """The line with some flags changed. None removes one."""
        return replace(self, flags={**self.flags, **changes})

    def shareable(self) -> "CommandLine":
        """The line for a reader elsewhere, with none of this machine's folders or addresses."""
        flags = {
            name: [shareable(name, own) for own in listed(value)]
            for name, value in self.flags.items()
            if name != "cluster"
        }
        return replace(self, sources=tuple(map(without_folder, self.sources)), flags=flags)

    def can_state(self, changes: Mapping[str, object]) -> bool:
        """Whether the updated line would mean exactly these changes."""
        return all(
            all(map(_is_exact_as_text, values)) if values else name not in self.configured
            for name, values in ((name, listed(value)) for name, value in changes.items())
        )


def with_keywords(options: Options, keywords: Mapping[str, object]) -> Options:
    """The options and their line, with some flags changed. A test of `--where` joins the others."""
    line, changes = options.line, dict(keywords)
    if "where" in keywords:
        changes["where"] = [*options.where, keywords["where"]]
    return replace(options.updated(changes), line=line and line.updated(changes))


def flags_text(flags: Mapping[str, object], write: Callable[[object], str] | None = None) -> str:
    """Flags in the order of the help. `write` makes a value one word."""
    words = (_flag_words(name, flags.get(name), write or _word) for name in FLAGS)
    return " ".join(chain.from_iterable(words))


def quoted(text: str) -> str:
    """Text as one word of the line."""
    if re.fullmatch(r"[\w./~*][\w.,%:/~*+=-]*", text):
        return text
    return '"' + text.replace('"', '""') + '"'


def _flag_words(name: str, value: object, write: Callable[[object], str]) -> Iterable[str]:
    declared = FLAGS[name]
    values = declared.write(value)
    if not declared.metavar or (declared.may_be_off and values and values[0] is False):
        return [flag_of(name if on else f"no_{name}") for on in values]
    if len(values) > 1 and not declared.repeats:
        values = [",".join(map(str, values))]
    # A frame or a function has no text, so a variable named after the option stands for it.
    words = (write(v if isinstance(v, _WRITABLE) else Variable(name)) for v in values)
    # After a shell has taken the quotes off, only `=` tells a value with a dash from a flag.
    return [
        f"{flag_of(name)}={word}" if word[0] == "-" else f"{declared.short or flag_of(name)} {word}"
        for word in words
    ]


_WRITABLE = (str, int, float, os.PathLike, Amount, Ratio, Support, Variable)


def _word(value: object) -> str:
    return f"${value.name}" if isinstance(value, Variable) else quoted(str(value))


def _shell_word(value: object) -> str:
    return (list2cmdline if os.name == "nt" else shlex.join)([str(value)])


def _unlike_a_flag(source: object) -> object:
    return f"./{source}" if re.match("-.", str(source)) else source


def _is_exact_as_text(value: object) -> bool:
    if isinstance(value, float):
        return round(value, 6) == value  # as text, 5 / 6 would be a little above five sixths
    return isinstance(value, str | int) and str(value).isprintable()


def without_folder(value: object) -> object:
    """A file's name alone, since its folders may name a person or a client."""
    return PurePath(value).name if isinstance(value, str | os.PathLike) else value


def shareable(name: str, value: object) -> object:
    """An option's value for a reader elsewhere. A source of names may be a file or a column."""
    if FLAGS[name].metavar != "SOURCE" or not isinstance(value, str | os.PathLike):
        return value
    is_file = PurePath(value).suffix or os.path.exists(os.path.expanduser(value))
    return without_folder(value) if is_file else value
