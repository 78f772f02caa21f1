"""Settings that steer PyPTO's compiler. Kernels call them, and here they have no effect."""

from collections.abc import Sequence

from .._core import scalars


def set_cube_tile_shapes(
    m: Sequence[int], k: Sequence[int], n: Sequence[int], enable_split_k: bool = False
) -> None:
    """Accept the tiles of a matrix product, which is computed whole."""
    for name, tiles in (("m", m), ("k", k), ("n", n)):
        scalars.integers(name, tiles)


def _ignore_hint(*values: object, **named: object) -> None:
    """Accept any hint to PyPTO's compiler or verifier."""


def _ignore_options(**options: object) -> None:
    """Accept any options of PyPTO's compiler."""


set_pass_options = set_host_options = set_codegen_options = _ignore_options
set_verify_options = set_debug_options = set_operation_options = _ignore_options
set_semantic_label = set_matrix_size = set_verify_golden_data = set_operation_config = _ignore_hint
