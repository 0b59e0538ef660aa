"""Random draws inside kernels: a hash of (key, user, item)."""

from typing import Any

import numpy as np

from recommenders.kernels.compiled import helper

Whole = int | np.integer[Any]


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
