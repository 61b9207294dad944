"""Text for a console or a file that lacks some characters, as Windows' code pages do."""

import sys

_STAND_INS = {
    "·": "|", "█": "#", "▏": "|", "…": "...", "–": "-", "−": "-", "∞": "inf", "→": "->", "×": "x",
    "✓": "+", "›": ">", "≥": ">=", "≤": "<=", "∩": "&", "∪": "U", "’": "'", "“": '"', "”": '"',
    "├": "+", "└": "+", "─": "-", "│": "|", "\xa0": " ",
}  # fmt: skip


def printable(text: str) -> str:
    """The text as standard output can take it: our signs in ASCII, any others as escapes."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = {
        ord(sign): plain
        for sign, plain in _STAND_INS.items()
        if not sign.encode(encoding, "ignore")
    }
    return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)


def encodable(text: str) -> str:
    r"""The text as UTF-8 can hold it. A file's name may have half a character, which is spelled.

    >>> encodable("caf\udce9")
    'caf\\udce9'
    """
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
