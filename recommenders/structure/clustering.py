"""Clustering complement: high when few of a user's friends of friends are friends too."""

from typing import NamedTuple

import numpy as np

from recommenders.compiled import (
    Array,
    Rows,
    hot_helper,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.graph import Graph
from recommenders.lists import Lists
from recommenders.structure.adjacency import Adjacency, link, row, row_size, unlink

CLOSED, PATHS = range(2)


def clustering_complement(graph: Graph) -> float:
    """1 − closed / paths, over paths x→y→z with x ≠ z; x→z closes one. NaN with no path.

    >>> round(clustering_complement(Graph.from_pairs([(1, 2), (2, 3), (1, 3), (3, 4)])), 3)
    0.667
    """
    closed, paths = _closed_and_paths(graph).tolist()
    return 1 - closed / paths if paths else np.nan


def _closed_and_paths(graph: Graph) -> Array:
    counts = in_parallel(_count_closed, rows_of(graph.follows), rows_of(graph.followers))
    closed, returning = np.sum(counts, axis=0)
    return np.array([closed, graph.degrees("in") @ graph.degrees("out") - returning], np.int64)


@hot_helper
def _count_marked(rows: Rows, index: int, marked: Array) -> int:
    count = 0
    for entry in range(rows.starts[index], rows.starts[index + 1]):
        count += marked[rows.items[entry]]
    return count


@kernel
def _count_closed(follows: Rows, followers: Rows, part: int, parts: int) -> tuple[int, int]:
    """Closed paths, and paths x→y→x.

    A link closes as many paths as its ends have followees in common. It is counted from the
    end that follows more, which reads the other's shorter row: hubs then cost little.
    """
    user_count = len(follows.starts) - 1
    sizes = np.diff(follows.starts)
    followed = np.zeros(user_count, np.uint8)
    closed = returning = 0
    for user in share_of(user_count, part, parts):
        own = follows.items[follows.starts[user] : follows.starts[user + 1]]
        for other in own:
            followed[other] = 1
        for other in own:
            if (sizes[other], other) < (sizes[user], user):
                closed += _count_marked(follows, other, followed)
        for other in followers.items[followers.starts[user] : followers.starts[user + 1]]:
            returning += followed[other]
            if (sizes[other], other) < (sizes[user], user):
                closed += _count_marked(follows, other, followed)
        for other in own:
            followed[other] = 0
    return closed, returning


class ClusteringCounts(NamedTuple):
    """The measure as counts that the swap pass keeps up to date."""

    network: Adjacency
    totals: Array
    closes: Array
    """For each slot of the current user's pool, the paths that its link closes or is part of."""
    interplay: Array
    """Entry (i, j): how much `closes[j]` grows when the user links to slot i."""
    follows_user: Array
    slot_of: Array
    followed_by: Array

    @classmethod
    def of(cls, graph: Graph, pool: Lists) -> "ClusteringCounts":
        user_count, size = pool.candidates.shape
        offered = np.bincount(pool.candidates[pool.filled], minlength=user_count)
        # In an undirected network a user's own list may come to add to its row too.
        room = offered if graph.directed else offered + size
        return cls(
            Adjacency.of(graph, room),
            _closed_and_paths(graph),
            closes=np.zeros(size + 1, np.int64),
            interplay=np.zeros((size, size + 1), np.int8),
            follows_user=np.zeros(size, np.int64),
            slot_of=np.full(user_count, size, np.uint16),
            followed_by=np.full(user_count, -1, np.int32),
        )

    def value(self) -> float:
        paths = self.totals[PATHS]
        return 1 - self.totals[CLOSED] / paths if paths else np.nan

    def begin(self, user: int, pool: Array, kinds: Array) -> None:
        """Count, for the whole pool at once, the triangles that each link would be part of."""
        network, closes, slot_of = self.network, self.closes, self.slot_of
        elsewhere = len(self.follows_user)
        closes[:] = 0
        self.interplay[:] = 0
        for slot in range(len(pool)):
            slot_of[pool[slot]] = kinds[slot] = slot
        for other in row(network, user):
            self.followed_by[other] = user

        # An undirected triangle is six closed paths, and is met from both of its other corners.
        per_triangle, per_meeting = (1, 1) if network.followers else (6, 3)
        for slot in range(len(pool)):
            shared = back = 0
            for other in row(network, pool[slot]):
                shared += self.followed_by[other] == user
                back += other == user
                other_slot = slot_of[other]
                if other_slot != elsewhere:
                    self.interplay[slot, other_slot] += per_meeting
                    self.interplay[other_slot, slot] += per_meeting
            closes[slot] = per_triangle * shared
            self.follows_user[slot] = back
        if network.followers:
            for index in (np.int64(user), network.followers + user):
                for neighbour in row(network, index):
                    for other in row(network, neighbour):
                        closes[slot_of[other]] += 1
        for candidate in pool:
            slot_of[candidate] = elsewhere

    def tally(self, user: int, slot: int, candidate: int, change: int) -> None:
        network = self.network
        paths = row_size(network, network.followers + user) + row_size(network, candidate)
        paths = paths - 2 * self.follows_user[slot] if network.followers else 2 * paths
        self.totals[PATHS] += change * paths
        self.totals[CLOSED] += change * self.closes[slot]

    def rewire(self, user: int, slot: int, candidate: int, change: int) -> None:
        if change > 0:
            link(self.network, user, candidate)
        else:
            unlink(self.network, user, candidate)
        for other in range(len(self.closes)):
            self.closes[other] += change * self.interplay[slot, other]
