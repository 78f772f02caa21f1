"""Other libraries' containers give the right answer, or a refusal whose remedy is followed here."""

import re
from collections import deque
from decimal import Decimal
from functools import partial

import numpy as np
import pytest

import pypto
from pypto.host import topk

BIG = 2**60
NEIGHBOURS = [BIG, BIG + 1]
ROWS = [[3, 9, 4], [8, 1, 7]]
COLUMNS = {"a": [3, 8], "b": [9, 1], "c": [4, 7]}


@pytest.mark.parametrize(
    ("library", "make"),
    [
        ("pandas", lambda pd: pd.DataFrame(ROWS)),
        ("pandas", lambda pd: pd.DataFrame(ROWS, dtype="Int64")),
        ("pandas", lambda pd: pd.DataFrame(ROWS).astype({0: "Float32", 1: "Sparse[int]"})),
        ("pandas", lambda pd: pd.Series(ROWS)),
        ("polars", lambda pl: pl.DataFrame(COLUMNS)),
        ("polars", lambda pl: pl.Series(ROWS)),
        ("pyarrow", lambda pa: pa.table(COLUMNS)),
        ("pyarrow", lambda pa: pa.array(ROWS, pa.list_(pa.float32(), 3))),
        ("xarray", lambda xr: xr.DataArray(ROWS)),
    ],
)
def test_a_table_or_a_column_of_rows_is_a_matrix(extra, library, make):
    values, indices = topk(make(extra(library)), 1)
    assert (values.tolist(), indices.tolist()) == ([[9], [8]], [[1], [0]])


COLUMN_MAKERS = [
    ("pandas", lambda pd, data: pd.Series(data, dtype="UInt64"), lambda x: x.fillna(0)),
    ("pandas", lambda pd, data: pd.array(data, dtype="Int64"), lambda x: x.dropna()),
    (
        "pandas",
        lambda pd, data: pd.Series(data, dtype="Int64").astype("category"),
        lambda x: x.dropna(),
    ),
    ("polars", lambda pl, data: pl.Series(data), lambda x: x.fill_null(0)),
    ("pyarrow", lambda pa, data: pa.array(data), lambda x: x.drop_null()),
    ("pyarrow", lambda pa, data: pa.chunked_array([data[:1], data[1:]]), lambda x: x.fill_null(0)),
]


@pytest.mark.parametrize(("library", "make", "mend"), COLUMN_MAKERS)
def test_a_missing_value_is_nan_unless_that_rounds_integers(extra, library, make, mend):
    module = extra(library)
    assert topk(make(module, [3, None, 9]), 3).indices.tolist() == [2, 0, 1]
    column = make(module, [*NEIGHBOURS, None])
    with pytest.raises(pypto.DTypeError, match="fill or drop"):
        topk(column, 1, nan="last")
    assert topk(mend(column), 1).values.tolist() == [BIG + 1]


@pytest.mark.parametrize(
    ("library", "make", "cast"),
    [
        ("pandas", lambda pd, data: pd.DataFrame(data), lambda x: x.astype("int64")),
        ("polars", lambda pl, data: pl.DataFrame(data), lambda x: x.cast(int)),
        (
            "pyarrow",
            lambda pa, data: pa.table(data),
            lambda x: x.set_column(1, "b", x["b"].cast("int64")),
        ),
        ("numpy", lambda np, data: [*zip(*data.values(), strict=True)], np.int64),
    ],
)
def test_columns_of_mixed_types_must_not_round_integers(extra, library, make, cast):
    module = extra(library)
    table = make(module, {"a": NEIGHBOURS, "b": [2.0, 1.0]})
    with pytest.raises(pypto.DTypeError, match="cast the rest to one type"):
        topk(table, 1, 0)
    assert topk(cast(table), 1, 0).indices.tolist() == [[1, 0]]
    floats = make(module, {"points": [1e18, 2e18], "b": [2.0, 1.0]})
    assert topk(floats, 1, 0).indices.tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("library", "make"),
    [
        ("pandas", lambda pd: pd.Series([*NEIGHBOURS, np.nan], dtype=object)),
        ("pandas", lambda pd: pd.Series([[*NEIGHBOURS, 0.5]])),
        ("polars", lambda pl: pl.DataFrame({"a": [*map(Decimal, NEIGHBOURS)], "b": [2.0, 1.0]})),
        ("numpy", lambda _: deque([*NEIGHBOURS, 0.5])),
        ("numpy", lambda _: range(2**63 - 1, 2**63 + 2)),
    ],
)
def test_integers_are_not_rounded_where_no_dtype_announces_them(extra, library, make):
    with pytest.raises(pypto.DTypeError, match="rounds those past"):
        topk(make(extra(library)), 1)


@pytest.mark.parametrize(
    ("library", "make"),
    [
        ("pandas", lambda pd, data: pd.Series(data)),
        ("pandas", lambda pd, data: pd.Index(data)),
        ("pandas", lambda pd, data: type("Mine", (pd.Series,), {})(data)),
        ("polars", lambda pl, data: pl.Series(data)),
        ("pyarrow", lambda pa, data: pa.array(data)),
        ("xarray", lambda xr, data: xr.DataArray(np.array(data, float))),
    ],
)
def test_a_missing_value_comes_last_unless_asked(extra, library, make):
    column = make(extra(library), [1, None, 3])
    assert topk(column, 3).indices.tolist() == [2, 0, 1]
    assert topk(column, 3, largest=False).indices.tolist() == [0, 2, 1]
    assert pypto.host.segment_topk(column, [0, 3], 1).values.tolist() == [[3]]
    assert pypto.host.group_topk(column, [0, 0, 0], 1).values.tolist() == [[3]]
    assert pypto.host.kthvalue(column, 1, largest=True).values == 3
    assert pypto.host.topk_mask(column, 1).tolist() == [False, False, True]
    rows, running = [[5, 4, 0], column], pypto.host.RunningTopK(1)
    running.update(rows)
    assert topk(rows, 1).values.tolist() == running.result().values.tolist() == [[5], [3]]
    assert topk(column, 1, nan="largest").indices.tolist() == [1]
    assert topk(np.asarray(column), 1).indices.tolist() == [1]


@pytest.mark.parametrize("numbers", [[4, None, np.nan, 7], [4, None, None, 7]])
def test_the_nulls_of_a_dictionary_column_never_become_numbers(extra, numbers):
    pa = extra("pyarrow")
    column = pa.chunked_array([pa.array(numbers).dictionary_encode()])
    for x in column, pa.table({"a": column}), column.chunk(0):
        values, indices = topk(x, 3, 0)
        np.testing.assert_equal((values.ravel(), indices.ravel()), ([7, 4, np.nan], [3, 0, 1]))
    with pytest.raises(pypto.DTypeError, match="fill or drop"):
        topk([column, column], 1)


GAPS = [[3, None], None, [1, 7]]


@pytest.mark.parametrize(
    ("library", "make"),
    [
        ("polars", lambda pl: pl.Series(GAPS, dtype=pl.Array(pl.Int32, 2))),
        ("polars", lambda pl: pl.Series(GAPS)),
        ("pyarrow", lambda pa: pa.array(GAPS, pa.list_(pa.float32(), 2))),
        ("pyarrow", lambda pa: pa.chunked_array([GAPS], pa.list_(pa.int8()))),
        ("pandas", lambda pd: pd.Series(GAPS)),
        ("pandas", lambda pd: pd.DataFrame([row or [None] * 2 for row in GAPS], dtype="Int64")),
    ],
)
def test_a_missing_cell_or_row_is_nan(extra, library, make):
    values, indices = topk(make(extra(library)), 2)
    np.testing.assert_equal(values, [[3, np.nan], [np.nan, np.nan], [7, 1]])
    assert indices.tolist() == [[0, 1], [0, 1], [1, 0]]


def test_rows_that_are_all_missing_keep_their_width(extra):
    pa = extra("pyarrow")
    assert topk(pa.array([None] * 2, pa.list_(pa.float32(), 3)), 3).values.shape == (2, 3)


def test_a_missing_cell_does_not_round_its_neighbours(extra):
    table = extra("pandas").DataFrame([[*NEIGHBOURS, None]], dtype="Int64")
    with pytest.raises(pypto.DTypeError, match="rounds those past"):
        topk(table, 1)


def test_a_container_backed_by_dask_is_not_loaded_unasked(extra):
    data = extra("dask.array").from_array(np.array([1, np.nan, 3]), 2)
    x = extra("xarray").DataArray(data)
    for call in partial(topk, k=1), pypto.host.sample:
        with pytest.raises(pypto.DTypeError, match=r'\.compute\(\) .*\.data with nan="last"'):
            call(x)
    assert topk(x.data, 1, nan="last").values.compute() == topk(x.compute(), 1).values == 3


def test_what_numpy_reads_as_objects_is_named(extra):
    assert topk(extra("pandas").Series([False, None, True], dtype="boolean"), 1).indices == [2]
    with pytest.raises(pypto.DTypeError, match=r"holds NoneType .* fill or drop .* np.asarray"):
        topk([1, None], 1)
    with pytest.raises(pypto.DTypeError, match=r"set .* in an array or a list"):
        topk({1, 2}, 1)


def test_ragged_lists_are_sent_to_segment_topk(extra):
    column = extra("pyarrow").array([[3, 9], [8]])
    with pytest.raises(pypto.ParameterError, match="segment_topk"):
        topk(column, 1)
    assert pypto.host.segment_topk(column.values, column.offsets, 1).values.tolist() == [[9], [8]]


def filled_from(data):
    tensor = pypto.Tensor([2, 3])
    tensor[:] = data
    return tensor


# Each gives the best of each row of a float32 matrix.
DOORS = {
    "host.topk": lambda x: topk(x, 1).indices,
    "topk": lambda x: pypto.topk(x, 1).indices,
    "argsort": lambda x: pypto.argsort(x, descending=True).numpy()[:, :1],
    "explain": lambda x: pypto.explain(x, 1).run().indices,
    "view": lambda x: pypto.view(x, [2, 3], [0, 0]).topk(1).indices,
    "setitem": lambda x: filled_from(x).topk(1).indices,
    "reference_topk": lambda x: pypto.testing.reference_topk(x, 1).indices,
    "sample": lambda x: pypto.host.sample(x, temperature=0).indices[:, None],
    "route": lambda x: pypto.host.route(x, 1).indices,
}
SCORES = np.float32(ROWS)


def nested(torch, layout):
    rows = [torch.tensor([3.0, 9.0, 4.0]), torch.tensor([8.0])]
    return torch.nested.nested_tensor(rows, layout=layout)


def masked_tensor(torch):
    data = torch.tensor([[3.0, 9.0, 99.0], [8.0, 1.0, 7.0]])
    return torch.masked.masked_tensor(data, data < 99)


def narrowed(torch):
    starts, lengths = torch.tensor([0, 0]), torch.tensor([3, 1])
    return torch.nested.narrow(torch.tensor(SCORES), 1, starts, lengths, layout=torch.jagged)


UNREADABLE = {
    "csr": ("scipy.sparse", lambda sparse: sparse.csr_matrix(SCORES)),
    "coo": ("scipy.sparse", lambda sparse: sparse.coo_array(SCORES)),
    "masked": ("numpy.ma", lambda ma: ma.masked_equal(np.where(SCORES == 4, 99, SCORES), 99)),
    "torch-coo": ("torch", lambda torch: torch.tensor(SCORES).to_sparse()),
    "torch-csr": ("torch", lambda torch: torch.tensor(SCORES).to_sparse_csr()),
    "torch-nested": ("torch", lambda torch: nested(torch, torch.strided)),
    "torch-jagged": ("torch", lambda torch: nested(torch, torch.jagged)),
    "torch-jagged-view": ("torch", narrowed),
    "torch-masked": ("torch", masked_tensor),
    "torch-quantized": (
        "torch",
        lambda torch: torch.quantize_per_tensor(torch.tensor(SCORES), 0.5, 0, torch.qint8),
    ),
}


@pytest.mark.filterwarnings("ignore::UserWarning")  # Torch calls most of these prototypes.
@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("kind", UNREADABLE)
def test_the_remedy_in_a_refusal_works_as_written(extra, kind, door):
    library, make = UNREADABLE[kind]
    data = make(extra(library))
    with pytest.raises((pypto.PyptoError, TypeError)) as refusal:
        DOORS[door](data)
    remedy = re.search(r"pass (\S+\(.*?\))(,|$)", str(refusal.value))[1]
    names = dict.fromkeys(["x", "input", "data", "logits", "tensor", "array"], data)
    mended = eval(remedy, {"np": np, "value": -1.0, **names})
    assert DOORS[door](mended).tolist() == [[1], [0]]


def test_a_sparse_matrix_is_sent_to_segment_topk_too(extra):
    x, k = extra("scipy.sparse").csr_matrix([[0, -2, -1], [5, 0, 0]]), 1
    with pytest.raises(pypto.DTypeError) as refusal:
        topk(x, k)
    result = eval(str(refusal.value).partition("call ")[2], {"pypto": pypto, "x": x, "k": k})
    assert result.values.tolist() == [[-1], [5]]


def test_a_mask_is_not_lost_inside_another_container(extra):
    row = np.ma.masked_equal([1, 99], 99)
    for hidden in [row, row], deque([row]), extra("dask.array").from_array(row):
        with pytest.raises(pypto.DTypeError, match="masked"):
            pypto.testing.reference_topk(hidden, 1)


@pytest.mark.parametrize("door", sorted({*DOORS} - {"host.topk", "route", "sample"}))
def test_a_call_that_is_no_operator_is_right_or_refused_under_torchs_tracers(torch, door):
    from torch.fx.experimental.proxy_tensor import make_fx

    def function(x):
        return DOORS[door](x * 1).tolist()

    x = torch.tensor(SCORES)
    for transform in make_fx, torch.func.functionalize, torch.vmap:
        with pytest.raises(pypto.ParameterError, match="needs its memory"):
            transform(function)(x)
    torch.compiler.reset()
    compiled = torch.compile(function, backend="eager")
    assert (compiled(x), compiled(-x)) == ([[1], [0]], [[0], [1]])


def test_a_list_does_not_hide_tensors_from_a_tracer(torch):
    from torch.fx.experimental.proxy_tensor import make_fx

    def function(lengths, join=list):
        return topk(torch.tensor(SCORES), 1, lengths=join([lengths[0], lengths[1]])).indices

    short, long = torch.tensor([1, 1]), torch.tensor([3, 3])
    assert function(long).tolist() == [[1], [0]]
    for transform in make_fx, torch.func.functionalize, torch.vmap:
        with pytest.raises(pypto.ParameterError, match=r"torch\.stack"):
            transform(lambda lengths: function(lengths))(torch.stack([short, long]))
    traced = make_fx(lambda lengths: function(lengths, torch.stack))(short)
    assert traced(long).tolist() == [[1], [0]]


def test_a_symbolic_trace_is_told_to_wrap_the_call(torch):
    with pytest.raises(pypto.ParameterError, match=r"torch\.fx\.wrap"):
        torch.fx.symbolic_trace(lambda x: pypto.host.RunningTopK(1).update(x))
    module = {"__name__": __name__, "pypto": pypto, "torch": torch}
    exec("@torch.fx.wrap\ndef best(x): return pypto.host.route(x, 1).indices", module)
    traced = torch.fx.symbolic_trace(eval("lambda x: best(x)", module))
    assert traced(torch.tensor(SCORES)).tolist() == [[1], [0]]


def test_a_kernel_runs_as_it_is_inside_a_compiled_function(torch):
    @pypto.jit
    def best(x: pypto.Tensor, indices: pypto.Tensor):
        indices[:] = pypto.topk(x, 1).indices

    def function(x):
        indices = torch.zeros(2, 1, dtype=torch.int32)
        best(x * 1, indices)
        return indices + 1

    assert torch.compile(function, backend="eager")(torch.tensor(SCORES)).tolist() == [[2], [1]]


@pytest.mark.filterwarnings("ignore:DTensor random operators")
def test_a_distributed_tensor_is_gathered_first(torch):
    from torch.distributed.tensor import Replicate, distribute_tensor, init_device_mesh
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=1, store=FakeStore())
    try:
        x = distribute_tensor(torch.tensor(SCORES), init_device_mesh("cpu", (1,)), [Replicate()])
        with pytest.raises(pypto.ParameterError, match=r"full_tensor\(\), or tensor.to_local\(\)"):
            topk(x, 1)
        for whole in x.full_tensor(), x.to_local():
            assert topk(whole, 1).indices.tolist() == [[1], [0]]
    finally:
        torch.distributed.destroy_process_group()
