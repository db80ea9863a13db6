from types import SimpleNamespace

import pytest

from tightcut.cli.app import main


@pytest.fixture
def command(capsys):
    """Run ``tightcut`` in this process, and return its exit code and what it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=printed.out, err=printed.err)

    return run
