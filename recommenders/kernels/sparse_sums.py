"""Adding up values by candidate, for one user after another.

An array with a sum for everyone is the usual way. With a million users nearly every addition then
misses the processor's cache, so here the sums lie side by side, and a small table finds them.
"""

from typing import Any, NamedTuple

import numpy as np

from recommenders.kernels.compiled import Array, helper, hot_helper

# A table this long stays in the cache, and is then quicker without hashing.
CACHED_ENTRIES = 2**16
_ENTRIES_A_SUM = 8
_GOLDEN = np.uint32(0x9E3779B1)


class Sums(NamedTuple):
    """The first `count` of `found` have the sums in `totals`.

    Callers keep the count, in a register. It and the candidates are uint32.
    """

    found: Array
    totals: Array
    spare: Array
    table: Array
    """A candidate's entry is `base` plus its place. Lower ones are left from earlier users."""
    base: Array


class Lookup(NamedTuple):
    """Where one user's candidates are in the table."""

    base: Any
    shift: Any
    """The bits to drop from a candidate's hash. 0 means that the candidate is its own entry."""


@helper
def new_sums(user_count: int) -> Sums:
    size = 1
    while size < user_count:
        size *= 2
    found, totals = np.empty(user_count + 1, np.uint32), np.zeros(user_count + 1)
    return Sums(
        found, totals, np.empty(user_count), np.zeros(size, np.uint32), np.ones(1, np.uint32)
    )


@hot_helper
def lookup_for(sums: Sums, most: int) -> Lookup:
    """For a user who will add to `most` candidates at most."""
    bits = 8
    while 1 << bits < _ENTRIES_A_SUM * most:
        bits += 1
    hashed = len(sums.table) > max(CACHED_ENTRIES, 1 << bits)
    return Lookup(sums.base[0], np.uint32(32 - bits if hashed else 0))


@hot_helper
def _place(sums: Sums, lookup: Lookup, count: Any, entry: Any) -> Any:
    # A free entry wraps round to a large number. A branch here would often be mispredicted.
    return min(np.uint32(sums.table[entry] - lookup.base), count)


@hot_helper
def _entry(sums: Sums, lookup: Lookup, count: Any, candidate: Any) -> Any:
    """The candidate's entry, or the free one that it would take."""
    if not lookup.shift:
        return candidate
    sums.found[count] = candidate
    entry = np.uint32(candidate * _GOLDEN) >> lookup.shift
    while sums.found[_place(sums, lookup, count, entry)] != candidate:
        entry = (entry + np.uint32(1)) & (np.uint32(0xFFFFFFFF) >> lookup.shift)
    return entry


@hot_helper
def _add_at(sums: Sums, lookup: Lookup, count: Any, entry: Any, candidate: Any, value: Any) -> Any:
    is_new, place = sums.table[entry] < lookup.base, _place(sums, lookup, count, entry)
    sums.table[entry], sums.found[count] = place + lookup.base, candidate
    sums.totals[place] += value
    return np.uint32(count + np.uint32(is_new))


@hot_helper
def add(
    sums: Sums, lookup: Lookup, count: Any, candidates: Array, values: Array, factor: float
) -> Any:
    """Add factor · values to these candidates' sums, and return the new count."""
    # The compiler does not take this test out of the loop by itself.
    if not lookup.shift:
        for index in range(len(candidates)):
            candidate = candidates[index]
            count = _add_at(sums, lookup, count, candidate, candidate, factor * values[index])
        return count
    for index in range(len(candidates)):
        entry = _entry(sums, lookup, count, candidates[index])
        count = _add_at(sums, lookup, count, entry, candidates[index], factor * values[index])
    return count


@hot_helper
def place_of(sums: Sums, lookup: Lookup, count: Any, candidate: Any) -> Any:
    """Where the candidate's sum is. With none that is `count`, whose total is 0."""
    return _place(sums, lookup, count, _entry(sums, lookup, count, candidate))


@hot_helper
def with_room(sums: Sums, lookup: Lookup, count: Any, more: int) -> Lookup:
    """The lookup to go on with, before up to `more` candidates join those that are there."""
    if lookup_for(sums, count + more).shift >= lookup.shift:
        return lookup
    sums.base[0] += count
    wider = lookup_for(sums, count + more)
    for place in range(count):
        sums.table[_entry(sums, wider, np.uint32(place), sums.found[place])] = wider.base + place
    return wider


@hot_helper
def clear(sums: Sums, count: Any) -> None:
    for place in range(count):
        sums.totals[place] = 0
    sums.base[0] += count
    if sums.base[0] >= 2**31:
        for entry in range(len(sums.table)):
            sums.table[entry] = 0
        sums.base[0] = 1
