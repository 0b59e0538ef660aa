"""The unit of time: common-neighbour top-10 lists for twitter_1month in plain SciPy, one core.

Machines differ, so every time is a multiple of this, taken in the same run. It must stay this
slow, literal computation: the targets and RELISON's times are stated in it.
"""

import timeit

import numpy as np
import scipy.sparse as sp

from benchmarks.job import DATA
from recommenders.kernels.compiled import Array


def _lists(follows: sp.csr_matrix, neighbours: sp.csr_matrix) -> list[Array]:
    shared = neighbours @ follows
    known = neighbours + sp.identity(follows.shape[0], dtype=np.float32, format="csr")
    shared = shared - shared.multiply(known)
    shared.eliminate_zeros()
    lists = []
    for user in range(shared.shape[0]):
        row = slice(shared.indptr[user], shared.indptr[user + 1])
        counts = shared.data[row]
        top = np.argpartition(-counts, 10)[:10] if len(counts) > 10 else np.arange(len(counts))
        lists.append(shared.indices[row][top[np.argsort(-counts[top])]])
    return lists


def yardstick_seconds() -> float:
    """The best of five."""
    ends = np.loadtxt(DATA / "twitter_1month/train.tsv", usecols=(0, 1), dtype=int)
    ones = np.ones(len(ends), np.float32)
    follows = sp.csr_matrix((ones, tuple(ends.T)), shape=(ends.max() + 1,) * 2)
    neighbours = follows.maximum(follows.T).tocsr()
    return min(timeit.repeat(lambda: _lists(follows, neighbours), number=1, repeat=5))
