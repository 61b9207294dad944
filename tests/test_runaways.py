import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.runaways import RUNAWAYS

# Each runaway, and a word that its refusal must hold.
REFUSALS = {
    "itemsets": "--max-size",
    "rules": "--confidence",
    "apriori": "--max-size",
    "son": "--max-size",
    "toivonen": "--max-size",
    "nested-cell": "8 deep",
    "nested-json": "deep.json",
    "nested-list": "[[[",
    "huge-line": "line.txt",
    "bomb-line": "line.csv.gz",
    "bomb-rows": "compression bomb",
    "bomb-blanks": "blanks.csv.gz",
    "fpgrowth": "--max-size",
    "nested-json-lines": "deep.jsonl",
    **dict.fromkeys(["wide-apriori", "wide-son", "wide-toivonen"], "--support 16"),
}


# The address space that the others leave in use would cap the wide ones before their own limit.
GROUPS = [[name for name in REFUSALS if name.startswith("wide") == wide] for wide in (False, True)]


@pytest.mark.parametrize("names", GROUPS)
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_runaways_are_refused_under_a_cap_and_mining_goes_on(tmp_path, names):
    assert set(REFUSALS) == set(RUNAWAYS)
    script = Path(__file__).parent / "helpers" / "runaways.py"
    process = subprocess.run(
        [sys.executable, script, *names],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert process.returncode == 0, process.stderr
    outcomes = [json.loads(line) for line in process.stdout.splitlines()]
    assert [outcome["name"] for outcome in outcomes] == names
    for outcome in outcomes:
        assert REFUSALS[outcome["name"]] in (outcome["refusal"] or ""), outcome
        assert outcome["rules after"] == 2
