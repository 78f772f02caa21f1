"""Every write to a torch tensor's memory counts for autograd as an in-place change."""

import numpy as np
import pytest
from kernel_tools import tensor

import pypto
from pypto import DT_INT16, DTypeError, ParameterError, Tensor

INDEX = tensor([[1]], np.int32)
WRITES = {
    "move": lambda t: t.move(t + 1),
    "assemble": lambda t: t.assemble(t + 1, [0, 0]),
    "assign": lambda t: t.__setitem__(slice(1, None), t + 1),
    "fill": lambda t: t.__setitem__((0, 0), 5),
    "view": lambda t: t[1:5][0].assemble(t[0] + 1, [0]),
    "reshape": lambda t: t.reshape([4], inplace=True).move(t + 1),
    "bytes": lambda t: t.view(dtype=DT_INT16).assemble(pypto.ones(1, 1, dtype=DT_INT16), [0, 0]),
    "scatter_": lambda t: t.scatter_(0, INDEX, 5),
    "scatter_update": lambda t: t.scatter_update(-2, INDEX, t[0:1] + 1),
    "inner kernel": lambda t: run(t[0:1], WRITES["move"]),
}

WRAPS = [lambda t: t, lambda t: t[:2], pypto.from_torch, lambda t: pypto.view(t, [2, 2], [0, 0])]


@pypto.jit
def run(t: Tensor, action):
    action(t)


def loss_over(torch, buffer):
    return (torch.ones_like(buffer, requires_grad=True) * buffer).sum()


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("wrap", WRAPS)
def test_a_write_fails_a_gradient_that_needs_the_old_values(torch, write, dtype, wrap):
    buffer = torch.ones(2, 2, dtype=getattr(torch, dtype))
    loss = loss_over(torch, buffer)
    run(wrap(buffer), WRITES[write])
    assert (buffer != 1).any()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_write_counts_outside_a_kernel_and_after_one(torch):
    buffer, kept = torch.ones(2, 2), []
    run(buffer, kept.append)
    for target in (kept[0], pypto.from_torch(buffer), pypto.from_dlpack(buffer)):
        loss = loss_over(torch, buffer)
        target[0] = 3
        with pytest.raises(RuntimeError, match="inplace"):
            loss.backward()


def test_reading_and_refused_writes_do_not_count(torch):
    def harmless(t):
        t[0:1].move(t.exp())
        t[0:2].scatter_(0, INDEX, 5)
        for refused in (lambda: t.move(INDEX), lambda: t.__setitem__(0, [1, 2, 3])):
            with pytest.raises((DTypeError, ParameterError)):
                refused()

    weight = torch.ones(2, 2, requires_grad=True)
    loss = (weight * weight).sum()
    run(weight, harmless)
    loss.backward()
    assert weight.grad.tolist() == [[2, 2], [2, 2]]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("wrap", WRAPS)
def test_no_gradient_flows_through_what_a_kernel_overwrote(torch, dtype, wrap):
    weight = torch.ones(2, 2, dtype=getattr(torch, dtype), requires_grad=True)
    hidden = weight * 2
    earlier = hidden.sum()
    for _ in range(2):
        run(wrap(hidden), WRITES["move"])
    earlier.backward(retain_graph=True)
    assert weight.grad.tolist() == [[2, 2], [2, 2]] and hidden.tolist() == [[4, 4], [4, 4]]
    with pytest.raises(RuntimeError, match="pypto kernel"):
        hidden.sum().backward()


def test_a_write_to_a_copy_does_not_count(torch):
    weight = torch.ones(2, 2, requires_grad=True)
    hidden = weight * 2
    run(pypto.from_torch(hidden.T), WRITES["move"])
    hidden.sum().backward()
    assert weight.grad.tolist() == hidden.tolist() == [[2, 2], [2, 2]]


def test_inference_tensors_and_leaves_may_be_written(torch):
    with torch.inference_mode():
        frozen = torch.ones(2, 2)
        run(frozen, WRITES["move"])
    leaf = torch.full((2, 2), 2.0, requires_grad=True)
    for each in (frozen, leaf):
        run(each, WRITES["move"])
        assert (each == 3).all()
