from contextlib import nullcontext

import numpy as np
import pytest
from host_cases import assert_same, calls, expected
from hypothesis import given
from hypothesis import strategies as st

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


def as_tensor(torch, x):
    dtype = getattr(torch, x.dtype.name)
    return torch.tensor(x.view(f"i{x.itemsize}")).view(dtype)


def as_numpy(torch, tensor, dtype):
    return tensor.view(getattr(torch, f"int{8 * tensor.itemsize}")).numpy().view(dtype)


@given(call=calls(), transposed=st.booleans(), through_operator=st.booleans())
def test_every_option_matches_the_reference(torch, call, transposed, through_operator):
    x, arguments = call
    wanted = expected(x, **arguments)
    tensor = (
        as_tensor(torch, x.T.copy()).permute(*range(x.ndim)[::-1])
        if transposed
        else as_tensor(torch, x)
    )
    with torch.device("cpu") if through_operator else nullcontext():
        result = topk(tensor, **arguments)
    assert_same([as_numpy(torch, r, w.dtype) for r, w in zip(result, wanted, strict=True)], wanted)


def test_tensors_that_torch_stores_oddly_are_read_right(torch):
    x = torch.tensor([1.0, 5.0, 3.0])
    bytes_after_one = bytearray(1) + np.float32([1, 5, 3]).tobytes()
    for odd, values in [
        (torch.frombuffer(bytes_after_one, dtype=x.dtype, offset=1), [5, 3]),
        ((x * 1j).conj().imag, [-1, -3]),
        (torch._efficientzerotensor(3), [0, 0]),
        (x[1].expand(3), [5, 5]),
    ]:
        assert topk(odd, 2).values.tolist() == values
        assert pypto.topk(odd, 2).values.tolist() == values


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


def test_an_empty_out_is_resized_unless_the_call_is_refused(torch):
    x, out = torch.tensor([[1.0, 5.0, 3.0]]), (torch.empty(0), torch.empty(0, 7, dtype=torch.int64))
    for arguments in {"k": 4}, {"lengths": [4]}, {"index_dtype": "int32"}, {"out": (x[:0], out[1])}:
        with pytest.raises(pypto.PyptoError):
            topk(**{"x": x, "k": 2, "out": out, **arguments})
    assert [tensor.shape for tensor in out] == [(0,), (0, 7)] and x.tolist() == [[1, 5, 3]]
    topk(x, 2, out=out)
    assert [tensor.tolist() for tensor in out] == [[[5, 3]], [[1, 2]]]


def test_a_lazily_negated_out_is_written_right(torch):
    out = torch.zeros(2, dtype=torch.complex64).conj().imag, torch.zeros(2, dtype=torch.int64)
    assert topk(torch.tensor([1.0, 5.0, 3.0]), 2, out=out).values.tolist() == [5, 3]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_every_tensor_of_a_call_stays_resizable(torch, dtype):
    x, lengths = torch.ones(2, 4, dtype=getattr(torch, dtype)), torch.tensor([4, 1])
    out = x.new_empty(2, 2), lengths.new_empty(2, 2)
    topk(x, 2, lengths=lengths, out=out)
    for tensor in *topk(x, 2, lengths=lengths), *out, x, lengths:
        assert tensor.resize_(100).shape == (100,)


def test_other_calls_leave_their_tensors_resizable_too(torch):
    x, index = torch.arange(32.0), torch.tensor([3, 1])
    pypto.testing.assert_topk(x, *pypto.topk(x, 2))
    pypto.argsort(x), pypto.sort32(x), pypto.gather(x, 0, index)
    pypto.Tensor([32])[:] = x
    assert x.resize_(100).shape == index.resize_(100).shape


def test_a_bad_dim_is_an_index_error_as_in_torch(torch):
    with pytest.raises(IndexError, match="dim=1") as caught:
        topk(input=torch.ones(3), k=1, axis=1)
    assert isinstance(caught.value, pypto.ParameterError)


def test_changing_the_indices_before_backward_is_noticed(torch):
    values, indices = topk(torch.ones(3, requires_grad=True), 1)
    indices += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        values.backward()


def test_inference_mode_works_with_out(torch):
    with torch.inference_mode():
        out = torch.zeros(1), torch.zeros(1, dtype=torch.int64)
        assert topk(torch.tensor([1.0, 5.0]), 1, out=out).indices.tolist() == [1]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("lengths", [None, [3, 2]])
def test_a_nan_keeps_its_bits_through_the_operator(torch, dtype, lengths):
    bits = torch.tensor([[0x7F81, 0, -2], [0x7D01, 0x7FFE, 0]], dtype=torch.int16)
    x = bits.view(getattr(torch, dtype)).clone().requires_grad_()
    with torch.device("cpu"):
        values, indices = topk(x, 2, lengths=lengths)
    assert values.detach().view(torch.int16).equal(bits.gather(1, indices))
    values.backward(torch.ones_like(values))
    assert x.grad.tolist() == [[1, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize("in_mode", [False, True])
def test_out_is_checked_alike_under_a_mode(torch, in_mode):
    x, memory, empty = torch.tensor([1, 5, 3]), torch.zeros(3).long(), torch.zeros(0).long()
    with torch.inference_mode():
        frozen = torch.zeros(2).long()
    for out, message in [
        ((memory[:2], memory[:2]), "overlaps"),
        ((memory[:2], memory[1:]), "overlaps"),
        ((empty, empty), "overlaps"),
        ((memory[:2], x[:2]), "overlaps x"),
        ((memory[:1].expand(2), memory[1:]), "overlaps itself"),
        ((memory[:2], frozen), "inference tensor"),
    ]:
        mode = torch.device("cpu") if in_mode else nullcontext()
        with mode, pytest.raises(pypto.ParameterError, match=message):
            topk(x, 2, out=out)
    assert (x.tolist(), memory.tolist(), empty.tolist()) == ([1, 5, 3], [0, 0, 0], [])


def test_a_tensor_kept_from_a_transform_is_an_ordinary_one(torch):
    kept, leaf = [], torch.tensor([1.0, 5.0, 3.0], requires_grad=True)
    torch.func.grad(lambda x: kept.append(x * 2) or x.sum())(leaf)
    best = pypto.host.RunningTopK(1)
    best.update(kept[0][None])
    for values in topk(kept[0], 1).values, pypto.topk(kept[0], 1).values, best.result().values[0]:
        assert values.tolist() == [10]
    assert pypto.host.route(kept[0], 1).indices.tolist() == [1]
    assert pypto.host.sample(kept[0], temperature=0).indices == 1
    values = topk(kept[0], 1).values, pypto.host.segment_topk(kept[0], [0, 3], 1).values
    assert torch.autograd.grad(sum(values).sum(), leaf)[0].tolist() == [0, 4, 0]


def test_unusable_tensors_are_refused(torch):
    x, indices = torch.ones(4), torch.zeros(2, dtype=torch.int64)
    freed = torch.ones(8)[4:]
    freed.untyped_storage().resize_(0)
    for arguments, message in [
        ({"x": freed}, "has been freed"),
        ({"lengths": indices[0].to("meta")}, "lengths is a meta tensor"),
        ({"out": (x[:2].to("meta"), indices)}, "put it on cpu"),
        ({"out": (x[:2].to_sparse(), indices)}, "to_dense"),
        ({"out": (x[:3].clone(), indices)}, r"has the shape \[3\]"),
        ({"x": x * 1j}, "complex64"),
        ({"k": 5}, "k=5"),
        ({"out": (x[:2], indices)}, "overlaps x"),
        ({"out": (torch.ones(1).expand(2), indices)}, "overlaps itself"),
        ({"out": (torch.ones(2, requires_grad=True), indices)}, "requires_grad"),
        ({"out": (x.numpy(), indices)}, "two torch tensors"),
    ]:
        with pytest.raises((pypto.PyptoError, TypeError), match=message):
            topk(**{"x": x, "k": 2, **arguments})
