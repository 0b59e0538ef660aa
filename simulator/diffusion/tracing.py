"""Kernels that follow posts to single readers."""

from typing import NamedTuple

import numpy as np

from recommenders.kernels.cascades import (
    Channel,
    Relays,
    Wave,
    find_readers,
    new_wave,
    pass_on,
    propagate,
    reads,
    recall_spreaders,
)
from recommenders.kernels.compiled import Array, Rows, helper, kernel, share_of
from recommenders.kernels.hashing import uniform
from recommenders.kernels.search import row_holds

POST, READER, HEARD_FROM, REPOSTED = range(4)
"""The columns of a table of reads."""


class LateReposts(NamedTuple):
    """Posts of earlier steps that are passed on now. Row i of each is for `posts[i]`."""

    posts: Array
    senders: Rows
    had_read: Rows


@kernel
def trace(channel: Channel, posts: Array, only_reader: int) -> Array:
    """The reads of these posts by one reader, or for −1 by any."""
    wave, rows, count = new_wave(channel), np.empty((64, 4), np.int32), 0
    for post in posts:
        reader_count, spreader_count = propagate(channel, wave, post)
        rows, count = _noted(rows, count, wave, post, reader_count, spreader_count, only_reader)
    return rows[:count]


@kernel
def trace_late(channel: Channel, late: LateReposts) -> Array:
    """The reads that late reposts lead to. Nobody reads a post for a second time."""
    wave, rows, count = new_wave(channel), np.empty((64, 4), np.int32), 0
    for index, post in enumerate(late.posts):
        senders = late.senders.items[late.senders.starts[index] : late.senders.starts[index + 1]]
        had_read = late.had_read.items[
            late.had_read.starts[index] : late.had_read.starts[index + 1]
        ]
        for place, sender in enumerate(senders):
            wave.spreaders[place] = sender
        _mark(wave, had_read, True)
        wave.marked[channel.authors[post]] = True
        spreader_count = pass_on(channel, wave, post, len(senders))
        _mark(wave, had_read, True)
        reader_count = find_readers(channel, wave, post, spreader_count)
        _mark(wave, had_read, False)
        wave.marked[channel.authors[post]] = False
        rows, count = _noted(rows, count, wave, post, reader_count, spreader_count, -1)
    return rows[:count]


@helper
def _mark(wave: Wave, users: Array, value: bool) -> None:
    for user in users:
        wave.marked[user] = value


@helper
def _noted(
    rows: Array, count: int, wave: Wave, post: int, readers: int, spreaders: int, only_reader: int
) -> tuple[Array, int]:
    """The table with one post's reads, and its new length."""
    if count + readers > len(rows):
        longer = np.empty((2 * (count + readers), 4), np.int32)
        for row in range(count):
            for column in range(4):
                longer[row, column] = rows[row, column]
        rows = longer
    _mark(wave, wave.spreaders[:spreaders], True)
    for index in range(readers):
        reader = wave.readers[index]
        if only_reader < 0 or reader == only_reader:
            rows[count, POST], rows[count, READER] = post, reader
            rows[count, HEARD_FROM], rows[count, REPOSTED] = (
                wave.heard_from[index],
                wave.marked[reader],
            )
            count += 1
    _mark(wave, wave.spreaders[:spreaders], False)
    return rows, count


@kernel
def by_reader(reads: Array, user_count: int) -> tuple[Array, Array]:
    """Where each reader's reads start, and the reads in that order."""
    starts = np.zeros(user_count + 1, np.int64)
    for reader in reads[:, READER]:
        starts[reader + 1] += 1
    starts = np.cumsum(starts)
    places, grouped = starts.copy(), np.empty_like(reads)
    for row in range(len(reads)):
        place = places[reads[row, READER]]
        places[reads[row, READER]] += 1
        for column in range(4):
            grouped[place, column] = reads[row, column]
    return starts, grouped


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
                    choice = drawn(key, post, user, author)
                    if choice > choices[user] and not row_holds(followers, author, user):
                        choices[user] = choice
    return choices


@helper
def drawn(key: int, post: int, user: int, author: int) -> int:
    return np.int64(uniform(key, post, user) * 2**31) << 32 | author  # type: ignore[return-value]


@kernel
def draw_late_authors(channel: Channel, late_reads: Array, key: int, choices: Array) -> None:
    """Raise `choices` as `draw_reposted_authors` would, by the reads of late reposts."""
    for row in range(len(late_reads)):
        post, user = late_reads[row, POST], late_reads[row, READER]
        author = channel.authors[post]
        if not row_holds(channel.followers, author, user):
            choices[user] = max(choices[user], drawn(key, post, user, author))
