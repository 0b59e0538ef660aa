"""The one propagation rule: whom a post reaches, and through whom."""

from typing import NamedTuple

import numpy as np

from recommenders.compiled import Array, Rows, helper
from recommenders.randomness import random_bits, uniform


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
    """One thread's scratch space, and the outcome of the last `propagate`."""

    readers: Array
    heard_from: Array
    """For each of `readers`, the first spreader to reach it."""
    spreaders: Array
    """The author, then each reposter in the order reached."""
    marks: Array
    """For each user, what it is to the current post, above a base that grows with each post."""
    base: Array


_WILLING, _READ, _SPREADING, _STATES = range(4)


@helper
def new_wave(channel: Channel) -> Wave:
    size = len(channel.followers.starts)
    readers, marks = np.empty(size, np.uint32), np.full(size, -1, np.int32)
    return Wave(
        readers, np.empty_like(readers), np.empty_like(readers), marks, np.zeros(1, np.int32)
    )


@helper
def propagate(channel: Channel, wave: Wave, post: int) -> tuple[int, int]:
    """Spread one post. Returns how many `wave.readers` and `wave.spreaders` it has.

    Spreaders send it to their followers. A follower who reads it passes it on if it is one of
    the post's reposters or, at each sending, by chance (an independent cascade).
    """
    followers, marks, readers = channel.followers, wave.marks, wave.readers
    base = wave.base[0]
    wave.base[0] += _STATES
    for entry in range(channel.reposters.starts[post], channel.reposters.starts[post + 1]):
        marks[channel.reposters.items[entry]] = base + _WILLING
    author = channel.authors[post]
    marks[author], wave.spreaders[0] = base + _SPREADING, author
    skims, cascades = channel.read_chance < 1, channel.repost_chance > 0

    reader_count, spreader_count, sent = np.uint64(0), 1, 0
    while sent < spreader_count:
        spreader = wave.spreaders[sent]
        sent += 1
        sending_key = random_bits(channel.repost_key, post, spreader) if cascades else np.uint64(0)
        for entry in range(followers.starts[spreader], followers.starts[spreader + 1]):
            follower = followers.items[entry]
            state = marks[follower] - base
            # No branch here: whether a follower has read it already is a coin toss to the CPU.
            reads = state < _READ
            if skims:
                reads &= uniform(channel.read_key, post, follower) < channel.read_chance
            readers[reader_count], wave.heard_from[reader_count] = follower, spreader
            reader_count += np.uint64(reads)
            marks[follower] = base + (_READ if reads else state)
            passes_on = reads & (state == _WILLING)
            if cascades:
                lucky = uniform(sending_key, 0, follower) < channel.repost_chance
                passes_on |= lucky & (reads | (state == _READ))
            if passes_on:
                marks[follower], wave.spreaders[spreader_count] = base + _SPREADING, follower
                spreader_count += 1
    return np.int64(reader_count), spreader_count  # type: ignore[return-value]
