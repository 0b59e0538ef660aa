"""The "who to follow" service: from today's network to everyone's list."""

from collections import deque
from typing import Any

import numpy as np

from recommenders import Communities, Graph, Links, Lists, Scores
from recommenders.candidates import CandidateFilter
from recommenders.compiled import Array
from recommenders.randomness import stream
from simulator.scenario import Scenario


class FirstFit:
    """The first step's scores and candidates, for runs on one data set to share.

    It keeps only the latest, so give it runs that are alike one after another.
    """

    def __init__(self) -> None:
        self.fitted: tuple[Any, Scores] | None = None
        self.listed: tuple[Any, Lists] | None = None


class Service:
    def __init__(self, settings: Scenario, communities: Communities, shared: FirstFit | None):
        self._settings = settings
        self._communities = communities
        self._shared = shared
        self._scores: Scores | None = None
        self._refused: deque[Links] = deque(maxlen=settings.cooldown)

    def lists(self, graph: Graph, step: int, audience: Array) -> Lists:
        """The lists for the users in the `audience` mask. Nobody else is scored."""
        settings = self._settings
        if not audience.any():
            return Lists.empty(graph.user_count, settings.list_size)
        seed = stream(settings.seed, "recommending", step)
        shared = (self._shared if step == 1 else None) or FirstFit()

        fit = (graph, settings.recommender, seed)
        if shared.fitted is None or shared.fitted[0] != fit:
            shared.fitted = fit, self._fit(graph, seed)
        self._scores = shared.fitted[1]

        size = settings.reranker.pool_size(settings.list_size)
        request = (fit, settings.recommend_followers, audience.tobytes())
        listed = shared.listed
        if listed is None or listed[0] != request or listed[1].candidates.shape[1] < size:
            allowed = CandidateFilter.for_links(
                graph,
                recommend_followers=settings.recommend_followers,
                hidden=sum(self._refused, Links.none()),
            )
            pool = self._scores.top(size, allowed, np.flatnonzero(audience), seed)
            listed = shared.listed = request, pool
        pool = listed[1].top(size)
        return settings.reranker.rerank(graph, pool, settings.list_size, self._communities, seed)

    def note_refusals(self, lists: Lists, accepted: Array) -> None:
        """Call once a step: refused links are hidden for `cooldown` steps."""
        if self._settings.cooldown:
            self._refused.append(lists.links(~accepted))

    def _fit(self, graph: Graph, seed: int) -> Scores:
        if self._scores is None:
            return self._settings.recommender.fit(graph, seed)
        return self._settings.recommender.refit(graph, seed, self._scores)
