"""Sparse users × users matrices, as users come and go."""

import numpy as np
import scipy.sparse as sp

from recommenders.kernels.compiled import Array


def resized(matrix: sp.csr_array, user_count: int) -> sp.csr_array:
    """With more users, who have no entries."""
    starts = np.pad(matrix.indptr, (0, user_count - matrix.shape[0]), "edge")
    return sp.csr_array((matrix.data, matrix.indices, starts), (user_count, user_count))


def among(matrix: sp.csr_array, users: Array) -> sp.csr_array:
    """Only the rows and columns of the users in this mask."""
    count = int(users.sum())
    if count == len(users):
        return matrix
    starts = matrix.indptr[: count + 1]
    if users[:count].all() and starts[-1] == matrix.nnz and matrix.indices.max(initial=-1) < count:
        # The usual case: those who have not yet appeared come last, and have no entries.
        return sp.csr_array((matrix.data, matrix.indices, starts), (count, count))
    return matrix[users][:, users]
