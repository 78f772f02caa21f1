"""The target, the tile, scopes and the thread count."""

import pickle

import pytest

import pypto


def test_npuarch_is_normalised():
    for name in ("dav_2201", "2201", "DAV_2201"):
        pypto.platform.npuarch = name
        assert pypto.platform.npuarch == "DAV_2201"
    with pytest.raises(pypto.ArchError, match=r"910B.*DAV_3510, DAV_2201, DAV_2002, DAV_1001"):
        pypto.platform.npuarch = "910B"
    assert pypto.platform.npuarch == "DAV_2201"


def test_tiles():
    pypto.set_vec_tile_shapes(4, 16, 32)
    for bad in [(0,), (1, -1), (1, 1, 1, 1, 1)]:
        with pytest.raises(pypto.TileShapeError):
            pypto.set_vec_tile_shapes(*bad)
    for bad in [(1.0,), (True,), ([1, 32],)]:
        with pytest.raises(TypeError):
            pypto.set_vec_tile_shapes(*bad)
    assert pypto.get_vec_tile_shapes() == [4, 16, 32]
    pypto.set_vec_tile_shapes()
    assert pypto.get_vec_tile_shapes() == []


def test_a_tile_shape_is_a_value():
    tile = pypto.TileShape(1, 32)
    assert pickle.loads(pickle.dumps(tile)) == tile and repr(tile) == "TileShape(1, 32)"
    pypto.set_vec_tile_shapes(tile)
    assert pypto.get_vec_tile_shapes() == [1, 32]


def state():
    return pypto.get_vec_tile_shapes(), pypto.platform.npuarch, pypto.platform.strict


def test_scopes_nest_and_hold_their_setters():
    pypto.set_vec_tile_shapes(8)
    with pypto.options(npuarch="2201"):
        pypto.platform.strict = False
        with pytest.raises(KeyError), pypto.options(vec_tile_shapes=()):
            assert state() == ([], "DAV_2201", False)
            pypto.platform.npuarch = "1001"
            raise KeyError
        assert state() == ([8], "DAV_2201", False)
    assert state() == ([8], "DAV_3510", True)


def test_options_decorates():
    scoped = pypto.options((1, 32), strict=False)(state)
    assert scoped() == scoped() == ([1, 32], "DAV_3510", False)
    assert state() == ([], "DAV_3510", True) and scoped.__name__ == "state"


def test_threads_and_show_config(capsys):
    pypto.set_num_threads(3)
    with pytest.raises(pypto.ParameterError, match="0 is not"):
        pypto.set_num_threads(0)
    pypto.show_config()
    text = capsys.readouterr().out
    assert pypto.__version__ in text and "threads: 3" in text and "DAV_3510" in text
