import contextlib
import itertools
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import pypto
from pypto.testing import assert_topk, reference_topk

NAN, INF = float("nan"), float("inf")
X = np.array([[9, 8, 7, 6, 5], [1, 7, 3, 7, 5]], np.float32)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, ml_dtypes.bfloat16])
@pytest.mark.parametrize(
    ("largest", "nan", "order"),
    [
        (True, "first", [1, 5, 3, 0, 2, 4]),
        (True, "largest", [1, 5, 3, 0, 2, 4]),
        (True, "last", [3, 0, 2, 4, 1, 5]),
        (False, "first", [1, 5, 4, 0, 2, 3]),
        (False, "largest", [4, 0, 2, 3, 1, 5]),
        (False, "last", [4, 0, 2, 3, 1, 5]),
    ],
)
def test_the_reference_orders_nans_zeros_and_infinities(dtype, largest, nan, order):
    x = np.array([-0.0, NAN, 0.0, INF, -INF, -NAN], dtype)
    values, indices = reference_topk(x, 6, largest=largest, nan=nan)
    assert indices.tolist() == order
    assert values.tobytes() == x[order].tobytes()


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint64])
def test_the_reference_is_exact_at_the_ends_of_the_integers(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    x = np.array([high - 1, low, high, low + 1, high], dtype)
    assert reference_topk(x, 5).indices.tolist() == [2, 4, 0, 3, 1]
    assert reference_topk(x, 5, largest=False).indices.tolist() == [1, 3, 0, 2, 4]


def test_an_empty_result_passes_only_with_k():
    empty = reference_topk(X, 0)
    assert_topk(X, *empty, k=0)
    with pytest.raises(AssertionError, match=r"empty.*k=0"):
        assert_topk(X, *empty)


def test_the_reference_takes_any_axis_and_empty_results():
    assert reference_topk(X, 1, 0).indices.tolist() == [[0, 0, 0, 1, 0]]
    for x, k, shape in [(X, 0, (2, 0)), (X[:0], 2, (0, 2)), (X[:, :0], 0, (2, 0)), (2.5, 1, ())]:
        result = reference_topk(x, k)
        assert result.values.shape == result.indices.shape == shape
        assert_topk(x, *result, ties="stable", k=k)


def test_neither_function_loads_the_engine():
    code = (
        "import pypto; t = pypto.testing; t.assert_topk([1, 3], *t.reference_topk([1, 3], 1));"
        "print(pypto._core.native.engine is pypto._core.native.go)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"


@pytest.mark.parametrize(
    ("values", "indices", "message"),
    [
        ([7, 7, 5], [1, 1, 4], "position 1: index 1 is repeated from position 0"),
        ([7, 7, 5], [1, 3, 2], "position 2: the value 5.0 does not match index 2, which holds 3.0"),
        ([7, 7, 3], [1, 3, 2], "position 2: missed 5.0 at index 4, which beats 3.0 at index 2"),
        ([7, 5, 3], [3, 4, 2], "position 1: missed 7.0 at index 1"),
        ([7, 5, 7], [1, 4, 3], "position 1: wrong order: 5.0 comes before the better 7.0 at .* 2"),
        ([7, 7, 5], [1, 3, 5], "position 2: index 5 is out of range for an axis of 5"),
        ([7, 7, 5], [1, 3, -1], "position 2: index -1 is out of range"),
        ([NAN, 7, 5], [1, 3, 4], "position 0: the value nan does not match"),
    ],
)
@pytest.mark.parametrize("ties", ["any", "stable"])
def test_each_kind_of_wrong_answer_is_named(values, indices, message, ties):
    if ties == "stable" and indices[0] == 3:
        message = "position 0: index 3 ties with the lower index 1"
    values, indices = np.float32([[9, 8, 7], values]), np.array([[0, 1, 2], indices])
    with pytest.raises(AssertionError, match=rf"row x\[1, :\], {message}.*1 of 2 rows"):
        assert_topk(X, values, indices, ties=ties)
    with pytest.raises(AssertionError, match=rf"row x\[:, 1\], {message}"):
        assert_topk(X.T, values.T, indices.T, 0, ties=ties)


@pytest.mark.parametrize(
    ("values", "indices", "message"),
    [
        (X[:, :2], np.zeros((2, 3), int), r"\[2, 2\], but indices \[2, 3\]"),
        (X[:1, :2], np.zeros((1, 2), int), "only on axis 1"),
        (np.zeros((2, 6), np.float32), np.zeros((2, 6), int), "longer on axis 1"),
        (X.astype(np.float64), np.zeros((2, 5), int), "dtype float64, but x has float32"),
        (X, X, "no integer type"),
    ],
)
def test_a_wrong_shape_or_dtype_is_a_wrong_answer(values, indices, message):
    with pytest.raises(AssertionError, match=message):
        assert_topk(X, values, indices)


def test_exactly_the_valid_answers_pass():
    x, passed = np.array([2, 1, 2, 1, 0]), {"any": [], "stable": []}
    for indices in map(list, np.ndindex(5, 5, 5)):
        for ties, answers in passed.items():
            try:
                assert_topk(x, x[indices], indices, ties=ties)
            except AssertionError:
                continue
            answers.append(indices)
    assert passed == {"any": [[0, 2, 1], [0, 2, 3], [2, 0, 1], [2, 0, 3]], "stable": [[0, 2, 1]]}


def test_only_stable_ties_demand_exact_bits():
    x = np.float32([-0.0, -NAN])
    assert_topk(x, np.float32([NAN, 0.0]), [1, 0])
    with pytest.raises(AssertionError, match=r"bits 0x7fc00000 .* holds 0xffc00000"):
        assert_topk(x, np.float32([NAN, 0.0]), [1, 0], ties="stable")


def test_lists_take_the_dtype_of_the_input_unless_that_changes_an_integer():
    assert_topk(np.float32([0.1, 0.3]), [0.3], [1], ties="stable")
    assert_topk(np.uint8([1, 0]), [1], [0])
    with pytest.raises(AssertionError):
        assert_topk(np.uint8([1, 0]), [257], [0])


def test_only_the_valid_part_of_a_tensor_counts():
    window = pypto.view(X, [4, 8], [0, 0], valid_shape=[2, 3])
    assert_topk(window, *pypto.topk(window, 2), ties="stable")
    assert reference_topk(window, 2).indices.tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_torch_passes_with_its_own_ties_and_nans(torch, dtype):
    x = torch.tensor(np.random.default_rng(0).choice([0, 1, 2, NAN], (8, 99)))
    x = x.to(getattr(torch, dtype))
    assert_topk(x, *torch.topk(x, 40, largest=False), largest=False, nan="largest")
    with pytest.raises(AssertionError, match="missed nan"):
        assert_topk(x, *torch.topk(x, 40, largest=False), largest=False)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: reference_topk(X, 6), pypto.ParameterError, "k=6 .* 0 to 5"),
        (lambda: reference_topk(X, 1, 2), pypto.ParameterError, "dim=2 .* -2 to 1"),
        (lambda: reference_topk(X, 1.0), TypeError, "k must be an int"),
        (lambda: reference_topk(X, 1, nan="omit"), pypto.ParameterError, "nan='omit'"),
        (lambda: reference_topk(X * 1j, 1), pypto.DTypeError, "complex64"),
        (lambda: assert_topk(X, X, X, ties="all"), pypto.ParameterError, "ties='all'"),
    ],
)
def test_bad_arguments_are_not_assertion_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_k_demands_a_length():
    assert_topk(X, *reference_topk(X, 2), k=np.int64(2))
    for length in (0, 1, 3):
        with pytest.raises(AssertionError, match=f"has {length} elements on axis 1, but k=2"):
            assert_topk(X, *reference_topk(X, length), k=2)


def test_unsorted_accepts_exactly_the_orders_of_the_valid_answers():
    x, passed = np.array([2, 1, 2, 1, 0]), {"any": [], "stable": []}
    for indices, ties in itertools.product(map(list, np.ndindex(5, 5, 5)), passed):
        with contextlib.suppress(AssertionError):
            assert_topk(x, x[indices], indices, ties=ties, sorted=False)
            passed[ties].append(sorted(indices))
    assert sorted(passed["any"]) == [[0, 1, 2]] * 6 + [[0, 2, 3]] * 6
    assert passed["stable"] == [[0, 1, 2]] * 6
    with pytest.raises(AssertionError, match="position 0: missed 1 at index 1"):
        assert_topk(x, [0, 2, 2], [4, 0, 2], sorted=False)


@pytest.mark.parametrize("ties", ["any", "stable"])
@pytest.mark.parametrize("in_order", [True, False])
def test_a_tolerance_forgives_a_device_its_last_bits_and_no_more(ties, in_order):
    rng = np.random.default_rng(0)
    x = 1 + rng.permutation(4000).reshape(4, -1) * 1e-5
    device = (x + rng.uniform(-9e-5, 9e-5, x.shape)).astype(np.float32)
    result = pypto.host.topk(device, 50, sorted=in_order)
    for margin in ("rtol", "atol"):
        assert_topk(x, *result, ties=ties, sorted=in_order, **{margin: 1e-4})
        with pytest.raises(AssertionError):
            assert_topk(x, *result, ties=ties, sorted=in_order, **{margin: 1e-5})
    with pytest.raises(AssertionError, match=r"missed 3\.0"):
        assert_topk([1.0, 3.0], [1.0], [0], ties=ties, sorted=in_order, atol=1)


def test_a_tolerance_is_exact_for_wide_integers_and_spares_no_infinity():
    x = np.array([2**62, 2**62 + 1, 2**62 + 3])
    assert_topk(x, x[[1]], [1], atol=2)
    for wrong, index in [(x, 0), (np.array([1e308, INF]), 0), (np.array([1, NAN]), 0)]:
        with pytest.raises(AssertionError, match="missed"):
            assert_topk(wrong, wrong[[index]], [index], atol=2)
    for margin in (-1, NAN, INF):
        with pytest.raises(pypto.ParameterError, match=f"rtol={margin}"):
            assert_topk(x, x[[2]], [2], rtol=margin)


def test_slots_past_the_valid_length_must_be_filled_up():
    window = pypto.view(np.float32([3, 9, 4, 7, 7, 7]), [6], [0], valid_shape=[3])
    values, indices = reference_topk(window, 4)
    assert (values.tolist(), indices.tolist()) == ([9, 4, 3, -INF], [1, 2, 0, -1])
    assert_topk(window, values, indices, ties="stable", k=4)
    for value, index in [(7, 3), (0, -1), (-INF, 0)]:
        with pytest.raises(AssertionError, match="position 3: past the valid length 3"):
            assert_topk(window, [9, 4, 3, value], [1, 2, 0, index])


@pytest.mark.parametrize(("largest", "order"), [(True, [0, 1, 3, 2]), (False, [2, 0, 1, 3])])
def test_true_values_tie_whatever_their_bytes(largest, order):
    x = np.uint8([2, 1, 0, 255]).view(bool)
    assert reference_topk(x, 4, largest=largest).indices.tolist() == order
    assert_topk(x, *pypto.host.topk(x, 4, largest=largest), largest=largest)
