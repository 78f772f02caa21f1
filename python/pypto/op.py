"""The operations on tensors. A name here is also `pypto`'s, and a method if it takes a tensor."""

from ._core.absent import in_module as _in_module
from ._ops import methods as _methods
from ._ops.arithmetic import (
    add,
    amax,
    amin,
    clip,
    div,
    eq,
    exp,
    floor_div,
    ge,
    greater,
    gt,
    le,
    log,
    logical_not,
    lt,
    maximum,
    minimum,
    mul,
    ne,
    neg,
    reciprocal,
    relu,
    rsqrt,
    sigmoid,
    softmax,
    sqrt,
    sub,
    where,
)
from ._ops.cast import cast
from ._ops.companions import argsort, gather, mrgsort, sort32
from ._ops.creation import arange, full, ones, zeros
from ._ops.matmul import matmul
from ._ops.scatter import scatter, scatter_, scatter_update
from ._ops.shapes import clone, concat, expand_clone, reshape, transpose, unsqueeze
from ._ops.topk import topk
from ._ops.writes import assemble
from ._tensor import view

# isort: split
# These stay out of __all__, or a star import would hide the builtins.
from ._ops.arithmetic import abs as abs
from ._ops.arithmetic import pow as pow
from ._ops.arithmetic import round as round
from ._ops.arithmetic import sum as sum

__all__ = [
    "add",
    "amax",
    "amin",
    "arange",
    "argsort",
    "assemble",
    "cast",
    "clip",
    "clone",
    "concat",
    "div",
    "eq",
    "exp",
    "expand_clone",
    "floor_div",
    "full",
    "gather",
    "ge",
    "greater",
    "gt",
    "le",
    "log",
    "logical_not",
    "lt",
    "matmul",
    "maximum",
    "minimum",
    "mrgsort",
    "mul",
    "ne",
    "neg",
    "ones",
    "reciprocal",
    "relu",
    "reshape",
    "rsqrt",
    "scatter",
    "scatter_",
    "scatter_update",
    "sigmoid",
    "softmax",
    "sort32",
    "sqrt",
    "sub",
    "topk",
    "transpose",
    "unsqueeze",
    "view",
    "where",
    "zeros",
]
__getattr__ = _in_module(__name__)

for _name in (*__all__, "abs", "pow", "round", "sum"):
    _methods.attach(_name, globals()[_name])
