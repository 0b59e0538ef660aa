"""All that some users could be shown, with the goal's price for each link."""

from typing import Any, NamedTuple

import numpy as np

from recommenders.candidates import CandidateFilter
from recommenders.components.errors import InputError
from recommenders.kernels.compiled import Array, as_input
from recommenders.lists import NOBODY, Lists
from recommenders.rerankers.tradeoff.goal import Goal, Plan
from recommenders.rerankers.tradeoff.outsiders import as_rows, with_outsiders


class Offers(NamedTuple):
    """A row for each of `users`."""

    users: Array
    candidates: Array
    """The pool, and after it the outsiders."""
    scores: Array
    """Of the pool."""
    prices: Array

    @classmethod
    def of(
        cls, goal: Goal, plan: Plan, users: Array, pool: Lists, allowed: CandidateFilter
    ) -> "Offers":
        """`pool` has a row for each of these users."""
        users = as_input(users, np.int32)
        groups = as_rows(plan.reuse(goal.outsiders), plan.graph.user_count)
        candidates = as_input(with_outsiders(users, pool.candidates, groups, allowed, plan.seed))
        prices = _checked(goal, goal.prices(plan, users[:, None], candidates), candidates)
        return cls(users, candidates, as_input(pool.scores), as_input(prices, np.float64))

    def chosen(self, slots: Array) -> Lists:
        """A row for each user. The recommender has not scored an outsider."""
        size = self.scores.shape[1]
        scores = np.take_along_axis(self.scores, np.minimum(slots, size - 1), axis=1)
        candidates = np.take_along_axis(self.candidates, slots, axis=1)
        return Lists(candidates, np.where(slots < size, scores, np.nan))


def _checked(goal: Goal, answer: Any, candidates: Array) -> Array:
    prices = np.asarray(answer)
    if prices.shape != candidates.shape or prices.dtype.kind not in "biuf":
        raise InputError(
            f"the goal '{goal.name}' must return a number for each candidate, shape "
            f"{candidates.shape}, not {prices.dtype} of shape {prices.shape}."
        )
    if not (np.isfinite(prices) | (candidates == NOBODY)).all():
        raise InputError(f"the goal '{goal.name}' gave a price that is not finite.")
    return prices
