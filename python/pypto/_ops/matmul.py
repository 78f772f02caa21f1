"""`matmul`, with the bias, the ReLU and the scale that a device applies to its sums."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._core import arguments
from .._core.arrays import Array
from .._core.enums import DataType, Named
from .._core.errors import DTypeError, ParameterError
from .._tensor import Tensor, shape_of, valid_part
from .._tensor.memory import corner
from . import accept
from .broadcasting import Shape, broadcast
from .numerics import computed


class ReLuType(Named):
    """The value of `extend_params["relu_type"]`."""

    NO_RELU = 0
    RELU = 1


ReLuType.__module__ = "pypto"

_OUT_DTYPES = {
    DataType.DT_FP32: accept.FLOATS,
    DataType.DT_FP16: (DataType.DT_FP16, DataType.DT_FP32),
    DataType.DT_BF16: (DataType.DT_BF16, DataType.DT_FP32),
    DataType.DT_INT8: (DataType.DT_INT32, DataType.DT_FP16),
}
# FP32 holds every integer up to 2^24, and so any sum of this many products of two int8.
_EXACT_INNER = 1024
_EXTENSIONS = ["bias_tensor", "relu_type", "scale"]
_SCALE_BITS = np.uint32(0xFFFFE000)  # The sign, the exponent and ten bits of mantissa.


def matmul(
    input: Tensor,
    mat2: Tensor,
    out_dtype: DataType,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
    extend_params: Mapping[str, Any] | None = None,
) -> Tensor:
    """Multiply the valid parts of two matrices, or of two stacks of them, which broadcast.

    Floats are summed in FP32 and INT8 exactly. `extend_params` may hold "bias_tensor" and
    "relu_type", and for INT8 to FP16 has to hold "scale". They apply in that order.
    """
    a = accept.tensor("matmul", input, _OUT_DTYPES)
    b = accept.like("matmul", accept.tensor("matmul", mat2), a._dtype)
    if arguments.boolean("c_matrix_nz", c_matrix_nz):
        raise ParameterError("matmul's result is always row-major; use c_matrix_nz=False")
    bias, relu, scale = _extension({} if extend_params is None else extend_params)
    _check_out_dtype(a._dtype, arguments.member("out_dtype", out_dtype, DataType), scale)
    shape, left, right = _factors(
        a, b, arguments.boolean("a_trans", a_trans), arguments.boolean("b_trans", b_trans)
    )
    if bias is not None:
        row = _bias_row(bias, a._dtype, shape[-1])
        left, right = left if len(row) else left[..., :0, :], right[..., : row.shape[1]]

    def formula(left: Array, right: Array) -> Array:
        sums = _int8_product(left, right) if left.dtype == np.int8 else np.matmul(left, right)
        if bias is not None:
            sums += row[:, : sums.shape[-1]].astype(sums.dtype)
        if relu:
            np.maximum(sums, 0, out=sums)
        return sums.astype(np.float32) * scale if scale else sums

    return computed(formula, (left, right), shape, out_dtype)


def _extension(given: Mapping[str, Any]) -> tuple[object, bool, np.float32]:
    """Return the bias, whether to apply a ReLU, and the scale as the device keeps it."""
    if not isinstance(given, Mapping):
        raise TypeError(f"extend_params must be a dict, not {arguments.described(given)}")
    if unknown := [key for key in given if key not in _EXTENSIONS]:
        raise ParameterError(
            f"matmul does not support {unknown} in extend_params; "
            f"keep {_EXTENSIONS}, and apply the rest to the result"
        )
    relu = arguments.integer("relu_type", given.get("relu_type", 0))
    if relu not in (ReLuType.NO_RELU, ReLuType.RELU):
        raise ParameterError(f"relu_type is {relu}; use ReLuType.NO_RELU or ReLuType.RELU")
    scale = accept.scalar("matmul's scale", given.get("scale", 0), DataType.DT_FP32)._data
    kept = np.uint32(scale.view(np.uint32) & _SCALE_BITS).view(np.float32)
    return given.get("bias_tensor"), bool(relu), kept


def _bias_row(bias: object, dtype: DataType, columns: int) -> Array:
    """Return the valid part of a bias for operands of that dtype."""
    dtypes = [DataType.DT_INT32] if dtype is DataType.DT_INT8 else {DataType.DT_FP32, dtype}
    tensor = accept.tensor(f"the bias_tensor of a matmul of {dtype.name}", bias, dtypes)
    if shape_of(tensor) != (1, columns):
        raise ParameterError(
            f"matmul's bias_tensor has the shape {tensor.shape}; reshape it to [1, {columns}]"
        )
    return valid_part(tensor)


def _check_out_dtype(dtype: DataType, out_dtype: DataType, scale: np.float32) -> None:
    if out_dtype not in _OUT_DTYPES[dtype]:
        choices = " or ".join(choice.name for choice in _OUT_DTYPES[dtype])
        raise DTypeError(f"matmul of {dtype.name} cannot give {out_dtype.name}; use {choices}")
    dequantizes = (dtype, out_dtype) == (DataType.DT_INT8, DataType.DT_FP16)
    if dequantizes and not scale:
        raise DTypeError(
            "matmul of DT_INT8 gives DT_FP16 only with a scale; "
            "pass extend_params={'scale': 1.0}, or use DT_INT32"
        )
    if scale and not dequantizes:
        raise ParameterError(
            f"matmul takes the scale {scale} only from DT_INT8 to DT_FP16, not from {dtype.name} "
            f"to {out_dtype.name}; multiply the result instead"
        )


def _factors(a: Tensor, b: Tensor, a_trans: bool, b_trans: bool) -> tuple[Shape, Array, Array]:
    """Return the product's shape, and the two arrays whose product is its valid part."""
    if not 2 <= a.dim == b.dim <= 4:
        raise ParameterError(
            f"matmul got the shapes {a.shape} and {b.shape}; give both as many axes, from 2 to 4"
        )
    (a_shape, left), (b_shape, right) = _oriented(a, a_trans), _oriented(b, b_trans)
    lengths = left.shape[-1], right.shape[-2]
    if lengths[0] != lengths[1] and lengths == (a_shape[-1], b_shape[-2]):
        raise ParameterError(
            f"matmul's inner sizes are {lengths[0]} and {lengths[1]}, from the shapes {a.shape} "
            f"and {b.shape}; make them equal, or check a_trans={a_trans} and b_trans={b_trans}"
        )
    left, right = left[..., : min(lengths)], right[..., : min(lengths), :]
    stack, valid = broadcast(
        "matmul", (a_shape[:-2], left.shape[:-2]), (b_shape[:-2], right.shape[:-2])
    )
    return (*stack, a_shape[-2], b_shape[-1]), corner(left, valid), corner(right, valid)


def _oriented(tensor: Tensor, transposed: bool) -> tuple[Shape, Array]:
    shape, data = shape_of(tensor), valid_part(tensor)
    if transposed:
        return (*shape[:-2], shape[-1], shape[-2]), data.swapaxes(-1, -2)
    return shape, data


def _int8_product(left: Array, right: Array) -> Array:
    """Return exact INT32 sums. NumPy's integer product is no BLAS call, so use FP32 in pieces."""

    def piece(start: int) -> Any:
        inner = slice(start, start + _EXACT_INNER)
        factors = left[..., inner].astype(np.float32), right[..., inner, :].astype(np.float32)
        return np.matmul(*factors).astype(np.int32)

    sums: Array = piece(0)
    for start in range(_EXACT_INNER, left.shape[-1], _EXACT_INNER):
        sums += piece(start)
    return sums
