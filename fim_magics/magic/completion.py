"""Tab completion of flags, choices, paths and variables."""

import glob
import os
import re
from typing import Any

from fim_magics.magic.flags import FLAGS, SPELLINGS
from fim_magics.magic.mending import LINE_MAGIC
from fim_magics.results.measures import MEASURES

MAGIC_LINE = rf"\s*%%mine\s|{LINE_MAGIC}"

# The word under the cursor, which an open quote may have begun, and the flag before it.
_LAST_WORD = re.compile(
    r"""(?:\s(?P<flag>-[\w-]+)(?:\s+|=)|\s)(?:["'](?P<quoted>[^"'\s][^"']*)|(?P<bare>\S*))$"""
)


def complete(shell: Any, event: Any) -> list[str]:
    """IPython replaces only `event.symbol`, the end of the word, so each match is cut to that."""
    last = _LAST_WORD.search(event.text_until_cursor)
    if last is None:
        return []
    word = last["quoted"] or last["bare"]
    matches = _candidates(word, SPELLINGS.get(last["flag"], ""), shell)
    kept = len(word) - len(event.symbol)
    fitting = [match for match in matches if match.startswith(word)]
    if last["quoted"] is None and kept == 0:
        # IPython offers only matches that start with the symbol, so a quote cannot be put first.
        fitting = [f'"{match}"' if " " in match and not word else match for match in fitting]
    return [match[kept:] for match in fitting]


def _candidates(word: str, option: str, shell: Any) -> list[str]:
    if word.startswith("$"):
        hidden = shell.user_ns_hidden
        return sorted(f"${n}" for n in shell.user_ns if n not in hidden and not n.startswith("_"))
    if word.startswith("-"):
        negated = word.startswith("--no")
        return [
            flag
            for flag in SPELLINGS
            if flag.startswith("--") and (negated or not flag.startswith("--no-"))
        ]
    if option == "min":
        return [f"{measure}=" for measure in MEASURES]
    if option and FLAGS[option].choices:
        return list(FLAGS[option].choices)
    if option and FLAGS[option].metavar not in ("", "SOURCE"):
        return []
    start = os.path.expanduser(word)
    paths = sorted(glob.glob(glob.escape(start) + "*"))
    return [word + path[len(start) :] + "/" * os.path.isdir(path) for path in paths]
