"""Take off what books, slides and printouts put round baskets. Lines keep their numbers.

A mark counts as wrapping only where most lines have it, so that it can still be part of a name.
"""

import html
import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from fim_magics.reading.infer.evidence import numbers_the_rows
from fim_magics.reading.items import CELL_BORDER

Lines = list[str]

_NO_DATA = re.compile(
    r"^[ \t]*(?:#(?:[ \t#].*)?|(?:```|~~~)[\w{} -]*|(?:Name: .*)?dtype: \w+[ \t]*)$", re.M
)
_LATEX = re.compile(
    r"\\[{}]|\\\\\s*(?:\\\w+\s*)?$|^\s*\\(?:item|[ch]line|\w+rule)\b|^[^$]{0,30}\$.*\$\W*$"
)
_LATEX_EDITS = [
    (
        r"\\(?:begin|end)\{.*|\\(?:caption|label|cline)\{.*\}|\\(?:hline|\w+rule|centering)\b|^%.*",
        "",
    ),
    (r"\\(?:text\w*|math\w+|emph|mbox)\{([^{}]*)\}|\{\\(?:bf|it|tt) ([^{}]*)\}", r"\1\2"),
    (r"_\{(\w+)\}|(?<!\\)_(\d+)", r"\1\2"),
    (r"\\\\|(?<!\\)\$|\\[][()]|\\(?:left|right|item)\b", ""),
    (r"\\[,;: ]|\\q?quad\b|~", " "),
    (r"\s*&\s*=", " ="),
    (r"\s*(?<!\\)&\s*", CELL_BORDER),
    (r"\\([{}&%_$#])", r"\1"),
]
_RULED = re.compile(r"[-=:+|\s\u2500-\u257f]*[-=\u2500-\u257f]{2}[-=:+|\s\u2500-\u257f]*")
_BORDER = re.compile(r"\s*(?:(?<!\\)\||[│┃║┆])\s*")
_EMPHASIS = re.compile(
    r"(?<![\w*`])(\*{1,3}|_{1,2}|`{1,2})(?=[^\s*])(.{1,500}?)(?<=\S)\1(?![\w*`])"
)
_BULLET = re.compile(r"\s*(?:>+ *)*(?:[-*+•◦▪·–>] +|•)(?:\[[ x]\] +)?")
_ANGLES = re.compile(r"(?:[\w .#-]{0,40}(?:[:=\d.)→]|[-=]>)\s*)?(?:[<⟨][^<>⟨⟩/]*[>⟩][\s,;]*)+")
_KEYED_PAIR = re.compile(r"[<⟨(]\s*(\w+)\s*,\s*(\{[^{}]*\})\s*[>⟩)]")
_LAST_AND = re.compile(r"(?P<one>\w+),? and (?:\w+ )*(?P<other>\w+)\W*$")
_BRACKETED_NUMBER = re.compile(r"^\s*\((\d{1,9}|[a-z]|[ivx]{2,5})\)\s+(?=[\[{<⟨])")
_PRINTED_SET = re.compile(r"\s*\[(\d+)\]\s+(?=\{)")


def without_comments(text: str) -> str:
    """The text with comments and code fences blanked."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return _NO_DATA.sub("", text) if re.search("[#`]|~~~|dtype", text) else text


def unwrapped(text: str) -> tuple[str, list[str]]:
    """Text that is free of comments, with no wrapping; and any titles that stood outside that."""
    lines, titles = text.split("\n"), list[str]()
    lines = _borders(_latex(_html(lines)))
    lines = _bullets(lines, titles)
    marks = (_emphasis, _numbers_in_brackets, _angle_brackets)
    printouts = (_r_printout, _printed_frame, _code)
    for peel in (*marks, *printouts, _full_stops, _last_and, _cell_a_line):
        lines = peel(lines)
    return "\n".join(lines), titles


def _most(test: Callable[[str], object], lines: Lines) -> bool:
    filled = [line[:2000] for line in lines[:400] if line.strip()]
    return 2 * sum(bool(test(line)) for line in filled) >= max(len(filled), 1)


def _html(lines: Lines) -> Lines:
    r"""The source of a table or a list on a web page. Each row goes on the line where it starts.

    >>> _html(["<tr><td>T1</td>", "<td><b>M&amp;M</b>, tea</td></tr>"])
    ['T1\x1fM&M, tea', '']
    """
    if not re.match(r"\s*<(?:table|tbody|thead|tr|ul|ol|li)\b", "".join(lines[:9]), re.I):
        return lines
    rows, at = [""] * len(lines), 0
    for row in re.split(r"(?i)(?=<(?:tr|li)\b)", "\n".join(lines)):
        cells = re.split(r"(?i)<t[dh]\b[^<>]*>", row)
        texts = (" ".join(re.sub(r"<[^<>]*>", "", cell).split()) for cell in cells[1:] or cells)
        rows[at] = "\n".join(filter(None, [rows[at], html.unescape(CELL_BORDER.join(texts))]))
        at += row.count("\n")
    return "\n".join(rows).split("\n")


def _latex(lines: Lines) -> Lines:
    r"""Sets, tables and lists in LaTeX.

    >>> _latex([r"$T_{1} = \{\text{milk}, tea\}$"])
    ['T1 = {milk, tea}']
    """

    def is_latex(line: str) -> bool:
        prices = re.search(r"\$\s?\d|\d\s?\$", line) and not re.search(r"[\\_{]", line)
        return bool(_LATEX.search(line)) and not prices

    if not (
        _most(is_latex, lines) or any(line.lstrip().startswith("\\begin{") for line in lines[:9])
    ):
        return lines
    for pattern, replacement in _LATEX_EDITS:
        lines = [re.sub(pattern, replacement, line) for line in lines]
    return [line.strip(" ") for line in lines]


def _borders(lines: Lines) -> Lines:
    r"""Tables drawn in Markdown, or by a database's shell.

    >>> _borders(["| id | **items** |", "|---|---|", "| 1 | a, b |"])
    ['id\x1fitems', '', '1\x1fa, b']
    """
    is_ruled = any(_RULED.fullmatch(line) for line in lines[:9] if len(line) < 2000)
    is_framed = _most(lambda line: re.fullmatch(r"\s*[|│┃║].*[|│┃║]\s*", line), lines)
    rows = (
        ["" if len(line) < 2000 and _RULED.fullmatch(line) else line for line in lines]
        if is_ruled
        else lines
    )
    if not (is_framed or (is_ruled and _most(_BORDER.search, rows))):
        return rows
    rows = [_BORDER.sub(CELL_BORDER, row).replace("\\|", "|") for row in rows]
    if _most(lambda row: row[0] == CELL_BORDER == row[-1], [row for row in rows if row]):
        rows = [row.removeprefix(CELL_BORDER).removesuffix(CELL_BORDER) for row in rows]
    return [_EMPHASIS.sub(r"\2", row) for row in rows]


def _bullets(lines: Lines, titles: list[str]) -> Lines:
    """A list's bullets, and any title above it.

    >>> _bullets(["My baskets", "- a, b", "- c"], titles := []), titles
    (['', 'a, b', 'c'], ['My baskets'])
    """
    if not _most(_BULLET.match, lines):
        return lines
    first = next(at for at, line in enumerate(lines) if _BULLET.match(line))
    titles += filter(str.strip, lines[:first])
    bare = (
        line[found.end() :] if (found := _BULLET.match(line)) else line for line in lines[first:]
    )
    return [""] * first + list(bare)


def _emphasis(lines: Lines) -> Lines:
    """Markdown's bold, italics and code marks.

    >>> _emphasis(["**T1**: `a`, b"])
    ['T1: a, b']
    """
    if not _most(_EMPHASIS.search, lines):
        return lines
    return [_EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", line)) for line in lines]


def _numbers_in_brackets(lines: Lines) -> Lines:
    """A number in round brackets, which would pass for a basket among others in brackets.

    >>> _numbers_in_brackets(["(1) {a, b}", "(ii) [c]"])
    ['1: {a, b}', 'ii: [c]']
    """
    if not _most(_BRACKETED_NUMBER.match, lines):
        return lines
    return [_BRACKETED_NUMBER.sub(r"\1: ", line) for line in lines]


def _angle_brackets(lines: Lines) -> Lines:
    """Baskets in angle brackets, or paired with their ids.

    >>> _angle_brackets(["<a, b>"]), _angle_brackets(["(T1, {a, b})"])
    (['{a, b}'], ['T1: {a, b}'])
    """
    if _most(_KEYED_PAIR.search, lines):
        return [_KEYED_PAIR.sub(r"\1: \2", line) for line in lines]
    if not _most(lambda line: _ANGLES.fullmatch(line.strip()), lines):
        return lines
    return [re.sub(r"[<⟨]([^<>⟨⟩]*)[>⟩]", r"{\1}", line) for line in lines]


def _r_printout(lines: Lines) -> Lines:
    """What arules' `inspect` prints, and how R prints a list.

    >>> _r_printout(["[1] {a,b} Tr1"]), _r_printout(["[[1]]", '[1] "a" "b"'])
    (['1: {a,b}'], ['', '"a" "b"'])
    """
    if any(map(_PRINTED_SET.match, lines[:5])):
        return [re.sub(r"\}[^{}]*$", "}", _PRINTED_SET.sub(r"\1: ", line)) for line in lines]
    names_entry = re.compile(r"\s*(\[\[\d+\]\]|\$\S+)\s*").fullmatch
    filled = [line for line in lines[:9] if line.strip()]
    if len(filled) < 2 or not (names_entry(filled[0]) and filled[1].lstrip().startswith("[1] ")):
        return lines
    joined, start = [""] * len(lines), 0
    for at, line in enumerate(lines):
        if entry := re.match(r"\s*\[(\d+)\] (.*)", line):
            start = at if entry[1] == "1" else start
            joined[start] = f"{joined[start]} {entry[2]}".strip()
    return joined


def _printed_frame(lines: Lines) -> Lines:
    r"""A frame as pandas prints it: an index, then columns that end where their headings do.

    >>> _printed_frame(["   id     item", "0   7  rye bun", "1   7      tea"])
    ['id\x1fitem', '7\x1frye bun', '7\x1ftea']
    """
    head, *rows = [line for line in lines if line.strip()] or [""]
    if len(rows) < 2 or head[0] != " " or any(len(row) != len(head) for row in rows):
        return lines
    if not numbers_the_rows(index := [row.split()[0] for row in rows]) or not index[0].isdecimal():
        return lines
    ends = [word.end() for word in re.finditer(r"\S+", head)]
    ends = [at for at in ends if all(re.match(r"\S( |$)", row[at - 1 :]) for row in rows)]
    spans = list(pairwise([max(map(len, index)), *ends]))
    if len(spans) < 2 or ends[-1] != len(head):
        return lines
    return [
        line.strip() and CELL_BORDER.join(line[a:b].strip() for a, b in spans) for line in lines
    ]


def _code(lines: Lines) -> Lines:
    r"""R's arrow, and Python's continued lines.

    >>> _code(["shop <- list(c(1, 2),\\", "c(3))"])
    ['shop = list(c(1, 2),', 'c(3))']
    """
    if not re.match(r"\s*(?:[\w.]+\s*(?:=|<-)\s*\\?\s*)?(?:list\(|[\[({])", "\n".join(lines[:20])):
        return lines
    return [re.sub(r"^(\s*[\w.]+\s*)<-|(?<=[,\[(=\s])\\\s*$", _mended, line) for line in lines]


def _mended(found: re.Match[str]) -> str:
    return f"{found[1]}=" if found[1] else ""


def _full_stops(lines: Lines) -> Lines:
    """Baskets that each end as a sentence does.

    >>> _full_stops(["a, b.", "c."]), _full_stops(["a, Acme Inc.", "c"])
    (['a, b', 'c'], ['a, Acme Inc.', 'c'])
    """
    filled = list(filter(str.strip, lines))
    if len(filled) < 2 or not all(re.search(r"[^\W\d]\d*\.\s*$", line[-20:]) for line in filled):
        return lines
    return [line.rstrip().removesuffix(".") for line in lines]


def _last_and(lines: Lines) -> Lines:
    """Lists that end as in a sentence. A name such as `salt and pepper` keeps to one partner.

    >>> _last_and(["a, b and c", "a and b"]), _last_and(["a, b and c", "b and c"])
    (['a, b, c', 'a, b'], ['a, b and c', 'b and c'])
    """
    head = [line for line in lines[:400] if line.strip()]
    lists = [line for line in head if "," in line or " and " in line]
    ends = [found for line in lists if (found := _LAST_AND.search(line[-500:]))]
    pairs = {frozenset([found["one"], found["other"]]) for found in ends}
    uses = Counter(item for pair in pairs for item in pair)
    is_prose = len(ends) == len(lists) and "," in "".join(lists) and max(uses.values()) > 1
    if not is_prose or any(set(line) & set('"\t;|' + CELL_BORDER) for line in head):
        return lines
    return [re.sub(r",? and (?!.* and )(?=[^,]*$)", ", ", line) for line in lines]


def _cell_a_line(lines: Lines) -> Lines:
    r"""A table copied from a web page, in which each cell has become a line.

    >>> _cell_a_line(["T1", "a, b", "T2", "c", "T3", "a"])
    ['T1\x1fa, b', '', 'T2\x1fc', '', 'T3\x1fa', '']
    """
    places = [at for at, line in enumerate(lines) if line.strip()]
    cells = [lines[at].strip() for at in places]
    width = next((width for width in (2, 3, 4) if _are_rows(cells[: 200 * width], width)), 0)
    if not width:
        return lines
    joined = [""] * len(lines)
    for at in range(0, len(cells), width):
        joined[places[at]] = CELL_BORDER.join(cells[at : at + width])
    return joined


def _are_rows(cells: list[str], width: int) -> bool:
    """Whether every `width`-th cell numbers a row, below any headings. No number is an item too."""
    has_headings = not any(map(str.isdecimal, "".join(cells[:width])))
    body = cells[width:] if has_headings else cells
    labels, others = body[::width], body[1::width]
    if len(labels) + has_headings < 3 or not numbers_the_rows(labels):
        return False
    is_item = not set(labels).isdisjoint(re.findall(r"\w+", " ".join(others)))
    return not any(map(_looks_like(labels[0]), others)) and (has_headings or not is_item)


def _looks_like(label: str) -> Callable[[str], object]:
    return re.compile(re.sub(r"\d+", r"\\d+", re.escape(label))).fullmatch
