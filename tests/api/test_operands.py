"""The forms in which an operand reaches Go."""

import numpy as np
import pytest

import pypto
from pypto._core.arrays import NUMPY_DTYPES
from pypto._core.native import go


def best(x, dtype):
    values, indices = np.empty((2, 1), dtype), np.empty((2, 1), np.int64)
    go.HostTopK(x, None, 1, -1, True, True, 0, values, indices)
    return indices.ravel().tolist()


@pytest.mark.parametrize("dtype", [*NUMPY_DTYPES.values(), np.dtype("q"), np.dtype("L")], ids=str)
def test_each_dtype_crosses_as_itself_from_an_array_and_from_a_tensor(torch, dtype):
    x = np.array([[0, 1], [1, 0], [0, 0]]).astype(dtype)
    tensor = torch.from_numpy(x.view(f"i{x.itemsize}")).view(getattr(torch, dtype.name))
    assert best(x.T, dtype) == best(tensor.T, dtype) == [1, 0]
    other = np.int8 if dtype == np.uint8 else np.uint8
    expected = next(name for name, known in NUMPY_DTYPES.items() if known == dtype).name
    for given in x.T, tensor.T:
        with pytest.raises(pypto.DTypeError, match=f"use {expected}$"):
            best(given, other)


def test_what_go_cannot_read_is_converted_or_refused():
    x = np.float32([[1, 2], [4, 3]])
    unaligned = np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(2, 2)
    for given in x.astype(">f4"), unaligned, x.view(np.recarray):
        assert best(given, np.float32) == [1, 0]
    with pytest.raises(pypto.DTypeError, match="complex64"):
        best(x.astype(np.complex64), np.float32)


def test_a_job_never_writes_past_an_output():
    room = np.zeros(3), np.zeros(3, np.int64)
    with pytest.raises(pypto.ParameterError, match="changed its shape"):
        go.SegmentTopK(np.ones(4), np.int64([0, 2, 4]), 1, True, 0, room[0][:1], room[1][:1])
    assert not room[0].any() and not room[1].any()
