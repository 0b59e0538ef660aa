"""What describes a user and a candidate of its pool, in terms that suit any recommender."""

from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, as_input, hot_helper
from recommenders.lists import NOBODY, Lists
from recommenders.rerankers.tradeoff.past import dated_events
from recommenders.structure.communities import Communities

TRAITS = 4
USER_FEATURES = TRAITS + 3
LEVEL, RANK, SHARE_OF_BEST, RARITY, INSIDE = range(5)
PAIR_FEATURES = TRAITS + 5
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


class Pools(NamedTuple):
    """Everyone's pool, with all that kernels need to describe its candidates."""

    candidates: Array
    scores: Array
    traits: Array
    community: Array
    log_ranks: Array
    thresholds: Array
    """Entry j is the score that one in 2^j of all the pools' candidates reaches."""

    @classmethod
    def of(cls, pool: Lists, traits: Array, communities: Communities) -> "Pools":
        users = np.flatnonzero(pool.candidates[:, 0] != NOBODY)
        users = users[:: 1 + len(users) // _POOLS_FOR_RARITIES]
        scores = pool.scores[users][pool.candidates[users] != NOBODY]
        shares = 1 - 0.5 ** np.arange(_RARITIES)
        return cls(
            as_input(pool.candidates),
            as_input(pool.scores),
            as_input(traits, np.float32),
            as_input(communities.of_user),
            np.log(np.arange(1, pool.candidates.shape[1] + 1) / 10),
            np.quantile(scores if len(scores) else [0.0], shares),
        )


@hot_helper
def describe(pools: Pools, user: int, of_user: Array, of_pairs: Array) -> int:
    """Fill the user's features, and a row for each of its candidates. Returns their number."""
    size, thresholds = pools.candidates.shape[1], pools.thresholds
    while size and pools.candidates[user, size - 1] == NOBODY:
        size -= 1
    if not size:
        return 0
    best = pools.scores[user, 0]
    # Where scores can be negative, 0 is no natural floor.
    floor = min(pools.scores[user, size - 1], 0.0)
    level = len(thresholds) - 2
    for slot in range(size):
        candidate, score = pools.candidates[user, slot], pools.scores[user, slot]
        while level and score <= thresholds[level]:
            level -= 1
        step = thresholds[level + 1] - thresholds[level]
        rarity = level + (min(max((score - thresholds[level]) / step, 0.0), 1.0) if step else 0.0)
        of_pairs[slot, LEVEL] = 1
        of_pairs[slot, RANK] = pools.log_ranks[slot]
        of_pairs[slot, SHARE_OF_BEST] = (score - floor) / (best - floor) if best > floor else 1
        of_pairs[slot, RARITY] = rarity / 4
        of_pairs[slot, INSIDE] = pools.community[user] == pools.community[candidate]
        for trait in range(TRAITS):
            of_pairs[slot, INSIDE + 1 + trait] = pools.traits[candidate, trait]
    of_user[0], of_user[1] = 1, of_pairs[0, RARITY] - 1
    of_user[2] = (pools.log_ranks[size - 1] - pools.log_ranks[-1]) / 2
    for trait in range(TRAITS):
        of_user[3 + trait] = pools.traits[user, trait] - 0.7
    return size
