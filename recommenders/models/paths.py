"""Counting the paths from a user to a candidate, with longer ones worth less."""

from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from recommenders.base import Grid
from recommenders.components.errors import InputError
from recommenders.graph import Graph
from recommenders.models.walk_sums import WalkSums
from recommenders.models.walks import EndlessWalker, Walker


class Katz(EndlessWalker):
    """All paths to the candidate, each link multiplying a path's worth by β (Katz 1953).

    Σ β^l A^l over l ≥ 1, with β = share / ‖A‖₂. The norm is the spectral radius of an undirected
    network and at least that of a directed one, so the sum converges however the network grows.
    """

    name = "katz"
    grid: ClassVar[Grid] = {"share": (0.01, 0.1, 0.3, 0.5, 0.7)}
    share: float = Field(0.3, ge=0.001, le=0.95)
    """β as a share of 1 / ‖A‖₂."""

    def walks(self, graph: Graph) -> WalkSums:
        links = self.neighbours_in(graph, self.orientation)
        # Paths of one link lead to no candidate, so the tolerance starts at two.
        worth = [self.share**length for length in range(1, 2 + self.rounds(self.share))]
        return WalkSums.alone([links / _spectral_norm(links)], [0, *worth])


def _spectral_norm(links: sp.csr_array) -> float:
    """The largest singular value, by power iteration. 1 with no links."""
    if not links.nnz:
        return 1
    vector, norm = np.ones(links.shape[0]), 0.0
    for _ in range(300):
        image = links @ (vector / np.sqrt(np.sum(vector**2)))
        previous, norm = norm, float(np.sqrt(np.sum(image**2)))
        if norm - previous < 1e-8 * norm:
            break
        vector = (image / norm) @ links
    return norm


class LocalPath(Walker):
    """Short paths to the candidate (Lü, Jin and Zhou 2009).

    Σ β^(l − 2) A^l over l = 2..K.
    """

    name = "local_path"
    grid: ClassVar[Grid] = {"beta": (0.001, 0.01, 0.1, 1), "longest": (3, 4)}
    longest: int = Field(3, ge=2, le=6)
    """K: the most links in a path."""
    beta: float = Field(0.01, ge=1e-6, le=1)
    """β: what each link past the second multiplies a path's worth by."""

    def walks(self, graph: Graph) -> WalkSums:
        links = self.neighbours_in(graph, self.orientation)
        totals = np.ones(graph.user_count)
        for _ in range(self.longest):
            totals = 1 + links @ totals
        if totals.max(initial=0) > np.finfo(np.float32).max:
            raise InputError(
                f"local_path: the weights of paths of {self.longest} links add up to over 10³⁸. "
                "Scale the weights down, or set weighted=false."
            )
        worth = [self.beta**extra for extra in range(self.longest - 1)]
        return WalkSums.alone([links], [0, 0, *worth])
