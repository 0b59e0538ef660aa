"""Random numbers as pure functions of (seed, purpose, step, user, item).

Nothing here has state, so a draw does not depend on row order, threads, or any other draw.
"""

import hashlib

import numpy as np

from recommenders.kernels.compiled import Array, kernel
from recommenders.kernels.hashing import uniform


def stream(seed: int, purpose: str, step: int = 0) -> int:
    """The key of one stream of draws. It also serves as a seed for any library."""
    digest = hashlib.sha256(f"{seed}/{purpose}/{step}".encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


@kernel
def _uniforms(key: int, users: Array, items: Array) -> Array:
    draws = np.empty(len(users))
    for index in range(len(users)):
        draws[index] = uniform(key, users[index], items[index])
    return draws


def uniforms(key: int, users: Array, items: Array | int = 0) -> Array:
    """`uniform` for arrays, which broadcast against each other."""
    shape = np.broadcast_shapes(np.shape(users), np.shape(items))
    flat = (np.broadcast_to(array, shape).astype(np.int64).ravel() for array in (users, items))
    return _uniforms(key, *flat).reshape(shape)
