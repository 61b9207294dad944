"""Cell text, files and frames become baskets, whole or in chunks."""

from fim_magics.reading.sources import open_source
from fim_magics.reading.typed import CellText

__all__ = ["CellText", "open_source"]
