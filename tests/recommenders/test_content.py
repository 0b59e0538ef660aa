"""Recommenders that read posts, against slow literal versions."""

from collections import Counter
from dataclasses import replace
from math import log, sqrt

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.literal_models import neighbourhoods
from tests.networks import random_network, random_posts
from tests.recommenders.test_models import allowed_only
from weakties import RECOMMENDERS, InputError, Links, SocialNetwork, evaluate

WORDS = ["tax", "Tax", "vote", "ÉTÉ", "été", "war", "peace", "rain", "sun"]
CONTENT = ["twittomender", "centroid", "topic_authority"]


def world(seed, with_text, directed=True):
    """Some posts have no text, and some mention a user."""
    rng, network = np.random.default_rng(seed), random_network(seed, 12, 0.2, directed)
    posts = random_posts(seed, network, 15)
    is_original = posts.repost_of == ""
    mentioning = is_original & (rng.random(len(posts)) < 0.4)
    posts["mentions"] = np.where(mentioning, rng.choice(list(network), len(posts)), "")
    if with_text:
        texts = [" ".join(rng.choice(WORDS, rng.integers(5))) for _ in posts.index]
        posts["text"] = np.where(is_original, texts, "")
    return network, posts


def listed(choice, network, posts):
    graph = SocialNetwork(graph=network, posts=posts, seed=0, steps=0).graph
    frame = RECOMMENDERS.build(choice).recommend(graph, 20).to_frame(graph.labels)
    return {(row.user, row.candidate): row.score for row in frame.itertuples()}


def terms_of(post):
    words = getattr(post, "text", "").lower().split()
    return Counter(words or {f"#{tag}" for tag in post.hashtags.lower().split()})


def originals(posts):
    return list(posts.query("repost_of == ''").itertuples())


def reposters(posts, post):
    return set(posts.user[posts.repost_of == post.post_id])


def counts(network, posts, reposts):
    found = {user: Counter() for user in network}
    for post in originals(posts):
        for user in {post.user} | (reposters(posts, post) if reposts else set()):
            found[user] += terms_of(post)
    return found


def unit(vector):
    length = sqrt(sum(value**2 for value in vector.values()))
    return {term: value / length for term, value in vector.items()}


def tf_idf(network, posts, reposts):
    own = counts(network, posts, reposts)
    df = Counter(term for terms in own.values() for term in terms)
    idf = {term: 1 + log((1 + len(network)) / (1 + df[term])) for term in df}
    return {user: unit({t: f * idf[t] for t, f in own[user].items()}) for user in network}


def products(left, right, network):
    scores = {
        (u, v): sum(left[u][term] * right[v][term] for term in shared)
        for u in network
        for v in network
        if (shared := left[u].keys() & right[v].keys())
    }
    return allowed_only(scores, network)


worlds = st.builds(world, st.integers(0, 999), st.booleans(), st.booleans())


@settings(max_examples=25)
@given(worlds, st.booleans())
def test_twittomender(data, reposts):
    vectors = tf_idf(*data, reposts)
    expected = products(vectors, vectors, data[0])
    assert listed(f"twittomender:reposts={reposts}", *data) == pytest.approx(expected)


@settings(max_examples=25)
@given(worlds, st.sampled_from(["out", "in", "both"]))
def test_centroid(data, orientation):
    vectors, means = tf_idf(*data, True), {}
    for user, others in neighbourhoods(data[0], orientation, False).items():
        means[user] = unit(sum((Counter(vectors[other]) for other in others), Counter()))
    expected = products(means, means, data[0])
    assert listed(f"centroid:orientation={orientation}", *data) == pytest.approx(expected, 1e-5)
    bounded = f"centroid:orientation={orientation},terms=99,budget=99"
    assert listed(bounded, *data) == pytest.approx(expected)


@settings(max_examples=25)
@given(worlds)
def test_topic_authority(data):
    network, posts = data
    attention = {user: Counter() for user in network}
    for post in originals(posts):
        mentioned = set(post.mentions.split())
        for user in [post.user] * len(reposters(posts, post) - {post.user}) + [*mentioned]:
            attention[user] += terms_of(post)
    total, own = sum(attention.values(), Counter()), counts(network, posts, True)
    shares = {v: {t: f / total[t] for t, f in attention[v].items()} for v in network}
    interests = {u: {t: f / own[u].total() for t, f in own[u].items()} for u in network}
    assert listed("topic_authority", *data) == pytest.approx(products(interests, shares, network))


@pytest.mark.parametrize(
    ("first", "second", "are_alike"),
    [
        ("Vote!", "#vote", True),
        ("今日は選挙です", "選挙", True),
        ("ВЫБОРЫ", "выборы", True),
        ("हिन्दी चुनाव", "चुनाव आज", True),
        ("काला", "कील", False),
        ("caf\u00e9", "cafe\u0301", True),
        ("STRASSE", "Straße", True),
        ("ＮＡＳＡ", "nasa", True),
        ("www.one.org", "www.two.org", False),
        ("see https://t.co/abc", "https://t.co/abc wow", False),
        ("@ann hello", "@ann goodbye", False),
        ("a", "a", False),
    ],
)
def test_what_counts_as_a_word(first, second, are_alike):
    posts = pd.DataFrame({"user": ["x", "y"], "text": [first, second]})
    network = nx.DiGraph([("x", "ann"), ("y", "ann")])
    assert (("x", "y") in listed("twittomender", network, posts)) == are_alike


@pytest.mark.parametrize("handle", ["jo_doe", "jo.doe", "jo-doe", "jo.bsky.social", "सीता"])
def test_no_part_of_a_name_gives_a_hidden_mention_away(handle):
    posts = pd.DataFrame(
        {"user": ["x", "y", handle], "text": [f"rain @{handle}", f"sun @{handle}", "snow"]}
    )
    graph = SocialNetwork(posts=posts, seed=0, steps=0).graph
    x, named = graph.labels.get_indexer(["x", handle])
    hidden = Links(np.array([x]), np.array([named]))
    assert graph.has(hidden).all()
    rest = replace(graph, posts_so_far=graph.posts_so_far.before(None, hidden))
    scores = RECOMMENDERS.build("topic_authority").fit(rest, 0)
    assert not (scores.query @ scores.terms)[x, named]


@pytest.mark.parametrize("name", CONTENT)
@settings(max_examples=10)
@given(data=worlds, most=st.integers(1, 3))
def test_bounds_keep_the_heaviest_entries(name, data, most):
    graph = SocialNetwork(graph=data[0], posts=data[1], seed=0, steps=0).graph
    exact, by_budget, by_terms = (
        RECOMMENDERS.build(f"{name}:{bound}").fit(graph, 0)
        for bound in ("budget=99", f"budget={most}", f"terms={most}")
    )
    for whole, kept in zip(exact.terms.toarray(), by_budget.terms.toarray(), strict=True):
        assert kept[kept > 0] == pytest.approx(whole[kept > 0])
        assert np.sort(kept)[-most:] == pytest.approx(np.sort(whole)[-most:])
    assert np.diff(by_budget.terms.indptr).max() <= most
    assert np.diff(by_terms.query.indptr).max() <= most


@pytest.mark.parametrize("name", CONTENT)
def test_without_posts_it_is_refused_before_the_first_step(name):
    network = random_network(0, 30, 0.2)
    with pytest.raises(InputError, match=f"'{name}' needs posts"):
        SocialNetwork(graph=network, recommender=name)
    with pytest.raises(InputError, match=f"'{name}' needs posts"):
        evaluate(network, name)


@pytest.mark.parametrize("name", CONTENT)
def test_posts_with_neither_words_nor_hashtags_give_empty_lists(name):
    posts = pd.DataFrame({"user": ["x", "y"], "text": ["!", "?"]})
    assert not listed(name, nx.DiGraph([("x", "ann"), ("y", "ann")]), posts)


def test_every_recommender_that_needs_posts_can_be_evaluated_and_tuned():
    network = random_network(0, 40, 0.15)
    names = [name for name, kind in RECOMMENDERS.built_in.items() if "posts" in kind.needs]
    evaluation = evaluate(network, names, posts=random_posts(0, network, 200), tune=True)
    assert (evaluation.table.ndcg > 0).sum() == len(names) >= len(CONTENT)


def test_recommend_takes_a_file_of_posts(weakties, tmp_path):
    (tmp_path / "posts.csv").write_text("user,text\nann,rain @bo\nbo,sun\ncy,rain @bo\n")
    assert weakties("recommend", "posts.csv", "-r", "twittomender", "--out", "to.csv").status == 0
    lists = pd.read_csv(tmp_path / "to.csv")
    assert lists[["user", "candidate"]].to_numpy().tolist() == [["ann", "cy"], ["cy", "ann"]]
