import threading

import pytest

from fim_magics.runtime import progress
from fim_magics.runtime.progress import Progress, drawn_on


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


def test_only_a_slow_run_draws_and_only_on_its_own_thread(clock):
    bar = Recorder()
    with drawn_on(bar):
        run = Progress()
        run.report("Reading", 0.5)
        clock.now = 0.6
        worker = threading.Thread(target=run.report, args=("Pass 1", 0.25))
        worker.start()
        worker.join()
        assert bar.drawn == []
        run.draw()
        run.report("Pass 1", 0.26)
        run.close()
    assert bar.drawn == [("Pass 1", 0.25), "closed"]


def test_a_terminal_that_nobody_watches_gets_no_bar(clock, capsys):
    run = Progress()
    clock.now = 1
    run.report("Pass 2", 0.5)
    run.close()
    assert capsys.readouterr() == ("", "")
