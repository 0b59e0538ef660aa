"""Whom a user can expect to read, for the goals about reading."""

from typing import Any, NamedTuple

import numpy as np

from recommenders.kernels.compiled import Array, Rows, as_input, hot_helper, inlined, rows_of
from recommenders.kernels.prefetch import prefetch
from recommenders.lists import NOBODY
from recommenders.rerankers.tradeoff.goal import Plan
from recommenders.rerankers.tradeoff.goals.senders import Senders, posts_of, senders_of

NOTHING = 1e-6
"""Fewer receptions are what rounding has left."""


class Readers(NamedTuple):
    """A batch of users, each with whom it follows and its row of candidates."""

    users: Array
    candidates: Array
    chances: Array
    """Of the first candidates, which are the plain list."""
    follows: Rows
    senders: Senders
    hashtag_count: int

    @classmethod
    def of(cls, plan: Plan, users: Array, candidates: Array) -> "Readers":
        return cls(
            as_input(users[:, 0]),
            as_input(candidates),
            plan.chances[users[:, 0]],
            rows_of(plan.graph.follows),
            plan.reuse(senders_of),
            len(posts_of(plan).hashtags),
        )


@inlined
def chance_of(readers: Readers, row: int, slot: int) -> float:
    return readers.chances[row, slot] if slot < readers.chances.shape[1] else 0.0


@inlined
def source_count(readers: Readers, row: int) -> int:
    user, starts = readers.users[row], readers.follows.starts
    return np.int64(starts[user + 1]) - np.int64(starts[user]) + readers.chances.shape[1]


@inlined
def source_of(readers: Readers, row: int, index: int) -> tuple[Any, float]:
    """Those whom the user can expect to read, and their weights: its plain list, then followees."""
    places = readers.chances.shape[1]
    if index < places:
        candidate = readers.candidates[row, index]
        return (0, 0.0) if candidate == NOBODY else (candidate, readers.chances[row, index])
    first = np.int64(readers.follows.starts[readers.users[row]])
    return np.int32(readers.follows.items[first + index - places]), 1.0


@hot_helper
def fetch_candidates(senders: Senders, candidates: Array, row: int) -> None:
    for slot in range(candidates.shape[1]):
        candidate = max(candidates[row, slot], 0)
        prefetch(senders.main.items, senders.main.starts[candidate])
        prefetch(senders.counts, senders.main.starts[candidate])
