"""How sure a mean over users is, and whether two recommenders really differ."""

from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from recommenders.kernels.compiled import Array

CONFIDENCE = 0.95


def student_margin(deviation: Any, count: Any, confidence: float = CONFIDENCE) -> Any:
    """Half the width of Student's interval for the mean of `count` values.

    >>> round(float(student_margin(1.0, 10)), 4)
    0.7154
    """
    return stdtrit(count - 1, (1 + confidence) / 2) * deviation / np.sqrt(count)


def confidence_interval(values: Array) -> tuple[float, float]:
    """Student's interval for the mean of values from 0 to 1. NaN with fewer than two."""
    if len(values) < 2:
        return np.nan, np.nan
    margin = student_margin(values.std(ddof=1), len(values))
    return max(values.mean() - margin, 0.0), min(values.mean() + margin, 1.0)


def against_best(by_user: Array) -> Array:
    """For each row, the p-value of a two-sided paired t-test against the row with the best mean.

    The best was picked by looking at every pair of rows, so Holm's correction counts them all.
    NaN for the best itself, and with fewer than two users.
    """
    rows, users = by_user.shape
    p_values = np.full((rows, rows), np.nan)
    if users > 1:
        first, second = np.triu_indices(rows, 1)
        raw = [_paired(by_user[a] - by_user[b]) for a, b in zip(first, second, strict=True)]
        p_values[first, second] = p_values[second, first] = holm(np.array(raw))
    return p_values[by_user.mean(axis=1).argmax()]


def _paired(differences: Array) -> float:
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    if not error:
        return float(not differences.any())
    return 2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error)


def holm(p_values: Array) -> Array:
    """Holm's step-down correction.

    >>> holm(np.array([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)
