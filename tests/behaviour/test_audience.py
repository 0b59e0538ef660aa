"""Who is shown a list and when, and how much users read."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import InputError
from simulator.behaviour.activity import chances_with_mean
from simulator.model import SocialNetwork
from simulator.setup.scenario_file import load_scenario


def shown(model):
    model.step()
    return model.lists.filled.any(axis=1)


@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_an_even_share_of_linked_users_is_drawn_anew_at_each_step(build, assert_drawn, share):
    model = build(activity=f"even:share={share}")
    linked = model.graph.linked
    first, second = shown(model), shown(model)
    assert (~linked).any() and not first[~linked].any()
    assert_drawn(first[linked], share)
    assert_drawn((first & second)[linked], share**2)


def test_activity_by_posts_is_in_proportion_to_posts_and_reposts(build, assert_drawn):
    model = build(activity="by_posts:share=0.2")
    corpus, linked = model.graph.posts, model.graph.linked
    posted = np.append(corpus.authors, corpus.reposters.tocoo().col)
    counts = np.bincount(posted, minlength=len(linked))[linked]
    factor = min(
        np.linspace(0, 0.3, 3001), key=lambda c: abs(np.minimum(1, c * counts).mean() - 0.2)
    )
    active = np.array([shown(model)[linked] for _ in range(8)])
    assert_drawn(active, 0.2)
    for low, high in [(0, 0), (1, 1), (2, 4), (5, 9), (30, np.inf)]:
        chosen = (low <= counts) & (counts <= high)
        assert_drawn(active[:, chosen], np.minimum(1, factor * counts[chosen]))


@given(st.lists(st.sampled_from([0, 1, 2, 5, 1000]), min_size=1, max_size=12), st.floats(0, 1))
def test_capped_chances_have_the_mean_and_keep_their_proportions(weights, mean):
    weights = np.array(weights)
    chances = chances_with_mean(weights, mean)
    assert chances.mean() == pytest.approx(mean)
    assert ((chances >= 0) & (chances <= 1)).all()
    assert (np.diff(chances[np.argsort(weights)]) >= 0).all()
    free = (weights > 0) & (chances < 1)
    if free.any():
        assert chances == pytest.approx(np.minimum(1, weights * (chances[free] / weights[free])[0]))


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ({"first_step": 2, "last_step": 3}, [2, 3]),
        ({"first_step": 4}, [4, 5]),
        ({"last_step": 0}, []),
    ],
)
def test_the_recommender_is_on_only_between_its_steps(build, window, expected):
    model = build(intervention=window)
    assert [step for step in range(1, 6) if shown(model).any()] == expected
    assert sorted(set(model.link_changes["step"])) == expected


def test_a_window_that_ends_before_it_starts_is_refused():
    with pytest.raises(InputError, match="last_step 2 is before first_step 3"):
        load_scenario({"intervention": {"first_step": 3, "last_step": 2}})


def test_the_treated_stay_the_same_and_a_larger_share_includes_a_smaller(build, assert_drawn):
    few, many = (build(intervention={"treated": share}) for share in (0.3, 0.6))
    assert_drawn(few.treated, 0.3)
    assert_drawn(many.treated, 0.6)
    assert many.treated[few.treated].all()
    for _ in range(2):
        assert (shown(few) == few.treated & few.dataset.graph.linked).all()


def readers(network, authors, steps=2, **attention):
    """For each step, the (post, reader) pairs of a post by each of the authors."""
    posts = pd.DataFrame({"post_id": range(len(authors)), "user": authors, "hashtags": "tag"})
    model = SocialNetwork(
        seed=1, graph=network, posts=posts, recommender="none", attention=attention
    )
    for _ in range(steps):
        model.step()
        read = model.spread.readers_of(np.arange(len(authors)))
        assert model.metrics["receptions"].iloc[-1] == len(read)
        yield set(zip(read["post_id"].astype(int), read["reader"], strict=True))


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
@pytest.mark.parametrize("read", [0, 0.3, 1])
def test_each_post_is_read_by_chance_anew_at_each_step(assert_drawn, kind, read):
    fans = [f"fan{index}" for index in range(100)]
    first, second = readers(kind((fan, "star") for fan in fans), ["star"] * 50, read=read)
    sent = [(post, fan) for post in range(50) for fan in fans]
    assert_drawn([each in first for each in sent], read)
    assert_drawn([each in first and each in second for each in sent], read**2)


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
@pytest.mark.parametrize(("read", "repost"), [(1, 0.4), (0.7, 0.6), (1, 0)])
def test_a_cascade_goes_down_a_chain_by_both_chances(assert_drawn, kind, read, repost):
    chain = kind([("b", "a"), ("c", "b"), ("d", "c")])
    (reached,) = readers(chain, ["a"] * 4000, 1, read=read, repost=repost)
    for reposts, reader in enumerate("bcd"):
        chance = read * (read * repost) ** reposts
        assert_drawn([(post, reader) in reached for post in range(4000)], chance)


def test_each_arrival_is_another_chance_to_repost(assert_drawn):
    diamond = nx.DiGraph([("b", "a"), ("c", "a"), ("d", "b"), ("d", "c"), ("e", "d")])
    (reached,) = readers(diamond, ["a"] * 8000, 1, repost=0.5)
    assert_drawn([(post, "e") in reached for post in range(8000)], 1 - (1 - 0.5**2) ** 2)
