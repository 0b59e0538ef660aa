"""Precedence: of two candidates with one score, the lower hash of (user, candidate) wins.

Ids often follow crawl order, so an order by id would leak the answer. For one user the
hash is a permutation of the candidates. It can be undone, so a million equal candidates can be
walked in order of precedence without hashing them all.
"""

from typing import NamedTuple

import numpy as np

from recommenders.kernels.compiled import helper
from recommenders.kernels.hashing import random_bits

_MULTIPLIER = 0x2545F491
_INVERSE = pow(_MULTIPLIER, -1, 2**31)


class Precedence(NamedTuple):
    """One user's permutation of 0..mask."""

    mask: int
    shift: int
    keys: tuple[int, int, int, int]


@helper
def precedence_for(key: int, user: int, user_count: int) -> Precedence:
    bits = 8
    while 1 << bits < user_count:
        bits += 1
    mask = (1 << bits) - 1
    first, second = np.int64(random_bits(key, user, 0)), np.int64(random_bits(key, user, 1))
    keys = (first & mask, (first >> 32) & mask, second & mask, (second >> 32) & mask)
    # A shift of at least half the bits makes `x ^= x >> shift` its own inverse.
    return Precedence(mask, (bits + 1) // 2, keys)  # type: ignore[arg-type]


@helper
def rank_of(order: Precedence, candidate: int) -> int:
    # Kept to 32 bits, in which a loop over candidates can use vector instructions.
    rank = np.uint32(candidate)
    for key in order.keys[:3]:
        rank = np.uint32(((rank + key) * _MULTIPLIER) & order.mask)
        rank = np.uint32(rank ^ (rank >> (order.shift & 31)))
    return int(np.uint32(rank ^ order.keys[3]))


@helper
def candidate_at(order: Precedence, rank: int) -> int:
    """The inverse of `rank_of`. It may be past the last user."""
    candidate = rank ^ order.keys[3]
    for key in (order.keys[2], order.keys[1], order.keys[0]):
        candidate ^= candidate >> order.shift
        candidate = (candidate * _INVERSE - key) & order.mask
    return candidate
