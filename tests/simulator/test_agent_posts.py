"""Agents read their timelines, repost from them, and write posts."""

import copy
import pickle
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.literal_structure import gini
from tests.networks import networks, random_network, random_posts
from tests.simulator.test_diffusion import tags_of
from weakties import SocialNetwork, UserAgent

TIMELINE = {"diffusion.schedule": "timeline", "seed": 1}


class Echo(UserAgent):
    def repost(self):
        return self.timeline().post_id


def test_a_repost_from_the_timeline_goes_out_at_the_next_step():
    chain = nx.DiGraph([("b", "a"), ("c", "b"), ("d", "c"), ("b", "c")])
    posts = pd.DataFrame({"post_id": ["p"], "user": "a", "hashtags": "x", "timestamp": 1.7e9})
    options = {"graph": chain, "posts": posts, "recommender": "none", "steps": 5}
    model, read = SocialNetwork(agent_class=Echo, **options, **TIMELINE), []
    while model.running:
        model.step()
        read.append(
            {a.label: list(a.timeline().heard_from) for a in model.agents if len(a.timeline())}
        )
    assert read == [{"b": ["a"]}, {"c": ["b"]}, {"d": ["c"]}, {}, {}]
    assert model.metrics.receptions[1:].tolist() == [1, 1, 1, 0, 0]


@settings(max_examples=25)
@given(networks(), st.integers(0, 99), st.sampled_from(["1", "3"]))
def test_late_reposts_agree_with_a_literal_version(monkeypatch, network, seed, threads):
    assume(network.number_of_edges())
    monkeypatch.setenv("WEAKTIES_THREADS", threads)
    posts, steps = random_posts(seed, network), 4

    class Keeper(UserAgent):
        """Every other user passes on all that it has ever read, and the rest their real reposts."""

        read = frozenset()

        def repost(self):
            return self.read if self.index % 2 else super().repost()

        def step(self):
            self.read |= set(self.timeline().post_id)

    options = {"graph": network, "posts": posts, "steps": steps, "list_size": 1}
    model = SocialNetwork(agent_class=Keeper, **options, **TIMELINE)
    keepers = {agent.label for agent in model.agents if agent.index % 2}
    originals = list(posts[posts.repost_of == ""].sort_values("timestamp").itertuples())
    hashtags = set().union(*map(tags_of, originals))
    readers, senders, knows = defaultdict(set), defaultdict(set), defaultdict(set)
    for step in range(steps):
        model.step()
        followers, receptions, read = model.to_networkx().to_directed().pred, [], set()
        for rank, post in enumerate(originals[: (step + 1) * 5]):
            is_new = rank // 5 == step
            willing = (
                set(posts.user[posts.repost_of == post.post_id]) - keepers if is_new else set()
            )
            waiting = {post.user} if is_new else readers[post] & keepers - senders[post]
            knows[post.user] |= tags_of(post)
            while waiting:
                senders[post] |= waiting
                new = {r for s in waiting for r in followers[s]} - readers[post] - {post.user}
                readers[post] |= new
                read |= {(reader, post.post_id) for reader in new}
                receptions += [(reader, tag) for reader in new for tag in tags_of(post)]
                waiting = new & willing
        assert {(a.label, post) for a in model.agents for post in a.timeline().post_id} == read
        row, reached = model.metrics.iloc[-1], Counter(tag for _, tag in set(receptions))
        assert row.receptions == len(receptions)
        if receptions:
            novel = [tag not in knows[reader] for reader, tag in receptions]
            assert row.novelty == pytest.approx(np.mean(novel))
            if len(hashtags) > 1:
                assert row.diversity == pytest.approx(
                    float(1 - gini([reached[t] for t in hashtags]))
                )


def test_a_late_repost_can_lead_to_following_its_author():
    chain = nx.DiGraph([("b", "a"), ("c", "b")])
    posts = pd.DataFrame({"user": ["a"], "hashtags": "x", "timestamp": 1.7e9})
    rules = {"recommender": "none", "organic": {"reposts": {"rate": 1}}, "steps": 3}
    model = SocialNetwork(graph=chain, posts=posts, agent_class=Echo, **rules, **TIMELINE)
    model.run_model()
    assert model.link_changes.values.tolist() == [[3, "c", "a", "reposts"]]


@pytest.mark.parametrize("attention", [{}, {"read": 0.7, "repost": 0.1}])
def test_a_timeline_is_the_same_for_one_user_or_all_and_by_column_or_whole(attention):
    network = random_network(1, 30, 0.1)
    options = {"seed": 1, "graph": network, "posts": random_posts(1, network, 50)}
    model, posts = (
        SocialNetwork(attention=attention, **options),
        options["posts"].set_index("post_id"),
    )
    for agent in model.agents:
        alone = SocialNetwork(dataset=model.dataset, seed=1, attention=attention).user(agent.label)
        whole = alone.timeline().copy()
        assert type(whole) is pd.DataFrame and len(whole) == len(agent.timeline())
        for name in whole:
            pd.testing.assert_series_equal(agent.timeline()[name], whole[name])
        for row in whole.itertuples():
            assert row.author == posts.user[row.post_id]
            assert set(row.hashtags) == tags_of(posts.loc[row.post_id])
            assert set(row.new) == set(row.hashtags) - agent.known_hashtags


@pytest.mark.parametrize(
    "use",
    [
        repr,
        copy.deepcopy,
        lambda table: pickle.loads(pickle.dumps(table)).head(),
        lambda table: pd.concat([table, table]),
        lambda table: table.merge(table, on="post_id"),
        lambda table: table.groupby("author").size(),
        lambda table: table[table.reposted | (table.author > "u2")],
        lambda table: table[["post_id", "new"]].explode("new"),
        lambda table: table.__setitem__("author", 1) or table.author,
        lambda table: setattr(table, "columns", list("abcdef")) or table.a,
        lambda table: (table.empty, table.shape, "new" in table, table.attrs),
    ],
)
def test_a_timeline_is_a_data_frame_like_any_other(use):
    network = random_network(1, 30, 0.2)
    user = SocialNetwork(seed=1, graph=network, posts=random_posts(1, network, 50)).user("u1")
    assert len(user.timeline()) > 3
    assert repr(use(user.timeline())) == repr(use(user.timeline().copy()))


@pytest.mark.parametrize("data", ["none", "replay", "timeline"])
@pytest.mark.parametrize("moment", ["accept", "publish", "step"])
def test_a_written_post_goes_out_once_and_joins_the_posts_so_far(data, moment):
    def decide(self):
        if self.label == "a" and self.model.steps == 1:
            written.append(self.post("#New x", "Hello"))
        return getattr(UserAgent, moment)(self)

    chain, written = nx.DiGraph([("b", "a"), ("c", "b")]), []
    posts = pd.DataFrame({"user": "c", "hashtags": "x", "timestamp": 1.7e9 + np.arange(4)})
    options = {} if data == "none" else {"posts": posts, "diffusion.schedule": data}
    kind = type("Writer", (Echo,), {moment: decide})
    model = SocialNetwork(
        seed=1, graph=chain, recommender="none", steps=4, agent_class=kind, **options
    )
    read = []
    while model.running:
        model.step()
        read += [
            (model.steps, agent.label, row.post_id, set(row.hashtags), set(row.new))
            for agent in model.agents
            for row in agent.timeline().itertuples()
        ]
    first, both = 2 if moment == "step" else 1, {"new", "x"}
    new_to_c = both if data == "none" else {"new"}
    assert read == [(first, "b", *written, both, both), (first + 1, "c", *written, both, new_to_c)]
    assert model.metrics.receptions.sum() == 4
    assert model.user("a").known_hashtags == both
    assert model.graph.posts.texts[model.graph.posts.ids.get_loc(*written)] == "Hello"


def test_the_posts_so_far_lack_what_was_never_published():
    network = random_network(1, 12, 0.3)
    posts = random_posts(1, network, 80)
    model = SocialNetwork(graph=network, posts=posts, steps=2, **TIMELINE)
    model.user("u3").remove()
    model.run_model()
    so_far, index = model.graph.posts, model.user("u3").index
    assert len(so_far) == ((posts.repost_of == "") & (posts.user != "u3")).sum() < 80
    assert index not in so_far.reposts.users and len(so_far.reposts)


@pytest.mark.parametrize("schedule", ["replay", "timeline"])
def test_a_post_has_the_time_of_its_steps_links(schedule):
    """Or a model that rewinds to learn would read posts from after the links that it hides."""

    class Writer(UserAgent):
        def accept(self):
            self.post(f"step{self.model.steps}")
            return super().accept()

    changes = {"data.start": 0.6, "diffusion.schedule": schedule, "seed": 1, "steps": 3}
    posts = random_posts(0, map(str, range(60)), 200)
    model = SocialNetwork(posts=posts, agent_class=Writer, **changes)
    while model.running:
        before = model.graph
        model.step()
        posts, events = model.graph.posts, model.graph.events
        is_new = posts.tags[:, [posts.hashtags.get_loc(f"step{model.steps}")]].toarray()[:, 0]
        assert set(posts.times[is_new]) == set(events.times[~before.has(events)]) == {before.now}
