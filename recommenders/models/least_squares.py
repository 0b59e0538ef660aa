"""Alternating least squares for implicit feedback.

Each half-step first turns both sets of factors, which changes no score, so that the Gram matrix
of the fixed set is diagonal. A conjugate-gradient step then costs a row's links × factors, where
it would cost factors² more.
"""

import numba
import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from recommenders.kernels.compiled import (
    OPTIONS,
    Array,
    Rows,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.prefetch import prefetch

_GRADIENT_STEPS = 3
# BLAS rounds by the shape of its input, so the shapes must not depend on the number of threads.
_CHUNK_ROWS = 1024
_CHUNKS_AT_ONCE = 64
# Sixteen factors fill a cache line. The processor finds a long row's later lines by itself.
_LINE, _LINKS_AHEAD = 16, 12


def alternate(
    liked: sp.csr_array, users: Array, candidates: Array, regularisation: float, iterations: int
) -> None:
    """Improve the float32 factors in place. `liked` holds each link's confidence, less 1."""
    liked = liked.astype(np.float32)
    sides = ((liked, users, candidates), (liked.T.tocsr(), candidates, users))
    with threadpool_limits(1, "blas"):
        for links, free, fixed in sides * iterations:
            spectrum, basis = np.linalg.eigh(_gram(fixed))
            in_parallel(_turn, [*_chunks(fixed), *_chunks(free)], basis.astype(np.float32))
            diagonal = (spectrum.clip(0) + regularisation).astype(np.float32)
            in_parallel(_solve, rows_of(links), links.data, fixed, diagonal, free)


def _chunks(factors: Array) -> list[Array]:
    return np.split(factors, range(_CHUNK_ROWS, len(factors), _CHUNK_ROWS))


def _gram(factors: Array) -> Array:
    def multiply(some: list[Array], products: Array, part: int, parts: int) -> None:
        for index in range(part, len(some), parts):
            np.matmul(some[index].T, some[index], out=products[index])

    chunks, gram = _chunks(factors), np.zeros((factors.shape[1],) * 2)
    for first in range(0, len(chunks), _CHUNKS_AT_ONCE):
        some = chunks[first : first + _CHUNKS_AT_ONCE]
        products = np.empty((len(some), *gram.shape), np.float32)
        in_parallel(multiply, some, products)
        gram += products.sum(axis=0)
    return gram


def _turn(chunks: list[Array], basis: Array, part: int, parts: int) -> None:
    for chunk in chunks[part::parts]:
        chunk[:] = chunk @ basis


@numba.njit(fastmath={"reassoc", "contract"}, **OPTIONS)
def dot(left: Array, right: Array) -> float:
    """In vector instructions, which add in an order of their own, though always the same one."""
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total  # type: ignore[return-value]


@numba.njit(fastmath={"contract"}, **OPTIONS)
def _add(total: Array, scale: float, vector: Array) -> None:
    for index in range(len(total)):
        total[index] += scale * vector[index]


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
            coming = links.items[min(entry + _LINKS_AHEAD, len(links.items) - 1)]
            for i in range(0, min(size, 4 * _LINE), _LINE):
                prefetch(fixed[coming], i)
            y = fixed[links.items[entry]]
            _add(residual, one + extra[entry] * (one - dot(y, x)), y)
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
                _add(image, extra[entry] * dot(y, direction), y)
            length = error / dot(direction, image)
            _add(x, length, direction)
            _add(residual, -length, image)
