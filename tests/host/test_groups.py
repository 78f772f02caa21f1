import re

import numpy as np
import pytest
from host_cases import DTYPES, assert_same
from job_references import best_among, tied_values

import pypto
from pypto.host import group_topk


def expected(values, groups, count, k, *order):
    ids = [np.flatnonzero(groups == code) for code in range(count)]
    return best_among([(values[own], own) for own in ids], values.dtype, k, *order)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("largest", [True, False])
def test_groups_match_the_reference(dtype, largest):
    random = np.random.default_rng(0)
    for k, nan in [(1, "first"), (5, "last"), (17, "largest"), (300, "last")]:
        values = tied_values(random, dtype, 6000)
        groups = np.minimum(random.zipf(1.5, 6000), 40) - 2
        groups[2500:].sort()
        result = group_topk(values, groups, k, largest, count=41, nan=nan)
        assert_same(result, expected(values, groups, 41, k, largest, nan))


@pytest.mark.parametrize("k", [3, 40])
@pytest.mark.parametrize("trend", [0, 1, -1])
@pytest.mark.parametrize("are_sorted", [False, True])
def test_trends_and_ties_on_several_threads(k, trend, are_sorted):
    random = np.random.default_rng(1)
    values = random.integers(0, 3 if trend else 999, 60_000) + trend * np.arange(60_000) // 1.3
    values[30_000:] = values[30_000:].clip(max=30_000)
    groups = random.integers(0, 500, 60_000)
    groups = np.sort(groups) if are_sorted else groups
    pypto.set_num_threads(3)
    assert_same(group_topk(values, groups, k), expected(values, groups, 500, k))


def test_rising_values_that_tie_give_the_lower_index():
    values, groups = np.arange(5000) // 2 + np.arange(5000) % 2, np.zeros(5000, int)
    assert_same(group_topk(values, groups, 2), expected(values, groups, 1, 2))


@pytest.mark.parametrize("dtype", ["i1", "i2", ">i4", "i8", "u1", "u2", "u4", "u8"])
def test_codes_as_users_hold_them(dtype):
    groups = np.array([2, 9, 0, 9, 2], dtype)[::-2]
    values, indices = group_topk(np.array([1.0, 0, 5, 0, 3])[::2], groups, 2)
    assert indices.tolist() == [[1, -1], [-1, -1], [2, 0]]
    assert values.tolist() == [[5, -np.inf], [-np.inf, -np.inf], [3, 1]]


def test_nothing_to_select():
    assert group_topk([], [], 2).indices.shape == (0, 2)
    assert group_topk([1.0], [-1], 2).indices.shape == (0, 2)
    assert group_topk([1.0], [1], 0).values.shape == (2, 0)
    assert group_topk([], [], 1, count=1).indices.tolist() == [[-1]]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_columns_missing_value_loses(extra, library):
    series = extra(library).Series
    assert group_topk(series([None, 1.0, 2.0]), series([0, 0, 1]), 1).indices.tolist() == [[1], [2]]


def test_tensors_and_their_gradients(torch):
    x = torch.tensor([1.0, 5.0, 3.0, 2.0], dtype=torch.bfloat16, requires_grad=True)
    values, indices = group_topk(x, torch.tensor([0, 0, 1, 0], dtype=torch.int32), 2)
    assert (values.tolist(), indices.tolist()) == ([[5, 2], [3, -np.inf]], [[1, 3], [2, -1]])
    values.backward(torch.ones_like(values))
    assert x.grad.tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"groups": [0, -2, -3]}, pypto.ParameterError, "groups[1]=-2"),
        ({"groups": [-5, -5, -5], "k": 0}, pypto.ParameterError, "groups[0]=-5"),
        ({"count": 1}, pypto.ParameterError, "groups[1]=1"),
        ({"groups": np.uint64([0, 2**64 - 1, 0]), "count": 2}, pypto.ParameterError, "551615"),
        ({"groups": np.uint64([0, 2**64 - 1, 0])}, pypto.ParameterError, "551615"),
        ({"groups": np.uint8([0, 255, 0]), "count": 2}, pypto.ParameterError, "=255"),
        ({"groups": [0, 10**9, 0]}, pypto.ParameterError, "factorize"),
        ({"groups": [0.0, 1.0, 0.0]}, TypeError, "factorize"),
        ({"groups": ["a", "b", "a"]}, TypeError, "factorize"),
        ({"groups": [0, 1]}, pypto.ParameterError, "[2]"),
        ({"values": np.zeros((3, 1))}, pypto.ParameterError, "[3, 1]"),
        ({"count": -1}, pypto.ParameterError, "count=-1"),
        ({"k": -1}, pypto.ParameterError, "k=-1"),
        ({"k": 2**62}, pypto.ParameterError, str(2**62)),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=re.escape(words)):
        group_topk(**{"values": np.zeros(3), "groups": [0, 1, 0], "k": 2, **arguments})
