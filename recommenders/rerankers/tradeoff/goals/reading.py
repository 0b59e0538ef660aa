"""Goals about what users read. They take the posts so far for a sample of those to come."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders.graph import with_values
from recommenders.kernels.compiled import (
    Array,
    Rows,
    as_input,
    hot_helper,
    in_parallel,
    inlined,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.prefetch import prefetch
from recommenders.links import Links
from recommenders.lists import NOBODY
from recommenders.rerankers.tradeoff.goal import Goal, Plan
from recommenders.rerankers.tradeoff.goals.senders import (
    ALL,
    OTHER_LOGS,
    OTHERS,
    Senders,
    posts_of,
    senders_of,
    sent_hashtags,
    x_log_x,
)
from recommenders.rerankers.tradeoff.outsiders import in_tiers
from recommenders.structure.gini import evenness_gains

_NOTHING = 1e-6
# What a reader who receives nothing yet is taken to start from.
_UNKNOWN_NOVELTY = 0.5


class _Readers(NamedTuple):
    """A batch of users, each with whom it follows and its row of candidates."""

    users: Array
    candidates: Array
    chances: Array
    """Of the first candidates, which are the plain list."""
    follows: Rows
    senders: Senders
    hashtag_count: int

    @classmethod
    def of(cls, plan: Plan, users: Array, candidates: Array) -> "_Readers":
        return cls(
            as_input(users[:, 0]),
            as_input(candidates),
            plan.chances[users[:, 0]],
            rows_of(plan.graph.follows),
            plan.reuse(senders_of),
            len(posts_of(plan).hashtags),
        )


@inlined
def _chance(readers: _Readers, row: int, slot: int) -> float:
    return readers.chances[row, slot] if slot < readers.chances.shape[1] else 0.0


@inlined
def _source_count(readers: _Readers, row: int) -> int:
    user, starts = readers.users[row], readers.follows.starts
    return np.int64(starts[user + 1]) - np.int64(starts[user]) + readers.chances.shape[1]


@inlined
def _source(readers: _Readers, row: int, index: int) -> tuple[Any, float]:
    """Those whom the user can expect to read, and their weights: its plain list, then followees."""
    places = readers.chances.shape[1]
    if index < places:
        candidate = readers.candidates[row, index]
        return (0, 0.0) if candidate == NOBODY else (candidate, readers.chances[row, index])
    first = np.int64(readers.follows.starts[readers.users[row]])
    return np.int32(readers.follows.items[first + index - places]), 1.0


@hot_helper
def _fetch(senders: Senders, candidates: Array, row: int) -> None:
    for slot in range(candidates.shape[1]):
        candidate = max(candidates[row, slot], 0)
        prefetch(senders.main.items, senders.main.starts[candidate])
        prefetch(senders.counts, senders.main.starts[candidate])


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
        in_parallel(_price_novelty, _Readers.of(plan, users, candidates), known, prices)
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
def _price_novelty(readers: _Readers, known: Rows, prices: Array, part: int, parts: int) -> None:
    is_known = np.zeros(readers.hashtag_count, np.bool_)
    for row in share_of(len(prices), part, parts):
        user = readers.users[row]
        own = known.items[known.starts[user] : known.starts[user + 1]]
        if not len(own):
            continue
        _fetch(readers.senders, readers.candidates, row)
        for hashtag in own:
            is_known[hashtag] = True
        new = received = 0.0
        for index in range(_source_count(readers, row)):
            source, weight = _source(readers, row, index)
            more_new, more = _new_and_all(readers.senders, source, is_known)
            new, received = new + weight * more_new, received + weight * more
        for slot, candidate in enumerate(readers.candidates[row]):
            if candidate != NOBODY:
                more_new, more = _new_and_all(readers.senders, candidate, is_known)
                chance = _chance(readers, row, slot)
                other_new, others = new - chance * more_new, received - chance * more
                before = other_new / others if others > _NOTHING else _UNKNOWN_NOVELTY
                if more:
                    prices[row, slot] = (other_new + more_new) / (others + more) - before
        for hashtag in own:
            is_known[hashtag] = False


class ReaderEntropy(Goal):
    """Links to users who make the reader's hashtags more varied.

    The price is what the link adds to the entropy of the hashtags that the reader receives.
    """

    name = "reader_entropy"
    needs = ("posts",)

    def outsiders(self, plan: Plan) -> list[Array]:
        sent = plan.reuse(sent_hashtags)
        totals = np.maximum(sent.sum(axis=1), _NOTHING)
        logs = with_values(sent, sent.data * np.log(sent.data)).sum(axis=1)
        return in_tiers(plan, np.log(totals) - logs / totals)

    def prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        prices = np.zeros(candidates.shape)
        in_parallel(_price_entropy, _Readers.of(plan, users, candidates), prices)
        return prices


@inlined
def _entropy(total: float, logs: float) -> float:
    return (np.log(total) - logs / total) / np.log(2) if total > _NOTHING else 0.0


@kernel
def _price_entropy(readers: _Readers, prices: Array, part: int, parts: int) -> None:
    senders, (starts, hashtags) = readers.senders, readers.senders.main
    # For each hashtag: how often it is read, and x ln x of that.
    read = np.zeros((readers.hashtag_count, 2))
    touched = np.empty(readers.hashtag_count + 1, np.uint32)
    for row in share_of(len(prices), part, parts):
        _fetch(senders, readers.candidates, row)
        total, logs, count = 0.0, 0.0, 0
        for index in range(_source_count(readers, row)):
            source, weight = _source(readers, row, index)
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
            chance, sent = _chance(readers, row, slot), senders.totals[candidate, ALL]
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
        in_parallel(_less_the_received, _Readers.of(plan, users, candidates), gains, prices)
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
    readers: _Readers, gains: Array, prices: Array, part: int, parts: int
) -> None:
    """A hashtag that a followee sends already gains no reader."""
    starts, hashtags = readers.senders.main
    received_by = np.full(readers.hashtag_count, -1, np.int32)
    for row in share_of(len(prices), part, parts):
        _fetch(readers.senders, readers.candidates, row)
        for index in range(readers.chances.shape[1], _source_count(readers, row)):
            followee = _source(readers, row, index)[0]
            for entry in range(starts[followee], starts[followee + 1]):
                received_by[hashtags[entry]] = row
        for slot, candidate in enumerate(readers.candidates[row]):
            if candidate != NOBODY:
                for entry in range(starts[candidate], starts[candidate + 1]):
                    if received_by[hashtags[entry]] == row:
                        prices[row, slot] -= gains[hashtags[entry]]
