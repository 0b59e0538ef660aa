"""Candidates that cheap recommenders propose, for a costlier one to score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from recommenders.graph import with_values
from recommenders.kernels.compiled import Array, rows_of
from recommenders.kernels.top_k import Allowed, Selection
from recommenders.scores import ProductScores, Scores, batches

_PAIRS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Sampler:
    """A user's pool is the union of its top `size` under each of the `sources`."""

    sources: Sequence[Scores]
    size: int

    def pools(self, allowed: Allowed, users: Array, precedence_key: int) -> sp.csr_array:
        """Row u, for each of the linked, sorted `users`, is its pool, sorted."""
        union = sp.csr_array((len(allowed.linked),) * 2, dtype=bool)
        for source in self.sources:
            top = source.top_matrix(self.size, allowed, users, precedence_key)
            union = union + with_values(top, np.ones(top.nnz, bool))
        union.sort_indices()
        return union


@dataclass(frozen=True, eq=False)
class PooledScores(Scores):
    """Lists that hold only candidates from the user's pool, scored by `of_pairs`."""

    sampler: Sampler

    def select(self, selection: Selection) -> None:
        batch_size = max(1, _PAIRS_AT_ONCE // (self.sampler.size * len(self.sampler.sources)))
        for users in batches(selection.users, batch_size):
            pools = self.sampler.pools(selection.allowed, users, selection.precedence_key)
            if pools.nnz:
                scored = with_values(pools, self.of_pairs(rows_of(pools)))
                ProductScores.of_matrix(scored).select(selection._replace(users=users))
