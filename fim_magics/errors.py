"""The errors that a user can cause, and the phrases that messages are made of."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

from fim_magics.console import printable

# Unlike repr, this is bounded on a huge or deeply nested value.
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200


class MiningError(Exception):
    """Bad input or an impossible request. The message names the cause and the next step."""

    def __str__(self) -> str:
        return printable(super().__str__())

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, and the cell still fails.
        return [f"MiningError: {self}"]


class LimitError(MiningError):
    """The job would pass `limit` or `memory`."""


def shorten_traceback(interrupt: KeyboardInterrupt) -> None:
    """Have IPython report an Interrupt in one line. The cell still fails, so Run All stops."""
    vars(interrupt)["_render_traceback_"] = lambda: ["KeyboardInterrupt: stopped."]


@contextmanager
def brief_interrupt() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        shorten_traceback(interrupt)
        raise


def near_matches(name: str, choices: Iterable[str]) -> list[str]:
    """Up to three choices that a name may stand for, the likeliest first."""
    folded = {choice.casefold(): choice for choice in choices}
    wanted = name.casefold()[:200]
    if wanted in folded:
        return [folded[wanted]]
    holding = sorted((choice for choice in folded if wanted in choice), key=len) if wanted else []
    as_word = list(filter(re.compile(rf"(?<![^\W_]){re.escape(wanted)}(?![^\W_])").search, holding))
    near = [*as_word[:3], *get_close_matches(wanted, folded, n=3)] or holding
    return [folded[choice] for choice in dict.fromkeys(near)][:3]


def offered(choices: Sequence[str]) -> str:
    """A sentence, with a leading space, that offers these choices; empty if there are none."""
    return f" Did you mean {' or '.join(map(repr, choices))}?" if choices else ""


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    return offered(near_matches(name, choices))


def brief(value: object, width: int = 60) -> str:
    """A value as a message quotes it: on one line, and short."""
    text = " ".join(
        (repr(value[:width]) if isinstance(value, str) else _SHORT.repr(value)).splitlines()
    )
    return text if len(text) <= width else text[: width - 1] + "…"


def some(values: Iterable[object], most: int = 3) -> str:
    """The first few values, as a message lists them."""
    shown = [brief(value, 40) for value, _ in zip(values, range(most + 1), strict=False)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def not_installed(purpose: str, packages: str) -> MiningError:
    return MiningError(f"{purpose} needs a package that is missing. Run: pip install {packages}")
