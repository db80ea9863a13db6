"""Progress on a terminal."""

import io
import sys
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
