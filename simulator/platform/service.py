"""The "who to follow" service: from today's network to everyone's list."""

from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from recommenders import Communities, Graph, Links, Lists, Scores
from recommenders.candidates import CandidateFilter
from recommenders.kernels.compiled import Array
from recommenders.randomness import stream
from simulator.scenario import Scenario

Value = TypeVar("Value")


class _Latest(Generic[Value]):
    """Remembers one result, and what it was made from."""

    def __init__(self) -> None:
        self._held: tuple[Any, Value] | None = None

    def get(
        self, key: Any, make: Callable[[], Value], serves: Callable[[Value], bool] = lambda _: True
    ) -> Value:
        if self._held is None or self._held[0] != key or not serves(self._held[1]):
            self._held = key, make()
        return self._held[1]


class FirstFit:
    """The first step's scores and pools, for runs on one data set to share.

    It keeps only the latest, so give it runs that are alike one after another.
    """

    def __init__(self) -> None:
        self.scores: _Latest[Scores] = _Latest()
        self.pool: _Latest[Lists] = _Latest()


class Service:
    def __init__(self, settings: Scenario, communities: Communities, shared: FirstFit | None):
        self._settings = settings
        self._communities = communities
        self._shared = shared
        self._fitted: tuple[Graph, Scores] | None = None
        self._refused: deque[Links] = deque(maxlen=settings.cooldown)

    def lists(self, graph: Graph, step: int, audience: Array) -> Lists:
        """The lists for the users in the `audience` mask. Nobody else is scored."""
        settings = self._settings
        if not audience.any():
            return Lists.empty(graph.user_count, settings.list_size)
        seed = stream(settings.seed, "recommending", step)
        size = settings.reranker.pool_size(settings.list_size)
        shared = self._shared if self._shared and step == 1 else FirstFit()

        fit = (graph, settings.recommender, seed)
        scores = shared.scores.get(fit, lambda: self._fit(graph, seed))
        self._fitted = graph, scores
        pool = shared.pool.get(
            (fit, settings.recommend_followers, audience.tobytes()),
            lambda: scores.top(size, self._allowed(graph), np.flatnonzero(audience), seed),
            serves=lambda held: held.candidates.shape[1] >= size,
        )
        return settings.reranker.rerank(
            graph, pool.top(size), settings.list_size, self._communities, seed
        )

    def note_refusals(self, lists: Lists, accepted: Array) -> None:
        """Call once a step: refused links are hidden for `cooldown` steps."""
        if self._settings.cooldown:
            self._refused.append(lists.links(~accepted))

    def _fit(self, graph: Graph, seed: int) -> Scores:
        recommender = self._settings.recommender
        if self._fitted is None:
            return recommender.fit(graph, seed)
        last_graph, scores = self._fitted
        if graph is last_graph and not recommender.uses_seed():
            return scores
        return recommender.refit(graph, seed, scores)

    def _allowed(self, graph: Graph) -> CandidateFilter:
        followers, hidden = self._settings.recommend_followers, sum(self._refused, Links.none())
        return CandidateFilter.for_links(graph, recommend_followers=followers, hidden=hidden)
