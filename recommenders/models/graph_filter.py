"""GF-CF: a user's followees, smoothed over the network by two filters. Nothing is trained."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field
from scipy.sparse.csgraph import connected_components

from recommenders.base import Grid, link_grid
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import Times, cache_misses
from recommenders.components.memory import require_memory
from recommenders.graph import Graph, Orientation, with_values
from recommenders.kernels.compiled import Array, Rows
from recommenders.kernels.top_k import Selection
from recommenders.kernels.vectors import sparse_product
from recommenders.models.knn import through_similar_users
from recommenders.models.pools import PooledScores, Sampler
from recommenders.models.shared_neighbours import sample_rows
from recommenders.models.singular_vectors import improve
from recommenders.models.walk_sums import WalkSums
from recommenders.models.weighing import ReadsWeights
from recommenders.randomness import stream
from recommenders.scores import BlockUse, DenseScores, LazyScores, ProductScores, Scores
from recommenders.vectors import VectorScores

_SMALLEST_PART = 0.01


@dataclass(frozen=True, eq=False)
class _Filters(Scores):
    """The sum of the two filters."""

    linear: Scores
    low_pass: VectorScores

    def of_pairs(self, wanted: Rows) -> Array:
        return self.low_pass.of_pairs(wanted) + np.nan_to_num(self.linear.of_pairs(wanted))

    def carried_over(self, earlier: Array) -> Scores:
        return self.low_pass.carried_over(earlier)


@dataclass(frozen=True, eq=False)
class _Exact(_Filters, DenseScores):
    linear: WalkSums

    def each_block(self, users: Array, user_count: int, use: BlockUse) -> None:
        walk = self.linear.blocks()

        def add_walks(some: Array, block: Array) -> None:
            done = 0

            def add(few: Array, walks: Array) -> None:
                nonlocal done
                block[done : done + len(few)] += np.fmax(walks, 0, out=walks)
                done += len(few)

            walk(some, add, 0, 1)
            use(some, block)

        self.low_pass.each_block(users, user_count, add_walks)


@dataclass(frozen=True, eq=False)
class _Pooled(_Filters, PooledScores):
    """The sum, for the linear filter's best candidates."""


@dataclass(frozen=True, eq=False)
class _Shortlisted(_Filters):
    linear: LazyScores
    size: int

    def select(self, selection: Selection) -> None:
        def for_users(users: Array) -> Scores:
            linear = self.linear.for_users(users)
            return _Pooled(Sampler([linear], self.size), linear, self.low_pass)

        LazyScores(for_users).select(selection)


class GraphFilter(ReadsWeights):
    """Graph filtering for collaborative filtering, GF-CF (Shen et al. 2021).

    Row u of A (ÃᵀÃ + `low_pass` · D^−½ V Vᵀ D^½). Ã is A with each entry divided by the root of
    its row's and its column's sum, V holds its first right singular vectors, and D the followers.
    """

    name = "gf_cf"
    grid: ClassVar[Grid] = {"factors": (16, 64, 256), "low_pass": (0.1, 0.3, 1)}
    factors: int = Field(256, ge=1, le=2000)
    """How many singular vectors count."""
    low_pass: float = Field(0.3, ge=0, le=1000)
    """The weight of the singular vectors' filter, beside that of the walks of three steps."""
    iterations: int = Field(6, ge=1, le=1000)
    """Rounds of the search for singular vectors."""
    warm_iterations: int = Field(3, ge=0, le=1000)
    """Rounds at each later step of a simulation, from the last step's vectors. 0 starts afresh."""
    orientation: Orientation = "out"
    """Which links A holds."""
    shortlist: int = Field(0, ge=0, le=2000)
    """For large networks: keep this many users at each step of the walks. 0 is all."""

    def grids(self, graph: Graph) -> list[Grid]:
        return self.with_time_grid(graph, [link_grid(graph, "orientation"), self.grid])

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        users, links = graph.user_count, int(graph.degrees(self.orientation).sum())
        rounds, width = (is_refit and self.warm_iterations) or self.iterations, self._width
        a_round = links * width * 2e-9 * cache_misses(users) + users * width**2 * 2e-10
        times = {"Give gf_cf fewer factors or iterations": (rounds + 1) * a_round}
        if self.shortlist:
            pair = (8e-9 * links / max(users, 1) + 3e-10 * self.factors) * cache_misses(users)
            return times | {"Give gf_cf a shorter shortlist": share * users * self.shortlist * pair}
        walks = 3 * (links + 4 * users) * 6e-11 * cache_misses(users, 0.37)
        seconds = share * users * (walks + users * (1.5e-9 + 2.8e-11 * self.factors))
        return times | {"Give gf_cf a shortlist, such as shortlist=200": seconds}

    @property
    def _width(self) -> int:
        return self.factors + max(16, self.factors // 8)

    def fit(self, graph: Graph, seed: int) -> Scores:
        return self._filters(graph, seed, None)

    def refit(self, graph: Graph, seed: int, previous: Scores) -> Scores:
        last = previous.low_pass if isinstance(previous, _Filters) else previous
        is_warm = self.warm_iterations and isinstance(last, VectorScores)
        return self._filters(graph, seed, last.candidates if is_warm else None)  # type: ignore[attr-defined]

    def _filters(self, graph: Graph, seed: int, earlier: Array | None) -> Scores:
        # Three sets of float32 vectors to search with, and the last step's two.
        require_memory({"Lower recommender.factors": graph.user_count * self._width * 20})
        links = self.neighbours_in(graph, self.orientation)
        roots = np.sqrt(links.sum(axis=0))
        by_column = with_values(links, links.data / roots[links.indices])
        row_roots = np.repeat(np.sqrt(links.sum(axis=1)), np.diff(links.indptr))
        scaled = with_values(links, by_column.data / row_roots)

        candidates = self._singular_vectors(scaled, roots, seed, earlier)
        users = sparse_product(by_column, candidates, np.empty_like(candidates))
        users *= self.low_pass
        candidates *= roots[:, None]
        low_pass = VectorScores(users, candidates, np.diff(links.indptr) > 0, roots > 0)

        back = scaled.T.tocsr()
        if not self.shortlist:
            return _Exact(WalkSums.alone([links, back, scaled], [0, 0, 0, 1]), low_pass)
        # The middle of each walk is a user with the same followees. Only the nearest count.
        alike = ProductScores(links, sample_rows(back, self.shortlist, stream(seed, "postings")))
        others, key = CandidateFilter.for_similar_users(graph), stream(seed, "neighbours")
        nearest = partial(alike.top_matrix, self.shortlist, others, precedence_key=key)
        linear = LazyScores(partial(through_similar_users, nearest, scaled))
        return _Shortlisted(linear, low_pass, self.shortlist)

    def _singular_vectors(
        self, scaled: sp.csr_array, roots: Array, seed: int, earlier: Array | None
    ) -> Array:
        found = np.zeros((len(roots), self.factors), np.float32)
        columns = _columns_that_count(scaled, self.factors)
        if not len(columns) or not self.low_pass:
            return found
        generator = np.random.default_rng(stream(seed, "singular vectors"))
        start = generator.standard_normal(
            (len(columns), min(self._width, len(columns))), np.float32
        )
        kept, rounds = min(self.factors, len(columns)), self.iterations
        if earlier is not None and earlier[:, kept - 1].any():
            # A little noise keeps the columns independent, whoever has left.
            start *= 0.01 / np.sqrt(len(columns))
            start[:, :kept] += earlier[columns, :kept] / roots[columns, None]
            rounds = self.warm_iterations
        matrix = scaled[:, columns]
        found[columns, :kept] = improve(matrix[np.diff(matrix.indptr) > 0], start, rounds)[:, :kept]
        return found


def _columns_that_count(links: sp.csr_array, factors: int) -> Array:
    """Those with a link. Where separate parts would take most vectors, only those of large parts.

    Columns are in one part if common rows join them. Each part has a singular value of 1, the
    highest there is, and a real network may have hundreds of tiny ones.
    """
    if not links.nnz:
        return np.empty(0, int)
    sizes = np.diff(links.indptr)
    firsts = links.indices[np.repeat(links.indptr[:-1], sizes)]
    joined = sp.coo_array((np.ones(links.nnz, bool), (firsts, links.indices)), shape=links.shape)
    parts = connected_components(joined, directed=False)[1]
    held = np.bincount(parts[links.indices], minlength=len(parts))
    are_many = np.count_nonzero(held) > factors / 2
    least = min(_SMALLEST_PART * links.nnz, held.max()) if are_many else 1
    return np.flatnonzero(held[parts] >= least)
