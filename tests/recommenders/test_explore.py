"""The `explore` reranker, against what it promises."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import RECOMMENDERS, Communities, Graph, InputError
from recommenders.contract import RerankerContract
from recommenders.feedback import FeedbackLog
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.explore import Explore
from tests.networks import networks, random_network


def lists_of(graph, k, reranker=None, seed=0):
    communities = Communities.given(np.zeros(graph.user_count))
    recommender = RECOMMENDERS.build("common_neighbours")
    return recommender.recommend(graph, k, seed=seed, reranker=reranker, communities=communities)


@given(networks(30), st.integers(1, 4), st.sampled_from(["pool", "everyone"]), st.integers(0, 99))
def test_in_turn_each_last_place_goes_to_a_least_shown_candidate(network, given, among, seed):
    graph, log = Graph.from_networkx(network), FeedbackLog()
    users = np.arange(graph.user_count)
    past = np.random.default_rng(seed).integers(len(users) or 1, size=(len(users), 1))
    log.note(1, past.astype(np.int32), past < 0)
    graph = graph.with_feedback(log.so_far(graph.present))
    found = lists_of(graph, 4, Explore(share=given / 4, among=among, pool=8), seed)
    pools = [row[row >= 0].tolist() for row in lists_of(graph, 8, seed=seed).candidates]

    lists = [pool[: 4 - given] for pool in pools]
    shown = np.bincount([*past.ravel(), *(v for kept in lists for v in kept)] or [0], minlength=99)
    either = graph.neighbours("both").toarray()
    for user in np.argsort(uniforms(stream(seed, "explore order"), users)):
        anyone = [v for v in users if graph.linked[v] and v != user and not either[user, v]]
        for _ in range(given if pools[user] else 0):
            free = [v for v in (pools[user] if among == "pool" else anyone) if v not in lists[user]]
            if free:
                least = [v for v in free if shown[v] == shown[free].min()]
                chosen = found.candidates[user, len(lists[user])]
                assert chosen in (least[:1] if among == "pool" else least)
                lists[user].append(chosen)
                shown[chosen] += 1
    assert [row[row >= 0].tolist() for row in found.candidates] == lists


def test_a_fraction_of_a_place_is_a_chance():
    graph = Graph.from_networkx(random_network(0, 1000, 0.01))
    plain = lists_of(graph, 1).candidates
    for share in (0, 0.3):
        changed = lists_of(graph, 1, Explore(share=share, among="everyone")).candidates != plain
        assert changed.mean() == pytest.approx(share, abs=share / 7)


def test_a_pool_with_nothing_to_add_is_refused():
    with pytest.raises(InputError, match="explore:pool=20"):
        Explore(pool=10).pool_size(10)


class TestAmongEveryone(RerankerContract):
    reranker = Explore(among="everyone", share=0.35)
