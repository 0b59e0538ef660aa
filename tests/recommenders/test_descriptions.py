"""Measures of a network's shape and of what lists hold, against NetworkX and literal versions."""

import math
from collections import Counter
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders.evaluation.lists import measure_lists
from recommenders.structure.distances import component_sizes, distances
from recommenders.structure.mixing import (
    degree_assortativity,
    embeddedness,
    local_bridge_share,
    reciprocity,
)
from tests.literal_structure import gini
from tests.networks import networks, random_network
from weakties import RECOMMENDERS, Communities, Graph, Links


def approx(value):
    return pytest.approx(math.nan if value is None else float(value), nan_ok=True, abs=1e-9)


def mean(values):
    values = list(values)
    return np.mean(values) if values else math.nan


def linked(network):
    return network.subgraph(user for user, degree in network.degree if degree)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(networks(30))
def test_the_shape_agrees_with_networkx(network):
    graph, has_links = Graph.from_networkx(network), network.size() > 0
    both_ways = network.to_undirected()
    is_defined = has_links and network.is_directed()
    assert reciprocity(graph) == approx(nx.overall_reciprocity(network) if is_defined else None)
    ends = [
        (len(network[u]), len(network.to_directed().pred[v]))
        for u, v in network.to_directed().edges
    ]
    varies = has_links and np.ptp(ends, axis=0).all()
    expected = nx.degree_assortativity_coefficient(network) if varies else None
    assert degree_assortativity(graph) == approx(expected)
    parts = nx.connected_components(linked(both_ways))
    assert sorted(component_sizes(graph)) == sorted(map(len, parts))
    bridges = len(list(nx.local_bridges(both_ways, with_span=False)))
    assert local_bridge_share(graph) == approx(bridges / both_ways.size() if has_links else None)


@given(st.integers(0, 999), st.sampled_from([0.002, 0.005, 0.02]), st.booleans())
def test_components_of_sparse_networks_agree_with_networkx(seed, density, directed):
    network = random_network(seed, 300, density, directed)
    parts = nx.connected_components(linked(network).to_undirected())
    assert sorted(component_sizes(Graph.from_networkx(network))) == sorted(map(len, parts))


@given(networks())
def test_embeddedness_is_the_jaccard_coefficient_of_the_other_neighbours(network):
    graph, pairs = Graph.from_networkx(network), list(combinations(network, 2))
    ends = np.array([list(map(graph.labels.get_loc, pair)) for pair in pairs], int).reshape(-1, 2)
    for pair, value in zip(pairs, embeddedness(graph, Links(*ends.T)), strict=True):
        apart = network.to_undirected()
        apart.remove_edges_from([pair])
        assert value == approx(next(iter(nx.jaccard_coefficient(apart, [pair])))[2])


def literal_distances(network):
    lengths = [
        d for _, row in nx.all_pairs_shortest_path_length(network) for d in row.values() if d
    ]
    within = [mean(d <= most for d in lengths) for most in range(max(lengths) + 1)]
    return np.mean(lengths), np.interp(0.9, within, range(len(within)))


@given(networks(90))
def test_distances_are_exact_with_enough_sources(network):
    found = distances(Graph.from_networkx(network), 100, 0)
    if not network.size():
        assert np.isnan(found).all()
        return
    length, diameter = literal_distances(network)
    assert found == pytest.approx((length, 0, diameter, 0))
    if nx.is_strongly_connected(network.to_directed()):
        assert found.mean == pytest.approx(nx.average_shortest_path_length(network))


def test_the_stated_error_of_sampled_distances_is_their_real_error():
    network = nx.DiGraph(nx.gnp_random_graph(500, 0.005, seed=1, directed=True))
    graph = Graph.from_networkx(network)
    samples = np.array([distances(graph, 100, key) for key in range(300)])
    for truth, values, errors in zip(
        literal_distances(network), samples.T[::2], samples.T[1::2], strict=True
    ):
        assert np.sqrt(np.mean((values - truth) ** 2)) == pytest.approx(errors.mean(), rel=0.2)


@given(networks(120), st.sampled_from(["bm25", "popularity", "none"]), st.sampled_from([1, 2, 5]))
def test_the_lists_measures_agree_with_their_definitions(network, recommender, count):
    graph = Graph.from_networkx(network)
    communities = Communities.given(np.arange(graph.user_count) % count)
    audience = graph.linked & (np.arange(graph.user_count) % 4 > 0)
    lists = RECOMMENDERS.build(recommender).recommend(graph, 4, users=np.flatnonzero(audience))
    table, users = lists.to_frame(graph.labels), list(linked(network))
    own = {user: list(rows.candidate) for user, rows in table.groupby("user")}
    shown, community = (
        Counter(table.candidate),
        dict(zip(graph.labels, communities.of_user, strict=True)),
    )
    followers = dict(network.to_directed().in_degree)

    def in_top(user):
        """Its chance of being among the top, with those of as many followers in a random order."""
        above, equal = (
            sum(test(followers[v], followers[user]) for v in users)
            for test in (np.greater, np.equal)
        )
        return np.clip((math.ceil(len(users) / 100) - above) / equal, 0, 1)

    def unlike(pairs_of):
        if len({community[user] for user in users}) < 2:
            return None
        shares = [mean(community[a] != community[b] for a, b in pairs_of(user)) for user in own]
        return mean(share for share in shares if not math.isnan(share))

    expected = {
        "coverage": len(shown) / len(users) if shown else None,
        "recommended_gini": gini([shown[user] for user in users]),
        "top_accounts_share": mean(map(in_top, table.candidate)),
        "long_tail_novelty": mean(1 - followers[v] / len(network) for v in table.candidate),
        "unexpectedness": unlike(lambda user: product(own[user], network[user])),
        "list_diversity": unlike(lambda user: combinations(own[user], 2)),
        "without_list": mean(user not in own for user in graph.labels[audience]),
    }
    found = measure_lists(lists, graph, communities, audience)
    assert found == {name: approx(value) for name, value in expected.items()}


def test_found_communities_under_a_five_hundredth_of_the_users_are_merged():
    cliques = [nx.complete_graph(size) for size in (40, 3, 2, 2)] + [nx.star_graph(952)]
    graph = Graph.from_networkx(nx.disjoint_union_all(cliques))
    assert np.bincount(Communities.detect(graph, cover=1).of_user).tolist() == [953, 40, 3, 2, 2]
    graph = Graph.from_networkx(nx.disjoint_union_all([*cliques, nx.path_graph(2)]))
    found = Communities.detect(graph, cover=1)
    assert (found.names[-1], np.bincount(found.of_user).tolist()) == ("rest", [953, 40, 3, 6])
    assert Communities.detect(graph, cover=1, smallest=0).count == 6


def test_the_shared_neighbours_of_a_hub_and_a_small_account_are_counted():
    network = nx.star_graph(400)
    network.add_edges_from((user, user + 1) for user in range(1, 200, 3))
    bridges = len(list(nx.local_bridges(network, with_span=False)))
    assert local_bridge_share(Graph.from_networkx(network)) == approx(bridges / network.size())
