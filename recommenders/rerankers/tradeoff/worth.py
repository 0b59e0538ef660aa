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
from recommenders.kernels.compiled import Array, helper, in_parallel, kernel, share_of
from recommenders.links import Links
from recommenders.lists import NOBODY, Lists, discounts
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.tradeoff.features import (
    LEVEL,
    PAIR_FEATURES,
    RANK,
    USER_FEATURES,
    Background,
    describe,
    traits_of,
)
from recommenders.rerankers.tradeoff.goal import Goal, Plan
from recommenders.rerankers.tradeoff.offers import Offers
from recommenders.rerankers.tradeoff.past import InnerSplit, dated_events, inner_splits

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
    is_by_time: bool
    """Whether it was learned on later links, and not on a random share."""
    labels: pd.Index
    traits: Array
    """Of the users who were there then. The links that a run makes say nothing of their wishes."""

    @classmethod
    def learn(cls, context: Context, goal: Goal, plan: Plan, size: int) -> "Worth":
        """For pools of this size."""
        lots: list[_Examples] = []
        for split in inner_splits(context.graph, plan.seed):
            if len(split.later) and split.earlier.link_count:
                lots.append(_examples(context, goal, plan, size, split))
            hits = sum(np.count_nonzero(lot.outcomes) for lot in lots)
            if hits >= _ENOUGH_HITS or sum(lot.outcomes.size for lot in lots) >= _MOST_PAIRS:
                break
        graph = context.graph
        return cls(_fit(lots), bool(len(dated_events(graph))), graph.labels, traits_of(graph))

    def traits_in(self, graph: Graph) -> Array:
        """A user who came later has no past."""
        if graph.labels.equals(self.labels):
            return self.traits
        return np.pad(self.traits, ((0, 1), (0, 0)))[self.labels.get_indexer(graph.labels)]

    def of(self, offers: Offers, background: Background, k: int) -> Array:
        """For each of their candidates. None counts as better than any in the plain list.

        Among a hundred, the model would always find some that it overrates, and spend the gain.
        """
        worths = np.zeros(offers.candidates.shape)
        in_parallel(_predict, offers, background, self.coefficients, k, worths)
        return worths


class _Examples(NamedTuple):
    offers: Offers
    background: Background
    outcomes: Array
    """For each of their candidates: 1 / the user's ideal DCG if it made the link, or else 0."""


def _examples(context: Context, goal: Goal, plan: Plan, size: int, split: InnerSplit) -> _Examples:
    """What some users would have been offered before the cut, and whom they then followed."""
    graph, seed, k = split.earlier, plan.seed, plan.chances.shape[1]
    allowed = CandidateFilter.for_links(graph, recommend_followers=context.recommend_followers)
    users = np.flatnonzero(graph.linked)
    drawn = np.argsort(uniforms(stream(seed, "learners"), users))[: _MOST_PAIRS // size]
    users = np.sort(users[drawn])
    pool = Fitted.of(context.fitted.recommender, graph, seed).top_rows(size, allowed, users, seed)
    plain = Lists.empty(graph.user_count, k)
    plain.candidates[users], plain.scores[users] = pool.candidates[:, :k], pool.scores[:, :k]
    earlier = Plan(graph, plan.communities, plain, plan.chances.max(axis=0), seed)
    offers = Offers.of(goal, earlier, users, pool, allowed)

    relevant = Graph.from_links(graph.labels, split.later[allowed.allows(split.later)])
    counts = relevant.degrees("out")[users]
    rows, slots = np.nonzero((offers.candidates != NOBODY) & (counts > 0)[:, None])
    hits = relevant.has(Links(users[rows], offers.candidates[rows, slots]))
    outcomes = np.zeros(offers.candidates.shape)
    outcomes[rows, slots] = hits / discounts(k).cumsum()[np.minimum(counts[rows], k) - 1]
    return _Examples(offers, Background.of(pool, traits_of(graph), plan.communities), outcomes)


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
def _predict(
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
