"""The goal of hashtags that are new to their reader."""

import numpy as np
import scipy.sparse as sp

from recommenders.kernels.compiled import (
    Array,
    Rows,
    in_parallel,
    inlined,
    kernel,
    rows_of,
    share_of,
)
from recommenders.lists import NOBODY
from recommenders.rerankers.tradeoff.goal import Goal, Plan
from recommenders.rerankers.tradeoff.goals.readers import (
    NOTHING,
    Readers,
    chance_of,
    fetch_candidates,
    source_count,
    source_of,
)
from recommenders.rerankers.tradeoff.goals.senders import ALL, Senders, posts_of, sent_hashtags
from recommenders.rerankers.tradeoff.outsiders import in_tiers

# What a reader who receives nothing yet is taken to start from.
_UNKNOWN_NOVELTY = 0.5


class ReaderNovelty(Goal):
    """Links to users who send much that the reader does not know.

    The price is what the link adds to the share of the reader's receptions that are new to it.
    A user who knows no hashtag is no part of the measure, and keeps its list.
    """

    name = "reader_novelty"
    needs = ("posts",)

    def outsiders(self, plan: Plan) -> list[Array]:
        known = plan.reuse(_known_hashtags)
        knowing = np.bincount(known.indices, minlength=known.shape[1])
        new = 1 - knowing / max(int(np.count_nonzero(np.diff(known.indptr))), 1)
        return in_tiers(plan, plan.reuse(sent_hashtags) @ new)

    def prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        prices, known = np.zeros(candidates.shape), rows_of(plan.reuse(_known_hashtags))
        in_parallel(_price_novelty, Readers.of(plan, users, candidates), known, prices)
        return prices


def _known_hashtags(plan: Plan) -> sp.csr_array:
    return posts_of(plan).by_author @ posts_of(plan).tags


@inlined
def _new_and_all(senders: Senders, sender: int, is_known: Array) -> tuple[float, float]:
    known = 0.0
    for entry in range(senders.main.starts[sender], senders.main.starts[sender + 1]):
        known += senders.counts[entry] * is_known[senders.main.items[entry]]
    return senders.totals[sender, ALL] - known, senders.totals[sender, ALL]


@kernel
def _price_novelty(readers: Readers, known: Rows, prices: Array, part: int, parts: int) -> None:
    is_known = np.zeros(readers.hashtag_count, np.bool_)
    for row in share_of(len(prices), part, parts):
        user = readers.users[row]
        own = known.items[known.starts[user] : known.starts[user + 1]]
        if not len(own):
            continue
        fetch_candidates(readers.senders, readers.candidates, row)
        for hashtag in own:
            is_known[hashtag] = True
        new = received = 0.0
        for index in range(source_count(readers, row)):
            source, weight = source_of(readers, row, index)
            more_new, more = _new_and_all(readers.senders, source, is_known)
            new, received = new + weight * more_new, received + weight * more
        for slot, candidate in enumerate(readers.candidates[row]):
            if candidate != NOBODY:
                more_new, more = _new_and_all(readers.senders, candidate, is_known)
                chance = chance_of(readers, row, slot)
                other_new, others = new - chance * more_new, received - chance * more
                before = other_new / others if others > NOTHING else _UNKNOWN_NOVELTY
                if more:
                    prices[row, slot] = (other_new + more_new) / (others + more) - before
        for hashtag in own:
            is_known[hashtag] = False
