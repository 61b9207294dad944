"""What `--explain` shows. Everything here presents recorded steps; nothing here mines."""

from typing import TYPE_CHECKING

from fim_magics.algorithms.trace import Trace
from fim_magics.display.steps.worked import static_block

if TYPE_CHECKING:
    from fim_magics.display.steps.widget import Stepper

__all__ = ["static_block", "static_html", "static_text", "stepper"]


def static_html(trace: Trace) -> str:
    return static_block(trace).html


def static_text(trace: Trace) -> str:
    return static_block(trace).text


def stepper(trace: Trace) -> "Stepper":
    from fim_magics.display.steps.widget import Stepper

    return Stepper(trace)
