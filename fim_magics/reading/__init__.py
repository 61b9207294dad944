"""Cell text, files and frames become baskets, whole or in chunks."""

from fim_magics.reading.formats.notation import CellText
from fim_magics.reading.open import open_source

__all__ = ["CellText", "open_source"]
