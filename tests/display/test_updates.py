import threading

from fim_magics.display.explorer import updates


def test_a_stop_is_heard_though_the_action_in_hand_polls_no_more(monkeypatch):
    monkeypatch.setattr(updates, "SLOW_SECONDS", 0)
    monkeypatch.setattr(updates, "on_idle_interrupt", lambda handler: None)
    outcomes, started, released, done = [], *(threading.Event() for _ in range(3))

    def perform(action):
        try:
            outcomes.append(action())
        except KeyboardInterrupt:
            outcomes.append("stopped")

    queue = updates.Updates(perform, lambda busy: busy or done.set())
    queue.submit(lambda: started.set() or (released.wait() and "first"), None)
    started.wait()
    queue.submit(lambda: "second", None)
    queue.stop()
    released.set()
    done.wait()
    assert outcomes == ["first", "stopped"]
