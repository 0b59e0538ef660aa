import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import Graph, InputError, Links
from recommenders.graph import count_shared
from tests.networks import networks


def random_links(seed, user_count, count=15):
    ends = np.random.default_rng(seed).integers(
        0, max(user_count, 1), (2, count * bool(user_count))
    )
    return Links(*ends.astype(np.int32))


def pairs(graph, links):
    return list(zip(graph.labels[links.sources], graph.labels[links.targets], strict=True))


@given(networks())
def test_networkx_comes_back_as_it_was(network):
    graph = Graph.from_networkx(network)
    assert nx.utils.graphs_equal(graph.to_networkx(), network)
    assert graph.link_count == network.number_of_edges()


@given(networks(), st.integers(0, 99))
def test_adding_and_dropping_links_agree_with_networkx(network, seed):
    graph = Graph.from_networkx(network)
    links = random_links(seed, graph.user_count)
    named = pairs(graph, links)
    assert graph.has(links).tolist() == [network.has_edge(*pair) for pair in named]
    assert count_shared(graph.follows, links).tolist() == [
        len(set(network[u]) & set(network[v])) for u, v in named
    ]
    grown, thinned = network.copy(), network.copy()
    grown.add_edges_from([(u, v) for u, v in named if u != v and v not in network[u]], weight=1)
    thinned.remove_edges_from(named)
    assert nx.utils.graphs_equal(graph.with_links(links).to_networkx(), grown)
    assert nx.utils.graphs_equal(graph.without_links(links).to_networkx(), thinned)


def test_both_directions_add_up_unless_every_weight_is_one():
    mutual = [("a", "b"), ("b", "a")]
    assert Graph.from_pairs(mutual).neighbours("both")[0, 1] == 1
    weighted = Graph.from_pairs([*mutual, ("a", "b")])
    assert weighted.neighbours("both")[0, 1] == 3
    assert weighted.neighbours("both", weighted=False)[0, 1] == 1
    assert Graph.from_pairs([("a", "b")] * 2, directed=False).neighbours("both")[1, 0] == 2


@pytest.mark.parametrize("directed", [True, False])
def test_sums_of_fractional_weights_do_not_depend_on_row_order(directed):
    rng = np.random.default_rng(0)
    ends = random_links(0, 4, 500)
    links = Links(ends.sources, ends.targets, rng.random(500))
    one, other = (
        Graph.from_links(pd.RangeIndex(4), links[rng.permutation(500)], directed) for _ in "ab"
    )
    assert np.array_equal(one.follows.data, other.follows.data)


@pytest.mark.parametrize("weight", [-1, 0, "heavy", float("nan")])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(InputError, match="a→b"):
        Graph.from_networkx(nx.DiGraph([("a", "b", {"weight": weight})]))


def test_recommenders_stands_alone():
    check = (
        "import sys, recommenders as r; r.RECOMMENDERS.names(); r.RERANKERS.names();"
        "print({'simulator', 'mesa'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
