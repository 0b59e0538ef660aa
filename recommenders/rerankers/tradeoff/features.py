"""What describes a user and a candidate of its pool, in terms that suit any recommender."""

from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, as_input, hot_helper
from recommenders.kernels.prefetch import prefetch
from recommenders.lists import NOBODY, Lists
from recommenders.rerankers.tradeoff.offers import Offers
from recommenders.rerankers.tradeoff.past import dated_events
from recommenders.structure.communities import Communities

TRAITS = 4
USER_FEATURES = TRAITS + 3
LEVEL, RANK, SHARE_OF_BEST, RARITY, OUTSIDER, INSIDE, PRICE, _FIRST_TRAIT = range(8)
PAIR_FEATURES = _FIRST_TRAIT + TRAITS
_RARITIES = 12
_POOLS_FOR_RARITIES = 2000


def traits_of(graph: Graph) -> Array:
    """For each user: its followees and followers, and its recent events either way.

    Each is ln(1 + the count / its mean), which does not change as a network grows evenly.
    """
    counts = [graph.degrees("out"), graph.degrees("in"), *np.zeros((2, graph.user_count))]
    events = dated_events(graph)
    if events.times is not None:
        ages = events.times.max() - events.times
        # Whole numbers, so that their sums do not depend on the order of the rows.
        weights = sum(ages <= age for age in np.quantile(ages, [0.025, 0.05, 0.1, 0.2]))
        made, got = (
            np.bincount(end, weights, graph.user_count) for end in (events.sources, events.targets)
        )
        counts[2:] = (made, got) if graph.directed else (made + got,) * 2
    linked = max(graph.linked.sum(), 1)
    return np.log1p([each * linked / max(each.sum(), 1) for each in counts]).T.copy()


class Background(NamedTuple):
    """What kernels need besides the offers to describe them."""

    traits: Array
    """With each user's community in a last column, so that one fetch brings all."""
    log_ranks: Array
    thresholds: Array
    """Entry j is the score that one in 2^j of all the pools' candidates reaches."""

    @classmethod
    def of(cls, pool: Lists, traits: Array, communities: Communities) -> "Background":
        users = np.flatnonzero(pool.candidates[:, 0] != NOBODY)
        users = users[:: 1 + len(users) // _POOLS_FOR_RARITIES]
        scores = pool.scores[users][pool.candidates[users] != NOBODY]
        return cls(
            as_input(np.column_stack([traits, communities.of_user]), np.float32),
            np.log(np.arange(1, pool.candidates.shape[1] + 2) / 10),
            np.quantile(scores if len(scores) else [0.0], 1 - 0.5 ** np.arange(_RARITIES)),
        )


@hot_helper
def describe(
    offers: Offers, background: Background, row: int, of_user: Array, of_pairs: Array
) -> int:
    """Fill the user's features, and a row for each of its candidates. Returns its pool's size."""
    traits, log_ranks, thresholds = background
    user, size = offers.users[row], offers.scores.shape[1]
    while size and offers.candidates[row, size - 1] == NOBODY:
        size -= 1
    if not size:
        return 0
    for slot in range(len(of_pairs)):
        prefetch(traits, max(offers.candidates[row, slot], 0) * (TRAITS + 1))
    mean = spread = 0.0
    for slot in range(size):
        mean += (offers.prices[row, slot] - offers.prices[row, 0]) / size
    mean += offers.prices[row, 0]
    for slot in range(size):
        spread += abs(offers.prices[row, slot] - mean) / size
    # Where scores can be negative, 0 is no natural floor.
    best, floor = offers.scores[row, 0], min(offers.scores[row, size - 1], 0.0)
    level = len(thresholds) - 2
    for slot in range(len(of_pairs)):
        candidate = offers.candidates[row, slot]
        if candidate == NOBODY:
            continue
        share = rarity = 0.0
        if slot < size:
            score = offers.scores[row, slot]
            share = (score - floor) / (best - floor) if best > floor else 1.0
            while level and score <= thresholds[level]:
                level -= 1
            step = thresholds[level + 1] - thresholds[level]
            rarity = level + (min(max(score - thresholds[level], 0.0) / step, 1.0) if step else 0.0)
        excess = offers.prices[row, slot] - mean
        of_pairs[slot, LEVEL] = 1
        of_pairs[slot, RANK] = log_ranks[min(slot, len(log_ranks) - 1)]
        of_pairs[slot, SHARE_OF_BEST] = share
        of_pairs[slot, RARITY] = rarity / 4
        of_pairs[slot, OUTSIDER] = slot >= size
        of_pairs[slot, INSIDE] = traits[user, TRAITS] == traits[candidate, TRAITS]
        of_pairs[slot, PRICE] = excess / (abs(excess) + 2 * spread) if excess else 0.0
        for trait in range(TRAITS):
            of_pairs[slot, _FIRST_TRAIT + trait] = traits[candidate, trait]
    of_user[0], of_user[1] = 1, of_pairs[0, RARITY] - 1
    of_user[2] = (log_ranks[size] - log_ranks[-1]) / 2
    for trait in range(TRAITS):
        of_user[3 + trait] = traits[user, trait] - 0.7
    return size
