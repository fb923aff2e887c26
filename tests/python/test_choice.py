"""Choosing among Python's functions."""

import gc
import os
import pickle
import sqlite3
import subprocess
import sys
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import xover


@pytest.fixture(scope="module")
def is_100() -> dict[str, Any]:
    """The alternatives of tests.pinned, which the database pins to True at one size alone."""
    alternatives: dict[str, Any] = {"no": lambda *_, **__: False, "yes": lambda *_, **__: True}
    chosen = xover.choice("tests.pinned", **alternatives)
    for _ in range(10_000):
        chosen()
    xover.save()  # which makes the database
    with closing(sqlite3.connect(os.environ["XOVER_DB"])) as database, database:
        database.executemany(
            "INSERT INTO overrides (kernel, min_size, max_size, schedule) "
            "VALUES ('tests.pinned', ?, ?, ?)",
            [(None, None, "no"), (100, 100, "yes")],
        )
    xover.reload()
    return alternatives


SIZES: dict[str, Callable[[int], Any]] = {
    "number": lambda n: n,
    "numpy_number": np.int64,
    "array": lambda n: np.empty((1, n)),
    "list": lambda n: [0] * n,
    "deque": lambda n: deque(range(n)),
    "buffer": lambda n: xover.Buffer((1, n), "uint8"),
}


@pytest.mark.parametrize("kind", SIZES)
def test_the_size_is_the_first_arguments(kind: str, is_100: dict[str, Any]) -> None:
    chosen = xover.choice("tests.pinned", **is_100)
    assert [chosen(SIZES[kind](n), 100) for n in (0, 99, 100, 101)] == [False, False, True, False]


def test_size_is_a_function_of_the_same_arguments(is_100: dict[str, Any]) -> None:
    chosen = xover.choice("tests.pinned", size=lambda m, *, n: m * n, **is_100)
    assert (chosen(100, n=2), chosen(4, n=25)) == (False, True)


def test_each_call_runs_once_on_any_thread() -> None:
    calls: list[int] = []
    chosen = xover.choice("tests.once", one=calls.append, other=lambda n: calls.append(n))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(chosen, range(2000)))
    assert sorted(calls) == list(range(2000))


def test_an_exception_passes_through_and_counts_as_a_failure() -> None:
    error = LookupError("no GPU")

    def fail(_: int) -> str:
        raise error

    chosen = xover.choice("tests.failing", broken=fail, working=lambda _: "working")
    with pytest.raises(LookupError) as raised:
        chosen(10)
    assert raised.value is error
    assert chosen(10) == "working"

    def outcome() -> str:
        try:
            return chosen(10)
        except LookupError:
            return "failed"

    assert [outcome() for _ in range(200)].count("failed") < 20


def test_ctrl_c_is_no_failure() -> None:
    def interrupt(_: int) -> None:
        raise KeyboardInterrupt

    chosen = xover.choice("tests.interrupted", first=interrupt, second=lambda _: None)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            chosen(10)


def test_wrong_uses_are_named() -> None:
    with pytest.raises(TypeError, match="gpu must be a function"):
        xover.choice("tests.wrong", cpu=abs, gpu=None)  # type: ignore[arg-type]
    with pytest.raises(xover.ArgumentError, match="alternatives"):
        xover.choice("tests.wrong", cpu=abs)
    chosen: Any = xover.choice("tests.wrong", cpu=id, gpu=id)
    with pytest.raises(TypeError, match=r"size of .*object.*size="):
        chosen(object())
    with pytest.raises(TypeError, match="first positional argument"):
        chosen(x=1)
    with pytest.raises(TypeError, match=r"tests\.wrong.*one number, not \(2, 3\)"):
        xover.choice("tests.wrong", cpu=id, gpu=id, size=np.shape)(np.ones((2, 3)))


def test_a_choice_is_pickled_and_collected() -> None:
    chosen = xover.choice("tests.pickled", cpu=abs, gpu=np.abs, version="2")
    assert pickle.loads(pickle.dumps(chosen))(-3) == 3

    class Owner:
        def __init__(self) -> None:
            self.chosen = xover.choice("tests.cycle", cpu=self.work, gpu=self.work)

        def work(self) -> list[Any]:
            endless: list[Any] = []
            endless.append(endless)
            return endless

    owner = Owner()
    owner.chosen()
    reference = weakref.ref(owner)
    del owner
    gc.collect()
    assert reference() is None


PROGRAM = """
import time, xover
slow, quick = lambda n: time.sleep(0.002) or "slow", lambda n: "quick"
chosen = xover.choice("tests.kept", slow=slow, quick=quick)
"""
LEARN = "while [chosen(100) for _ in range(100)].count('quick') < 90: pass\n"


@pytest.mark.parametrize("way", ["save", "command"])
def test_what_was_learned_is_stored_when_asked(
    way: str, run_python: Callable[..., str], monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    monkeypatch.setenv("XOVER_DB", str(tmp_path / "xover.db"))
    first_call = PROGRAM + "print(chosen(100))"
    assert run_python(first_call, XOVER_LEARN="0") == "slow\n"
    if way == "save":
        run_python(PROGRAM + LEARN + "xover.save()")
    else:
        command = [sys.executable, "-m", "xover", "calibrate", "--", sys.executable, "-c"]
        subprocess.run([*command, PROGRAM + LEARN], check=True, timeout=120)
    assert run_python(first_call, XOVER_LEARN="0") == "quick\n"
    assert run_python(first_call, XOVER_CHOOSE="tests.kept=slow") == "slow\n"
    chosen = xover.choice("tests.kept", slow=abs, quick=abs)
    assert xover.explain(chosen, n=100)["schedule"] == "quick"
    assert "tests.kept" in xover.report(chosen).html
