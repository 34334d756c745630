import subprocess
import sys

import pytest

COMMANDS = [
    "",
    "train",
    "solve",
    "describe",
    "fit",
    "compare",
    "predict",
    "forecast",
    "power",
    "replicate",
]


@pytest.mark.parametrize("command", [*COMMANDS, "replicate spiliopoulos", "replicate haruvy-stahl"])
def test_help_has_an_example(run, command):
    assert f"gamelearn {command}" in run(*command.split(), "--help").partition("Example:")[2]


def modules_after(*statements):
    """Run statements in turn in a new Python, and return the modules it holds after each."""
    script = ["import sys"]
    for statement in statements:
        script += [statement, "print('modules:', *sys.modules)"]
    output = subprocess.check_output([sys.executable, "-c", "\n".join(script)], text=True)
    return [set(line.split()) for line in output.splitlines() if line.startswith("modules:")]


def test_imports_stay_light():
    def command(text):
        return f"with suppress(SystemExit): main({text.split()})"

    after_help, after_fit, after_forecast, after_all = modules_after(
        f"from contextlib import suppress; from gamelearn.cli import main\n{command('fit --help')}",
        command("fit haruvy-stahl --model level-k"),
        command("forecast stag_hunt --matching fixed --paths 10"),
        "from gamelearn import *; import gamelearn.plotting, gamelearn.cli._rankings",
    )
    assert not {"numpy", "pandas", "numba"} & after_help
    assert "gamelearn.cli._fit_report" in after_fit
    assert "gamelearn.dynamics" not in after_fit
    assert "gamelearn.dynamics" in after_forecast
    assert "gamelearn.plotting" not in after_forecast
    assert not {"matplotlib", "jinja2", "statsmodels"} & after_all
