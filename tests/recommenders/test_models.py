"""Each formula against a slow literal version, on random networks."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from recommenders import RECOMMENDERS, BlockScores, Graph, InputError, scores
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.tuning import changed
from recommenders.kernels.compiled import rows_of
from recommenders.models import pools
from recommenders.models.shared_neighbours import SharedNeighbours
from recommenders.randomness import stream
from tests import literal_models as literal
from tests.networks import graph_of, networks, random_network, timed, timed_networks

SHARED = [
    name for name, kind in RECOMMENDERS.built_in.items() if issubclass(kind, SharedNeighbours)
]
WALKERS = ["pagerank", "money", "katz", "local_path", "rp3beta"]
WEIGHTED = Graph.from_networkx(random_network(0, 60, 0.12, weighted=True, isolated=2))
TIMED = graph_of(timed(WEIGHTED.to_networkx()))


def any_settings(data, choice):
    """The model with a value from its grids for every parameter."""
    model = RECOMMENDERS.build(choice)
    grids = model.grids(TIMED)
    return changed(
        model, {key: data.draw(st.sampled_from(grid[key])) for grid in grids for key in grid}
    )


def listed(model, network):
    graph = graph_of(network)
    frame = model.recommend(graph, len(network) + 1).to_frame(graph.labels)
    return {(row.user, row.candidate): row.score for row in frame.itertuples()}


def allowed_only(expected, network):
    either = network.to_undirected()
    return {
        (u, v): score
        for (u, v), score in expected.items()
        if u != v and not either.has_edge(u, v) and either.degree(u) and either.degree(v)
    }


def all_pairs(graph):
    return rows_of(sp.csr_array(np.ones((graph.user_count,) * 2)))


@pytest.mark.parametrize("name", SHARED)
@given(network=networks(10), data=st.data(), scale=st.sampled_from([1, 1, 0.3]))
def test_shared_neighbour_formulas(name, network, data, scale):
    for _, _, attributes in network.edges(data=True):
        attributes["weight"] *= scale
    network = timed(network) if data.draw(st.booleans()) else network
    model = any_settings(data, name)
    expected = allowed_only(literal.shared_neighbours(network, model), network)
    assert listed(model, network) == pytest.approx(expected, rel=1e-8, abs=1e-10)


@pytest.mark.parametrize(
    ("name", "index"),
    [
        ("jaccard", nx.jaccard_coefficient),
        ("resource_allocation", nx.resource_allocation_index),
        ("preferential_attachment", nx.preferential_attachment),
    ],
)
def test_friends_of_friends_agree_with_networkx(name, index):
    network = random_network(1, 40, 0.1, directed=False)
    expected = {pair: s for u, v, s in index(network) if s for pair in [(u, v), (v, u)]}
    assert listed(RECOMMENDERS.build(name), network) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["user_knn", "item_knn"])
@settings(max_examples=80)
@given(timed_networks(10), st.sampled_from(SHARED), st.sampled_from([2, 4, 50]), st.data())
def test_knn_formulas(name, network, similarity, neighbours, data):
    model = any_settings(data, f"{name}:similarity={similarity}")
    model = changed(model, {"neighbours": neighbours})
    expected, equal = literal.knn(network, model)
    assume(not equal)
    assert listed(model, network) == pytest.approx(allowed_only(expected, network), abs=1e-9)


@pytest.mark.parametrize("name", WALKERS)
@settings(max_examples=25)
@given(network=timed_networks(10), data=st.data(), budget=st.sampled_from([0, 10**9]))
def test_walk_and_path_formulas(name, network, data, budget):
    model = changed(any_settings(data, name), {"budget": budget})
    if name not in ("local_path", "rp3beta"):
        model = changed(model, {"tolerance": 1e-9})
    expected = allowed_only(getattr(literal, name)(network, model), network)
    found = listed(model, network)
    assert set(found) <= set(expected)
    assert all(score > 0 for score in found.values())
    everyone = dict.fromkeys(expected, 0) | found
    assert everyone == pytest.approx(expected, rel=1e-4, abs=2e-8)


def test_pagerank_stays_within_its_tolerance():
    network = random_network(2, 40, 0.05)
    model, graph = RECOMMENDERS.build("pagerank:tolerance=0.1"), Graph.from_networkx(network)
    exact = literal.pagerank(network, model)
    exact = np.array([[exact[u, v] for v in graph.labels] for u in graph.labels])
    found = model.fit(graph, 0).of_pairs(all_pairs(graph)).reshape(exact.shape)
    misplaced = np.abs(found - exact).sum(axis=1).max() / 2
    assert 1e-4 < misplaced < 0.1


@pytest.mark.parametrize("name", WALKERS)
def test_sampled_walks_are_unbiased(name):
    pairs = all_pairs(WEIGHTED)
    others = ~np.eye(WEIGHTED.user_count, dtype=bool).ravel()
    exact, *estimates = (
        np.nan_to_num(model.fit(WEIGHTED, seed).of_pairs(pairs))[others]
        for seed, budget in enumerate([0] + [20] * 400)
        for model in [RECOMMENDERS.build(f"{name}:weighted=true,budget={budget}")]
    )
    one, mean = (np.abs(x - exact).sum() for x in (estimates[0], np.mean(estimates, axis=0)))
    # Without bias, the mean of 400 is about 20 times nearer.
    assert 0 < mean < one / 12


@given(networks(25), st.sampled_from(SHARED), st.integers(1, 6), st.integers(0, 99))
def test_a_budget_keeps_that_many_of_a_neighbours_candidates(network, name, budget, seed):
    graph = Graph.from_networkx(network)
    exact, bounded = (
        RECOMMENDERS.build(f"{name}:budget={most}").fit(graph, seed).terms for most in (0, budget)
    )
    assert np.array_equal(np.diff(bounded.indptr), np.diff(exact.indptr).clip(max=budget))
    every, kept = (list(zip(*m.tocoo().coords, m.data, strict=True)) for m in (exact, bounded))
    assert len(set(kept)) == len(kept)
    assert set(kept) <= set(every)


def test_a_budget_samples_a_hubs_candidates_evenly():
    graph = Graph.from_networkx(nx.star_graph(10))
    model = RECOMMENDERS.build("common_neighbours:budget=3")
    drawn = np.concatenate([model.fit(graph, seed).terms[[0]].indices for seed in range(1000)])
    counts = np.bincount(drawn)[1:]
    assert len(counts) == 10
    assert 250 < counts.min() <= counts.max() < 350


def test_popularity_counts_followers():
    network = random_network(3, 30, 0.1, weighted=True, isolated=2)
    expected = {(u, v): network.in_degree(v) for u in network for v in network}
    assert listed(RECOMMENDERS.build("popularity"), network) == allowed_only(expected, network)


@pytest.mark.parametrize("name", ["trending", "preferential_attachment"])
@given(network=timed_networks(10), data=st.data())
def test_counting_formulas(name, network, data):
    model = any_settings(data, name)
    if name == "preferential_attachment":
        model = changed(model, {"query": data.draw(st.sampled_from(["out", "in", "both"]))})
    expected = allowed_only(getattr(literal, name)(network, model), network)
    assert listed(model, network) == pytest.approx(expected)


@given(network=timed_networks(10), data=st.data())
def test_following_back_lists_the_followers_who_are_not_followed(network, data):
    assume(network.is_directed())
    model, graph = any_settings(data, "follow_back"), graph_of(network)
    frame = model.recommend(graph, 20, recommend_followers=True).to_frame(graph.labels)
    expected = {
        (u, v): weight
        for u, followers in literal.read_by(network, model, "in").items()
        for v, weight in followers.items()
        if not network.has_edge(u, v)
    }
    assert {(r.user, r.candidate): r.score for r in frame.itertuples()} == pytest.approx(expected)


def test_following_back_is_refused_where_it_could_list_nobody():
    model = RECOMMENDERS.build("follow_back")
    with pytest.raises(InputError, match="set recommend_followers"):
        model.recommend(WEIGHTED)
    with pytest.raises(InputError, match="directed network"):
        model.recommend(Graph.from_networkx(nx.path_graph(3)), recommend_followers=True)


def test_random_is_uniform_and_none_is_empty():
    graph = Graph.from_networkx(nx.cycle_graph(13))
    firsts = [
        RECOMMENDERS.build("random").recommend(graph, 1, seed=seed).candidates[0, 0]
        for seed in range(1000)
    ]
    counts = np.unique(firsts, return_counts=True)[1]
    assert len(counts) == 10
    assert 65 < counts.min() <= counts.max() < 135
    assert not RECOMMENDERS.build("none").recommend(graph).filled.any()


@pytest.mark.parametrize(
    "choice",
    [
        *SHARED,
        *WALKERS,
        *["user_knn:neighbours=5", "item_knn:neighbours=5", "popularity", "pagerank:budget=30"],
        *["imf:factors=8,regularisation=5", "trending", "preferential_attachment:query=out"],
    ],
)
def test_given_pairs_score_as_in_the_lists(choice):
    fitted, size = RECOMMENDERS.build(choice).fit(WEIGHTED, 0), WEIGHTED.user_count
    lists = fitted.top(size, CandidateFilter.for_similar_users(WEIGHTED))
    expected = np.full((size, size), np.nan)
    expected[np.nonzero(lists.filled)[0], lists.candidates[lists.filled]] = lists.scores[
        lists.filled
    ]
    wanted = np.random.default_rng(0).random((size, size)) < 0.3
    wanted &= np.outer(WEIGHTED.linked, WEIGHTED.linked) & ~np.eye(size, dtype=bool)
    wanted[::3] = False
    found = fitted.of_pairs(rows_of(sp.csr_array(wanted)))
    np.testing.assert_allclose(found, expected[wanted], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "choice",
    ["user_knn", "item_knn", "money", "imf:factors=8,shortlist=20", "lambdamart:features=user_knn"],
)
def test_batches_change_nothing(choice, monkeypatch):
    model = RECOMMENDERS.build(choice)
    whole = model.recommend(WEIGHTED)
    original = scores.batches
    for module in (scores, pools):
        monkeypatch.setattr(module, "batches", lambda users, size: original(users, min(size, 7)))
    in_parts = model.recommend(WEIGHTED)
    assert whole.filled.any()
    np.testing.assert_array_equal(in_parts.candidates, whole.candidates)
    np.testing.assert_array_equal(in_parts.scores, whole.scores)


def test_a_block_of_the_wrong_shape_is_refused():
    wrong = BlockScores(lambda users: np.zeros((len(users), 3)))
    with pytest.raises(InputError, match="block of scores has shape"):
        wrong.top(3, CandidateFilter.for_links(WEIGHTED))


@pytest.mark.parametrize(
    ("choice", "similarity"),
    [
        ("user_knn", "cosine:query=out,document=out,weighted=false"),
        ("item_knn", "cosine:query=in,document=in,weighted=false"),
        ("user_knn:similarity.query=both", "cosine:query=both,document=out,weighted=false"),
        ("user_knn:similarity=jaccard", "jaccard:query=out,document=out"),
        (
            "user_knn:similarity.b=0.2,similarity=bm25,similarity.document=in",
            "bm25:b=0.2,query=out,document=in,weighted=false",
        ),
    ],
)
def test_a_similarity_takes_the_knn_defaults_for_what_it_leaves_out(choice, similarity):
    model = RECOMMENDERS.build(choice)
    assert model.similarity == RECOMMENDERS.build(similarity)
    assert RECOMMENDERS.build(str(model)) == model


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("user_knn:similarity=imf", "similarity: must be a retrieval or friends-of-friends model"),
        ("user_knn:similarity.b=0.2", "unknown key 'b'"),
        ("bm25:b=0.1,b=0.2", "'b' is set twice"),
        ("bm25:b=0.1,k1", "'k1' is not of the form key=value"),
        ("extreme_bm25:b=1", "below 1"),
        ("katz:share=1", "at most 0.95"),
        ("lambdamart:features=", "at least one recommender"),
        ("lambdamart:samplers=bm25+inf", "Did you mean 'imf'"),
    ],
)
def test_bad_settings_are_named(choice, message):
    with pytest.raises(InputError, match=message):
        RECOMMENDERS.build(choice)


@given(networks(40), st.sampled_from(SHARED), st.sampled_from([1, 3, 10, 100]), st.integers(0, 9))
def test_nearest_users_are_those_of_the_top_k_kernel(network, name, count, seed):
    graph = Graph.from_networkx(network)
    similarities = RECOMMENDERS.build(name).fit(graph, 0)
    others = CandidateFilter.for_similar_users(graph)
    lists = similarities.top(count, others, seed=seed)
    found = similarities.top_matrix(
        count, others, np.flatnonzero(graph.linked), stream(seed, "ties")
    ).tocoo()
    expected = zip(
        lists.links().sources, lists.links().targets, lists.scores[lists.filled], strict=True
    )
    assert sorted(zip(found.row, found.col, found.data, strict=True)) == sorted(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-12, 1e9, 1e15])
@pytest.mark.parametrize(
    "name",
    [name for name, kind in RECOMMENDERS.built_in.items() if "weighted" in kind.model_fields],
)
def test_extreme_weights_give_finite_scores_or_a_refusal(name, scale):
    graph = Graph(WEIGHTED.labels, WEIGHTED.follows * scale)
    model = RECOMMENDERS.build(f"{name}:weighted=true{',factors=8' * (name == 'imf')}")
    if scale == 1e15 and name in ("imf", "local_path"):
        with pytest.raises(InputError, match="Scale the weights down"):
            model.recommend(graph)
    else:
        lists = model.recommend(graph, recommend_followers=name == "follow_back")
        assert np.isfinite(lists.scores[graph.degrees("out") > 2, 0]).all()
