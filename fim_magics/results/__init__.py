"""What `mine` returns: the result, its two tables, their exports, and saved files."""
