"""From a source and options to itemsets: thresholds, constraints and the choice of algorithm."""

from fim_magics.search.job import search

__all__ = ["search"]
