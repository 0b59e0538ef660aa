"""The goal of hashtags that reach the population evenly."""

import numpy as np
import scipy.sparse as sp

from recommenders.graph import with_values
from recommenders.kernels.compiled import Array, in_parallel, kernel, share_of
from recommenders.links import Links
from recommenders.lists import NOBODY
from recommenders.rerankers.tradeoff.goal import Goal, Plan
from recommenders.rerankers.tradeoff.goals.readers import (
    Readers,
    fetch_candidates,
    source_count,
    source_of,
)
from recommenders.rerankers.tradeoff.goals.senders import sent_hashtags
from recommenders.rerankers.tradeoff.outsiders import in_tiers
from recommenders.structure.gini import evenness_gains


class Diversity(Goal):
    """Links that bring hashtags with few readers to a reader who does not get them yet.

    The price is what those new readers add to 1 − Gini of the users whom each hashtag reaches.
    """

    name = "diversity"
    needs = ("posts",)

    def outsiders(self, plan: Plan) -> list[Array]:
        return in_tiers(plan, plan.reuse(_sends) @ evenness_gains(_reach(plan)))

    def prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        gains = evenness_gains(_reach(plan))
        prices = (plan.reuse(_sends) @ gains)[candidates]
        in_parallel(_less_the_received, Readers.of(plan, users, candidates), gains, prices)
        return prices


def _sends(plan: Plan) -> sp.csr_array:
    sent = plan.reuse(sent_hashtags)
    return with_values(sent, np.ones(sent.nnz))


def _reach(plan: Plan) -> Array:
    """How many users each hashtag reaches, were its senders' followers drawn independently."""
    followers = plan.graph.degrees("in") + plan.total(_new_followers)
    users = plan.graph.linked.sum()
    return users * -np.expm1(-(followers @ plan.reuse(_sends)) / users)


def _new_followers(plan: Plan, links: Links) -> Array:
    links = links if plan.graph.directed else links + links.reversed()
    return np.bincount(links.targets, links.weights, plan.graph.user_count)


@kernel
def _less_the_received(
    readers: Readers, gains: Array, prices: Array, part: int, parts: int
) -> None:
    """A hashtag that a followee sends already gains no reader."""
    starts, hashtags = readers.senders.main
    received_by = np.full(readers.hashtag_count, -1, np.int32)
    for row in share_of(len(prices), part, parts):
        fetch_candidates(readers.senders, readers.candidates, row)
        for index in range(readers.chances.shape[1], source_count(readers, row)):
            followee = source_of(readers, row, index)[0]
            for entry in range(starts[followee], starts[followee + 1]):
                received_by[hashtags[entry]] = row
        for slot, candidate in enumerate(readers.candidates[row]):
            if candidate != NOBODY:
                for entry in range(starts[candidate], starts[candidate + 1]):
                    if received_by[hashtags[entry]] == row:
                        prices[row, slot] -= gains[hashtags[entry]]
