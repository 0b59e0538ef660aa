"""Diffusion, through the model, against a version that stores every reception."""

import math
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from recommenders import InputError
from recommenders.kernels.hashing import random_bits, uniform
from simulator import SocialNetwork
from simulator.diffusion.receptions import EVERY_THREAD, deal
from tests.literal_structure import gini
from tests.networks import networks, random_network, random_posts

COLUMNS = ["novelty", "novelty_authors", "diversity", "diversity_receptions", "receptions"]


def tags_of(post):
    return set(post.hashtags.casefold().split())


def readers_of(network, posts, post, reads, by_chance):
    reposters = set(posts.user[posts.repost_of == post.post_id])
    spreaders, followers = {post.user}, network.to_directed().pred
    while True:
        sent = {(s, r) for s in spreaders for r in followers[s] if reads(post, r)}
        more = {r for s, r in sent if r in reposters or by_chance(post, s, r)} - spreaders
        if not more:
            return {r for _, r in sent} - {post.user}
        spreaders |= more


def literal(network, posts, published, written, reads=lambda *_: True, by_chance=lambda *_: False):
    originals = posts[posts.repost_of == ""]
    knows = {user: set() for user in network}
    for post in originals[written(originals)].itertuples():
        knows[post.user] |= tags_of(post)
    receptions = [
        (reader, post.post_id, tag)
        for post in originals[published(originals)].itertuples()
        for reader in readers_of(network, posts, post, reads, by_chance)
        for tag in tags_of(post)
    ]
    hashtags = set().union(*map(tags_of, originals.itertuples()))
    novel = [tag not in knows[reader] for reader, _, tag in receptions]
    of_authors = [tag not in knows[reader] for reader, _, tag in receptions if knows[reader]]
    reached = Counter(tag for _, tag in {(reader, tag) for reader, _, tag in receptions})
    counted = Counter(tag for *_, tag in receptions)
    indices = [gini([counts[tag] for tag in hashtags]) for counts in (reached, counted)]
    values = [
        *(np.mean(flags) if flags else math.nan for flags in (novel, of_authors)),
        *(math.nan if index is None else float(1 - index) for index in indices),
        len(receptions),
    ]
    return pytest.approx(values, nan_ok=True)


def everything(posts):
    return posts.timestamp.notna()


def last_row(model):
    return model.metrics[COLUMNS].astype(float).iloc[-1].tolist()


@given(networks(), st.integers(0, 99))
def test_replay_agrees_with_the_definition_as_the_network_grows(network, seed):
    assume(network.number_of_edges())
    posts = random_posts(seed, network)
    model = SocialNetwork(seed=1, graph=network, posts=posts, list_size=2, acceptance="all")
    for _ in range(2):
        assert last_row(model) == literal(model.to_networkx(), posts, everything, everything)
        model.step()


@given(networks(), st.integers(0, 99), st.sampled_from([1, 0.6]), st.sampled_from([0, 0.3]))
def test_attention_agrees_with_the_definition(network, seed, read, repost):
    assume(network.number_of_edges())
    posts = random_posts(seed, network)
    model = SocialNetwork(
        seed=1, graph=network, posts=posts, attention={"read": read, "repost": repost}
    )
    model.step()
    user, post_index = model.graph.labels.get_loc, model.corpus.ids.get_loc

    def reads(post, reader):
        return uniform(model.stream("reading"), post_index(post.post_id), user(reader)) < read

    def by_chance(post, spreader, reader):
        key = random_bits(model.stream("reposting"), post_index(post.post_id), user(spreader))
        return uniform(np.uint64(key), 0, user(reader)) < repost

    network = model.to_networkx()
    assert last_row(model) == literal(network, posts, everything, everything, reads, by_chance)
    reader = model.labels[0]
    assert set(model.user(reader).timeline().post_id) == {
        post.post_id
        for post in posts[posts.repost_of == ""].itertuples()
        if reader in readers_of(network, posts, post, reads, by_chance)
    }


@pytest.mark.parametrize("attention", [{}, {"read": 0.6}, {"read": 0.9, "repost": 0.2}])
def test_threads_that_share_a_hashtag_count_what_one_thread_does(monkeypatch, attention):
    network = random_network(1, 40, 0.15, isolated=2)
    posts = random_posts(1, network, 200)
    posts.loc[posts.index % 8 > 0, "hashtags"] = "trend"
    users = pd.DataFrame({"user": list(network), "group": ["left", "right", None] * 14})
    counts = []
    for threads in ("1", "2", "7"):
        monkeypatch.setenv("WEAKTIES_THREADS", threads)
        spread = SocialNetwork(
            seed=1, graph=network, posts=posts, users=users, attention=attention
        ).spread
        counts.append([column.tolist() for column in spread.counts])
    assert counts[0] == counts[1] == counts[2]
    assert spread.counts.receptions_of_hashtag.max() > 0.6 * spread.counts.received.sum()


@given(st.lists(st.integers(0, 1000), min_size=1), st.integers(1, 8))
def test_no_thread_gets_a_hashtag_that_is_more_than_its_share(costs, threads):
    costs = np.array(costs, float)
    alone = deal(costs, np.argsort(-costs), threads) != EVERY_THREAD
    assert (costs[alone] <= costs.sum() / threads).all()
    assert threads > 1 or alone.all()


def test_cascades_too_large_to_keep_are_found_again():
    network = nx.cycle_graph([f"u{user}" for user in range(15)])
    posts = random_posts(0, network, 60)
    model = SocialNetwork(seed=1, graph=network, posts=posts, attention={"repost": 1})
    # Far more reposts than the network has links, or the data has reposts.
    assert model.spread.readers_of(np.arange(60)).reposted.sum() == 60 * 14
    assert last_row(model) == literal(
        network, posts, everything, everything, by_chance=lambda *_: True
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_timeline_spreads_one_slice_a_step(seed):
    posts = random_posts(seed, [f"u{user}" for user in range(12)], count=80)
    start = pd.Timestamp("2024-01-05", tz="UTC")
    changes = {"data.start": start, "diffusion.schedule": "timeline"}
    model = SocialNetwork(rng=1, posts=posts, steps=3, list_size=2, **changes)
    assert np.isnan(last_row(model)).all()
    later = sorted(posts.timestamp[(posts.repost_of == "") & (posts.timestamp >= start)])
    for step in (1, 2, 3):
        model.step()
        own = [time for rank, time in enumerate(later) if rank * 3 // len(later) == step - 1]
        assert last_row(model) == literal(
            model.to_networkx(),
            posts,
            lambda p, own=own: p.timestamp.isin(own),
            lambda p, own=own: p.timestamp <= own[-1],
        )


@pytest.mark.parametrize("stray", ["1970-01-02", "2099-01-01"])
@pytest.mark.parametrize("steps", [4, 7])
def test_a_stray_date_empties_no_slice(stray, steps):
    network = nx.complete_graph(["a", "b", "c"], nx.DiGraph)
    posts = random_posts(0, network, 40).query("repost_of == ''").assign(hashtags="x")
    posts.loc[0, "timestamp"] = pd.Timestamp(stray, tz="UTC")
    changes = {"diffusion.schedule": "timeline", "steps": steps}
    model = SocialNetwork(seed=1, graph=network, posts=posts, **changes)
    model.run_model()
    sizes = model.metrics.receptions[1:] / 2
    assert sizes.sum() == 40 and sizes.max() - sizes.min() <= 1


def test_replay_can_keep_only_the_later_posts():
    posts = random_posts(0, [f"u{user}" for user in range(12)], count=80)
    start = pd.Timestamp("2024-01-05", tz="UTC")
    model = SocialNetwork(seed=1, posts=posts, data={"start": start}, diffusion={"posts": "later"})

    def later(posts):
        return posts.timestamp >= start

    assert last_row(model) == literal(model.to_networkx(), posts, later, everything)


def test_a_timeline_needs_time_after_the_start():
    posts = random_posts(0, ["a", "b", "c"])
    with pytest.raises(InputError, match=r"data\.start"):
        SocialNetwork(seed=1, posts=posts, diffusion={"schedule": "timeline"})


def test_a_timeline_on_a_network_without_times_covers_all_the_posts():
    network = nx.complete_graph(["a", "b", "c"], nx.DiGraph)
    posts = random_posts(0, network)
    replay = SocialNetwork(seed=1, graph=network, posts=posts)
    timeline = SocialNetwork(
        seed=1, graph=network, posts=posts, steps=4, diffusion={"schedule": "timeline"}
    )
    timeline.run_model()
    assert timeline.metrics.receptions.sum() == replay.metrics.receptions[0] > 0


def test_an_agent_shows_its_timeline_and_known_hashtags():
    network = nx.DiGraph([("bo", "ann"), ("cy", "bo"), ("di", "cy")])
    posts = pd.DataFrame(
        [("1", "ann", "", "Cats dogs"), ("2", "bo", "1", ""), ("3", "cy", "", "cats")],
        columns=["post_id", "user", "repost_of", "hashtags"],
    )
    model = SocialNetwork(seed=1, graph=network, posts=posts)
    assert model.user("cy").known_hashtags == {"cats"}
    assert model.user("cy").timeline().values.tolist() == [
        ["1", "ann", "bo", False, ["cats", "dogs"], ["dogs"]]
    ]
    readers = model.spread.readers_of(model.spread.posts_with("#DOGS"))
    assert readers[["reader", "reposted"]].values.tolist() == [["bo", True], ["cy", False]]


def test_without_posts_the_measures_are_empty():
    assert SocialNetwork(seed=1, graph=nx.path_graph(5)).metrics[COLUMNS].isna().all(axis=None)
