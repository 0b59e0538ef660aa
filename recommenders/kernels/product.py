"""One user's row of a sparse product: the scores of every shared-neighbour and kNN model."""

from typing import Any, NamedTuple

import numpy as np

from recommenders.kernels.compiled import Array, Rows, hot_helper
from recommenders.kernels.prefetch import prefetch
from recommenders.kernels.sparse_sums import CACHED_ENTRIES, Lookup, Sums, add, lookup_for

PLAIN, OFFSET, UNION, MEAN, SMALLER, LARGER = range(6)

# Eight weights fill a cache line. The processor finds later lines by itself.
_LINE, _LINES_AHEAD = 8, 8


class Correction(NamedTuple):
    """What turns a sum s into a score, from a number a of the user and b of the candidate.

    PLAIN is s, OFFSET is s + a·b, and UNION is s / (a + b − s). The others divide s by the MEAN,
    the SMALLER or the LARGER of a and b.
    """

    form: int
    of_user: Array
    of_candidate: Array


class Product(NamedTuple):
    """(user × term) @ (term × candidate), corrected."""

    query: Rows
    query_weights: Array
    terms: Rows
    term_weights: Array
    correction: Correction


@hot_helper
def _correct(correction: Correction, user: int, sums: Sums, count: Any) -> None:
    own, others, totals = correction.of_user[user], sums.spare, sums.totals
    # Fetched apart, so that the arithmetic can use vector instructions.
    for place in range(count):
        others[place] = correction.of_candidate[sums.found[place]]
    if correction.form == OFFSET:
        for place in range(count):
            totals[place] += own * others[place]
    elif correction.form == UNION:
        for place in range(count):
            totals[place] /= own + others[place] - totals[place]
    elif correction.form == MEAN:
        for place in range(count):
            totals[place] /= (own + others[place]) / 2
    else:
        for place in range(count):
            is_own = (own < others[place]) == (correction.form == SMALLER)
            totals[place] /= own if is_own else others[place]


@hot_helper
def multiply(product: Product, user: int, sums: Sums) -> tuple[Lookup, Any]:
    """Put the user's row of the product into `sums`. Returns its lookup and its count."""
    query, query_weights, (starts, candidates), weights, correction = product
    first, end, most = query.starts[user], query.starts[user + 1], 0
    is_large = len(sums.table) > CACHED_ENTRIES
    for entry in range(first, end if is_large else first):
        term = query.items[entry]
        most += int(np.int64(starts[term + 1]) - np.int64(starts[term]))
        prefetch(candidates, starts[term])
        prefetch(weights, starts[term])
    lookup, count = lookup_for(sums, most), np.uint32(0)
    for entry in range(first, end):
        if is_large and entry + 2 < end:
            coming = query.items[entry + 2]
            start, stop = np.int64(starts[coming]), np.int64(starts[coming + 1])
            for ahead in range(start + _LINE, min(stop, start + _LINE * _LINES_AHEAD), _LINE):
                prefetch(candidates, ahead)
                prefetch(weights, ahead)
        postings = slice(starts[query.items[entry]], starts[query.items[entry] + 1])
        count = add(
            sums, lookup, count, candidates[postings], weights[postings], query_weights[entry]
        )
    if correction.form != PLAIN:
        _correct(correction, user, sums, count)
    return lookup, count
