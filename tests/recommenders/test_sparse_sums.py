"""Sums by candidate against a dictionary, above all at the sizes where they are hashed."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from recommenders import RECOMMENDERS, Graph, Links
from recommenders.kernels.compiled import rows_of
from recommenders.kernels.sparse_sums import (
    CACHED_ENTRIES,
    Lookup,
    add,
    clear,
    lookup_for,
    new_sums,
    place_of,
    with_room,
)
from tests.networks import random_network

MANY = 4 * CACHED_ENTRIES - 3


def unsigned(lookup):
    """Python widens the numbers that a kernel returns."""
    return Lookup(*map(np.uint32, lookup))


@given(
    user_count=st.sampled_from([5, 1000, MANY]),
    stride=st.sampled_from([1, 256, 4096, 7919]),
    sizes=st.lists(st.sampled_from([0, 3, 30, 300, 20_000]), max_size=4),
    base=st.sampled_from([1, 2**31 - 40]),
)
def test_sums_equal_a_dictionarys(user_count, stride, sizes, base):
    sums, rng = new_sums(user_count), np.random.default_rng(0)
    sums.base[0] = base
    for _ in range(3):
        lookup, count, expected = unsigned(lookup_for(sums, 0)), np.uint32(0), {}
        for size in sizes:
            candidates = (rng.integers(0, size + 1, size) * stride % user_count).astype(np.uint32)
            values = rng.normal(size=size)
            lookup = unsigned(with_room(sums, lookup, count, size))
            count = np.uint32(add(sums, lookup, count, candidates, values, 2.0))
            for candidate, value in zip(candidates.tolist(), values.tolist(), strict=True):
                expected[candidate] = expected.get(candidate, 0) + 2 * value
        assert sums.found[:count].tolist() == list(expected)
        assert sums.totals[:count].tolist() == list(expected.values())
        for candidate in range(0, user_count, user_count // 5):
            place = place_of(sums, lookup, count, np.uint32(candidate))
            assert (place < count) == (candidate in expected)
            assert sums.totals[place] == expected.get(candidate, 0)
        clear(sums, count)


@pytest.mark.parametrize(
    "choice", ["jaccard", "dph", "money:budget=1000000000", "katz:budget=1000000000"]
)
def test_scores_are_the_same_among_many_unlinked_users(choice):
    small = Graph.from_networkx(random_network(0, 150, 0.1, weighted=True))
    links, stride = small.links(), 1024
    spread = Links(links.sources * stride, links.targets * stride, links.weights)
    large = Graph.from_links(pd.RangeIndex(MANY), spread)
    model = RECOMMENDERS.build(choice)
    expected, found = model.recommend(small, 5), model.recommend(large, 5)
    assert expected.filled.all()
    np.testing.assert_allclose(found.scores[::stride][:150], expected.scores, rtol=1e-6)

    pairs = found.links()
    wanted = sp.csr_array((found.scores[found.filled], (pairs.sources, pairs.targets)), (MANY,) * 2)
    np.testing.assert_array_equal(model.fit(large, 0).of_pairs(rows_of(wanted)), wanted.data)
