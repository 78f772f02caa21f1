"""The pytest plugin. It lies outside `pypto`, so that other projects' runs import no NumPy."""

from collections.abc import Iterator

import pytest


@pytest.fixture
def pypto_settings() -> Iterator[None]:
    """Restore PyPTO's tile, target and strictness after the test.

    For every test, put `usefixtures = pypto_settings` in pytest's configuration.
    """
    import pypto

    platform = pypto.platform
    tile, npuarch, strict = pypto.get_vec_tile_shapes(), platform.npuarch, platform.strict
    yield
    pypto.set_vec_tile_shapes(*tile)
    platform.npuarch, platform.strict = npuarch, strict
