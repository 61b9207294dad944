"""The style sheets and scripts that ship with the package."""

from functools import cache
from importlib.resources import files


@cache
def asset(path: str) -> str:
    """A style sheet or a script, by its path below `display`."""
    return (files("fim_magics.display") / path).read_text(encoding="utf-8")
