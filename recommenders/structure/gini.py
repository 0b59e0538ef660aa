"""The Gini index: 0 when all values are equal, 1 when one holds everything."""

import math

import numpy as np

from recommenders.kernels.compiled import Array


def pair_differences(values: Array) -> float:
    """Σ |x − y| over all pairs of values that are not negative; Σ (2i − N − 1) x_i when sorted."""
    # Zeros add nothing, and can be nearly all of the values.
    positive = np.sort(values[values > 0]).astype(np.float64)
    ranks = np.arange(len(values) - len(positive), len(values)) + 1
    return float(((2 * ranks - len(values) - 1) * positive).sum())


def gini(values: Array) -> float:
    """NaN with fewer than two values, or nothing but zeros.

    >>> gini(np.array([5, 5, 5])), gini(np.array([0, 0, 9]))
    (0.0, 1.0)
    """
    total = float(values.sum())
    if len(values) < 2 or not total:
        return math.nan
    return pair_differences(values) / ((len(values) - 1) * total)
