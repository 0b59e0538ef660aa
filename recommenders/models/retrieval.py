"""Retrieval models as contact recommenders (Sanz-Cruzado et al., IP&M 2020)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from recommenders.base import Grid
from recommenders.graph import Orientation
from recommenders.kernels.compiled import Array
from recommenders.kernels.product import OFFSET, Correction
from recommenders.models.shared_neighbours import SharedNeighbours, TermIndex, WeightedNeighbours


class BIR(SharedNeighbours):
    """Binary independence: rare shared neighbours count most (Robertson and Spärck Jones 1976).

    Σ RSJ.
    """

    name = "bir"

    def posting_weights(self, index: TermIndex) -> Array:
        return index.by_term(index.rsj)


class LengthNormalised(WeightedNeighbours):
    """A model that holds a candidate's length against it."""

    b: float = Field(0.1, ge=0, le=1)
    """How much a candidate's length counts against it."""
    length: Orientation = "out"
    """Which links make up a candidate's length."""

    def length_penalty(self, index: TermIndex) -> Array:
        """For each posting, B = 1 − b + b · len(v) / mean len."""
        lengths = index.neighbours(self.length).sum(axis=1)
        mean_length = lengths.sum() / index.n if lengths.any() else 1
        return index.by_document(1 - self.b + self.b * lengths / mean_length)


class BM25(LengthNormalised):
    """Rare shared neighbours count most, and a link's weight saturates.

    Σ RSJ · (k1 + 1) f / (k1 · B + f), with B = 1 − b + b · len(v) / mean len.

    >>> from recommenders import Graph
    >>> graph = Graph.from_pairs([("ann", "bo"), ("bo", "cy"), ("di", "cy")])
    >>> BM25().recommend(graph).to_frame(graph.labels)[["user", "candidate"]].values.tolist()
    [['ann', 'cy']]
    """

    name = "bm25"
    grid: ClassVar[Grid] = {"b": (0, 0.1, 0.3, 0.6, 0.9), "k1": (0.01, 0.1, 1, 10)}
    k1: float = Field(0.1, ge=0, le=1e9)
    """How slowly a link's weight saturates."""

    def posting_weights(self, index: TermIndex) -> Array:
        damping = self.k1 * self.length_penalty(index)
        return index.by_term(index.rsj) * ((self.k1 + 1) * index.f / (damping + index.f))


class ExtremeBM25(LengthNormalised):
    """BM25 as k1 grows without bound: a link's weight never saturates.

    Σ RSJ · f / B.
    """

    name = "extreme_bm25"
    grid: ClassVar[Grid] = {"b": (0, 0.01, 0.1, 0.3, 0.6, 0.9)}
    # At 1, a candidate of length 0 would score infinity.
    b: float = Field(0.1, ge=0, lt=1)
    """How much a candidate's length counts against it."""

    def posting_weights(self, index: TermIndex) -> Array:
        return index.by_term(index.rsj) * index.f / self.length_penalty(index)


class VSM(WeightedNeighbours):
    """The vector space model, with tf-idf weights (Salton, Wong and Yang 1975).

    Σ x y / ‖y‖, with y = (1 + lg f) lg(1 + n / (1 + df)), and x the same in q.
    """

    name = "vsm"
    expects_counts = True

    def query_weights(self, index: TermIndex) -> Array:
        return (1 + np.log2(index.q)) * _idf(index)[index.queries.indices]

    def posting_weights(self, index: TermIndex) -> Array:
        y = (1 + np.log2(index.f)) * index.by_term(_idf(index))
        norms = np.sqrt(index.sum_by_document(y**2))
        # A candidate whose weights are all ½ has no length, and scores 0.
        return y / index.by_document(np.where(norms > 0, norms, 1))


def _idf(index: TermIndex) -> Array:
    return np.log2(1 + index.n / (1 + index.df))


class QueryLikelihood(WeightedNeighbours):
    """How likely a candidate's neighbours are to produce the user's (Zhai and Lafferty 2004)."""

    def query_weights(self, index: TermIndex) -> Array:
        return index.q


class QLJM(QueryLikelihood):
    """Query likelihood with Jelinek–Mercer smoothing.

    Σ q ln(1 + λ / (1 − λ) · (f / L) · (T / cf)).
    """

    name = "qljm"
    grid: ClassVar[Grid] = {"lam": (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)}
    lam: float = Field(0.1, gt=0, lt=1)
    """λ: the weight of the candidate's own neighbours against the whole network's."""

    def posting_weights(self, index: TermIndex) -> Array:
        return np.log1p(self.lam / (1 - self.lam) * index.p / index.c)


class QLD(QueryLikelihood):
    """Query likelihood with Dirichlet smoothing.

    Σ q ln(1 + f T / (μ cf)) − Q ln(1 + L / μ).
    """

    name = "qld"
    grid: ClassVar[Grid] = {"mu": (1, 10, 100, 1000, 10_000, 100_000)}
    mu: float = Field(1000, ge=1e-9)
    """μ: how many links drawn from the whole network each candidate is lent."""

    def posting_weights(self, index: TermIndex) -> Array:
        return np.log1p(index.f / (self.mu * index.c))

    def correction(self, index: TermIndex) -> Correction:
        return Correction(OFFSET, index.query_lengths, -np.log1p(index.lengths / self.mu))


class QLL(QueryLikelihood):
    """Query likelihood with Laplace smoothing.

    Σ q ln(1 + f / γ) + Q ln(γ / (L + γ n)).
    """

    name = "qll"
    grid: ClassVar[Grid] = {"gamma": (0.001, 0.01, 0.1, 1, 10, 100, 1000)}
    gamma: float = Field(100, ge=1e-9, le=1e9)
    """γ: the weight that every possible link is lent."""

    def posting_weights(self, index: TermIndex) -> Array:
        return np.log1p(index.f / self.gamma)

    def correction(self, index: TermIndex) -> Correction:
        return Correction(
            OFFSET, index.query_lengths, -np.log(index.lengths / self.gamma + index.n)
        )
