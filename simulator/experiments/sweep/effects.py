"""Paired differences between arms, with confidence intervals over the replicates."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recommenders.evaluation.significance import student_margin
from recommenders.kernels.compiled import Array

ONE_REPLICATE, NO_VARIATION = "one replicate", "the same in every replicate"
COLUMNS = ["measure", "value", "control_value", "difference", "low", "high", "replicates", "note"]
COLUMNS += ["share", "share_low", "share_high"]

Curves = list[Array | None]
"""For each replicate its recorded rows × measures, or None where the run is missing."""


class Estimate(NamedTuple):
    mean: Array
    margin: Array
    """Half the interval's width. NaN with one replicate, or where all are the same."""
    replicates: Array


def estimate(samples: Array, confidence: float) -> Estimate:
    """Student's interval for the mean over the first axis. Missing values are left out."""
    known = np.isfinite(samples)
    count = known.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.where(known, samples, 0).sum(axis=0) / count
        spread = np.sqrt((np.where(known, samples - mean, 0) ** 2).sum(axis=0) / (count - 1))
        margin = student_margin(spread, count, confidence)
    # Rounding is not random variation.
    return Estimate(mean, np.where(spread > 1e-12 * np.abs(mean), margin, np.nan), count)


def at_added(curve: Array, added: int, level: float) -> Array:
    """The row when column `added` first reached `level`, on a line between the two around it."""
    after = int(np.searchsorted(curve[:, added], level))
    if curve[after, added] == level:
        return curve[after]
    lower, upper = curve[after - 1], curve[after]
    return lower + (upper - lower) * (level - lower[added]) / (upper[added] - lower[added])


def at_last_step(arm: Curves, control: Curves) -> list[tuple[Array, Array]]:
    return [(ours[-1], theirs[-1]) for ours, theirs in _pairs(arm, control)]


def at_equal_links(arm: Curves, control: Curves, added: int) -> list[tuple[Array, Array]]:
    """In each replicate, at the most links that both have added."""
    return [
        (at_added(ours, added, level), at_added(theirs, added, level))
        for ours, theirs in _pairs(arm, control)
        if (level := min(ours[-1, added], theirs[-1, added]))
    ]


def _pairs(arm: Curves, control: Curves) -> Iterator[tuple[Array, Array]]:
    for ours, theirs in zip(arm, control, strict=True):
        if ours is not None and theirs is not None:
            yield ours, theirs


def paired(
    pairs: list[tuple[Array, Array]], measures: Iterable[str], confidence: float
) -> pd.DataFrame:
    """A row for each measure that both sides have, from their rows in each replicate."""
    ours, theirs = np.array(pairs).transpose(1, 0, 2)
    differences = ours - theirs
    found = estimate(differences, confidence)
    both: Any = np.where(np.isfinite(differences), 0, np.nan)
    control = estimate(theirs + both, confidence).mean
    with np.errstate(invalid="ignore", divide="ignore"):
        size = np.where(control != 0, np.abs(control), np.nan)
        # The control varies too. A ratio of means varies as these residuals do (the delta method).
        residuals = differences - found.mean / control * (theirs - control)
        share, margin = found.mean / size, estimate(residuals, confidence).margin / size
    columns = [
        list(measures),
        estimate(ours + both, confidence).mean,
        control,
        found.mean,
        found.mean - found.margin,
        found.mean + found.margin,
        found.replicates,
        np.select(
            [found.replicates == 1, np.isnan(found.margin)], [ONE_REPLICATE, NO_VARIATION], ""
        ),
        share,
        share - margin,
        share + margin,
    ]
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))[found.replicates > 0]
