"""Kernels as functions of NumPy arrays and other buffers."""

import array
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xover
from xover import _formula, _shapes

random = np.random.default_rng(1)


def floats(*shape: int) -> Any:
    return random.random(shape, np.float32)


def integers(*shape: int) -> Any:
    return random.integers(-1000, 1000, shape, np.int32)


def assert_same(actual: Any, expected: Any) -> None:
    assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (16,), (3, 5), (2, 0, 4), (300_000,)])
def test_an_output_has_its_inputs_shape(shape: tuple[int, ...]) -> None:
    values = np.asarray(integers(*shape))
    assert_same(xover.add_i32(values, 3), np.asarray(values + 3))


def test_outputs_have_an_axis_for_each_factor() -> None:
    image, matrix = floats(6, 8, 4), floats(3, 5)
    assert_same(xover.copy_rgba_f32(image), image)
    assert_same(xover.transpose_f32(matrix), matrix.T)
    small = (image[::2, ::2, 2::-1] * np.float32(255)).astype(np.uint8)
    assert_same(xover.resize_bgr_u8(image, False, dst_w=4, dst_h=3), small)
    assert_same(xover.index_squares_i32(n=5), np.arange(5, dtype=np.int32) ** 2)
    assert_same(xover.sum_f32(np.ones((4, 5), np.float32)), np.array(20, np.float32))
    pixels = random.integers(0, 256, (9, 9), np.uint8)
    counts = np.bincount(pixels.ravel(), minlength=256).astype(np.uint64)
    assert_same(xover.histogram_u8(pixels), counts)
    bodies = np.array([[0, 0, 0, 1], [2, 0, 0, 8]], np.float32)
    accelerations = np.array([[2, 0, 0], [-0.25, 0, 0]])
    assert_allclose(xover.nbody_f32(bodies, 0), accelerations, rtol=1e-4)
    assert_allclose(xover.nbody_f32(bodies.ravel(), 0), accelerations.ravel(), rtol=1e-4)


@pytest.mark.parametrize(
    ("source", "given", "target", "expected"),
    [
        ("h; w", (5, 7), "2 * h; 2 * w", (10, 14)),
        ("h; w", (5, 7), "h * 2; w", (10, 7)),
        ("2 * h; 2 * w", (10, 14), "h; w", (5, 7)),
        ("3 * h; w", (3, 5, 7), "h; w * 3", (5, 7, 3)),
        ("3 * h; w", (3, 5, 7), "4 * h; w", (4, 5, 7)),
        ("h; 4 * w", (5, 7, 4), "h; 3 * w", (5, 7, 3)),
        ("h; w * 3 * 3", (5, 7, 3, 3), "h - 2; w - 2", (3, 5)),
        ("; h * w", (5, 7), "; 2 * h * (w + 1)", (10, 8)),
    ],
)
def test_a_number_is_a_scale_or_an_axis_as_in_the_input(
    source: str, given: tuple[int, ...], target: str, expected: tuple[int, ...]
) -> None:
    arguments = [
        _shapes.Argument("array", "uint8", access, extents.split("; ")[1], extents.split(";")[0])
        for access, extents in ((_shapes.READ, source), (_shapes.WRITE, target))
    ]
    shapes = _shapes.Shapes("k", [_shapes.Dimension(name, False) for name in "wh"], arguments)
    answer, (_, output) = shapes.answer(
        array.array("q", [-1, -1, len(given), *given, -1]).tobytes()
    )
    assert (memoryview(answer).cast("q")[:2].tolist(), output) == ([7, 5], expected)


def test_dimensions_may_come_from_out() -> None:
    small = np.zeros((2, 3, 3), np.uint8)
    assert xover.resize_bgr_u8(np.ones((4, 4, 4), np.float32), 0, out=small) is small
    assert (small == 255).all()


def test_an_image_without_an_axis_of_channels_has_one_unless_told() -> None:
    image = random.integers(0, 256, (7, 9, 3), np.uint8)
    blurred = xover.blur_u8(image, radius=2)
    assert (blurred != image).any()
    assert_same(xover.blur_u8(image[..., 1].copy(), radius=2), blurred[..., 1])
    assert_same(xover.blur_u8(image.reshape(7, 27), radius=2, channels=3), blurred.reshape(7, 27))


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_modes_select_the_formulas(transpose_a: bool, transpose_b: bool) -> None:
    a, b, c = floats(3, 4), floats(4, 5), floats(3, 5)
    expected = 2 * a @ b + c
    a, b = a.T.copy() if transpose_a else a, b.T.copy() if transpose_b else b
    assert xover.sgemm(2, a, b, 1, c, transpose_a=transpose_a, transpose_b=transpose_b) is c
    assert_allclose(c, expected, rtol=1e-5)


def test_an_input_may_be_its_output_where_the_kernel_allows() -> None:
    values = np.arange(8, dtype=np.int32)
    assert xover.add_i32(values, 1, out=values) is values
    xover.add_i32(addend=1, in_=values, out=values[:])
    assert values.tolist() == list(range(2, 10))


def test_strided_rows_are_used_in_place() -> None:
    source, target = floats(10, 12), np.zeros((20, 9), np.float32)
    expected = target.copy()
    expected[1:15:2, 2:7] = source[::2, 3:10].T
    xover.transpose_f32(source[::2, 3:10], out=target[1:15:2, 2:7])
    assert_same(target, expected)
    assert_same(xover.transpose_f32(source[:, 4:5]), source[:, 4:5].T)


def test_rows_may_span_two_axes(module: xover.Module) -> None:
    volume = np.zeros((3, 2, 8), np.uint8)
    module.planes(volume[..., :5])
    module.planes(volume.reshape(6, 8)[:, :5], d=3)
    assert (volume[..., :5] == np.array([0, 2, 4])[:, None, None]).all()
    assert not volume[..., 5:].any()
    with pytest.raises(TypeError, match="needs h=, d=,"):
        module.planes(volume.reshape(6, 8))
    with pytest.raises(xover.ArgumentError, match="rows of volume must lie apart, evenly"):
        module.planes(np.zeros((3, 3, 8), np.uint8)[:, :2])


def test_several_outputs_and_taken_names(module: xover.Module) -> None:
    edges, given = np.array([1, 2, 4, 8], np.int16), np.zeros(2)
    assert list(inspect.signature(module.steps).parameters)[:3] == ["edges", "lambda_", "device_"]
    widths, halves = module.steps(edges, lambda_=0.1, device_=-(2**63), out=(None, given))
    assert widths.tolist() == [step - 2**62 for step in (1, 2, 4)]
    assert halves is given
    assert given.tolist() == [0.1, 0.1]
    with pytest.raises(TypeError, match="out must have 2 arrays, not 1"):
        module.steps(edges, 0, 0, out=given)
    with pytest.raises(xover.ArgumentError, match=r"edges has the shape \(0,\)"):
        module.steps(edges[:0], 0, 0)


def test_other_buffers_give_their_own_kind() -> None:
    assert xover.add_i32(array.array("i", [1, 2]), 1) == array.array("i", [2, 3])
    counts = xover.histogram_u8(b"abba")
    assert (type(counts), counts[ord("a")]) == (memoryview, 2)
    matrix = memoryview(array.array("f", range(6))).cast("B").cast("f", (2, 3))
    assert xover.transpose_f32(matrix).tolist() == [[0, 3], [1, 4], [2, 5]]


def test_numpy_is_not_needed(run_python: Callable[..., str]) -> None:
    program = "import sys, xover; print(xover.histogram_u8(b'aa')[97], 'numpy' in sys.modules)"
    assert run_python(program) == "2 False\n"


ints, square = integers(8), floats(4, 4)
frozen = np.frombuffer(bytes(32), np.int32)
unaligned = np.zeros(33, np.uint8)[1:].view(np.int32)
add, transpose = xover.add_i32, xover.transpose_f32
WRONG_TYPES: dict[str, Callable[[], object]] = {
    "in must hold int32, not float64": lambda: add(np.zeros(8), 1),
    "in must hold int32, not uint32": lambda: add(ints.view(np.uint32), 1),
    "in must hold int32, not elements of the format '>i'": lambda: add(ints.astype(">i4"), 1),
    "in must hold uint8, not elements": lambda: xover.histogram_u8(np.ones(3, bool)),
    "in cannot be used in place": lambda: add(np.zeros(3, "datetime64[s]"), 1),
    "out must hold int32, not int64": lambda: add(ints, 1, out=np.zeros(8, np.int64)),
    "in must be an array.*list": lambda: add([1, 2], 1),
    "in must be an array.*None": lambda: add(None, 1),
    "addend must be an integer.*float": lambda: add(ints, 1.5),
    "a must be a real number.*str": lambda: xover.saxpy_f32("2", square, square),
    "addend is missing": lambda: add(ints),
    "addend is given twice": lambda: add(ints, 1, addend=2),
    "takes 2 positional arguments, not 3": lambda: add(ints, 1, ints),
    "no parameter 'devise'": lambda: add(ints, 1, devise="cpu"),
    "device must be a str": lambda: add(ints, 1, device=0),  # type: ignore[arg-type]
    "takes no out=": lambda: xover.saxpy_f32(1, square, square, out=square),
    "needs radius=": lambda: xover.blur_u8(np.zeros((4, 4), np.uint8)),
}
WRONG_VALUES: dict[str, Callable[[], object]] = {
    r"out has the shape \(7,\), but with n=8 it must have \(8,\)": lambda: add(
        ints, 1, out=integers(7)
    ),
    r"out has the shape \(4, 2\), but in has \(2, 4\)": lambda: add(
        integers(2, 4), 1, out=integers(4, 2)
    ),
    "in has the shape .* n=9": lambda: add(ints, 1, n=9),
    r"bodies has the shape \(4, 3\).* \(4, 4\)": lambda: xover.nbody_f32(floats(4, 3), 1),
    r"bodies has the shape \(7,\)": lambda: xover.nbody_f32(floats(7), 1),
    r"b has the shape \(3, 4\)": lambda: xover.sgemm(1, square, floats(3, 4), 0, floats(4, 4)),
    "src is h rows of w elements, so it must have 2 axes, not 1": lambda: transpose(floats(4)),
    "in has 9 axes": lambda: add(integers(*[1] * 9), 1),
    "in must be contiguous": lambda: add(ints[::2], 1),
    "in must be contiguous in C order": lambda: add(integers(4, 4)[:, :2], 1),
    "src must be contiguous within each row": lambda: transpose(square.T),
    "rows of src must lie apart": lambda: transpose(square[::-1]),
    "the rows of src": lambda: transpose(np.broadcast_to(square[0], (4, 4))),
    "in is not aligned": lambda: add(unaligned, 1),
    "out is written to, but is read-only": lambda: add(ints, 1, out=frozen),
    "out overlaps in": lambda: add(ints[:4], 1, out=ints[1:5]),
    "dst overlaps src": lambda: transpose(square, out=square),
    "addend must be from -2147483648 to 2147483647, not 2147483648": lambda: add(ints, 2**31),
    "addend must be from": lambda: add(ints, -(2**80)),
    "a is too large for a float32": lambda: xover.saxpy_f32(1e300, square, floats(4, 4)),
    "n must be from 0": lambda: xover.index_squares_i32(n=-1),
    "radius <= 16": lambda: xover.blur_u8(np.zeros((4, 4), np.uint8), radius=17),
    "abacus": lambda: add(ints, 1, device="abacus"),
}


@pytest.mark.parametrize("message", [*WRONG_TYPES, *WRONG_VALUES])
def test_a_wrong_argument_is_named_and_nothing_is_kept_or_written(message: str) -> None:
    before = sys.getrefcount(ints), sys.getrefcount(square), ints.tobytes(), square.tobytes()
    with pytest.raises(TypeError if message in WRONG_TYPES else xover.ArgumentError, match=message):
        (WRONG_TYPES | WRONG_VALUES)[message]()
    after = sys.getrefcount(ints), sys.getrefcount(square), ints.tobytes(), square.tobytes()
    assert after == before


def test_a_call_keeps_no_reference() -> None:
    memory = bytearray(8)
    counts = xover.histogram_u8(memory)
    memory.append(1)  # which an unreleased view would forbid
    references = sys.getrefcount(counts)
    xover.histogram_u8(memory, out=counts)
    assert sys.getrefcount(counts) == references
    assert references == sys.getrefcount(memory)


def test_forcing_reaches_the_library() -> None:
    assert_same(add(ints, 1, device="cpu", schedule="threads=1"), ints + 1)
    with pytest.raises(xover.UnavailableError, match="cuda:9"):
        add(ints, 1, device="cuda:9")
    with pytest.raises(xover.UnavailableError, match="no schedule like the one pinned"):
        add(ints, 1, schedule="quickest")


def test_a_buffer_holds_a_copy_and_begets_buffers() -> None:
    matrix = floats(3, 5)
    buffer = xover.Buffer.copy_of(matrix[:, ::-1])
    transposed = transpose(buffer, reuse=10)
    assert isinstance(transposed, xover.Buffer)
    assert_same(transposed.read(), matrix[:, ::-1].T)
    counter = xover.Buffer(4, "int32")
    assert add(counter, 5, out=counter).read().tolist() == [5] * 4
    assert add(xover.Buffer(0, np.int32), 1).read().shape == (0,)
    with pytest.raises(TypeError, match="in must hold int32, not float32"):
        add(buffer, 1)
    with pytest.raises(TypeError, match="must hold float32, not float64"):
        buffer.write(np.zeros((3, 5)))
    with pytest.raises(xover.ArgumentError, match="shape"):
        buffer.write(matrix.T)
    with pytest.raises(TypeError, match="not complex64"):
        xover.Buffer(3, np.complex64)
    with pytest.raises(xover.ArgumentError, match="negative or overflows"):
        xover.Buffer((2**40, 2**40), "uint8")


def test_a_file_that_is_no_module_is_refused(module: xover.Module, tmp_path: Path) -> None:
    assert module.__file__
    (tmp_path / "short.so").write_bytes(Path(module.__file__).read_bytes()[:3000])
    for name, cause in ("short.so", "cut short"), ("absent.so", "No such file"):
        with pytest.raises(xover.DescriptionError, match=cause):
            xover.load(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "a - b - 1": 4,
        "1 + a * b % 4": 3,
        "-a / b": -3,
        "-a % b": -1,
        "a / 0 + a % 0 + ceil_div(a, 0)": 0,
        "ceil_div(a, b) * ceil_div(-a, b)": -12,
        "min(a, max(b, 3))": 3,
        "sqrt(a * a - 1) + cbrt(b * b * b) + cbrt(26)": 10,
        "(a > b > 1) + (a && b) + (0 || b) + !a + (b <= 2 == 1) + (a != 7)": 3,
        "a < b ? 1 : b >= 3 ? 2 : a ? 3 : 4": 3,
    }.items(),
)
def test_formulas_mean_what_they_do_in_c(text: str, value: int) -> None:
    assert _formula.as_function(_formula.parse(text, ["a", "b"]))([7, 2]) == value
