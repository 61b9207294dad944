"""The magic itself, and its `%config` defaults."""

import keyword
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)
from traitlets import TraitType

from fim_magics.display.command import ORIGINS, Origin, quoted
from fim_magics.errors import MiningError, brief
from fim_magics.magic.flags import FLAGS, help_text, meaning_of
from fim_magics.magic.line import Line, Word, join_continued, parse_line
from fim_magics.mining import mine
from fim_magics.option_values import several
from fim_magics.options import DECLARATIONS, Options, flag_of
from fim_magics.reading import CellText
from fim_magics.results.result import Result


class _Default(TraitType[object, object]):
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
    def mine(
        self, line: str, cell: str | None = None, local_ns: Mapping[str, object] | None = None
    ) -> Result | None:
        line, body = join_continued(line, cell or "")
        parsed = parse_line(line)
        if parsed.switches.pop("help", False):
            print(help_text())
            return None
        variables = {**self.shell.user_ns, **(local_ns or {})}
        static = parsed.switches.pop("static", bool(self.static))
        output = _output_name(parsed)
        source = _source(parsed, body, variables)
        given = _keywords(parsed, variables)
        defaults = self._defaults_beside(given)
        try:
            result = mine(source, **defaults, **given)
        except MiningError as error:
            _blame_defaults(error, defaults)
            raise
        ORIGINS[result] = _origin(parsed, frozenset(defaults), static)
        if output:
            self.shell.user_ns[output] = result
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


def _keywords(line: Line, variables: Mapping[str, object]) -> dict[str, Any]:
    keywords: dict[str, Any] = dict(line.switches)
    for name, words in line.values.items():
        values = [word.value(variables) for word in words]
        # A generator would be spent by the first look at it.
        values = [tuple(v) if hasattr(v, "__next__") else v for v in values]  # type: ignore[arg-type]
        keywords[name] = values[0] if len(values) == 1 else _merged(values)
    return keywords


def _merged(values: list[object]) -> list[object]:
    """The values of a repeated flag, where a variable may hold several."""
    groups = (v.items() if isinstance(v, Mapping) else several(v, "") for v in values)
    return [value for group in groups for value in group]


def _source(line: Line, body: str, variables: Mapping[str, object]) -> object:
    has_body = any(row.strip() and not row.lstrip().startswith("#") for row in body.splitlines())
    if not line.sources:
        if body.strip():
            return CellText(body)
        raise MiningError(
            "There are no baskets to mine. Name a file (%mine orders.csv) or a variable "
            "(%mine $orders), or type a basket a line under %%mine."
        )
    for word in line.sources:
        _refuse_stray(word, line, variables, is_alone=len(line.sources) == 1 and not has_body)
    if has_body:
        raise MiningError(
            f"Both {brief(line.sources[0].text)} and the cell's body give baskets. Remove one."
        )
    sources = [word.value(variables) for word in line.sources]
    if len(sources) == 1:
        return sources[0]
    paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    if len(paths) < len(sources):
        typed = " ".join(word.typed for word in line.sources)
        raise MiningError(f"Only files can be mined together, not {brief(typed)}. Name one source.")
    return paths


def _refuse_stray(word: Word, line: Line, variables: Mapping[str, object], is_alone: bool) -> None:
    """Explain a word that names no file, where it is a known slip."""
    if word.typed.startswith("$") or os.path.exists(os.path.expanduser(word.text)):
        return
    missing = f"There is no file {brief(word.text)}."
    name, equals, value = word.typed.partition("=")
    joined = " ".join(source.text for source in line.sources)
    flag = line.follows[word]
    if equals and name in FLAGS:
        raise MiningError(f"{missing} For the option, write {flag_of(name)} {value}.")
    if os.path.exists(os.path.expanduser(joined)):
        raise MiningError(f"{missing} Quote a name that holds spaces: {quoted(joined)}.")
    if flag and not is_alone and not re.search(r"[*/\\]|\.[a-zA-Z]", word.text):
        advice = (
            "takes one value: quote one that holds spaces"
            if FLAGS[flag].metavar
            else "takes no value"
        )
        more = ", and repeat the flag for more" * FLAGS[flag].repeats
        raise MiningError(f"{brief(word.text)} is left over. {flag_of(flag)} {advice}{more}.")
    if word.text.strip("{}") in variables:
        raise MiningError(f"{missing} For the variable, write ${word.text.strip('{}')}.")


def _origin(line: Line, configured: frozenset[str], static: bool) -> Origin:
    flags = {
        name: " ".join(f"{FLAGS[name].short or flag_of(name)} {_retyped(w)}" for w in words)
        for name, words in line.values.items()
    } | {name: flag_of(name if on else f"no_{name}") for name, on in line.switches.items()}
    sources = [word.typed for word in line.sources]
    return Origin(" ".join(["%mine", *sources]) if sources else "%%mine", flags, configured, static)


def _retyped(word: Word) -> str:
    return word.typed if word.typed.startswith("$") else quoted(word.text)
