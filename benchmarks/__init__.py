"""Benchmarks. `make bench` runs them all; `python -m benchmarks.NAME` runs one."""

import os

# The tables are of a warm process, but for `cold` and the explorer's first cell.
os.environ["FIM_MAGICS_COMPILE"] = "always"
