"""Recommenders that know nothing about the user, and the control."""

from recommenders.base import Recommender
from recommenders.graph import Graph
from recommenders.scores import NoScores, RandomScores, Scores, SharedScores


class Popularity(Recommender):
    """The users with the most followers."""

    name = "popularity"

    def uses_seed(self) -> bool:
        return False

    def fit(self, graph: Graph, seed: int) -> Scores:
        return SharedScores(graph.degrees("in"))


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
