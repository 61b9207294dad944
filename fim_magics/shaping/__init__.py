"""Baskets become other baskets: items excluded, generalised, negated or swapped with baskets."""

from fim_magics.shaping.loading import parse_baskets, read_baskets
from fim_magics.shaping.pipeline import shape

__all__ = ["parse_baskets", "read_baskets", "shape"]
