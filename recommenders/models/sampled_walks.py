"""An unbiased estimate of `WalkSums` whose cost for a user does not grow with the network."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders.kernels.compiled import (
    Array,
    Rows,
    helper,
    hot_helper,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.hashing import uniform
from recommenders.kernels.prefetch import prefetch
from recommenders.kernels.sparse_sums import (
    Lookup,
    Sums,
    add,
    clear,
    lookup_for,
    new_sums,
    place_of,
    with_room,
)
from recommenders.kernels.top_k import Selection, new_scratch, select_list
from recommenders.models.walk_sums import WalkSums
from recommenders.scores import Scores

# Those with the highest background are candidates even if no walk reaches them.
_POPULAR = 500


class _Walks(NamedTuple):
    moves: Rows
    """All the moves, one under another."""
    weights: Array
    outflow: Array
    """The sum of each row's weights."""
    worth: Array
    stakes: Array
    """The worth of each length and all longer ones."""
    rest: Array
    background: Array
    popular: Array
    budget: int
    key: int


class _Walker(NamedTuple):
    """One thread's scratch space."""

    here: Sums
    """The mass at each user that the walk has just reached."""
    scores: Sums
    followed: Array
    masses: Array
    """The links that a step follows, and the mass that each carries."""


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
        exact, worth = self.exact, np.array(self.exact.worth, np.float64)
        moves = sp.vstack(exact.moves, format="csr")
        popular = np.argsort(-exact.background, kind="stable")[:_POPULAR]
        return _Walks(
            rows_of(moves),
            moves.data,
            moves.sum(axis=1),
            worth,
            np.array([worth[length:].cumsum()[-1] for length in range(len(worth))]),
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
def _new_walker(walks: _Walks) -> _Walker:
    # Only the pages that a step reaches take memory.
    user_count, most = len(walks.rest), len(walks.weights) + 1
    followed = np.empty(most, np.uint32)
    return _Walker(new_sums(user_count), new_sums(user_count), followed, np.empty(most))


@hot_helper
def _choose_links(
    walks: _Walks, walker: _Walker, user: int, length: int, count: Any, heaviest: float
) -> tuple[int, float]:
    """List the links that a step follows. Returns their number, and the heaviest step so far."""
    sources, masses, starts = walker.here.found, walker.here.totals, walks.moves.starts
    user_count = len(walks.rest)
    first_row = np.uint64((length - 1) * user_count % len(walks.outflow))
    stake, outflow, chosen = walks.stakes[length], 0.0, 0
    for index in range(count):
        prefetch(starts, first_row + sources[index])
        outflow += masses[index] * walks.outflow[first_row + sources[index]]
    # The first step leads only to those whom the user follows, so it sets no standard.
    heaviest = max(stake * outflow, heaviest if length > 2 else 0.0)
    for index in range(count):
        row = first_row + sources[index]
        size = np.int64(starts[row + np.uint64(1)]) - np.int64(starts[row])
        paid_for = walks.budget * stake * masses[index] * walks.outflow[row] / heaviest
        place, stride = 0.0, 1.0
        if paid_for < size:
            stride = size / paid_for
            place = stride * uniform(walks.key, user, length * user_count + sources[index])
        while place < size:
            walker.followed[chosen] = starts[row] + np.uint32(place)
            walker.masses[chosen] = masses[index] * stride
            chosen += 1
            place += stride
    return chosen, heaviest


@hot_helper
def _walk(walks: _Walks, walker: _Walker, user: int) -> tuple[Lookup, Any]:
    """Put the user's sums over walks into `walker.scores`. Returns their lookup and count."""
    here, scores, followed, masses = walker
    here.found[0], here.totals[0], count, heaviest = user, 1, np.uint32(1), 0.0
    lookup, scored = lookup_for(scores, 0), np.uint32(0)
    for length in range(1, len(walks.worth)):
        chosen, heaviest = _choose_links(walks, walker, user, length, count, heaviest)
        # The links lie far apart. In a loop of their own, many are fetched at once.
        for index in range(chosen):
            masses[index] *= walks.weights[followed[index]]
            followed[index] = walks.moves.items[followed[index]]
        clear(here, count)
        count = add(here, lookup_for(here, chosen), np.uint32(0), followed[:chosen], masses, 1.0)
        if walks.worth[length]:
            lookup = with_room(scores, lookup, scored, count)
            worth = walks.worth[length]
            scored = add(scores, lookup, scored, here.found[:count], here.totals, worth)
    clear(here, count)
    return lookup, scored


@hot_helper
def _score(walks: _Walks, user: int, candidate: int, total: float) -> float:
    if walks.rest[user]:
        total += walks.rest[user] * walks.background[candidate]
    return total if total > 0 else np.nan


@kernel
def _top_of_walks(walks: _Walks, selection: Selection, part: int, parts: int) -> None:
    walker, scratch = _new_walker(walks), new_scratch(selection)
    scores, nothing = walker.scores, np.zeros(len(walks.popular))
    for index in share_of(len(selection.users), part, parts):
        user = selection.users[index]
        lookup, count = _walk(walks, walker, user)
        lookup = with_room(scores, lookup, count, len(walks.popular))
        count = add(scores, lookup, count, walks.popular, nothing, 0.0)
        for place in range(count):
            scores.totals[place] = _score(walks, user, scores.found[place], scores.totals[place])
        select_list(selection, scratch, user, scores.found[:count], scores.totals)
        clear(scores, count)


@kernel
def _pairs_of_walks(walks: _Walks, pairs: Rows, scores: Array, part: int, parts: int) -> None:
    walker = _new_walker(walks)
    for user in share_of(len(pairs.starts) - 1, part, parts):
        if pairs.starts[user] < pairs.starts[user + 1]:
            lookup, count = _walk(walks, walker, user)
            for pair in range(pairs.starts[user], pairs.starts[user + 1]):
                place = place_of(walker.scores, lookup, count, pairs.items[pair])
                scores[pair] = _score(walks, user, pairs.items[pair], walker.scores.totals[place])
            clear(walker.scores, count)
