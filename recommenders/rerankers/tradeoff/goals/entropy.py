"""The goal of a varied mix of hashtags for each reader."""

import numpy as np

from recommenders.graph import with_values
from recommenders.kernels.compiled import Array, in_parallel, inlined, kernel, share_of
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
from recommenders.rerankers.tradeoff.goals.senders import (
    ALL,
    OTHER_LOGS,
    OTHERS,
    Senders,
    sent_hashtags,
    x_log_x,
)
from recommenders.rerankers.tradeoff.outsiders import in_tiers


class ReaderEntropy(Goal):
    """Links to users who make the reader's hashtags more varied.

    The price is what the link adds to the entropy of the hashtags that the reader receives.
    """

    name = "reader_entropy"
    needs = ("posts",)

    def outsiders(self, plan: Plan) -> list[Array]:
        sent = plan.reuse(sent_hashtags)
        totals = np.maximum(sent.sum(axis=1), NOTHING)
        logs = with_values(sent, sent.data * np.log(sent.data)).sum(axis=1)
        return in_tiers(plan, np.log(totals) - logs / totals)

    def prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        prices = np.zeros(candidates.shape)
        in_parallel(_price_entropy, Readers.of(plan, users, candidates), prices)
        return prices


@inlined
def _entropy(total: float, logs: float) -> float:
    return (np.log(total) - logs / total) / np.log(2) if total > NOTHING else 0.0


@kernel
def _price_entropy(readers: Readers, prices: Array, part: int, parts: int) -> None:
    senders, (starts, hashtags) = readers.senders, readers.senders.main
    # For each hashtag: how often it is read, and x ln x of that.
    read = np.zeros((readers.hashtag_count, 2))
    touched = np.empty(readers.hashtag_count + 1, np.uint32)
    for row in share_of(len(prices), part, parts):
        fetch_candidates(senders, readers.candidates, row)
        total, logs, count = 0.0, 0.0, 0
        for index in range(source_count(readers, row)):
            source, weight = source_of(readers, row, index)
            if weight:
                total += weight * senders.totals[source, ALL]
                logs += _other_logs(senders, source, weight)
                for entry in range(starts[source], starts[source + 1]):
                    touched[count] = hashtags[entry]
                    count += read[hashtags[entry], 0] == 0
                    read[hashtags[entry], 0] += weight * senders.counts[entry]
        for hashtag in touched[:count]:
            read[hashtag, 1] = x_log_x(read[hashtag, 0])
            logs += read[hashtag, 1]
        entropy = _entropy(total, logs)

        for slot, candidate in enumerate(readers.candidates[row]):
            if candidate == NOBODY or not senders.totals[candidate, ALL]:
                continue
            chance, sent = chance_of(readers, row, slot), senders.totals[candidate, ALL]
            without = logs - _other_logs(senders, candidate, chance)
            more = senders.totals[candidate, OTHER_LOGS]
            for entry in range(starts[candidate], starts[candidate + 1]):
                before, its_log = read[hashtags[entry], 0], read[hashtags[entry], 1]
                if chance:
                    before -= chance * senders.counts[entry]
                    without -= its_log
                    its_log = x_log_x(before)
                    without += its_log
                if before:
                    more += x_log_x(before + senders.counts[entry]) - its_log
                else:
                    more += senders.logs[entry]
            others = total - chance * sent
            prices[row, slot] = _entropy(others + sent, without + more)
            prices[row, slot] -= _entropy(others, without) if chance else entropy
        for hashtag in touched[:count]:
            read[hashtag, 0] = read[hashtag, 1] = 0


@inlined
def _other_logs(senders: Senders, sender: int, weight: float) -> float:
    """Σ x ln x over the sender's other hashtags, each times the weight."""
    return (
        weight * senders.totals[sender, OTHER_LOGS]
        + x_log_x(weight) * senders.totals[sender, OTHERS]
    )
