"""A reranker that gives some places to candidates who were seldom shown."""

import heapq
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from recommenders.base import Context, ContextReranker
from recommenders.components.errors import InputError
from recommenders.kernels.compiled import Array, Rows, as_input, kernel
from recommenders.kernels.hashing import random_bits
from recommenders.kernels.search import row_holds
from recommenders.lists import NOBODY, Lists
from recommenders.randomness import stream, uniforms
from recommenders.structure.communities import Communities


class _Turns(NamedTuple):
    order: Array
    """The users who have a place to give."""
    kept: Array
    """For each user, how many places stay as they are."""
    shown: Array
    """How often each candidate has been shown, with the places of this step that are settled."""
    candidates: Array
    scores: Array


class Explore(ContextReranker):
    """Gives the last places of each list to the candidates who have been shown least.

    Users take turns in a seeded order, and this step's lists count too, so that they do not all
    get the same candidates.
    """

    name = "explore"
    needs = ("feedback",)
    dial: ClassVar = "share"

    share: float = Field(0.2, ge=0, le=1)
    """The share of places that it gives away. A fraction of a place is the chance of one more."""
    among: Literal["pool", "everyone"] = "pool"
    """Where it looks: in the user's pool, or among all who may be recommended to it."""
    pool: int = Field(100, ge=1, le=10_000)
    """How many of the recommender's candidates to choose from."""

    def pool_size(self, k: int) -> int:
        if not self.share or self.among == "everyone":
            return k
        if self.pool <= k:
            raise InputError(
                f"explore has nothing to add to lists of {k:,} from a pool of {self.pool:,}. "
                f"Give it a larger one, as in explore:pool={2 * k}."
            )
        return self.pool

    def rerank_in(
        self, context: Context, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        if not self.share:
            return pool.top(k)
        users, sizes = np.arange(len(pool.candidates)), pool.top(k).filled.sum(axis=1)
        given = np.floor(round(self.share * k, 9) + uniforms(stream(seed, "places given"), users))
        kept = np.minimum(k - given.astype(np.int64), sizes)
        is_kept = np.arange(k) < kept[:, None]
        lists = Lists(
            np.where(is_kept, pool.candidates[:, :k], NOBODY).astype(np.int32),
            np.where(is_kept, pool.scores[:, :k], np.nan),
        )
        shown = np.bincount(lists.candidates[is_kept], minlength=len(users))
        shown += context.graph.feedback.times_shown
        order = np.argsort(uniforms(stream(seed, "explore order"), users))
        order = order[(sizes[order] > 0) & (given[order] > 0)]
        turns = _Turns(order, kept, shown, lists.candidates, lists.scores)
        if self.among == "pool":
            _from_pools(turns, as_input(pool.candidates), as_input(pool.scores))
        else:
            barred, linked = context.allowed
            ends = np.minimum(kept + given.astype(np.int64), k)
            _from_everyone(turns, ends, barred, np.flatnonzero(linked), stream(seed, "explore"))
        return lists


@kernel
def _from_pools(turns: _Turns, pool: Array, pool_scores: Array) -> None:
    """Of candidates who were shown equally often, the recommender's better one goes first."""
    times, taken = np.empty(pool.shape[1], np.int64), np.iinfo(np.int64).max
    for user in turns.order:
        first = turns.kept[user]
        for at in range(first, pool.shape[1]):
            times[at] = taken if pool[user, at] == NOBODY else turns.shown[pool[user, at]]
        for place in range(first, turns.candidates.shape[1]):
            at = first + np.argmin(times[first:])
            if times[at] == taken:
                break
            turns.candidates[user, place] = pool[user, at]
            turns.scores[user, place] = pool_scores[user, at]
            turns.shown[pool[user, at]] += 1
            times[at] = taken


@kernel
def _from_everyone(turns: _Turns, ends: Array, barred: Rows, linked: Array, key: int) -> None:
    """Candidates wait on a heap. Equal ones go by a hash, and get no score."""
    waiting = [(turns.shown[v], random_bits(key, v, turns.shown[v]), v) for v in linked]
    heapq.heapify(waiting)
    listed_for = np.full(len(turns.shown), NOBODY)
    for user in turns.order:
        place, seen = turns.kept[user], waiting[:0]
        listed_for[user] = user
        for candidate in turns.candidates[user, :place]:
            listed_for[candidate] = user
        while place < ends[user] and len(waiting):
            times, draw, candidate = heapq.heappop(waiting)
            if listed_for[candidate] != user and not row_holds(barred, user, candidate):
                turns.candidates[user, place], place = candidate, place + 1
                times, draw = times + 1, random_bits(key, candidate, times + 1)
            seen.append((times, draw, candidate))
        for entry in seen:
            heapq.heappush(waiting, entry)
