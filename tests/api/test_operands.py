"""The forms in which an operand reaches Go, and in which results come back."""

import weakref
from functools import partial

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


def top(k, rooms):
    return go.HostTopK(np.float32([1, 3, 2]), None, k, -1, True, True, 0, rooms)


@pytest.mark.parametrize("collect", [tuple, pypto.TopKResult._make])
def test_rooms_come_back_as_results_in_a_tuple_of_their_class(collect):
    rooms = collect(partial(np.empty, 2, dtype) for dtype in (np.float32, np.int64))
    found = top(2, rooms)
    assert type(found) is type(rooms)
    assert [part.tolist() for part in found] == [[3, 2], [1, 2]]
    values = weakref.ref(found[0])
    del found
    assert values() is None


@pytest.mark.parametrize(
    ("k", "failure", "raised"),
    [
        (2, MemoryError, MemoryError),
        (4, MemoryError, pypto.ParameterError),
        (4, KeyboardInterrupt, KeyboardInterrupt),
    ],
)
def test_a_refusal_comes_before_a_failed_allocation(k, failure, raised):
    made = []

    def new_values():
        made.append(weakref.ref(values := np.empty(k, np.float32)))
        return values

    def new_indices():
        raise failure

    with pytest.raises(raised):
        top(k, (new_values, new_indices))
    assert made[0]() is None
