"""Work out from a table's first rows how it is written and laid out."""
