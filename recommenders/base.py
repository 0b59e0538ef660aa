"""The Recommender and Reranker contracts, and their look-up by name."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from recommenders.candidates import CandidateFilter
from recommenders.components.family import Component, Family
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array
from recommenders.lists import Lists
from recommenders.scores import Scores
from recommenders.structure.communities import Communities

Grid = Mapping[str, Sequence[Any]]
"""The values to try for each parameter. Every combination is tried."""
_FITTING = {"fit", "refit", "uses_seed"}


class Recommender(Component):
    """Scores whom each user might follow. Filtering, ties and selection are done for it."""

    grid: ClassVar[Grid] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # What a class says of its own fitting does not hold for a subclass that fits otherwise.
        owners = (vars(kind) for kind in cls.__mro__)
        if "uses_seed" not in next(own for own in owners if own.keys() & _FITTING):
            cls.uses_seed = Recommender.uses_seed  # type: ignore[method-assign]

    @abstractmethod
    def fit(self, graph: Graph, seed: int) -> Scores:
        """The scores on this network. Anything random must come from `seed`."""

    def refit(self, graph: Graph, seed: int, previous: Scores) -> Scores:
        """The scores after the network has changed. A costly model starts from `previous`."""
        return self.fit(graph, seed)

    def uses_seed(self) -> bool:
        """If not, a step on an unchanged network keeps the last step's scores."""
        return True

    def grids(self, graph: Graph) -> list[Grid]:
        """What tuning searches on this network, one grid after another."""
        return [self.grid]

    def recommend(
        self,
        graph: Graph,
        k: int = 10,
        *,
        users: Array | None = None,
        seed: int = 0,
        recommend_followers: bool = False,
    ) -> Lists:
        """Fit, then list the top k for everyone, or for the `users` with these indices."""
        allowed = CandidateFilter.for_links(graph, recommend_followers=recommend_followers)
        return self.fit(graph, seed).top(k, allowed, users, seed)


def link_grid(graph: Graph, *orientations: str) -> dict[str, Sequence[Any]]:
    """The values of `weighted` and of these orientations that differ on this network."""
    grid: dict[str, Sequence[Any]] = dict.fromkeys(
        orientations if graph.directed else (), ("out", "in", "both")
    )
    return grid | ({"weighted": (False, True)} if (graph.follows.data != 1).any() else {})


class Reranker(Component):
    """Chooses each user's list from a longer pool of the recommender's candidates."""

    def pool_size(self, k: int) -> int:
        """How many candidates it needs for lists of k. InputError if it cannot make them."""
        return k

    def check(self, communities: Communities) -> None:
        """Raise InputError, before any long work, if it cannot run with these communities."""

    @abstractmethod
    def rerank(
        self, graph: Graph, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        """Lists of k, each drawn from that user's pool."""


RECOMMENDERS: Family[Recommender] = Family(
    "recommender", Recommender, "recommenders.models", "weakties.recommenders"
)
RERANKERS: Family[Reranker] = Family(
    "reranker", Reranker, "recommenders.rerankers", "weakties.rerankers"
)
