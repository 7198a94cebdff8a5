import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

import sqlsq
from tests.support import Cli

# Without it, one of the checks of scikit-learn skips itself.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("SQLSQ_EXAMPLES", "30")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spares every later garbage collection a walk through all that the tests import."""
    gc.freeze()


@pytest.fixture
def db():
    """A database in memory."""
    with sqlsq.connect(threads=1) as database:
        yield database


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """The command line, run in this process from an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Cli()
