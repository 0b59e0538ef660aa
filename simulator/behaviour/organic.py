"""Links that form without the recommender."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from recommenders import Links
from recommenders.compiled import Array
from recommenders.components import Family
from recommenders.randomness import stream, uniforms
from simulator.behaviour.rule import Rule
from simulator.diffusion.schedule import time_slices

if TYPE_CHECKING:
    from simulator.model import SocialNetwork

TRIES = 8


class Organic(Rule):
    @abstractmethod
    def new_links(self, model: "SocialNetwork", key: int) -> Links:
        """This step's links. `key` is the rule's own stream of draws for the step."""


ORGANIC: Family[Organic] = Family("organic rule", Organic, __name__, "weakties.organic")


class Seeking(Organic):
    """Users look for someone to follow, and look again if they follow that user already."""

    @abstractmethod
    def link_counts(self, model: "SocialNetwork", key: int) -> Array:
        """How many links each user makes at this step."""

    @abstractmethod
    def targets(self, model: "SocialNetwork", sources: Array, draws: Array) -> Array:
        """Whom each source meets, from its row of two uniform `draws`."""

    def new_links(self, model: "SocialNetwork", key: int) -> Links:
        graph, found = model.graph, Links.none()
        if not graph.link_count:
            return found
        wanted = self.link_counts(model, key)
        for attempt in range(TRIES):
            missing = wanted - np.bincount(found.sources, minlength=len(wanted))
            sources = np.repeat(np.arange(len(wanted), dtype=np.int32), missing)
            turn = np.arange(len(sources)) - (missing.cumsum() - missing)[sources]
            items = 2 * turn[:, None] + [0, 1]
            draws = uniforms(stream(key, "attempt", attempt), sources[:, None], items)
            met = Links(sources, self.targets(model, sources, draws).astype(np.int32))
            found = (found + met[~graph.has(met)].without_self_links()).distinct(graph.directed)
            if len(found) == wanted.sum():
                break
        return found


class AtRate(Seeking):
    """Users who have links make more at a steady rate."""

    rate: float = Field(0.1, ge=0, le=100)
    """New links a step for each user with links, on average."""
    skew: float = Field(0.0, ge=0, le=3)
    """A user's share of them grows as (1 + its followees) to this power."""

    def link_counts(self, model: "SocialNetwork", key: int) -> Array:
        linked = model.graph.linked
        weights = linked * (1.0 + model.graph.degrees("out")) ** self.skew
        expected = weights * (self.rate * linked.sum() / weights.sum())
        return (expected + uniforms(key, np.arange(len(linked)))).astype(int)


def _by_followers(model: "SocialNetwork", draws: Array) -> Array:
    followed = model.graph.follows.indices
    return followed[(draws * len(followed)).astype(int)]


def _random_neighbours(neighbours: sp.csr_array, users: Array, draws: Array) -> Array:
    first, end = neighbours.indptr[users], neighbours.indptr[users + 1]
    return neighbours.indices[first + (draws * (end - first)).astype(int)]


class FriendsOfFriends(AtRate):
    """Users follow a random neighbour of a random neighbour, in either direction."""

    name = "friends_of_friends"

    def targets(self, model: "SocialNetwork", sources: Array, draws: Array) -> Array:
        neighbours = model.graph.neighbours("both")
        friends = _random_neighbours(neighbours, sources, draws[:, 0])
        return _random_neighbours(neighbours, friends, draws[:, 1])


class Popular(AtRate):
    """Users follow others in proportion to their followers."""

    name = "popularity"

    def targets(self, model: "SocialNetwork", sources: Array, draws: Array) -> Array:
        return _by_followers(model, draws[:, 0])


class Strangers(AtRate):
    """Users follow anyone who has links, with equal chance."""

    name = "strangers"

    def targets(self, model: "SocialNetwork", sources: Array, draws: Array) -> Array:
        linked = np.flatnonzero(model.graph.linked)
        return linked[(draws[:, 0] * len(linked)).astype(int)]


class Newcomers(Seeking):
    """Users without links join, and follow others in proportion to their followers."""

    name = "newcomers"
    rate: float = Field(0.01, ge=0, le=100)
    """Users who join at a step for each user with links, while the data has any left."""
    links: int = Field(1, ge=1, le=1000)
    """How many users each follows on joining."""

    def link_counts(self, model: "SocialNetwork", key: int) -> Array:
        outside = ~model.graph.linked
        chance = self.rate * model.graph.linked.sum() / max(outside.sum(), 1)
        return self.links * (outside & (uniforms(key, np.arange(len(outside))) < chance))

    def targets(self, model: "SocialNetwork", sources: Array, draws: Array) -> Array:
        return _by_followers(model, draws[:, 0])


class ThroughReposts(Organic):
    """Users follow an author whom they read, at the last step, only through a repost."""

    name = "reposts"
    needs = ("posts",)
    rate: float = Field(0.1, ge=0, le=1)
    """The chance at each step, for a user who has met any such author."""

    def new_links(self, model: "SocialNetwork", key: int) -> Links:
        if model.spread is None:
            return Links.none()
        authors = model.spread.reposted_authors(stream(key, "author"))
        users = np.arange(len(authors), dtype=np.int32)
        return Links(users, authors)[(authors >= 0) & (uniforms(key, users) < self.rate)]


class RealFuture(Organic):
    """The real future's own links: a slice of its time at each step, or a random share."""

    name = "real_future"
    needs = ("future",)

    def new_links(self, model: "SocialNetwork", key: int) -> Links:
        future, start = model.dataset.future, model.dataset.start_time
        times = future.times
        if times is None:
            future = model.future.links()
            times = uniforms(stream(model.settings.seed, "future"), future.sources, future.targets)
            start = None
        start = float(times.min()) if start is None else min(start, times.min())
        return future[time_slices(times, start, max(model.settings.steps, 1)) == model.steps]
