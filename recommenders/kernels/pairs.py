"""Kernels that score given (user, candidate) pairs, where `top_k` finds the best ones."""

from recommenders.kernels.compiled import Array, Rows, kernel, share_of
from recommenders.kernels.product import Product, multiply
from recommenders.kernels.sparse_sums import clear, new_sums, place_of


@kernel
def pairs_of_product(product: Product, pairs: Rows, scores: Array, part: int, parts: int) -> None:
    """Fill `scores` where the pair shares a term."""
    user_count = len(pairs.starts) - 1
    sums = new_sums(user_count)
    for user in share_of(user_count, part, parts):
        first, end = pairs.starts[user], pairs.starts[user + 1]
        if first == end:
            continue
        lookup, count = multiply(product, user, sums)
        for pair in range(first, end):
            place = place_of(sums, lookup, count, pairs.items[pair])
            if place < count:
                scores[pair] = sums.totals[place]
        clear(sums, count)


@kernel
def pairs_of_block(block: Array, users: Array, pairs: Rows, scores: Array) -> None:
    """Row i of `block` holds every candidate's score for the i-th of `users`."""
    for index, user in enumerate(users):
        for pair in range(pairs.starts[user], pairs.starts[user + 1]):
            scores[pair] = block[index, pairs.items[pair]]
