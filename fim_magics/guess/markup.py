"""How to tell the markups and brackets that no item's name could be mistaken for."""

import re
from collections.abc import Callable

from fim_magics.guess.sample import Sampled
from fim_magics.reading.formats import markup
from fim_magics.reading.formats.markup import Lines

_OPENING_LINES = 9
_LATEX = re.compile(
    r"\\[{}]|\\\\\s*(?:\\\w+\s*)?$|^\s*\\(?:item|[ch]line|\w+rule)\b|^[^$]{0,30}\$.*\$\W*$"
)
_ANGLES = re.compile(r"\s*(?:[\w .#()-]{0,40}(?:[:=\d.)→]|[-=]>)\s*)?(?:[<⟨][^<>⟨⟩/]*[>⟩][\s,;]*)+")
_NAME = r"""(?:[\w .-]{1,40}|"[^"\n]{1,40}"|'[^'\n]{1,40}')"""
_MARK = r"(?:=>|->|<-|→|[=:]|[-–—] )"
_BRACE_LINE = re.compile(rf"^[ \t]*(?:{_NAME}[ \t]*{_MARK}[ \t]*)?\{{", re.M)
_NUMBERED_LIST = re.compile(
    rf"^[ \t]*\(?(?:[^\W\d]{{1,20}} ?)?\d[\d /:-]*(?:[.),;]| ?{_MARK})?[ \t\x1f]*"
    r"(\{[^{}\n]*\}|\[[^][\n]*\]|(?<=[\s\x1f])\([^()\n]*\))[ \t,;]*$",
    re.M,
)
_LIST_START = re.compile(
    rf"\s*(?:{_NAME}[ \t]*(?:[=:]|<-)[\s\\]*)?(?:list)?[\[(]"
    r"(?:[ \t]*(?:[\[({\"'\n\\]|(?:(?:frozen)?set|c)\(|\s*\w+ ?= ?c\(|\Z)"
    r"|[^\n]*[\])][ \t,;\\]*(?:\n|\Z))"
)
_TAGGED_ITEM = re.compile(r"\s*[\[(][^\[\](){}\"'\n]*[\])] *,? *\w+(?![\w ]*[=:])")


def has_brackets(text: str) -> bool:
    """Whether some lines, none of them blank, give their baskets in brackets."""
    if "{" in text and _BRACE_LINE.search(text):
        return True
    # Lists beside ids make a table like any other, unless their own commas would break it up.
    lists = _NUMBERED_LIST.findall(text) if "{" in text or "[" in text else []
    if any("," in found or found[0] == "{" for found in lists):
        n_lines = text.count("\n") + 1
        return len(lists) >= max(n_lines - 2, n_lines / 2)
    return bool(_LIST_START.match(text)) and not _TAGGED_ITEM.match(text)


def _most(test: Callable[[str], object], lines: Lines) -> bool:
    return 2 * sum(bool(test(line[:2000])) for line in lines) >= max(len(lines), 1)


def _is_html(lines: Lines) -> object:
    return re.match(r"\s*<(?:table|tbody|thead|tr|ul|ol|li)\b", lines[0], re.I)


def _is_latex(lines: Lines) -> bool:
    def is_latex(line: str) -> bool:
        has_prices = re.search(r"\$\s?\d|\d\s?\$", line) and not re.search(r"[\\_{]", line)
        return ("\\" in line or "$" in line) and bool(_LATEX.search(line)) and not has_prices

    begins = any(line.lstrip().startswith("\\begin{") for line in lines[:_OPENING_LINES])
    return begins or _most(is_latex, lines)


def _has_borders(lines: Lines) -> bool:
    is_ruled = any(markup.RULED.fullmatch(line[:2000]) for line in lines[:_OPENING_LINES])
    is_framed = _most(re.compile(r"\s*[|│┃║].*[|│┃║]\s*").fullmatch, lines)
    return is_framed or (is_ruled and _most(markup.BORDER.search, lines))


def _has_angles(lines: Lines) -> bool:
    if not re.search("[<⟨{]", lines[-1]):
        return False
    return _most(markup.KEYED_PAIR.search, lines) or _most(_ANGLES.fullmatch, lines)


def _is_from_r(lines: Lines) -> bool:
    is_list = len(lines) > 1 and markup.R_ENTRY.fullmatch(lines[0]) and "[1] " in lines[1]
    return bool(is_list) or any(map(markup.PRINTED_SET.match, lines[:_OPENING_LINES]))


def _is_frame(lines: Lines) -> bool:
    head, *rows = lines
    if len(rows) < 2 or head[0] != " " or any(len(row) != len(head) for row in rows):
        return False
    index = Sampled([row.split()[0] for row in rows])
    return index.kind == "integer" and index.rises and len(head.split()) > 1


def _is_stacked(lines: Lines) -> bool:
    """Whether each cell is on its own line, with a rising row id every few lines."""
    cells = [line.strip() for line in lines]
    if not 2 <= (width := markup.stacked_width(cells)) <= 4:
        return False
    has_headings = not re.search(r"\d", "".join(cells[:width]))
    body = cells[width:] if has_headings else cells
    labels, others = Sampled(body[::width]), body[1::width]
    if len(labels.cells) + has_headings < 3 or not labels.rises or len(set(labels.steps)) > 1:
        return False
    is_item = not labels.values.keys().isdisjoint(re.findall(r"\w+", " ".join(others)))
    return has_headings or not is_item


FITS: dict[str, Callable[[Lines], object]] = {
    "html": _is_html,
    "latex": _is_latex,
    "borders": _has_borders,
    "angles": _has_angles,
    "r": _is_from_r,
    "frame": _is_frame,
    "stacked": _is_stacked,
}
