"""Rerankers that trade score for weak ties: one for each structure measure."""

from abc import abstractmethod
from typing import Any

import numpy as np
from pydantic import Field

from recommenders.base import Reranker
from recommenders.components.errors import InputError
from recommenders.graph import Graph
from recommenders.kernels.compiled import as_input, kernel
from recommenders.lists import Lists
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.swap_pass import Pass, swap_pass
from recommenders.structure.clustering import ClusteringCounts
from recommenders.structure.communities import Communities
from recommenders.structure.community_gini import GiniCounts
from recommenders.structure.modularity import ModularityCounts


class NoReranker(Reranker):
    """Leaves the recommender's lists as they are."""

    name = "none"

    def rerank(
        self, graph: Graph, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        return pool.top(k)


class SwapReranker(Reranker):
    """One pass over the users, swapping candidates in where they raise a measure enough."""

    dial = "strength"

    strength: float = Field(0.5, ge=0, le=1)
    """The measure's weight against the score. 0 leaves the lists as they are."""
    pool: int = Field(100, ge=1, le=10_000)
    """How many of the recommender's candidates to choose from."""

    @abstractmethod
    def counts(self, extended: Graph, pool: Lists, communities: Communities) -> Any:
        """The measure of the extended network, in the form that `swap_pass` describes."""

    def pool_size(self, k: int) -> int:
        if self.strength and self.pool <= k:
            raise InputError(
                f"{self.name} has nothing to swap into lists of {k:,} from a pool of "
                f"{self.pool:,}. Give it a larger one, as in {self.name}:pool={2 * k}."
            )
        return self.pool if self.strength else k

    def rerank(
        self, graph: Graph, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        self.check(communities)
        if not self.strength or not pool.filled[:, k : k + 1].any():
            return pool.top(k)
        return self.swap(graph, pool.top(self.pool_size(k)), k, communities, seed)[0]

    def swap(
        self, graph: Graph, pool: Lists, k: int, communities: Communities, seed: int
    ) -> tuple[Lists, float]:
        """The new lists, and the measure as the pass has counted it."""
        lists = Lists(pool.candidates[:, :k].copy(), pool.scores[:, :k].copy())
        counts = self.counts(graph.with_links(lists.links()), pool, communities)
        draws = uniforms(stream(seed, "rerank order"), np.arange(graph.user_count))
        job = Pass(
            as_input(pool.candidates),
            as_input(pool.scores),
            order=np.argsort(draws).astype(np.int32),
            strength=float(self.strength),
            directed=graph.directed,
            kind_count=max(communities.count, pool.candidates.shape[1]),
            candidates=lists.candidates,
            scores=lists.scores,
        )
        _swap(counts, job)
        return lists, float(counts.value())


@kernel
def _swap(counts: Any, job: Pass) -> None:
    swap_pass(counts, job)


class ClusteringReranker(SwapReranker):
    """Prefers links that close few triangles."""

    name = "clustering"

    def counts(self, extended: Graph, pool: Lists, communities: Communities) -> ClusteringCounts:
        return ClusteringCounts.of(extended, pool)


class CommunityReranker(SwapReranker):
    """A reranker whose measure needs at least two communities."""

    def check(self, communities: Communities) -> None:
        if communities.count < 2:
            raise InputError(
                f"the {self.name} reranker needs at least two communities, and this network has "
                "one. Give your own in the users table, or use the clustering reranker."
            )


class ModularityReranker(CommunityReranker):
    """Prefers links that leave the user's community."""

    name = "modularity"

    def counts(self, extended: Graph, pool: Lists, communities: Communities) -> ModularityCounts:
        return ModularityCounts.of(extended, communities)


class CommunityGiniReranker(CommunityReranker):
    """Prefers links between pairs of communities that have few."""

    name = "community_gini"

    def counts(self, extended: Graph, pool: Lists, communities: Communities) -> GiniCounts:
        return GiniCounts.of(extended, communities)
