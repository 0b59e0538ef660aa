"""Links that form without the recommender."""

from abc import abstractmethod

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from recommenders import Graph, Links
from recommenders.components.family import Family
from recommenders.kernels.compiled import Array, Rows, kernel, rows_of
from recommenders.randomness import stream, uniforms
from simulator.behaviour.rule import Rule
from simulator.diffusion.schedule import time_slices
from simulator.state.present import Present

TRIES = 8
MOST_SKEW = 3


class Organic(Rule):
    @abstractmethod
    def new_links(self, model: Present, key: int) -> Links:
        """This step's links. `key` is the rule's own stream of draws for the step."""


ORGANIC: Family[Organic] = Family("organic rule", Organic, __name__, "weakties.organic")


class Seeking(Organic):
    """Users look for someone to follow, and look again if they follow that user already."""

    fade: float = Field(0.0, ge=0, le=1)
    """The share by which the rate falls from each step to the next."""

    @abstractmethod
    def link_counts(self, model: Present, key: int) -> Array:
        """How many links each user makes at this step."""

    @abstractmethod
    def targets(self, model: Present, sources: Array, draws: Array) -> Array:
        """Whom each source meets, from its row of two uniform `draws`."""

    def faded(self, step: int) -> float:
        """What is left of the rate at a step."""
        return (1 - self.fade) ** (step - 1)

    def new_links(self, model: Present, key: int) -> Links:
        graph, found = model.graph, Links.none()
        if not graph.link_count:
            return found
        wanted = self.link_counts(model, key)
        # An entry for each link that is still to be found.
        sources = np.repeat(np.arange(len(wanted), dtype=np.int32), wanted)
        turns = np.arange(len(sources)) - (wanted.cumsum() - wanted)[sources]
        for attempt in range(TRIES):
            if not len(sources):
                break
            items = 2 * turns[:, None] + [0, 1]
            draws = uniforms(stream(key, "attempt", attempt), sources[:, None], items)
            met = Links(sources, self.targets(model, sources, draws).astype(np.int32))
            new = np.flatnonzero(~graph.has(met) & (met.sources != met.targets))
            if len(new):
                firsts = (found + met[new]).first_events(graph.directed)
                new = new[firsts[len(found) :] - len(found)]
                found += met[new]
                sources, turns = np.delete(sources, new), np.delete(turns, new)
        return found


class AtRate(Seeking):
    """Users who have links make more."""

    rate: float = Field(0.1, ge=0, le=100)
    """New links a step for each user with links, on average."""
    skew: float = Field(0.0, ge=0, le=MOST_SKEW)
    """A user's share of them grows as (1 + its followees) to this power."""

    def link_counts(self, model: Present, key: int) -> Array:
        linked, followees = model.graph.linked, model.graph.degrees("out")
        weights = linked * (np.arange(1.0, followees.max() + 2) ** self.skew)[followees]
        total = self.rate * self.faded(model.steps) * linked.sum()
        expected = weights * (total / weights.sum())
        return (expected + uniforms(key, np.arange(len(linked)))).astype(int)


def _any_of(users: Array, draws: Array) -> Array:
    return users[(draws * len(users)).astype(int)]


def _random_neighbours(neighbours: sp.csr_array, users: Array, draws: Array) -> Array:
    first, end = neighbours.indptr[users], neighbours.indptr[users + 1]
    return neighbours.indices[first + (draws * (end - first)).astype(int)]


class FriendsOfFriends(AtRate):
    """Users follow a random neighbour of a random neighbour, in either direction."""

    name = "friends_of_friends"

    def targets(self, model: Present, sources: Array, draws: Array) -> Array:
        neighbours = model.graph.neighbours("both")
        friends = _random_neighbours(neighbours, sources, draws[:, 0])
        return _random_neighbours(neighbours, friends, draws[:, 1])

    @staticmethod
    def meeting_chances(graph: Graph, pairs: Links) -> Array:
        """For users with links, the chance that one look by the source meets the target."""
        ends = (pairs.sources.astype(np.int32), pairs.targets.astype(np.int32))
        return _two_step_chances(rows_of(graph.neighbours("both")), *ends)


@kernel
def _two_step_chances(rows: Rows, sources: Array, targets: Array) -> Array:
    sizes = np.diff(rows.starts)
    longer = np.where(sizes[sources] > sizes[targets], sources, targets)
    chances, friend_of, marked = np.zeros(len(sources)), np.full(len(sizes), -1, np.int32), -1
    # A hub's neighbours are marked once for all its pairs, and only the shorter row is read.
    for index in np.argsort(longer):
        long = longer[index]
        short = sources[index] + targets[index] - long
        if long != marked:
            friend_of[rows.items[rows.starts[long] : rows.starts[long + 1]]] = long
            marked = long
        for friend in rows.items[rows.starts[short] : rows.starts[short + 1]]:
            if friend_of[friend] == long:
                chances[index] += 1 / sizes[friend] / sizes[sources[index]]
    return chances


class Popular(AtRate):
    """Users follow others in proportion to their followers."""

    name = "popularity"

    def targets(self, model: Present, sources: Array, draws: Array) -> Array:
        return _any_of(model.graph.follows.indices, draws[:, 0])

    @staticmethod
    def meeting_chances(graph: Graph, pairs: Links) -> Array:
        return graph.degrees("in")[pairs.targets] / graph.follows.nnz


class Strangers(AtRate):
    """Users follow anyone who has links, with equal chance."""

    name = "strangers"

    def targets(self, model: Present, sources: Array, draws: Array) -> Array:
        return _any_of(np.flatnonzero(model.graph.linked), draws[:, 0])

    @staticmethod
    def meeting_chances(graph: Graph, pairs: Links) -> Array:
        return np.full(len(pairs), 1 / graph.linked.sum())


class Newcomers(Seeking):
    """Users without links join, by following others or by being followed."""

    name = "newcomers"
    needs = ("later_users",)
    rate: float = Field(0.01, ge=0, le=100)
    """Users who join at a step for each user with links, while the data has any left."""
    links: float = Field(1.0, ge=1, le=1000)
    """How many links each joins with, on average."""
    followed: float = Field(0.0, ge=0, le=1)
    """The share who join by being followed."""
    preferential: float = Field(1.0, ge=0, le=1)
    """The chance that a link's other end is drawn in proportion to such links, and not evenly."""

    def link_counts(self, model: Present, key: int) -> Array:
        linked = model.graph.linked
        outside, counts = (
            np.flatnonzero(~linked & ~model.people.has_left),
            np.zeros(len(linked), int),
        )
        chance = self.rate * self.faded(model.steps) * linked.sum() / max(len(outside), 1)
        joining = outside[uniforms(key, outside) < chance]
        counts[joining] = self.links + uniforms(key, joining, 1)
        return counts

    def targets(self, model: Present, sources: Array, draws: Array) -> Array:
        graph, place = model.graph, draws[:, 0]
        by_links = _any_of(graph.follows.indices, place)
        if self.followed:
            by_followees = _any_of(graph.followers.indices, place)
            by_links = np.where(self._are_followed(model, sources), by_followees, by_links)
        evenly = _any_of(np.flatnonzero(graph.linked), place)
        return np.where(draws[:, 1] < self.preferential, by_links, evenly)

    def new_links(self, model: Present, key: int) -> Links:
        links = super().new_links(model, key)
        ends = np.array([links.sources, links.targets])
        return Links(*np.where(self._are_followed(model, links.sources), ends[::-1], ends))

    def _are_followed(self, model: Present, users: Array) -> Array:
        return uniforms(stream(model.settings.seed, "joining followed"), users) < self.followed


class ThroughReposts(Organic):
    """Users follow an author whom they read, at the last step, only through a repost."""

    name = "reposts"
    needs = ("posts",)
    rate: float = Field(0.1, ge=0, le=1)
    """The chance at each step, for a user who has met any such author."""

    def new_links(self, model: Present, key: int) -> Links:
        if model.spread is None:
            return Links.none()
        users = np.arange(model.graph.user_count, dtype=np.int32)
        asking = uniforms(key, users) < self.rate
        authors = model.spread.reposted_authors(asking, stream(key, "author"))
        return Links(users, authors)[authors >= 0]


class RealFuture(Organic):
    """The real future's own links: a slice of its time at each step, or a random share."""

    name = "real_future"
    needs = ("future",)

    def new_links(self, model: Present, key: int) -> Links:
        links, steps = model.reuse(self._with_steps)
        return links[np.flatnonzero(steps == model.steps)]

    def _with_steps(self, model: Present) -> tuple[Links, Array]:
        future, steps = model.dataset.future, max(model.settings.steps, 1)
        if future.times is None:
            links = model.future.links()
            draws = uniforms(stream(model.settings.seed, "future"), links.sources, links.targets)
            return links, (draws * steps).astype(int) + 1
        start, bounds = model.dataset.start_time, model.post_schedule.bounds
        if bounds is not None and start == bounds[0]:
            return future, np.searchsorted(bounds[1:-1], future.times, "right") + 1
        usual = _without_strays(future.times)
        start = float(usual.min(initial=np.inf if start is None else start))
        return future, np.maximum(time_slices(future.times, start, steps, usual.max()), 1)


def _without_strays(times: Array) -> Array:
    """One mistyped year would otherwise put all the other events into one slice of time."""
    low, high = np.quantile(times, 0.05, method="higher"), np.quantile(times, 0.95, method="lower")
    reach = 2 * (high - low)
    return times[(times >= low - reach) & (times <= high + reach)] if reach > 0 else times
