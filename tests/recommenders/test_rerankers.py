import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from recommenders import RECOMMENDERS, RERANKERS, BlockScores, Communities, Graph, InputError
from recommenders.candidates import CandidateFilter
from recommenders.randomness import stream, uniforms
from recommenders.structure.measures import measure_structure
from tests import literal_structure as literal
from tests.networks import networks, random_network

each_reranker = pytest.mark.parametrize("name", literal.MEASURES)


def random_pool(graph, size, seed, levels=2**20):
    scores = np.random.default_rng(seed).integers(0, levels, (graph.user_count,) * 2)
    return BlockScores(lambda users: scores[users]).top(size, CandidateFilter.for_links(graph))


def named(graph, lists):
    return {
        user: dict(zip(graph.labels[row[row >= 0]], scores, strict=False))
        for user, row, scores in zip(graph.labels, lists.candidates, lists.scores, strict=True)
    }


@each_reranker
@given(
    networks(10),
    st.integers(0, 99),
    st.sampled_from([0.3, 0.7, 1.0]),
    st.integers(1, 3),
    st.sampled_from([2, 2**20]),
)
def test_the_pass_agrees_with_its_definition(name, network, seed, strength, k, levels):
    graph = Graph.from_networkx(network)
    assume(graph.user_count > 1)
    community = {user: index % 3 for index, user in enumerate(graph.labels)}
    pool = random_pool(graph, 6, seed, levels)
    draws = uniforms(stream(seed, "rerank order"), np.arange(graph.user_count))
    order = graph.labels[np.argsort(draws)]
    expected = literal.swap_pass(
        literal.MEASURES[name], network, community, named(graph, pool), k, strength, order
    )
    reranker = RERANKERS.build({"name": name, "strength": strength})
    lists = reranker.rerank(graph, pool, k, Communities.given(list(community.values())), seed)
    for user, listed in named(graph, lists).items():
        assert list(listed) == expected[user]
        assert listed.items() <= named(graph, pool)[user].items()


@each_reranker
@given(networks(60), st.integers(0, 99), st.floats(0, 1), st.integers(2, 9))
def test_incremental_counts_equal_fresh_ones(name, network, seed, strength, count):
    graph = Graph.from_networkx(network)
    assume(graph.user_count > 1)
    communities = Communities.given(np.arange(graph.user_count) % count)
    reranker = RERANKERS.build({"name": name, "strength": strength})
    lists, counted = reranker.swap(graph, random_pool(graph, 20, seed), 5, communities, seed)
    fresh = measure_structure(graph.with_links(lists.links()), communities)[f"{name}_complement"]
    assert np.array_equal(counted, fresh, equal_nan=True)
    assert len(lists.links().distinct(True)) == len(lists.links())


@pytest.mark.parametrize("directed", [True, False])
def test_clustering_is_counted_rightly_around_hubs(directed):
    network = random_network(2, 400, 0.005, directed=directed)
    users = list(network)
    for hub, step in zip(users, (1, 2, 3), strict=False):
        network.add_edges_from((hub, user) for user in users[3::step])
        network.add_edges_from((user, hub) for user in users[4 :: step + 1])
    graph = Graph.from_networkx(network)
    pool = RECOMMENDERS.build("common_neighbours:document=both").recommend(graph, 20)
    communities = Communities.given(np.zeros(graph.user_count))
    lists, counted = RERANKERS.build("clustering:strength=0.6").swap(graph, pool, 5, communities, 0)
    assert (lists.candidates != pool.top(5).candidates).any()
    fresh = measure_structure(graph.with_links(lists.links()), communities)
    assert counted == fresh["clustering_complement"]


@each_reranker
@pytest.mark.parametrize("recommender", ["bm25", "common_neighbours", "popularity", "random"])
def test_strength_zero_returns_the_base_lists(name, recommender):
    graph = Graph.from_networkx(random_network(1, 100, 0.05))
    model, communities = RECOMMENDERS.build(recommender), Communities.detect(graph)
    reranker, pool = RERANKERS.build(f"{name}:strength=0"), model.recommend(graph, 50)
    base = model.recommend(graph, 5).candidates
    assert np.array_equal(reranker.rerank(graph, pool, 5, communities).candidates, base)
    assert np.array_equal(reranker.swap(graph, pool, 5, communities, 0)[0].candidates, base)


@pytest.mark.parametrize("name", ["modularity", "community_gini"])
def test_one_community_is_refused(name):
    graph = Graph.from_pairs([(0, 1), (1, 2)])
    with pytest.raises(InputError, match="two communities"):
        RERANKERS.build(name).rerank(graph, random_pool(graph, 2, 0), 1, Communities.given([0] * 3))
