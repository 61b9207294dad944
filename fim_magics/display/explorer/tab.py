"""What the explorer asks of a tab."""

from abc import ABC, abstractmethod

from fim_magics.display.static.blocks import NOTHING, Block
from fim_magics.display.widgets.kit import Widget


class Tab(ABC):
    widget: Widget

    @abstractmethod
    def draw(self) -> None: ...

    def still(self) -> Block:
        """What a saved notebook shows of this tab, beyond the result's own static form."""
        return NOTHING
