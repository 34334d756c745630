import pytest

from gamelearn.cli import main


@pytest.fixture
def run(capsys):
    """Run a command in this process. It must succeed, or fail with one line holding ``error``."""

    def command(*arguments, error=None):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert (stop.value.code == 0) == (error is None), err
        if error is not None:
            (line,) = (text for text in err.splitlines() if text and "%|" not in text)  # bars
            assert error in line
        return out

    return command


@pytest.fixture(scope="session")
def saved(learner, tmp_path_factory):
    learner.save(path := tmp_path_factory.mktemp("saved") / "population.npz")
    return path
