"""Each user's most similar users. They need no order, so counting finds them faster than a heap."""

import numpy as np
import scipy.sparse as sp

from recommenders.compiled import Array, Rows, helper, in_parallel, kernel, share_of
from recommenders.lists import NOBODY
from recommenders.scores import ProductScores, matrix_of_lists
from recommenders.ties import tie_order, tie_rank
from recommenders.top_k import Correction, corrected

_BINS = 256
_SIGN = np.uint64(1 << 63)


def nearest(similarities: ProductScores, count: int, tie_key: int, users: Array) -> sp.csr_array:
    """Row u, for each of the sorted `users`, holds its `count` highest scores for other users."""
    user_count = similarities.query.shape[0]
    product, size = similarities.operands(user_count), min(count, user_count)

    def lists_of(some: Array) -> tuple[Array, Array]:
        shape = (len(some), size)
        lists = np.full(shape, NOBODY, np.int32), np.empty(shape)
        in_parallel(_nearest, *product, some, tie_key, *lists)
        return lists

    return matrix_of_lists(user_count, users, size, lists_of)


@helper
def _nth_largest(keys: Array, nth: int, spare: Array, counts: Array) -> tuple[np.uint64, int]:
    """The nth largest key, and how many of the n largest equal it. Each round keeps one bin."""
    while True:
        low = high = keys[0]
        for index in range(len(keys)):
            low, high = min(low, keys[index]), max(high, keys[index])
        if low == high:
            return low, nth
        shift = np.uint64(0)
        while (high - low) >> shift >= np.uint64(_BINS):
            shift += np.uint64(1)
        counts[:] = 0
        for index in range(len(keys)):
            counts[(keys[index] - low) >> shift] += 1
        chosen = (high - low) >> shift
        while counts[chosen] < nth:
            nth -= counts[chosen]
            chosen -= np.uint64(1)
        size = np.uint64(0)
        for index in range(len(keys)):
            spare[size] = keys[index]
            size += np.uint64((keys[index] - low) >> shift == chosen)
        keys = spare[:size]


@kernel
def _nearest(
    query: Rows,
    query_weights: Array,
    terms: Rows,
    term_weights: Array,
    correction: Correction,
    users: Array,
    tie_key: int,
    neighbours: Array,
    similarities: Array,
    part: int,
    parts: int,
) -> None:
    user_count, wanted = len(query.starts) - 1, neighbours.shape[1]
    totals, scores = np.full(user_count, -0.0), np.empty(user_count)
    bits, score_bits = totals.view(np.uint64), scores.view(np.uint64)
    found, counts = np.empty(user_count + 1, np.uint32), np.empty(_BINS, np.int32)
    keys, spare = np.empty(user_count, np.uint64), np.empty(user_count + 1, np.uint64)
    for row in share_of(len(users), part, parts):
        # As in `top_of_product`, minus zero marks an untouched sum. The user's own is not marked.
        user, count = users[row], np.uint64(0)
        totals[user] = 0
        for entry in range(query.starts[user], query.starts[user + 1]):
            term, weight = query.items[entry], query_weights[entry]
            for posting in range(terms.starts[term], terms.starts[term + 1]):
                other = terms.items[posting]
                found[count] = other
                count += np.uint64(bits[other] == _SIGN)
                totals[other] += weight * term_weights[posting] + 0.0
        totals[user] = -0.0
        for place in range(count):
            scores[place] = corrected(correction, user, found[place], totals[found[place]])
            totals[found[place]] = -0.0
            # These integers sort as the scores do.
            key = score_bits[place]
            keys[place] = ~key if key & _SIGN else key | _SIGN

        order = tie_order(tie_key, user, user_count)
        floor, last_tie = np.uint64(0), np.uint64(0)
        if count > wanted:
            floor, room = _nth_largest(keys[:count], wanted, spare, counts)
            tied = 0
            for place in range(count):
                if keys[place] == floor:
                    spare[tied] = order.mask - tie_rank(order, found[place])
                    tied += 1
            last_tie = _nth_largest(spare[:tied], room, spare, counts)[0]
        size = 0
        for place in range(count):
            chosen = keys[place] > floor
            if keys[place] == floor:
                chosen = np.uint64(order.mask - tie_rank(order, found[place])) >= last_tie
            found[size], scores[size] = found[place], scores[place]
            size += chosen
        for place in range(size):
            neighbours[row, place], similarities[row, place] = found[place], scores[place]
