"""The one propagation rule: whom a post reaches, and through whom."""

import math
from typing import NamedTuple

import numpy as np

from recommenders.compiled import Array, Rows, helper, hot_helper
from recommenders.graph import row_holds
from recommenders.randomness import Whole, random_bits


class Channel(NamedTuple):
    """Everything that decides how this step's posts travel."""

    followers: Rows
    authors: Array
    reposters: Rows
    """For each post, who passes it on if it reaches them."""
    read_chance: float
    read_key: int
    repost_chance: float
    repost_key: int


class Wave(NamedTuple):
    """One thread's scratch space, and the outcome for the last post."""

    spreaders: Array
    """The author, then each reposter in the order reached."""
    readers: Array
    heard_from: Array
    """For each of `readers`, the first spreader to reach it."""
    marked: Array
    """False for every user between calls."""


@helper
def new_wave(channel: Channel) -> Wave:
    size = len(channel.followers.starts)
    users = np.empty(size, np.uint32)
    return Wave(users, np.empty_like(users), np.empty_like(users), np.zeros(size, np.bool_))


@hot_helper
def _is_lucky(key: Whole, post: int, user: int, chance: float) -> bool:
    """`uniform(key, post, user) < chance` in whole numbers, so that a loop over it vectorises."""
    draw = np.int64(random_bits(key, post, user) >> np.uint64(11))
    return bool(draw < math.ceil(chance * 2.0**53))


@hot_helper
def reads(channel: Channel, post: int, user: int) -> bool:
    """Whether a user reads a post that is sent to it, however often it is sent."""
    return channel.read_chance == 1 or _is_lucky(channel.read_key, post, user, channel.read_chance)


@hot_helper
def reading_followers(channel: Channel, post: int, spreader: int, into: Array) -> int:
    """Write the spreader's followers who read the post `into`, and return their number."""
    start, stop = channel.followers.starts[spreader], channel.followers.starts[spreader + 1]
    followers, size, count = channel.followers.items, np.uint64(stop - start), np.uint64(0)
    for index in range(size):
        into[index] = _is_lucky(
            channel.read_key, post, followers[start + index], channel.read_chance
        )
    for index in range(size):
        is_read, into[count] = into[index], followers[start + index]
        count += is_read
    return count  # type: ignore[return-value]


@hot_helper
def find_spreaders(channel: Channel, wave: Wave, post: int) -> int:
    """Fill `wave.spreaders`, and return their number.

    Spreaders send a post to their followers. A follower who reads it passes it on if it is one
    of the post's reposters or, at each sending, by chance (an independent cascade).
    """
    followers, reposters = channel.followers, channel.reposters
    wave.spreaders[0], wave.marked[channel.authors[post]] = channel.authors[post], True
    first, end = reposters.starts[post], reposters.starts[post + 1]
    count, sent = 1, 0
    while sent < count:
        spreader = wave.spreaders[sent]
        sent += 1
        start, stop = followers.starts[spreader], followers.starts[spreader + 1]
        # Look the shorter list up in the longer: a hub's followers need not be read here.
        if stop - start < end - first:
            for entry in range(start, stop):
                if row_holds(reposters, post, followers.items[entry]):
                    count += _joins(channel, wave, post, followers.items[entry], count)
        else:
            for entry in range(first, end):
                user = reposters.items[entry]
                if not wave.marked[user] and row_holds(followers, spreader, user):
                    count += _joins(channel, wave, post, user, count)
        if channel.repost_chance > 0:
            key = random_bits(channel.repost_key, post, spreader)
            lucky = 0
            for entry in range(start, stop):
                lucky += _is_lucky(key, 0, followers.items[entry], channel.repost_chance)
            for entry in range(start, stop if lucky else start):
                if _is_lucky(key, 0, followers.items[entry], channel.repost_chance):
                    count += _joins(channel, wave, post, followers.items[entry], count)
    for index in range(count):
        wave.marked[wave.spreaders[index]] = False
    return count


@hot_helper
def _joins(channel: Channel, wave: Wave, post: int, user: int, place: int) -> bool:
    """Make a willing user the spreader at `place`, unless it is one or does not read the post."""
    if wave.marked[user] or not reads(channel, post, user):
        return False
    wave.marked[user], wave.spreaders[place] = True, user
    return True


@helper
def propagate(channel: Channel, wave: Wave, post: int) -> tuple[int, int]:
    """Fill the whole wave for one post. Returns its numbers of readers and of spreaders."""
    spreader_count = find_spreaders(channel, wave, post)
    followers, author, count = channel.followers, channel.authors[post], 0
    for spreader in wave.spreaders[:spreader_count]:
        for entry in range(followers.starts[spreader], followers.starts[spreader + 1]):
            user = followers.items[entry]
            if user != author and not wave.marked[user] and reads(channel, post, user):
                wave.marked[user], wave.readers[count] = True, user
                wave.heard_from[count] = spreader
                count += 1
    for index in range(count):
        wave.marked[wave.readers[index]] = False
    return count, spreader_count
