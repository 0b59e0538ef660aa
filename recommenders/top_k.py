"""Score, filter and select in one pass, a user at a time. No score matrix ever exists.

Each kernel gathers one user's scores and hands them to `select_list`, the only place that applies
the candidate filter and the tie rule.
"""

from typing import NamedTuple

import numpy as np

from recommenders.candidates import CandidateFilter
from recommenders.compiled import Array, Rows, helper, hot_helper, kernel, share_of
from recommenders.partial_sort import (
    LOWEST,
    Sorter,
    descending_key,
    likely_floor,
    new_sorter,
    sort_first,
)
from recommenders.ties import candidate_at, tie_order, tie_rank

PLAIN, OFFSET, UNION = range(3)

# A sum that starts at minus zero never returns to it, so its bits tell "no shared term" from
# "a score of zero" with no second array to fetch.
_UNTOUCHED = -0.0
_UNTOUCHED_BITS = np.float64(_UNTOUCHED).view(np.int64)


class Selection(NamedTuple):
    """Whose lists are wanted, by which rules, and where they go."""

    users: Array
    allowed: CandidateFilter
    tie_key: int
    candidates: Array
    scores: Array


class Correction(NamedTuple):
    """What turns a sum s into a score, from a number a of the user and b of the candidate.

    PLAIN is s, OFFSET is s + a·b, and UNION is s / (a + b − s).
    """

    form: int
    of_user: Array
    of_candidate: Array


class Scratch(NamedTuple):
    found: Array
    found_scores: Array
    barred_for: Array
    maxima: Array
    sorter: Sorter


@helper
def new_scratch(selection: Selection) -> Scratch:
    size = len(selection.candidates) + 1
    found, barred_for = np.empty(size, np.uint32), np.full(size, -1, np.int32)
    return Scratch(found, np.empty(size), barred_for, np.empty(size), new_sorter(size))


@hot_helper
def _enough(selection: Selection, user: int) -> int:
    """So many linked candidates fill a user's list, however many of them are barred."""
    starts = selection.allowed.barred.starts
    return selection.candidates.shape[1] + 1 + np.int64(starts[user + 1]) - np.int64(starts[user])


@hot_helper
def select_list(
    selection: Selection, scratch: Scratch, user: int, found: Array, found_scores: Array
) -> None:
    """Write the user's list: the best allowed of `found`. NaN and −∞ mean unscored."""
    user_count, wanted = selection.candidates.shape
    barred, linked = selection.allowed
    barred_for, keys, ties = scratch.barred_for, scratch.sorter.keys, scratch.sorter.ties
    barred_for[user] = user
    for entry in range(barred.starts[user], barred.starts[user + 1]):
        barred_for[barred.items[entry]] = user

    order = tie_order(selection.tie_key, user, user_count)
    enough = _enough(selection, user)
    floor = likely_floor(found_scores, len(found), enough, scratch.maxima)
    while True:
        reach = np.uint64(0)
        for index in range(len(found)):
            ties[reach] = index
            reach += np.uint64(found_scores[index] >= floor)
        if floor > LOWEST and reach > 4 * enough:
            # Most of so many are tied at the floor. Only the first in tie order can be listed.
            last_tie, kept = order.mask * 2 * enough // np.int64(reach), np.uint64(0)
            for entry in range(reach):
                at = ties[entry]
                keys[entry] = (found_scores[at] > floor) | (tie_rank(order, found[at]) <= last_tie)
            for entry in range(reach):
                ties[kept] = ties[entry]
                kept += keys[entry]
            reach = kept
        size = 0
        for entry in range(reach):
            at = ties[entry]
            candidate = found[at]
            keys[size] = descending_key(found_scores[at])
            ties[size] = np.uint64(tie_rank(order, candidate) << 32) | at
            size += (barred_for[candidate] != user) & linked[candidate]
        if size >= wanted or floor == LOWEST:
            break
        floor = LOWEST

    sort_first(scratch.sorter, size, wanted)
    for place in range(min(size, wanted)):
        at = np.uint32(ties[place])
        selection.candidates[user, place], selection.scores[user, place] = (
            found[at],
            found_scores[at],
        )


@hot_helper
def corrected(correction: Correction, user: int, candidate: int, total: float) -> float:
    if correction.form == OFFSET:
        return total + correction.of_user[user] * correction.of_candidate[candidate]
    if correction.form == UNION:
        return total / (correction.of_user[user] + correction.of_candidate[candidate] - total)
    return total


@kernel
def top_of_product(
    query: Rows,
    query_weights: Array,
    terms: Rows,
    term_weights: Array,
    correction: Correction,
    selection: Selection,
    part: int,
    parts: int,
) -> None:
    """Scores are the rows of (user × term) @ (term × candidate), corrected."""
    scratch = new_scratch(selection)
    found, found_scores = scratch.found, scratch.found_scores
    totals = np.full(len(found_scores), _UNTOUCHED)
    bits = totals.view(np.int64)
    for index in share_of(len(selection.users), part, parts):
        user = selection.users[index]
        count = np.uint64(0)
        for entry in range(query.starts[user], query.starts[user + 1]):
            term, weight = query.items[entry], query_weights[entry]
            for posting in range(terms.starts[term], terms.starts[term + 1]):
                candidate = terms.items[posting]
                found[count] = candidate
                count += np.uint64(bits[candidate] == _UNTOUCHED_BITS)
                # Adding 0.0 turns a product of minus zero into plus zero.
                totals[candidate] += weight * term_weights[posting] + 0.0
        for place in range(count):
            found_scores[place] = totals[found[place]]
            totals[found[place]] = _UNTOUCHED
        if correction.form != PLAIN:
            for place in range(count):
                found_scores[place] = corrected(correction, user, found[place], found_scores[place])
        select_list(selection, scratch, user, found[:count], found_scores)


@kernel
def top_of_block(block: Array, selection: Selection, part: int, parts: int) -> None:
    """Row i of `block` holds every candidate's score for the i-th user of the selection."""
    scratch = new_scratch(selection)
    everyone = np.arange(block.shape[1]).astype(np.uint32)
    for index in share_of(len(selection.users), part, parts):
        select_list(selection, scratch, selection.users[index], everyone, block[index])


@kernel
def top_of_shared(values: Array, levels: Rows, selection: Selection, part: int, parts: int) -> None:
    """Candidates score the same for everyone. A row of `levels` holds equals; best row first."""
    scratch = new_scratch(selection)
    found, found_scores = scratch.found, scratch.found_scores
    user_count, linked = len(selection.candidates), selection.allowed.linked
    for index in share_of(len(selection.users), part, parts):
        user = selection.users[index]
        order = tie_order(selection.tie_key, user, user_count)
        enough = _enough(selection, user)
        count = 0
        for level in range(len(levels.starts) - 1):
            if count >= enough:
                break
            equals = levels.items[levels.starts[level] : levels.starts[level + 1]]
            value = values[equals[0]]
            missing = enough - count
            if missing < len(equals) and missing * order.mask < len(equals) ** 2:
                # So many are tied that meeting the first few in tie order beats hashing all.
                rank = 0
                while count < enough:
                    candidate = candidate_at(order, rank)
                    rank += 1
                    if candidate < user_count and linked[candidate] and values[candidate] == value:
                        found[count], found_scores[count] = candidate, value
                        count += 1
            else:
                for equal in equals:
                    found[count], found_scores[count] = equal, value
                    count += 1
        select_list(selection, scratch, user, found[:count], found_scores)


@kernel
def score_by_tie_order(selection: Selection) -> None:
    """Replace the listed scores by the tie hash itself, as a number in (0, 1]."""
    user_count, wanted = selection.candidates.shape
    for user in selection.users:
        order = tie_order(selection.tie_key, user, user_count)
        for place in range(wanted):
            candidate = selection.candidates[user, place]
            if candidate >= 0:
                selection.scores[user, place] = 1 - tie_rank(order, candidate) / (order.mask + 1)
