"""What a user sees: static tables, plots, the explorer and an algorithm's steps."""
