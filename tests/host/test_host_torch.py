import pytest

import pypto
from pypto.host import topk


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "int8", "int64"])
@pytest.mark.parametrize(("dim", "largest"), [(0, True), (1, False), (-1, True)])
def test_results_equal_torchs(torch, dtype, dim, largest):
    distinct = torch.randperm(120, generator=torch.Generator().manual_seed(0))
    x = distinct.to(getattr(torch, dtype)).reshape(4, 5, 6).transpose(0, 2)
    ours, theirs = topk(x, 3, dim, largest), torch.topk(x, 3, dim, largest)
    assert type(ours) is pypto.TopKResult
    torch.testing.assert_close(tuple(ours), tuple(theirs), rtol=0, atol=0)


@pytest.mark.parametrize("k", [0, 1])
def test_a_scalar_behaves_as_in_torch(torch, k):
    x = torch.tensor(3.0, requires_grad=True)
    torch.testing.assert_close(tuple(topk(x, k)), tuple(torch.topk(x, k)))
    topk(x, k).values.backward()
    assert x.grad == 1


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_gradients_skip_filled_up_slots(torch, dtype):
    x = torch.tensor([[1, 5, 3], [4, 2, 9]], dtype=getattr(torch, dtype), requires_grad=True)
    values, indices = topk(x, 2, lengths=torch.tensor([3, 1]), index_dtype=torch.int32)
    values.backward(torch.tensor([[10, 20], [30, torch.nan]], dtype=x.dtype))
    assert indices.tolist() == [[1, 2], [0, -1]] and indices.dtype == torch.int32
    assert x.grad.tolist() == [[0, 10, 20], [30, 0, 0]]


# torch's forward mode warns of its own use of torch.jit.
@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize(("k", "dim"), [(2, 0), (3, -1)])
def test_derivatives_match_finite_differences(torch, k, dim):
    x = torch.arange(12.0, dtype=torch.float64).sin().reshape(3, 4).requires_grad_()

    def squares(x):
        return topk(x, k, dim, sorted=False).values ** 2

    assert torch.autograd.gradcheck(squares, x, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(squares, x)


def test_torch_func_finds_the_gradient(torch):
    gradient = torch.func.grad(lambda x: topk(x, 2).values.sum())(torch.tensor([1.0, 5.0, 3.0]))
    assert gradient.tolist() == [0, 1, 1]


def test_the_input_may_change_before_backward_and_k_may_be_zero(torch):
    leaf = torch.tensor([1.0, 5.0], requires_grad=True)
    x = leaf * 2
    total = topk(x, 1).values.sum() + topk(x, 0).values.sum()
    x.zero_()
    total.backward()
    assert leaf.grad.tolist() == [0, 2]


def test_out_is_written_and_autograd_is_told(torch):
    x = torch.tensor([1, 5, 3], dtype=torch.bfloat16, requires_grad=True)
    out = torch.zeros(2, dtype=torch.bfloat16), torch.zeros(2, dtype=torch.int64)
    saved_the_old_values = (x[:2] * out[0]).sum()
    with pytest.raises(pypto.ParameterError, match="requires_grad"):
        topk(x, 2, out=out)
    assert not out[0].any()
    with torch.no_grad():
        assert topk(x, 2, out=out).values is out[0]
    assert [tensor.tolist() for tensor in out] == [[5, 3], [1, 2]]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        saved_the_old_values.backward()


def test_inference_mode_works_with_out(torch):
    with torch.inference_mode():
        out = torch.zeros(1), torch.zeros(1, dtype=torch.int64)
        assert topk(torch.tensor([1.0, 5.0]), 1, out=out).indices.tolist() == [1]


def test_unusable_tensors_are_refused(torch):
    x, indices = torch.ones(4), torch.zeros(2, dtype=torch.int64)
    for arguments, message in [
        ({"x": x.to_sparse()}, "to_dense"),
        ({"x": x * 1j}, "complex64"),
        ({"k": 5}, "k=5"),
        ({"out": (x[:2], indices)}, "overlaps x"),
        ({"out": (torch.ones(1).expand(2), indices)}, "overlaps itself"),
        ({"out": (torch.ones(2, requires_grad=True), indices)}, "requires_grad"),
        ({"out": ((x[:2] * 1j).conj().imag, indices)}, "resolve_neg"),
        ({"out": (x.numpy(), indices)}, "two torch tensors"),
    ]:
        with pytest.raises((pypto.PyptoError, TypeError), match=message):
            topk(**{"x": x, "k": 2, **arguments})
