"""Run the benchmarks that RESULTS.md names, and write their tables into that page.

python -m benchmarks [NAME ...]
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "benchmarks" / "RESULTS.md"
TABLES = re.compile(r"<!-- (benchmarks\.(\w+).*?) -->\n.*?<!-- end -->", re.DOTALL)


def run(command):
    print(command, flush=True)
    line = [sys.executable, "-m", *command.split()]
    printed = subprocess.check_output(line, cwd=ROOT, text=True)
    return f"<!-- {command} -->\n\n{printed.strip()}\n\n<!-- end -->"


def main(names):
    commands = {name: command for command, name in TABLES.findall(PAGE.read_text())}
    for name in names or commands:
        tables = run(commands[name])
        # Read again: the run is long, and the page may have been edited meanwhile.
        page = PAGE.read_text()
        old = next(found for found in TABLES.finditer(page) if found[2] == name)
        PAGE.write_text(page[: old.start()] + tables + page[old.end() :])


if __name__ == "__main__":
    main(sys.argv[1:])
