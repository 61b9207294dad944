"""Tab completion of flags, choices, paths and variables."""

import glob
import os
import re
from typing import Any

from IPython.core import completer

from fim_magics.display.command import quoted
from fim_magics.magic.flags import FLAGS, SPELLINGS
from fim_magics.magic.mending import LINE_MAGIC
from fim_magics.results.measures import MEASURES

_MAGIC_LINE = rf"\s*%%mine\s|{LINE_MAGIC}"
# The word under the cursor, which an open quote may have begun, and the flag before it.
_LAST_WORD = re.compile(r"""(?:\s(?P<flag>-[\w-]+)(?:\s+|=)|\s)(?P<word>["'][^"'\s][^"']*|\S*)$""")


def add_completion(shell: Any) -> None:
    if not hasattr(completer, "context_matcher"):  # before IPython 8.6
        shell.set_hook("complete_command", _complete_symbol, re_key=_MAGIC_LINE)
        return

    # Unlike the hook, a matcher can silence Python's own names, and put quotes round a path.
    def match_mine(context: Any) -> dict[str, Any]:
        above = context.full_text.split("\n")[: context.cursor_line]
        text = "\n".join([*above, context.text_until_cursor]).replace("\\\n", " ")
        word, matches = _matches(text.rpartition("\n")[2], shell)
        return {
            "completions": [completer.SimpleCompletion(_typed(m), type="param") for m in matches],
            "matched_fragment": word,
            "suppress": True,
            "ordered": True,
        }

    shell.Completer.custom_matchers.append(completer.context_matcher(priority=100)(match_mine))


def _complete_symbol(shell: Any, event: Any) -> list[str]:
    """The hook replaces only `event.symbol`, the end of the word, so each match is cut to that."""
    word, matches = _matches(event.text_until_cursor, shell)
    return [match[len(word.lstrip("\"'")) - len(event.symbol) :] for match in matches]


def _typed(match: str) -> str:
    """A folder's quote stays open, for the rest of the path."""
    if " " not in match:
        return match
    return quoted(match)[:-1] if match.endswith("/") else quoted(match)


def _matches(line: str, shell: Any) -> tuple[str, list[str]]:
    """The line's last word, and what it could become."""
    last = _LAST_WORD.search(line) if re.match(_MAGIC_LINE, line) else None
    if last is None:
        return "", []
    start = last["word"].lstrip("\"'")
    candidates = _candidates(start, SPELLINGS.get(last["flag"], ""), shell)
    return last["word"], [match for match in candidates if match.startswith(start)]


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
