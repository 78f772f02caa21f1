"""The valid-shape rule against NumPy's masked arrays, with zeros and with poison."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, mutually_broadcastable_shapes

import pypto

SHAPES = array_shapes(max_dims=4, max_side=4)


def draw_operand(data, shape, dtype=np.float32):
    """Return a view that is partly valid and may overhang, and the same as a masked array."""
    held = [data.draw(st.just(size) | st.integers(0, size)) for size in shape]
    valid = [data.draw(st.just(size) | st.integers(0, size)) for size in held]
    random = np.random.default_rng(data.draw(st.integers(0, 99)))
    memory = np.asarray(random.integers(-3, 4, held)).astype(dtype)
    masked, corner = np.ma.array(np.ones(shape, dtype), mask=True), tuple(map(slice, valid))
    masked[corner] = memory[corner]
    return pypto.view(memory, shape, [0] * len(shape), valid_shape=valid), masked


def assert_matches(result, masked, poison):
    is_valid = np.zeros(result.shape, bool)
    is_valid[tuple(map(slice, result.valid_shape))] = True
    np.testing.assert_array_equal(is_valid, ~np.ma.getmaskarray(masked))
    expected = np.where(is_valid, np.ma.getdata(masked), np.nan if poison else 0)
    np.testing.assert_allclose(result.numpy(), expected, rtol=1e-6)


@given(st.data(), mutually_broadcastable_shapes(num_shapes=3, max_dims=4), st.booleans())
def test_broadcasting(data, shapes, poison):
    first, second, third = shapes.input_shapes
    (x, a), (y, b) = draw_operand(data, first), draw_operand(data, second)
    flags, c = draw_operand(data, third, bool)
    with pypto.options(poison=poison):
        assert_matches(x - y, np.ma.subtract(a, b), poison)
        assert_matches(2 * x + 1, np.ma.add(np.ma.multiply(2, a), 1), poison)
        hidden = np.ma.getmaskarray(a) | np.ma.getmaskarray(b) | np.ma.getmaskarray(c)
        chosen = np.ma.array(np.where(c.data, a.data, b.data), mask=hidden)
        assert_matches(pypto.where(flags, x, y), chosen, poison)


@given(st.data(), SHAPES, st.booleans(), st.booleans())
def test_reductions_and_softmax(data, shape, keepdim, poison):
    x, a = draw_operand(data, shape)
    dim = data.draw(st.integers(-len(shape), len(shape) - 1))
    with pypto.options(poison=poison):
        for ours, theirs in [(pypto.amax, a.max), (pypto.amin, a.min), (pypto.sum, a.sum)]:
            expected = theirs(dim, keepdims=keepdim or len(shape) == 1)
            assert_matches(ours(x, dim, keepdim), expected, poison)
        powers = np.ma.exp(a.astype(float))
        assert_matches(pypto.softmax(x, dim), powers / powers.sum(dim, keepdims=True), poison)


@given(st.data(), SHAPES, st.booleans())
def test_what_keeps_the_valid_shape_and_what_drops_it(data, shape, poison):
    x, a = draw_operand(data, shape)
    with pypto.options(poison=poison):
        for same in (pypto.clone(x), pypto.cast(x, pypto.DT_FP16)):
            assert_matches(same, a, poison)
        assert_matches(pypto.abs(x), abs(a), poison)
        stretched = pypto.expand_clone(pypto.unsqueeze(x, -1), [*shape, 2])
        assert_matches(stretched, np.ma.stack([a, a], -1), poison)
        assert_matches(pypto.reshape(x, [-1]), a.filled(np.nan if poison else 0).ravel(), poison)


@given(st.data(), SHAPES)
def test_assemble_writes_exactly_the_valid_elements_that_fit(data, shape):
    x, a = draw_operand(data, shape)
    offsets = [data.draw(st.integers(0, 5)) for _ in shape]
    dst, expected = np.full([5] * len(shape), 9, np.float32), np.full([9] * len(shape), 9.0)
    pypto.assemble(x, offsets, pypto.from_numpy(dst))
    expected[tuple(slice(o, o + n) for o, n in zip(offsets, shape, strict=True))] = a.filled(9)
    np.testing.assert_array_equal(dst, expected[(slice(5),) * len(shape)])
