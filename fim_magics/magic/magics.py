"""The magic itself, and its `%config` defaults."""

import keyword
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)
from traitlets import TraitType

from fim_magics.api import run_job
from fim_magics.compiler.background import get_ready_when_idle
from fim_magics.console import printable
from fim_magics.errors import MiningError, brief, brief_interrupt
from fim_magics.jupyter import running_cell, watch_cells
from fim_magics.magic.arguments import as_typed, keywords_of, saved, source_of, take_files_to_save
from fim_magics.magic.completion import add_completion
from fim_magics.magic.input_transformer import ShowResults, mend_cell
from fim_magics.magic.parser import Line, join_continued, parse_line
from fim_magics.options.declarations import DECLARATIONS, Options, flag_of
from fim_magics.options.flags import FLAGS, help_text, meaning_of
from fim_magics.results.result import Result


class _Default(TraitType):  # type: ignore[type-arg]  # not generic before traitlets 5.10
    """A `%config` value: checked when it is set, and kept as it was given."""

    def validate(self, obj: object, value: object) -> object:
        if value is not None:
            FLAGS[str(self.name)].parse(value, f"MineMagics.{self.name}")
        return value


_Defaults: Any = type(
    "_Defaults",
    (Magics,),
    {
        name: _Default(None, allow_none=True, help=meaning_of(name)).tag(config=True)
        for name in (*DECLARATIONS, "static")
    },
)


@magics_class
class MineMagics(_Defaults):  # type: ignore[misc]
    """`%mine` and `%%mine`. Each option is a trait, which `%config` can set."""

    def mine(
        self, line: str, cell: str | None = None, local_ns: Mapping[str, object] | None = None
    ) -> Result | None:
        line, body = join_continued(line, cell or "")
        parsed = parse_line(line)
        if parsed.switches.pop("help", False):
            print(printable(help_text()))
            return None
        variables = {**self.shell.user_ns, **(local_ns or {})}
        typed, files = as_typed(parsed), take_files_to_save(parsed, variables)
        static = parsed.switches.pop("static", bool(self.static))
        output = _output_name(parsed)
        source = source_of(parsed, body, variables)
        given = keywords_of(parsed, variables)
        defaults = self._defaults_beside(given)
        stored_in = output or _assigned_name(line, running_cell())
        typed = replace(
            typed.updated({"output": stored_in or None}),
            configured=frozenset(defaults),
            static=static,
        )
        try:
            with brief_interrupt():
                result = run_job(source, replace(Options().updated(defaults | given), line=typed))
        except MiningError as error:
            _blame_defaults(error, defaults)
            raise
        if output:
            self.shell.user_ns[output] = result
        with brief_interrupt():
            for path in files:
                print(printable(saved(result, path)))
        return result

    mine.__doc__ = help_text()
    mine = line_cell_magic(no_var_expand(needs_local_scope(mine)))

    def _defaults_beside(self, given: dict[str, Any]) -> dict[str, Any]:
        """The `%config` defaults, less those that the line's algorithm or flags rule out."""
        defaults = {
            name: getattr(self, name)
            for name in DECLARATIONS
            if name not in given and getattr(self, name) is not None
        }
        fixed = {"algorithm": self.algorithm} | given
        return {name: value for name, value in defaults.items() if _fits(name, value, fixed)}


def _fits(name: str, value: object, fixed: dict[str, Any]) -> bool:
    try:
        Options().updated(fixed | {name: value})
    except MiningError:
        return name == "algorithm"  # the line's own fault: `mine` will report it
    return True


def _blame_defaults(error: MiningError, defaults: Mapping[str, object]) -> None:
    """A message about a flag that is not on the line should say where it comes from."""
    for name in defaults:
        if re.search(rf"{flag_of(name)}(?![\w-])", str(error)):
            error.args = (f"{error} ({flag_of(name)} is set by %config MineMagics.{name}.)",)


def _output_name(line: Line) -> str:
    if "output" not in line.values:
        return ""
    name = line.values.pop("output")[0].text
    if not name.isidentifier() or keyword.iskeyword(name):
        raise MiningError(f"--output takes a variable's name, such as shop, not {brief(name)}.")
    return name


def _assigned_name(line: str, cell: str) -> str:
    """The `shop` of `shop = %mine …`. An offered line must keep it fresh, as it does for `-o`."""
    pattern = rf"^\s*([^\W\d]\w*)\s*=\s*%mine\s+{re.escape(line.strip())}\s*$"
    match = re.search(pattern, cell.replace("\\\n", " "), re.M)
    return match[1] if match else ""


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext fim_magics` runs. Loading again keeps the `%config` defaults."""
    if mend_cell in shell.input_transformers_cleanup:
        return
    shell.register_magics(MineMagics(shell))
    shell.input_transformers_cleanup.append(mend_cell)
    shell.ast_transformers.append(ShowResults())
    add_completion(shell)
    watch_cells(shell)
    get_ready_when_idle(shell)
