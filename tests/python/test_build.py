"""xover.build, and its cache."""

import os
import shutil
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
    assert [kernel.__name__ for kernel in first] == ["_2_filters.scale", "_2_filters.edges"]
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


def test_headers_and_definitions_reach_the_kernel_and_the_cache(tmp_path: Path) -> None:
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "gain.h").write_text("#define GAIN 2\n")
    (tmp_path / "body.h").write_text("struct body { float mass; int32_t charge; };\n")
    source = tmp_path / "weigh.c"
    source.write_text("""
#include <xover/item.h>
#include <gain.h>
#include "body.h"

#pragma xover map(i < n) reduce(+)
float weigh(size_t i, size_t n, const struct body bodies[n])
{
    return bodies[i].mass * GAIN + bodies[i].charge * BIAS;
}
""")
    bodies = np.array([(1, 1), (2, 1)], "float32, int32").view(np.uint32)

    def weigh(bias: int) -> float:
        module = xover.build(source, include_dirs=[tmp_path / "include"], defines={"BIAS": bias})
        return float(module.weigh(bodies))

    assert (weigh(0), weigh(100)) == (6, 206)
    (tmp_path / "include" / "gain.h").write_text("#define GAIN 3\n")
    assert weigh(100) == 209


def test_without_libclang_only_building_fails(
    tmp_path: Path, run_python: Callable[..., str]
) -> None:
    """A copy of the package whose generator looks for libclang where there is none."""
    shutil.copytree(Path(xover.__file__).parent, tmp_path / "xover")
    generator = tmp_path / "xover" / "bin" / "xover-generate"
    generator.write_bytes(generator.read_bytes().replace(b"/libclang", b"/noclang_"))
    (tmp_path / "scale.c").write_text(SCALE % 2)
    program = f"""
import xover
print(xover.histogram_u8(b"aa")[97])
try:
    xover.build({str(tmp_path / "scale.c")!r})
except xover.BuildError as error:
    print(error)
"""
    printed = run_python(program, PYTHONPATH=str(tmp_path))
    assert printed.startswith("2\n")
    assert "apt-get install libclang" in printed
