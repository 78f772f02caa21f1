"""Pickles and copies of tensors, results, plans and errors."""

import base64
import copy
import pickle

import ml_dtypes
import numpy as np
import pytest

import pypto

RADIX = pypto.TopKAlgo.RADIX_SELECT


def out_of_band(value):
    buffers = []
    stream = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(stream, buffers=map(bytearray, buffers))


DEEP = {
    "deepcopy": copy.deepcopy,
    "protocol-2": lambda value: pickle.loads(pickle.dumps(value, 2)),
    "protocol-5": lambda value: pickle.loads(pickle.dumps(value, 5)),
    "out-of-band": out_of_band,
}
deep = pytest.mark.parametrize("duplicate", DEEP.values(), ids=DEEP)


def described(t):
    return type(t), t.name, t.dtype, t.format, t.shape, t.valid_shape, t.numpy().tobytes()


@deep
@pytest.mark.parametrize("dtype", pypto.DataType)
def test_tensors_keep_their_attributes_and_get_their_own_data(duplicate, dtype):
    whole = pypto.Tensor([3, 4], dtype, "x", pypto.TileOpFormat.TILEOP_NZ)
    whole[:] = np.arange(1, 13).reshape(3, 4)
    window = pypto.view(whole, [4, 4], [1, 1], valid_shape=[1, 2])
    for tensor in (whole, whole[::-1, ::2], whole[:0], window, pypto.Tensor([], dtype)):
        before, twin = described(tensor), duplicate(tensor)
        assert described(twin) == before
        twin[...] = 0
        assert described(tensor) == before


def test_shallow_copy_shares_the_data_but_not_the_name():
    tensor = pypto.Tensor([2], name="x")
    twin = copy.copy(tensor)
    twin[:], twin.name = 7, "y"
    assert (tensor.tolist(), tensor.name) == ([7, 7], "x")


@deep
def test_results_and_plans(duplicate):
    x = np.array([[1, 3, 2]], ml_dtypes.bfloat16)
    for result in (
        duplicate(pypto.topk(x, 2, algo=RADIX)),
        duplicate(pypto.host.topk(x, 2)),
        duplicate(pypto.explain(x, 2, algo=RADIX)).run(),
    ):
        assert type(result) is pypto.TopKResult and np.asarray(result.values).dtype == x.dtype
        assert (result.values.tolist(), result.indices.tolist()) == ([[3, 2]], [[1, 2]])


@pytest.mark.parametrize("duplicate", [copy.copy, *DEEP.values()], ids=["copy", *DEEP])
@pytest.mark.parametrize(
    ("call", "kind", "code"),
    [
        (lambda: pypto.topk(np.ones(2), 1), pypto.DTypeError, 0xC0001),
        (lambda: pypto.topk(np.ones((), "f"), 1), pypto.ParameterError, 0xC0002),
        (lambda: pypto.topk(np.ones(2, "f"), 3), pypto.ParameterError, 0xC0000),
        (lambda: pypto.options(npuarch="none"), pypto.ArchError, 0xC0000),
        (lambda: pypto.TileShape(0), pypto.TileShapeError, 0xC0000),
    ],
)
def test_errors(duplicate, call, kind, code):
    with pytest.raises(kind) as caught:
        call()
    twin = duplicate(caught.value)
    assert (type(twin), twin.args, twin.code) == (kind, caught.value.args, code)


# Written by the first release, with NumPy 1.26. Users have such files, so never regenerate it.
STORED = base64.b64decode(
    b"gASVQwIAAAAAAABdKIwNcHlwdG8uX3RlbnNvcowIX3Jlc3RvcmWTlCiMFW51bXB5LmNvcmUubXVsdGlhcnJheYwMX3Jl"
    b"Y29uc3RydWN0k5SMBW51bXB5lIwHbmRhcnJheZOUSwCFQwFilIdSKEsBSwJLAoZoAowFZHR5cGWTlIwJbWxfZHR5cGVz"
    b"jAhiZmxvYXQxNpOJiIdSKEsDjAE8lE5OTksCSwJLQHRiiUMIgD8AQIBAoEB0YowGc2NvcmVzjAVweXB0b5SMDFRpbGVP"
    b"cEZvcm1hdJOUSwCFUpRdKEsDSwRlXShLAUsCZXRSaAeMClRvcEtSZXN1bHSTaAAoaAFoA0sAhWgEh1IoSwFLAoVoBYwC"
    b"ZjSJiIdSKEsDaAZOTk5K/////0r/////SwB0YolDCAAAQEAAAABAdGKMAJRoCV1LAmFdSwJhdFJoAChoAWgDSwCFaASH"
    b"UihLAUsChWgFjAJpNImIh1IoSwNoBk5OTkr/////Sv////9LAHRiiUMIAQAAAAIAAAB0YmgKaAldSwJhXUsCYXRShoFo"
    b"AChoAWgDSwCFaASHUihLAUsBhWgFjAJpMYmIh1IoSwOMAXxOTk5K/////0r/////SwB0YolDAQB0YmgKaAhLAYVSXUsB"
    b"YV1LAWF0UmgHjAlUaWxlU2hhcGWTSwFLIIaBaAeMCFRvcEtBbGdvk0sBhVJoB4wIRGF0YVR5cGWTSwaFUmgHjA5QYXJh"
    b"bWV0ZXJFcnJvcpOMB25vIGF4ZXOFUn2MBGNvZGVKAgAMAHNiZS4="
)


def test_stored_pickle_opens():
    window, result, fractal, tile, algo, dtype, error = pickle.loads(STORED)
    assert (window.name, window.dtype, window.valid_shape) == ("scores", pypto.DT_BF16, [1, 2])
    assert window.tolist() == [[1, 2, 0, 0], [4, 5, 0, 0], [0, 0, 0, 0]]
    assert pypto.topk(window, 1, algo=algo).values.tolist() == [[2], [0], [0]]
    assert (result.values.tolist(), result.indices.tolist()) == ([3, 2], [1, 2])
    assert fractal.format is pypto.TileOpFormat.TILEOP_NZ
    assert type(tile) is pypto.TileShape and tile == (1, 32)
    assert algo is RADIX and dtype is pypto.DT_FP16
    assert (type(error), str(error), error.code) == (pypto.ParameterError, "no axes", 0xC0002)
