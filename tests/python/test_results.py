"""Calibrating, and reading what it found."""

import html
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import xover


def test_calibration_is_followed_at_once_and_explained(
    module: xover.Module, capsys: pytest.CaptureFixture[str], tmp_path: Path
) -> None:
    kernel = module.steps
    with pytest.raises(xover.Error, match="calibrate"):
        xover.check(kernel)
    assert xover.explain(kernel, n=100)["source"] == "default"
    xover.calibrate(kernel, devices="cpu", shapes=[{"n": 100}])
    assert capsys.readouterr().err.startswith("[0 s")
    xover.check(kernel)

    explanation = xover.explain(kernel, n=1e3)
    assert (explanation["source"], explanation["shape"]) == ("measured", "n=1000")
    assert "tests.steps at n=1000" in repr(explanation)
    assert xover.explain("tests.steps", n="1k") == explanation

    (crossover,) = xover.crossovers(kernel)
    assert crossover["kernel"] == "tests.steps"
    assert 16 < crossover["size"] < 4096
    assert (crossover["below_schedule"], crossover["above_schedule"]) == ("small", "large")

    report = xover.report(kernel)
    assert "tests.steps" in report.html
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]) == report.html
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text() == report.html


def test_an_exception_in_progress_stops_calibration() -> None:
    def stop(progress: xover.Progress) -> None:
        assert progress.activity
        raise LookupError

    with pytest.raises(LookupError):
        xover.calibrate(devices="cpu", progress=stop)


def test_ctrl_c_stops_calibration_and_its_worker() -> None:
    program = """
import os, signal, xover
signal.signal(signal.SIGINT, signal.default_int_handler)
def show(progress):
    if "measuring" in progress.activity:
        print(flush=True)
try:
    xover.calibrate(devices="cpu", progress=show)
except KeyboardInterrupt:
    try:
        os.wait()
    except ChildProcessError:
        print("stopped")
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as child:
        assert child.stdout
        child.stdout.readline()
        os.kill(child.pid, signal.SIGINT)
        assert child.stdout.read().split() == [b"stopped"]


def test_wrong_requests_are_refused(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    with pytest.raises(TypeError, match="expected a kernel"):
        xover.calibrate("add_i32")  # type: ignore[arg-type]
    with pytest.raises(xover.ArgumentError, match="none of the kernels"):
        xover.calibrate(xover.add_i32, shapes=[{"w": 3}])
    with pytest.raises(xover.ArgumentError, match="abacus"):
        xover.calibrate(xover.add_i32, devices="abacus")
    with pytest.raises(xover.ArgumentError, match="lacks h"):
        xover.explain(xover.transpose_f32, w=3)
    (tmp_path / "notes.txt").write_text("These are not results.\n" * 100)
    monkeypatch.setenv("XOVER_DB", str(tmp_path / "notes.txt"))
    with pytest.raises(xover.DatabaseError, match=r"notes\.txt"):
        xover.calibrate(xover.add_i32, devices="cpu", progress=False)
