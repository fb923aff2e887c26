"""The real PyTorch, CuPy and JAX, wherever they are installed. CI has none of them."""

from typing import Any

import numpy as np
import pytest

import xover

pytestmark = pytest.mark.filterwarnings("default")
matrix = np.arange(60, dtype=np.float32).reshape(6, 10)


@pytest.fixture(params=["cpu", "cuda"])
def torch_on(request: pytest.FixtureRequest) -> tuple[Any, str]:
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return torch, request.param


def test_tensors_are_used_in_place_and_beget_tensors(torch_on: tuple[Any, str]) -> None:
    torch, device = torch_on
    tensor = torch.tensor(matrix, device=device)
    result = xover.transpose_f32(tensor[::2, 1:5])
    assert (type(result), result.device) == (torch.Tensor, tensor.device)
    assert torch.equal(result, tensor[::2, 1:5].T)
    assert xover.saxpy_f32(2, torch.ones_like(tensor), tensor) is tensor
    assert xover.sum_f32(tensor).item() == (matrix + 2).sum()
    assert xover.histogram_u8(tensor.to(torch.uint8)).dtype == torch.uint64
    assert xover.add_i32(torch.zeros(0, dtype=torch.int32, device=device), 1).shape == (0,)


def test_tensors_that_do_not_fit_are_named(torch_on: tuple[Any, str]) -> None:
    torch, device = torch_on
    tensor = torch.tensor(matrix, device=device)
    with pytest.raises(xover.ArgumentError, match="src must be contiguous"):
        xover.transpose_f32(tensor.T)
    with pytest.raises(TypeError, match="src must hold float32"):
        xover.transpose_f32(tensor.to(torch.bfloat16))
    with pytest.raises(TypeError, match="src cannot be used in place"):
        xover.transpose_f32(tensor.to_sparse())
    with pytest.raises(TypeError, match="src cannot be used in place"):
        xover.transpose_f32(torch.ones(1, 1, dtype=torch.complex64, device=device).conj().imag)
    with pytest.raises(TypeError, match=r"src cannot be used in place.*grad"):
        xover.transpose_f32(tensor.requires_grad_())


def test_a_call_is_in_order_on_pytorchs_stream() -> None:
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    with torch.cuda.stream(torch.cuda.Stream()):
        values = torch.zeros(1 << 24, dtype=torch.int32, device="cuda")
        for _ in range(50):
            values += 1
            xover.add_i32(values, 2, out=values)
        assert (values == 150).all()


def test_a_call_is_in_order_on_cupys_stream() -> None:
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        values = cupy.zeros(1 << 24, cupy.int32)
        for _ in range(50):
            values += 1
            values = xover.add_i32(values, 2)
        assert isinstance(values, cupy.ndarray)
        assert (values == 150).all()
        strided = cupy.asarray(matrix)[::2, 1:5]
        assert (xover.transpose_f32(strided) == strided.T).all()


def test_jax_arrays_are_read_and_begotten_but_never_changed() -> None:
    jax = pytest.importorskip("jax")
    values = jax.numpy.asarray(matrix) + 1
    results = [xover.transpose_f32(values), xover.transpose_f32(values * 2)]
    assert all(isinstance(one, jax.Array) and one.device == values.device for one in results)
    assert np.array_equal(results[0] + results[1], 3 * (matrix.T + 1))
    sums = [xover.sum_f32(values), xover.sum_f32(values * 2)]
    assert [float(one) for one in sums] == [1830, 3660]
    assert not jax.numpy.empty((10, 6), "float32").any()
    with pytest.raises(xover.ArgumentError, match=r"y is written to, but .* read-only"):
        xover.saxpy_f32(1, results[0], results[1])
    with pytest.raises(TypeError, match="src"):
        jax.jit(xover.transpose_f32)(values)


def test_a_choice_waits_for_pytorch(torch_on: tuple[Any, str]) -> None:
    torch, device = torch_on
    square = torch.ones((4096, 4096) if device == "cuda" else (4, 4), device=device)
    product = xover.choice(f"tests.torch_{device}", mm=torch.mm, matmul=torch.matmul)(
        square, square
    )
    assert device == "cpu" or torch.cuda.current_stream().query()
    assert product[0, 0] == len(square)


def test_a_choice_waits_for_cupy() -> None:
    cupy = pytest.importorskip("cupy")
    xover.choice("tests.cupy", sine=cupy.sin, tangent=cupy.tan)(cupy.zeros(1 << 27))
    assert cupy.cuda.get_current_stream().done


def test_a_choice_waits_for_jax() -> None:
    jnp = pytest.importorskip("jax.numpy")
    square = jnp.ones((1000, 1000))
    assert xover.choice("tests.jax", dot=jnp.dot, matmul=jnp.matmul)(square, square).is_ready()
