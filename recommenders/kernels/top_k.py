"""Score, filter and select in one pass, a user at a time. No score matrix ever exists.

Each kernel gathers one user's scores and hands them to `select_list`, the only place that applies
the candidate filter and precedence among equal scores.
"""

from typing import NamedTuple, Protocol

import numpy as np

from recommenders.kernels.bits import has, no_users, put
from recommenders.kernels.compiled import Array, Rows, helper, hot_helper, kernel, share_of
from recommenders.kernels.partial_sort import (
    LOWEST,
    Sorter,
    descending_key,
    likely_floor,
    new_sorter,
    sort_first,
)
from recommenders.kernels.precedence import candidate_at, precedence_for, rank_of
from recommenders.kernels.product import Product, multiply
from recommenders.kernels.sparse_sums import clear, new_sums


class Allowed(Protocol):
    """What kernels read of a `CandidateFilter`."""

    @property
    def barred(self) -> Rows: ...

    @property
    def linked(self) -> Array: ...


class Selection(NamedTuple):
    """Whose lists are wanted, by which rules, and where they go."""

    users: Array
    allowed: Allowed
    precedence_key: int
    candidates: Array
    scores: Array


class Scratch(NamedTuple):
    linked: Array
    barred: Array
    """Both are sets of `bits`."""
    kept: Array
    maxima: Array
    sorter: Sorter


@helper
def new_scratch(selection: Selection) -> Scratch:
    size = len(selection.candidates) + 1
    linked = no_users(size)
    for user, is_linked in enumerate(selection.allowed.linked):
        put(linked, user, is_linked)
    kept = np.empty(size + 8, np.uint8)
    return Scratch(linked, no_users(size), kept, np.empty(size), new_sorter(size))


@hot_helper
def _enough(selection: Selection, user: int) -> int:
    """So many linked candidates fill a user's list, however many of them are barred."""
    starts = selection.allowed.barred.starts
    return selection.candidates.shape[1] + 1 + np.int64(starts[user + 1]) - np.int64(starts[user])


@hot_helper
def _places_of(flags: Array, size: int, places: Array) -> np.uint64:
    """List where the first `size` flags are 1. Few are, so eight are skipped at a time."""
    for past in range(size, size + 8):
        flags[past] = 0
    eights, count = flags[: (size + 7) // 8 * 8].view(np.uint64), np.uint64(0)
    for index in range(len(eights)):
        if eights[index]:
            for place in range(8 * index, 8 * index + 8):
                places[count] = place
                count += flags[place]
    return count


@hot_helper
def select_list(
    selection: Selection, scratch: Scratch, user: int, found: Array, found_scores: Array
) -> None:
    """Write the user's list: the best allowed of `found`. NaN and −∞ mean unscored."""
    user_count, wanted = selection.candidates.shape
    starts, items = selection.allowed.barred
    barred, kept = items[starts[user] : starts[user + 1]], scratch.kept
    keys, minor_keys = scratch.sorter.keys, scratch.sorter.minor_keys
    for other in barred:
        put(scratch.barred, other, 1)

    order = precedence_for(selection.precedence_key, user, user_count)
    enough = _enough(selection, user)
    floor = likely_floor(found_scores, len(found), enough, scratch.maxima)
    while True:
        reaching = 0
        for index in range(len(found)):
            kept[index] = found_scores[index] >= floor
            reaching += found_scores[index] >= floor
        if floor > LOWEST and reaching > 4 * enough:
            # Most of so many are equal to the floor. Only the first in precedence can be listed.
            last_rank = np.uint32(order.mask * 2 * enough // reaching)
            for index in range(len(found)):
                is_early = np.uint32(rank_of(order, found[index])) <= last_rank
                kept[index] &= (found_scores[index] > floor) | is_early
        reach = _places_of(kept, len(found), minor_keys)
        size = 0
        for entry in range(reach):
            at = minor_keys[entry]
            candidate = found[at]
            keys[size] = descending_key(found_scores[at])
            minor_keys[size] = np.uint64(rank_of(order, candidate) << 32) | at
            is_free = has(scratch.linked, candidate) > has(scratch.barred, candidate)
            size += is_free & (candidate != user)
        if size >= wanted or floor == LOWEST:
            break
        floor = LOWEST

    for other in barred:
        put(scratch.barred, other, 0)
    sort_first(scratch.sorter, size, wanted)
    for place in range(min(size, wanted)):
        at = np.uint32(minor_keys[place])
        selection.candidates[user, place], selection.scores[user, place] = (
            found[at],
            found_scores[at],
        )


@kernel
def top_of_product(product: Product, selection: Selection, part: int, parts: int) -> None:
    scratch, sums = new_scratch(selection), new_sums(len(selection.candidates))
    for index in share_of(len(selection.users), part, parts):
        user = selection.users[index]
        count = multiply(product, user, sums)[1]
        select_list(selection, scratch, user, sums.found[:count], sums.totals)
        clear(sums, count)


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
    user_count, linked = len(selection.candidates), selection.allowed.linked
    found, found_scores = np.empty(user_count, np.uint32), np.empty(user_count)
    for index in share_of(len(selection.users), part, parts):
        user = selection.users[index]
        order = precedence_for(selection.precedence_key, user, user_count)
        enough = _enough(selection, user)
        count = 0
        for level in range(len(levels.starts) - 1):
            if count >= enough:
                break
            equals = levels.items[levels.starts[level] : levels.starts[level + 1]]
            value = values[equals[0]]
            missing = enough - count
            if missing < len(equals) and missing * order.mask < len(equals) ** 2:
                # So many are equal that meeting the first few in precedence beats hashing all.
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
def score_by_precedence(selection: Selection) -> None:
    """Replace the listed scores by the hash of precedence itself, as a number in (0, 1]."""
    user_count, wanted = selection.candidates.shape
    for user in selection.users:
        order = precedence_for(selection.precedence_key, user, user_count)
        for place in range(wanted):
            candidate = selection.candidates[user, place]
            if candidate >= 0:
                selection.scores[user, place] = 1 - rank_of(order, candidate) / (order.mask + 1)
