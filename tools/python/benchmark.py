"""For tools/benchmark: the cost of a call and of a choice, and a race with Numba."""

import math
import os
import statistics
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import numba
import numpy as np

import xover

ROUNDS = 21
BATCH_S = 0.01
STENCIL = """
#include <xover/item.h>

#pragma xover map(x < w, y < h) out(dst) sizes(1024, 1 << 24)
void smooth(size_t x, size_t y, size_t w, size_t h, const float src[h][w], float dst[h][w])
{
    dst[y][x] = 0.25f * (src[y][xover_clamp(x - 1, w)] + src[y][xover_clamp(x + 1, w)] +
                         src[xover_clamp(y - 1, h)][x] + src[xover_clamp(y + 1, h)][x]);
}
"""
targets: list[tuple[str, str, str, bool]] = []


def smooth(src: Any, dst: Any) -> None:
    """The same stencil for Numba. The ends of a row are apart, so that the rest is vectorised."""
    h, w = src.shape
    quarter = np.float32(0.25)
    for y in numba.prange(h):
        row, out = src[y], dst[y]
        above, below = src[max(np.int64(y) - 1, 0)], src[min(np.int64(y) + 1, h - 1)]
        out[0] = quarter * (row[0] + row[1] + above[0] + below[0])
        for x in range(w - 2):
            out[x + 1] = quarter * (row[x] + row[x + 2] + above[x + 1] + below[x + 1])
        out[w - 1] = quarter * (row[w - 2] + row[w - 1] + above[w - 1] + below[w - 1])


def race(statements: list[str], pause_s: float = 0, **names: Any) -> list[float]:
    """The median nanoseconds of each, in batches that take turns."""
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    counts = [math.ceil(BATCH_S * 5 / min(timer.repeat(3, 5))) for timer in timers]
    times: list[list[float]] = [[] for _ in timers]
    for _ in range(ROUNDS):
        for timer, count, taken in zip(timers, counts, times, strict=True):
            time.sleep(pause_s)
            timer.timeit(1)
            taken.append(timer.timeit(count) / count * 1e9)
    return [statistics.median(taken) for taken in times]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def format_time(ns: float) -> str:
    unit = 0 if ns < 999.5 else 1 if ns < 999_500 else 2
    return f"{ns / 1000**unit:.3g} {('ns', 'us', 'ms')[unit]}"


def time_small_calls() -> None:
    a, b, c = (np.ones(16, np.int32) for _ in range(3))
    # More shapes than a kernel remembers, so that each is worked out afresh.
    pairs = [(np.ones(shape, np.int32), np.ones(shape, np.int32)) for shape in np.ndindex(40, 40)]
    calls = {
        "`xover.add_i32(a, 3, out=c)`": "add_i32(a, 3, out=c)",
        "`np.add(a, b, out=c)`": "add(a, b, out=c)",
        "`np.add(a, 3, out=c)`": "add(a, 3, out=c)",
        "`xover.add_i32(a, 3)`": "add_i32(a, 3)",
        "`np.add(a, 3)`": "add(a, 3)",
    }
    functions: dict[str, Any] = {"add_i32": xover.add_i32, "add": np.add}
    times = race(list(calls.values()), a=a, b=b, c=c, **functions)
    loops = [f"for a, c in pairs: {name}(a, 3, out=c)" for name in functions]
    new_shapes = [ns / len(pairs) for ns in race(loops, pairs=pairs, **functions)]

    print_table(f"Python: a call of 16 elements, with NumPy {np.__version__}", "call", "time")
    for name, ns in zip(calls, times, strict=True):
        print_row(name, format_time(ns))
    for name, ns in zip(("xover.add_i32", "np.add"), new_shapes, strict=True):
        print_row(f"`{name}` with `out=`, at a new small shape each time", format_time(ns))
    ratio = times[0] / min(times[1:3])
    targets.append(("a small call over `np.add` with `out=`", f"{ratio:.2f}", "1", ratio <= 1))


def time_choice() -> None:
    def quick(values: Any) -> Any:
        return values

    def slow(values: Any) -> Any:
        return values + 1

    names: dict[str, Any] = {
        "a": np.ones(16),
        "quick": quick,
        "plain": xover.choice("benchmark.plain", slow=slow, quick=quick),
        "sized": xover.choice("benchmark.sized", slow=slow, quick=quick, size=lambda a: len(a)),
    }
    timeit.timeit("plain(a); sized(a)", globals=names, number=2_000_000)
    direct, plain, sized = race(["quick(a)", "plain(a)", "sized(a)"], **names)
    print_table("Python: a settled choice", "size from", "time added to the fastest function's")
    print_row("the first argument", format_time(plain - direct))
    print_row("a lambda", format_time(sized - direct))
    added = plain - direct
    targets.append(("what a settled choice adds", format_time(added), "300 ns", added < 300))


def race_stencil(folder: Path) -> None:
    (folder / "stencil.c").write_text(STENCIL)
    ours = xover.build(folder / "stencil.c").smooth
    xover.calibrate(ours, budget_s=30)
    parallel, serial = numba.njit(parallel=True)(smooth), numba.njit(smooth)
    statements = ["ours(src, out=dst)", "parallel(src, dst)", "serial(src, dst)"]
    parallel(np.ones((2, 2), np.float32), np.ones((2, 2), np.float32))
    peer = f"Numba {numba.__version__} on {numba.threading_layer()}"
    title = f"Python: a five-point stencil, against {peer}"
    print_table(title, "side", "xover", "Numba, parallel", "Numba, serial", "parallel over xover")
    for side in 32, 128, 512, 2048, 4096:
        src = np.random.default_rng(side).random((side, side), np.float32)
        dst = np.empty_like(src)
        parallel(src, dst)
        if not np.allclose(ours(src), dst, rtol=1e-6, atol=0):
            raise SystemExit(f"benchmark: the stencils differ at a side of {side}")
        # In the pause, the threads of the previous contender stop spinning.
        times = race(
            statements, 0.03, ours=ours, parallel=parallel, serial=serial, src=src, dst=dst
        )
        print_row(str(side), *map(format_time, times), f"{times[1] / times[0]:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XOVER_DB=f"{folder}/xover.db", XDG_CACHE_HOME=folder)
        time_small_calls()
        time_choice()
        race_stencil(Path(folder))
    print_table("Python: targets", "what", "measured", "at most", "met")
    for what, measured, target, is_met in targets:
        print_row(what, measured, target, "yes" if is_met else "**no**")


if __name__ == "__main__":
    main()
