"""Each form of scores against sorting everything, with the filter and precedence spelled out."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recommenders import BlockScores, Graph, InputError, Links, ProductScores, SharedScores
from recommenders.candidates import CandidateFilter
from recommenders.kernels.precedence import candidate_at, precedence_for, rank_of
from recommenders.randomness import stream, uniforms
from recommenders.scores import RandomScores
from tests.networks import networks, random_network


def literal_lists(network, graph, scores, k, seed, recommend_followers):
    lists, labels = [], list(graph.labels)
    for u, user in enumerate(labels):
        order = precedence_for(stream(seed, "ties"), u, len(labels))
        allowed = [
            v
            for v, other in enumerate(labels)
            if v != u
            and network.degree(user)
            and network.degree(other)
            and not network.has_edge(user, other)
            and (recommend_followers or not network.has_edge(other, user))
            and not np.isnan(scores[u, v])
        ]
        lists.append(sorted(allowed, key=lambda v: (-scores[u, v], rank_of(order, v)))[:k])
    return lists


def scores_in(form, rng, n):
    """Few distinct values, so that many are equal, with zeros, negatives and unscored pairs."""
    values = np.array([-1.0, 0.0, -0.0, 1.0, 2.0, np.nan])
    if form == "shared":
        shared = rng.choice(values, n)
        return SharedScores(shared), np.tile(shared, (n, 1))
    if form == "block":
        dense = rng.choice(values, (n, n))
        return BlockScores(lambda users: dense[users]), dense
    patterns = rng.random((2, n, n)) < 0.3
    query, terms = (
        sp.csr_array((rng.choice(values[:5], pattern.sum()), np.nonzero(pattern)), shape=(n, n))
        for pattern in patterns
    )
    dense = np.where(patterns[0] @ patterns[1], query.toarray() @ terms.toarray(), np.nan)
    return ProductScores(query, terms), dense


def rows(lists):
    return [row[row >= 0].tolist() for row in lists.candidates]


@pytest.mark.parametrize("form", ["product", "block", "shared"])
@given(networks(40), st.integers(0, 99), st.sampled_from([1, 3, 12, 50]), st.booleans())
def test_lists_are_the_best_allowed_in_tie_order(form, network, seed, k, recommend_followers):
    graph = Graph.from_networkx(network)
    scores, dense = scores_in(form, np.random.default_rng(seed), graph.user_count)
    allowed = CandidateFilter.for_links(graph, recommend_followers=recommend_followers)
    lists = scores.top(k, allowed, seed=seed)
    assert rows(lists) == literal_lists(network, graph, dense, k, seed, recommend_followers)
    links = lists.links()
    assert np.array_equal(lists.scores[lists.filled], dense[links.sources, links.targets])
    assert allowed.allows(links).all()


@pytest.mark.parametrize("k", [1, 10, 100, 700])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shape: rng.random(shape),
        lambda rng, shape: rng.integers(0, 3, shape).astype(float),
        lambda rng, shape: np.ones(shape),
        lambda rng, shape: rng.standard_cauchy(shape) * 1e150,
        lambda rng, shape: np.broadcast_to(np.arange(shape[1], dtype=float), shape),
        lambda rng, shape: rng.choice([np.inf, 1.0, 5e-324, 0.0, -1e308, np.nan], shape),
    ],
)
def test_long_rows_of_any_shape(draw, k):
    network = random_network(1, 600, 0.004)
    graph = Graph.from_networkx(network)
    dense = draw(np.random.default_rng(0), (600, 600))
    users = np.arange(0, 600, 40)
    lists = BlockScores(lambda some: dense[some]).top(k, CandidateFilter.for_links(graph), users, 5)
    dense = np.where(np.isin(np.arange(600), users)[:, None], dense, np.nan)
    assert rows(lists) == literal_lists(network, graph, dense, k, 5, False)


def test_a_large_tie_is_walked_in_the_order_that_hashing_gives():
    graph = Graph.from_networkx(random_network(2, 900, 0.002, isolated=30))
    values = (np.arange(graph.user_count) < 4).astype(float)
    allowed = CandidateFilter.for_links(graph)
    hashed = BlockScores(lambda users: np.tile(values, (len(users), 1))).top(10, allowed)
    assert rows(SharedScores(values).top(10, allowed)) == rows(hashed)


@pytest.mark.parametrize("user_count", [1, 256, 257, 3000])
def test_the_tie_hash_is_a_permutation_that_can_be_undone(user_count):
    order = precedence_for(stream(1, "ties"), 7, user_count)
    ranks = [rank_of(order, candidate) for candidate in range(order.mask + 1)]
    assert sorted(ranks) == list(range(order.mask + 1))
    assert [candidate_at(order, rank) for rank in ranks] == list(range(order.mask + 1))


@pytest.mark.parametrize("equal", [[0, 1, 2, 3, 4], [0, 512, 1024, 1536, 2048], [5, 6, 2990, 2999]])
def test_equal_scores_favour_no_id(equal):
    orders = (precedence_for(stream(3, "ties"), user, 3000) for user in range(4000))
    winners = [np.argmin([rank_of(order, v) for v in equal]) for order in orders]
    assert stats.chisquare(np.bincount(winners)).pvalue > 0.001


def test_random_scores_are_uniform_over_candidates_and_descend():
    graph = Graph.from_pairs([(user, (user + 1) % 300) for user in range(300)])
    allowed = CandidateFilter.for_links(graph)
    lists = [RandomScores().top(10, allowed, seed=seed) for seed in range(10)]
    shown = np.concatenate([one.candidates.ravel() for one in lists])
    assert stats.chisquare(np.bincount(shown)).pvalue > 0.001
    assert (np.diff(lists[0].scores) < 0).all()


def test_draws_are_uniform_and_streams_independent():
    users, items = np.ogrid[:200, :50]
    one, other = (uniforms(stream(1, purpose), users, items).ravel() for purpose in "ab")
    assert stats.kstest(one, "uniform").pvalue > 0.001
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.04
    assert abs(np.corrcoef(one[1:], one[:-1])[0, 1]) < 0.04


def test_hidden_links_are_barred_one_way():
    graph = Graph.from_pairs([(0, 1), (2, 3)])
    allowed = CandidateFilter.for_links(
        graph, hidden=Links(np.array([0]), np.array([2])).as_matrix(graph.user_count)
    )
    lists = rows(SharedScores(np.arange(4.0)).top(5, allowed))
    assert (lists[0], lists[2]) == ([3], [1, 0])


@pytest.mark.parametrize(
    "scores",
    [
        SharedScores(np.ones(2)),
        BlockScores(lambda users: np.ones((len(users), 9))),
        ProductScores(sp.eye_array(3, format="csr"), sp.eye_array(3, 9, format="csr")),
    ],
)
def test_scores_of_the_wrong_shape_are_refused(scores):
    with pytest.raises(InputError, match="shape"):
        scores.top(2, CandidateFilter.for_links(Graph.from_pairs([(0, 1), (1, 2)])))
