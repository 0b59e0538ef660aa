"""Kernels that read the outcome of propagation. Receptions are counted, never stored."""

import numpy as np

from recommenders.compiled import Array, Rows, kernel, share_of
from recommenders.randomness import uniform
from simulator.diffusion.propagation import Channel, new_wave, propagate

ALL, KNOWN, OUTSIDE, GROUPED = range(4)
USERS, RECEPTIONS = range(2)
NO_GROUP = -1


@kernel
def count_receptions(
    channel: Channel,
    posts_by_tag: Rows,
    published: Array,
    written: Array,
    groups: Array,
    of_tag: Array,
    part: int,
    parts: int,
) -> Array:
    """Fill `of_tag` with each hashtag's USERS reached and RECEPTIONS, and return users' counts.

    Those are ALL receptions, those of KNOWN hashtags, those of authors with a group (GROUPED),
    and those of authors OUTSIDE the reader's group. `groups` may be empty.
    """
    wave = new_wave(channel)
    user_count = len(channel.followers.starts) - 1
    of_user = np.zeros((4, user_count), np.int64)
    in_tag = np.zeros(user_count, np.int32)
    reached = np.empty(user_count + 1, np.uint32)
    for tag in share_of(len(posts_by_tag.starts) - 1, part, parts):
        posts = posts_by_tag.items[posts_by_tag.starts[tag] : posts_by_tag.starts[tag + 1]]
        count = np.uint64(0)
        for post in posts:
            if not published[post]:
                continue
            reader_count = propagate(channel, wave, post)[0]
            for index in range(reader_count):
                reader = wave.readers[index]
                reached[count] = reader
                count += np.uint64(in_tag[reader] == 0)
                in_tag[reader] += 1
            of_tag[RECEPTIONS, tag] += reader_count
            group = groups[channel.authors[post]] if len(groups) else NO_GROUP
            if group != NO_GROUP:
                for index in range(reader_count):
                    reader = wave.readers[index]
                    of_user[GROUPED, reader] += 1
                    of_user[OUTSIDE, reader] += groups[reader] != group
        of_tag[USERS, tag] = count
        for reader in reached[:count]:
            of_user[ALL, reader] += in_tag[reader]
        for post in posts:
            if written[post]:
                author = channel.authors[post]
                of_user[KNOWN, author] += in_tag[author]
                in_tag[author] = 0
        for reader in reached[:count]:
            in_tag[reader] = 0
    return of_user


@kernel
def trace(channel: Channel, posts: Array, only_reader: int) -> Array:
    """Rows of (post, reader, spreader heard from, whether it reposted); −1 means any reader."""
    wave = new_wave(channel)
    passed_on = np.full(len(wave.marks), -1, np.int32)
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
def draw_reposted_authors(channel: Channel, posts: Array, key: int, part: int, parts: int) -> Array:
    """For each user, a random one of the authors whom it read only through a repost.

    As `draw << 32 | author`, so that the highest over all threads is the choice; −1 for none.
    """
    wave = new_wave(channel)
    choices = np.full(len(channel.followers.starts) - 1, -1, np.int64)
    for index in share_of(len(posts), part, parts):
        post = posts[index]
        author = channel.authors[post]
        for place in range(propagate(channel, wave, post)[0]):
            if wave.heard_from[place] != author:
                reader = wave.readers[place]
                draw = np.int64(uniform(key, post, reader) * 2**31)
                choices[reader] = max(choices[reader], draw << 32 | author)
    return choices
