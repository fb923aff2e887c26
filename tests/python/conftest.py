"""Keeps the tests away from the user's database and cache."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator

import pytest

import xover


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XOVER_DB", str(folder / "xover.db"))
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        yield


@pytest.fixture(scope="session")
def module() -> xover.Module:
    """The kernels of module.c."""
    return xover.load(os.environ["XOVER_TEST_MODULE"])


@pytest.fixture
def run_python() -> Callable[..., str]:
    """Runs a program in a new interpreter, which must end cleanly, and gives its output."""

    def run(program: str, **environment: str) -> str:
        done = subprocess.run(
            [sys.executable, "-c", program],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
