"""What a user sees: static tables, plots and the explorer."""
