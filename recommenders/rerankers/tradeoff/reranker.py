"""The pass over the users, a batch at a time: learn once, then price and allocate."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from recommenders.base import Context, ContextReranker
from recommenders.components.errors import InputError
from recommenders.kernels.compiled import Array
from recommenders.lists import LONGEST_LIST, NOBODY, Lists
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.tradeoff.allocation import allocate, options_of
from recommenders.rerankers.tradeoff.features import Pools
from recommenders.rerankers.tradeoff.goal import GOALS, Goal, Plan
from recommenders.rerankers.tradeoff.goals.communities import CommunityGini
from recommenders.rerankers.tradeoff.outsiders import as_rows, with_outsiders
from recommenders.rerankers.tradeoff.worth import Worth
from recommenders.structure.communities import Communities

# Prices follow the lists from batch to batch, or everyone would fill the same gap.
_BATCHES, _SMALLEST_BATCH = 32, 200
_MOST_PAIRS_A_BATCH = 2**21
_USERS_FOR_A_RATE = 2000


class Tradeoff(ContextReranker):
    """Gives up a stated share of nDCG, and spends it where it buys most of a goal.

    It learns from the present what each candidate is worth, and may go beyond the pool.
    """

    name = "tradeoff"
    dial = "loss"
    dial_values = (0.01, 0.02, 0.05, 0.1, 0.25, 0.5)

    goal: Annotated[Goal, *GOALS.field] = CommunityGini()
    """What it buys: modularity or
    community_gini."""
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

    def rerank_in(
        self, context: Context, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        self.check(communities)
        plain, size = pool.top(k), pool.candidates.shape[1]
        users = np.flatnonzero(plain.filled[:, 0]).astype(np.int32)
        if not self.loss or not len(users):
            return plain
        if (Worth, size, k) not in context.memory:
            context.memory[Worth, size, k] = Worth.learn(context, size, k, communities, seed)
        worth: Worth = context.memory[Worth, size, k]
        pools = Pools.of(pool, worth.traits_in(context.graph), communities)
        plan = Plan(context.graph, communities, plain, context.chances(plain), seed)
        outsiders = as_rows(self.goal.outsiders(plan), context.graph.user_count)

        lists, unspent = Lists(plain.candidates.copy(), plain.scores.copy()), 0.0
        batches = _batches(users, size, seed)
        for some in batches:
            candidates = with_outsiders(
                some, pool.candidates[some], outsiders, context.allowed, seed
            )
            worths = worth.of(pools, some, k, candidates.shape[1])
            prices = self._prices(plan, some, candidates)
            options = options_of(candidates, worths, prices, plan.chances[some])
            unspent += self.loss * options.accuracies.sum()
            # The last batch makes up for what the samples have missed.
            sample = None if some is batches[-1] else _USERS_FOR_A_RATE
            choice = allocate(options, unspent, self.cap or math.sqrt(self.loss), sample)
            unspent -= choice.losses.sum()

            lists.candidates[some] = np.take_along_axis(candidates, choice.slots, axis=1)
            scores = pool.scores[some[:, None], np.minimum(choice.slots, size - 1)]
            lists.scores[some] = np.where(choice.slots < size, scores, np.nan)
            plan.settle(some, lists.candidates[some])
        return lists

    def _prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        candidates.setflags(write=False)
        prices: Any = np.asarray(self.goal.prices(plan, users[:, None].copy(), candidates))
        if prices.shape != candidates.shape or prices.dtype.kind not in "biuf":
            raise InputError(
                f"the goal '{self.goal.name}' must return a number for each candidate, shape "
                f"{candidates.shape}, not {prices.dtype} of shape {prices.shape}."
            )
        if not (np.isfinite(prices) | (candidates == NOBODY)).all():
            raise InputError(f"the goal '{self.goal.name}' gave a price that is not finite.")
        return prices


def _batches(users: Array, pool_size: int, seed: int) -> list[Array]:
    """Each is a random sample of the users, so all find about the same exchange rate."""
    count = min(_BATCHES, len(users) // _SMALLEST_BATCH)
    count = max(count, math.ceil(len(users) * pool_size / _MOST_PAIRS_A_BATCH))
    users = users[np.argsort(uniforms(stream(seed, "rerank order"), users))]
    return [np.sort(some) for some in np.array_split(users, count)]
