"""A nearest-neighbour bandit: each other user is an arm, which proposes one of its followees."""

import heapq
import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from recommenders.base import Grid, Recommender
from recommenders.components.duration import Times, cache_misses
from recommenders.graph import Graph
from recommenders.kernels.compiled import (
    Array,
    Rows,
    as_input,
    helper,
    hot_helper,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.hashing import random_bits, uniform
from recommenders.kernels.product import Product, multiply
from recommenders.kernels.sparse_sums import Lookup, Sums, clear, new_sums, place_of
from recommenders.kernels.top_k import Selection
from recommenders.models.friends import CommonNeighbours
from recommenders.randomness import stream
from recommenders.scores import Scores

_BARRED = 2**31 - 1
_FEW = 64


class _Arms(NamedTuple):
    """A draw θ is kept as its height, −ln(1 − θ).

    The height of Beta(1 + c, b) is Σ E / (b + i) over i from 0 to c, with each E exponential.
    """

    shared: Product
    """c, for each pair that has any."""
    follows: Rows
    arms: Array
    """Those who follow anyone."""
    rates: Array
    """For each user, `prior` + f."""
    refusals: Rows
    times_refused: Array
    patience: int
    """How many arms in a row may have nothing to propose."""
    keys: tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class _BanditScores(Scores):
    arms: _Arms

    def select(self, selection: Selection) -> None:
        if len(self.arms.arms):
            in_parallel(_top_of_arms, self.arms, selection)


class KNNBandit(Recommender):
    """Thompson sampling over neighbours (Sanz-Cruzado, Castells and López 2019).

    For each other user w it draws from Beta(1 + c, `prior` + f − c), where w follows f users and
    c of them are the user's too. From the highest draw down, each w proposes one of its followees
    that may be shown, of those that the user has refused least. The score is the draw.
    """

    name = "knn_bandit"
    needs = ("feedback",)
    grid: ClassVar[Grid] = {"prior": (10, 30, 100, 300, 1000)}
    prior: float = Field(100, ge=1, le=1e9)
    """The misses with which each neighbour starts. Higher favours those who follow many."""
    budget: int = Field(0, ge=0, le=10**9)
    """For networks with hubs: a followee is shared with a sample of this many others. 0 is all."""

    def _shared(self) -> CommonNeighbours:
        return CommonNeighbours(query="out", document="out", budget=self.budget)

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        seconds = 6 * sum(self._shared().core_seconds(graph, share).values())
        seconds += share * graph.user_count * 1e-5 * cache_misses(graph.user_count)
        budget = "lower budget" if self.budget else "budget, such as budget=100"
        return {f"Give knn_bandit a {budget}": seconds}

    def fit(self, graph: Graph, seed: int) -> Scores:
        followees, refusals = graph.degrees("out"), graph.feedback.refusals
        keys: Any = tuple(stream(seed, "bandit", index) for index in range(4))
        arms = _Arms(
            self._shared().fit(graph, seed).product(graph.user_count),
            rows_of(graph.follows),
            np.flatnonzero(followees).astype(np.int32),
            followees + float(self.prior),
            rows_of(refusals),
            as_input(refusals.data, np.int32),
            self.budget or graph.user_count,
            keys,
        )
        return _BanditScores(arms)


@hot_helper
def _exponential(key: int, user: int, item: int) -> float:
    return -math.log(1 - uniform(key, user, item))


@hot_helper
def _draw_for_sharers(arms: _Arms, user: int, sums: Sums, count: Any, heights: Array) -> None:
    user_count = len(arms.rates)
    for place in range(count):
        other = int(np.int64(sums.found[place]))
        rate, height = arms.rates[other], 0.0
        for term in range(int(sums.totals[place]) + 1):
            height += _exponential(arms.keys[0], user, term * user_count + other) / (rate - term)
        heights[place] = height if other != user else -1


@helper
def _next_highest(heights: Array, count: int, below: float, waiting: Any, others: Array) -> float:
    """Put the highest few under `below` on the heap. Returns a height that the rest are under.

    Most are never needed, and a heap of them all would cost as much as their draws.
    """
    highest = -1.0
    for place in range(count):
        highest = max(highest, heights[place] if heights[place] < below else -1.0)
    floor = 0.7 * highest if count > _FEW and highest > 0 else 0.0
    for place in range(count):
        if floor <= heights[place] < below:
            heapq.heappush(waiting, (-heights[place], np.int64(others[place])))
    return floor


@hot_helper
def _proposal(arms: _Arms, user: int, neighbour: int, costs: Array) -> int:
    """Its followee with the lowest cost, at random among equals. −1 if all are barred."""
    best, least, first = -1, _BARRED, np.uint64(0)
    for entry in range(arms.follows.starts[neighbour], arms.follows.starts[neighbour + 1]):
        candidate = int(np.int64(arms.follows.items[entry]))
        if costs[candidate] <= least and costs[candidate] < _BARRED:
            draw = random_bits(arms.keys[1], user, np.int64(entry))
            if costs[candidate] < least or draw < first:
                best, least, first = candidate, costs[candidate], draw
    return best


@hot_helper
def _mark(arms: _Arms, selection: Selection, user: int, costs: Array, is_on: bool) -> None:
    """A candidate's cost is how often the user has refused it."""
    refusals, barred = arms.refusals, selection.allowed.barred
    for entry in range(refusals.starts[user], refusals.starts[user + 1]):
        costs[refusals.items[entry]] = arms.times_refused[entry] * is_on
    for entry in range(barred.starts[user], barred.starts[user + 1]):
        costs[barred.items[entry]] = _BARRED * is_on
    costs[user] = _BARRED * is_on


class _Scratch(NamedTuple):
    sums: Sums
    heights: Array
    costs: Array
    deck: Array
    """The arms, whose first few are shuffled for each user and then put back."""
    swaps: Array


@helper
def _fill_list(
    arms: _Arms,
    selection: Selection,
    scratch: _Scratch,
    user: int,
    lookup: Lookup,
    count: Any,
    lowest_rate: float,
) -> None:
    """Take the arms from the highest draw down, and draw only as many as that needs.

    An arm that shares nothing has the height E / its rate. The Es of all arms are made in falling
    order, and dealt to arms at random. None that is still to come can be above E / the lowest rate.
    """
    sums, heights, costs, deck, swaps = scratch
    waiting = [(0.0, np.int64(0)) for _ in range(0)]
    # The smallest of n exponentials, and each gap to the next, are exponential too.
    dealt, gaps, unseen, passed = 0, 0.0, np.inf, np.inf
    place, idle = 0, 0
    while place < selection.candidates.shape[1] and idle < arms.patience:
        highest = -waiting[0][0] if len(waiting) else 0.0
        if passed > highest:
            passed = _next_highest(heights, count, passed, waiting, sums.found)
        elif unseen > highest and dealt < len(deck):
            gaps += _exponential(arms.keys[2], user, dealt) / (len(deck) - dealt)
            exponential = -math.log(-math.expm1(-gaps))
            swap = dealt + int(uniform(arms.keys[3], user, dealt) * (len(deck) - dealt))
            other = deck[swap]
            deck[swap], deck[dealt], swaps[dealt] = deck[dealt], other, swap
            dealt, unseen = dealt + 1, exponential / lowest_rate
            if other != user and place_of(sums, lookup, count, np.uint32(other)) == count:
                heapq.heappush(waiting, (-exponential / arms.rates[other], np.int64(other)))
        elif len(waiting):
            candidate = _proposal(arms, user, int(heapq.heappop(waiting)[1]), costs)
            idle += 1
            if candidate >= 0:
                selection.candidates[user, place] = candidate
                selection.scores[user, place] = -math.expm1(-highest)
                costs[candidate], place, idle = _BARRED, place + 1, 0
        else:
            break
    for candidate in selection.candidates[user, :place]:
        costs[candidate] = 0
    for index in range(dealt - 1, -1, -1):
        deck[index], deck[swaps[index]] = deck[swaps[index]], deck[index]


@kernel
def _top_of_arms(arms: _Arms, selection: Selection, part: int, parts: int) -> None:
    user_count, deck = len(arms.rates), arms.arms.copy()
    sums, heights, costs = (
        new_sums(user_count),
        np.empty(user_count),
        np.zeros(user_count, np.int32),
    )
    scratch = _Scratch(sums, heights, costs, deck, np.empty_like(deck))
    lowest_rate = arms.rates[deck].min()
    for index in share_of(len(selection.users), part, parts):
        user = int(np.int64(selection.users[index]))
        lookup, count = multiply(arms.shared, user, sums)
        _draw_for_sharers(arms, user, sums, count, heights)
        _mark(arms, selection, user, costs, True)
        _fill_list(arms, selection, scratch, user, lookup, count, lowest_rate)
        _mark(arms, selection, user, costs, False)
        clear(sums, count)
