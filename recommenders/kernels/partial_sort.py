"""Finding and ordering the best few of many scores, with few branches to mispredict.

A heap is the textbook way, and several times slower for a pool of 100.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from recommenders.kernels.compiled import Array, helper, hot_helper

LOWEST = float(np.finfo(np.float64).min)
_MOST_BUCKETS = 1024
_FEW = 12


class Sorter(NamedTuple):
    """Entries are ordered upwards by `keys`, then `minor_keys`. The rest is scratch space."""

    keys: Array
    minor_keys: Array
    spare: Array
    counts: Array
    unsorted: Array


@helper
def new_sorter(size: int) -> Sorter:
    keys, spare = np.empty(size, np.uint64), np.empty((size, 2), np.uint64)
    counts, unsorted = np.empty(_MOST_BUCKETS, np.int64), np.empty((size // _FEW + 1, 2), np.int64)
    return Sorter(keys, np.empty_like(keys), spare, counts, unsorted)


@hot_helper
def descending_key(score: float) -> np.uint64:
    """A whole number that falls as the score rises."""
    bits = np.float64(score + 0.0).view(np.int64)
    return np.uint64(bits if bits < 0 else bits ^ 0x7FFFFFFFFFFFFFFF)


@hot_helper
def likely_floor(scores: Array, count: int, enough: int, maxima: Array) -> float:
    """A score that a little over `enough` of the first `count` scores reach, if any does."""
    if count < 2 * enough:
        return LOWEST
    # If enough groups have a score that high, so do enough scores.
    groups = np.uint64(min(count, 2 * enough))
    for group in range(groups):
        maxima[group] = LOWEST
    for first in range(0, count, np.int64(groups)):
        for group in range(np.uint64(min(int(np.int64(groups)), count - first))):
            score = scores[np.uint64(first) + group]
            maxima[group] = score if score > maxima[group] else maxima[group]
    low, high = -LOWEST, LOWEST
    for group in range(groups):
        low = min(low, maxima[group]) if maxima[group] > LOWEST else low
        high = max(high, maxima[group])
    for _ in range(8):
        middle, reach = low / 2 + high / 2, 0
        for group in range(groups):
            reach += maxima[group] >= middle
        low, high = (middle, high) if reach >= enough else (low, middle)
    floor = -LOWEST
    for group in range(groups):
        floor = min(floor, maxima[group]) if maxima[group] >= low else floor
    return floor


@hot_helper
def sort_first(sorter: Sorter, size: int, wanted: int) -> None:
    """Put the lowest `wanted` of `size` distinct entries first, in order.

    A radix sort from the top bits down, which leaves buckets of a few to an insertion sort.
    """
    keys, minor_keys, spare, counts, unsorted = sorter
    unsorted[0, 0], unsorted[0, 1] = 0, size
    waiting, end = int(size > _FEW), size
    while waiting:
        waiting -= 1
        first, last = np.uint64(unsorted[waiting, 0]), np.uint64(unsorted[waiting, 1])
        low, high = _extremes(keys, first, last)
        column = int(low == high)
        if column:
            low, high = _extremes(minor_keys, first, last)
        buckets = min(2 * int(np.int64(last - first)), _MOST_BUCKETS)
        shift = np.uint64(max(0, math.frexp(np.float64(high - low) / (buckets - 1))[1]))
        buckets = int(np.int64((high - low) >> shift)) + 1
        for bucket in range(buckets):
            counts[bucket] = 0
        for entry in range(first, last):
            spare[entry, 0], spare[entry, 1] = keys[entry], minor_keys[entry]
            counts[(spare[entry, column] - low) >> shift] += 1
        start = np.int64(first)
        for bucket in range(buckets):
            stop = start + counts[bucket]
            if stop - start > _FEW and start < wanted:
                unsorted[waiting, 0], unsorted[waiting, 1] = start, stop
                waiting += 1
            end = min(end, stop) if stop >= wanted else end
            counts[bucket], start = start, stop
        for entry in range(first, last):
            digit = (spare[entry, column] - low) >> shift
            to = np.uint64(counts[digit])
            counts[digit] += 1
            keys[to], minor_keys[to] = spare[entry, 0], spare[entry, 1]

    for index in range(1, end):
        key, minor, place = keys[index], minor_keys[index], index
        while place and (keys[place - 1], minor_keys[place - 1]) > (key, minor):
            keys[place], minor_keys[place] = keys[place - 1], minor_keys[place - 1]
            place -= 1
        keys[place], minor_keys[place] = key, minor


@hot_helper
def _extremes(values: Array, first: Any, last: Any) -> tuple[Any, Any]:
    low = high = values[first]
    for entry in range(first, last):
        low, high = min(low, values[entry]), max(high, values[entry])
    return low, high
