"""The first right singular vectors of a sparse matrix whose singular values are at most 1.

Subspace iteration with a Chebyshev filter. Unlike SciPy's Lanczos solvers it works on all the
vectors at once, on every thread, and can start from an earlier answer.
"""

import math

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from recommenders.kernels.compiled import (
    Array,
    Rows,
    as_input,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.vectors import add_row, add_scaled, gram, sparse_product, turn

_MOST_DEGREE = 6
# A filter that lifts the first vector further above the last would lose the last in float32.
_MOST_GAIN = 1e4
_LOWEST_CUT = 1e-3


def improve(matrix: sp.csr_array, vectors: Array, rounds: int) -> Array:
    """From independent float32 columns, which are overwritten, to orthonormal ones, first first.

    The last few converge slowly, so pass some more than are needed.
    """
    matrix = matrix.astype(np.float32)
    transposed = matrix.T.tocsr()
    backward = rows_of(transposed), as_input(transposed.data)
    images, spare = np.empty((matrix.shape[0], vectors.shape[1]), np.float32), vectors.copy()
    with threadpool_limits(1, "blas"):
        squares = _separate(matrix, vectors, images)
        for _ in range(rounds):
            # The polynomial stays within ±1 for squared singular values up to the cut, and grows
            # as fast as any can above it: T₁ = S, Tₖ₊₁ = 2 S Tₖ − Tₖ₋₁, with S = 2 MᵀM / cut − 1.
            cut = min(max(squares[-1], _LOWEST_CUT), 0.99)
            degree = int(math.acosh(_MOST_GAIN) / math.acosh(2 / cut - 1))
            spare[:] = 0
            for done in range(min(degree, _MOST_DEGREE)):
                factor = 2 if done else 1
                sparse_product(matrix, vectors, images)
                scales = np.float32(2 * factor / cut), np.float32(-factor)
                in_parallel(_next_term, *backward, images, vectors, *scales, spare)
                vectors, spare = spare, vectors
            squares = _separate(matrix, vectors, images)
    return vectors


def _separate(matrix: sp.csr_array, vectors: Array, images: Array) -> Array:
    """Turn the columns into the best estimates in their span. Returns their squared values."""
    overlaps, axes = np.linalg.eigh(gram(vectors, np.float64))
    whitening = axes / np.sqrt(overlaps.clip(overlaps[-1] * 1e-14))
    stretch = gram(sparse_product(matrix, vectors, images), np.float64)
    squares, rotation = np.linalg.eigh(whitening.T @ stretch @ whitening)
    turn([vectors], whitening @ rotation[:, ::-1])
    return squares[::-1]


@kernel
def _next_term(
    links: Rows,
    weights: Array,
    images: Array,
    last: Array,
    of_images: float,
    of_last: float,
    earlier: Array,
    part: int,
    parts: int,
) -> None:
    """earlier = of_images · links · images + of_last · last − earlier."""
    for row in share_of(len(earlier), part, parts):
        total = earlier[row]
        for place in range(len(total)):
            total[place] = -total[place]
        add_scaled(total, of_last, last[row])
        add_row(total, of_images, links, weights, row, images)
