"""host.search. Go's own tests attack the bound on every route and instruction set."""

import numpy as np
import pytest
from search_cases import DTYPES, METRICS, assert_same, oracle, vectors

import pypto
from pypto import DTypeError, ParameterError, host

QUERIES, ITEMS = vectors(1, 40, 20), vectors(2, 5000, 20)


def indexed(queries, items, k, metric="dot", bias=None, **filters):
    return host.Index(items, metric, bias=bias).search(queries, k, **filters)


both_doors = pytest.mark.parametrize("search", [host.search, indexed])


@both_doors
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_each_type_and_metric_gives_the_oracle(search, metric, dtype):
    random = np.random.default_rng([DTYPES.index(dtype), METRICS.index(metric)])
    for count in 1, 30:
        length, k = random.integers(1, 70), random.integers(1, 30)
        queries = vectors(3, count, length, DTYPES[random.integers(6)])
        items = vectors(4, 4000, length, dtype)
        items[::7], queries[5::11] = items[3], 0
        items[5::100] = 0
        assert_same(search(queries, items, k, metric), oracle(queries, items, k, metric))


@both_doors
@pytest.mark.parametrize("length", [1, 8, 13, 32, 200])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_hamming(search, length, dtype):
    rows = np.random.default_rng(length).integers(0, 256, (1009, length)).astype(dtype)
    queries, items = rows[:9], rows[9:]
    assert_same(search(queries, items, 12, "hamming"), oracle(queries, items, 12, "hamming"))


@both_doors
@pytest.mark.parametrize("share", [0, 0.001, 0.1, 0.9])
def test_bias_and_filters(search, share):
    random = np.random.default_rng(5)
    best = oracle(QUERIES, ITEMS, 3)[1]
    options = {
        "bias": random.integers(-9, 9, len(ITEMS)),
        "allowed": random.random(len(ITEMS)) < share,
        "exclude": (np.r_[np.arange(40).repeat(3), [7] * 4990], np.r_[best.ravel(), :4990]),
    }
    assert_same(search(QUERIES, ITEMS, 15, **options), oracle(QUERIES, ITEMS, 15, **options))


@both_doors
def test_a_sparse_matrix_excludes_its_nonzero_entries(search, extra):
    seen = np.random.default_rng(6).random((40, 5000)) < 0.2
    matrix = extra("scipy.sparse").csr_array(seen)
    found = search(QUERIES.reshape(4, 10, 20), ITEMS, 5, exclude=matrix)
    assert_same([x.reshape(40, 5) for x in found], oracle(QUERIES, ITEMS, 5, exclude=seen))
    with pytest.raises(ParameterError, match=r"exclude has the shape \[40, 4000\]"):
        search(QUERIES, ITEMS, 5, exclude=matrix[:, :4000])


@pytest.mark.parametrize("metric", METRICS)
def test_the_bits_depend_on_nothing_else(metric):
    random = np.random.default_rng(7)
    queries, items = (random.standard_normal((n, 77), np.float32) + 100 for n in (70, 9000))
    whole, index = host.search(queries, items, 9, metric), host.Index(items, metric)
    for threads in 1, 3:
        pypto.set_num_threads(threads)
        assert_same(index.search(queries, 9), whole)
        assert_same(host.search(queries[5], items, 9, metric), [part[5] for part in whole])
        assert_same([x[:, :9] for x in host.search(queries, items, 9000, metric)], whole)


@both_doors
def test_a_vector_far_from_the_origin_is_at_0_from_itself(search):
    items = np.random.default_rng(8).standard_normal((3000, 16)) + 1e12
    distances, ids = search(items[:50], items, 2, "euclidean")
    assert (ids[:, 0] == np.arange(50)).all() and not distances[:, 0].any()
    others = search(items[:50], items, 1, "euclidean", exclude=(np.arange(50), np.arange(50)))
    assert_same(others, (distances[:, 1:], ids[:, 1:]))


@both_doors
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "lay_out",
    [
        np.asfortranarray,
        lambda x: x.repeat(2, 1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    ],
)
def test_any_layout(search, dtype, lay_out):
    queries, items = QUERIES.astype(dtype), ITEMS.astype(dtype)
    assert_same(search(lay_out(queries), lay_out(items), 4), oracle(queries, items, 4))


@both_doors
def test_lists_and_empty_sizes(search):
    assert_same(search([1, 2], [[1, 0], [0, 1]], 3), ([2, 1, -np.inf], [1, 0, -1]))
    for q, n, d, k in (0, 9, 4, 3), (2, 0, 4, 3), (2, 9, 4, 0), (2, 900, 0, 3):
        queries, items = QUERIES[:q, :d], ITEMS[:n, :d]
        assert_same(search(queries, items, k, "euclidean"), oracle(queries, items, k, "euclidean"))


@both_doors
@pytest.mark.parametrize("metric", ["dot", "cosine", "euclidean"])
@pytest.mark.parametrize("count", [0, 1, 40])
@pytest.mark.parametrize(
    ("dtype", "flaw"),
    [
        (np.float32, np.nan),
        (np.float32, -np.inf),
        (np.float16, np.inf),
        (np.float64, 2e150),
        (np.float64, 5e-151),
    ],
)
def test_the_first_flawed_row_is_named(search, metric, count, dtype, flaw):
    for first in 1234, 4999:
        items = ITEMS.astype(dtype)
        items[[first, 4999]] = 0
        items[[first, 4999], 19] = flaw
        with pytest.raises(ParameterError, match=f"row {first} of the items"):
            search(np.abs(QUERIES[:count]), items, 3, metric)
    with pytest.raises(ParameterError, match="row 9 of the queries"):
        search(items[4990:], ITEMS, 3, metric)


@pytest.mark.parametrize("count", [1, 40])
def test_an_item_that_is_not_allowed_is_not_checked(count):
    items, bias, allowed = ITEMS.copy(), np.zeros(5000), np.arange(5000) % 50 != 7
    items[~allowed], bias[~allowed] = np.nan, np.inf
    found = host.search(QUERIES[:count], items, 3, bias=bias, allowed=allowed)
    assert_same(found, oracle(QUERIES[:count], ITEMS, 3, allowed=allowed))
    with pytest.raises(ParameterError, match="row 7 of the bias"):
        host.search(QUERIES[:count], ITEMS, 3, bias=-bias)


@both_doors
def test_only_a_returned_score_may_not_overflow(search):
    queries, items = np.float32([[0, 1], [1e30, 0]]), np.float32([[1, 1], [-1e30, 0]])
    assert search(queries, items, 1).indices.tolist() == [[0], [0]]
    with pytest.raises(ParameterError, match="row 1 of the queries with row 1 of the items"):
        search(queries, items, 2)
    assert np.isfinite(search(queries.astype(np.float64), items, 2).values).all()


@both_doors
@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"k": -1}, ParameterError, "k=-1"),
        ({"k": 2.0}, TypeError, "k must be an int"),
        ({"metric": "l2"}, ParameterError, '"l2" is unknown; use one of dot'),
        ({"metric": "hamming"}, DTypeError, "packbits"),
        ({"queries": QUERIES[:, :7]}, ParameterError, "7 elements each and the items 20"),
        ({"queries": np.float32(1)}, ParameterError, "scalar"),
        ({"items": ITEMS[0]}, ParameterError, r"shape \[20\]"),
        ({"items": ITEMS.astype(np.int64)}, DTypeError, "convert them to float32"),
        ({"bias": np.zeros(7)}, ParameterError, "7 entries for 5000"),
        ({"bias": np.zeros((5000, 1))}, ParameterError, r"shape \[5000, 1\]"),
        ({"bias": np.zeros(5000), "metric": "cosine"}, ParameterError, "bias cannot go"),
        ({"allowed": np.arange(5000)}, DTypeError, "np.isin"),
        ({"allowed": []}, ParameterError, "0 entries for 5000"),
        ({"exclude": [[0, 1], [0, 2]]}, ParameterError, "as a tuple"),
        ({"exclude": ([40], [0])}, ParameterError, "row 40"),
        ({"exclude": ([0], [5000])}, ParameterError, "item 5000"),
        ({"exclude": ([0], [-1])}, ParameterError, "holds -1"),
    ],
)
def test_refusals(search, change, error, words):
    with pytest.raises(error, match=words):
        search(**{"queries": QUERIES, "items": ITEMS, "k": 3} | change)


@pytest.mark.parametrize("metric", ["dot", "euclidean", "hamming"])
def test_dask_chunks_merge_to_the_same_bits(metric, extra):
    da, dtype = extra("dask.array"), np.int8 if metric == "hamming" else np.float32
    queries, items = vectors(9, 6, 10, dtype).reshape(2, 3, 10), vectors(10, 300, 10, dtype)
    options = {"allowed": np.arange(300) % 4 > 0, "exclude": ([5] * 290, np.arange(290))}
    if metric == "dot":
        options["bias"] = np.arange(300) % 3
    lazy = host.search(queries, da.from_array(items, (13, 4)), 20, metric, **options)
    assert isinstance(lazy.indices, da.Array)
    assert_same(da.compute(*lazy), host.search(queries, items, 20, metric, **options))


def test_dask_errors_name_rows_of_the_whole(extra):
    da, items = extra("dask.array"), np.float32([[1], [2], [3], [-1e30]])
    assert host.search(np.float32([1e30]), da.from_array(items, 1), 3).indices.compute()[0] == 2
    with pytest.raises(ParameterError, match="row 3 of the items overflows"):
        host.search(np.float32([1e30]), da.from_array(items, 1), 4).values.compute()
    items[2] = np.nan
    with pytest.raises(ParameterError, match="row 2 of the items"):
        host.search([1.0], da.from_array(items, 1), 1).values.compute()


@both_doors
@pytest.mark.parametrize(("count", "size", "length"), [(2500, 3000, 8), (2, 40, 70_000)])
def test_many_queries_and_long_vectors(search, count, size, length):
    queries, items = vectors(11, count, length), vectors(12, size, length)
    queries[::3] = 0  # Those tie on every item, and so defeat the screen.
    assert_same(search(queries, items, 2), oracle(queries, items, 2))
