import threading
import time

import pytest

from fim_magics.display.explorer import updates as module
from fim_magics.display.explorer.updates import Updates


@pytest.fixture
def queue(monkeypatch):
    """A queue whose first action lasts until it is ended, and a log of what became of each."""
    monkeypatch.setattr(module, "SLOW_SECONDS", 0)
    log, started, done = [], threading.Event(), threading.Event()

    def perform(action):
        try:
            log.append(action())
        except KeyboardInterrupt as ending:
            log.append(type(ending).__name__)

    def endless():
        started.set()
        for _ in range(10_000):
            updates.poll()
            time.sleep(0.001)

    updates = Updates(perform, lambda busy: busy or done.set())
    updates.submit(endless, "support")
    assert started.wait(10)
    return updates, lambda: done.wait(30) and log


def test_one_stop_ends_every_queued_update(queue):
    updates, outcome = queue
    updates.submit(lambda: "lift", "lift")
    updates.submit(lambda: "tab", None)
    updates.stop()
    assert outcome() == ["KeyboardInterrupt"]


def test_only_the_latest_value_of_a_control_is_worked_on(queue):
    updates, outcome = queue
    for value, key in [(1, "lift"), ("click", None), ("click", None), (2, "lift"), (9, "support")]:
        updates.submit(lambda value=value: value, key)
    assert outcome() == ["Overridden", "click", "click", 2, 9]


def test_a_stop_is_heard_though_the_action_in_hand_polls_no_more(queue):
    updates, outcome = queue
    started, released = threading.Event(), threading.Event()

    def unstoppable():
        started.set()
        return released.wait(10) and "finished"

    updates.submit(unstoppable, "support")
    assert started.wait(10)
    updates.submit(lambda: "lift", "lift")
    updates.stop()
    released.set()
    assert outcome() == ["Overridden", "finished", "KeyboardInterrupt"]
