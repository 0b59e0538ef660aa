"""Kernels that follow posts to single readers."""

from typing import NamedTuple

import numpy as np

from recommenders.components.memory import require_memory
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
from recommenders.kernels.compiled import (
    Array,
    Rows,
    helper,
    in_parallel,
    inlined,
    kernel,
    share_of,
    thread_count,
)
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
        if only_reader < 0 or wave.readers[index] == only_reader:
            _write(rows, count, wave, post, index)
            count += 1
    _mark(wave, wave.spreaders[:spreaders], False)
    return rows, count


def reads_by_reader(channel: Channel, posts: Array, late_reads: Array) -> tuple[Array, Array]:
    """Everyone's reads, a reader's together, and where each one's start.

    Posts spread twice, first to count and then to write, which is quicker than sorting the reads.
    """
    user_count = len(channel.followers.starts) - 1
    late = late_reads[np.argsort(late_reads[:, READER], kind="stable")]
    sizes = np.zeros((thread_count() + 1, user_count), np.int64)
    sizes[0] = np.bincount(late[:, READER], minlength=user_count)
    in_parallel(_place_reads, channel, posts, sizes[1:], np.empty((0, 4), np.int32))
    starts = np.append(0, sizes.sum(axis=0).cumsum())
    require_memory({"Let fewer agents ask for their timeline": starts[-1] * 16})
    reads = np.empty((starts[-1], 4), np.int32)
    turns = np.arange(len(late)) - np.searchsorted(late[:, READER], late[:, READER])
    reads[starts[late[:, READER]] + turns] = late
    in_parallel(_place_reads, channel, posts, starts[:-1] + sizes.cumsum(axis=0)[:-1], reads)
    return starts, reads


@kernel
def _place_reads(
    channel: Channel, posts: Array, places: Array, reads: Array, part: int, parts: int
) -> None:
    """Advance each reader's place for each read, and write the read there if there is a table."""
    wave, own = new_wave(channel), places[part]
    for post in posts[len(posts) * part // parts : len(posts) * (part + 1) // parts]:
        reader_count, spreader_count = propagate(channel, wave, post)
        _mark(wave, wave.spreaders[:spreader_count], True)
        for index in range(reader_count):
            if len(reads):
                _write(reads, own[wave.readers[index]], wave, post, index)
            own[wave.readers[index]] += 1
        _mark(wave, wave.spreaders[:spreader_count], False)


@inlined
def _write(reads: Array, row: int, wave: Wave, post: int, index: int) -> None:
    """The spreaders are marked."""
    reader = wave.readers[index]
    reads[row, POST], reads[row, READER] = post, reader
    reads[row, HEARD_FROM], reads[row, REPOSTED] = wave.heard_from[index], wave.marked[reader]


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
