"""Itemsets and rules as tables: making, judging, pruning, using and saving them."""
