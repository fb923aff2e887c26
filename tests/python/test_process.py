"""Threads, processes and the interpreter's exit."""

import multiprocessing
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest

import xover


def wait_until_running(flags: Any) -> None:
    while flags[0] == 0:
        time.sleep(0.001)


def test_a_long_call_lets_other_threads_run_even_after_quick_ones(module: xover.Module) -> None:
    for _ in range(100):
        module.wait_for_flag(np.zeros(2, np.int32), 0)
    flags = np.zeros(2, np.int32)
    thread = threading.Thread(target=module.wait_for_flag, args=(flags, 20_000))
    thread.start()
    wait_until_running(flags)
    flags[1] = 1
    thread.join()
    assert flags[0] == 2


def test_threads_share_a_kernel_at_different_shapes() -> None:
    def transpose_many(width: int) -> None:
        for height in [*range(1, 100), 4000]:
            matrix = np.arange(width * height, dtype=np.float32).reshape(height, width)
            assert np.array_equal(xover.transpose_f32(matrix), matrix.T)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(transpose_many, [1, 7, 33, 64] * 3))
    finally:
        sys.setswitchinterval(interval)


def test_a_buffer_that_is_being_written_is_refused_to_other_threads(module: xover.Module) -> None:
    flags = xover.Buffer(2, "int32")

    def keep_writing() -> None:
        while not is_refused.is_set():
            try:
                module.wait_for_flag(flags, 20)
            except xover.ArgumentError:
                time.sleep(0.001)

    is_refused = threading.Event()
    thread = threading.Thread(target=keep_writing)
    thread.start()
    try:
        with pytest.raises(xover.ArgumentError, match="in use by another thread"):
            for _ in range(10_000):
                flags.read()
                time.sleep(0.001)
    finally:
        is_refused.set()
        thread.join()
    assert flags.read().tolist() == [3, 0]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_kernels_and_buffers_go_to_other_processes(method: str, module: xover.Module) -> None:
    values = np.arange(1 << 20, dtype=np.int32)
    xover.add_i32(values, 1)  # starts xover's threads
    with multiprocessing.get_context(method).Pool(1) as pool:
        buffer = pool.apply_async(xover.add_i32, (xover.Buffer.copy_of(values), 2)).get(120)
        widths, _ = pool.apply_async(module.steps, (np.array([1, 4], np.int16), 0, 0)).get(120)
        with pytest.raises(xover.ArgumentError, match="n=5"):
            pool.apply_async(xover.add_i32, (values, 1), {"n": 5}).get(120)
    assert np.array_equal(buffer.read(), values + 2)
    assert widths.tolist() == [3]
    assert pickle.loads(pickle.dumps(module)) is module


START_LONG_CALL = """
import array, atexit, os, sys, threading, time
atexit.register(lambda: print(flags[0]))  # it runs after xover's
import xover
module = xover.load(os.environ["XOVER_TEST_MODULE"])
flags = array.array("i", [0, 0])
threading.Thread(target=module.wait_for_flag, args=(flags, %d), daemon=True).start()
while not flags[0]:
    time.sleep(0.001)
"""


def test_exit_waits_for_a_daemon_threads_call(run_python: Callable[..., str]) -> None:
    assert run_python(START_LONG_CALL % 300) == "3\n"


def test_a_forked_child_does_not_wait_for_its_parents_call(run_python: Callable[..., str]) -> None:
    fork = "if os.fork():\n    assert os.wait()[1] == 0\n    flags[1] = 1"
    printed = run_python(START_LONG_CALL % 100_000 + fork, PYTHONWARNINGS="ignore")
    assert printed == "1\n2\n"


def test_exit_is_clean_while_daemon_threads_keep_calling(run_python: Callable[..., str]) -> None:
    program = """
import threading, numpy, xover
kept = xover.Buffer(1 << 20, "int32")
def call_for_ever(values):
    while True:
        xover.add_i32(values, 1)
        has_called.release()
has_called = threading.Semaphore(0)
for values in kept, numpy.zeros(1 << 20, "int32"), numpy.zeros(4, "int32"):
    threading.Thread(target=call_for_ever, args=(values,), daemon=True).start()
for _ in range(10):
    has_called.acquire()
"""
    assert run_python(program) == ""


def test_the_package_runs_the_command() -> None:
    done = subprocess.run([sys.executable, "-m", "xover", "--version"], capture_output=True)
    assert done.stdout.decode() == f"xover {xover.__version__}\n"
    assert subprocess.run([sys.executable, "-m", "xover"], capture_output=True).returncode == 2
