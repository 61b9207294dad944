import threading

import pytest

import fim_magics as fm
from fim_magics.options.declarations import Options
from fim_magics.runtime import progress
from fim_magics.runtime.run import Run


class Recorder:
    def __init__(self):
        self.drawn = []

    def show(self, phase, share):
        self.drawn.append((phase, share))

    def close(self):
        self.drawn.append("closed")


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(progress, "time", Clock())
    return progress.time


def test_only_a_slow_run_draws_and_only_on_its_own_thread(clock, monkeypatch):
    bar = Recorder()
    monkeypatch.setattr(progress, "_usual_bar", lambda: bar)
    with Run(Options()) as job:
        run = job.progress
        run.report("Reading", 0.5)
        clock.now = 0.6
        worker = threading.Thread(target=run.report, args=("Pass 1", 0.25))
        worker.start()
        worker.join()
        assert bar.drawn == []
        run.draw()
        run.report("Pass 1", 0.26)
    assert bar.drawn == [("Pass 1", 0.25), "closed"]


def test_a_terminal_that_nobody_watches_gets_no_bar(clock, capsys):
    with Run(Options()) as run:
        clock.now = 1
        run.progress.report("Pass 2", 0.5)
    assert capsys.readouterr() == ("", "")


def test_a_check_says_what_it_is_at_on_one_bar(monkeypatch):
    bars = []
    monkeypatch.setattr(progress, "_usual_bar", lambda: bars.append(Recorder()) or bars[-1])
    fm.mine([[n, n + 1] for n in range(600)], support=1, check=True)
    phases = [drawn[0] for drawn in bars[-1].drawn if "mlxtend" in drawn[0]]
    assert phases[0] == "Checking the itemsets against mlxtend"
    assert phases[-1] == "Checking the rules against mlxtend"
