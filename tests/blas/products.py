"""Checks NumPy's matrix products against einsum's own loops, which call no BLAS."""

import numpy as np


def check(one: np.ndarray, other: np.ndarray) -> None:
    tolerance = 200 * np.finfo(one.dtype).eps
    expected = np.einsum("ik,kj->ij", one, other, optimize=False)
    np.testing.assert_allclose(one @ other, expected, rtol=tolerance, atol=tolerance)


def main() -> None:
    random = np.random.default_rng(1)
    for kind in (np.float32, np.float64, np.complex64, np.complex128):
        unit = 1j if np.issubdtype(kind, np.complexfloating) else 1
        a, b = (random.random((2, 70, 70)) + unit * random.random((2, 70, 70))).astype(kind)
        for one, other in ((a, b), (a.T, b), (a, b.T), (a, a.T), (a.T, a), (a[3:, 5:9], b[:4, 2:])):
            check(one, other)
    square = random.random((300, 300))
    q, r = np.linalg.qr(square)
    np.testing.assert_allclose(q @ r, square, atol=1e-12)


main()
