"""Accuracy, significance, tuning and the comparison, against independent computations."""

import itertools
from typing import ClassVar

import ir_measures
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recommenders import RECOMMENDERS, RERANKERS, Communities, Graph, InputError, Recommender
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.accuracy import accuracy_by_user
from recommenders.evaluation.comparison import compare
from recommenders.evaluation.significance import against_best, confidence_interval
from recommenders.evaluation.splits import split
from recommenders.evaluation.tuning import changed, tune
from recommenders.scores import SharedScores
from recommenders.structure.measures import measure_structure
from tests.networks import networks, random_network


def halves(network, share=0.7):
    whole = Graph.from_networkx(network)
    parts = split(whole.links(), share, whole.directed)[:2]
    return [Graph.from_links(whole.labels, links, whole.directed) for links in parts]


@pytest.fixture(scope="module")
def planted():
    return halves(nx.planted_partition_graph(6, 25, 0.3, 0.02, seed=1, directed=True))


@given(
    networks(20), st.sampled_from([1, 3, 10]), st.sampled_from(["bm25", "random"]), st.booleans()
)
def test_accuracy_agrees_with_ir_measures(network, k, name, followers):
    graph, future = halves(network, 0.5)
    known = graph.to_networkx()
    lists = RECOMMENDERS.build(name).recommend(graph, k, recommend_followers=followers)
    relevant, run = {}, {}
    for u, v in future.to_networkx().to_directed().edges:
        if known.degree(u) and known.degree(v) and (followers or not known.has_edge(v, u)):
            relevant.setdefault(u, {})[v] = 1
    for row in lists.to_frame(graph.labels).itertuples():
        run.setdefault(row.user, {})[row.candidate] = float(-row.rank)

    allowed = CandidateFilter.for_links(graph, recommend_followers=followers)
    ours = accuracy_by_user(lists, future, allowed)
    ours.index = graph.labels[ours.index]
    assert set(ours.index) == set(relevant)
    for column, measure in {"ndcg": "nDCG", "map": "AP", "precision": "P", "recall": "R"}.items():
        measured = ir_measures.iter_calc([getattr(ir_measures, measure) @ k], relevant, run)
        theirs = {each.query_id: each.value for each in measured}
        assert ours[column].to_dict() == pytest.approx(theirs)


@given(st.integers(0, 999), st.integers(2, 5), st.integers(3, 40))
def test_p_values_are_holm_over_scipys_paired_tests(seed, rows, users):
    values = np.random.default_rng(seed).random((rows, users)) + np.arange(rows)[:, None] / 5
    pairs = list(itertools.combinations(range(rows), 2))
    raw = {(a, b): stats.ttest_rel(values[a], values[b]).pvalue for a, b in pairs}
    corrected, highest = {}, 0
    for place, (a, b) in enumerate(sorted(raw, key=raw.get)):
        highest = max(highest, min(1, raw[a, b] * (len(pairs) - place)))
        corrected[a, b] = corrected[b, a] = highest
    best = values.mean(axis=1).argmax()
    expected = [corrected.get((best, row), np.nan) for row in range(rows)]
    np.testing.assert_allclose(against_best(values), expected, rtol=1e-6)


def test_equal_recommenders_are_rarely_told_apart():
    trials = np.random.default_rng(0).random((200, 12, 30))
    assert np.mean([np.nanmin(against_best(values)) < 0.05 for values in trials]) < 0.07


def test_degenerate_comparisons():
    np.testing.assert_array_equal(against_best(np.array([[1, 0], [1, 0.0]])), [np.nan, 1])
    assert np.isnan(against_best(np.array([[1.0], [0.0]]))).all()
    assert np.isnan(against_best(np.array([[1.0, 0.0]]))).all()
    assert np.isnan(confidence_interval(np.array([0.5]))).all()


def test_the_interval_is_students():
    values = np.random.default_rng(0).random(30)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert confidence_interval(values) == pytest.approx(tuple(expected))


def ndcg(model, graph, future):
    allowed = CandidateFilter.for_links(graph)
    return accuracy_by_user(model.recommend(graph), future, allowed)["ndcg"].mean()


def test_tuning_finds_the_best_of_a_grid(planted):
    model = RECOMMENDERS.build("cosine")
    (grid, _) = model.grids(planted[0])
    assert set(grid) == {"query", "document"}
    rivals = [
        changed(model, dict(zip(grid, each, strict=True)))
        for each in itertools.product(*grid.values())
    ]
    expected = {str(rival): ndcg(rival, *planted) for rival in rivals}
    tuning = tune(model, *planted)
    assert dict(tuning.trials.values.tolist()) == pytest.approx(expected)
    assert str(tuning.best) == max(expected, key=expected.get) == tuning.trials.iloc[0, 0]


def test_tuning_leaves_stated_parameters_alone(planted):
    stated = RECOMMENDERS.build("user_knn:neighbours=100,similarity=bm25,similarity.query=out")
    tried = [RECOMMENDERS.build(text) for text in tune(stated, *planted).trials["recommender"]]
    assert {(each.neighbours, each.similarity.query) for each in tried} == {(100, "out")}
    assert {each.similarity.document for each in tried} == {"out", "in", "both"}
    assert len({each.similarity.b for each in tried}) > 1


@pytest.mark.parametrize("name", ["imf", "bm25", "pagerank", "user_knn"])
def test_tuning_never_overrules_a_stated_use_of_weights(name):
    graph = Graph.from_pairs([(0, 1), (0, 1), (1, 2)])

    def searched(text):
        model = RECOMMENDERS.build(text)
        keys = {key for grid in model.grids(graph) for key in grid} - model.model_fields_set
        return keys & {"weighted", "log_weights"}

    assert searched(name)
    assert not searched(f"{name}:weighted=false") | searched(f"{name}:weighted=true")


def test_tuning_skips_what_cannot_matter():
    graph, future = halves(random_network(0, 30, 0.3, directed=False))
    for name in ("cosine", "popularity"):
        tuning = tune(RECOMMENDERS.build(name), graph, future)
        assert (str(tuning.best), len(tuning.trials)) == (name, 0)


class Signed(Recommender):
    grid: ClassVar = {"sign": (-1, 1)}
    sign: int = -1

    def fit(self, graph, seed):
        return SharedScores(self.sign * graph.degrees("in"))


def test_ones_own_grid_is_searched():
    assert tune(Signed(), *halves(nx.barabasi_albert_graph(200, 4, seed=0))).best.sign == 1


def test_each_row_of_a_comparison_is_what_its_parts_give(planted):
    graph, future = planted
    communities = Communities.given([label // 25 for label in graph.labels])
    models = [RECOMMENDERS.build(name) for name in ("random", "adamic_adar", "random")]
    reranker = RERANKERS.build("modularity:strength=0.9")
    evaluation = compare(graph, future, models, rerankers=[reranker], communities=communities)
    table = evaluation.table
    assert len(table) == 5
    assert table["ndcg"][:-1].is_monotonic_decreasing
    assert table["p_value"].isna().tolist() == [True, False, False, False, True]
    assert table.iloc[-1].dropna().to_dict() == {
        "recommender": "original",
        **measure_structure(graph, communities),
    }
    by_row = evaluation.by_user.groupby(["recommender", "reranker"])
    for row in table[:-1].to_dict("records"):
        pool = RECOMMENDERS.build(row["recommender"]).recommend(graph, 100)
        lists = RERANKERS.build(row["reranker"]).rerank(graph, pool, 10, communities)
        accuracy = accuracy_by_user(lists, future, CandidateFilter.for_links(graph))
        expected = {
            **accuracy.mean(),
            **measure_structure(graph.with_links(lists.links()), communities),
        }
        assert {key: row[key] for key in expected} == pytest.approx(expected)
        assert row["ndcg_low"] < row["ndcg"] < row["ndcg_high"]
        theirs = by_row.get_group((row["recommender"], row["reranker"]))
        assert theirs["user"].tolist() == graph.labels[accuracy.index].tolist()
        assert theirs["map"].tolist() == accuracy["map"].tolist()


def test_test_links_that_are_all_known_are_refused(planted):
    with pytest.raises(InputError, match="test links could be recommended"):
        compare(planted[0], planted[0], [RECOMMENDERS.build("bm25")])
