"""Retrieval models as contact recommenders (Sanz-Cruzado et al., IP&M 2020)."""

from pydantic import Field

from recommenders.compiled import Array
from recommenders.graph import Orientation
from recommenders.models.shared_neighbours import TermIndex, WeightedNeighbours


class BM25(WeightedNeighbours):
    """Rare shared neighbours count most, and a link's weight saturates.

    Σ RSJ · (k1 + 1) f / (k1 · B + f), with B = 1 − b + b · len(v) / mean len.

    >>> from recommenders import Graph
    >>> graph = Graph.from_pairs([("ann", "bo"), ("bo", "cy"), ("di", "cy")])
    >>> BM25().recommend(graph).to_frame(graph.labels)[["user", "candidate"]].values.tolist()
    [['ann', 'cy']]
    """

    name = "bm25"
    b: float = Field(0.1, ge=0, le=1)
    """How much a candidate's length counts against it."""
    k1: float = Field(0.1, ge=0)
    """How slowly a link's weight saturates."""
    length: Orientation = "out"
    """Which links make up a candidate's length."""

    def posting_weights(self, index: TermIndex) -> Array:
        lengths = index.graph.neighbours(self.length, self.weighted).sum(axis=1)
        mean_length = lengths.sum() / index.n if lengths.any() else 1
        damping = index.by_document(self.k1 * (1 - self.b + self.b * lengths / mean_length))
        return index.by_term(index.rsj) * ((self.k1 + 1) * index.f / (damping + index.f))
