"""Friends of friends: the classic link predictors."""

from typing import ClassVar

import numpy as np

from recommenders.kernels.compiled import Array
from recommenders.kernels.product import LARGER, MEAN, SMALLER, UNION, Correction
from recommenders.models.shared_neighbours import SharedNeighbours, TermIndex, WeightedNeighbours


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


class ResourceAllocation(SharedNeighbours):
    """Each shared neighbour splits one unit among its links (Zhou, Lü and Zhang 2009).

    Σ 1 / degree of the neighbour, with links in either direction.
    """

    name = "resource_allocation"

    def posting_weights(self, index: TermIndex) -> Array:
        return 1 / index.by_term(index.graph.degrees("both"))


class Overlap(SharedNeighbours):
    """The shared neighbours, divided by some size of the two neighbourhoods."""

    divisor: ClassVar[int]

    def posting_weights(self, index: TermIndex) -> Array:
        return index.f

    def correction(self, index: TermIndex) -> Correction:
        return Correction(self.divisor, index.query_lengths, index.lengths)


class Jaccard(Overlap):
    """The shared neighbours as a share of the neighbours that either has."""

    name = "jaccard"
    divisor = UNION


class Sorensen(Overlap):
    """The shared neighbours over the mean size of the two neighbourhoods (Sørensen 1948)."""

    name = "sorensen"
    divisor = MEAN


class HubPromoted(Overlap):
    """The shared neighbours over the size of the smaller neighbourhood (Ravasz et al. 2002)."""

    name = "hub_promoted"
    divisor = SMALLER


class HubDepressed(Overlap):
    """The shared neighbours over the size of the larger neighbourhood (Zhou, Lü and Zhang 2009)."""

    name = "hub_depressed"
    divisor = LARGER


class LeichtHolmeNewman(SharedNeighbours):
    """The shared neighbours over the product of the two sizes (Leicht, Holme and Newman 2006)."""

    name = "leicht_holme_newman"

    def query_weights(self, index: TermIndex) -> Array:
        return 1 / index.by_query(index.query_lengths)

    def posting_weights(self, index: TermIndex) -> Array:
        return index.p


class Cosine(WeightedNeighbours):
    """The cosine of the angle between the two neighbourhoods.

    Σ q f / (‖q‖ ‖f‖).
    """

    name = "cosine"

    def query_weights(self, index: TermIndex) -> Array:
        return index.q / index.by_query(np.sqrt(index.sum_by_query(index.q**2)))

    def posting_weights(self, index: TermIndex) -> Array:
        return index.f / index.by_document(np.sqrt(index.sum_by_document(index.f**2)))
