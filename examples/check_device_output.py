"""Check another top-k in pytest: `pytest examples/check_device_output.py`.

Replace `device_topk` with the call of your kernel. It may break ties as it likes, so comparing
its indices with a reference's would fail for no good reason; `assert_topk` does not.
"""

import numpy as np
import pytest
from numpy.typing import NDArray

from pypto.testing import assert_topk

Scores = NDArray[np.float16]


def device_topk(x: Scores, k: int) -> tuple[Scores, NDArray[np.intp]]:
    """Play the device: a correct top-k in which the higher index wins a tie."""
    indices = np.argsort(x, kind="stable")[:, ::-1][:, :k]
    return np.take_along_axis(x, indices, -1), indices


@pytest.fixture
def scores() -> Scores:
    """Rows in half precision, which are full of ties."""
    return np.random.default_rng(0).random((16, 4096)).astype(np.float16)


@pytest.mark.parametrize("k", [1, 32, 4096])
def test_the_device_is_right(scores: Scores, k: int) -> None:
    assert_topk(scores, *device_topk(scores, k))


def test_the_device_orders_ties_in_its_own_way(scores: Scores) -> None:
    with pytest.raises(AssertionError, match="ties with the lower index"):
        assert_topk(scores, *device_topk(scores, 32), ties="stable")


def test_a_kernel_that_drops_the_tail_is_caught(scores: Scores) -> None:
    scores[5, -1] = 2
    with pytest.raises(AssertionError, match=r"missed .* at index 40\d\d"):
        assert_topk(scores, *device_topk(scores[:, :-32], 32))


if __name__ == "__main__":
    raise SystemExit(pytest.main([__file__, "-q", "-p", "no:cacheprovider"]))
