"""Kernels that follow posts to single readers."""

import numpy as np

from recommenders.kernels.cascades import (
    Channel,
    Relays,
    new_wave,
    propagate,
    reads,
    recall_spreaders,
)
from recommenders.kernels.compiled import Array, kernel, share_of
from recommenders.kernels.hashing import uniform
from recommenders.kernels.search import row_holds


@kernel
def trace(channel: Channel, posts: Array, only_reader: int) -> Array:
    """Rows of (post, reader, spreader heard from, whether it reposted); −1 means any reader."""
    wave = new_wave(channel)
    passed_on = np.full(len(wave.marked), -1, np.int32)
    rows = np.empty((64, 4), np.int32)
    count = 0
    for post in posts:
        reader_count, spreader_count = propagate(channel, wave, post)
        passed_on[wave.spreaders[:spreader_count]] = post
        for index in range(reader_count):
            reader = wave.readers[index]
            if only_reader < 0 or reader == only_reader:
                if count == len(rows):
                    rows = np.concatenate((rows, rows))
                rows[count, 0], rows[count, 1] = post, reader
                rows[count, 2], rows[count, 3] = wave.heard_from[index], passed_on[reader] == post
                count += 1
    return rows[:count]


@kernel
def draw_reposted_authors(
    channel: Channel, relays: Relays, posts: Array, asking: Array, key: int, part: int, parts: int
) -> Array:
    """For each `asking` user, a random one of the authors whom it read only through a repost.

    As `draw << 32 | author`, so that the highest over all threads is the choice; −1 for none.
    """
    wave, followers = new_wave(channel), channel.followers
    choices = np.full(len(asking), -1, np.int64)
    for index in share_of(len(posts), part, parts):
        post = posts[index]
        author = channel.authors[post]
        for place in range(1, recall_spreaders(channel, relays, wave, post)):
            reposter = wave.spreaders[place]
            for entry in range(followers.starts[reposter], followers.starts[reposter + 1]):
                user = followers.items[entry]
                if asking[user] and user != author and reads(channel, post, user):
                    choice = np.int64(uniform(key, post, user) * 2**31) << 32 | author
                    if choice > choices[user] and not row_holds(followers, author, user):
                        choices[user] = choice
    return choices
