"""What books, slides and printouts put round baskets. Lines keep their numbers as it comes off."""

import html
import re
from collections.abc import Callable
from itertools import pairwise

from fim_magics.options.reading import Reading
from fim_magics.reading.formats.probe import Probe
from fim_magics.reading.items import CELL_BORDER

Lines = list[str]

RULED = re.compile(r"[-=:+|\s\u2500-\u257f]*[-=\u2500-\u257f]{2}[-=:+|\s\u2500-\u257f]*")
BORDER = re.compile(r"\s*(?:(?<!\\)\||[│┃║┆])\s*")
BULLET = re.compile(r"^\s*(?:>+ *)*(?:[-*+•◦▪·–>] +|•)(?:\[[ x]\] +)?")
EMPHASIS = re.compile(r"(?<![\w*`])(\*{1,3}|`{1,2})(?=[^\s*])(.{1,500}?)(?<=\S)\1(?![\w*`])")
UNDERSCORES = re.compile(r"(?<!\w)(_{1,2})(?=[^\s_])(.{1,500}?)(?<=\S)\1(?!\w)")
KEYED_PAIR = re.compile(r"[<⟨(]\s*(\w+)\s*,\s*(\{[^{}]*\})\s*[>⟩)]")
PRINTED_SET = re.compile(r"^\s*\[(\d+)\]\s+(\{.*\})[^{}]*$")
R_ENTRY = re.compile(r"\s*(\[\[\d+\]\]|\$\S+)\s*")
_NO_DATA = re.compile(
    r"^[ \t]*(?:#(?:[ \t#].*)?|(?:```|~~~)[\w{} -]*|(?:Name: .*)?dtype: \w+[ \t]*)$", re.M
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


def lines_of(text: str, has_comments: bool) -> Lines:
    """The lines of a text. With `has_comments`, those and code fences are blank."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if has_comments and re.search("[#`]|~~~|dtype", text):
        text = _NO_DATA.sub("", text)
    return text.split("\n")


def bare_lines(probe: Probe, reading: Reading) -> Lines:
    lines = lines_of(probe.whole_text(), reading.has("comments"))
    for name, take_off in MARKUPS.items():
        lines = take_off(lines) if reading.has(name) else lines
    return lines


def without_markup(probe: Probe, reading: Reading) -> Probe:
    names = [name for name in MARKUPS if reading.has(name)]
    if not names:
        return probe
    key = (*names, reading.has("comments"))
    return probe.remembered(key, lambda: probe.of_text("\n".join(bare_lines(probe, reading))))


def _html(lines: Lines) -> Lines:
    r"""The source of a table or a list on a web page. Each row goes on the line where it starts.

    >>> _html(["<tr><td>T1</td>", "<td><b>M&amp;M</b>, tea</td></tr>"])
    ['T1\x1fM&M, tea', '']
    """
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
    for pattern, replacement in _LATEX_EDITS:
        lines = [re.sub(pattern, replacement, line) for line in lines]
    return [line.strip(" ") for line in lines]


def _borders(lines: Lines) -> Lines:
    r"""Tables drawn in Markdown, or by a database's shell.

    >>> _borders(["| id | **items** |", "|---|---|", "| 1 | a, b |"])
    ['id\x1fitems', '', '1\x1fa, b']
    """
    rows = ["" if RULED.fullmatch(line[:2000]) else line for line in lines]
    rows = [BORDER.sub(CELL_BORDER, row).replace("\\|", "|") for row in rows]
    filled = list(filter(None, rows))
    if 2 * sum(row[0] == CELL_BORDER == row[-1] for row in filled) >= len(filled):
        rows = [row.removeprefix(CELL_BORDER).removesuffix(CELL_BORDER) for row in rows]
    return [EMPHASIS.sub(r"\2", row) for row in rows]


def _each(pattern: re.Pattern[str], replacement: str, times: int = 1) -> Callable[[Lines], Lines]:
    def take_off(lines: Lines) -> Lines:
        for _ in range(times):
            lines = [pattern.sub(replacement, line) for line in lines]
        return lines

    return take_off


def _angles(lines: Lines) -> Lines:
    """Baskets in angle brackets, or paired with their ids.

    >>> _angles(["<a, b>", "(T1, {a, b})"])
    ['{a, b}', 'T1: {a, b}']
    """
    paired = (KEYED_PAIR.sub(r"\1: \2", line) for line in lines)
    return [re.sub(r"[<⟨]([^<>⟨⟩]*)[>⟩]", r"{\1}", line) for line in paired]


def _r(lines: Lines) -> Lines:
    """What arules' `inspect` prints, and how R prints a list.

    >>> _r(["[1] {a,b} Tr1"]), _r(["[[1]]", '[1] "a" "b"'])
    (['1: {a,b}'], ['', '"a" "b"'])
    """
    if any(map(PRINTED_SET.match, lines)):
        return [PRINTED_SET.sub(r"\1: \2", line) for line in lines]
    joined, start = [""] * len(lines), 0
    for at, line in enumerate(lines):
        if entry := re.match(r"\s*\[(\d+)\] (.*)", line):
            start = at if entry[1] == "1" else start
            joined[start] = f"{joined[start]} {entry[2]}".strip()
    return joined


def _frame(lines: Lines) -> Lines:
    r"""A frame as pandas prints it: an index, then columns that end where their headings do.

    >>> _frame(["   id     item", "0   7  rye bun", "1   7      tea"])
    ['id\x1fitem', '7\x1frye bun', '7\x1ftea']
    """
    head, *rows = [line for line in lines if line.strip()] or [""]
    ends = [word.end() for word in re.finditer(r"\S+", head)]
    ends = [at for at in ends if all(re.match(r"\S( |$)", row[at - 1 :]) for row in rows)]
    spans = list(
        pairwise([max((len(row.split()[0]) for row in rows), default=0), *ends[:-1], None])
    )
    return [
        line.strip() and CELL_BORDER.join(line[a:b].strip() for a, b in spans) for line in lines
    ]


def stacked_width(cells: Lines) -> int:
    """How far apart the first two lines are that look like the first with a number in it."""
    first = next((at for at, cell in enumerate(cells) if re.search(r"\d", cell)), len(cells))
    shapes = [re.sub(r"\d+", "0", cell) for cell in cells[first : first + 9]]
    return shapes.index(shapes[0], 1) if shapes and shapes[0] in shapes[1:] else 1


def _stacked(lines: Lines) -> Lines:
    r"""A table copied from a web page, in which each cell has become a line.

    >>> _stacked(["T1", "a, b", "T2", "c"])
    ['T1\x1fa, b', '', 'T2\x1fc', '']
    """
    places = [at for at, line in enumerate(lines) if line.strip()]
    cells, joined = [lines[at].strip() for at in places], [""] * len(lines)
    for at in range(0, len(cells), width := stacked_width(cells)):
        joined[places[at]] = CELL_BORDER.join(cells[at : at + width])
    return joined


# By their names in `--notation`, the outermost first.
MARKUPS: dict[str, Callable[[Lines], Lines]] = {
    "html": _html,
    "latex": _latex,
    "borders": _borders,
    "bullets": _each(BULLET, ""),
    "emphasis": _each(EMPHASIS, r"\2", times=2),
    "underscores": _each(UNDERSCORES, r"\2"),
    "angles": _angles,
    "r": _r,
    "frame": _frame,
    "stacked": _stacked,
    "stops": _each(re.compile(r"\.\s*$"), ""),
}
