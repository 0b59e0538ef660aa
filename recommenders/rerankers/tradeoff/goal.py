"""The Goal contract, and the plan against which a goal prices links."""

from abc import abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from recommenders.components.family import Component, Family
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, as_input
from recommenders.links import Links
from recommenders.lists import Lists, SharedLists
from recommenders.structure.communities import Communities

Result = TypeVar("Result")


class Plan:
    """The present, and everyone's list as it stands: plain, until the user has had its turn."""

    def __init__(
        self, graph: Graph, communities: Communities, plain: Lists, chances: Array, seed: int = 0
    ) -> None:
        self.graph, self.communities, self.seed = graph, communities, seed
        self.plain: Lists = SharedLists.of(plain)
        """The recommender's own lists."""
        self.chances = as_input(np.broadcast_to(chances, plain.candidates.shape), np.float64)
        """For each user and place, the chance that its link is made."""
        self._results: dict[Hashable, Any] = {}
        self._totals: dict[Hashable, tuple[Any, int]] = {}
        self._changes: list[Links] = []

    def reuse(self, compute: Callable[["Plan"], Result]) -> Result:
        """`compute(plan)`, called once a step."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return self._results[compute]

    def total(self, count: Callable[["Plan", Links], Array]) -> Array:
        """A sum over the links of all lists, which is kept up to date as the lists change.

        `count(plan, links)` adds up some links by their `weights`: each one's chance, which is
        negative for a link that leaves a list.
        """
        if count not in self._totals:
            everyone = np.arange(self.graph.user_count, dtype=np.int32)
            links = self._links(everyone, self.plain.candidates, self.plain.filled, 1)
            self._totals[count] = count(self, links), 0
        total, counted = self._totals[count]
        for change in self._changes[counted:]:
            total = total + count(self, change)
        self._totals[count] = total, len(self._changes)
        return total

    def settle(self, users: Array, candidates: Array) -> None:
        """These users have had their turn, and got these lists."""
        plain = self.plain.candidates[users]
        changed = candidates != plain
        self._changes.append(
            self._links(users, plain, changed, -1) + self._links(users, candidates, changed, 1)
        )

    def _links(self, users: Array, candidates: Array, places: Array, sign: int) -> Links:
        sources = np.repeat(users, places.sum(axis=1))
        return Links(sources, candidates[places], sign * self.chances[users][places])


class Goal(Component):
    """What `tradeoff` buys with the accuracy that it gives up."""

    def check(self, communities: Communities) -> None:
        """Raise InputError, before any long work, if it cannot run with these communities."""

    @abstractmethod
    def prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        """What each link would add to the goal if it were made, in any one unit.

        `users` is a column, and `candidates` has a row for each, which starts with its plain list.
        Where a row holds −1, the price is ignored.
        """

    def outsiders(self, plan: Plan) -> list[Array]:
        """Groups of users who may serve the goal. A user is offered one of each beside its pool."""
        return []


GOALS: Family[Goal] = Family("goal", Goal, f"{__package__}.goals", "weakties.goals")
