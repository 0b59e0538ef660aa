"""An unbiased estimate of `WalkSums` whose cost for a user does not grow with the network."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders.compiled import Array, Rows, helper, in_parallel, kernel, rows_of, share_of
from recommenders.models.walk_sums import WalkSums
from recommenders.randomness import uniform
from recommenders.scores import Scores
from recommenders.top_k import Selection, new_scratch, select_list

# Those with the highest background are candidates even if no walk reaches them.
_POPULAR = 500


class _Walks(NamedTuple):
    moves: Rows
    """All the moves, one under another."""
    weights: Array
    outflow: Array
    """The sum of each row's weights."""
    worth: Array
    rest: Array
    background: Array
    popular: Array
    budget: int
    key: int


class _Tally(NamedTuple):
    """A sparse vector of positive values, with the list of places that hold one."""

    values: Array
    places: Array


@dataclass(frozen=True, eq=False)
class SampledWalks(Scores):
    """Each step follows about `budget` links at most, and fewer as walks lose their worth.

    A user's links are all followed if its share of the step pays for them. Otherwise an evenly
    spaced random sample of them carries its whole mass.
    """

    exact: WalkSums
    budget: int
    key: int

    @cached_property
    def _walks(self) -> _Walks:
        exact = self.exact
        moves = sp.vstack(exact.moves, format="csr")
        popular = np.argsort(-exact.background, kind="stable")[:_POPULAR]
        return _Walks(
            rows_of(moves),
            moves.data,
            moves.sum(axis=1),
            np.array(exact.worth, np.float64),
            exact.rest,
            exact.background,
            popular[exact.background[popular] > 0].astype(np.uint32),
            self.budget,
            self.key,
        )

    def select(self, selection: Selection) -> None:
        in_parallel(_top_of_walks, self._walks, selection)

    def of_pairs(self, wanted: Rows) -> Array:
        scores = np.empty(len(wanted.items))
        in_parallel(_pairs_of_walks, self._walks, wanted, scores)
        return scores


@helper
def _tally(user_count: int) -> _Tally:
    return _Tally(np.zeros(user_count), np.empty(user_count + 1, np.uint32))


@helper
def _walk(walks: _Walks, user: int, arriving: _Tally, masses: Array, sums: _Tally) -> int:
    """Add the user's estimates to `sums`, and return how many places it then lists."""
    user_count = len(masses)
    starts, items = walks.moves
    here = np.full(1, user, np.uint32)
    masses[0], summed, heaviest = 1, 0, 0.0
    for length in range(1, len(walks.worth)):
        first_row = (length - 1) * user_count % len(walks.outflow)
        stake, outflow = walks.worth[length:].sum(), 0.0
        for index, source in enumerate(here):
            outflow += masses[index] * walks.outflow[first_row + source]
        # The first step leads only to those whom the user follows, so it sets no standard.
        heaviest = max(stake * outflow, heaviest if length > 2 else 0.0)
        count = 0
        for index, source in enumerate(here):
            row = first_row + source
            size = np.int64(starts[row + 1]) - np.int64(starts[row])
            paid_for = walks.budget * stake * masses[index] * walks.outflow[row] / heaviest
            place, stride = 0.0, 1.0
            if paid_for < size:
                stride = size / paid_for
                place = stride * uniform(walks.key, user, length * user_count + source)
            while place < size:
                entry = starts[row] + np.uint32(place)
                target, mass = items[entry], masses[index] * stride * walks.weights[entry]
                arriving.places[count] = target
                count += (arriving.values[target] == 0) & (mass > 0)
                arriving.values[target] += mass
                place += stride
        here = arriving.places[:count].copy()
        for index, target in enumerate(here):
            masses[index], arriving.values[target] = arriving.values[target], 0
            gain = walks.worth[length] * masses[index]
            if gain > 0:
                sums.places[summed] = target
                summed += sums.values[target] == 0
                sums.values[target] += gain
    return summed


@helper
def _score(walks: _Walks, sums: _Tally, user: int, candidate: int) -> float:
    score = sums.values[candidate] + walks.rest[user] * walks.background[candidate]
    return score if score > 0 else np.nan


@kernel
def _top_of_walks(walks: _Walks, selection: Selection, part: int, parts: int) -> None:
    user_count, scratch = len(selection.candidates), new_scratch(selection)
    arriving, sums, masses = _tally(user_count), _tally(user_count), np.empty(user_count)
    scores = np.empty(user_count)
    for index in share_of(len(selection.users), part, parts):
        user = selection.users[index]
        count = _walk(walks, user, arriving, masses, sums)
        for candidate in walks.popular:
            sums.places[count] = candidate
            count += sums.values[candidate] == 0
        for place, candidate in enumerate(sums.places[:count]):
            scores[place] = _score(walks, sums, user, candidate)
            sums.values[candidate] = 0
        select_list(selection, scratch, user, sums.places[:count], scores)


@kernel
def _pairs_of_walks(walks: _Walks, pairs: Rows, scores: Array, part: int, parts: int) -> None:
    user_count = len(pairs.starts) - 1
    arriving, sums, masses = _tally(user_count), _tally(user_count), np.empty(user_count)
    for user in share_of(user_count, part, parts):
        if pairs.starts[user] < pairs.starts[user + 1]:
            count = _walk(walks, user, arriving, masses, sums)
            for pair in range(pairs.starts[user], pairs.starts[user + 1]):
                scores[pair] = _score(walks, sums, user, pairs.items[pair])
            for candidate in sums.places[:count]:
                sums.values[candidate] = 0
