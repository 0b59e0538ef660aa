"""Community edge Gini complement: high when links spread evenly over pairs of communities."""

from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.compiled import Array
from recommenders.structure.communities import Communities
from recommenders.structure.gini import gini, pair_differences

LINKS, DIFFERENCES = range(2)


def community_gini_complement(graph: Graph, communities: Communities) -> float:
    """1 − Gini of the link counts of each ordered pair of different communities.

    One more cell holds all links inside communities. NaN with one community, or no links.
    """
    return 1 - gini(_cells(communities.link_counts(graph)))


def _cells(link_counts: Array) -> Array:
    return np.append(link_counts[~np.eye(len(link_counts), dtype=bool)], link_counts.trace())


class GiniCounts(NamedTuple):
    """The measure as counts that the swap pass keeps up to date."""

    community: Array
    link_counts: Array
    """Between each pair of communities. Entry (0, 0) holds the links inside all of them."""
    at_most: Array
    """Entry x is the number of cells with x links or fewer, so a change needs no sorting."""
    totals: Array
    directed: bool

    @classmethod
    def of(cls, graph: Graph, communities: Communities) -> "GiniCounts":
        link_counts = communities.link_counts(graph)
        cells = _cells(link_counts)
        link_counts[0, 0] = cells[-1]
        # Swaps keep the number of links, except that two undirected lists may stop sharing one.
        most_links = graph.follows.nnz * (1 if graph.directed else 2)
        at_most = np.bincount(cells, minlength=most_links + 1).cumsum()
        totals = np.array([cells.sum(), pair_differences(cells)], np.int64)
        return cls(communities.of_user, link_counts, at_most, totals, graph.directed)

    def value(self) -> float:
        most = (self.at_most[-1] - 1) * self.totals[LINKS]
        return 1 - self.totals[DIFFERENCES] / most if most else np.nan

    def begin(self, user: int, pool: Array, kinds: Array) -> None:
        for slot in range(len(pool)):
            kinds[slot] = self.community[pool[slot]]

    def tally(self, user: int, slot: int, candidate: int, change: int) -> None:
        source, target = self.community[user], self.community[candidate]
        if source == target:
            source = target = 0
        for _ in range(1 if self.directed else 2):
            # The cell moves between `lower` and `lower + 1`. Going up, it gains one on each
            # other cell at or below `lower`, and loses one on each above.
            lower = self.link_counts[source, target] + min(change, 0)
            others_at_most = self.at_most[lower] - max(change, 0)
            self.totals[DIFFERENCES] += change * (2 * others_at_most - (self.at_most[-1] - 1))
            self.totals[LINKS] += change
            self.at_most[lower] -= change
            self.link_counts[source, target] += change
            source, target = target, source

    def rewire(self, user: int, slot: int, candidate: int, change: int) -> None:
        return
