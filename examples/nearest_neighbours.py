"""Recommend the nearest items that each user has not seen, with faiss's flat index and with ours.

Needs the `examples` extra. The times are of the whole search, once each index is built.
"""

import argparse
from functools import partial
from typing import Any

import faiss
import numpy as np
from _timing import compare
from numpy.typing import NDArray

import pypto

Array = NDArray[Any]


def stock(index: Any, users: Array, seen: Array, k: int) -> Array:
    """A flat index cannot leave out other items for each query, so ask for more and drop those."""
    found: Array = index.search(users, k + seen.shape[1])[1]
    is_seen = (found[:, :, None] == seen[:, None, :]).any(-1)
    return np.take_along_axis(found, is_seen.argsort(-1, kind="stable")[:, :k], -1)


def ours(index: pypto.host.Index, users: Array, seen: Array, k: int) -> Array:
    rows = np.arange(len(users)).repeat(seen.shape[1])
    return np.asarray(index.search(users, k, exclude=(rows, seen.ravel())).indices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=400_000)
    parser.add_argument("--users", type=int, default=256)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--seen", type=int, default=50, help="items for each user")
    parser.add_argument("-k", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    random = np.random.default_rng(0)
    items = random.standard_normal((arguments.items, arguments.width), np.float32)
    seen = random.integers(0, len(items), (arguments.users, arguments.seen))
    users = items[seen].mean(1)  # So the seen items are among the nearest.
    index = faiss.IndexFlatIP(arguments.width)
    index.add(items)
    programs = {
        "faiss IndexFlatIP": partial(stock, index, users, seen, arguments.k),
        "pypto.host.Index": partial(ours, pypto.host.Index(items), users, seen, arguments.k),
    }

    # The two round their products differently, so items that all but tie may swap.
    scores = [np.einsum("ud,ukd->uk", users, items[search()]) for search in programs.values()]
    np.testing.assert_allclose(scores[0], scores[1], rtol=1e-5)
    print("The scores of the neighbours match faiss's.")
    print(f"The best {arguments.k} of {len(items):,} items for {len(users)} users:")
    compare(programs, arguments.rounds)


if __name__ == "__main__":
    main()
