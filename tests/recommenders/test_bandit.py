"""`knn_bandit` against a literal version, which makes a Beta draw for every other user."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recommenders import Graph
from recommenders.candidates import CandidateFilter
from recommenders.feedback import FeedbackLog
from recommenders.models.bandit import KNNBandit
from tests.networks import networks, random_network

DRAWS = 1500


def with_refusals(graph, rounds):
    """In each round, everyone refuses one candidate, or none for −1."""
    log = FeedbackLog()
    for step, shown in enumerate(rounds):
        log.note(step, np.array(shown, np.int32)[:, None], np.zeros((len(shown), 1), bool))
    return graph.with_feedback(log.so_far(graph.present))


def literal_list(follows, user, k, prior, refused, rng):
    others = np.array([w for w in range(len(follows)) if w != user])
    c, f = follows[others] @ follows[user], follows[others].sum(axis=1)
    draws, found = rng.beta(1 + c, prior + f - c), {}
    for index in np.argsort(-draws):
        free = [
            v
            for v in np.flatnonzero(follows[others[index]])
            if v != user and not follows[user, v] and not follows[v, user] and v not in found
        ]
        least = [v for v in free if refused[v] == min(refused[x] for x in free)]
        if least:
            found[least[rng.integers(len(least))]] = draws[index]
        if len(found) == k:
            break
    return found


@pytest.mark.parametrize(
    ("network", "prior"),
    [
        (random_network(0, 30, 0.1), 100),
        (random_network(1, 30, 0.15, directed=False), 1.5),
        # More users share a followee than are put on the heap at once.
        (nx.barabasi_albert_graph(150, 8, seed=0), 10),
    ],
)
def test_lists_and_scores_have_the_distribution_of_the_literal_version(network, prior):
    graph, rng = Graph.from_networkx(network), np.random.default_rng(0)
    count, follows = graph.user_count, graph.follows.toarray()
    user, rounds = int(graph.degrees("out").argmax()), rng.integers(count, size=(count, count))
    graph, refused = with_refusals(graph, rounds), Counter(rounds[:, user])
    allowed, model = CandidateFilter.for_links(graph), KNNBandit(prior=prior)

    ours = [model.fit(graph, seed).top(3, allowed, np.array([user])) for seed in range(DRAWS)]
    ours = [dict(zip(x.candidates[user], x.scores[user], strict=True)) for x in ours]
    theirs = [literal_list(follows, user, 3, prior, refused, rng) for _ in range(DRAWS)]
    for place in range(3):
        scores = ([[*found.values()][place] for found in each] for each in (ours, theirs))
        assert stats.ks_2samp(*scores).pvalue > 1e-3
        listed = ([[*found][place] for found in each] for each in (ours, theirs))
        table = np.array([np.bincount(each, minlength=count) for each in listed])
        assert stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue > 1e-3


@given(networks(), st.integers(0, 99))
def test_a_list_ends_only_when_no_neighbour_is_left_to_propose(network, seed):
    graph = Graph.from_networkx(network)
    lists, follows = KNNBandit().recommend(graph, 20, seed=seed), graph.follows.toarray() > 0
    for user in np.flatnonzero(graph.linked):
        free = ~follows[user] & ~follows[:, user] & (np.arange(graph.user_count) != user)
        listed = lists.candidates[user][lists.filled[user]]
        assert len(listed) <= (follows & free).any(axis=1).sum()
        free[listed] = False
        # Whoever still has a followee to offer has used its one proposal.
        assert (follows & free).any(axis=1).sum() <= len(listed)


def test_a_neighbour_proposes_whom_the_user_has_refused_least():
    graph = Graph.from_pairs([(0, 2), (1, 2), (1, 3), (1, 4), (1, 5)])
    rounds = [[shown, -1, -1, -1, -1, -1] for shown in (3, 3, 4, 5, 5)]
    for refused, expected in (([], {3, 4, 5}), (rounds[:1], {4, 5}), (rounds, {4})):
        seen = with_refusals(graph, refused)
        assert {
            KNNBandit().recommend(seen, 1, seed=s).candidates[0, 0] for s in range(30)
        } == expected


def test_a_budget_that_cuts_nothing_changes_nothing():
    graph = Graph.from_networkx(random_network(0, 60, 0.1))
    exact, wide, narrow = (KNNBandit(budget=most).recommend(graph).scores for most in (0, 60, 2))
    np.testing.assert_array_equal(exact, wide)
    assert np.nanmean(narrow) < np.nanmean(exact)
