"""The signal that some data can be read in other ways than the one in hand."""

from collections.abc import Sequence
from typing import Any

from fim_magics.errors import MiningError

Keywords = dict[str, Any]


class Doubt(MiningError):
    """Readings to choose from, the likeliest first. `asking` tries them, and picks one or asks.

    With `is_settled`, the first is taken if it works. With `always_ask`, the readings differ even
    if the first rows do not show it. `hints` describe each, where its baskets would not.
    """

    def __init__(
        self,
        name: str,
        cause: str,
        readings: Sequence[Keywords],
        *,
        is_settled: bool = False,
        always_ask: bool = False,
        hints: Sequence[str] = (),
    ) -> None:
        super().__init__(f"Cannot tell how to read {name or 'the data'}: {cause}.")
        self.readings, self.is_settled, self.always_ask = readings, is_settled, always_ask
        self.hints = hints
