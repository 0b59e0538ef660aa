"""One hashtag: who posted it, who passed it on, and whom it reached."""

from typing import Any, NamedTuple

import numpy as np

from recommenders.kernels.cascades import Channel, new_wave, propagate
from recommenders.kernels.compiled import Array, kernel
from recommenders.posts import row_items
from simulator.diffusion.spread import Spread
from simulator.web.comparison import TITLES, Comparison
from simulator.web.one_user import most, people, search

_MOST_NAMED = 8
_MOST_SUGGESTED = 24


class Journey(NamedTuple):
    """For each user, how many of the hashtag's posts it wrote, passed on and read."""

    posted: Array
    passed_on: Array
    read: Array


def journey(spread: Spread, hashtag: int) -> Journey:
    posts = row_items(spread.corpus.by_hashtag, hashtag)
    posts = posts[spread.due.published[posts]].astype(np.int64)
    return Journey(*_count_parts(spread.channel, posts))


@kernel
def _count_parts(channel: Channel, posts: Array) -> Array:
    wave = new_wave(channel)
    counts = np.zeros((3, len(channel.followers.starts) - 1), np.int64)
    for post in posts:
        reader_count, spreader_count = propagate(channel, wave, post)
        for place in range(spreader_count):
            counts[min(place, 1), wave.spreaders[place]] += 1
        for place in range(reader_count):
            counts[2, wave.readers[place]] += 1
    return counts


def describe_hashtag(comparison: Comparison, viewed: str, query: str) -> dict[str, Any]:
    """The hashtag that `query` names or, failing that, some to choose from."""
    model = comparison.models[viewed]
    layout = comparison.layout.covering(model.graph)
    spread = model.spread
    if spread is None:
        why = "No post has gone out yet." if model.corpus else "This data has no posts."
        return {"query": query, "unavailable": why}
    hashtags = spread.corpus.hashtags
    matches = search(hashtags, query, "#")
    if len(matches) != 1:
        likely = most(spread.counts.users_of_hashtag, matches, _MOST_SUGGESTED)
        return {"query": query, "choices": hashtags[likely].tolist()}

    hashtag = int(matches[0])
    parts = journey(spread, hashtag)
    took_part = [np.flatnonzero(counts) for counts in parts]
    roles = np.select([counts > 0 for counts in parts], [3, 2, 1])
    return {
        "query": query,
        "found": hashtags[hashtag],
        "posts": int(parts.posted.sum()),
        "counts": [len(users) for users in took_part],
        "leading": [
            people(model, layout, most(counts, users, _MOST_NAMED))
            for counts, users in zip(parts, took_part, strict=True)
        ],
        "byRun": [
            [kind, TITLES[kind], int(other.spread.counts.users_of_hashtag[hashtag])]
            for kind, other in comparison.models.items()
            if other.spread
        ],
        "byDisc": np.bincount(layout.discs.of_user, parts.read > 0, layout.discs.count).tolist(),
        "roles": roles[layout.drawn].astype("u1").tobytes(),
    }
