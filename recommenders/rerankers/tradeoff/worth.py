"""What each candidate is worth in nDCG, learned from the present.

A link that the user goes on to make adds discount(place) / (its ideal DCG) to its nDCG. A
candidate's worth is the expectation of the second factor: exp(user's features · B · pair's).
B comes from a Poisson regression on splits inside the present.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommenders.base import Context, Fitted
from recommenders.candidates import CandidateFilter
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, as_input, helper, in_parallel, kernel, share_of
from recommenders.links import Links
from recommenders.lists import NOBODY, discounts
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.tradeoff.features import (
    LEVEL,
    PAIR_FEATURES,
    RANK,
    USER_FEATURES,
    Pools,
    describe,
    traits_of,
)
from recommenders.rerankers.tradeoff.past import InnerSplit, inner_splits
from recommenders.structure.communities import Communities

_MOST_PAIRS = 2_000_000
_ENOUGH_HITS = 2000
# With nothing to learn from, worth falls as 1 / √rank. The penalties hold B near that.
_PRIOR_RANK = -0.5
_PENALTY, _INTERACTION_PENALTY = 1.0, 10.0
_MOST_STEPS = 30
# Sums are made in this many lots whatever the threads, so that their rounding is always the same.
_LOTS = 16


@dataclass(frozen=True, eq=False)
class Worth:
    coefficients: Array
    labels: pd.Index
    traits: Array
    """Of the users who were there then. The links that a run makes say nothing of their wishes."""

    @classmethod
    def learn(
        cls, context: Context, size: int, k: int, communities: Communities, seed: int
    ) -> "Worth":
        """For pools of this size, and lists of k."""
        lots: list[_Examples] = []
        for split in inner_splits(context.graph, seed):
            if len(split.later) and split.earlier.link_count:
                lots.append(_examples(context, split, size, k, communities, seed))
            hits = sum(np.count_nonzero(lot.outcomes) for lot in lots)
            if hits >= _ENOUGH_HITS or sum(lot.outcomes.size for lot in lots) >= _MOST_PAIRS:
                break
        return cls(_fit(lots), context.graph.labels, traits_of(context.graph))

    def traits_in(self, graph: Graph) -> Array:
        """A user who came later has no past."""
        if graph.labels.equals(self.labels):
            return self.traits
        return np.pad(self.traits, ((0, 1), (0, 0)))[self.labels.get_indexer(graph.labels)]

    def of(self, pools: Pools, users: Array, k: int, width: int) -> Array:
        """A row of this width for each user, with 0 past its pool.

        The recommender's order stands: worths fall along the plain list, and none after it is
        higher than its last. So no swap counts as a gain in accuracy, which would then be spent.
        """
        worths = np.zeros((len(users), width))
        in_parallel(_predict, pools, as_input(users), self.coefficients, k, worths)
        return worths


class _Examples(NamedTuple):
    pools: Pools
    users: Array
    outcomes: Array
    """For each of their candidates: 1 / the user's ideal DCG if it made the link, or else 0."""


def _examples(
    context: Context, split: InnerSplit, size: int, k: int, communities: Communities, seed: int
) -> _Examples:
    graph = split.earlier
    allowed = CandidateFilter.for_links(graph, recommend_followers=context.recommend_followers)
    relevant = Graph.from_links(graph.labels, split.later[allowed.allows(split.later)])
    users = np.flatnonzero(graph.linked)
    drawn = np.argsort(uniforms(stream(seed, "learners"), users))[: _MOST_PAIRS // size]
    users = np.sort(users[drawn])
    pool = Fitted.of(context.fitted.recommender, graph, seed).top(size, allowed, users, seed)
    candidates = pool.candidates[users]
    rows, slots = np.nonzero(candidates != NOBODY)
    ideals = discounts(k).cumsum()[relevant.degrees("out")[users].clip(1, k) - 1]
    outcomes = np.zeros(candidates.shape)
    outcomes[rows, slots] = relevant.has(Links(users[rows], candidates[rows, slots])) / ideals[rows]
    return _Examples(Pools.of(pool, traits_of(graph), communities), users, outcomes)


def _fit(lots: list[_Examples]) -> Array:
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


def _derivatives(lots: list[_Examples], coefficients: Array) -> tuple[float, Array, Array]:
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
    examples: _Examples,
    coefficients: Array,
    likelihoods: Array,
    slopes: Array,
    curvatures: Array,
    part: int,
    parts: int,
) -> None:
    width = examples.outcomes.shape[1]
    of_user, of_pairs = np.empty(USER_FEATURES), np.empty((width, PAIR_FEATURES))
    logs, slope = np.empty(width), np.empty(PAIR_FEATURES)
    curvature = np.empty((PAIR_FEATURES, PAIR_FEATURES))
    for lot in range(part, _LOTS, parts):
        for row in range(lot, len(examples.users), _LOTS):
            size = describe(examples.pools, examples.users[row], of_user, of_pairs)
            if not size:
                continue
            _log_worths(coefficients, of_user, of_pairs, logs[:size])
            slope[:], curvature[:], likelihood = 0, 0, 0.0
            for slot in range(size):
                outcome, worth = examples.outcomes[row, slot], np.exp(logs[slot])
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
def _predict(
    pools: Pools, users: Array, coefficients: Array, k: int, worths: Array, part: int, parts: int
) -> None:
    width = pools.candidates.shape[1]
    of_user, of_pairs = np.empty(USER_FEATURES), np.empty((width, PAIR_FEATURES))
    for row in share_of(len(users), part, parts):
        size = describe(pools, users[row], of_user, of_pairs)
        own, length = worths[row, :size], min(k, size)
        _log_worths(coefficients, of_user, of_pairs, own)
        for slot in range(size):
            own[slot] = np.exp(min(own[slot], 0.0))
        _make_falling(own[:length])
        for slot in range(length, size):
            own[slot] = min(own[slot], own[length - 1])


@helper
def _make_falling(values: Array) -> None:
    """Isotonic regression: each stretch that rises takes its mean."""
    starts, count = np.empty(len(values) + 1, np.int64), 0
    for index in range(len(values)):
        start, mean = index, values[index]
        while count and values[starts[count - 1]] < mean:
            count -= 1
            before = start - starts[count]
            start = starts[count]
            mean += (values[start] - mean) * before / (index + 1 - start)
        starts[count], count = start, count + 1
        values[start : index + 1] = mean
