"""A NumPy whose array struct has another layout is an ImportError, and no crash."""

import pytest
from processes import run


@pytest.mark.parametrize("shift", [-16, -8, 8, 16])
def test_another_layout_is_refused(shift):
    run(f"""
        from pypto._core import native
        class Shifted:
            __basicsize__ = object.__basicsize__ + {shift}
        native.object = Shifted  # Go then looks for each field in the wrong place.
        for _ in range(2):
            with raises(ImportError, f"cannot read the arrays of NumPy {{np.__version__}}"):
                check()
    """)
