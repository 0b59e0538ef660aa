from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from recommenders import RECOMMENDERS, Graph, InputError, Recommender, SharedScores
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.comparison import compare
from recommenders.evaluation.splits import split
from recommenders.kernels.compiled import Rows
from recommenders.models.features import describe, traits_of
from recommenders.models.lambdamart import LambdaMART
from recommenders.models.ranker import Examples, Ranker
from recommenders.scores import ProductScores
from tests.networks import graph_of, random_network, random_posts, timed
from weakties import Links, SocialNetwork, UserAgent


class Noise(Recommender):
    salt: int = 0

    def fit(self, graph, seed):
        return SharedScores(np.random.default_rng(self.salt).random(graph.user_count) ** 4)


@pytest.fixture(scope="module")
def planted():
    whole = Graph.from_networkx(nx.planted_partition_graph(30, 25, 0.4, 0.002, 0, directed=True))
    return [Graph.from_links(whole.labels, links) for links in split(whole.links(), 0.8, True)[:2]]


def ranker(**settings):
    features = ["jaccard:document=both", *(Noise(salt=salt) for salt in range(6))]
    return LambdaMART(samplers="random+bm25", features=features, pool=30, **settings)


def test_it_learns_which_feature_tells(planted):
    class Untaught(LambdaMART):
        def fit(self, graph, seed):
            return replace(super().fit(graph, seed), ranker=None)

    learned = ranker()
    untaught = Untaught(**dict(learned))
    evaluation = compare(*planted, [learned, untaught])
    assert evaluation.table["recommender"][0] == str(learned)
    assert evaluation.table["p_value"][1] < 0.001
    shares = evaluation.importances[str(learned)]
    assert shares.index[0] == "jaccard:document=both"
    assert shares.sum() == pytest.approx(1)


def test_trees_do_not_depend_on_threads(planted, monkeypatch):
    models = []
    for threads in "13":
        monkeypatch.setenv("WEAKTIES_THREADS", threads)
        models.append(ranker(trees=30).fit(planted[0], 0).ranker)
    first, second = (model.trees.dump_model()["tree_info"] for model in models)
    assert first == second
    assert first[-1]["num_leaves"] > 1
    np.testing.assert_array_equal(models[0].weights, models[1].weights)


def test_parts_never_see_the_links_that_they_are_judged_by(planted):
    class Spy(Recommender):
        def fit(self, graph, seed):
            return ProductScores.of_matrix(graph.neighbours("both"))

    model = LambdaMART(samplers="bm25", features=[Spy(), "jaccard"], trees=5)
    assert model.fit(planted[0], 0).importance()[str(Spy())] == 0


def test_lists_come_from_the_samplers_pools(planted):
    graph = planted[0]
    model = LambdaMART(samplers="bm25+popularity", features="jaccard", pool=4, trees=2)
    found, *pools = (
        set(map(tuple, each.recommend(graph, k).to_frame(graph.labels).values[:, :2]))
        for each, k in [(model, 20), *((sampler, 4) for sampler in model.samplers)]
    )
    assert found == set.union(*pools)


def test_trees_are_kept_between_refits(planted):
    graph, model = planted[0], ranker(trees=2, refit_every=3)
    history = [model.fit(graph, 0)]
    for step in range(1, 5):
        graph = graph.with_links(history[-1].top(1, CandidateFilter.for_links(graph)).links())
        history.append(model.refit(graph, step, history[-1]))
    assert [each.ranker is history[0].ranker for each in history] == [True] * 3 + [False] * 2
    assert history[4].ranker is history[3].ranker
    assert history[4].traits["followers"].sum() == graph.link_count


def test_with_nothing_to_learn_from_it_averages_the_features():
    graph = Graph.from_networkx(nx.star_graph(4))
    scores = LambdaMART(samplers="popularity", features="cosine+jaccard").fit(graph, 0)
    assert scores.importance() is None
    assert scores.top(1, CandidateFilter.for_links(graph)).scores[1:, 0].tolist() == [1] * 4


def test_pairs_are_described_by_scaled_scores_and_traits():
    graph = Graph.from_pairs([(0, 1), (0, 1), (0, 1), (1, 0), (0, 2), (3, 2)])
    pools = Rows(np.array([0, 3, 3, 3, 5], np.uint32), np.array([1, 2, 3, 0, 1], np.uint32))
    features = [SharedScores(np.array(each)) for each in ([8, 4, 1, np.nan], [0, -1, -3, -2])]
    table = describe(features, traits_of(graph), pools)
    assert table[:, :2].T.tolist() == [[1, 0.25, 0, 1, 0.5], [1, 0, 0.5, 1, 0]]
    assert table[0, 2:].tolist() == [1, 2, 1, 2, 0.5, 1, 1, 3, 1, 1]


def test_parts_can_be_given_as_text_lists_or_tables():
    text = "lambdamart:samplers=bm25(b=0.2,k1=1)+user_knn(similarity=vsm),features=money"
    samplers = ["bm25:b=0.2,k1=1", {"name": "user_knn", "similarity": "vsm"}]
    model = RECOMMENDERS.build(text)
    assert model == LambdaMART(samplers=samplers, features=["money"])
    assert str(model) == text


@pytest.mark.parametrize("name", ["random", "none", "knn_bandit"])
def test_a_feature_that_cannot_score_pairs_is_refused(planted, name):
    with pytest.raises(InputError, match=f"features: {name} cannot score given pairs"):
        LambdaMART(samplers="bm25", features=name).fit(planted[0], 0)


def shifting_fame(seed, stray=False):
    """Who is followed changes every 100 links, and the last users in fashion have few followers."""
    rng = np.random.default_rng(seed)
    times = np.arange(3000.0)
    fashion = (times // 100 * 7).astype(int) + rng.integers(14, size=len(times))
    targets = np.where(rng.random(len(times)) < 0.6, fashion, rng.integers(250, size=len(times)))
    times[0] = -1e6 if stray else 0
    return Links(rng.integers(250, size=len(times)), targets, None, times)


@pytest.mark.parametrize("stray", [False, True])
def test_with_times_it_learns_from_the_latest_links_whatever_the_oldest(stray):
    before, after, _ = split(shifting_fame(0, stray), 0.97, True)
    graph, future, timeless = (
        Graph.from_links(pd.RangeIndex(250), links)
        for links in (before, after, replace(before, times=None))
    )
    model = LambdaMART(samplers="trending(half_life=0.02)+popularity", features="bm25", pool=30)
    timed, untimed = (compare(g, future, [model]).table["ndcg"][0] for g in (graph, timeless))
    assert timed > 2 * untimed


def test_parts_see_only_what_was_before_the_hidden_links():
    seen = []

    class Spy(Recommender):
        def fit(self, graph, seed):
            seen.append(graph)
            return SharedScores(graph.degrees("in"))

    posts = random_posts(0, map(str, range(60)), 300)
    model = LambdaMART(samplers=[Spy()], features="jaccard", trees=2)
    whole = SocialNetwork(posts=posts, seed=0, steps=0).graph
    model.fit(whole, 0)
    *earlier, last = seen
    assert len(earlier) == 3
    assert last.link_count == whole.link_count
    for graph in earlier:
        assert graph.now < whole.now
        times = (graph.events.times, graph.posts.times, graph.posts.reposts.times)
        assert all(len(each) and each.max() < graph.now for each in times)
        assert len(graph.events) == (whole.events.times < graph.now).sum()


def test_links_of_one_time_are_hidden_at_random(planted):
    links = replace(planted[0].links(), times=np.ones(planted[0].link_count))
    graph = Graph.from_links(planted[0].labels, links)
    assert ranker(trees=2).fit(graph, 0).importance().index[0] == "jaccard:document=both"


@pytest.mark.parametrize("has_times", [False, True])
@pytest.mark.parametrize("has_posts", [False, True])
def test_the_defaults_use_times_and_posts_where_the_data_has_them(has_times, has_posts):
    network = random_network(0, 50, 0.1)
    events = graph_of(timed(network)).events
    frame = pd.DataFrame({"source": events.sources, "target": events.targets}).astype(str)
    frame = frame.assign(timestamp=events.times) if has_times else frame
    posts = random_posts(0, map(str, range(50))) if has_posts else None
    graph = SocialNetwork(graph=frame, posts=posts, seed=0, steps=0).graph
    columns = " ".join(LambdaMART(trees=2).fit(graph, 0).importance().index)
    assert ("half_life" in columns) == ("time since" in columns) == has_times
    assert ("twittomender" in columns) == ("recent posts" in columns) == has_posts


def test_a_stated_feature_that_needs_posts_is_not_left_out(planted):
    with pytest.raises(InputError, match="'twittomender' needs posts"):
        LambdaMART(features="bm25+twittomender").recommend(planted[0])


def test_it_learns_anew_when_agents_write_the_first_posts():
    class Writer(UserAgent):
        def step(self):
            self.post([f"tag{self.index % 3}"])

    ranking = LambdaMART(samplers="bm25", features="jaccard", trees=2)
    network = random_network(0, 50, 0.1)
    model = SocialNetwork(graph=network, recommender=ranking, agent_class=Writer, seed=0, steps=3)
    model.run_model()
    assert len(model.graph.posts)
    assert model.lists.filled.any()


@pytest.mark.parametrize("directed", [True, False])
def test_traits_of_time_equal_a_literal_version(directed):
    graph = graph_of(timed(random_network(1, 12, 0.3, directed, isolated=1)))
    events, traits = graph.events, traits_of(graph)
    ages = (events.times.max() - events.times) / graph.span
    rows = list(zip(events.sources, events.targets, ages, strict=True))
    oldest = {}
    for source, target, age in rows:
        oldest[source, target] = max(age, oldest.get((source, target), 0))
    sides = {"out": [0], "in": [1]} if directed else {"either way": [0, 1]}
    users = range(graph.user_count)
    for side, ends in sides.items():
        for name, of in [("events", rows), ("new links", [(*k, a) for k, a in oldest.items()])]:
            own = [[row[2] for row in of for end in ends if row[end] == user] for user in users]
            sums = np.array([sum(2 ** (-age / 0.1) for age in each) for each in own])
            assert traits[f"{name} {side}, half-life 0.1"].tolist() == pytest.approx(
                sums / sums.mean()
            )
            if name == "events":
                latest = [min(each, default=2) for each in own]
                assert traits[f"time since an event {side}"].tolist() == pytest.approx(latest)
    first = [max((row[2] for row in rows if user in row[:2]), default=0) for user in users]
    assert traits["time since the first event"].tolist() == pytest.approx(first)


def test_the_linear_model_finds_the_weights_that_drew_the_links():
    rng, pools, size = np.random.default_rng(0), 20_000, 10
    table = rng.random((pools * size, 4), np.float32)
    logits = table[:, :2].mean(axis=1) + 2 * np.sqrt(table[:, 0]) + 0.7 * np.log(table[:, 3] + 0.05)
    picked = (logits + rng.gumbel(size=len(table))).reshape(pools, size).argmax(axis=1)
    examples = Examples(table, (np.arange(size) == picked[:, None]).ravel(), np.full(pools, size))
    assert Ranker.learned(examples, 2, 1, {}).weights == pytest.approx([2, 0, 0.7], abs=0.1)
