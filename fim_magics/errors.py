"""The errors a user can cause."""

import reprlib
from collections.abc import Iterable
from difflib import get_close_matches

# Unlike repr, this is bounded on a huge or deeply nested value.
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200


class MiningError(Exception):
    """Bad input or an impossible request. The message names the cause and the next step."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, and the cell still fails.
        return [f"MiningError: {self}"]


class LimitError(MiningError):
    """The job would pass `limit` or `memory`."""


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the near matches; empty if there are none."""
    folded = {choice.casefold(): choice for choice in choices}
    wanted = name.casefold()[:200]
    near = get_close_matches(wanted, folded, n=3) or [c for c in folded if wanted in c][:3]
    return f" Did you mean {' or '.join(repr(folded[c]) for c in near)}?" if near else ""


def brief(value: object, width: int = 60) -> str:
    """A value as a message quotes it: on one line, and short."""
    text = " ".join(
        (repr(value[:width]) if isinstance(value, str) else _SHORT.repr(value)).splitlines()
    )
    return text if len(text) <= width else text[: width - 1] + "…"
