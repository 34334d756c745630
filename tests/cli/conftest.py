import re

import pytest

from gamelearn.cli import main


def is_progress(line):
    is_clock = re.fullmatch(r"\w+ing: [\d:]+\s*", line)
    return "%|" in line or line.startswith("Compiling") or is_clock or line.isspace()


@pytest.fixture
def run(capsys):
    """Run a command in this process, and return what it prints.

    It must succeed, or fail with one line that holds ``error``. Given ``warning``, some warning
    must hold that.
    """

    def command(*arguments, error=None, warning=None):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        messages = [line for line in err.splitlines() if line and not is_progress(line)]
        if error is None:
            assert stop.value.code == 0, err
        else:
            assert stop.value.code != 0
            (message,) = messages
            assert error in message
        if warning is not None:
            assert any("warning: " in line and warning in line for line in messages), err
        return out

    return command


@pytest.fixture(scope="session")
def saved(learner, tmp_path_factory):
    learner.save(path := tmp_path_factory.mktemp("saved") / "population.npz")
    return path
