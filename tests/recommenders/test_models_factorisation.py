import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from recommenders import Graph, Links
from recommenders.candidates import CandidateFilter
from recommenders.models.factorisation import IMF
from tests.networks import random_network

SMALL = {"factors": 4, "alpha": 5, "regularisation": 3}


def network(seed=0, users=40, density=0.15, **options):
    return Graph.from_networkx(random_network(seed, users, density, **options))


def loss(weights, model, users, candidates):
    errors = (1 + model.alpha * weights) * ((weights > 0) - users @ candidates.T) ** 2
    return errors.sum() + model.regularisation * ((users**2).sum() + (candidates**2).sum())


def fitted_loss(graph, model, scores):
    return loss(graph.neighbours("out", False).toarray(), model, scores.users, scores.candidates)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 99),
    directed=st.booleans(),
    weighing=st.sampled_from([{}, {"weighted": True}, {"log_weights": True}]),
    reverse=st.sampled_from([0, 0.5]),
    self_links=st.booleans(),
)
def test_factors_solve_the_normal_equations(seed, directed, weighing, reverse, self_links):
    graph = network(seed, 20, directed=directed, weighted=True, isolated=1)
    model = IMF(**SMALL, **weighing, reverse=reverse, self_links=self_links, iterations=150)
    weights = graph.follows.toarray()
    if not model.weighted:
        weights = np.log2(1 + weights) if model.log_weights else np.sign(weights)
    weights = weights + directed * reverse * weights.T + self_links * np.diag(graph.linked)
    scores = model.fit(graph, seed)
    sides = (weights, scores.users, scores.candidates), (weights.T, scores.candidates, scores.users)
    for links, free, fixed in sides:
        for row, found in zip(links, free, strict=True):
            confident = fixed.T * (1 + model.alpha * row)
            system = confident @ fixed + model.regularisation * np.eye(model.factors)
            assert found == pytest.approx(np.linalg.solve(system, confident @ (row > 0)), abs=0.01)


def test_the_loss_is_as_low_as_the_implicit_library_gets():
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    graph, model = network(users=200, density=0.05), IMF(factors=16, alpha=10, regularisation=10)
    with threadpool_limits(1, "blas"):
        other = AlternatingLeastSquares(16, 10, alpha=11, num_threads=1, random_state=0)
        other.fit(sp.csr_matrix(graph.follows), show_progress=False)
    theirs = loss(graph.follows.toarray(), model, other.user_factors, other.item_factors)
    assert fitted_loss(graph, model, model.fit(graph, 0)) == pytest.approx(theirs, rel=0.01)


def test_lists_hold_the_largest_dot_products():
    graph = network(density=0.05)
    scores, allowed = IMF(**SMALL).fit(graph, 0), CandidateFilter.for_links(graph)
    products = scores.users @ scores.candidates.T
    barred = graph.neighbours("both").toarray() + np.eye(40) + ~graph.linked
    expected = -np.sort(np.where(barred > 0, np.inf, -products))[:, :5]
    follows_nobody = graph.degrees("out") == 0
    assert (follows_nobody & graph.linked).any()
    expected[follows_nobody] = np.nan
    np.testing.assert_allclose(scores.top(5, allowed).scores, expected, atol=1e-6)


def test_a_warm_start_beats_a_cold_one_of_the_same_length():
    graph, model = network(users=200, density=0.05), IMF(factors=16, alpha=10, regularisation=10)
    previous = model.fit(graph, 0)
    later = graph.with_links(previous.top(1, CandidateFilter.for_links(graph)).links())
    brief = model.model_copy(update={"iterations": model.warm_iterations})
    warm, short, full = (
        fitted_loss(later, model, scores)
        for scores in (model.refit(later, 1, previous), brief.fit(later, 1), model.fit(later, 1))
    )
    assert warm < short
    assert warm < full * 1.005


def test_a_warm_start_recovers_from_an_empty_network():
    graph, model = network(), IMF(**SMALL, warm_iterations=15)
    empty = model.fit(Graph.from_links(graph.labels, Links.none()), 0)
    warm, cold = model.refit(graph, 1, empty), model.fit(graph, 1)
    assert fitted_loss(graph, model, warm) == pytest.approx(fitted_loss(graph, model, cold))


def test_factors_do_not_depend_on_threads_across_many_chunks(monkeypatch):
    generator = np.random.default_rng(0)
    graph = Graph.from_pairs(generator.integers(0, 2500, (20_000, 2)).tolist())
    results = []
    for threads in "13":
        monkeypatch.setenv("WEAKTIES_THREADS", threads)
        results.append(IMF(factors=50, regularisation=20, iterations=2).recommend(graph).scores)
    np.testing.assert_array_equal(*results)


def test_a_shortlist_keeps_the_scores_and_limits_the_candidates():
    graph = network()
    whole, short = (
        IMF(**SMALL, shortlist=size).recommend(graph, 40).to_frame(graph.labels) for size in (0, 5)
    )
    both = short.merge(whole, on=["user", "candidate"])
    assert short["rank"].max() == 5
    assert len(both) == len(short)
    np.testing.assert_allclose(both["score_x"], both["score_y"], atol=1e-6)
