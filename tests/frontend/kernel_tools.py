"""What the front end's tests share."""

import ml_dtypes
import numpy as np

import pypto

BF16 = ml_dtypes.bfloat16
NAN, INF = float("nan"), float("inf")


def tensor(data, dtype=np.float32, valid=None):
    """Return a Tensor of the data, of which only `valid` is valid if that is given."""
    whole = pypto.from_numpy(np.array(data, dtype))
    return pypto.view(whole, whole.shape, [0] * whole.dim, valid_shape=valid)


def counting(*shape, dtype=np.float32, valid=None):
    return tensor(np.arange(np.prod(shape)).reshape(shape), dtype, valid)


def assert_holds(result, data, valid=None):
    expected = np.array(data, float)
    assert result.shape == list(expected.shape)
    assert result.valid_shape == (result.shape if valid is None else valid)
    np.testing.assert_array_equal(result.numpy().astype(float), expected)
