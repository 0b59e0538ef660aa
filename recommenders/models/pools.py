"""Candidates that cheap recommenders propose, for a costlier one to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.sparse as sp

from recommenders.candidates import CandidateFilter
from recommenders.compiled import Array, rows_of
from recommenders.graph import with_values
from recommenders.lists import NOBODY
from recommenders.scores import ProductScores, Scores, batches, matrix_of_lists
from recommenders.top_k import Selection

_PAIRS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Sampler:
    """A user's pool is the union of its top `size` under each of the `sources`."""

    sources: Sequence[Scores]
    size: int

    def pools(self, allowed: CandidateFilter, users: Array, tie_key: int) -> sp.csr_array:
        """Row u, for each of the linked, sorted `users`, is its pool, sorted."""
        user_count = len(allowed.linked)

        def lists_of(source: Scores, some: Array) -> tuple[Array, Array]:
            # Kernels want a row for every user, but pages that are never written take no memory.
            candidates = np.empty((user_count, self.size), np.int32)
            scores = np.empty(candidates.shape)
            candidates[some] = NOBODY
            source.select(Selection(some, allowed, tie_key, candidates, scores))
            return candidates[some], scores[some]

        union = sp.csr_array((user_count, user_count), dtype=bool)
        for source in self.sources:
            top = matrix_of_lists(user_count, users, self.size, partial(lists_of, source))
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
            pools = self.sampler.pools(selection.allowed, users, selection.tie_key)
            if pools.nnz:
                scored = with_values(pools, self.of_pairs(rows_of(pools)))
                ProductScores.of_matrix(scored).select(selection._replace(users=users))
