"""Kernels that score given (user, candidate) pairs, where `top_k` finds the best ones."""

import numpy as np

from recommenders.compiled import Array, Rows, kernel, share_of
from recommenders.top_k import Correction, corrected


@kernel
def pairs_of_product(
    query: Rows,
    query_weights: Array,
    terms: Rows,
    term_weights: Array,
    correction: Correction,
    pairs: Rows,
    scores: Array,
    part: int,
    parts: int,
) -> None:
    """Fill `scores` where the pair shares a term. Sums run in the order of `top_of_product`."""
    user_count = len(pairs.starts) - 1
    totals = np.empty(user_count)
    for user in share_of(user_count, part, parts):
        first, end = pairs.starts[user], pairs.starts[user + 1]
        if first == end:
            continue
        # Only the sums of the pairs are reset and read. Minus zero marks "no shared term".
        for pair in range(first, end):
            totals[pairs.items[pair]] = -0.0
        for entry in range(query.starts[user], query.starts[user + 1]):
            term, weight = query.items[entry], query_weights[entry]
            for posting in range(terms.starts[term], terms.starts[term + 1]):
                totals[terms.items[posting]] += weight * term_weights[posting] + 0.0
        for pair in range(first, end):
            total = totals[pairs.items[pair]]
            if total != 0 or not np.signbit(total):
                scores[pair] = corrected(correction, user, pairs.items[pair], total)


@kernel
def pairs_of_block(block: Array, users: Array, pairs: Rows, scores: Array) -> None:
    """Row i of `block` holds every candidate's score for the i-th of `users`."""
    for index, user in enumerate(users):
        for pair in range(pairs.starts[user], pairs.starts[user + 1]):
            scores[pair] = block[index, pairs.items[pair]]
