"""Figures of itemsets and rules. Importing any module here imports matplotlib."""
