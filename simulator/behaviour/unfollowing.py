"""Links that go."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from recommenders import Graph, Links
from recommenders.compiled import Array
from recommenders.components import Family
from recommenders.randomness import uniforms
from simulator.behaviour.rule import Rule

if TYPE_CHECKING:
    from simulator.model import SocialNetwork


class Unfollowing(Rule):
    @abstractmethod
    def dropped(self, model: "SocialNetwork", before: Graph, added: Links) -> Links:
        """The links that go. `model.graph` is the network `before` with this step's `added`."""


UNFOLLOWING: Family[Unfollowing] = Family(
    "unfollowing rule", Unfollowing, __name__, "weakties.unfollowing"
)


def _draws(model: "SocialNetwork", links: Links, purpose: str = "unfollowing") -> Array:
    return uniforms(model.stream(purpose), links.sources, links.targets)


class Never(Unfollowing):
    """Links stay for good."""

    name = "none"

    def dropped(self, model: "SocialNetwork", before: Graph, added: Links) -> Links:
        return Links.none()


class AtRandom(Unfollowing):
    """Each link has the same chance of going at each step after the one that made it."""

    name = "random"
    rate: float = Field(0.01, ge=0, le=1)
    """That chance."""

    def dropped(self, model: "SocialNetwork", before: Graph, added: Links) -> Links:
        links = before.links()
        return links[_draws(model, links) < self.rate]


class ByAge(Unfollowing):
    """Links go once they have lasted some steps."""

    name = "age"
    lifetime: int = Field(5, ge=1)
    """The age in steps from which a link may go."""
    rate: float = Field(1.0, ge=0, le=1)
    """The chance that it goes at each step from then on."""
    starting_links: bool = False
    """Whether the starting network's links age too, counting from step 0."""

    def dropped(self, model: "SocialNetwork", before: Graph, added: Links) -> Links:
        last_old = model.steps - self.lifetime
        if last_old < 0:
            return Links.none()
        made = model.history.added(range(1, last_old + 1))
        old = (
            before
            if self.starting_links
            else Graph.from_links(before.labels, made, before.directed)
        )
        young = model.history.added(range(last_old + 1, model.steps + 1))
        links = old.without_links(young).links()
        return links[_draws(model, links) < self.rate]


class OneForOne(Unfollowing):
    """One link goes for each that comes, which holds density fixed.

    A user drops a random older link of its own for each that it makes. If it has too few, the
    rest go at random from the whole network, older links first.
    """

    name = "one_for_one"

    def dropped(self, model: "SocialNetwork", before: Graph, added: Links) -> Links:
        gained = np.bincount(added.sources, minlength=before.user_count)
        # Read as directed, so that in an undirected network both ends own a link.
        links = Graph(before.labels, before.follows).links()
        links = links[gained[links.sources] > 0]
        links = links[np.argsort(links.sources + _draws(model, links), kind="stable")]
        turn = np.arange(len(links)) - np.searchsorted(links.sources, links.sources)
        own = links[turn < gained[links.sources]].distinct(before.directed)
        short = len(added) - len(own)
        if not short:
            return own
        rest = model.graph.without_links(own).links()
        order = _draws(model, rest, "unfollowing elsewhere") + ~before.has(rest)
        return own + rest[np.argpartition(order, short - 1)[:short]]
