"""What each candidate is worth in nDCG, learned from the present.

A link that the user goes on to make adds discount(place) / (its ideal DCG) to its nDCG. A
candidate's worth is the expectation of the second factor, by a regression on splits inside the
present.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recommenders.base import Context, Fitted, Recommender
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import Times, added
from recommenders.graph import Graph
from recommenders.hindsight import Rehearsal
from recommenders.kernels.compiled import Array, in_parallel
from recommenders.links import Links
from recommenders.lists import NOBODY, Lists, discounts
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.tradeoff.features import Background, traits_of
from recommenders.rerankers.tradeoff.goal import Goal, Plan
from recommenders.rerankers.tradeoff.offers import Offers
from recommenders.rerankers.tradeoff.past import (
    HIDDEN_SHARE,
    dated_events,
    most_rehearsals,
    rehearsals,
)
from recommenders.rerankers.tradeoff.regression import Examples, fit, predict

_MOST_PAIRS = 2_000_000
_ENOUGH_HITS = 2000
# Of the hidden links, those in a pool. For estimates of time.
_USUAL_RECALL = 0.25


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
        lots: list[Examples] = []
        for split in rehearsals(context.graph, plan.seed):
            if split.hidden.link_count and split.known.link_count:
                lots.append(_examples(context, goal, plan, size, split))
            hits = sum(np.count_nonzero(lot.outcomes) for lot in lots)
            if hits >= _ENOUGH_HITS or sum(lot.outcomes.size for lot in lots) >= _MOST_PAIRS:
                break
        graph = context.graph
        return cls(fit(lots), bool(len(dated_events(graph))), graph.labels, traits_of(graph))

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
        in_parallel(predict, offers, background, self.coefficients, k, worths)
        return worths


def learning_seconds(recommender: Recommender, graph: Graph, size: int) -> Times:
    """An estimate for the fits and pools of `Worth.learn`, which stops once it has seen enough."""
    users = max(int(graph.linked.sum()), 1)
    learners = min(users, _MOST_PAIRS // size)
    hits = max(graph.follows.nnz * HIDDEN_SHARE * _USUAL_RECALL * learners / users, 1)
    fits = min(most_rehearsals(graph), _MOST_PAIRS // size / learners, _ENOUGH_HITS / hits)
    return added([(recommender.core_seconds(graph, learners / users), math.ceil(fits))])


def _examples(context: Context, goal: Goal, plan: Plan, size: int, split: Rehearsal) -> Examples:
    """What some users would have been offered before the cut, and whom they then followed."""
    graph, seed, k = split.known, plan.seed, plan.chances.shape[1]
    allowed = CandidateFilter.for_links(graph, recommend_followers=context.recommend_followers)
    users = np.flatnonzero(graph.linked)
    drawn = np.argsort(uniforms(stream(seed, "learners"), users))[: _MOST_PAIRS // size]
    users = np.sort(users[drawn])
    pool = Fitted.of(context.fitted.recommender, graph, seed).top_rows(size, allowed, users, seed)
    plain = Lists.empty(graph.user_count, k)
    plain.candidates[users], plain.scores[users] = pool.candidates[:, :k], pool.scores[:, :k]
    earlier = Plan(graph, plan.communities, plain, plan.chances.max(axis=0), seed)
    offers = Offers.of(goal, earlier, users, pool, allowed)

    later = split.hidden.links(both_ways=True)
    relevant = Graph.from_links(graph.labels, later[allowed.allows(later)])
    counts = relevant.degrees("out")[users]
    rows, slots = np.nonzero((offers.candidates != NOBODY) & (counts > 0)[:, None])
    hits = relevant.has(Links(users[rows], offers.candidates[rows, slots]))
    outcomes = np.zeros(offers.candidates.shape)
    outcomes[rows, slots] = hits / discounts(k).cumsum()[np.minimum(counts[rows], k) - 1]
    return Examples(offers, Background.of(pool, traits_of(graph), plan.communities), outcomes)
