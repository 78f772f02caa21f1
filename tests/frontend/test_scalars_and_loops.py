"""SymbolicScalar, `loop` and `loop_unroll`."""

import math
import operator
import pickle
from itertools import product

import numpy as np
import pytest
from kernel_tools import counting

import pypto
from pypto import SymbolicScalar as S


def truncated(a, b):
    return math.trunc(a / b)


@pytest.mark.parametrize(
    ("apply", "expected"),
    [
        *((apply, apply) for apply in (operator.add, operator.sub, operator.mul)),
        (operator.floordiv, truncated),
        (operator.truediv, truncated),
        (operator.mod, math.fmod),
    ],
)
def test_arithmetic_is_cs_with_the_int_on_either_side(apply, expected):
    for a, b in product((-7, -6, 0, 7), (-2, 2, 9)):
        for pair in [(S(a), b), (a, S(b)), (S(a), S(b)), (S(a), np.int8(b)), (np.int64(a), S(b))]:
            result = apply(*pair)
            assert type(result) is S and result == expected(a, b)
    for result in (apply(S(7), 2.0), apply(7.0, S(2))):
        assert type(result) is float and result == apply(7.0, 2.0)


@pytest.mark.parametrize("name", ["lt", "le", "gt", "ge", "eq", "ne", "and_", "or_"])
def test_comparisons_and_logic_give_a_scalar_whose_inverse_is_logical(name):
    apply = getattr(operator, name)
    for a, b in product((-1, 0, 1, 2), repeat=2):
        expected = apply(bool(a), bool(b)) if name.endswith("_") else apply(a, b)
        for pair in [(S(a), b), (a, S(b)), (S(a), S(b)), (S(a), np.int8(b)), (np.int8(a), S(b))]:
            result = apply(*pair)
            assert (type(result), int(result), int(~result)) == (S, expected, not expected)


def test_logic_in_a_loop():
    assert [i for i in pypto.loop(3) if ~(i == 1)] == [0, 2]
    assert [i for i in pypto.loop(4) if ~((i < 0.5) | (i > 1) & i)] == [1]
    assert [i for i in pypto.loop(3) if ~((i > 0) ^ (i > 1)) & np.True_] == [0, 2]
    assert S(1) != "1" and (np.arange(2) == S(1)).tolist() == [False, True]


def test_a_comparison_serves_as_a_flag():
    x, yes = counting(1, 32), S(1) == 1
    assert pypto.sum(x, 1, yes).shape == [1, 1] and x.topk(1, -1, ~yes).values.tolist() == [[0]]
    assert x.argsort(-1, yes)[0, 0] == 31
    with pytest.raises(TypeError, match="keepdim"):
        pypto.sum(x, 1, S(2))


def test_cond_and_ceildiv():
    assert [pypto.cond(value) for value in (0, -2, S(1) > 1, True)] == [False, True, False, True]
    for a, b in product((-7, 0, 6, 7), (2, -2)):
        assert pypto.ceildiv(a, b) == pypto.ceildiv(S(a), b) == math.ceil(a / b)
    assert type(pypto.ceildiv(7, S(2))) is S and type(pypto.ceildiv(7, 2)) is int
    for call, bad in product((pypto.cond, lambda a: pypto.ceildiv(a, 2)), (1.0, counting(1))):
        with pytest.raises(TypeError):
            call(bad)


def test_the_ends_of_a_loop():
    def ends(indices):
        return [(i, pypto.is_loop_begin(i), pypto.is_loop_end(i)) for i in indices]

    assert ends(pypto.loop(0, 5, 2)) == [(0, 1, 0), (2, 0, 0), (4, 0, 1)]
    assert ends(pypto.loop(3, 1, -1)) == [(3, 1, 0), (2, 0, 1)]
    assert ends(i for i, _ in pypto.loop_unroll(6, unroll_list=[4, 2])) == [(0, 1, 0), (4, 0, 1)]
    assert ends(i for i in pypto.loop(1) for _ in pypto.loop(2)) == [(0, 1, 1)] * 2
    (index,) = pypto.loop(1)
    assert not ~pypto.is_loop_end(index)
    for bad in (0, S(index), index + 0):
        with pytest.raises(pypto.ParameterError, match="no loop yielded"):
            pypto.is_loop_begin(bad)


def test_an_element_is_accepted_wherever_a_scalar_is():
    half, two = pypto.Element(pypto.DT_FP32, 0.5), pypto.Element(pypto.DT_INT32, 2)
    assert (half.dtype, half.value, two.value) == (pypto.DT_FP32, 0.5, 2)
    x = counting(3)
    assert (two * x - half).tolist() == [-0.5, 1.5, 3.5]
    assert pypto.where(x.gt(half), two, x.clip(half, two)).tolist() == [0.5, 2, 2]
    assert pypto.full([two], half, pypto.DT_FP16).tolist() == [0.5, 0.5]
    assert pypto.arange(half, two).tolist() == [0.5, 1.5] and pypto.min(two, 3) == 2
    x[1:] = half
    assert x.tolist() == [0, 0.5, 0.5]
    for bad in (lambda: pypto.arange(2) + half, lambda: pypto.Element(pypto.DT_INT32, 0.5)):
        with pytest.raises(pypto.DTypeError, match=r"0\.5"):
            bad()


@pypto.jit
def test_an_element_counts_as_its_value_among_scalars_and_in_keys():
    half, two = pypto.Element(pypto.DT_FP32, 0.5), pypto.Element(pypto.DT_INT32, 2)
    assert S(2) == two and two == 2 and two != 3 and half < S(1) and float(half) == 0.5
    assert (S(-3) / two, two - S(3), S(3) * half) == (-1, -1, 1.5) and type(two * S(3)) is S
    assert not pypto.Element(pypto.DT_INT32, 0) and {2: "found"}[two] == "found"
    x = counting(3)
    assert x[two] == 2 and (two != x).tolist() == [True, True, False]
    with pytest.raises(TypeError):
        x[half]


def test_a_scalar_is_an_int():
    assert pypto.symbolic_scalar is S and type(-S(2)) is S and -S(2) == -2
    assert [S(True), S(np.int64(3)), S(np.True_)] == [1, 3, 1]
    assert {2: 3}[S(2)] == 3 and "abcd"[S(1) : S(3)] == "bc" and [*range(S(2))] == [0, 1]
    assert divmod(S(-7), 2) == divmod(-7, S(2)) == (-3, -1) and S(2**62 + 1) / 1 == 2**62 + 1
    assert type(pickle.loads(pickle.dumps(S(3)))) is S
    assert counting(4).topk(S(2), S(0)).values.tolist() == [3, 2]
    for bad in (1.0, "1", None):
        with pytest.raises(TypeError):
            S(bad)
    with pytest.raises(ZeroDivisionError):
        S(1) / 0


def test_min_and_max_take_only_ints():
    results = S(5).min(3), S(5).max(np.int32(3)), pypto.min(2, 9), pypto.max(2, S(9))
    assert results == (3, 5, 2, 9) and {*map(type, results)} == {S}
    for call, bad in product((pypto.min, pypto.max, S.min), (counting(2), 1.5, True)):
        with pytest.raises(TypeError, match="amax"):
            call(S(1), bad)


@pytest.mark.parametrize(
    "bounds", [(3,), (0,), (2, 5), (9, 0, -4), (5, 2), (True,), (False,), (S(1), np.int8(3))]
)
def test_loop_counts_as_range_does(bounds):
    indices = list(pypto.loop(*bounds, name="L", idx_name="i", unroll_list=[4]))
    assert indices == list(range(*bounds)) and all(type(index) is S for index in indices)


@pytest.mark.parametrize("loop", [pypto.loop, pypto.loop_unroll])
def test_bad_bounds_are_refused_at_once(loop):
    assert len(list(loop(np.float32(1) > 0))) == 1
    for bounds in [(), (1.0,), (1, 2, 3, 4), (counting(1),)]:
        with pytest.raises(TypeError):
            loop(*bounds)
    for keyword in ("start", "stop", "step"):
        with pytest.raises(TypeError, match=keyword):
            loop(4, **{keyword: 1})
    with pytest.raises(pypto.ParameterError, match="step 0"):
        loop(0, 4, 0)


@pytest.mark.parametrize(
    ("bounds", "factors", "expected"),
    [
        ((0, 11), {4, 2}, [(0, 4), (4, 4), (8, 2), (10, 1)]),
        ((1, 14, 3), [2, 2, 8], [(1, 2), (7, 2), (13, 1)]),
        ((9, 0, -2), iter([S(3)]), [(9, 3), (3, 1), (1, 1)]),
        ((2,), (), [(0, 1), (1, 1)]),
        ((0,), [2], []),
    ],
)
def test_loop_unroll_takes_the_largest_factor_that_fits(bounds, factors, expected):
    steps = list(pypto.loop_unroll(*bounds, unroll_list=factors, name="L"))
    assert steps == expected and all((type(i), type(factor)) == (S, int) for i, factor in steps)


def test_bad_factors():
    with pytest.raises(pypto.ParameterError, match="holds 0"):
        pypto.loop_unroll(4, unroll_list=[2, 0])
    for bad in (4, [2.0]):
        with pytest.raises(TypeError):
            pypto.loop_unroll(4, unroll_list=bad)


@pytest.mark.parametrize("loop", [pypto.loop, pypto.loop_unroll])
@pytest.mark.parametrize("tile", [[], [1, 8]])
def test_each_iteration_starts_with_the_loops_tile_and_break_keeps_its_own(loop, tile):
    pypto.set_vec_tile_shapes(*tile)
    for _ in loop(2):
        assert pypto.get_vec_tile_shapes() == tile
        pypto.set_vec_tile_shapes(3)
    assert pypto.get_vec_tile_shapes() == tile
    abandoned = loop(2)
    for _ in abandoned:
        pypto.set_vec_tile_shapes(5)
        break
    del abandoned
    assert pypto.get_vec_tile_shapes() == [5]
