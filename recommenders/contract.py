"""What the simulator relies on in a recommender, as tests that you can run on your own.

    class TestMine(RecommenderContract):
        recommender = Mine()

pytest then collects each check.
"""

import itertools
import os
import pickle
from typing import ClassVar
from unittest import mock

import numpy as np
import pandas as pd

from recommenders.base import RECOMMENDERS, Recommender
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.tuning import changed
from recommenders.graph import Graph
from recommenders.links import Links
from recommenders.lists import Lists
from recommenders.scores import Scores

_USERS, _UNLINKED, _K = 300, 5, 10


def _network(directed: bool = True, seed: int = 0, link_count: int = 3000) -> Graph:
    """Weighted, with hubs, ten communities, users who follow nobody, and users with no link."""
    generator = np.random.default_rng(seed)
    linked = _USERS - _UNLINKED
    sources = generator.integers(10, linked, link_count)
    targets = (linked * generator.random(link_count) ** 2).astype(int)
    inside = np.minimum(targets - targets % 10 + sources % 10, linked - 1)
    targets = np.where(generator.random(link_count) < 0.8, inside, targets)
    return _graph(_USERS, Links(sources, targets), directed)


def _graph(user_count: int, links: Links, directed: bool = True) -> Graph:
    return Graph.from_links(
        pd.Index([f"u{user:03}" for user in range(user_count)]), links, directed
    )


def _top(scores: Scores, graph: Graph) -> Lists:
    return scores.top(_K, CandidateFilter.for_links(graph))


def _require_equal(lists: Lists, others: Lists, fault: str) -> None:
    np.testing.assert_array_equal(lists.candidates, others.candidates, fault)
    np.testing.assert_array_equal(lists.scores, others.scores, fault)


def _require_valid(lists: Lists, allowed: CandidateFilter) -> None:
    links, filled = lists.links(), lists.filled
    assert allowed.allows(links).all(), "A list holds someone who may not be recommended."
    assert len(links.distinct(directed=True)) == len(links), "A list holds a candidate twice."
    assert (filled[:, :-1] >= filled[:, 1:]).all(), "A list has a gap."
    assert np.isfinite(lists.scores[filled]).all(), "A listed score is not a finite number."
    assert not (np.diff(lists.scores) > 0).any(), "A list is not in order of score."


class RecommenderContract:
    """Subclass it, under a name that starts with `Test`, and set `recommender`."""

    recommender: ClassVar[Recommender]

    def test_lists_are_valid(self) -> None:
        for graph in (_network(), _network(directed=False)):
            scores = self.recommender.fit(graph, 0)
            hidden = _top(scores, graph).top(2).links()
            for allowed in (
                CandidateFilter.for_links(graph),
                CandidateFilter.for_links(graph, recommend_followers=True, hidden=hidden),
            ):
                _require_valid(scores.top(_K, allowed), allowed)

    def test_tiny_and_empty_networks_work(self) -> None:
        star = Links(np.array([1, 2, 3]), np.zeros(3, int))
        chain = Links(np.arange(3), np.arange(1, 4), np.array([0.5, 0.01, 1e6]))
        for graph in (_graph(3, Links.none()), _graph(4, star), _graph(5, chain)):
            _require_valid(self.recommender.recommend(graph), CandidateFilter.for_links(graph))

    def test_one_seed_gives_one_result_on_any_number_of_threads(self) -> None:
        results = []
        for threads in "13":
            with mock.patch.dict(os.environ, WEAKTIES_THREADS=threads):
                results.append(self.recommender.recommend(_network(), seed=7))
        _require_equal(results[0], results[1], "Two runs with one seed differ.")

    def test_a_seed_that_is_said_to_be_unused_changes_nothing(self) -> None:
        if not self.recommender.uses_seed():
            graph = _network()
            first, second = (_top(self.recommender.fit(graph, seed), graph) for seed in (1, 2))
            _require_equal(first, second, "`uses_seed` is false, but the seed changes the scores.")

    def test_a_list_does_not_depend_on_who_else_is_asked_for(self) -> None:
        graph = _network()
        scores, allowed = self.recommender.fit(graph, 0), CandidateFilter.for_links(graph)
        everyone = scores.top(_K, allowed)
        for users in (np.arange(3, _USERS, 7), np.array([42]), np.empty(0, int)):
            expected = Lists.empty(_USERS, _K)
            expected.candidates[users] = everyone.candidates[users]
            expected.scores[users] = everyone.scores[users]
            _require_equal(scores.top(_K, allowed, users), expected, "Lists depend on `users`.")
        _require_equal(scores.top(3, allowed), everyone.top(3), "The top 3 depends on k.")

    def test_the_network_is_left_as_it_was(self) -> None:
        graph = _network()
        self.recommender.recommend(graph)
        for orientation in ("out", "in", "both"):
            now, before = graph.neighbours(orientation), _network().neighbours(orientation)
            for part in ("data", "indices", "indptr"):
                same = np.array_equal(getattr(now, part), getattr(before, part))
                assert same, "The recommender changed the network's arrays."

    def test_refitting_follows_the_network_and_spares_the_previous_scores(self) -> None:
        graph = _network()
        previous = self.recommender.fit(graph, 0)
        before = _top(previous, graph)
        newcomer = Links(np.full(3, _USERS - 1), np.arange(3))
        later = graph.with_links(before.top(1).links() + newcomer)
        later = later.without_links(graph.links()[np.arange(200)])
        first, second = (_top(self.recommender.refit(later, 1, previous), later) for _ in range(2))
        _require_valid(first, CandidateFilter.for_links(later))
        _require_equal(first, second, "Two refits from the same scores differ.")
        _require_equal(_top(previous, graph), before, "Refitting changed the previous scores.")

    def test_its_settings_travel(self) -> None:
        recommender = self.recommender
        for form in (str(recommender), recommender.table(), recommender.table(defaults=False)):
            assert RECOMMENDERS.build(form) == recommender, f"{form} builds another recommender."
        assert pickle.loads(pickle.dumps(recommender)) == recommender, "Pickling changes it."

    def test_its_grids_hold_valid_settings(self) -> None:
        for grid in self.recommender.grids(_network()):
            for values in itertools.product(*grid.values()):
                tuned = changed(self.recommender, dict(zip(grid, values, strict=True)))
                assert RECOMMENDERS.build(str(tuned)) == tuned, f"{tuned} does not parse back."
