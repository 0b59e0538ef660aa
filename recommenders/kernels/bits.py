"""A set of users as a bit for each, for kernels. A million of them stay in the cache."""

import numpy as np

from recommenders.kernels.compiled import Array, hot_helper, kernel


@kernel
def no_users(user_count: int) -> Array:
    return np.zeros(user_count // 32 + 1, np.uint32)


@hot_helper
def put(bits: Array, user: int, present: int) -> None:
    others = bits[user >> 5] & ~(1 << (user & 31))
    bits[user >> 5] = others | (present << (user & 31))


@hot_helper
def has(bits: Array, user: int) -> int:
    """1 or 0."""
    return (bits[user >> 5] >> (user & 31)) & 1
