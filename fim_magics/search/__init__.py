"""From a source and options to itemsets: thresholds, constraints and the choice of algorithm."""

from fim_magics.search.job import count, search

__all__ = ["count", "search"]
