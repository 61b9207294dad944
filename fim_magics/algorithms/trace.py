"""The steps of a run, as data."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Step:
    """One step. `totals` is always there; `details` only when the data is small enough to show."""

    kind: str
    totals: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Trace:
    """What an algorithm did, in order."""

    algorithm: str
    steps: tuple[Step, ...]
