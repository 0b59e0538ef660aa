"""The pass over the users, a batch at a time: learn once, then price and allocate."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from recommenders.base import Context, ContextReranker, Recommender
from recommenders.components.duration import Times
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array
from recommenders.lists import LONGEST_LIST, Lists
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.tradeoff.allocation import allocate
from recommenders.rerankers.tradeoff.features import Background
from recommenders.rerankers.tradeoff.goal import GOALS, Goal, Plan
from recommenders.rerankers.tradeoff.goals.communities import CommunityGini
from recommenders.rerankers.tradeoff.offers import Offers
from recommenders.rerankers.tradeoff.options import accuracies
from recommenders.rerankers.tradeoff.past import share_made_by_run
from recommenders.rerankers.tradeoff.worth import Worth, learning_seconds
from recommenders.structure.communities import Communities

# Prices follow the lists from batch to batch, or everyone would fill the same gap.
_FEWEST_BATCHES, _BATCHES, _USUAL_BATCH = 8, 32, 200
_MOST_PAIRS_A_BATCH = 2**21
_USERS_FOR_A_RATE = 2000
# A more accurate order pays for swaps, but its gain is overrated, the more so without times.
_TRUST_IN_REORDERING = 0.5


class Tradeoff(ContextReranker):
    """Gives up a stated share of nDCG, and spends it where it buys most of a goal.

    It learns from the present what each candidate is worth, and may go beyond the pool.
    """

    name = "tradeoff"
    dial = "loss"
    dial_values = (0.01, 0.02, 0.05, 0.1, 0.25, 0.5)

    goal: Annotated[Goal, *GOALS.field] = CommunityGini()
    """What it buys: `modularity`, `community_gini`, `clustering`, `reader_novelty`,
    `reader_entropy` or `diversity`."""
    loss: float = Field(0.05, ge=0, le=1)
    """The share of the plain lists' expected nDCG that it may give up. At 0 they stay."""
    cap: float | None = Field(None, gt=0, le=1)
    """The largest share that any one user may be expected to lose. Unset, it is √loss."""
    pool: int = Field(100, ge=1, le=LONGEST_LIST)
    """How many of the recommender's candidates to choose from, beside the goal's own."""

    @property
    def needs(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.goal.needs

    def pool_size(self, k: int) -> int:
        return max(self.pool, k) if self.loss else k

    def check(self, communities: Communities) -> None:
        self.goal.check(communities)

    def learning_seconds(self, recommender: Recommender, graph: Graph) -> Times:
        return learning_seconds(recommender, graph, self.pool)

    def rerank_in(
        self, context: Context, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        self.check(communities)
        plain, size = pool.top(k), pool.candidates.shape[1]
        users = np.flatnonzero(plain.filled[:, 0]).astype(np.int32)
        if not self.loss or not len(users):
            return plain
        plan = Plan(context.graph, communities, plain, context.chances(plain), seed)
        learned = Worth, str(self.goal), size, k
        if learned not in context.memory:
            context.memory[learned] = Worth.learn(context, self.goal, plan, size)
        worth: Worth = context.memory[learned]
        background = Background.of(pool, worth.traits_in(context.graph), communities)

        # As a run's own links fill the network, swaps cost more than was learned, up to double.
        drift = share_made_by_run(context.graph)
        allowance = self.loss / (1 + drift)
        trust = worth.is_by_time * _TRUST_IN_REORDERING * (1 - drift) / (1 + drift)

        lists, unspent = Lists(plain.candidates.copy(), plain.scores.copy()), 0.0
        batches = _batches(users, size, seed)
        for some in batches:
            theirs = Lists(pool.candidates[some], pool.scores[some])
            offers = Offers.of(self.goal, plan, some, theirs, context.allowed)
            worths = worth.of(offers, background, k)
            unspent += allowance * accuracies(worths, k).sum()
            terms = offers.candidates, worths, offers.prices, plan.chances[some]
            # The last batch makes up for what the samples have missed.
            sample = None if some is batches[-1] else _USERS_FOR_A_RATE
            choice = allocate(*terms, unspent, self.cap or math.sqrt(self.loss), sample)
            unspent += trust * choice.reordering.sum() - choice.losses.sum()
            chosen = offers.chosen(choice.slots)
            lists.candidates[some], lists.scores[some] = chosen.candidates, chosen.scores
            plan.settle(some, chosen.candidates)
        return lists


def _batches(users: Array, pool_size: int, seed: int) -> list[Array]:
    """Each is a random sample of the users, so all find about the same exchange rate."""
    count = min(max(len(users) // _USUAL_BATCH, _FEWEST_BATCHES), _BATCHES, len(users))
    count = max(count, math.ceil(len(users) * pool_size / _MOST_PAIRS_A_BATCH))
    users = users[np.argsort(uniforms(stream(seed, "rerank order"), users))]
    return [np.sort(some) for some in np.array_split(users, count)]
