"""Who is there to be shown a list at each step."""

from abc import abstractmethod

import numpy as np
from pydantic import Field

from recommenders import InputError
from recommenders.components.family import Family
from recommenders.kernels.compiled import Array
from recommenders.randomness import uniforms
from simulator.behaviour.rule import Rule
from simulator.state.present import Present


class Activity(Rule):
    share: float = Field(1.0, ge=0, le=1)
    """The share of users with links who are shown a list at each step."""

    @abstractmethod
    def weights(self, model: Present) -> Array:
        """Each user's chance of being active is in proportion to this, up to certainty."""

    def active(self, model: Present) -> Array:
        active = model.graph.linked.copy()
        if self.share < 1:
            users = np.flatnonzero(active)
            weights = np.asarray(self.weights(model))
            are_valid = np.isfinite(weights) & (weights >= 0)
            if weights.shape != active.shape or not are_valid[users].all():
                raise InputError("it must give each user a weight, 0 or more.")
            chances = chances_with_mean(weights[users], self.share)
            active[users] = uniforms(model.stream("activity"), users) < chances
        return active


ACTIVITY: Family[Activity] = Family("activity rule", Activity, __name__, "weakties.activity")


def chances_with_mean(weights: Array, mean: float) -> Array:
    """min(1, c · weights), with c chosen for this mean. What is left goes to those of weight 0."""
    total, positive = mean * len(weights), weights > 0
    if total >= positive.sum():
        return np.where(positive, 1, (total - positive.sum()) / max((~positive).sum(), 1))
    descending = -np.sort(-weights[positive].astype(float))
    # The factor that the others need if the heaviest 0, 1, 2, ... users are certain.
    factors = (total - np.arange(len(descending))) / descending[::-1].cumsum()[::-1]
    return np.minimum(1, weights * factors[np.argmax(factors * descending <= 1)])


class Evenly(Activity):
    """Everyone is as likely to be active."""

    name = "even"

    def weights(self, model: Present) -> Array:
        return np.ones(model.graph.user_count)


class ByPosting(Activity):
    """Users are active in proportion to how much they have posted and reposted so far."""

    name = "by_posts"
    needs = ("posts",)

    def weights(self, model: Present) -> Array:
        return model.reuse(self._posts, model.corpus)

    def _posts(self, model: Present) -> Array:
        assert model.corpus is not None
        return np.diff(model.corpus.by_author.indptr) + np.diff(model.corpus.by_reposter.indptr)
