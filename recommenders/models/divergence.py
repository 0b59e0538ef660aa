"""Divergence from randomness: retrieval models that reward a link for being unlikely by chance.

Each scores Σ (q / max q) · g, with p = f / L, p⁺ = (f + 1) / (L + 1) and c = cf / T.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from recommenders.base import Grid
from recommenders.kernels.compiled import Array
from recommenders.models.shared_neighbours import TermIndex, WeightedNeighbours


class Divergence(WeightedNeighbours):
    """A model whose posting weight is g."""

    expects_counts = True

    def query_weights(self, index: TermIndex) -> Array:
        sizes = np.diff(index.queries.indptr)
        largest = np.maximum.reduceat(index.q, index.queries.indptr[:-1][sizes > 0])
        return index.q / np.repeat(largest, sizes[sizes > 0])


def _posterior(index: TermIndex) -> Array:
    """p⁺: the term's share of the document after one more occurrence."""
    return (index.f + 1) / index.by_document(index.lengths + 1)


def _rest(index: TermIndex) -> Array:
    """1 − p̃: the other terms' share of the document, kept above 0."""
    return 1 - np.where(index.p < 1, index.p, 0.99999)


def _surprise(index: TermIndex, rest: Array) -> Array:
    return index.f * np.log2(index.p / index.c) + np.log2(2 * np.pi * index.f * rest) / 2


class PL2(Divergence):
    """Divergence from a Poisson model (Amati and van Rijsbergen 2002).

    g = [x lg(x / θ) + (θ − x) lg e + ½ lg(2πx)] / (x + 1), with x = f lg(1 + C T / (n L)) and
    θ = cf / n.
    """

    name = "pl2"
    grid: ClassVar[Grid] = {"c": (0.1, 1, 10, 100, 1000, 10_000)}
    c: float = Field(1, ge=1e-9, le=1e9)
    """C: the larger, the less a candidate's length counts against it."""

    def posting_weights(self, index: TermIndex) -> Array:
        relative_length = index.by_document(index.lengths) * index.n / index.total
        x = index.f * np.log1p(self.c / relative_length) / np.log(2)
        theta = index.by_term(index.cf) / index.n
        bits = x * np.log2(x / theta) + (theta - x) / np.log(2) + np.log2(2 * np.pi * x) / 2
        return bits / (x + 1)


class DFRee(Divergence):
    """Divergence from randomness with no parameter (Amati 2006).

    g = f lg(p⁺ / p) · [(f + 1) lg(p⁺ / c) − f lg(p / c) + ½ lg(p⁺ / p)].
    """

    name = "dfree"

    def posting_weights(self, index: TermIndex) -> Array:
        f, gain = index.f, np.log2(_posterior(index) / index.p)
        return f * gain * (np.log2(index.p / index.c) + (f + 1.5) * gain)


class DFReeKLIM(Divergence):
    """DFRee as a product of two Kullback–Leibler divergences (Amati et al. 2011).

    g = f lg(p⁺ / p) · lg(p / c).
    """

    name = "dfree_klim"

    def posting_weights(self, index: TermIndex) -> Array:
        return index.f * np.log2(_posterior(index) / index.p) * np.log2(index.p / index.c)


class DLH(Divergence):
    """Divergence from a hypergeometric model, with Laplace's normalisation (Amati 2006).

    g = [f lg(p / c) + (L − f) lg(1 − p̃) + ½ lg(2πf (1 − p̃))] / (f + ½).
    """

    name = "dlh"

    def posting_weights(self, index: TermIndex) -> Array:
        rest, others = _rest(index), index.by_document(index.lengths) - index.f
        return (_surprise(index, rest) + others * np.log2(rest)) / (index.f + 0.5)


class DPH(Divergence):
    """Divergence from a hypergeometric model, with Popper's normalisation (Amati et al. 2007).

    g = (1 − p̃)² / (f + 1) · [f lg(p / c) + ½ lg(2πf (1 − p̃))].
    """

    name = "dph"

    def posting_weights(self, index: TermIndex) -> Array:
        rest = _rest(index)
        return rest**2 / (index.f + 1) * _surprise(index, rest)
