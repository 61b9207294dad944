"""The mining algorithms, one module each. `registry` lists them."""
