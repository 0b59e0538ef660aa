"""Arithmetic on tall float32 arrays that hold a short vector for each user.

Callers limit BLAS to one thread, since the work is spread over ours.
"""

import numba
import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

from recommenders.kernels.compiled import (
    OPTIONS,
    Array,
    Rows,
    as_input,
    in_parallel,
    inlined,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.prefetch import prefetch

# BLAS rounds by the shape of its input, so the shapes must not depend on the number of threads.
_CHUNK_ROWS = 1024
_CHUNKS_AT_ONCE = 64
# Sixteen numbers fill a cache line. The processor finds a long row's later lines by itself.
_LINE, _LINKS_AHEAD = 16, 12


def _chunks(vectors: Array) -> list[Array]:
    return np.split(vectors, range(_CHUNK_ROWS, len(vectors), _CHUNK_ROWS))


def gram(vectors: Array, precision: npt.DTypeLike = np.float32) -> Array:
    """vectorsᵀ · vectors."""

    def multiply(some: list[Array], products: Array, part: int, parts: int) -> None:
        for index in range(part, len(some), parts):
            chunk = some[index].astype(precision, copy=False)
            np.matmul(chunk.T, chunk, out=products[index])

    chunks, total = _chunks(vectors), np.zeros((vectors.shape[1],) * 2)
    for first in range(0, len(chunks), _CHUNKS_AT_ONCE):
        some = chunks[first : first + _CHUNKS_AT_ONCE]
        products = np.empty((len(some), *total.shape), precision)
        in_parallel(multiply, some, products)
        total += products.sum(axis=0)
    return total


def turn(arrays: list[Array], basis: Array) -> None:
    """Multiply each array, in place, by the square `basis`."""
    chunks = [chunk for vectors in arrays for chunk in _chunks(vectors)]
    basis = basis.astype(np.float32)

    def work(part: int, parts: int) -> None:
        for chunk in chunks[part::parts]:
            chunk[:] = chunk @ basis

    in_parallel(work)


@numba.njit(fastmath={"reassoc", "contract"}, **OPTIONS)
def dot(left: Array, right: Array) -> float:
    """In vector instructions, which add in an order of their own, though always the same one."""
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total  # type: ignore[return-value]


@numba.njit(fastmath={"contract"}, **OPTIONS)
def add_scaled(total: Array, scale: float, vector: Array) -> None:
    for index in range(len(total)):
        total[index] += scale * vector[index]


@inlined
def fetch_ahead(vectors: Array, links: Rows, entry: int) -> None:
    """Start to load the vector that a later entry will need."""
    coming = links.items[min(entry + _LINKS_AHEAD, len(links.items) - 1)]
    for place in range(0, min(vectors.shape[1], 4 * _LINE), _LINE):
        prefetch(vectors[coming], place)


@inlined
def add_row(
    total: Array, scale: float, links: Rows, weights: Array, row: int, vectors: Array
) -> None:
    """total += scale · (a row of a sparse matrix) · vectors."""
    for entry in range(links.starts[row], links.starts[row + 1]):
        fetch_ahead(vectors, links, entry)
        add_scaled(total, scale * weights[entry], vectors[links.items[entry]])


def sparse_product(matrix: sp.csr_array, vectors: Array, out: Array) -> Array:
    """out = matrix · vectors."""
    in_parallel(_sparse_product, rows_of(matrix), as_input(matrix.data, np.float32), vectors, out)
    return out


@kernel
def _sparse_product(
    links: Rows, weights: Array, vectors: Array, out: Array, part: int, parts: int
) -> None:
    for row in share_of(len(out), part, parts):
        out[row] = 0
        add_row(out[row], np.float32(1), links, weights, row, vectors)  # type: ignore[arg-type]


@kernel
def dots(users: Array, candidates: Array, pairs: Rows, out: Array, part: int, parts: int) -> None:
    """The dot product of each (user, candidate) entry."""
    for user in share_of(len(users), part, parts):
        for pair in range(pairs.starts[user], pairs.starts[user + 1]):
            fetch_ahead(candidates, pairs, pair)
            out[pair] = dot(users[user], candidates[pairs.items[pair]])
