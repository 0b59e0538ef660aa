"""Random numbers as pure functions of (seed, purpose, step, user, item).

Nothing here has state, so a draw does not depend on row order, threads, or any other draw.
"""

import hashlib
from typing import Any

import numpy as np

from recommenders.compiled import Array, helper, kernel

Whole = int | np.integer[Any]


def stream(seed: int, purpose: str, step: int = 0) -> int:
    """The key of one stream of draws. It also serves as a seed for any library."""
    digest = hashlib.sha256(f"{seed}/{purpose}/{step}".encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


@helper
def _scramble(bits: Any) -> Any:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def random_bits(key: Whole, user: Whole, item: Whole) -> Any:
    """64 random bits for one (user, item) of a stream."""
    golden = np.uint64(0x9E3779B97F4A7C15)
    of_user = _scramble(np.uint64(key) + np.uint64(user) * golden)
    return _scramble(of_user + np.uint64(item + 1) * golden)


@helper
def uniform(key: Whole, user: Whole, item: Whole) -> float:
    """A draw from [0, 1) for one (user, item) of a stream."""
    return np.int64(random_bits(key, user, item) >> np.uint64(11)) * 2.0**-53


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
