import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import Communities, Graph, InputError
from recommenders.structure.gini import gini
from recommenders.structure.measures import measure_structure
from tests import literal_structure as literal
from tests.networks import networks, random_network


def exact(value):
    return pytest.approx(math.nan if value is None else float(value), nan_ok=True)


@given(networks(), st.integers(1, 4))
def test_measures_agree_with_their_definitions(network, count):
    graph = Graph.from_networkx(network)
    community = {user: index % count for index, user in enumerate(graph.labels)}
    measured = measure_structure(graph, Communities.given(list(community.values())))
    for name, measure in literal.MEASURES.items():
        assert measured[f"{name}_complement"] == exact(measure(literal.arcs_of(network), community))


@pytest.mark.parametrize("directed", [True, False])
def test_measures_agree_with_networkx(directed):
    network = random_network(4, 80, 0.1, directed, weighted=True)
    graph = Graph.from_networkx(network)
    of_user = np.arange(80) % 3
    measured = measure_structure(graph, Communities.given(of_user))
    parts = [set(graph.labels[of_user == part]) for part in range(3)]
    plain = nx.community.modularity(network, parts, weight=None)
    inside = sum(network.subgraph(part).size() for part in parts) / network.size()
    # Ours divides Newman's modularity by the most that it could be.
    assert measured["modularity_complement"] == exact((1 - plain / (1 - inside + plain)) / 2)
    if not directed:
        assert measured["clustering_complement"] == exact(1 - nx.transitivity(network))


@given(st.lists(st.integers(0, 50), max_size=12))
def test_gini_agrees_with_its_definition(values):
    assert gini(np.array(values)) == exact(literal.gini(values))


def cliques(sizes):
    return Graph.from_networkx(nx.disjoint_union_all(map(nx.complete_graph, sizes)))


def test_small_communities_are_merged_until_the_kept_cover_enough():
    graph = cliques([120, 60, 19, 1, 1, 2])
    found = Communities.detect(graph)
    assert found.names == ["1", "2", "3", "rest"]
    assert np.bincount(found.of_user).tolist() == [120, 60, 19, 4]
    assert found.merged_share == pytest.approx(2 / 201)


def test_at_most_thirty_communities_are_kept():
    found = Communities.detect(cliques([4] * 50))
    assert (found.count, found.merged_share) == (31, pytest.approx(20 / 50))


def test_louvain_is_seeded_and_as_good_as_networkx():
    network = nx.powerlaw_cluster_graph(1500, 3, 0.3, seed=1)
    graph = Graph.from_networkx(network)
    one, same, other = (Communities.detect(graph, seed, 1, 1000).of_user for seed in (1, 1, 2))
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)
    ours = [set(graph.labels[one == part]) for part in set(one)]
    theirs = nx.community.louvain_communities(network, seed=1)
    assert nx.community.modularity(network, ours) > nx.community.modularity(network, theirs) - 0.02


def test_a_given_partition_is_kept_and_has_a_limit():
    assert Communities.given(["b", None, "a", "b"]).of_user.tolist() == [1, 2, 0, 1]
    with pytest.raises(InputError, match="10,000"):
        Communities.given(range(10_001))
