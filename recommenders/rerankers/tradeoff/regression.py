"""A Poisson regression with ln(worth) = user's features · B · pair's features."""

from typing import NamedTuple

import numpy as np

from recommenders.kernels.compiled import Array, helper, in_parallel, kernel, share_of
from recommenders.lists import NOBODY
from recommenders.rerankers.tradeoff.features import (
    LEVEL,
    PAIR_FEATURES,
    RANK,
    USER_FEATURES,
    Background,
    describe,
)
from recommenders.rerankers.tradeoff.offers import Offers

# With nothing to learn from, worth falls as 1 / √rank. The penalties hold B near that.
_PRIOR_RANK = -0.5
_PENALTY, _INTERACTION_PENALTY = 1.0, 10.0
_MOST_STEPS = 30
# Sums are made in this many lots whatever the threads, so that their rounding is always the same.
_LOTS = 16


class Examples(NamedTuple):
    offers: Offers
    background: Background
    outcomes: Array
    """For each of their candidates: 1 / the user's ideal DCG if it made the link, or else 0."""


def fit(lots: list[Examples]) -> Array:
    """Newton's method, which halves a step that does not raise the penalised likelihood."""
    shape = USER_FEATURES, PAIR_FEATURES
    prior, penalties = np.zeros(shape), np.full(shape, _INTERACTION_PENALTY)
    penalties[0], penalties[:, LEVEL] = _PENALTY, _PENALTY
    prior[0, RANK] = _PRIOR_RANK
    total = sum(lot.outcomes.sum() for lot in lots)
    if not total:
        return prior
    prior[0, LEVEL] = np.log(total / sum(lot.outcomes.size for lot in lots))
    penalties[0, LEVEL] = 0
    current, step, best = prior, np.zeros(shape), -np.inf
    for _ in range(_MOST_STEPS):
        trial = current + step
        likelihood, slopes, curvature = _derivatives(lots, trial)
        likelihood -= (penalties * (trial - prior) ** 2).sum() / 2
        if not likelihood > best:
            step = step / 2
            continue
        current, best = trial, likelihood
        slopes = (slopes - penalties * (trial - prior)).ravel()
        step = np.linalg.solve(curvature + np.diag(penalties.ravel()), slopes).reshape(shape)
        if slopes @ step.ravel() < 1:
            return current + step
    return current


def _derivatives(lots: list[Examples], coefficients: Array) -> tuple[float, Array, Array]:
    likelihoods, slopes = np.zeros(_LOTS), np.zeros((_LOTS, *coefficients.shape))
    curvatures = np.zeros((_LOTS, USER_FEATURES, USER_FEATURES, PAIR_FEATURES, PAIR_FEATURES))
    for lot in lots:
        in_parallel(_add_up, lot, coefficients, likelihoods, slopes, curvatures)
    curvature = curvatures.sum(axis=0).transpose(0, 2, 1, 3).reshape(coefficients.size, -1)
    return likelihoods.sum(), slopes.sum(axis=0), curvature


@helper
def _log_worths(coefficients: Array, of_user: Array, of_pairs: Array, logs: Array) -> None:
    own = np.zeros(PAIR_FEATURES)
    for first in range(USER_FEATURES):
        for second in range(PAIR_FEATURES):
            own[second] += of_user[first] * coefficients[first, second]
    for slot in range(len(logs)):
        total = 0.0
        for feature in range(PAIR_FEATURES):
            total += own[feature] * of_pairs[slot, feature]
        logs[slot] = total


@kernel
def _add_up(
    examples: Examples,
    coefficients: Array,
    likelihoods: Array,
    slopes: Array,
    curvatures: Array,
    part: int,
    parts: int,
) -> None:
    offers, background, outcomes = examples
    width = outcomes.shape[1]
    of_user, of_pairs = np.empty(USER_FEATURES), np.zeros((width, PAIR_FEATURES))
    logs, slope = np.empty(width), np.empty(PAIR_FEATURES)
    curvature = np.empty((PAIR_FEATURES, PAIR_FEATURES))
    for lot in range(part, _LOTS, parts):
        for row in range(lot, len(outcomes), _LOTS):
            if not describe(offers, background, row, of_user, of_pairs):
                continue
            _log_worths(coefficients, of_user, of_pairs, logs)
            slope[:], curvature[:], likelihood = 0, 0, 0.0
            for slot in range(width):
                if offers.candidates[row, slot] == NOBODY:
                    continue
                outcome, worth = outcomes[row, slot], np.exp(logs[slot])
                likelihood += outcome * logs[slot] - worth
                for first in range(PAIR_FEATURES):
                    slope[first] += (outcome - worth) * of_pairs[slot, first]
                    weight = worth * of_pairs[slot, first]
                    for second in range(PAIR_FEATURES):
                        curvature[first, second] += weight * of_pairs[slot, second]
            likelihoods[lot] += likelihood
            for one in range(USER_FEATURES):
                for first in range(PAIR_FEATURES):
                    slopes[lot, one, first] += of_user[one] * slope[first]
                for other in range(USER_FEATURES):
                    weight, sums = of_user[one] * of_user[other], curvatures[lot, one, other]
                    for first in range(PAIR_FEATURES):
                        for second in range(PAIR_FEATURES):
                            sums[first, second] += weight * curvature[first, second]


@kernel
def predict(
    offers: Offers,
    background: Background,
    coefficients: Array,
    k: int,
    worths: Array,
    part: int,
    parts: int,
) -> None:
    width = worths.shape[1]
    of_user, of_pairs = np.empty(USER_FEATURES), np.zeros((width, PAIR_FEATURES))
    for row in share_of(len(worths), part, parts):
        own, length = worths[row], min(k, describe(offers, background, row, of_user, of_pairs))
        _log_worths(coefficients, of_user, of_pairs, own)
        for slot in range(width):
            is_offered = offers.candidates[row, slot] != NOBODY
            own[slot] = np.exp(min(own[slot], 0.0)) if is_offered else 0.0
        np.minimum(own[length:], own[:length].min(), own[length:])
