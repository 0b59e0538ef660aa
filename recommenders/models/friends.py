"""Friends of friends: the classic link predictors."""

import numpy as np

from recommenders.compiled import Array
from recommenders.models.shared_neighbours import SharedNeighbours, TermIndex


class CommonNeighbours(SharedNeighbours):
    """The number of shared neighbours (Liben-Nowell and Kleinberg 2007)."""

    name = "common_neighbours"

    def posting_weights(self, index: TermIndex) -> Array:
        return index.f


class AdamicAdar(SharedNeighbours):
    """Shared neighbours count for less the more links they have (Adamic and Adar 2003).

    Σ 1 / lg(2 + degree of the neighbour), with links in either direction.
    """

    name = "adamic_adar"

    def posting_weights(self, index: TermIndex) -> Array:
        return index.by_term(1 / np.log2(2 + index.graph.degrees("both")))
