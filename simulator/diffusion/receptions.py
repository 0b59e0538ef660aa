"""Kernels that read the outcome of propagation. Receptions are counted, never stored."""

from typing import NamedTuple

import numpy as np

from recommenders.compiled import Array, Rows, kernel, share_of
from recommenders.graph import row_holds
from recommenders.prefetch import prefetch
from recommenders.randomness import uniform
from simulator.diffusion.propagation import (
    Channel,
    find_spreaders,
    new_wave,
    propagate,
    reading_followers,
    reads,
)
from simulator.diffusion.schedule import Due

_AHEAD = np.uint64(16)
# What the count needs of a reader lies together, so that a reception costs one cache miss.
READER = np.dtype([("last_visit", np.int32), ("received", np.int32), ("group", np.int32)])


class Tallies(NamedTuple):
    """What the threads count into. Those by user and by group have a row for each thread."""

    readers: Array
    """Of dtype READER. Group 0 is no group."""
    known: Array
    """Each user's receptions of hashtags that it knows."""
    from_own_group: Array
    from_no_group: Array
    """Each group's receptions whose author is of that group, or of none."""
    users_of_hashtag: Array
    receptions_of_hashtag: Array


@kernel
def deal(costs: Array, dearest_first: Array, parts: int) -> Array:
    """A thread for each hashtag: whichever has least to do. One hashtag can be half the work."""
    part_of, loads = np.empty(len(costs), np.int32), np.zeros(parts)
    for tag in dearest_first:
        part_of[tag] = np.argmin(loads)
        loads[part_of[tag]] += costs[tag]
    return part_of


@kernel
def count_receptions(
    channel: Channel,
    posts_by_tag: Rows,
    part_of: Array,
    due: Due,
    tallies: Tallies,
    part: int,
    parts: int,
) -> None:
    """Go hashtag by hashtag, visiting each of its posts."""
    wave, followers = new_wave(channel), channel.followers
    readers, known = tallies.readers[part], tallies.known[part]
    from_own, from_none = tallies.from_own_group[part], tallies.from_no_group[part]
    has_groups = readers["group"].any()
    knowers = np.empty(len(known), np.uint32)
    knows = np.full(len(known), -1, np.int32)
    visit = 0
    for tag in np.flatnonzero(part_of == part):
        posts = posts_by_tag.items[posts_by_tag.starts[tag] : posts_by_tag.starts[tag + 1]]
        # What those who know the hashtag receive of it is their count after, less that before.
        knower_count = 0
        for post in posts:
            author = channel.authors[post]
            if due.written[post] and knows[author] != tag:
                knows[author], knowers[knower_count] = tag, author
                known[author] -= readers[author].received
                knower_count += 1

        visits_before, users, receptions = visit, 0, 0
        for post in posts:
            if not due.published[post]:
                continue
            visit += 1
            author = channel.authors[post]
            group, from_group = readers[author].group, 0
            # The author never receives its own post, so for now it counts as visited.
            authors_visit, readers[author].last_visit = readers[author].last_visit, visit
            for index in range(find_spreaders(channel, wave, post)):
                spreader = wave.spreaders[index]
                sent = followers.items
                start, stop = (
                    np.uint64(followers.starts[spreader]),
                    np.uint64(followers.starts[spreader + 1]),
                )
                if channel.read_chance < 1:
                    sent, start = wave.readers, np.uint64(0)
                    stop = np.uint64(reading_followers(channel, post, spreader, sent))
                for entry in range(start, stop):
                    prefetch(readers, sent[min(entry + _AHEAD, stop - np.uint64(1))])
                    reader = readers[sent[entry]]
                    # No branches: whether a reader is new is a coin toss to the processor.
                    new = reader.last_visit != visit
                    users += reader.last_visit <= visits_before
                    receptions += new
                    reader.received += new
                    reader.last_visit = visit
                    from_group += new & (reader.group == group)
                    if has_groups and not group:
                        from_none[reader.group] += new
            from_own[group] += from_group
            readers[author].last_visit = authors_visit
        tallies.users_of_hashtag[tag], tallies.receptions_of_hashtag[tag] = users, receptions
        for author in knowers[:knower_count]:
            known[author] += readers[author].received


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
    channel: Channel, posts: Array, asking: Array, key: int, part: int, parts: int
) -> Array:
    """For each `asking` user, a random one of the authors whom it read only through a repost.

    As `draw << 32 | author`, so that the highest over all threads is the choice; −1 for none.
    """
    wave, followers = new_wave(channel), channel.followers
    choices = np.full(len(asking), -1, np.int64)
    for index in share_of(len(posts), part, parts):
        post = posts[index]
        author = channel.authors[post]
        for place in range(1, find_spreaders(channel, wave, post)):
            reposter = wave.spreaders[place]
            for entry in range(followers.starts[reposter], followers.starts[reposter + 1]):
                user = followers.items[entry]
                if asking[user] and user != author and reads(channel, post, user):
                    choice = np.int64(uniform(key, post, user) * 2**31) << 32 | author
                    if choice > choices[user] and not row_holds(followers, author, user):
                        choices[user] = choice
    return choices
