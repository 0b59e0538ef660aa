"""Modularity complement: high when links cross communities more often than chance would have."""

from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.compiled import Array
from recommenders.structure.communities import Communities

LINKS, INSIDE, DEGREE_PRODUCTS = range(3)


def modularity_complement(graph: Graph, communities: Communities) -> float:
    """(1 − M) / 2, with M = (I − X) / (m − X) and X = Σ_c out(c) · in(c) / m.

    I counts the links inside communities. NaN when M is undefined, as with one community.
    """
    return float(ModularityCounts.of(graph, communities).value())


class ModularityCounts(NamedTuple):
    """The measure as counts that the swap pass keeps up to date."""

    community: Array
    out_degrees: Array
    in_degrees: Array
    totals: Array
    directed: bool

    @classmethod
    def of(cls, graph: Graph, communities: Communities) -> "ModularityCounts":
        cells = communities.link_counts(graph)
        out_degrees, in_degrees = (cells.sum(axis=axis, dtype=np.int64) for axis in (1, 0))
        totals = np.array([out_degrees.sum(), cells.trace(), out_degrees @ in_degrees], np.int64)
        return cls(communities.of_user, out_degrees, in_degrees, totals, graph.directed)

    def value(self) -> float:
        links, products = self.totals[LINKS], self.totals[DEGREE_PRODUCTS]
        most = links * links - products
        return (1 - (self.totals[INSIDE] * links - products) / most) / 2 if most else np.nan

    def begin(self, user: int, pool: Array, kinds: Array) -> None:
        for slot in range(len(pool)):
            kinds[slot] = self.community[pool[slot]]

    def tally(self, user: int, slot: int, candidate: int, change: int) -> None:
        source, target = self.community[user], self.community[candidate]
        for _ in range(1 if self.directed else 2):
            self.totals[LINKS] += change
            self.totals[INSIDE] += change * (source == target)
            self.totals[DEGREE_PRODUCTS] += change * self.in_degrees[source]
            self.out_degrees[source] += change
            self.totals[DEGREE_PRODUCTS] += change * self.out_degrees[target]
            self.in_degrees[target] += change
            source, target = target, source

    def rewire(self, user: int, slot: int, candidate: int, change: int) -> None:
        return
