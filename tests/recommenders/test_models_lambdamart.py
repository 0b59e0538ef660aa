import networkx as nx
import numpy as np
import pytest

from recommenders import RECOMMENDERS, Graph, InputError, Recommender, SharedScores
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.comparison import compare
from recommenders.evaluation.splits import split
from recommenders.kernels.compiled import Rows
from recommenders.models.features import TRAIT_NAMES, describe
from recommenders.models.lambdamart import LambdaMART
from recommenders.scores import ProductScores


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
    learned, untaught = ranker(), ranker(trees=1, learning_rate=1e-9)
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
        models.append(ranker(trees=30).fit(planted[0], 0).trees.dump_model()["tree_info"])
    assert models[0] == models[1]
    assert models[0][-1]["num_leaves"] > 2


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
    assert [each.trees is history[0].trees for each in history] == [True] * 3 + [False] * 2
    assert history[4].trees is history[3].trees
    assert history[4].graph is graph


def test_with_nothing_to_learn_from_it_averages_the_features():
    graph = Graph.from_networkx(nx.star_graph(4))
    scores = LambdaMART(samplers="popularity", features="cosine+jaccard").fit(graph, 0)
    assert scores.importance() is None
    assert scores.top(1, CandidateFilter.for_links(graph)).scores[1:, 0].tolist() == [1] * 4


def test_pairs_are_described_by_scaled_scores_and_traits():
    graph = Graph.from_pairs([(0, 1), (0, 1), (0, 1), (1, 0), (0, 2), (3, 2)])
    pools = Rows(np.array([0, 3, 3, 3, 5], np.uint32), np.array([1, 2, 3, 0, 1], np.uint32))
    features = [SharedScores(np.array(each)) for each in ([8, 4, 1, np.nan], [0, -1, -3, -2])]
    table = describe(graph, features, pools)
    assert table[:, :2].T.tolist() == [[1, 0.25, 0, 1, 0.5], [1, 0, 0.5, 1, 0]]
    assert len(TRAIT_NAMES) == 10
    assert table[0, 2:].tolist() == [1, 2, 1, 2, 0.5, 1, 1, 3, 1, 1]


def test_parts_can_be_given_as_text_lists_or_tables():
    text = "lambdamart:samplers=bm25(b=0.2,k1=1)+user_knn(similarity=vsm),features=money"
    samplers = ["bm25:b=0.2,k1=1", {"name": "user_knn", "similarity": "vsm"}]
    model = RECOMMENDERS.build(text)
    assert model == LambdaMART(samplers=samplers, features=["money"])
    assert str(model) == text


def test_a_feature_that_cannot_score_pairs_is_refused(planted):
    with pytest.raises(InputError, match="cannot score given pairs"):
        LambdaMART(samplers="bm25", features="random").fit(planted[0], 0)
