"""Jobs that would never end or fit. As a script: run the named ones under a 2 GB cap.

Each prints a line of JSON, with the refusal, its time, and the size of a small job done after it.
"""

import gzip
import json
import random
import sys
import time
from pathlib import Path

CAP = 2 * 2**30
ALIKE = [[f"item {i}" for i in range(60)]] * 50


def written(name, content):
    Path(name).write_bytes(content)
    return name


def bomb(name, unit):
    """A gzip file of 4 GB, as many members."""
    return written(name, gzip.compress(unit * (2**24 // len(unit))) * 256)


def huge_line():
    with Path("line.txt").open("wb") as file:
        for _ in range(100):
            file.write(b"ab," * 2**20)
    return "line.txt"


def wide_baskets():
    chance = random.Random(0)
    return [chance.sample(range(3000), 1500) for _ in range(40)]


def nested(depth):
    value = ["a"]
    for _ in range(depth):
        value = [value]
    return value


def searching(algorithm, baskets):
    return lambda fm: fm.mine(baskets(), support=2, algorithm=algorithm)


RUNAWAYS = {
    "itemsets": searching("auto", lambda: ALIKE),
    "fpgrowth": searching("fpgrowth", lambda: ALIKE),
    "rules": lambda fm: fm.mine([ALIKE[0][:19]] * 5, support=2).rules,
    **{name: searching(name, lambda: ALIKE) for name in ("apriori", "son", "toivonen")},
    **{f"wide-{name}": searching(name, wide_baskets) for name in ("apriori", "son", "toivonen")},
    "nested-cell": lambda fm: fm.parse_baskets("[" * 10**6 + "a" + "]" * 10**6),
    "nested-json": lambda fm: fm.mine(written("deep.json", b"[" * 10**6 + b"]" * 10**6)),
    "nested-json-lines": lambda fm: fm.mine(
        written("deep.jsonl", b'{"a":' * 10**5 + b"1" + b"}" * 10**5 + b"\n")
    ),
    "nested-list": lambda fm: fm.mine(nested(10**5)),
    "huge-line": lambda fm: fm.mine(huge_line()),
    "bomb-line": lambda fm: fm.mine(bomb("line.csv.gz", b"a")),
    "bomb-rows": lambda fm: fm.mine(bomb("rows.csv.gz", b"a,b\n")),
    "bomb-blanks": lambda fm: fm.mine(bomb("blanks.csv.gz", b"\n")),
}


def main(names):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    import fim_magics as fm

    for name in names:
        started, refusal = time.perf_counter(), None
        try:
            RUNAWAYS[name](fm)
        except fm.MiningError as error:
            refusal = str(error)
        seconds = round(time.perf_counter() - started, 1)
        after = len(fm.mine([["a", "b"], ["a", "b"], ["a"]], support=2).rules)
        outcome = {"name": name, "refusal": refusal, "seconds": seconds, "rules after": after}
        print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
