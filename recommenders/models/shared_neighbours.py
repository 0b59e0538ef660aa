"""What retrieval and friends-of-friends models have in common.

The target user is a query, each candidate a document, and each neighbour a term. A model only
says what an entry of the query and an entry of the index weigh.
"""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from recommenders.base import Grid, Recommender, link_grid
from recommenders.components.duration import Times, cache_misses
from recommenders.graph import OPPOSITE, Graph, Orientation, with_values
from recommenders.kernels.compiled import Array, side_by_side
from recommenders.kernels.product import Correction
from recommenders.models.weighing import ReadsWeights
from recommenders.randomness import stream, uniforms
from recommenders.scores import NO_CORRECTION, ProductScores


class TermIndex:
    """A network as an inverted index, with the symbols of the formulas.

    `q` has a value for each entry of a query, and `f` for each posting: a (term, document).
    """

    def __init__(
        self, graph: Graph, query: Orientation, document: Orientation, weighted: bool, lift: int = 0
    ) -> None:
        """`lift` is added to every q and f."""
        self.graph = graph
        self._query, self._weighted, self._lift = query, weighted, lift
        self.postings = self.neighbours(OPPOSITE[document])
        self.n = graph.user_count
        self.f: Array = self.postings.data

    def neighbours(self, orientation: Orientation) -> sp.csr_array:
        links = self.graph.neighbours(orientation, self._weighted)
        return with_values(links, links.data + self._lift) if self._lift else links

    @cached_property
    def queries(self) -> sp.csr_array:
        return self.neighbours(self._query)

    @property
    def q(self) -> Array:
        return self.queries.data

    @cached_property
    def df(self) -> Array:
        """For each term, the number of documents that hold it."""
        return np.diff(self.postings.indptr)

    @cached_property
    def rsj(self) -> Array:
        """For each term, its Robertson–Spärck Jones weight: ln((n − df + ½) / (df + ½))."""
        return np.log((self.n - self.df + 0.5) / (self.df + 0.5))

    @cached_property
    def cf(self) -> Array:
        """For each term, Σ f over the documents."""
        return self.postings @ np.ones(self.n)

    @cached_property
    def total(self) -> float:
        """T: Σ f over everything."""
        return float(self.f.sum())

    @cached_property
    def lengths(self) -> Array:
        """For each document, L = Σ f."""
        return self.sum_by_document(self.f)

    @cached_property
    def query_lengths(self) -> Array:
        """For each query, Q = Σ q."""
        return self.sum_by_query(self.q)

    @cached_property
    def p(self) -> Array:
        """For each posting, f / L: the term's share of the document."""
        return self.f / self.by_document(self.lengths)

    @cached_property
    def c(self) -> Array:
        """For each posting, cf / T: the term's share of the collection."""
        return self.by_term(self.cf) / self.total

    def sum_by_document(self, values: Array) -> Array:
        """For each document, the sum of its postings' values."""
        return np.ones(self.n) @ with_values(self.postings, values)

    def sum_by_query(self, values: Array) -> Array:
        """For each query, the sum of its entries' values."""
        return with_values(self.queries, values) @ np.ones(self.n)

    def by_query(self, values: Array) -> Array:
        """For each entry of a query, the value of that query."""
        return np.repeat(values, np.diff(self.queries.indptr))

    def by_term(self, values: Array) -> Array:
        """For each posting, the value of its term."""
        return np.repeat(values, self.df)

    def by_document(self, values: Array) -> Array:
        """For each posting, the value of its document."""
        return values[self.postings.indices]


class SharedNeighbours(Recommender):
    """A sum over the neighbours that a user and a candidate share."""

    query: Orientation = "both"
    """Which neighbours describe the user."""
    document: Orientation = "in"
    """Which neighbours describe a candidate."""
    budget: int = Field(0, ge=0, le=10**9)
    """For networks with hubs: a neighbour leads to a sample of this many candidates. 0 is all."""

    def uses_seed(self) -> bool:
        return self.budget > 0

    def term_index(self, graph: Graph) -> TermIndex:
        return TermIndex(graph, self.query, self.document, weighted=False)

    def query_weights(self, index: TermIndex) -> Array:
        return np.ones(len(index.q))

    @abstractmethod
    def posting_weights(self, index: TermIndex) -> Array: ...

    def correction(self, index: TermIndex) -> Correction:
        return NO_CORRECTION

    def grids(self, graph: Graph) -> list[Grid]:
        links = link_grid(graph, "query", "document", "length")
        own = type(self).model_fields
        length = {"length": links.pop("length")} if "length" in links else {}
        stages = (links, {**self.grid, **length})
        return [{key: grid[key] for key in grid if key in own} for grid in stages]

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        askers, postings = (graph.degrees(OPPOSITE[way]) for way in (self.query, self.document))
        paths = (askers * np.minimum(postings, self.budget or np.inf, dtype=float)).sum()
        remedy = (
            f"Give {self.name} a {'lower budget' if self.budget else 'budget, such as budget=300'}"
        )
        return {remedy: share * paths * 2.5e-9 * cache_misses(graph.user_count)}

    def fit(self, graph: Graph, seed: int) -> ProductScores:
        index = self.term_index(graph)
        query, terms = side_by_side(
            lambda: with_values(index.queries, self.query_weights(index)),
            lambda: with_values(index.postings, self.posting_weights(index)),
        )
        if self.budget:
            terms = sample_rows(terms, self.budget, stream(seed, "postings"))
        return ProductScores(query, terms, self.correction(index))


def sample_rows(matrix: sp.csr_array, most: int, key: int) -> sp.csr_array:
    """Of each longer row, `most` evenly spaced entries, from a random start."""
    lengths = np.diff(matrix.indptr).astype(np.int64)
    sizes = np.minimum(lengths, most)
    starts = np.append(0, sizes.cumsum())
    offsets = (uniforms(key, np.arange(len(sizes))) * lengths).astype(np.int64)
    kept = np.arange(starts[-1]) - np.repeat(starts[:-1], sizes)
    kept = (kept * np.repeat(lengths, sizes) + np.repeat(offsets, sizes)) // np.repeat(sizes, sizes)
    kept += np.repeat(matrix.indptr[:-1], sizes)
    entries = (matrix.data[kept], matrix.indices[kept], starts.astype(matrix.indptr.dtype))
    return sp.csr_array(entries, shape=matrix.shape)


class WeightedNeighbours(ReadsWeights, SharedNeighbours):
    """A shared-neighbour model whose formula has a place for link weights."""

    expects_counts: ClassVar[bool] = False
    """Whether the formula needs f ≥ 1. With a half-life it then gets 1 + f, and 1 + q."""

    weighted: bool = True
    """Use the links' weights; otherwise each weighs 1."""

    def term_index(self, graph: Graph) -> TermIndex:
        lift = int(self.expects_counts and bool(self.half_life))
        return TermIndex(self.weighed(graph), self.query, self.document, self.reads_weights(), lift)

    def grids(self, graph: Graph) -> list[Grid]:
        return self.with_time_grid(graph, super().grids(graph))
