from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import chisquare, spearmanr

from benchmarks.synthetic_statistics import statistics
from recommenders import Graph, InputError, Links
from recommenders.components.settings import explained
from simulator.data.dataset import Population, Provenance
from simulator.data.loading import load_dataset
from simulator.data.settings import DataSettings
from simulator.data.synthetic.draws import apportion, numbered
from simulator.data.synthetic.population import generate, planted_communities
from simulator.data.synthetic.posts import with_synthetic_posts
from simulator.data.synthetic_settings import SyntheticSettings
from tests.networks import networks

SEED = 3
chances = st.sampled_from([0.3, 0.0, 1.0])


@cache
def made(**settings):
    """A population and its planted communities."""
    chosen = SyntheticSettings(**settings)
    return generate(chosen, SEED, 0.8), planted_communities(chosen, SEED)


def whole(population):
    return Graph.from_links(population.labels, population.links, population.directed)


def given_population(graph, links=None):
    links = graph.links() if links is None else links
    users = pd.DataFrame(index=pd.RangeIndex(graph.user_count))
    return Population(graph.labels, links, graph.directed, None, None, users, Provenance("mine"))


def corpus_contents(corpus):
    arrays = corpus.authors, corpus.times, *corpus.tags.nonzero(), *corpus.reposters.nonzero()
    return [array.tolist() for array in arrays]


def contents(population):
    links = population.links
    columns = links.sources, links.targets, links.times, population.users["group"]
    return [column.tolist() for column in columns] + corpus_contents(population.corpus)


def check_corpus(corpus, users, posts):
    assert len(corpus) == len(corpus.times) == posts
    assert corpus.authors.dtype == np.int32
    assert 0 <= corpus.authors.min() <= corpus.authors.max() < users
    for names in corpus.ids, corpus.hashtags:
        assert list(names) == sorted(set(names))
    assert corpus.tags.shape == (len(corpus.ids), len(corpus.hashtags))
    assert corpus.tags.sum(axis=0).min() >= 1
    assert corpus.tags.sum(axis=1).min() >= 1
    assert corpus.reposters.shape == (posts, users)
    for matrix in corpus.tags, corpus.reposters:
        assert matrix.dtype == bool and matrix.has_canonical_format
    reposted, reposters = corpus.reposters.nonzero()
    assert (corpus.authors[reposted] != reposters).all()


def unreached(population):
    """The (post, reposter) pairs that no chain of reposts reaches, found by NetworkX."""
    corpus, links = population.corpus, population.links
    flow = nx.DiGraph() if population.directed else nx.Graph()
    flow.add_nodes_from(range(len(population.labels)))
    flow.add_edges_from(zip(links.targets.tolist(), links.sources.tolist(), strict=True))
    pairs = []
    for post, reposters in enumerate(corpus.reposters.tolil().rows):
        if reposters:
            author = corpus.authors[post]
            reached = nx.descendants(flow.subgraph([author, *reposters]), author)
            pairs += [(post, user) for user in reposters if user not in reached]
    return pairs


@given(
    users=st.sampled_from([40, 10, 11, 101]),
    fill=st.sampled_from([0.3, 0.12, 1.0]),
    start=st.sampled_from([0.8, 1.0, 0.5, 0.1]),
    seed=st.integers(0, 2**64),
    others=st.fixed_dictionaries(
        {
            "communities": st.sampled_from([3, 1, 2, 1000]),
            "mixing": chances,
            "closure": chances,
            "reciprocity": chances,
            "hashtags": st.sampled_from([2.5, 1, 10]),
            "shared_hashtags": chances,
            "reposts": st.sampled_from([1, 0, 20]),
            "outside_reposts": chances,
        }
    ),
)
def test_any_settings_give_a_sound_population(users, fill, start, seed, others):
    assume(fill / 2 <= start)
    settings = SyntheticSettings(users=users, links=fill * (users - 1) / 2, **others)
    population = generate(settings, seed, start)
    links = population.links
    pairs = set(zip(links.sources.tolist(), links.targets.tolist(), strict=True))
    assert len(pairs) == len(links) == round(users * settings.links / start)
    assert all(u != v and 0 <= u < users and 0 <= v < users for u, v in pairs)
    assert links.sources.dtype == links.targets.dtype == np.int32
    assert population.cut(start).graph.link_count == pytest.approx(users * settings.links, abs=1.5)
    assert len(population.labels) == len(population.users) == users
    assert list(population.users.columns) == ["group"]
    check_corpus(population.corpus, users, 2 * users)
    times = population.corpus.times
    assert links.times.min() <= times.min() <= times.max() <= links.times.max()


def test_one_seed_gives_one_population_on_any_number_of_threads(monkeypatch):
    def on(threads, seed):
        monkeypatch.setenv("WEAKTIES_THREADS", str(threads))
        return contents(generate(SyntheticSettings(users=2000), seed, 0.8))

    first = on(1, seed=1)
    assert first == on(2, seed=1) == on(5, seed=1)
    assert all(mine != other for mine, other in zip(first, on(1, seed=2), strict=True))


def test_settings_for_posts_leave_the_network_alone():
    population, bare = made()[0], made(posts=0)[0]
    assert population.provenance.synthetic == "the network and the posts"
    assert bare.provenance.synthetic == "the network"
    assert bare.corpus is None
    assert (whole(bare).follows != whole(population).follows).nnz == 0


def test_an_index_tells_nothing_about_its_user():
    population, community = made()
    graph, links = whole(population), population.links
    first_link = np.full(graph.user_count, np.inf)
    np.minimum.at(first_link, links.sources, links.times)
    posts = np.bincount(population.corpus.authors, minlength=graph.user_count)
    minority = (population.users["group"] == "minority").to_numpy(float)
    for trait in graph.degrees("in"), graph.degrees("out"), community, first_link, posts, minority:
        assert abs(spearmanr(np.arange(len(trait)), trait).statistic) < 0.05
        assert abs(spearmanr(trait[:-1], trait[1:]).statistic) < 0.05


def test_communities_shrink_with_rank_and_lean_to_a_group():
    population, community = made(polarisation=0.8, communities=4)
    assert np.bincount(community).tolist() == [2400, 1200, 800, 600]
    majority = (population.users["group"] == "majority").groupby(community).mean()
    assert majority.tolist() == pytest.approx([0.8, 0.2, 0.8, 0.2], abs=0.05)


@pytest.mark.parametrize("mixing", [0, 0.2, 0.6, 1])
def test_mixing_is_the_share_of_links_across_communities_in_past_and_future(mixing):
    population, community = made(mixing=mixing, posts=0)
    data = population.cut(0.8)
    for links in data.graph.links(), data.future:
        crossing = np.mean(community[links.sources] != community[links.targets])
        assert crossing == pytest.approx(mixing, abs=0.03)


@pytest.mark.parametrize(
    ("key", "measure"), [("closure", nx.average_clustering), ("reciprocity", nx.reciprocity)]
)
def test_a_chance_raises_what_it_names(key, measure):
    sparse = {"users": 2000, "links": 3, "communities": 1, "posts": 0}
    low, middle, high = (
        measure(whole(made(**sparse, **{key: chance})[0]).to_networkx()) for chance in (0, 0.4, 1)
    )
    assert 1.1 * low < middle < high / 1.1


def test_link_times_are_even_over_the_history():
    assert chisquare(np.histogram(made()[0].links.times, 20)[0]).pvalue > 0.001


@pytest.mark.parametrize(("hashtags", "reposts"), [(1, 0), (2.75, 1), (6, 3)])
def test_posts_have_the_hashtags_and_reposts_asked_for(hashtags, reposts):
    corpus = made(hashtags=hashtags, reposts=reposts)[0].corpus
    assert corpus.tags.nnz / len(corpus) == pytest.approx(hashtags, rel=0.03)
    assert corpus.reposters.nnz / len(corpus) == pytest.approx(reposts, rel=0.03)


def test_hashtags_lean_by_community_unless_shared():
    def main_community_share(shared):
        population, community = made(shared_hashtags=shared)
        posts, tags = population.corpus.tags.nonzero()
        uses = pd.crosstab(tags, community[population.corpus.authors[posts]])
        common = uses[uses.sum(axis=1) >= 200]
        return (common.max(axis=1) / common.sum(axis=1)).mean()

    assert main_community_share(0) > 0.7
    assert main_community_share(1) < 0.5


def test_reposts_come_down_chains_of_followers():
    population, _ = made(users=1000, outside_reposts=0)
    assert unreached(population) == []
    posts, reposters = population.corpus.reposters.nonzero()
    direct = whole(population).has(Links(reposters, population.corpus.authors[posts]))
    assert 0.6 < direct.mean() < 0.95


def test_some_reposters_wait_in_other_communities():
    population, community = made(users=2000, links=10, outside_reposts=0.2)
    corpus = population.corpus
    posts, users = np.array(unreached(population)).T
    # Those who repost from an outsider are out of reach too.
    assert 0.17 < len(users) / corpus.reposters.nnz < 0.35
    assert np.mean(community[users] != community[corpus.authors[posts]]) > 0.9


@given(networks(), st.booleans(), st.integers(0, 2**32))
def test_posts_go_on_any_network_whatever_the_order_of_its_links(network, timed, seed):
    graph = Graph.from_networkx(network)
    links, rng = graph.links(), np.random.default_rng(seed)
    links = links + links + Links(links.sources, links.sources)
    if timed:
        links = replace(links, times=rng.uniform(1e9, 2e9, len(links)))
    settings = SyntheticSettings(outside_reposts=0)
    population, reordered = (
        with_synthetic_posts(given_population(graph, lot), settings, seed)
        for lot in (links, links[rng.permutation(len(links))])
    )
    corpus = population.corpus
    if not graph.user_count:
        assert corpus is None
        return
    assert population.links is links
    assert population.provenance.synthetic == "the posts"
    check_corpus(corpus, graph.user_count, 2 * graph.user_count)
    assert corpus_contents(corpus) == corpus_contents(reordered.corpus)
    assert unreached(population) == []
    if timed and len(links):
        assert links.times.min() <= corpus.times.min() <= corpus.times.max() <= links.times.max()


def test_an_undirected_link_carries_reposts_both_ways():
    pair = given_population(Graph.from_pairs([("a", "b")], directed=False))
    corpus = with_synthetic_posts(pair, SyntheticSettings(posts=100), 0).corpus
    assert corpus.reposters.sum(axis=0).min() > 0


def test_posts_lean_by_a_given_partition():
    population, _ = made(users=1000, posts=0)
    half = np.arange(1000) % 2
    population = replace(population, users=pd.DataFrame({"community": half.astype(str)}))
    corpus = with_synthetic_posts(population, SyntheticSettings(shared_hashtags=0), 0).corpus
    commonest = corpus.tags[:, [corpus.tags.sum(axis=0).argmax()]].nonzero()[0]
    assert abs(half[corpus.authors[commonest]].mean() - 0.5) > 0.25


def test_notes_say_what_was_left_out_or_ignored():
    real = replace(made(users=100)[0], provenance=Provenance("mine", notes=["Read it."]))
    population = with_synthetic_posts(real, SyntheticSettings(mixing=0.5, posts=0), 0)
    assert population.corpus is None
    assert population.provenance.synthetic == ""
    read, left_out, ignored = population.provenance.notes
    assert read == "Read it." and "own posts" in left_out and "Ignored mixing in" in ignored


@pytest.mark.parametrize(
    ("table", "start", "message"),
    [
        ({"users": 10}, 1, "links to at most 4.5"),
        ({"users": 9}, 1, "users: must be a whole number, at least 10"),
        ({"users": 10**7, "links": 100}, 1, "users × links is 1,000,000,000"),
        ({"users": 10**6, "posts": 100}, 1, "users × posts is"),
        ({"users": 10**7, "hashtags": 10}, 1, "users × posts × hashtags"),
        ({"users": 10**7, "reposts": 10}, 1, "users × posts × reposts"),
        ({"users": 10**6}, 0.01, "users × links / start"),
        ({"users": 50}, 0.1, "Raise start or lower links"),
        ({}, 0, "start must be above 0"),
    ],
)
def test_impossible_sizes_are_refused(table, start, message):
    with pytest.raises(InputError, match=message), explained():
        generate(SyntheticSettings(**table), 0, start)


def test_too_many_posts_for_a_given_network_are_refused():
    graph = Graph.from_links(numbered("u", 40_000), Links.none())
    with pytest.raises(InputError, match="users × posts is 40,000,000"):
        with_synthetic_posts(given_population(graph), SyntheticSettings(posts=1000), 0)


@pytest.mark.parametrize("count", [1, 10, 11, 1000])
def test_names_sort_as_their_numbers(count):
    assert [int(name[1:]) for name in sorted(numbered("u", count))] == list(range(count))


@given(st.integers(0, 500), st.lists(st.floats(0, 1e6), min_size=1), st.integers(0, 500))
def test_apportioning_loses_nothing_and_keeps_to_the_cap(total, weights, most):
    weights = np.array(weights)
    counts = apportion(total, weights, most)
    assert counts.sum() == min(total, most * np.count_nonzero(weights))
    assert 0 <= counts.min() <= counts.max() <= most
    if total <= most and weights.any():
        assert counts == pytest.approx(total * (weights / weights.sum()), abs=1.001)


def test_the_future_can_be_predicted_but_not_trivially():
    figures = statistics(made()[0].cut(0.8))
    for name in ("bm25", "popularity"):
        assert 10 * figures["nDCG@10 of `random`"] < figures[f"nDCG@10 of `{name}`"] < 0.4


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (
            {"posts": "conover2010/posts.csv.gz", "start": 0.8},
            [
                "modularity",
                "Gini of posts per user",
                "share of users who never post",
                "Gini of posts per hashtag",
                "share of hashtags used once",
                "share of hashtag uses in the hashtag's main community",
            ],
        ),
        (
            {"edges": "twitter_1month/train.tsv", "test_edges": "twitter_1month/test.tsv"},
            ["Gini of users followed", "Gini of followers", "share of links returned"],
        ),
    ],
)
def test_it_resembles_real_data_where_the_docs_say_so(real_data, files, names):
    table = {key: value if key == "start" else real_data / value for key, value in files.items()}
    real = statistics(load_dataset(DataSettings(**table)))
    synthetic = statistics(made(users=10_000)[0].cut(0.8))
    for name in names:
        assert synthetic[name] == pytest.approx(real[name], rel=0.15), name
