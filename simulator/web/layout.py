"""Where users are drawn: a disc for each community, with its most followed users in the middle.

It depends on the starting network alone, so nobody moves between steps or runs.
"""

from dataclasses import dataclass, replace

import numpy as np

from recommenders import Communities, Graph
from recommenders.kernels.compiled import Array
from recommenders.randomness import stream, uniforms
from recommenders.structure.communities import REST

MOST_USERS = 25_000
MOST_DISCS = 32
_HUB_SHARE = 0.1
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_ASPECT = 1.9


@dataclass(frozen=True, eq=False)
class Layout:
    discs: Communities
    """The communities, largest first. Beyond MOST_DISCS, the smallest share the last disc."""
    centres: Array
    radii: Array
    places: Array
    """users × 2, also for those who are not drawn."""
    drawn: Array
    """The users on the canvas, in ascending order."""
    usual_followers: float

    def sizes(self, graph: Graph) -> Array:
        """The size of each drawn user's dot, which grows with its followers. 0 if it is absent."""
        sizes = _sizes(graph.degrees("in")[self.drawn], self.usual_followers)
        return sizes * graph.present[self.drawn]

    def covering(self, graph: Graph) -> "Layout":
        """Users that a run has added are not drawn, and count in the last disc."""
        if not (more := graph.user_count - len(self.places)):
            return self
        places = np.concatenate([self.places, np.tile(self.centres[-1], (more, 1))])
        return replace(
            self, discs=self.discs.with_users(self.discs.names[-1:] * more), places=places
        )


def lay_out(graph: Graph, communities: Communities, most_users: int = MOST_USERS) -> Layout:
    discs, followers = _discs(communities), graph.degrees("in")
    draws = uniforms(stream(0, "layout"), np.arange(graph.user_count))
    by_followers = np.lexsort((draws, -followers))
    # A sample at random alone would have hardly any links among it.
    draws[by_followers[: int(most_users * _HUB_SHARE)]] = -1
    drawn = np.sort(np.argsort(draws)[:most_users])
    usual = max(float(followers[drawn].mean()), 1)
    areas = np.zeros(graph.user_count)
    areas[drawn] = _sizes(followers[drawn], usual) ** 2

    places, radii = np.empty((graph.user_count, 2)), np.empty(discs.count)
    for disc in range(discs.count):
        members = by_followers[discs.of_user[by_followers] == disc]
        own = areas[members]
        # The seeds of a sunflower: evenly spread, each with the room that its dot needs.
        turns = np.where(own > 0, np.cumsum(own > 0), members) * _GOLDEN_ANGLE
        places[members] = np.sqrt(np.cumsum(own) - own / 2)[:, None] * _directions(turns)
        radii[disc] = np.sqrt(own.sum()) + 1
    centres = _pack(radii, discs.link_counts(graph))
    return Layout(discs, centres, radii, places + centres[discs.of_user], drawn, usual)


def _sizes(followers: Array, usual: float) -> Array:
    return (1 + followers / usual) ** 0.35


def _directions(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _discs(communities: Communities) -> Communities:
    members = np.bincount(communities.of_user, minlength=communities.count)
    order = np.lexsort((-members, np.array(communities.names) == REST))
    names = [communities.names[index] for index in order]
    if len(names) > MOST_DISCS:
        names[MOST_DISCS - 1 :] = [f"{len(names) - MOST_DISCS + 1:,} others"]
    disc_of = np.minimum(np.argsort(order), MOST_DISCS - 1).astype(np.int32)
    return Communities(disc_of[communities.of_user], names)


def _pack(radii: Array, links: Array) -> Array:
    """Put each disc beside an earlier one: near the middle, and near those that it links to."""
    room = radii + 0.45 * np.sqrt((radii**2).mean())
    around = _directions(np.linspace(0, 2 * np.pi, 90, endpoint=False))
    order, centres = np.argsort(-radii, kind="stable"), np.zeros((len(radii), 2))
    for count, disc in enumerate(order[1:], 1):
        placed = order[:count]
        apart = room[placed] + room[disc]
        spots = (centres[placed, None] + apart[:, None, None] * around).reshape(-1, 2)
        distances = np.linalg.norm(spots[:, None] - centres[placed], axis=2)
        pull = links[disc, placed] + links[placed, disc] + 1.0
        low = np.minimum((centres[placed] - room[placed, None]).min(axis=0), spots - room[disc])
        high = np.maximum((centres[placed] + room[placed, None]).max(axis=0), spots + room[disc])
        width = ((high - low) * [1, _ASPECT]).max(axis=1)
        cost = width + distances @ pull / pull.sum()
        centres[disc] = spots[
            np.where((distances > apart * 0.999).all(axis=1), cost, np.inf).argmin()
        ]
    return centres
