"""The greedy swap pass (Sanz-Cruzado and Castells, RecSys 2018), over any incremental measure.

A measure is a NamedTuple of counts for the network extended with everyone's list, with:

- `value()`: the measure now.
- `begin(user, pool, kinds)`: prepare for this user's pool, and write each slot's kind.
  Candidates of one kind have one price, so only the best-scored of each is ever priced.
- `tally(user, slot, candidate, change)`: count a link in (+1) or out (−1). It is called while
  the link is not wired, and twice for each price, so it should be cheap.
- `rewire(user, slot, candidate, change)`: whatever else must change when a link really does.
"""

from typing import Any, NamedTuple

import numpy as np

from recommenders.kernels.compiled import Array, helper, hot_helper, method

value, tally, rewire = map(method, ("value", "tally", "rewire"))
begin = method("begin", helper)

_END = 2**15 - 1


class Pass(NamedTuple):
    """What the pass reads, and in `candidates` and `scores` the lists that it rewrites."""

    pool: Array
    pool_scores: Array
    order: Array
    strength: float
    directed: bool
    kind_count: int
    candidates: Array
    scores: Array


@hot_helper
def _lists(candidates: Array, user: int, candidate: int) -> bool:
    found = False
    for place in range(candidates.shape[1]):
        found |= candidates[user, place] == candidate
    return found


@hot_helper
def _enqueue(first: Array, following: Array, kind: int, slot: int) -> None:
    """Put a slot into its kind's queue, which is in order of score."""
    if slot < first[kind]:
        following[slot], first[kind] = first[kind], slot
        return
    before = first[kind]
    while following[before] < slot:
        before = following[before]
    following[slot], following[before] = following[before], slot


@hot_helper
def _best(slots: Array, prices: Array, scores: Array, worst_score: float, strength: float) -> int:
    """The winner among `slots`. The first is the holder, which wins if equal; then by score."""
    best_score, low, high = worst_score, prices[0], prices[0]
    for index in range(len(slots)):
        best_score = max(best_score, scores[slots[index]])
        low, high = min(low, prices[index]), max(high, prices[index])
    score_range = best_score - worst_score if best_score > worst_score else 1.0
    price_range = high - low if high > low else 1.0
    winner, most = slots[0], -1.0
    for index in range(len(slots)):
        slot = slots[index]
        worth = (1 - strength) * ((scores[slot] - worst_score) / score_range)
        worth += strength * ((prices[index] - low) / price_range)
        if worth > most or (worth == most and winner != slots[0] and slot < winner):
            winner, most = slot, worth
    return winner


@helper
def swap_pass(counts: Any, job: Pass) -> None:
    pool_size, list_size = job.pool.shape[1], job.candidates.shape[1]
    # In an undirected network, a link that the other user lists too is there whatever this one
    # chooses. Such candidates are one more kind, whose links are never counted in or out.
    settled = job.kind_count
    first = np.full(settled + 1, _END, np.int32)
    following = np.empty(pool_size, np.int32)
    kinds, present = np.empty_like(following), np.empty_like(following)
    seen_for = np.full(settled + 1, -1, np.int32)
    taken = np.empty(pool_size, np.bool_)
    slots, prices = np.empty(pool_size + 1, np.int32), np.empty(pool_size + 1)

    for user in job.order:
        size = pool_size
        while size and job.pool[user, size - 1] < 0:
            size -= 1
        if size <= list_size:
            continue
        pool, scores = job.pool[user, :size], job.pool_scores[user, :size]
        begin(counts, user, pool, kinds)
        present_count = 0
        for slot in range(size - 1, -1, -1):
            if not job.directed and _lists(job.candidates, pool[slot], user):
                kinds[slot] = settled
            kind = kinds[slot]
            if seen_for[kind] != user:
                seen_for[kind], first[kind], present[present_count] = user, _END, kind
                present_count += 1
            taken[slot] = slot < list_size
            if slot >= list_size:
                following[slot], first[kind] = first[kind], slot

        for holder in range(list_size):
            if kinds[holder] != settled:
                rewire(counts, user, holder, pool[holder], -1)
                tally(counts, user, holder, pool[holder], -1)
            slots[0], count = holder, 1
            for index in range(present_count):
                slots[count] = first[present[index]]
                count += slots[count] != _END
            for index in range(count):
                slot = slots[index]
                if kinds[slot] == settled:
                    price = value(counts)
                else:
                    tally(counts, user, slot, pool[slot], 1)
                    price = value(counts)
                    tally(counts, user, slot, pool[slot], -1)
                prices[index] = 0.0 if np.isnan(price) else price
            worst = size - 1
            while worst > holder and taken[worst]:
                worst -= 1

            winner = _best(slots[:count], prices, scores, scores[worst], job.strength)
            if winner != holder:
                first[kinds[winner]], taken[winner] = following[winner], True
                _enqueue(first, following, kinds[holder], holder)
                job.candidates[user, holder] = pool[winner]
                job.scores[user, holder] = scores[winner]
            if kinds[winner] != settled:
                tally(counts, user, winner, pool[winner], 1)
                rewire(counts, user, winner, pool[winner], 1)
