"""Host arrays that offer only DLPack."""

import sys
from typing import Any

import numpy as np
import pytest

import xover


class Lender:
    def __init__(self, values: Any) -> None:
        self.values = values
        self.__dlpack_device__ = values.__dlpack_device__

    def __dlpack__(self, **options: Any) -> Any:
        return self.values.__dlpack__(**options)


class OldLender(Lender):
    def __dlpack__(self, stream: None) -> Any:  # type: ignore[override]
        return self.values.__dlpack__()


@pytest.mark.parametrize("lender", [Lender, OldLender])
def test_both_forms_of_capsule_are_used_in_place_and_given_back(lender: type[Lender]) -> None:
    source, target = np.arange(24, dtype=np.float32).reshape(4, 6)[::2, 1:4], np.zeros((3, 2), "f")
    lent = lender(source), lender(target)
    references = sys.getrefcount(source), sys.getrefcount(target)
    assert xover.transpose_f32(lent[0], out=lent[1]) is lent[1]
    with pytest.raises(TypeError, match="in must hold int32, not float32"):
        xover.add_i32(lent[0], 1)
    after = sys.getrefcount(source), sys.getrefcount(target)
    assert after == references
    assert np.array_equal(target, source.T)


def test_a_read_only_array_is_only_read() -> None:
    frozen, writable = Lender(np.frombuffer(bytes(8), np.int32)), np.zeros(2, np.int32)
    assert xover.add_i32(frozen, 4, out=writable).tolist() == [4, 4]
    with pytest.raises(xover.ArgumentError, match="out is written to, but is read-only"):
        xover.add_i32(writable, 1, out=frozen)


def test_what_cannot_be_done_is_said() -> None:
    with pytest.raises(TypeError, match=r"cannot allocate .*Lender.*pass out="):
        xover.add_i32(Lender(np.zeros(2, np.int32)), 1)
    with pytest.raises(TypeError, match="in must hold int32, not DLPack's type"):
        xover.add_i32(Lender(np.zeros(2, np.complex64)), 1)
