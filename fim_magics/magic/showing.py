"""Show the result of a `%mine` that is not its cell's last line, where IPython would drop it."""

import ast

from fim_magics.errors import MiningError
from fim_magics.magic.line import parse_line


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
