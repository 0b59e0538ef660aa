"""Recommenders that know little or nothing about the user, and the control."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recommenders.base import Grid, Recommender, link_grid
from recommenders.components.errors import InputError
from recommenders.graph import Graph, Orientation
from recommenders.kernels.compiled import Array, Rows
from recommenders.kernels.top_k import Selection
from recommenders.models.weighing import HALF_LIVES, HalfLife, ReadsWeights
from recommenders.scores import NoScores, ProductScores, RandomScores, Scores, SharedScores


class Popularity(Recommender):
    """The users with the most followers."""

    name = "popularity"

    def uses_seed(self) -> bool:
        return False

    def fit(self, graph: Graph, seed: int) -> Scores:
        return SharedScores(graph.degrees("in"))


class Trending(ReadsWeights):
    """The users who were followed most of late.

    Σ weight · 2^(−age / half-life) over the candidate's incoming link events.
    """

    name = "trending"
    grid: ClassVar[Grid] = {"half_life": (0.003, 0.01, *HALF_LIVES)}
    weighted: bool = True
    """With a `half_life` of 0, use the links' weights; otherwise each weighs 1."""
    half_life: HalfLife = 0.1
    """The age at which a link weighs half: a share of the start's span, or as in 3d. 0 is never."""

    def uses_seed(self) -> bool:
        return False

    def grids(self, graph: Graph) -> list[Grid]:
        return [self.grid] if graph.has_times else []

    def fit(self, graph: Graph, seed: int) -> Scores:
        return SharedScores(np.ones(graph.user_count) @ self.neighbours_in(graph, "out"))


@dataclass(frozen=True, eq=False)
class _DegreeProducts(Scores):
    of_user: Array
    of_candidate: SharedScores

    def select(self, selection: Selection) -> None:
        users = selection.users[self.of_user[selection.users] > 0]
        self.of_candidate.select(selection._replace(users=users))
        selection.scores[users] *= self.of_user[users, None]

    def of_pairs(self, wanted: Rows) -> Array:
        own = np.repeat(self.of_user, np.diff(wanted.starts))
        return np.where(own > 0, own * self.of_candidate.of_pairs(wanted), np.nan)


class PreferentialAttachment(Recommender):
    """The user's number of neighbours times the candidate's (Barabási and Albert 1999).

    A user without such neighbours gets no list.
    """

    name = "preferential_attachment"
    query: Orientation = "both"
    """Which neighbours of the user count."""
    document: Orientation = "in"
    """Which neighbours of a candidate count."""

    def uses_seed(self) -> bool:
        return False

    def grids(self, graph: Graph) -> list[Grid]:
        return [{"document": ("out", "in", "both")}] if graph.directed else []

    def fit(self, graph: Graph, seed: int) -> Scores:
        followed = SharedScores(graph.degrees(self.document))
        return _DegreeProducts(graph.degrees(self.query), followed)


class FollowBack(ReadsWeights):
    """The user's own followers, by the weight of their link. Needs `recommend_followers`."""

    name = "follow_back"
    weighted: bool = True
    """Use the links' weights; otherwise each weighs 1."""

    def uses_seed(self) -> bool:
        return False

    def check_runnable(self, graph: Graph, recommend_followers: bool) -> None:
        super().check_runnable(graph, recommend_followers)
        if not graph.directed:
            raise InputError("follow_back needs a directed network.")
        if not recommend_followers:
            raise InputError("follow_back lists only followers: set recommend_followers.")

    def grids(self, graph: Graph) -> list[Grid]:
        return self.with_time_grid(graph, [link_grid(graph)])

    def fit(self, graph: Graph, seed: int) -> Scores:
        return ProductScores.of_matrix(self.neighbours_in(graph, "in"))


class Random(Recommender):
    """Anyone, with equal chance."""

    name = "random"

    def fit(self, graph: Graph, seed: int) -> Scores:
        return RandomScores()


class NoRecommender(Recommender):
    """The control: nobody is shown anything."""

    name = "none"

    def fit(self, graph: Graph, seed: int) -> Scores:
        return NoScores()
