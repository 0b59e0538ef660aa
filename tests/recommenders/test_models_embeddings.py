"""`VectorScores`, and the models that give each user a vector, against literal versions."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from recommenders import RECOMMENDERS, Graph, InputError, Links
from recommenders.candidates import CandidateFilter
from recommenders.kernels.compiled import rows_of
from recommenders.models.graph_filter import GraphFilter
from recommenders.models.simclusters import SimClusters
from tests.networks import networks, random_network
from weakties import Recommender, RecommenderContract, VectorScores

ORIENTATIONS = st.sampled_from(["out", "in", "both"])


def matrix_of(scores, count):
    return scores.of_pairs(rows_of(sp.csr_array(np.ones((count, count))))).reshape(count, count)


def listed_matrix(scores, graph):
    """The scores as the lists hold them, and a mask of the pairs that may be listed."""
    count = graph.user_count
    lists = scores.top(count + 1, CandidateFilter.for_similar_users(graph))
    found, links = np.full((count, count), np.nan), lists.links()
    found[links.sources, links.targets] = lists.scores[lists.filled]
    return found, np.outer(graph.linked, graph.linked) & ~np.eye(count, dtype=bool)


def require_scores(scores, graph, expected, tolerance):
    found, may_be_listed = listed_matrix(scores, graph)
    np.testing.assert_allclose(found[may_be_listed], expected[may_be_listed], atol=tolerance)
    np.testing.assert_allclose(matrix_of(scores, graph.user_count), expected, atol=tolerance)


def literal_gf_cf(links, factors, low_pass, columns=True):
    """The scores, and the gap after the last singular value: without one V is not unique."""
    rows, followers = links.sum(axis=1), links.sum(axis=0)
    inverse_roots = [np.diag([x**-0.5 if x else 0 for x in sums]) for sums in (rows, followers)]
    scaled = inverse_roots[0] @ links @ inverse_roots[1]
    _, values, vectors = np.linalg.svd(scaled * columns)
    first = vectors[:factors][values[:factors] > 1e-9].T
    ideal = inverse_roots[1] @ first @ first.T @ np.diag(followers**0.5)
    scores = links @ (scaled.T @ scaled + low_pass * ideal)
    has_gap = factors >= len(values) or values[factors] < max(values[factors - 1] - 0.01, 1e-9)
    return np.where(np.outer(rows, followers) > 0, scores, np.nan), has_gap


def part_count(links):
    pairs = [(("row", u), ("column", v)) for u, v in np.argwhere(links)]
    return nx.number_connected_components(nx.Graph(pairs))


@settings(max_examples=60)
@given(networks(40), st.sampled_from([3, 8, 256]), ORIENTATIONS, st.booleans(), st.booleans())
def test_gf_cf_is_its_formula(network, factors, orientation, weighted, is_bounded):
    graph = Graph.from_networkx(network)
    assume(graph.user_count)
    links = graph.neighbours(orientation, weighted).toarray()
    expected, is_unique = literal_gf_cf(links, factors, 0.7)
    assume(is_unique and part_count(links) <= factors / 2)
    model = GraphFilter(factors=factors, low_pass=0.7, orientation=orientation, weighted=weighted)
    if not is_bounded:
        require_scores(model.fit(graph, 1), graph, expected, 2e-3)
        return
    # A shortlist that cuts nothing leaves out only the walks through the user itself.
    found = matrix_of(model.model_copy(update={"shortlist": 50}).fit(graph, 1), graph.user_count)
    np.testing.assert_allclose(found[links == 0], expected[links == 0], atol=2e-3)


def test_gf_cf_spends_no_vectors_on_many_tiny_parts():
    network = random_network(0, 60, 0.1)
    network.add_edges_from((f"x{pair}", f"y{pair}") for pair in range(30))
    graph = Graph.from_networkx(network)
    large = graph.labels.str.startswith("u")
    expected, is_unique = literal_gf_cf(graph.follows.toarray(), 4, 0.3, large)
    assert is_unique
    require_scores(GraphFilter(factors=4).fit(graph, 0), graph, expected, 2e-3)


def test_gf_cf_with_fewer_independent_rows_than_vectors():
    graph = Graph.from_pairs([(fan, star) for fan in range(3) for star in range(5 + fan, 90, 2)])
    expected = literal_gf_cf(graph.follows.toarray(), 20, 0.3)[0]
    require_scores(GraphFilter(factors=20).fit(graph, 0), graph, expected, 2e-3)


def test_a_warm_gf_cf_is_nearer_than_a_cold_one_of_the_same_length():
    graph = Graph.from_networkx(random_network(0, 400, 0.03))
    later = graph.with_links(Links(np.arange(20), np.arange(20) + 50))
    model = GraphFilter(factors=20, warm_iterations=1)
    exact = literal_gf_cf(later.follows.toarray(), 20, 0.3)[0]
    warm, cold = (
        np.nanmean(np.abs(matrix_of(scores, 400) - exact))
        for scores in (
            model.refit(later, 1, model.fit(graph, 0)),
            GraphFilter(factors=20, iterations=1).fit(later, 1),
        )
    )
    assert warm < cold / 2


@pytest.mark.parametrize("choice", ["gf_cf:factors=30,iterations=2", "simclusters"])
def test_threads_change_nothing_across_many_chunks(choice, monkeypatch):
    graph = Graph.from_pairs(np.random.default_rng(0).integers(0, 2500, (20_000, 2)).tolist())
    results = []
    for threads in "13":
        monkeypatch.setenv("WEAKTIES_THREADS", threads)
        results.append(RECOMMENDERS.build(choice).recommend(graph).scores)
    np.testing.assert_array_equal(*results)


def cosine(left, right):
    return left @ right / (np.linalg.norm(left) * np.linalg.norm(right) or 1)


@given(networks(), ORIENTATIONS, st.sampled_from([0, 0.25]), st.sampled_from([0.1, 1]))
def test_simclusters_is_its_formula(network, orientation, popularity, resolution):
    graph = Graph.from_networkx(network)
    assume(graph.user_count)
    model = SimClusters(
        orientation=orientation, popularity=popularity, resolution=resolution, neighbours=20
    )
    scores, links = model.fit(graph, 3), graph.neighbours(orientation, False).toarray()
    known_for, users = scores.known_for, range(graph.user_count)
    assert np.array_equal(known_for >= 0, links.any(axis=0))

    # Nobody would gain by joining the community of a similar user.
    similar = np.array(
        [[cosine(links[:, v], links[:, w]) * (v != w) for w in users] for v in users]
    )
    cost = resolution * similar.sum() / max(np.count_nonzero(similar), 1)
    for v, w in np.argwhere(similar):
        own, other = (
            sum(similar[v, x] - cost for x in users if x != v and known_for[x] == known_for[end])
            for end in (v, w)
        )
        assert own >= other - 1e-9

    interests = links @ (known_for[:, None] == np.arange(known_for.max() + 1))
    interests /= np.linalg.norm(interests, axis=1, keepdims=True).clip(1e-9)
    expected = np.full(links.shape, np.nan)
    for u, v in itertools.product(users, users):
        total = sum(column[u] * cosine(column, links[:, v]) for column in interests.T)
        expected[u, v] = total * links[:, v].sum() ** popularity if total else np.nan
    require_scores(scores, graph, expected, 1e-9)


def test_simclusters_keeps_the_largest_interests_and_candidates():
    graph = Graph.from_networkx(random_network(0, 60, 0.15))
    whole = SimClusters(interests=60).fit(graph, 0)
    for cut, uncut, is_scaled in [
        (SimClusters(interests=3).fit(graph, 0).query, whole.query, True),
        (SimClusters(interests=60, candidates=3).fit(graph, 0).terms, whole.terms, False),
    ]:
        expected = np.sort(uncut.toarray())[:, -3:]
        expected /= np.linalg.norm(expected, axis=1, keepdims=True) if is_scaled else 1
        assert np.diff(cut.indptr).max() == 3 < np.diff(uncut.indptr).max()
        np.testing.assert_allclose(np.sort(cut.toarray())[:, -3:], expected)


def test_simclusters_finds_planted_communities():
    graph = Graph.from_networkx(nx.planted_partition_graph(5, 12, 0.8, 0.01, 0, directed=True))
    known_for = SimClusters().fit(graph, 0).known_for
    assert len(set(known_for)) == len(set(zip(known_for, graph.labels // 12, strict=True))) == 5


NUMBERED = Graph.from_networkx(nx.gnp_random_graph(25, 0.2, seed=0, directed=True))


@given(st.permutations(range(30)), st.booleans(), st.booleans(), st.sampled_from([int, str]))
def test_vectors_go_by_label_in_any_order(order, as_table, by_cosine, spelled):
    vectors = np.random.default_rng(0).normal(size=(2, 30, 4))
    kept = order[:22], order[5:]
    sides = [{spelled(x): side[x] for x in some} for side, some in zip(vectors, kept, strict=True)]
    if as_table:
        sides = [pd.DataFrame.from_dict(side, "index").rename_axis("user") for side in sides]
    score = cosine if by_cosine else np.dot
    expected = [
        [
            score(vectors[0, u], vectors[1, v]) if u in kept[0] and v in kept[1] else np.nan
            for v in NUMBERED.labels
        ]
        for u in NUMBERED.labels
    ]
    scores = VectorScores.by_label(NUMBERED, *sides, cosine=by_cosine)
    require_scores(scores, NUMBERED, np.array(expected), 1e-5)


ONES = np.ones((25, 3))


class Given(Recommender):
    fault: int

    def fit(self, graph, seed):
        return FAULTS[self.fault][0]()


FAULTS = [
    (lambda: VectorScores(ONES[1:], ONES[1:]), "24 rows, but the network has 25"),
    (lambda: VectorScores(ONES, ONES[:, 1:]), r"shape \(25, 3\) and its candidates' \(25, 2\)"),
    (lambda: VectorScores(ONES[:, 0], ONES[:, 0]), "a row for each user"),
    (lambda: VectorScores(sp.csr_array(ONES), ONES), "dense array"),
    (lambda: VectorScores(ONES.astype(str), ONES), "array of numbers"),
    (lambda: VectorScores(ONES, ONES * np.nan), "candidates' vectors .* row 0 holds nan"),
    (lambda: VectorScores(ONES * 1e30, ONES), "row 0 holds 1e"),
    (lambda: VectorScores(ONES, ONES, np.arange(25)), "true or false"),
    (lambda: VectorScores(pd.DataFrame(ONES), ONES), "Use VectorScores.by_label"),
    (lambda: VectorScores.by_label(NUMBERED, ONES), "DataFrame with the labels"),
    (lambda: VectorScores.by_label(NUMBERED, pd.DataFrame(ONES)), "row numbers for an index"),
    (lambda: VectorScores.by_label(NUMBERED, {"u1": [1]}), "like 'u1', and .* like '0'"),
    (lambda: VectorScores.by_label(NUMBERED, {1: [1], "1": [2]}), "label 1 twice"),
    (lambda: VectorScores.by_label(NUMBERED, {1: [1], 2: [1, 2]}), "one length"),
    (lambda: VectorScores.by_label(NUMBERED, {1: [1], 7: [np.inf]}), "the one for 7 holds inf"),
]


@pytest.mark.parametrize("fault", range(len(FAULTS)))
def test_wrong_vectors_are_refused_with_the_plug_ins_name(fault):
    with pytest.raises(InputError, match=f"Given.*{FAULTS[fault][1]}"):
        Given(fault=fault).recommend(NUMBERED)


class Degrees(Recommender):
    def fit(self, graph, seed):
        table = pd.DataFrame({way: graph.degrees(way) for way in ("in", "out")}, graph.labels)
        return VectorScores.by_label(graph, table[::-1], cosine=True)


class TestVectorsOfOnesOwn(RecommenderContract):
    recommender = Degrees()
