"""Settings for the tests and for the examples in docstrings."""

import gc
import shutil
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

TUTORIAL_FILES = Path(__file__).parent / "docs" / "files"

matplotlib.use("agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through all modules and tests once more


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _examples_write_to_a_scratch_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        for path in TUTORIAL_FILES.glob("*.csv"):
            shutil.copy(path, folder)
        request.getfixturevalue("monkeypatch").chdir(folder)
