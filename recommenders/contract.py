"""What the simulator relies on in a recommender or a reranker, as tests to run on your own.

    class TestMine(RecommenderContract):
        recommender = Mine()

pytest then collects each check.
"""

import itertools
import os
import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar
from unittest import mock

import numpy as np
import pandas as pd

from recommenders.answers import checked_pool
from recommenders.base import (
    RECOMMENDERS,
    RERANKERS,
    Context,
    Fitted,
    Recommender,
    Reranker,
    checked_lists,
    pool_size,
    reranked,
)
from recommenders.candidates import CandidateFilter
from recommenders.components.family import Component, Family
from recommenders.evaluation.tuning import changed
from recommenders.feedback import FeedbackLog
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array
from recommenders.links import Links
from recommenders.lists import Lists
from recommenders.posts import Corpus, PostsSoFar, Reposts, incidence
from recommenders.scores import Scores
from recommenders.structure.communities import Communities

_USERS, _UNLINKED, _K = 300, 5, 10


def _network(directed: bool = True, seed: int = 0, link_count: int = 3000) -> Graph:
    """Weighted, with hubs, communities, users who follow nobody or have no link, and feedback."""
    generator = np.random.default_rng(seed)
    linked = _USERS - _UNLINKED
    sources = generator.integers(10, linked, link_count)
    targets = (linked * generator.random(link_count) ** 2).astype(int)
    inside = np.minimum(targets - targets % 10 + sources % 10, linked - 1)
    targets = np.where(generator.random(link_count) < 0.8, inside, targets)
    graph, log = _graph(_USERS, Links(sources, targets), directed), FeedbackLog()
    for step in (1, 2):
        shown = (np.arange(_USERS)[:, None] + step * np.array([10, 20, 30])) % linked
        shown[linked:] = -1
        log.note(step, shown.astype(np.int32), generator.random(shown.shape) < 0.3)
    return graph.with_feedback(log.so_far(graph.present))


def _tiny_networks() -> list[Graph]:
    star = Links(np.array([1, 2, 3]), np.zeros(3, int))
    chain = Links(np.arange(3), np.arange(1, 4), np.array([0.5, 0.01, 1e6]))
    return [_graph(3, Links.none()), _graph(4, star), _graph(5, chain)]


def _graph(user_count: int, links: Links, directed: bool = True) -> Graph:
    """With link times and posts, for the parts that read them."""
    labels = pd.Index([f"u{user:03}" for user in range(user_count)])
    graph = Graph.from_links(
        labels, replace(links, times=np.arange(len(links), dtype=float)), directed
    )
    posts = np.arange(2 * user_count, dtype=np.int32)
    authors, times = posts * 7 % user_count, np.linspace(0, graph.now, len(posts), endpoint=False)
    used, topics = np.unique(authors % 10, return_inverse=True)
    hashtags = pd.Index([f"topic{topic}" for topic in used])
    corpus = Corpus(
        pd.Index([f"p{post}" for post in posts]),
        authors,
        times,
        hashtags,
        incidence(posts, topics, (len(posts), len(used))),
        Reposts(posts[::2], (authors[::2] + 10) % user_count, times[::2]),
        incidence(posts[:0], posts[:0], (len(posts), user_count)),
        "a post about #" + hashtags[topics],
    )
    return replace(graph, posts_so_far=PostsSoFar(corpus, np.ones(len(posts), bool), np.inf))


def _top(scores: Scores, graph: Graph) -> Lists:
    return scores.top(_K, CandidateFilter.for_links(graph))


def _require_equal(lists: Lists, others: Lists, fault: str) -> None:
    np.testing.assert_array_equal(lists.candidates, others.candidates, fault)
    np.testing.assert_array_equal(lists.scores, others.scores, fault)


def _require_valid(lists: Lists, graph: Graph, allowed: CandidateFilter) -> None:
    checked_pool(lists, graph, allowed)
    assert not (np.diff(lists.scores) > 0).any(), "A list is not in order of score."


def _require_travelling(part: Component, family: Family[Any]) -> None:
    for form in (str(part), part.table(), part.table(defaults=False)):
        assert family.build(form) == part, f"{form} builds another {family.kind}."
    assert pickle.loads(pickle.dumps(part)) == part, "Pickling changes it."


def _on_one_and_three_threads(make: Callable[[], Lists]) -> None:
    results = []
    for threads in "13":
        with mock.patch.dict(os.environ, WEAKTIES_THREADS=threads):
            results.append(make())
    _require_equal(results[0], results[1], "Two runs with one seed differ.")


class RecommenderContract:
    """Subclass it, under a name that starts with `Test`, and set `recommender`."""

    recommender: ClassVar[Recommender]

    def _recommend(self, graph: Graph, seed: int = 0) -> Lists:
        return Fitted.of(self.recommender, graph, seed).top(
            _K, CandidateFilter.for_links(graph), seed=seed
        )

    def test_lists_are_valid(self) -> None:
        for graph in (_network(), _network(directed=False)):
            scores = Fitted.of(self.recommender, graph, 0).scores
            hidden = _top(scores, graph).top(2).links().as_matrix(_USERS)
            for allowed in (
                CandidateFilter.for_links(graph),
                CandidateFilter.for_links(graph, recommend_followers=True, hidden=hidden),
            ):
                _require_valid(scores.top(_K, allowed), graph, allowed)

    def test_tiny_and_empty_networks_work(self) -> None:
        for graph in _tiny_networks():
            allowed = CandidateFilter.for_links(graph)
            _require_valid(self._recommend(graph), graph, allowed)

    def test_one_seed_gives_one_result_on_any_number_of_threads(self) -> None:
        _on_one_and_three_threads(lambda: self._recommend(_network(), 7))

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

    def test_refitting_follows_the_network_and_spares_the_previous_scores(self) -> None:
        graph = _network()
        previous = self.recommender.fit(graph, 0)
        before = _top(previous, graph)
        newcomer = Links(np.full(3, _USERS - 1), np.arange(3))
        later = graph.with_links(before.top(1).links() + newcomer)
        later = later.without_links(graph.links()[np.arange(200)])
        first, second = (_top(self.recommender.refit(later, 1, previous), later) for _ in range(2))
        _require_valid(first, later, CandidateFilter.for_links(later))
        _require_equal(first, second, "Two refits from the same scores differ.")
        _require_equal(_top(previous, graph), before, "Refitting changed the previous scores.")

    def test_its_settings_travel(self) -> None:
        _require_travelling(self.recommender, RECOMMENDERS)

    def test_its_grids_hold_valid_settings(self) -> None:
        for grid in self.recommender.grids(_network()):
            for values in itertools.product(*grid.values()):
                tuned = changed(self.recommender, dict(zip(grid, values, strict=True)))
                assert RECOMMENDERS.build(str(tuned)) == tuned, f"{tuned} does not parse back."


class RerankerContract:
    """Subclass it, under a name that starts with `Test`, and set `reranker`."""

    reranker: ClassVar[Reranker]

    def _lists(self, graph: Graph, k: int = _K, users: Array | None = None) -> Lists:
        fitted = Fitted.of(RECOMMENDERS.build("common_neighbours"), graph, 0)
        context = Context(fitted, CandidateFilter.for_links(graph))
        pool = fitted.top(pool_size(self.reranker, k), context.allowed, users)
        communities = Communities.given(np.arange(graph.user_count) % 10)
        lists = reranked(self.reranker, context, pool, k, communities, 7)
        return checked_lists(self.reranker, context, lists, pool, k)

    def test_each_list_is_drawn_from_its_users_pool(self) -> None:
        for graph in (_network(), _network(directed=False)):
            for k in (1, _K):
                self._lists(graph, k)

    def test_short_and_empty_pools_work(self) -> None:
        for graph in (*_tiny_networks(), _network(link_count=400)):
            self._lists(graph)
        self._lists(_network(), users=np.arange(3, _USERS, 7))

    def test_one_seed_gives_one_result_on_any_number_of_threads(self) -> None:
        _on_one_and_three_threads(lambda: self._lists(_network()))

    def test_its_settings_travel(self) -> None:
        _require_travelling(self.reranker, RERANKERS)
