"""Clustering complement: high when few of a user's friends of friends are friends too."""

from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.bits import has, no_users, put
from recommenders.kernels.compiled import (
    Array,
    Rows,
    hot_helper,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.prefetch import prefetch
from recommenders.lists import Lists
from recommenders.structure.adjacency import Adjacency, link, prefetch_row, row, row_size, unlink

CLOSED, PATHS = range(2)
_FOLLOWED, _SLOT = 2**15, 2**15 - 1


def clustering_complement(graph: Graph) -> float:
    """1 − closed / paths, over paths x→y→z with x ≠ z; x→z closes one. NaN with no path.

    >>> round(clustering_complement(Graph.from_pairs([(1, 2), (2, 3), (1, 3), (3, 4)])), 3)
    0.667
    """
    closed, paths = closed_and_paths(graph).tolist()
    return 1 - closed / paths if paths else np.nan


def closed_and_paths(graph: Graph) -> Array:
    counts = in_parallel(_count_closed, rows_of(graph.follows), rows_of(graph.followers))
    closed, returning = np.sum(counts, axis=0)
    return np.array([closed, graph.degrees("in") @ graph.degrees("out") - returning], np.int64)


@kernel
def _count_closed(follows: Rows, followers: Rows, part: int, parts: int) -> tuple[int, int]:
    """Closed paths, and paths x→y→x.

    A link closes as many paths as its ends have followees in common. It is counted from the
    end that follows more, which reads the other's shorter row: hubs then cost little.
    """
    user_count = len(follows.starts) - 1
    starts, items = follows
    followed, shorter = no_users(user_count), np.empty(2 * user_count + 1, np.uint32)
    closed = returning = 0
    for user in share_of(user_count, part, parts):
        own, count = items[starts[user] : starts[user + 1]], np.uint64(0)
        theirs = followers.items[followers.starts[user] : followers.starts[user + 1]]
        # The rows lie far apart. Listed first, they are fetched at once and not one by one.
        for neighbours in (own, theirs):
            for other in neighbours:
                size = np.int64(starts[other + 1]) - np.int64(starts[other])
                shorter[count] = other
                count += np.uint64((size < len(own)) | ((size == len(own)) & (other < user)))
        for other in shorter[:count]:
            prefetch(items, starts[other])
            prefetch(items, starts[other + 1] - 1)
        for other in own:
            put(followed, other, 1)
        for other in theirs:
            returning += has(followed, other)
        for other in shorter[:count]:
            for entry in range(starts[other], starts[other + 1]):
                closed += has(followed, items[entry])
        for other in own:
            put(followed, other, 0)
    return closed, returning


@hot_helper
def _meet(network: Adjacency, source: int, marks: Array, marked: Array, met: Array) -> np.uint64:
    """List the marks of those `marked` whom `source` follows. No branch could guess who."""
    count = np.uint64(0)
    if row_size(network, source) > len(marked) and network.hub_of[source] >= 0:
        followed = network.hub_rows[network.hub_of[source]]
        for user in marked:
            met[count] = marks[user]
            count += np.uint64(has(followed, user))
    else:
        for entry in range(network.starts[source], network.ends[source]):
            mark = met[count] = marks[network.items[entry]]
            count += np.uint64(mark != 0)
    return count


class ClusteringCounts(NamedTuple):
    """The measure as counts that the swap pass keeps up to date."""

    network: Adjacency
    totals: Array
    closes: Array
    """For each slot of the current user's pool, the paths that its link closes or is part of.

    One more entry takes the paths that lead elsewhere.
    """
    interplay: Array
    """Entry (i, j): how much `closes[j]` grows when the user links to slot i."""
    follows_user: Array
    marks: Array
    """For each user: 1 + its slot in the current pool, plus `_FOLLOWED` if it is followed.

    The current user has the slot after the last.
    """
    marked: Array
    met: Array

    @classmethod
    def of(cls, graph: Graph, pool: Lists) -> "ClusteringCounts":
        user_count, size = pool.candidates.shape
        offered = np.bincount(pool.candidates[pool.filled], minlength=user_count)
        # In an undirected network a user's own list may come to add to its row too.
        room = offered if graph.directed else offered + size
        return cls(
            Adjacency.of(graph, room),
            closed_and_paths(graph),
            closes=np.zeros(size + 1, np.int64),
            interplay=np.zeros((size, size + 1), np.int8),
            follows_user=np.zeros(size, np.int64),
            marks=np.zeros(user_count, np.uint16),
            marked=np.empty(user_count + 1, np.uint32),
            met=np.empty(user_count + 1, np.uint16),
        )

    def value(self) -> float:
        paths = self.totals[PATHS]
        return 1 - self.totals[CLOSED] / paths if paths else np.nan

    def begin(self, user: int, pool: Array, kinds: Array) -> None:
        """Count, for the whole pool at once, the triangles that each link would be part of."""
        network, closes, marks, marked = self.network, self.closes, self.marks, self.marked
        oneself, count = len(closes), len(pool) + 1
        marks[user], marked[len(pool)] = oneself, user
        for slot, candidate in enumerate(pool):
            kinds[slot], marks[candidate], marked[slot] = slot, slot + 1, candidate
            prefetch_row(network, candidate)
        for other in row(network, user):
            marked[count] = other
            count += marks[other] == 0
            marks[other] |= _FOLLOWED
        marked, met = marked[:count], self.met
        closes.fill(0)
        self.interplay.fill(0)
        self.follows_user.fill(0)

        # An undirected triangle is six closed paths, and is met from both of its other corners.
        per_triangle, per_meeting = (1, 1) if network.followers else (6, 3)
        for slot, candidate in enumerate(pool):
            for place in range(_meet(network, candidate, marks, marked, met)):
                mark = met[place]
                closes[slot] += per_triangle * (mark >= _FOLLOWED)
                self.follows_user[slot] += mark == oneself
                other_slot = np.int64(mark & _SLOT) - 1
                if 0 <= other_slot < len(pool):
                    self.interplay[slot, other_slot] += per_meeting
                    self.interplay[other_slot, slot] += per_meeting
        if network.followers:
            for index in (np.int64(user), network.followers + user):
                for neighbour in row(network, index):
                    prefetch_row(network, neighbour)
                for neighbour in row(network, index):
                    for place in range(_meet(network, neighbour, marks, marked, met)):
                        closes[np.int64(met[place] & _SLOT) - 1] += 1
        for other in marked:
            marks[other] = 0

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
