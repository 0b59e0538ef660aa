"""The organic rules that make a network's own recent history most likely.

Nothing here is given the real future. Time counts in slices of the fitted stretch, from its end.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import exprel

from recommenders import Graph, InputError, Links
from recommenders.kernels.compiled import Array
from simulator.behaviour.organic import (
    MOST_SKEW,
    TRIES,
    FriendsOfFriends,
    Newcomers,
    Popular,
    Strangers,
)
from simulator.diffusion.schedule import time_slices

SLICES = 20
FEWEST_LINKS = 100
RULES = (FriendsOfFriends, Popular, Strangers)
MIDDLES = np.arange(SLICES) + 0.5 - SLICES
# A rate that falls faster is over within a slice or two.
_FASTEST_DECAY = 1.0

Tables = dict[str, dict[str, Any]]
"""A scenario's `organic` table."""


class Pace(NamedTuple):
    """Events for each user with links: rate · exp(−decay · t) a slice, at time t."""

    rate: float
    decay: float

    def for_steps(self, slices: float) -> dict[str, float]:
        """A rule's `rate` and `fade`, where a step lasts this many slices."""
        fall = self.decay * slices
        return {"rate": self.rate * slices * exprel(-fall), "fade": -np.expm1(-fall)}


@dataclass(frozen=True)
class Fit:
    stretch: Links
    """The links that were fitted, each with the time of its first event."""
    slice_length: float
    rules: dict[str, tuple[Pace, dict[str, float]]]
    """Each rule's pace and its other settings."""
    pace_among_linked: Pace
    """Of all the new links between users who had links."""

    def tables(self, step_length: float) -> Tables:
        return self._as_tables(self.rules, step_length)

    def uniform_tables(self, step_length: float) -> Tables:
        """Links and users come at the same pace, but every choice of a user is even."""
        rules = {Strangers.name: (self.pace_among_linked, {"skew": 0.0})}
        if Newcomers.name in self.rules:
            pace, others = self.rules[Newcomers.name]
            rules[Newcomers.name] = pace, others | {"preferential": 0.0}
        return self._as_tables(rules, step_length)

    def _as_tables(
        self, rules: dict[str, tuple[Pace, dict[str, float]]], step_length: float
    ) -> Tables:
        """Rounded here, so that what is printed is what is simulated."""
        slices = step_length / self.slice_length
        return {
            name: {key: float(f"{v:.4g}") for key, v in (pace.for_steps(slices) | others).items()}
            for name, (pace, others) in rules.items()
        }


def fit(start: Graph, events: Links, end: float, share: float) -> Fit:
    """Fit on the last `share` of the links of `start`, which the timed `events` made by `end`."""
    assert events.times is not None
    links = events[np.argsort(events.times, kind="stable")].distinct(start.directed)
    assert links.times is not None
    # Links that share the time at which the stretch begins all precede it.
    begin = float(links.times[min(int((1 - share) * len(links)), len(links) - 1)])
    stretch = links[links.times > begin].sorted()
    assert stretch.times is not None
    slice_of = time_slices(np.append(stretch.times, end), begin, SLICES)[:-1] - 1

    choices, arrivals = [], []
    for graph, made in _snapshots(start.without_links(stretch), stretch, slice_of):
        among_linked = graph.linked[made.sources] & graph.linked[made.targets]
        choices.append(_Choices.of(graph, made[among_linked]))
        arrivals.append(_Arrivals.of(graph, made[~among_linked]))
    counts = np.array([each.chances.shape[-1] for each in choices])
    if counts.sum() < FEWEST_LINKS:
        raise InputError(
            f"too little to fit on: the last {share:.0%} of the starting network's links hold "
            f"{counts.sum():,} that are later than the others and join users who had links; "
            f"it takes {FEWEST_LINKS}. Raise data.start, or use data with finer times."
        )
    linked = np.array([each.users.sum() for each in choices])
    pace = _fit_pace(counts, linked)
    rules = _fit_choices(choices, pace)
    if any(each.links for each in arrivals):
        rules[Newcomers.name] = _fit_arrivals(arrivals, linked)
    return Fit(stretch, (end - begin) / SLICES, rules, pace)


def _snapshots(graph: Graph, links: Links, slice_of: Array) -> Iterator[tuple[Graph, Links]]:
    """The network before each slice, and the links made in it."""
    for index in range(SLICES):
        made = links[slice_of == index]
        yield graph, made
        graph = graph.with_links(made)


def _fit_pace(counts: Array, linked: Array) -> Pace:
    """Poisson regression. A rising rate counts as steady, since it cannot go on for long."""

    def rate(decay: float) -> float:
        return counts.sum() / (linked @ np.exp(-decay * MIDDLES))

    def loss(decay: float) -> float:
        return decay * (counts @ MIDDLES) / counts.sum() - np.log(rate(decay))

    best = minimize_scalar(loss, bounds=(0, _FASTEST_DECAY), options={"xatol": 1e-9})
    decay = round(float(best.x), 6)
    return Pace(rate(decay), decay)


class _Choices(NamedTuple):
    """What one slice's links between users who had links say about each of RULES."""

    chances: Array
    """Rules × makers × links: that a search by the maker ends in the link.

    Either end may have made an undirected link.
    """
    followees: Array
    """Makers × links: how many the maker followed."""
    users: Array
    """For each number of followees, how many users with links had it."""
    finders: Array
    """Rules × numbers of followees: how many of those users would find anyone."""

    @classmethod
    def of(cls, graph: Graph, made: Links) -> "_Choices":
        linked, followees = np.flatnonzero(graph.linked), graph.degrees("out")
        useless = graph.links(both_ways=True) + Links(linked, linked)
        ways = [made] if graph.directed else [made, made.reversed()]
        chances, finders = [], []
        for rule in RULES:
            misses = np.bincount(useless.sources, rule.meeting_chances(graph, useless))
            looks = np.polyval(np.ones(TRIES), misses)
            chances.append([looks[way.sources] * rule.meeting_chances(graph, way) for way in ways])
            finders.append(np.bincount(followees[linked], 1 - misses[linked] ** TRIES))
        makers = np.array([followees[way.sources] for way in ways])
        return cls(np.array(chances), makers, np.bincount(followees[linked]), np.array(finders))


def _fit_choices(slices: list[_Choices], pace: Pace) -> dict[str, tuple[Pace, dict[str, float]]]:
    """Each pair is linked at the sum of the rules' rates for it: a Poisson likelihood."""
    count = sum(each.chances.shape[-1] for each in slices)
    sizes = np.log1p(np.arange(max(len(each.users) for each in slices)))

    def loss(values: Array) -> float:
        shares, skews = values.reshape(2, -1, 1)
        weights, total = np.exp(skews * sizes), 0.0
        for each, middle in zip(slices, MIDDLES, strict=True):
            own = weights[:, : len(each.users)]
            searches = own * (shares * each.users.sum() / (own @ each.users)[:, None])
            searches *= pace.rate * np.exp(-pace.decay * middle)
            rates = (searches[:, each.followees] * each.chances).sum(axis=(0, 1))
            total += (searches * each.finders).sum() - np.log(rates).sum()
        return total / count

    bounds = [(1e-9, None)] * len(RULES) + [(0, MOST_SKEW)] * len(RULES)
    first = np.repeat([1 / len(RULES), 0.5], len(RULES))
    shares, skews = minimize(loss, first, bounds=bounds, tol=1e-11).x.reshape(2, -1)
    return {
        rule.name: (Pace(share * pace.rate, pace.decay), {"skew": round(skew, 2)})
        for rule, share, skew in zip(RULES, shares, skews, strict=True)
        if share * count >= 1
    }


class _Arrivals(NamedTuple):
    """What one slice's links from or to users without links say about newcomers."""

    links: int
    joined: int
    followed: int
    """Those who joined and followed nobody."""
    preferences: Array
    """For each link with one older end: how much likelier it is by its links than evenly."""

    @classmethod
    def of(cls, graph: Graph, made: Links) -> "_Arrivals":
        linked = graph.linked
        ends = np.unique(np.append(made.sources, made.targets))
        joined = ends[~linked[ends]]
        followed = len(np.setdiff1d(joined, made.sources)) if graph.directed else 0
        older = np.append(
            graph.degrees("in")[made.targets[linked[made.targets]]],
            graph.degrees("out")[made.sources[linked[made.sources]]],
        )
        return cls(len(made), len(joined), followed, older * linked.sum() / graph.follows.nnz)


def _fit_arrivals(slices: list[_Arrivals], linked: Array) -> tuple[Pace, dict[str, float]]:
    links, joined, followed = np.array([each[:3] for each in slices]).T
    preferences = np.concatenate([each.preferences for each in slices])
    preferential = minimize_scalar(
        lambda chance: -np.log1p(chance * (preferences - 1)).sum(), bounds=(0, 1)
    ).x
    # Two who join by one link count as one, since the rule gives each newcomer a link.
    counts = joined if joined.sum() <= links.sum() else links
    return _fit_pace(counts, linked), {
        "links": links.sum() / counts.sum(),
        "followed": followed.sum() / joined.sum(),
        "preferential": round(preferential, 3),
    }
