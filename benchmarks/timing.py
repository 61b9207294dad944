"""Timing, peak memory and tables."""

import gc
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path


def best_time(work, repeats=7, budget=2.0):
    """The fastest of some calls, in seconds. Slow work is repeated less."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        gc.collect()
        start = time.perf_counter()
        outcome = work()
        times.append(time.perf_counter() - start)
        del outcome
    return min(times)


class PeakMemory:
    """The most memory this process has used since now, above what it uses now. Linux only."""

    def __init__(self):
        gc.collect()
        Path("/proc/self/clear_refs").write_text("5")
        self._base = self._status("VmRSS")

    def megabytes(self):
        return (self._status("VmHWM") - self._base) / 1024

    @staticmethod
    def _status(field):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def in_own_process(module, request, **environment):
    """Run a module with a JSON request. Returns its JSON answer, or None if it ran out of time."""
    command = [sys.executable, "-m", module, json.dumps(request)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode < 0 or "MemoryError" in done.stderr:
        return None
    if done.returncode:
        raise RuntimeError(f"{request} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def table(rows, header=("work", "measured", "target")):
    """Print rows as a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def against(name, ours, theirs, peer, target):
    """A row of a table that sets our time beside a peer's."""
    ours()  # compiles
    mine, other = best_time(ours), best_time(theirs)
    return name, f"{mine * 1000:.0f} ms, {mine / other:.2f}× {peer}", target
