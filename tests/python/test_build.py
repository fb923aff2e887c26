"""xover.build, and its cache."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import xover

SCALE = """
#include <xover/item.h>

#pragma xover map(i < n) out(scaled)
void scale(size_t i, size_t n, const double values[n], double scaled[n])
{
    scaled[i] = values[i] * %s;
}
"""
EDGES = """
#pragma xover map(x < w, y < h) out(dst)
void edges(size_t x, size_t y, size_t w, size_t h, const float src[h][w], float dst[h][w])
{
    dst[y][x] = src[y][xover_clamp(x + 1, w)] - src[y][x];
}
"""


def cached() -> dict[Path, int]:
    return {path: path.stat().st_ino for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*")}


def test_a_file_is_compiled_once_for_each_version(
    tmp_path: Path, run_python: Callable[..., str]
) -> None:
    source = tmp_path / "2 filters.c"
    source.write_text(SCALE % 2 + EDGES)
    first = xover.build(source)
    assert [kernel.name for kernel in first] == ["_2_filters.scale", "_2_filters.edges"]
    assert first.edges(np.array([[1, 3, 9]], np.float32)).tolist() == [[2, 6, 0]]

    before = cached()
    assert xover.build(str(source)) is first
    program = (
        f"import array, xover; print(*xover.build({str(source)!r}).scale(array.array('d', [4])))"
    )
    assert run_python(program) == "8.0\n"
    assert cached() == before

    source.write_text(SCALE % 3)
    assert xover.build(source).scale(np.ones(2)).tolist() == [3, 3]
    assert first.scale(np.ones(2)).tolist() == [2, 2]


def test_a_fault_names_its_line_and_leaves_no_module(tmp_path: Path) -> None:
    (tmp_path / "broken.c").write_text(SCALE % "undeclared")
    before = {path for path in cached() if path.suffix}
    with pytest.raises(xover.BuildError, match=r"(?s)broken\.c:7.*undeclared"):
        xover.build(tmp_path / "broken.c")
    assert {path for path in cached() if path.suffix} == before
    with pytest.raises(FileNotFoundError):
        xover.build(tmp_path / "absent.c")


def test_a_missing_compiler_says_what_to_install(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "scale.c").write_text(SCALE % 2)
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(xover.BuildError, match="apt-get install gcc"):
        xover.build(tmp_path / "scale.c")
