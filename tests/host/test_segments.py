import re
from itertools import pairwise

import numpy as np
import pytest
from host_cases import DTYPES, assert_same
from job_references import best_among, tied_values

import pypto
from pypto.host import segment_topk


def expected(values, offsets, k, *order):
    ids = [np.arange(*ends) for ends in pairwise(offsets)]
    return best_among([(values[own], own) for own in ids], values.dtype, k, *order)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("nan", ["first", "largest", "last"])
def test_segments_match_the_reference(dtype, largest, nan):
    random = np.random.default_rng(0)
    offsets = 3 + random.permutation([*range(70), 0, 1, 255, 256, 257, 700, 3000]).cumsum()
    values = tied_values(random, dtype, offsets[-1] + 2)
    for k in (1, 10, 300):
        result = segment_topk(values, offsets, k, largest, nan=nan)
        assert_same(result, expected(values, offsets, k, largest, nan))


@pytest.mark.parametrize("step", [1, -2])
def test_heavy_skew_on_several_threads(step):
    random = np.random.default_rng(1)
    lengths = np.minimum(random.zipf(1.5, 3000), 5000) - 1
    lengths[[0, 1500, 1501, -1]] = 600_000
    offsets = np.r_[0, lengths.cumsum()]
    values = random.integers(0, 50_000, 2 * offsets[-1], np.int32)[::step]
    pypto.set_num_threads(3)
    assert_same(segment_topk(values, offsets, 7), expected(values, offsets, 7))


def test_offsets_as_users_hold_them():
    for offsets in ([0, 2, 2, 3], np.uint8([0, 2, 2, 3]), np.array([3, 2, 2, 0], ">i4")[::-1]):
        values, indices = segment_topk([1.0, 5.0, 3.0], offsets, 2)
        assert indices.tolist() == [[1, 0], [-1, -1], [2, -1]]
        assert values.tolist() == [[5, 1], [-np.inf, -np.inf], [3, -np.inf]]


def test_nothing_to_select():
    assert segment_topk([1.0], [0], 2).indices.shape == (0, 2)
    assert segment_topk([1.0], [0, 1], 0).values.shape == (1, 0)
    assert segment_topk([], [0, 0], 1).indices.tolist() == [[-1]]


def test_torch_tensors_and_their_gradients(torch):
    x = torch.tensor([1.0, 5.0, 3.0, 2.0], dtype=torch.bfloat16, requires_grad=True)
    values, indices = segment_topk(x, torch.tensor([0, 3, 4], dtype=torch.int32), 2)
    assert (values.dtype, indices.tolist()) == (torch.bfloat16, [[1, 2], [3, -1]])
    assert values.tolist() == [[5, 3], [2, -np.inf]]
    values.backward(torch.ones_like(values))
    assert x.grad.tolist() == [0, 1, 1, 1]


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_forward_mode_derivatives(torch):
    forward = torch.autograd.forward_ad
    with forward.dual_level():
        x = forward.make_dual(torch.tensor([1.0, 2.0]), torch.tensor([5.0, 7.0]))
        values = segment_topk(x, [0, 2], 3).values
        assert forward.unpack_dual(values).tangent.tolist() == [[7, 5, 0]]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"offsets": [0, 3, 2]}, pypto.ParameterError, "offsets[2]=2"),
        ({"offsets": [-1, 3]}, pypto.ParameterError, "offsets[0]=-1"),
        ({"offsets": [0, 6]}, pypto.ParameterError, "offsets[1]=6"),
        ({"offsets": np.uint64([0, 2**63])}, pypto.ParameterError, str(2**63)),
        ({"offsets": []}, pypto.ParameterError, "offsets"),
        ({"offsets": [[0, 5]]}, pypto.ParameterError, "[1, 2]"),
        ({"offsets": [0.0, 5.0]}, TypeError, "float64"),
        ({"values": np.zeros((5, 1))}, pypto.ParameterError, "[5, 1]"),
        ({"k": -1}, pypto.ParameterError, "k=-1"),
        ({"k": 2**62}, pypto.ParameterError, str(2**62)),
        ({"nan": "skip"}, pypto.ParameterError, "'skip'"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=re.escape(words)):
        segment_topk(**{"values": np.zeros(5), "offsets": [0, 5], "k": 2, **arguments})
