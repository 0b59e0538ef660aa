"""Unfollowing rules, against their settings."""

import numpy as np
import pytest
from hypothesis import given

from recommenders import Links
from simulator.history import UNFOLLOWED
from simulator.model import SocialNetwork
from tests.behaviour.pairs import links_of, pairs
from tests.networks import networks


def changes(model):
    """Take a step. Returns the links before it, those that came, and those that went."""
    before, directed = links_of(model.graph), model.graph.directed
    model.step()
    came = model.history.added(range(model.steps, model.steps + 1))
    went = model.history.of(model.steps, UNFOLLOWED)
    return before, pairs(came, directed), pairs(went, directed)


@pytest.mark.parametrize("rate", [0, 0.1, 1])
def test_older_links_go_at_random_at_the_rate(build, assert_drawn, rate):
    model = build(unfollowing=f"random:rate={rate}")
    for _ in range(3):
        before, came, went = changes(model)
        assert went <= before
        assert_drawn([link in went for link in before], rate)
        assert links_of(model.graph) == (before | came) - went


@pytest.mark.parametrize("starting_links", [False, True])
@pytest.mark.parametrize(("lifetime", "rate"), [(1, 1), (2, 1), (2, 0.4)])
def test_links_go_by_age(build, assert_drawn, lifetime, rate, starting_links):
    rule = {"name": "age", "lifetime": lifetime, "rate": rate, "starting_links": starting_links}
    # This recommender brings dropped links back, and they must start again from age 0.
    model = build(unfollowing=rule, recommender="popularity", acceptance="first")
    born = dict.fromkeys(links_of(model.graph), 0 if starting_links else np.inf)
    returned = 0
    for step in range(1, 8):
        before, came, went = changes(model)
        old = {link for link in before if step - born[link] >= lifetime}
        assert went <= old
        if old:
            assert_drawn([link in went for link in old], rate)
        returned += len(came & born.keys())
        born |= dict.fromkeys(came, step)
    assert returned


@pytest.mark.parametrize("acceptance", ["first:rate=0.2", "position", "all"])
def test_one_for_one_holds_the_links_and_spares_new_ones_while_it_can(build, acceptance):
    model = build(unfollowing="one_for_one", acceptance=acceptance, organic={"newcomers": {}})
    for _ in range(3):
        before, came, went = changes(model)
        assert model.graph.link_count == len(before)
        assert len(went & before) == min(len(came), len(before))


def test_one_for_one_takes_a_random_link_of_the_user_who_gained_one(build, dataset, assert_drawn):
    model, start = build(1, unfollowing="one_for_one", acceptance="first:rate=0.3"), dataset.graph
    gained = np.unique(model.history.added(range(1, 2)).sources)
    followees, rows = start.degrees("out"), start.follows
    gained = gained[followees[gained] > 0]
    kept = start.follows.multiply(model.graph.follows).tocsr()
    assert (np.diff(kept.indptr)[gained] < followees[gained]).all()

    rule, some = model.settings.unfollowing, np.flatnonzero(followees == 5)
    # Two new links each, of users who can all pay for them.
    went = pairs(rule.dropped(model, start, Links(some.repeat(2), some.repeat(2))))
    for place in range(5):
        links = zip(some, rows.indices[rows.indptr[some] + place], strict=True)
        assert_drawn([link in went for link in links], 2 / 5)


def test_one_for_one_takes_what_a_user_lacks_from_any_link(build, dataset, assert_drawn):
    model, start = build(1, unfollowing="one_for_one"), dataset.graph
    lacking = np.flatnonzero(~start.linked)[:1].repeat(1000)
    went = model.settings.unfollowing.dropped(model, start, Links(lacking, lacking))
    assert len(pairs(went) & links_of(start)) == 1000
    middle = start.user_count // 2
    assert_drawn(went.sources < middle, (start.links().sources < middle).mean())


@given(networks().filter(lambda network: network.number_of_edges()))
def test_one_for_one_holds_the_links_of_any_network(network):
    organic = {"strangers": {"rate": 2}, "newcomers": {"rate": 1, "followed": 0.5}}
    model = SocialNetwork(
        seed=1, graph=network, acceptance="all", organic=organic, unfollowing="one_for_one"
    )
    for _ in range(3):
        model.step()
    assert set(model.metrics["links"]) == {network.number_of_edges()}
