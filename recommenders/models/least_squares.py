"""Alternating least squares for implicit feedback.

Each half-step first turns both sets of factors, which changes no score, so that the Gram matrix
of the fixed set is diagonal. A conjugate-gradient step then costs a row's links × factors, where
it would cost factors² more.
"""

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from recommenders.kernels.compiled import (
    Array,
    Rows,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.vectors import add_scaled, dot, fetch_ahead, gram, turn

_GRADIENT_STEPS = 3


def alternate(
    liked: sp.csr_array, users: Array, candidates: Array, regularisation: float, iterations: int
) -> None:
    """Improve the float32 factors in place. `liked` holds each link's confidence, less 1."""
    liked = liked.astype(np.float32)
    sides = ((liked, users, candidates), (liked.T.tocsr(), candidates, users))
    with threadpool_limits(1, "blas"):
        for links, free, fixed in sides * iterations:
            spectrum, basis = np.linalg.eigh(gram(fixed))
            turn([fixed, free], basis)
            diagonal = (spectrum.clip(0) + regularisation).astype(np.float32)
            in_parallel(_solve, rows_of(links), links.data, fixed, diagonal, free)


@kernel
def _solve(
    links: Rows, extra: Array, fixed: Array, diagonal: Array, free: Array, part: int, parts: int
) -> None:
    """Move each row x of `free` towards (diagonal + Σ extra · y yᵀ) x = Σ (1 + extra) y."""
    size = len(diagonal)
    one, inverse = np.float32(1), np.float32(1) / diagonal
    residual, direction = np.empty(size, np.float32), np.zeros(size, np.float32)
    image = np.empty(size, np.float32)
    for row in share_of(len(free), part, parts):
        x, entries = free[row], range(links.starts[row], links.starts[row + 1])
        if not len(entries):
            x[:] = 0
            continue
        for i in range(size):
            residual[i], direction[i] = -diagonal[i] * x[i], 0
        for entry in entries:
            fetch_ahead(fixed, links, entry)
            y = fixed[links.items[entry]]
            add_scaled(residual, one + extra[entry] * (one - dot(y, x)), y)
        error = one
        for _ in range(min(_GRADIENT_STEPS, len(entries) + 1)):
            for i in range(size):
                image[i] = residual[i] * inverse[i]
            previous, error = error, dot(residual, image)
            if error < 1e-30:
                break
            for i in range(size):
                direction[i] = image[i] + error / previous * direction[i]
                image[i] = diagonal[i] * direction[i]
            for entry in entries:
                y = fixed[links.items[entry]]
                add_scaled(image, extra[entry] * dot(y, direction), y)
            length = error / dot(direction, image)
            add_scaled(x, length, direction)
            add_scaled(residual, -length, image)
