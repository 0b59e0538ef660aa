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


def evenness_gains(values: Array) -> Array:
    """For each value, how much 1 − Gini rises if that value alone grows by 1.

    >>> evenness_gains(np.array([0, 1, 3])).round(2).tolist()
    [0.35, 0.15, -0.05]
    """
    ordered, count, total = np.sort(values), len(values), values.sum()
    if count < 2 or total <= 0:
        return np.zeros(count)
    sums = np.append(0, ordered.cumsum())

    def distances(points: Array) -> Array:
        below = np.searchsorted(ordered, points)
        return points * (2 * below - count) + sums[-1] - 2 * sums[below]

    differences = pair_differences(values)
    # Less the 1 between the value and its former self.
    grown = differences + distances(values + 1) - distances(values) - 1
    return (differences / total - grown / (total + 1)) / (count - 1)
