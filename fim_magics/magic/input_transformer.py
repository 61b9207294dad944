"""Rewrite a cell before it runs, where IPython would reject the magic or drop its result."""

import ast
import re

from fim_magics.errors import MiningError
from fim_magics.magic.parser import parse_line

_CELL_MAGIC = re.compile(r"%%mine(?:\s+|$)")
LINE_MAGIC = r"\s*(?:[\w.,\[\]'\" ]+=\s*)?%mine\s"


def mend_cell(lines: list[str]) -> list[str]:
    code = (at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
    first = next(code, None)
    if first is None:
        return lines
    if magic := _CELL_MAGIC.match(lines[first].lstrip()):
        # A cell magic must be on the first line, and needs a body.
        flags = lines[first].lstrip()[magic.end() :].rstrip()
        return [f"%%mine {flags}\n", *(lines[first + 1 :] or ["\n"])]
    return lines if lines[first].startswith("%%") else _without_help_marks(lines)


# IPython then skips it when it asks whether a cell is complete, so a terminal waits for the body.
mend_cell.has_side_effects = True  # type: ignore[attr-defined]


def _without_help_marks(lines: list[str]) -> list[str]:
    """A line that ends in `?` would open IPython's help, so give it an empty comment."""
    mended = []
    in_magic = in_string = False
    for line in lines:
        text = line.rstrip()
        in_magic = in_magic or (not in_string and re.match(LINE_MAGIC, line) is not None)
        mended.append(f"{text} #\n" if in_magic and text.endswith("?") else line)
        if not in_magic:
            in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
        in_magic = in_magic and text.endswith("\\")
    return mended


class ShowResults(ast.NodeTransformer):
    """Puts `display(…)` round each bare `%mine`. With `-o` it stores, as an assignment does."""

    def visit_Module(self, module: ast.Module) -> ast.Module:
        self._last = module.body[-1] if module.body else None
        self.generic_visit(module)
        return module

    def visit_Expr(self, statement: ast.Expr) -> ast.Expr:
        match statement.value:
            case ast.Call(
                func=ast.Attribute(attr="run_line_magic"),
                args=[ast.Constant("mine"), ast.Constant(str(line))],
            ) if statement is not self._last and _result_is_lost(line):
                display = ast.parse("__import__('IPython').display.display", mode="eval").body
                statement.value = ast.Call(display, [statement.value], [])
        return statement


def _result_is_lost(line: str) -> bool:
    try:
        parsed = parse_line(line)
    except MiningError:  # the magic will report it
        return False
    return "output" not in parsed.values and "help" not in parsed.switches
