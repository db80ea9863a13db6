"""Progress on a terminal."""

import io
import sys
import threading
import time

from tightcut import runtime


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_bar_appears_only_once_work_has_lasted(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(runtime, "_QUIET_SECONDS", 60)
    with runtime.Run(progress=True) as run:
        run.report("brief", 0.5)
    assert "brief" not in terminal.getvalue()

    monkeypatch.setattr(runtime, "_QUIET_SECONDS", 0)
    with runtime.Run(progress=True):
        for _ in range(500):
            if "working" not in terminal.getvalue():
                time.sleep(0.01)
    assert "working" in terminal.getvalue()


def test_slow_work_leaves_the_calling_thread_even_alone():
    with runtime.Run(n_jobs=1) as run:
        here, away = (run.map(lambda _: threading.get_ident(), [0], slow=s) for s in (False, True))
    assert here == [threading.get_ident()] != away
