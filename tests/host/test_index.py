import multiprocessing
import pickle
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from search_cases import DTYPES, METRICS, assert_same, oracle, vectors

from pypto import DTypeError, ParameterError, host

QUERIES, ITEMS = vectors(1, 9, 24), vectors(2, 4000, 24)


@pytest.mark.parametrize("metric", METRICS)
def test_added_items_get_the_next_ids(metric):
    index, count = host.Index(ITEMS[:0], metric), 0
    for more in 0, 1, 30, 1, 2000, 5, 700, 31, 1232:
        index.add(ITEMS[count : count + more])
        count += more
        assert len(index) == count
        assert_same(index.search(QUERIES, 6), oracle(QUERIES, ITEMS[:count], 6, metric))


def test_an_item_without_a_bias_has_0():
    index, bias = host.Index(ITEMS[:3000]), np.zeros(4000)
    bias[3000:3100] = 9
    index.add(ITEMS[3000:3100], bias[3000:3100])
    index.add(ITEMS[3100:].astype(np.float16))
    assert_same(index.search(QUERIES, 20), oracle(QUERIES, ITEMS, 20, bias=bias))


@pytest.mark.parametrize("count", [3, 100, 4000])
def test_a_refused_add_changes_nothing(count):
    index, flawed = host.Index(ITEMS[:2000]), ITEMS[:count] * 50
    index.add(ITEMS[2000:2010])
    flawed[-2, 3] = np.nan
    for arguments, error, words in [
        ((flawed,), ParameterError, f"row {count - 2} of the items"),
        ((ITEMS[:count] * 50, flawed[:, 3]), ParameterError, f"row {count - 2} of the bias"),
        ((flawed, [1]), ParameterError, "1 entries"),
        ((flawed[:, :5],), ParameterError, "rows of 24"),
        ((flawed[0],), ParameterError, "a matrix"),
        ((flawed.astype(np.float64),), DTypeError, "convert them to float32"),
    ]:
        with pytest.raises(error, match=words):
            index.add(*arguments)
        assert_same(index.search(QUERIES, 6), oracle(QUERIES, ITEMS[:2010], 6))
    index.add(ITEMS[2010:2900])
    assert_same(index.search(QUERIES, 6), oracle(QUERIES, ITEMS[:2900], 6))


def test_it_copies_its_items_and_bias():
    items, bias = ITEMS.copy(), np.ones(4000)
    index = host.Index(items, bias=bias)
    items[:], bias[:] = 0, 5
    assert_same(index.search(QUERIES, 6), oracle(QUERIES, ITEMS, 6, bias=1))


def test_without_a_copy_it_holds_a_byte_for_each_element(tmp_path):
    np.save(tmp_path / "items.npy", vectors(3, 4000, 256))
    items = np.load(tmp_path / "items.npy", mmap_mode="r")
    host.Index(items[:1])
    tracemalloc.start()
    index = host.Index(items, copy=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert items.size < peak < 1.1 * items.size
    assert_same(index.search(items[:5], 6), oracle(items[:5], items, 6))
    with pytest.raises(ParameterError, match="copy=True"):
        index.add(items[:1])


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_pickle_keeps_the_items_and_can_grow(dtype):
    items = vectors(4, 500, 24, dtype)
    index = pickle.loads(pickle.dumps(host.Index(items[399::-1], "cosine", copy=False)))
    index.add(items[400:])
    assert_same(
        index.search(QUERIES, 6), oracle(QUERIES, np.r_[items[399::-1], items[400:]], 6, "cosine")
    )


def test_the_stored_format():
    index = host.Index(np.int8([[1, 2], [3, -4]]), bias=[0, 2])
    stored = {"format": 1, "metric": "dot", "dtype": "int8", "shape": (2, 2)}
    stored |= {"items": b"\x01\x02\x03\xfc", "bias": bytes(15) + b"\x40"}
    assert index.__getstate__() == stored and b"pypto.host._" not in pickle.dumps(index)
    index.__setstate__(stored)
    assert index.search(np.int8([1, 1]), 2).values.tolist() == [3, 1]
    with pytest.raises(ParameterError, match="format 2"):
        index.__setstate__(stored | {"format": 2})


def test_threads_search_beside_adds():
    index, block = host.Index(ITEMS[:3000]), QUERIES * 8
    before, grown = oracle(QUERIES, ITEMS[:3000], 1), np.r_[ITEMS[:3000], np.tile(block, (200, 1))]
    after = oracle(QUERIES, grown, 1)

    def work(_):
        for _ in range(50):
            found = index.search(QUERIES, 1)
            assert_same(found, before if found.indices[0, 0] < 3000 else after)
            index.add(block)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert_same(index.search(QUERIES, 300), oracle(QUERIES, grown, 300))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_it_works_in_a_child_that_is_forked_during_an_add(monkeypatch):
    index, inside, forked = host.Index(ITEMS[:3500]), threading.Event(), threading.Event()

    def stall(store, *_):
        inside.set()
        forked.wait()
        return store

    def child():
        index.add(ITEMS[3500:])
        assert_same(index.search(QUERIES, 6), oracle(QUERIES, ITEMS, 6))

    with monkeypatch.context() as patch:
        patch.setattr("pypto.host._search.index._extended", stall)
        threading.Thread(target=index.add, args=(ITEMS[:1],), daemon=True).start()
        inside.wait()
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    forked.set()
    process.join(60)
    assert process.exitcode == 0 and len(index) == 3500
