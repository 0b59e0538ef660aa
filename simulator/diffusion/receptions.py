"""Counting receptions, hashtag by hashtag. They are never stored."""

from typing import NamedTuple

import numpy as np

from recommenders import Graph
from recommenders.kernels.cascades import (
    Channel,
    Relays,
    Wave,
    keep_readers,
    new_wave,
    recall_spreaders,
)
from recommenders.kernels.compiled import Array, Rows, in_parallel, inlined, kernel, thread_count
from recommenders.kernels.prefetch import prefetch
from recommenders.posts import Corpus
from simulator.diffusion.schedule import Publication

EVERY_THREAD = -1
_AHEAD = np.uint64(16)
# Turning to a post or a spreader takes as long as sending to about this many followers.
_OVERHEAD = 10
# What the count needs of a reader lies together, so that a reception costs one cache miss.
_READER = np.dtype(
    [
        *((name, np.int32) for name in ("last_visit", "batch", "received", "group", "hashtags")),
        # Its receptions before those of its latest hashtag, and Σ c lg c over those hashtags.
        ("settled", np.int32),
        ("concentration", np.int64),
    ]
)
# In whole numbers, no order of adding changes that sum.
_FIXED_POINT = 2**26


class Counts(NamedTuple):
    """Receptions: one is a (reader, post, hashtag)."""

    received: Array
    """For each user."""
    novel: Array
    """For each user, those of hashtags that it does not know."""
    hashtags: Array
    """For each user, how many different ones it received."""
    entropy: Array
    """For each user, that of its receptions' hashtags, in bits."""
    of_author: Array
    """For each user, the receptions of its own posts."""
    from_any_group: Array
    """For each group, those whose author has a group."""
    from_other_groups: Array
    """For each group, those whose author is of another."""
    users_of_hashtag: Array
    receptions_of_hashtag: Array


class _Tallies(NamedTuple):
    """What the threads count into, a row each."""

    readers: Array
    """Of dtype _READER. Group 0 is no group."""
    known: Array
    """Each user's receptions of hashtags that it knows."""
    of_author: Array
    from_own_group: Array
    from_no_group: Array
    """Each group's receptions whose author is of that group, or of none."""
    users_of_hashtag: Array
    receptions_of_hashtag: Array


class _ThreadCounts(NamedTuple):
    """One thread's own rows and scratch space."""

    readers: Array
    from_own_group: Array
    from_no_group: Array
    has_groups: bool
    reading: Array
    posts_read: Array
    """Under `attention.read`: a spreader's followers who read, and how many posts each."""
    terms: Array
    """c lg c for each c, in fixed point."""


class _Batch(NamedTuple):
    """An author's posts with one hashtag. Visits are numbered, and leave a mark on readers."""

    author: int
    group: int
    visit: int
    visits_before_hashtag: int
    among: tuple[int, int]
    """The range of users whom this thread counts."""


def count_receptions(
    graph: Graph,
    corpus: Corpus,
    due: Publication,
    channel: Channel,
    relays: Relays,
    groups: Array,
    late: Rows | None,
) -> Counts:
    """`groups` has each user's, from 0, or −1 for none. `late` has earlier posts' new readers."""
    parts, posts = thread_count(), corpus.by_hashtag_and_author
    readers = _new_readers(parts, graph.user_count)
    readers["group"] = groups.astype(np.int32) + 1
    group_count = readers["group"][0].max(initial=0)
    # Padded, so that no two threads write to one cache line.
    by_group = np.zeros((2, parts, group_count + 16), np.int64)
    by_hashtag = np.zeros((2, parts, len(corpus.hashtags)), np.int64)
    by_user = (np.zeros(readers.shape, dtype) for dtype in (np.int32, np.int64))
    tallies = _Tallies(readers, *by_user, *by_group, *by_hashtag)
    # A reader gets a hashtag at most once for each of its posts.
    times = np.arange(np.diff(posts.starts).max(initial=0) + 1.0)
    terms = np.rint(times * np.log2(np.maximum(times, 1)) * _FIXED_POINT).astype(np.int64)

    costs = _costs(channel, relays, posts, due.published)
    part_of = deal(costs, np.argsort(-costs), parts)
    bounds = np.searchsorted(graph.follows.indptr, np.linspace(0, graph.follows.nnz, parts + 1))
    masks = due.published, due.written
    reposted = due.known_by_reposting and due.known_by_reposting.by_hashtag
    in_parallel(
        _count, channel, relays, posts, part_of, bounds, *masks, late, reposted, terms, tallies
    )

    received = readers["received"].sum(axis=0, dtype=np.int64)
    novel = received - tallies.known.sum(axis=0)
    from_own, from_none = by_group.sum(axis=1)[:, 1 : group_count + 1]
    from_any = np.bincount(readers["group"][0], received)[1:].astype(np.int64) - from_none
    hashtags = readers["hashtags"].sum(axis=0, dtype=np.int64)
    latest = terms[readers["received"] - readers["settled"]]
    concentration = (readers["concentration"] + latest).sum(axis=0)
    some = np.maximum(received, 1)
    entropy = (np.log2(some) - concentration / _FIXED_POINT / some) * (hashtags > 1)
    by_reader = received, novel, hashtags, entropy, tallies.of_author.sum(axis=0)
    return Counts(*by_reader, from_any, from_any - from_own, *by_hashtag.sum(axis=1))


def _new_readers(parts: int, user_count: int) -> Array:
    """Aligned, so that none lies across two cache lines."""
    size = _READER.itemsize
    space = np.zeros((parts * user_count + 1) * size, np.uint8)
    aligned = space[-space.ctypes.data % size :][: len(space) - size]
    return aligned.view(_READER).reshape(parts, user_count)


@kernel
def _costs(channel: Channel, relays: Relays, posts: Rows, published: Array) -> Array:
    """Roughly what each hashtag takes to count."""
    costs, starts = np.zeros(len(posts.starts) - 1), channel.followers.starts
    for tag in range(len(costs)):
        last_author = -1
        for entry in range(posts.starts[tag], posts.starts[tag + 1]):
            post = posts.items[entry]
            author = channel.authors[post]
            if published[post]:
                times = (author != last_author) + (channel.read_chance < 1) / 2
                costs[tag] += times * (starts[author + 1] - starts[author])
                costs[tag] += relays.sendings[post] + _OVERHEAD * (1 + relays.counts[post])
                last_author = author
    return costs


@kernel
def deal(costs: Array, dearest_first: Array, parts: int) -> Array:
    """A thread for each hashtag: whichever has least to do, or all if it is too much for one."""
    part_of, loads = np.full(len(costs), EVERY_THREAD, np.int32), np.zeros(parts)
    left = costs.sum()
    for tag in dearest_first:
        if costs[tag] > left / parts and not loads.any():
            left -= costs[tag]
        else:
            part_of[tag] = np.argmin(loads)
            loads[part_of[tag]] += costs[tag]
    return part_of


@kernel
def _count(
    channel: Channel,
    relays: Relays,
    posts: Rows,
    part_of: Array,
    bounds: Array,
    published: Array,
    written: Array,
    late: Rows | None,
    reposted: Rows | None,
    terms: Array,
    tallies: _Tallies,
    part: int,
    parts: int,
) -> None:
    """Of a hashtag that all threads share, each counts the readers between two `bounds`."""
    wave, authors = new_wave(channel), channel.authors
    readers, known = tallies.readers[part], tallies.known[part]
    by_group = tallies.from_own_group[part], tallies.from_no_group[part]
    scratch, has_groups = np.empty((3, len(known) + 1), np.uint32), readers["group"].any()
    own = _ThreadCounts(readers, *by_group, has_groups, scratch[0], scratch[1], terms)
    knowers, sent = scratch[2], np.empty(len(authors), np.uint32)
    of_author, visit = tallies.of_author[part], 0
    for tag in np.flatnonzero((part_of == part) | (part_of == EVERY_THREAD)):
        entry, end = np.int64(posts.starts[tag]), np.int64(posts.starts[tag + 1])
        among = (0, len(known)) if part_of[tag] == part else (bounds[part], bounds[part + 1])
        # What those who know the hashtag receive of it is their count after, less that before.
        knower_count, last_knower = 0, -1
        for post in posts.items[entry:end]:
            if written[post] and authors[post] != last_knower:
                last_knower = knowers[knower_count] = authors[post]
                known[last_knower] -= readers[last_knower].received
                knower_count += 1
        if reposted is not None:
            for knower in reposted.items[reposted.starts[tag] : reposted.starts[tag + 1]]:
                knowers[knower_count] = knower
                known[knower] -= readers[knower].received
                knower_count += 1

        visits_before, users, receptions = visit, 0, 0
        while entry < end:
            author, size = authors[posts.items[entry]], 0
            while entry < end and authors[posts.items[entry]] == author:
                sent[size] = posts.items[entry]
                size += published[sent[size]]
                entry += 1
            if size:
                batch = _Batch(author, readers[author].group, visit + 1, visits_before, among)
                visit, reached, received = _spread(channel, relays, wave, own, batch, sent[:size])
                of_author[author] += received
                users += reached
                receptions += received
        if late is not None:
            for post in posts.items[posts.starts[tag] : end]:
                if late.starts[post] < late.starts[post + 1]:
                    author, sent[0], visit = authors[post], post, visit + 1
                    batch = _Batch(author, readers[author].group, visit, visits_before, among)
                    reached, received = _send(channel, own, batch, late, post, sent[:1], visit)
                    of_author[author] += received
                    users += reached
                    receptions += received
        tallies.users_of_hashtag[part, tag] = users
        tallies.receptions_of_hashtag[part, tag] = receptions

        for knower in knowers[:knower_count]:
            known[knower] += readers[knower].received


@inlined
def _spread(
    channel: Channel, relays: Relays, wave: Wave, own: _ThreadCounts, batch: _Batch, posts: Array
) -> tuple[int, int, int]:
    """One visit to the author's followers serves all the posts; its reposters' take one a post.

    Returns the last visit, the users whom the hashtag reached for the first time, and receptions.
    """
    # The author never receives its own posts, so for now it counts as visited.
    author, visit = own.readers[batch.author], batch.visit
    own_visit, author.last_visit, author.batch = author.last_visit, visit, visit
    users, receptions = _send(channel, own, batch, channel.followers, batch.author, posts, visit)
    for index in range(len(posts)):
        if relays.counts[posts[index]]:
            visit += 1
            for place in range(1, recall_spreaders(channel, relays, wave, posts[index])):
                spreader, post = wave.spreaders[place], posts[index:][:1]
                more = _send(channel, own, batch, channel.followers, spreader, post, visit)
                users, receptions = users + more[0], receptions + more[1]
    author.last_visit = own_visit
    return visit, users, receptions


@inlined
def _send(
    channel: Channel,
    own: _ThreadCounts,
    batch: _Batch,
    audiences: Rows,
    row: int,
    posts: Array,
    visit: int,
) -> tuple[int, int]:
    readers, all_read = own.readers, channel.read_chance == 1
    sent = audiences.items[audiences.starts[row] : audiences.starts[row + 1]]
    if batch.among != (0, len(readers)):
        sent = sent[np.searchsorted(sent, batch.among[0]) : np.searchsorted(sent, batch.among[1])]
    if not all_read:
        key, chance = channel.read_key, channel.read_chance
        count = keep_readers(key, chance, posts, sent, own.reading, own.posts_read)
        sent = own.reading[:count]
    users = receptions = from_group = 0
    size = np.uint64(len(sent))
    for index in range(size):
        prefetch(readers, sent[min(index + _AHEAD, size - np.uint64(1))])
        reader = readers[sent[index]]
        if visit == batch.visit:
            new, reader.batch = len(posts) if all_read else own.posts_read[index], visit
        else:
            # No branches: whether a reader is new is a coin toss to the processor.
            new = (reader.batch != batch.visit) & (reader.last_visit != visit)
        is_first = reader.last_visit <= batch.visits_before_hashtag
        of_last_hashtag = np.uint32((reader.received - reader.settled) * is_first)
        reader.concentration += own.terms[of_last_hashtag]
        reader.settled += of_last_hashtag
        reader.hashtags += is_first
        users += is_first
        receptions += new
        reader.received += new
        reader.last_visit = visit
        from_group += new * (reader.group == batch.group)
        if own.has_groups and not batch.group:
            own.from_no_group[reader.group] += new
    own.from_own_group[batch.group] += from_group
    return users, receptions
