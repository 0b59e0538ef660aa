"""Organic rules, against their settings."""

from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from recommenders import Graph, Links
from simulator.behaviour.organic import ORGANIC, TRIES
from simulator.model import SocialNetwork
from tests.behaviour.pairs import links_of, pairs
from tests.networks import networks, random_network

AT_RATE = ["friends_of_friends", "popularity", "strangers"]


def proposals(model, rule, times):
    """What a rule proposes on the same network, with other draws each time."""
    model.step()
    lots = [ORGANIC.build(rule).new_links(model, key) for key in range(times)]
    return sum(lots, Links.none())


def literal_chances(network, rule, user):
    """Whom one look by the user meets."""
    linked = [other for other in network if network.degree(other)]
    if rule == "strangers":
        return Counter(dict.fromkeys(linked, 1 / len(linked)))
    if rule == "popularity":
        followers = dict(network.to_directed().in_degree)
        return Counter({other: followers[other] / sum(followers.values()) for other in linked})
    either, chances = network.to_undirected(as_view=True), Counter()
    for friend in either[user]:
        for other in either[friend]:
            chances[other] += 1 / len(list(either[user])) / len(list(either[friend]))
    return chances


@pytest.mark.parametrize("rule", AT_RATE)
@pytest.mark.parametrize("rate", [0.1, 1.5])
def test_links_come_at_the_rate(build, dataset, rule, rate):
    model = build(1, recommender="none", organic={rule: {"rate": rate}})
    made, linked = model.history.of(1, rule), dataset.graph.linked
    # Rounding to whole links is the only random part of their number.
    deviation = np.sqrt(linked.sum() * (rate % 1) * (1 - rate % 1))
    assert abs(len(made) - rate * linked.sum()) < 4 * deviation
    assert linked[made.sources].all() and linked[made.targets].all()
    assert model.graph.link_count == dataset.graph.link_count + len(made)


@pytest.mark.parametrize("rule", AT_RATE)
@pytest.mark.parametrize("directed", [True, False])
def test_each_pair_is_linked_at_the_chance_of_its_rule(assert_drawn, rule, directed):
    network = random_network(1, 60, 0.05, directed, isolated=3)
    model = SocialNetwork(seed=1, graph=network, recommender="none")
    rate, times = 0.2, 500
    made = proposals(model, f"{rule}:rate={rate}", times)
    counts = Counter(zip(model.labels[made.sources], model.labels[made.targets], strict=True))
    expected = {}
    for user in (user for user in network if network.degree(user)):
        chances = literal_chances(network, rule, user)
        miss = sum(chances.pop(other, 0) for other in [user, *network[user]])
        looks = sum(miss**attempt for attempt in range(TRIES))
        expected |= {(user, other): rate * times * looks * chances[other] for other in +chances}
    assert counts.keys() <= expected.keys()
    chi_square = sum((counts[pair] - mean) ** 2 / mean for pair, mean in expected.items())
    assert chi_square < len(expected) + 4 * sum(2 + 1 / mean for mean in expected.values()) ** 0.5
    assert len(made) == pytest.approx(sum(expected.values()), rel=0.05)


@pytest.mark.parametrize("rule", AT_RATE)
@given(network=networks())
def test_meeting_chances_are_those_of_a_literal_look(rule, network):
    graph = Graph.from_networkx(network)
    linked = np.flatnonzero(graph.linked)
    for user in linked:
        literal = literal_chances(network, rule, graph.labels[user])
        chances = ORGANIC.find(rule).meeting_chances(graph, Links(linked * 0 + user, linked))
        assert chances == pytest.approx([literal[other] for other in graph.labels[linked]])


@pytest.mark.parametrize("skew", [0, 0.5, 1])
def test_skew_shares_links_by_followees(build, dataset, skew):
    made = proposals(build(recommender="none"), f"strangers:rate=0.3,skew={skew}", 20)
    followees, linked = dataset.graph.degrees("out"), dataset.graph.linked
    weights = linked * (1 + followees) ** skew
    for chosen in (followees < 2, (followees >= 2) & (followees < 10), followees >= 10):
        expected = 20 * 0.3 * linked.sum() * weights[chosen].sum() / weights.sum()
        assert abs(chosen[made.sources].sum() - expected) < 4 * expected**0.5


def test_fade_lowers_the_rate_from_the_second_step(build, dataset):
    model = build(4, recommender="none", organic={"strangers": {"rate": 1, "fade": 0.4}})
    made = [len(model.history.of(step, "strangers")) for step in range(1, 5)]
    assert made[0] == dataset.graph.linked.sum()
    assert np.array(made) / made[0] == pytest.approx([1, 0.6, 0.36, 0.216], abs=0.035)


def test_a_user_who_follows_everyone_gives_up():
    organic = {rule: {"rate": 3} for rule in AT_RATE}
    model = SocialNetwork(seed=1, graph=nx.complete_graph(4), recommender="none", organic=organic)
    model.step()
    assert model.link_changes.empty


@pytest.fixture(params=[True, False], ids=["directed", "undirected"])
def half_outside(request):
    network = nx.DiGraph(nx.scale_free_graph(1000, seed=1))
    network.add_nodes_from(range(1000, 2000))
    return SocialNetwork(
        rng=1, graph=network, recommender="none", **{"data.directed": request.param}
    )


@pytest.mark.parametrize(("links", "followed"), [(1, 0), (2.25, 0.3), (3, 1)])
def test_newcomers_join_at_the_rate_with_their_links(half_outside, assert_drawn, links, followed):
    rule = f"newcomers:rate=0.6,links={links},followed={followed}"
    made, linked = proposals(half_outside, rule, 1), half_outside.graph.linked
    assert (linked[made.sources] != linked[made.targets]).all()
    follows, gets = (
        np.bincount(end, minlength=2000)[~linked] for end in (made.sources, made.targets)
    )
    joined = follows + gets > 0
    assert_drawn(joined, 0.6 * linked.sum() / len(joined))
    assert_drawn((follows + gets)[joined] - int(links), links % 1)
    assert_drawn(gets[joined] > 0, followed)


@pytest.mark.parametrize("followed", [0, 1])
@pytest.mark.parametrize("preferential", [0, 0.4, 1])
def test_newcomers_attach_by_preference(half_outside, assert_drawn, preferential, followed):
    rule = f"newcomers:rate=0.5,preferential={preferential},followed={followed}"
    made, graph = proposals(half_outside, rule, 10), half_outside.graph
    degrees = graph.degrees("out" if followed else "in")
    hubs = degrees >= 5
    by_links, evenly = degrees[hubs].sum() / degrees.sum(), hubs.sum() / graph.linked.sum()
    chance = preferential * by_links + (1 - preferential) * evenly
    assert_drawn(hubs[made.sources if followed else made.targets], chance)


def test_newcomers_stop_when_all_have_joined(build):
    model = build(2, recommender="none", organic={"newcomers": {"rate": 1}})
    assert model.graph.linked.all()
    assert set(model.link_changes["step"]) == {1}


@pytest.mark.parametrize("rate", [0.3, 1])
def test_users_follow_an_author_met_only_through_a_repost(build, assert_drawn, rate):
    model = build(recommender="none", organic={"reposts": {"rate": rate}})
    read, start = model.spread.readers_of(np.arange(len(model.corpus))), model.graph
    ends = (start.labels.get_indexer(read[end]) for end in ("reader", "author"))
    met = Links(*ends)
    met = met[~start.has(met)]
    made = model.settings.organic["reposts"].new_links(model, 7)
    assert pairs(made) <= pairs(met)
    counts = np.bincount(made.sources, minlength=start.user_count)
    assert counts.max() == 1
    assert_drawn(counts[np.unique(met.sources)], rate)
    # Each post that reached a user in this way is as likely to be the one.
    posts = Counter(zip(met.sources, met.targets, strict=True))
    favourite = {user: author for (user, author), _ in reversed(posts.most_common())}
    totals = Counter(met.sources)
    assert_drawn(
        [
            favourite[user] == author
            for user, author in zip(made.sources, made.targets, strict=True)
        ],
        np.array([posts[user, favourite[user]] / totals[user] for user in made.sources]),
    )


def test_the_real_future_comes_in_equal_slices_of_time(build, dataset):
    model = build(4, steps=4, recommender="none", organic={"real_future": {}})
    future, directed = dataset.future, dataset.graph.directed
    ends = np.linspace(dataset.start_time, future.times.max(), 5)
    for step in range(1, 5):
        real = pairs(future[future.times <= ends[step]], directed) - links_of(dataset.graph)
        assert pairs(model.history.added(range(step + 1)), directed) == real


def test_a_future_without_times_comes_in_equal_shares(dataset, assert_drawn):
    untimed = replace(dataset, future=replace(dataset.future, times=None), start_time=None)
    model = SocialNetwork(
        seed=1, dataset=untimed, steps=3, recommender="none", organic={"real_future": {}}
    )
    for _ in range(3):
        model.step()
    assert links_of(model.graph) == links_of(dataset.graph.with_links(dataset.future))
    for step in (1, 2, 3):
        assert_drawn(model.link_changes["step"] == step, 1 / 3)


@pytest.mark.parametrize("times", [{}, {"timestamp": [5]}])
def test_a_future_that_only_repeats_the_start_adds_nothing(times):
    edges = pd.DataFrame({"source": ["a"], "target": ["b"], **times})
    model = SocialNetwork(
        seed=1, graph=edges, test_edges=edges, steps=1, organic={"real_future": {}}
    )
    model.step()
    assert model.link_changes.empty


@pytest.mark.parametrize("stray", [2e8, 4e9])
def test_a_stray_date_does_not_crowd_the_real_future_into_one_step(stray):
    times = np.append(1.6e9 + np.arange(80), stray)
    later = pd.DataFrame({"source": range(81), "target": 100, "timestamp": times})
    start = pd.DataFrame({"source": range(100), "target": range(1, 101)})
    rules = {"recommender": "none", "organic": {"real_future": {}}}
    model = SocialNetwork(seed=1, graph=start, test_edges=later, steps=4, **rules)
    model.run_model()
    assert sorted(model.metrics.organic[1:]) == [20, 20, 20, 21]
