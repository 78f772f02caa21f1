"""Small calls of host.topk for torch's tracers, and their answers."""

import numpy as np
import pytest
from host_cases import expected

# Torch warns of what its own tracers do.
TRACERS_WARNINGS = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning",
    "ignore::FutureWarning",
    "ignore:The .grad attribute of a Tensor that is not a leaf",
    "ignore:At pre-dispatch tracing",
    "ignore:.*get_attr",
    "ignore:Skipping serialization of",
)

DEFAULTS = {"dim": -1, "largest": True, "sorted": True, "nan": "largest", "index_dtype": "int64"}
OPTIONS = {
    "defaults": {"k": 2},
    "others": {"k": 3, "dim": 0, "largest": False, "sorted": False, "index_dtype": "int32"},
}


def scores(torch, seed, shape=(4, 4)):
    """Return small numbers with many ties."""
    return torch.randint(5, shape, generator=torch.Generator().manual_seed(seed)).float()


def assert_right(result, x, lengths, **options):
    lengths = None if lengths is None else np.array(lengths.tolist())
    wanted = expected(np.array(x.tolist(), np.float32), **{**DEFAULTS, **options}, lengths=lengths)
    for got, want in zip(result, wanted, strict=True):
        assert (got.tolist(), str(got.dtype)) == (want.tolist(), f"torch.{want.dtype}")


def module_of(torch, function):
    class Wrapped(torch.nn.Module):
        def forward(self, x, lengths):
            return function(x, lengths)

    return Wrapped()
