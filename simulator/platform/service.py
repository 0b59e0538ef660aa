"""The "who to follow" service: from today's network to everyone's list."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from recommenders import Communities, Graph, Lists, Recommender, Reranker
from recommenders.base import Context, Fitted, needs_feedback, pool_size, reranked
from recommenders.candidates import CandidateFilter
from recommenders.components.family import plugins_in
from recommenders.feedback import FeedbackLog
from recommenders.kernels.compiled import Array
from recommenders.posts import numbering
from simulator.platform.cooldown import Cooldown
from simulator.state.cache import Cache


@dataclass
class Service:
    recommender: Recommender
    reranker: Reranker
    list_size: int
    recommend_followers: bool
    cooldown: int
    shared: Cache | None
    """Where runs on one data set share their first step's scores and pools."""
    chances: Callable[[Lists], Array]
    """For each place of everyone's list, its chance of being accepted."""

    def __post_init__(self) -> None:
        self._cache = Cache()
        self._last: tuple[Fitted, Array] | None = None
        """The latest fit, and who was present for it."""
        self._memory: dict[Hashable, Any] = {}
        self._cooldown, self._log = Cooldown(self.cooldown), FeedbackLog()
        self._recommender_learns = needs_feedback(self.recommender)
        self._reranker_learns = needs_feedback(self.reranker)
        self._awaits_feedback = False
        # A plug-in's `refit` may write to the previous scores, which other runs would then get.
        parts = plugins_in(self.recommender)
        if any(getattr(type(part), "refit", None) is not Recommender.refit for part in parts):
            self.shared = None

    def lists(
        self, graph: Graph, communities: Communities, audience: Array, seed: int, is_first: bool
    ) -> Lists:
        """The lists for the users in the `audience` mask. Nobody else is scored."""
        if not audience.any():
            return Lists.empty(graph.user_count, self.list_size)
        present, size = graph.present, pool_size(self.reranker, self.list_size)
        shared = self.shared if self.shared and is_first else Cache()
        allowed = self._allowed(graph)
        self._awaits_feedback = self._recommender_learns or self._reranker_learns

        fit = partial(self._fit, graph, seed)
        fit = partial(shared.get, "scores", (graph, self.recommender, seed), fit)
        rounds = self._recommender_learns and len(self._log.rounds)
        inputs = graph, self.recommender.uses_seed() and seed, rounds
        fitted = self._cache.get("scores", inputs, fit)
        self._last = fitted, present

        # A shorter pool is cut from a longer one.
        whose = (fitted, self.recommend_followers, audience.tobytes())
        pools: list[Lists] = shared.get("pool", whose, list)
        if not pools or pools[0].candidates.shape[1] < size:
            users = np.flatnonzero(audience[present])
            pools[:] = [fitted.top(size, allowed, users, seed)]

        def chances(lists: Lists) -> Array:
            return self.chances(lists.among_all(present))[present]

        if self._reranker_learns and not self._recommender_learns:
            fitted = replace(fitted, graph=self._with_feedback(graph))
        context = Context(fitted, allowed, self.recommend_followers, chances, self._memory)
        arguments = pools[0].top(size), self.list_size, communities.among(present), seed
        return reranked(self.reranker, context, *arguments).among_all(present)

    def observe(self, step: int, lists: Lists, accepted: Array) -> None:
        """Call once a step, with what was shown and which places were accepted."""
        if self.cooldown:
            self._cooldown.note(lists.links(~accepted), len(accepted))
        if self._awaits_feedback:
            self._log.note(step, lists.candidates, accepted)
            self._awaits_feedback = False

    def _with_feedback(self, graph: Graph) -> Graph:
        """Of the present users. The first graph stays as it is, since runs may share its scores."""
        if not self._log.rounds:
            return graph.among_present
        return graph.among_present.with_feedback(self._log.so_far(graph.present))

    def _fit(self, graph: Graph, seed: int) -> Fitted:
        previous = None
        if self._last is not None:
            previous, were_present = self._last[0].scores, self._last[1]
            if not np.array_equal(were_present, graph.present):
                were_present = np.pad(were_present, (0, graph.user_count - len(were_present)))
                previous = previous.carried_over(numbering(were_present)[graph.present])
        seen = self._with_feedback(graph) if self._recommender_learns else graph.among_present
        return Fitted.of(self.recommender, seen, seed, previous)

    def _allowed(self, graph: Graph) -> CandidateFilter:
        hidden = self._cooldown.hidden(graph.present) if self.cooldown else None
        return CandidateFilter.for_links(
            graph.among_present, recommend_followers=self.recommend_followers, hidden=hidden
        )
