"""Links that go."""

from abc import abstractmethod

import numpy as np
from pydantic import Field

from recommenders import Graph, Links
from recommenders.components.family import Family
from recommenders.kernels.compiled import Array, Rows, kernel, rows_of
from recommenders.kernels.hashing import uniform
from recommenders.randomness import uniforms
from simulator.behaviour.rule import Rule
from simulator.state.present import Present


class Unfollowing(Rule):
    @abstractmethod
    def dropped(self, model: Present, before: Graph, added: Links) -> Links:
        """The links that go. `model.graph` is the network `before` with this step's `added`."""


UNFOLLOWING: Family[Unfollowing] = Family(
    "unfollowing rule", Unfollowing, __name__, "weakties.unfollowing"
)


def _sample(graph: Graph, chance: float, key: int) -> Links:
    """The links whose draw is below `chance`."""
    drawn = np.flatnonzero(_draw_entries(rows_of(graph.follows), graph.directed, chance, key))
    return _links_at(graph, drawn)


@kernel
def _draw_entries(follows: Rows, directed: bool, chance: float, key: int) -> Array:
    drawn = np.empty(len(follows.items), np.bool_)
    for user in range(len(follows.starts) - 1):
        for entry in range(follows.starts[user], follows.starts[user + 1]):
            other = follows.items[entry]
            drawn[entry] = (uniform(key, user, other) < chance) & (directed | (user < other))
    return drawn


def _links_at(graph: Graph, entries: Array) -> Links:
    """The links at these ascending places of `graph.follows`."""
    counts = np.diff(np.searchsorted(entries, graph.follows.indptr))
    sources = np.repeat(np.arange(graph.user_count, dtype=np.int32), counts)
    return Links(sources, graph.follows.indices[entries])


class Never(Unfollowing):
    """Links stay for good."""

    name = "none"

    def dropped(self, model: Present, before: Graph, added: Links) -> Links:
        return Links.none()


class AtRandom(Unfollowing):
    """Each link has the same chance of going at each step after the one that made it."""

    name = "random"
    rate: float = Field(0.01, ge=0, le=1)
    """That chance."""

    def dropped(self, model: Present, before: Graph, added: Links) -> Links:
        return _sample(before, self.rate, model.stream("unfollowing"))


class ByAge(Unfollowing):
    """Links go once they have lasted some steps."""

    name = "age"
    lifetime: int = Field(5, ge=1)
    """The age in steps from which a link may go."""
    rate: float = Field(1.0, ge=0, le=1)
    """The chance that it goes at each step from then on."""
    starting_links: bool = False
    """Whether the starting network's links age too, counting from step 0."""

    def dropped(self, model: Present, before: Graph, added: Links) -> Links:
        last_old = model.steps - self.lifetime
        if last_old < 0:
            return Links.none()
        # A link that is made at this step is not in `before`.
        old = before.without_links(model.history.added(range(last_old + 1, model.steps)))
        links = _sample(old, self.rate, model.stream("unfollowing"))
        return links if self.starting_links else links[~model.start.has(links)]


class OneForOne(Unfollowing):
    """One link goes for each that comes, which holds density fixed.

    A user drops a random older link of its own for each that it makes. If it has too few, the
    rest go at random from the whole network, older links first.
    """

    name = "one_for_one"

    def dropped(self, model: Present, before: Graph, added: Links) -> Links:
        gained = np.bincount(added.sources, minlength=before.user_count)
        key = model.stream("unfollowing")
        # In an undirected network both ends own a link, and may both drop it.
        entries = np.flatnonzero(_draw_from_rows(rows_of(before.follows), gained, key))
        own = _links_at(before, entries)
        own = own if before.directed else own.distinct(directed=False)
        short, key = len(added) - len(own), model.stream("unfollowing elsewhere")
        if not short:
            return own
        # This sample is too small less than once in 10³⁰ steps, and spares a sort of all links.
        chance = (2 * short + 200) / max(before.link_count - len(own), 1)
        others = _sample(before, chance, key)
        taken = Graph.from_links(before.labels, own, before.directed)
        older = _lowest(others[~taken.has(others)], short, key)
        return own + older + _lowest(added, short - len(older), key)


def _lowest(links: Links, count: int, key: int) -> Links:
    if not count:
        return Links.none()
    return links[np.argsort(uniforms(key, links.sources, links.targets))[:count]]


@kernel
def _draw_from_rows(follows: Rows, counts: Array, key: int) -> Array:
    """Marks `counts[user]` entries of each row, or all: Floyd's sampling without replacement."""
    drawn = np.zeros(len(follows.items), np.bool_)
    for user in range(len(counts)):
        row = drawn[follows.starts[user] : follows.starts[user + 1]]
        for last in range(max(len(row) - counts[user], 0), len(row)):
            place = int(uniform(key, user, last) * (last + 1))
            row[last if row[place] else place] = True
    return drawn
