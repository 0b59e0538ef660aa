"""The one propagation rule: whom a post reaches, and through whom."""

import math
from typing import NamedTuple

import numpy as np

from recommenders.kernels.compiled import (
    Array,
    Rows,
    as_input,
    helper,
    hot_helper,
    in_parallel,
    inlined,
    kernel,
    share_of,
)
from recommenders.kernels.hashing import Whole, random_bits
from recommenders.kernels.search import row_holds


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


class Relays(NamedTuple):
    """The reposters that each post reaches, found once for all its hashtags."""

    firsts: Array
    """Where each post's lie in `users`; −1 if there was no room, as in a runaway cascade."""
    counts: Array
    users: Array
    """An equal stretch for each thread."""
    sendings: Array
    """For each post, how many followers they have in all."""


@helper
def new_wave(channel: Channel) -> Wave:
    size = len(channel.followers.starts)
    users = np.empty(size, np.uint32)
    return Wave(users, np.empty_like(users), np.empty_like(users), np.zeros(size, np.bool_))


@hot_helper
def _succeeds(key: Whole, post: int, user: int, chance: float) -> bool:
    """`uniform(key, post, user) < chance` in whole numbers, so that a loop over it vectorises."""
    draw = np.int64(random_bits(key, post, user) >> np.uint64(11))
    return bool(draw < math.ceil(chance * 2.0**53))


@hot_helper
def reads(channel: Channel, post: int, user: int) -> bool:
    """Whether a user reads a post that is sent to it, however often it is sent."""
    return channel.read_chance == 1 or _succeeds(channel.read_key, post, user, channel.read_chance)


@hot_helper
def keep_readers(
    key: int, chance: float, posts: Array, followers: Array, readers: Array, counts: Array
) -> int:
    """Write those `followers` who read any of the posts, and how many. Returns their number."""
    for index in range(len(followers)):
        counts[index] = 0
    for post in posts:
        for index in range(len(followers)):
            counts[index] += _succeeds(key, post, followers[index], chance)
    kept = np.uint64(0)
    for index in range(len(followers)):
        count = counts[index]
        readers[kept], counts[kept] = followers[index], count
        kept += np.uint64(count > 0)
    return kept  # type: ignore[return-value]


@hot_helper
def find_spreaders(channel: Channel, wave: Wave, post: int) -> int:
    """Fill `wave.spreaders`, and return their number.

    Spreaders send a post to their followers. A follower who reads it passes it on if it is one
    of the post's reposters or, at each sending, by chance (an independent cascade).
    """
    wave.spreaders[0] = channel.authors[post]
    return pass_on(channel, wave, post, 1)


@inlined
def pass_on(channel: Channel, wave: Wave, post: int, count: int) -> int:
    """`find_spreaders`, from the first `count` of `wave.spreaders`. Marked users take no part."""
    followers, reposters = channel.followers, channel.reposters
    first, end = reposters.starts[post], reposters.starts[post + 1]
    for index in range(count):
        wave.marked[wave.spreaders[index]] = True
    sent = 0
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
            successes = 0
            for entry in range(start, stop):
                successes += _succeeds(key, 0, followers.items[entry], channel.repost_chance)
            for entry in range(start, stop if successes else start):
                if _succeeds(key, 0, followers.items[entry], channel.repost_chance):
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


@kernel
def find_relays(channel: Channel, posts: Array, relays: Relays, part: int, parts: int) -> None:
    wave, starts = new_wave(channel), channel.followers.starts
    room = len(relays.users) // parts
    place, end = part * room, (part + 1) * room
    for index in share_of(len(posts), part, parts):
        post = posts[index]
        count = relays.counts[post] = find_spreaders(channel, wave, post) - 1
        fits = place + count <= end
        relays.firsts[post] = place if fits else -1
        for reposter in wave.spreaders[1 : count + 1]:
            relays.sendings[post] += starts[reposter + 1] - starts[reposter]
            if fits:
                relays.users[place] = reposter
                place += 1


@hot_helper
def recall_spreaders(channel: Channel, relays: Relays, wave: Wave, post: int) -> int:
    """`find_spreaders`, from what `find_relays` kept."""
    if relays.firsts[post] < 0:
        return find_spreaders(channel, wave, post)
    wave.spreaders[0] = channel.authors[post]
    for index in range(relays.counts[post]):
        wave.spreaders[index + 1] = relays.users[relays.firsts[post] + index]
    return relays.counts[post] + 1


@helper
def propagate(channel: Channel, wave: Wave, post: int) -> tuple[int, int]:
    """Fill the whole wave for one post. Returns its numbers of readers and of spreaders."""
    spreader_count = find_spreaders(channel, wave, post)
    return find_readers(channel, wave, post, spreader_count), spreader_count


@helper
def find_readers(channel: Channel, wave: Wave, post: int, spreader_count: int) -> int:
    """Fill `wave.readers`, and return their number. Marked users read nothing."""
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
    return count


def relays_of(channel: Channel, posts: Array, room: int = 0) -> Relays:
    """With `room` for so many reposters. Those that do not fit are only counted."""
    firsts, counts, sendings = np.zeros((3, len(channel.authors)), np.int64)
    relays = Relays(firsts, counts, np.empty(room, np.uint32), sendings)
    in_parallel(find_relays, channel, posts, relays)
    return relays


def count_carried(followers: Rows, authors: Array, reposters: Rows, posts: Array) -> int:
    """How many of their reposters these posts reach, directly or through other reposters."""
    channel = Channel(followers, as_input(authors, np.int32), reposters, 1.0, 0, 0.0, 0)
    return int(relays_of(channel, posts).counts.sum())
