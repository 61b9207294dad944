"""Benchmarks. `make bench` runs them all; `python -m benchmarks.NAME` prints one."""

import os

# The tables are of a warm process, but for `cold` and the command.
os.environ["FIM_MAGICS_COMPILE"] = "always"
