"""Ways of drawing and naming things that the network and the posts share."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import ndtri

from recommenders.kernels.compiled import Array, helper
from recommenders.kernels.hashing import uniform
from recommenders.randomness import stream, uniforms

HISTORY = (
    datetime(2020, 1, 1, tzinfo=UTC).timestamp(),
    datetime(2020, 2, 20, tzinfo=UTC).timestamp(),
)


def draws(seed: int, purpose: str, count: int) -> Array:
    return uniforms(stream(seed, f"synthetic {purpose}"), np.arange(count))


def shuffled(seed: int, purpose: str, count: int) -> Array:
    return np.argsort(draws(seed, purpose, count)).astype(np.int32)


def normals(seed: int, purpose: str, count: int) -> Array:
    """The normal distribution's quantiles, shuffled, so that no seed has a freak in its tail."""
    return ndtri((shuffled(seed, purpose, count) + 0.5) / count)


def apportion(total: int, weights: Array, most: Array | int) -> Array:
    """Whole numbers in proportion to the weights, each up to `most`, that add up to `total`.

    They add up to less only if all that have a weight are full.
    """
    counts = np.zeros(len(weights), np.int64)
    while (left := total - counts.sum()) and (open_weights := weights * (counts < most)).any():
        running = np.cumsum(open_weights)
        extra = np.diff(np.rint(running / running[-1] * left), prepend=0)
        counts = np.minimum(counts + extra.astype(np.int64), most)
    return counts


def starts_of(counts: Array) -> Array:
    """Where each row starts, and the last one ends, when rows of these lengths lie end to end."""
    return np.concatenate([[0], np.cumsum(counts)])


def numbered(prefix: str, count: int) -> pd.Index:
    """Names that are padded with zeros, so that they sort as their numbers do."""
    digits = pc.utf8_lpad(pa.array(np.arange(count)).cast(pa.string()), len(str(count - 1)), "0")
    return pd.Index(pc.binary_join_element_wise(prefix, digits, "").to_pandas())


@helper
def below(count: int, key: int, owner: int, draw: int) -> int:
    """A draw from range(count)."""
    return int(uniform(key, owner, draw) * count)
