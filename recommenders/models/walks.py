"""Random walks that keep returning to the user."""

import math
from abc import abstractmethod
from functools import lru_cache
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from recommenders.base import Grid, link_grid
from recommenders.components.duration import Times, cache_misses
from recommenders.graph import OPPOSITE, Graph, Orientation, with_values
from recommenders.models.sampled_walks import SampledWalks
from recommenders.models.walk_sums import WalkSums
from recommenders.models.weighing import ReadsWeights
from recommenders.randomness import stream
from recommenders.scores import Scores


class Walker(ReadsWeights):
    """A model that scores a candidate by the walks that lead to it."""

    orientation: Orientation = "out"
    """Which links a walk follows."""
    budget: int = Field(0, ge=0, le=10**9)
    """For large networks: sample about this many links a step for each user. 0 follows them all."""

    def grids(self, graph: Graph) -> list[Grid]:
        return self.with_time_grid(graph, [link_grid(graph, "orientation"), self.grid])

    def uses_seed(self) -> bool:
        return self.budget > 0

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        users, links = graph.user_count, int(graph.degrees(self.orientation).sum())
        moves = share * users * _walk_length(self)
        if self.budget:
            seconds = moves * min(self.budget, links) * 2.2e-9 * cache_misses(users)
            return {f"Lower the budget of {self.name}": seconds}
        seconds = moves * (links + 4 * users) * 6e-11 * cache_misses(users, 0.37)
        return {f"Give {self.name} a budget, such as budget=2000": seconds}

    @abstractmethod
    def walks(self, graph: Graph) -> WalkSums: ...

    def fit(self, graph: Graph, seed: int) -> Scores:
        exact = self.walks(graph)
        return SampledWalks(exact, self.budget, stream(seed, "walks")) if self.budget else exact


@lru_cache
def _walk_length(walker: Walker) -> int:
    """It is the same on any network."""
    timeless = walker.model_copy(update={"half_life": 0})
    return len(timeless.walks(Graph.from_pairs([(0, 1)])).worth)


class EndlessWalker(Walker):
    """A model whose sum has no longest walk."""

    tolerance: float = Field(0.001, ge=1e-9, le=0.5)
    """Longer walks are left out once their weight has fallen to this share."""

    def rounds(self, decay: float) -> int:
        """How often a weight must be multiplied by `decay` to fall to the tolerance."""
        return math.ceil(round(math.log(self.tolerance, decay), 9))


def _spread(links: sp.csr_array) -> sp.csr_array:
    """The move that shares a user's mass among its links."""
    return with_values(links, links.data / np.repeat(links.sum(axis=1), np.diff(links.indptr)))


class PageRank(EndlessWalker):
    """Where a random walker that keeps restarting at the user spends its time.

    Personalised PageRank (Page et al. 1999). A user who follows nobody passes its mass to
    everyone equally.
    """

    name = "pagerank"
    grid: ClassVar[Grid] = {"restart": (0.15, 0.3, 0.5, 0.7, 0.9)}
    restart: float = Field(0.3, ge=0.01, lt=1)
    """The chance, at each step, of going back to the user."""

    def walks(self, graph: Graph) -> WalkSums:
        move = _spread(self.neighbours_in(graph, self.orientation))
        onward = 1 - self.restart
        worth = [self.restart * onward**length for length in range(2 + self.rounds(onward))]
        # A walk that met a dead end goes on from a uniform start, so its mass ends up spread as
        # global PageRank. The walks that are too long to follow are counted with those.
        counted, visits = np.zeros((2, graph.user_count))
        for weight in reversed(worth):
            counted = weight + move @ counted
            visits = weight + visits @ move
        return WalkSums([move], worth, 1 - counted, visits / visits.sum())


class Money(EndlessWalker):
    """Twitter's Money: whom the followers of your followees follow (Goel et al. 2015).

    Personalised SALSA. Hubs are α at the user plus (1 − α) times the authorities, each spread over
    its followers. Authorities are the hubs, each spread over whom it follows, and are the score.
    """

    name = "money"
    grid: ClassVar[Grid] = {"alpha": (0.3, 0.6, 0.9, 0.99)}
    alpha: float = Field(0.99, ge=0.01, lt=1)
    """α: the share of the hubs' mass that returns to the user in each round."""

    def walks(self, graph: Graph) -> WalkSums:
        ways = (self.orientation, OPPOSITE[self.orientation])
        moves = [_spread(self.neighbours_in(graph, way)) for way in ways]
        worth = []
        # The first round only reaches those whom the user follows, so the tolerance starts after.
        for done in range(1 + self.rounds(1 - self.alpha)):
            worth += [0, self.alpha * (1 - self.alpha) ** done]
        return WalkSums.alone(moves, worth)


class RP3Beta(Walker):
    """Three steps of a walk, with popular candidates held back (Paudel et al. 2016).

    Σ (p(u→w) · p(w→x) · p(x→v))^α / (v's followers)^β, where u follows w, x follows w and v, and p
    is the chance of each step.
    """

    name = "rp3beta"
    grid: ClassVar[Grid] = {"alpha": (0.3, 0.5, 0.7, 1), "beta": (0, 0.2, 0.4, 0.6)}
    alpha: float = Field(0.7, ge=0, le=3)
    """α: the power to which each step's chance is raised."""
    beta: float = Field(0.2, ge=0, le=2)
    """β: how much a candidate's number of followers counts against it."""

    def walks(self, graph: Graph) -> WalkSums:
        ways = (self.orientation, OPPOSITE[self.orientation])
        chances = [_spread(self.neighbours_in(graph, way)) for way in ways]
        onward, back = (with_values(each, each.data**self.alpha) for each in chances)
        penalties = np.maximum(graph.degrees(ways[1]), 1) ** self.beta
        last = with_values(onward, onward.data / penalties[onward.indices])
        return WalkSums.alone([onward, back, last], [0, 0, 0, 1])
