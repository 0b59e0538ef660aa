"""Group and treatment measures, against literal versions on NetworkX."""

import math
import random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.model import SocialNetwork
from tests.networks import networks


def ratio(values):
    values = list(values)
    return sum(values) / len(values) if values else math.nan


def random_posts(users, rng):
    """Each is (author, hashtags, reposters)."""
    return [
        (rng.choice(users), rng.sample("abcde", rng.randint(1, 3)), rng.sample(users, 2))
        for _ in range(12)
    ]


def as_table(posts):
    rows = []
    for number, (author, hashtags, reposters) in enumerate(posts):
        rows.append((f"p{number}", author, None, " ".join(hashtags)))
        rows += [(f"p{number}{user}", user, f"p{number}", None) for user in reposters]
    return pd.DataFrame(rows, columns=["post_id", "user", "repost_of", "hashtags"])


def receptions(follows, posts):
    """Each is (reader, author, whether the hashtag is new to the reader)."""
    for author, hashtags, reposters in posts:
        spreaders, readers = {author}, set()
        for _ in follows:
            readers |= {user for spreader in spreaders for user in follows.pred[spreader]}
            spreaders |= readers & set(reposters)
        for reader in readers - {author}:
            known = {tag for writer, tags, _ in posts if writer == reader for tag in tags}
            yield from ((reader, author, tag not in known) for tag in hashtags)


def literal_measures(model, group, posts, candidates):
    follows = model.to_networkx().to_directed()
    community, read = dict(follows.nodes(data="community")), list(receptions(follows, posts))
    shown = [other for agent in model.agents for other in agent.recommendations]
    row = {}
    for name in set(group.values()) - {None}:
        fair = ratio(group[user] == name for user in candidates)
        links = [(a, b) for a, b in follows.edges if group[a] == name and group[b]]
        own = [(author, new) for reader, author, new in read if group[reader] == name]
        row |= {
            f"group_exposure[{name}]": ratio(group[u] == name for u in shown) / (fair or math.nan),
            f"group_homophily[{name}]": ratio(group[b] == name for _, b in links),
            f"group_novelty[{name}]": ratio(new for _, new in own),
            f"group_outside_reading[{name}]": ratio(group[a] != name for a, _ in own if group[a]),
        }
    for name, chosen in [("treated", model.treated), ("untreated", ~model.treated)]:
        users = set(model.labels[chosen])
        row |= {
            f"treatment_followees[{name}]": ratio(map(follows.out_degree, users)),
            f"treatment_followers[{name}]": ratio(map(follows.in_degree, users)),
            f"treatment_weak_ties[{name}]": ratio(
                community[a] != community[b] for a, b in follows.edges if a in users
            ),
            f"treatment_novelty[{name}]": ratio(new for reader, _, new in read if reader in users),
        }
    return row


@given(networks().filter(lambda network: network.number_of_edges()), st.integers(0, 1000))
def test_group_and_treatment_measures_equal_literal_ones(network, seed):
    rng, users = random.Random(seed), list(network)
    group = {user: rng.choice(["left", "right", "other", None]) for user in users}
    posts = random_posts(users, rng)
    model = SocialNetwork(
        graph=network,
        posts=as_table(posts),
        users=pd.DataFrame({"user": users, "group": group.values()}),
        seed=seed,
        list_size=3,
        recommender="popularity",
        intervention={"treated": 0.5},
        organic={"newcomers": {"rate": 0.1}},
        unfollowing="random:rate=0.2",
    )
    for _ in range(3):
        # Exposure is fair against those who could be recommended when the lists were made.
        candidates = model.labels[model.graph.linked]
        model.step()
        recorded = model.metrics.iloc[-1].filter(regex="^(group|treatment)_").astype(float)
        expected = literal_measures(model, group, posts, candidates)
        assert recorded.to_dict() == pytest.approx(expected, nan_ok=True)


def test_the_measures_appear_only_where_they_apply(build):
    assert not build().metrics.filter(like="treatment_").size
    assert not build(record={"groups": 0}).metrics.filter(like="group_").size
    assert list(build(record={"groups": 1}).metrics.filter(like="group_homophily")) == [
        "group_homophily[majority]"
    ]
