"""`%mine` and `%%mine`: split the line, call `mine`, return the result."""
