import importlib
import inspect
import os
import re

import pytest
from hypothesis import HealthCheck, settings

import pypto

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_ONLY_POSIX = re.compile(r"os\.fork|in_child|os\.kill|setitimer|SIGALRM|capped\(|/proc/|\"fork")


def pytest_runtest_setup(item):
    """Skip on Windows each test whose own text uses fork, signals or limits."""
    if os.name != "posix" and (use := _ONLY_POSIX.search(inspect.getsource(item.function))):
        pytest.skip(f"Windows has no {use[0]}")


@pytest.fixture(scope="session")
def extra():
    """Import an optional package, or skip. CI sets PYPTO_REQUIRE_EXTRAS so that nothing skips."""
    return (
        importlib.import_module if os.environ.get("PYPTO_REQUIRE_EXTRAS") else pytest.importorskip
    )


@pytest.fixture(scope="session")
def torch(extra):
    return extra("torch")


@pytest.fixture(autouse=True)
def default_settings():
    """Start each test from the defaults, whatever the last one or the environment set."""
    threads = pypto.get_num_threads()
    pypto.set_vec_tile_shapes()
    pypto.platform.npuarch, pypto.platform.strict = "DAV_3510", True
    yield
    pypto.set_num_threads(threads)
