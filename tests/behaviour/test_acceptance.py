"""Acceptance rules and the cooldown, against their settings."""

import math
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
from scipy.stats import norm

from recommenders import InputError
from simulator.model import SocialNetwork
from tests.behaviour.pairs import pairs

BY_RANK = np.array([1 / math.log2(rank + 1) for rank in range(1, 11)])
BY_RANK /= BY_RANK.sum()


def decisions(model, steps=4):
    """The user, candidates and accepted places of every full list."""
    seen = []
    for _ in range(steps):
        model.step()
        full = model.lists.filled.all(axis=1)
        seen.append((np.flatnonzero(full), model.lists.candidates[full], model.accepted[full]))
    return map(np.concatenate, zip(*seen, strict=True))


def test_all_accepts_every_link_shown(build):
    model = build(1, acceptance="all", recommender="bm25")
    assert (model.accepted == model.lists.filled).all()
    assert model.graph.has(model.lists.links()).all()


@pytest.mark.parametrize("rate", [0, 0.3, 1, 6])
def test_position_accepts_each_rank_at_its_chance(build, assert_drawn, rate):
    _, _, accepted = decisions(build(acceptance=f"position:rate={rate}"))
    chances = np.minimum(1, rate * BY_RANK)
    for place in range(10):
        assert_drawn(accepted[:, place], chances[place])
    assert_drawn(accepted[:, 1] & accepted[:, 2], chances[1] * chances[2])


@pytest.mark.parametrize("rate", [0.4, 1])
def test_first_accepts_only_the_top(build, assert_drawn, rate):
    _, _, accepted = decisions(build(acceptance=f"first:rate={rate}"))
    assert not accepted[:, 1:].any()
    assert_drawn(accepted[:, 0], rate)


@pytest.mark.parametrize("rate", [0.4, 1])
def test_one_at_random_accepts_any_one_place(build, assert_drawn, rate):
    _, _, accepted = decisions(build(acceptance=f"one_at_random:rate={rate}"))
    assert accepted.sum(axis=1).max() == 1
    assert_drawn(accepted.any(axis=1), rate)
    for place in range(10):
        assert_drawn(accepted[:, place], rate / 10)


def test_one_at_random_takes_one_of_a_short_list_too(build):
    model = build(1, acceptance="one_at_random", recommender="common_neighbours", list_size=50)
    lengths = model.lists.filled.sum(axis=1)
    assert ((lengths > 0) & (lengths < 25)).sum() > 50
    assert (model.accepted.sum(axis=1) == (lengths > 0)).all()


@pytest.mark.parametrize("variation", [0, 0.8])
def test_users_differ_by_a_lasting_log_normal_factor(build, assert_drawn, variation):
    model = build(acceptance=f"first:rate=0.3,variation={variation}")
    linked, steps = model.graph.linked, 6
    counts = np.zeros(linked.sum())
    for _ in range(steps):
        model.step()
        counts += model.accepted[linked, 0]
    factors = np.exp(variation * norm.ppf(np.linspace(0, 1, 20001)[1:-1]) - variation**2 / 2)
    chances = np.minimum(1, 0.3 * factors)
    for count in range(steps + 1):
        binomial = math.comb(steps, count) * chances**count * (1 - chances) ** (steps - count)
        assert_drawn(counts == count, binomial.mean())


@pytest.mark.parametrize(("floor", "rate"), [(0, 1), (0.3, 2), (0.5, 8)])
def test_group_affinity_scales_the_chance_for_other_groups(build, assert_drawn, floor, rate):
    model = build(acceptance=f"group_affinity:floor={floor},rate={rate}")
    users, candidates, accepted = decisions(model)
    group = model.dataset.users["group"].to_numpy(object)
    same = group[users, None] == group[candidates]
    chances = np.minimum(1, rate * BY_RANK * np.where(same, 1, floor))
    for chosen in (same, ~same):
        assert_drawn(accepted[chosen], chances[chosen])


def test_users_without_a_group_have_nothing_in_common():
    rule = "group_affinity:floor=0,rate=100"
    network = nx.cycle_graph(12)
    nx.set_node_attributes(network, dict.fromkeys(range(4), "a"), "group")
    model = SocialNetwork(seed=1, graph=network, recommender="random", acceptance=rule)
    model.step()
    made = model.link_changes
    assert set(map(frozenset, made[["source", "target"]].to_numpy())) == {
        frozenset(pair) for pair in [(0, 2), (0, 3), (1, 3)]
    }


def test_hashtag_affinity_follows_the_cosine(build, assert_drawn):
    model = build(acceptance="hashtag_affinity:floor=0.1,rate=3")
    corpus, used = model.graph.posts, defaultdict(set)
    assert 0 < len(corpus) < len(model.corpus)
    for post, (tags, reposters) in enumerate(
        zip(corpus.tags.tolil().rows, corpus.reposters.tolil().rows, strict=True)
    ):
        for user in [corpus.authors[post], *reposters]:
            used[user].update(tags)

    def cosine(user, other):
        return len(used[user] & used[other]) / math.sqrt(len(used[user]) * len(used[other]) or 1)

    users, candidates, accepted = decisions(model)
    cosines = np.vectorize(cosine, [float])(users[:, None], candidates)
    chances = 3 * BY_RANK * (0.1 + 0.9 * cosines)
    for chosen in (cosines == 0, (cosines > 0) & (cosines < 0.3), cosines >= 0.3):
        assert_drawn(accepted[chosen], chances[chosen])


def test_real_future_accepts_exactly_what_really_came(build, dataset):
    model, directed = build(1, acceptance="real_future", recommender="bm25"), dataset.graph.directed
    expected = pairs(model.lists.links(), directed) & pairs(dataset.future, directed)
    assert len(expected) > 50
    assert pairs(model.lists.links(model.accepted), directed) == expected


@pytest.mark.parametrize("cooldown", [0, 1, 3])
def test_a_refused_link_is_hidden_for_the_cooldown_and_no_longer(build, cooldown):
    model = build(recommender="popularity", acceptance="position:rate=0.5", cooldown=cooldown)
    refused_at, waits = {}, set()
    for step in range(1, 7):
        model.step()
        shown = pairs(model.lists.links())
        waits |= {step - refused_at[link] for link in shown & refused_at.keys()}
        refused_at |= dict.fromkeys(pairs(model.lists.links(~model.accepted)), step)
    assert min(waits) == cooldown + 1


@pytest.mark.parametrize(
    ("changes", "cure"),
    [
        ({"acceptance": "real_future"}, "data.start"),
        ({"acceptance": "hashtag_affinity"}, "data.posts"),
        ({"acceptance": "group_affinity"}, "data.users"),
        ({"activity": "by_posts"}, "data.posts"),
        ({"organic": {"reposts": {}}}, "data.posts"),
        ({"organic": {"real_future": {}}}, "data.start"),
    ],
)
def test_a_rule_without_its_data_names_the_key_to_set(changes, cure):
    with pytest.raises(InputError, match=f"needs .*{cure}"):
        SocialNetwork(rng=1, graph=nx.path_graph(5), **changes)
