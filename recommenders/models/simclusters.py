"""Sparse vectors whose dimensions are communities of users with the same followers."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from recommenders.base import Grid, Recommender, link_grid
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import Times, cache_misses
from recommenders.graph import OPPOSITE, Graph, Orientation, with_values
from recommenders.kernels.compiled import Array, Rows, as_input, kernel, rows_of
from recommenders.models.friends import Cosine
from recommenders.randomness import stream, uniforms
from recommenders.scores import ProductScores, Scores

_MOST_PASSES = 20
# A user who follows more than this many relates only a sample of them to each other.
_BUDGET = 300


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterScores(ProductScores):
    """`query` is users × communities, and `terms` communities × candidates."""

    known_for: Array
    """Each user's community, or −1."""


class SimClusters(Recommender):
    """Whom the followers of your communities follow, after SimClusters (Satuluri et al. 2020).

    Each followed user is known for one community of users with similar followers. A user's
    interest U[u, c] counts its followees in c, and its row is scaled to length 1. The score is
    Σ_c U[u, c] · cos(column c of U, column v of A) · followers(v)^`popularity`.
    """

    name = "simclusters"
    grid: ClassVar[Grid] = {"resolution": (0.1, 0.3, 1), "popularity": (0, 0.25, 0.5)}
    neighbours: int = Field(10, ge=1, le=2000)
    """How many of a followed user's most similar users count in finding communities."""
    resolution: float = Field(0.3, gt=0, le=100)
    """Higher gives smaller communities: each member costs a joiner this many mean similarities."""
    interests: int = Field(20, ge=1, le=2000)
    """How many communities a user keeps."""
    candidates: int = Field(100, ge=1, le=2000)
    """How many candidates a community keeps."""
    popularity: float = Field(0.25, ge=-1, le=1)
    """The power of a candidate's followers in its score."""
    orientation: Orientation = "out"
    """Which links A holds."""

    def grids(self, graph: Graph) -> list[Grid]:
        ways = link_grid(graph, "orientation")
        return [{key: ways[key] for key in ways if key == "orientation"}, self.grid]

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        degrees, slowing = graph.degrees(self.orientation), cache_misses(graph.user_count)
        kept = np.minimum(degrees, self.interests, dtype=float)
        similar = sum(self._similarity().core_seconds(graph).values())
        return {
            "Give simclusters fewer neighbours": similar
            + graph.user_count * self.neighbours * 2e-7 * slowing,
            "Give simclusters fewer interests or candidates": (
                (kept * (degrees + share * self.candidates)).sum() * 5e-9 * slowing
            ),
        }

    def fit(self, graph: Graph, seed: int) -> Scores:
        links = graph.neighbours(self.orientation, weighted=False)
        counts = graph.degrees(OPPOSITE[self.orientation])
        known = np.flatnonzero(counts)
        known_for = self._communities(graph, known, seed)
        shape = graph.user_count, known_for.max(initial=-1) + 1
        members = sp.csr_array((np.ones(len(known)), (known, known_for[known])), shape)
        interests = _unit_rows(_largest(links, members, self.interests, stream(seed, "interests")))
        followed = with_values(links, counts[links.indices] ** (self.popularity - 0.5))
        audiences = _unit_rows(interests.T.tocsr())
        candidates = _largest(audiences, followed, self.candidates, stream(seed, "candidates"))
        return ClusterScores(interests, candidates, known_for=known_for)

    def _similarity(self) -> Cosine:
        way = OPPOSITE[self.orientation]
        return Cosine(query=way, document=way, weighted=False, budget=_BUDGET)

    def _communities(self, graph: Graph, followed: Array, seed: int) -> Array:
        others = CandidateFilter.for_similar_users(graph)
        similar = self._similarity().fit(graph, seed)
        nearest = similar.top_matrix(self.neighbours, others, followed, stream(seed, "neighbours"))
        nearest = nearest.maximum(nearest.T.tocsr())
        order = followed[np.argsort(uniforms(stream(seed, "known for"), followed))]
        found = np.arange(graph.user_count)
        cost = self.resolution * nearest.data.sum() / max(nearest.nnz, 1)
        _settle(rows_of(nearest), as_input(nearest.data), order, cost, found)
        known_for = np.full(graph.user_count, -1)
        known_for[followed] = np.unique(found[followed], return_inverse=True)[1]
        return known_for


def _unit_rows(matrix: sp.csr_array) -> sp.csr_array:
    lengths = np.sqrt(with_values(matrix, matrix.data**2).sum(axis=1))
    return with_values(matrix, matrix.data / np.repeat(lengths, np.diff(matrix.indptr)))


def _largest(left: sp.csr_array, right: sp.csr_array, count: int, key: int) -> sp.csr_array:
    """left · right, with only the `count` largest entries of each row."""
    rows, columns = left.shape[0], right.shape[1]
    # The top-k kernel lists nobody for itself, so the columns are numbered after the rows.
    size = rows + columns
    query = sp.csr_array(
        (left.data, left.indices, np.pad(left.indptr, (0, columns), "edge")), (size, left.shape[1])
    )
    terms = sp.csr_array((right.data, right.indices + rows, right.indptr), (left.shape[1], size))
    anyone = CandidateFilter(
        Rows.of(np.zeros(size + 1), np.empty(0)), as_input(np.ones(size, bool))
    )
    asked = np.flatnonzero(np.diff(left.indptr))
    top = ProductScores(query, terms).top_matrix(count, anyone, asked, key)
    return sp.csr_array((top.data, top.indices - rows, top.indptr[: rows + 1]), (rows, columns))


@kernel
def _settle(similar: Rows, weights: Array, order: Array, cost: float, community: Array) -> None:
    """Each user in turn joins the community whose members give the most Σ (similarity − cost)."""
    sizes, pull = np.bincount(community), np.zeros(len(community))
    for _ in range(_MOST_PASSES):
        moved = False
        for user in order:
            entries, own = range(similar.starts[user], similar.starts[user + 1]), community[user]
            sizes[own] -= 1
            for entry in entries:
                pull[community[similar.items[entry]]] += weights[entry]
            best, most = own, pull[own] - cost * sizes[own]
            for entry in entries:
                other = community[similar.items[entry]]
                gain = pull[other] - cost * sizes[other]
                if gain > most:
                    best, most = other, gain
                pull[other] = 0
            sizes[best] += 1
            community[user] = best
            moved |= best != own
        if not moved:
            return
