"""A k beyond the valid length: the remaining slots get the worst value and the index -1."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import ALGO_DTYPES, bits

import pypto


def test_three_valid_of_six():
    window = pypto.view(np.float32([3, 9, 4, 99, 99, 99]), [6], [0], valid_shape=[3])
    assert window.topk(4).values.tolist() == [9, 4, 3, -np.inf]
    assert window.topk(4).indices.tolist() == [1, 2, 0, -1]
    assert window.topk(4, largest=False).values.tolist() == [3, 4, 9, np.inf]


@given(st.sampled_from(ALGO_DTYPES), st.booleans(), st.sampled_from([1, -1, 2]), st.data())
def test_topk_and_the_plan_agree_with_the_reference(algo_dtype, largest, step, data):
    algo, dtype = algo_dtype
    rows, length, k = (data.draw(st.integers(*ends)) for ends in [(0, 3), (0, 150), (1, 200)])
    x = np.random.default_rng(k).integers(0, 99, (3, 300)).astype(dtype)[:, ::step]
    window = pypto.view(x, [3, 200], [0, 0], valid_shape=[rows, length])
    expected = pypto.testing.reference_topk(window, k, largest=largest)
    pypto.set_vec_tile_shapes(2, 200 if algo else k)
    plan = pypto.explain(window, k, None, largest, algo)
    assert "On the host" in str(plan)
    for values, indices in (pypto.topk(window, k, None, largest, algo), plan.run()):
        assert values.valid_shape == indices.valid_shape == [rows, k]
        assert np.array_equal(bits(values.numpy()[:rows]), bits(expected.values))
        assert np.array_equal(indices.numpy()[:rows], expected.indices)
        assert not indices.numpy()[rows:].any()


@pytest.mark.parametrize(("largest", "worst"), [(True, -np.inf), (False, np.inf)])
def test_a_trace_fills_up_every_list(largest, worst):
    pypto.set_vec_tile_shapes(32)
    x = np.float32([worst, 5, 7, 7])
    trace = pypto.explain(pypto.view(x, [64], [0], valid_shape=[2]), 3, largest=largest).trace()
    *lists, values, indices = (output for [output] in trace)
    places = [pairs.view(np.int32)[1::2].tolist() for pairs in lists]
    assert places == [[1, 0] + [-1] * 30, [1, 0, -1], [-1] * 32, [-1] * 3, [1, 0, -1]]
    assert all((pairs[2::2] == worst).all() for pairs in lists)
    assert (values.tolist(), indices.tolist()) == ([5, worst, worst], [1, 0, -1])
