"""What following each user would bring to read, to judge by its posts and reposts so far."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders.kernels.compiled import (
    Array,
    Rows,
    hot_helper,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.posts import Corpus
from recommenders.rerankers.tradeoff.goal import Plan

MAIN_HASHTAGS = 16
# A repost goes out only if the post reaches the reposter, and may bring what the reader has seen.
REPOST_WEIGHT = 0.5
ALL, OTHERS, OTHER_LOGS = range(3)


def posts_of(plan: Plan) -> Corpus:
    corpus = plan.graph.posts
    assert corpus is not None
    return corpus


def sent_hashtags(plan: Plan) -> sp.csr_array:
    """users × hashtags: how often each sends each."""
    corpus = posts_of(plan)
    sent = corpus.by_author.astype(float) + REPOST_WEIGHT * (corpus.by_reposter > corpus.by_author)
    return (sent @ corpus.tags).sorted_indices()


class Senders(NamedTuple):
    """Each user's main hashtags are compared with a reader's. Its others count as its own alone.

    So a link's price takes no longer for a user who has sent thousands.
    """

    main: Rows
    counts: Array
    logs: Array
    """For each entry of `main`: its count x, and x ln x."""
    totals: Array
    """For each user: Σ x over ALL its hashtags, and Σ x and Σ x ln x over the OTHERS."""


def senders_of(plan: Plan) -> Senders:
    sent = plan.reuse(sent_hashtags)
    starts = np.append(0, np.minimum(np.diff(sent.indptr), MAIN_HASHTAGS).cumsum())
    items, counts = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    totals = np.zeros((sent.shape[0], 3))
    in_parallel(_keep_main, rows_of(sent), sent.data, starts, items, counts, totals)
    return Senders(Rows.of(starts, items), counts, counts * np.log(counts), totals)


@hot_helper
def x_log_x(x: float) -> float:
    return x * np.log(x) if x > 0 else 0.0


@kernel
def _keep_main(
    sent: Rows,
    amounts: Array,
    starts: Array,
    items: Array,
    counts: Array,
    totals: Array,
    part: int,
    parts: int,
) -> None:
    for user in share_of(len(totals), part, parts):
        first, end = sent.starts[user], sent.starts[user + 1]
        own, room = amounts[first:end], starts[user + 1] - starts[user]
        order = np.argsort(-own, kind="mergesort") if len(own) > room else np.arange(room)
        for index in range(room):
            items[starts[user] + index] = sent.items[first + order[index]]
            counts[starts[user] + index] = own[order[index]]
        totals[user, ALL] = own.sum()
        for entry in order[room:]:
            totals[user, OTHERS] += own[entry]
            totals[user, OTHER_LOGS] += x_log_x(own[entry])
