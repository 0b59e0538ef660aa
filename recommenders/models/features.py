"""Describing (user, candidate) pairs to a learned ranker."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, Rows, kernel
from recommenders.scores import Scores

_HALF_LIVES = (0.01, 0.1)
_LONGEST = 2
"""In spans: a longer time counts as this, and so does never."""


def describe(features: Sequence[Scores], traits: pd.DataFrame, pools: Rows) -> Array:
    """A row for each pair: every feature's score, scaled within the pool, then the two's traits."""
    values, count = traits.to_numpy(), traits.shape[1]
    table = np.empty((len(pools.items), len(features) + 2 * count), np.float32)
    for column, feature in enumerate(features):
        _scale(pools, feature.of_pairs(pools), table[:, column])
    table[:, len(features) : -count] = np.repeat(values, np.diff(pools.starts), axis=0)
    table[:, -count:] = values[pools.items]
    return table


def column_names(features: Sequence[str], traits: pd.DataFrame) -> list[str]:
    return [*features, *(f"{whose}'s {each}" for whose in ("user", "candidate") for each in traits)]


def traits_of(graph: Graph) -> pd.DataFrame:
    """A row for each user, of numbers from 0 up."""
    traits = dict(_of_links(graph))
    if graph.has_times:
        traits |= _of_times(graph)
    if graph.posts is not None:
        traits |= _of_posts(graph)
    return pd.DataFrame(traits, dtype=np.float32)


def _of_links(graph: Graph) -> Iterator[tuple[str, Array]]:
    followers, followees, either = (graph.degrees(way) for way in ("in", "out", "both"))
    yield "followers", followers
    yield "followees", followees
    yield "mean weight in", graph.followers.sum(axis=1) / np.maximum(followers, 1)
    yield "mean weight out", graph.follows.sum(axis=1) / np.maximum(followees, 1)
    yield "share of mutual links", (followers + followees - either) / np.maximum(either, 1)


def _of_times(graph: Graph) -> Iterator[tuple[str, Array]]:
    events, count = graph.events, graph.user_count
    times = np.asarray(events.times)
    ages = np.minimum((times.max(initial=-np.inf) - times) / graph.span, _LONGEST)
    sides = {"out": events.sources, "in": events.targets}
    firsts = events.first_events(graph.directed)
    if not graph.directed:
        sides = {"either way": np.append(events.sources, events.targets)}
        ages, firsts = np.tile(ages, 2), np.append(firsts, firsts + len(events))
    oldest = np.zeros(count)
    for side, users in sides.items():
        np.maximum.at(oldest, users, ages)
        yield f"time since an event {side}", _least(users, ages, count)
        for life in _HALF_LIVES:
            weights = np.exp2(-ages / life)
            yield f"events {side}, half-life {life}", _shares(users, weights, count)
            yield (
                f"new links {side}, half-life {life}",
                _shares(users[firsts], weights[firsts], count),
            )
    yield "time since the first event", oldest


def _of_posts(graph: Graph) -> Iterator[tuple[str, Array]]:
    posts, count = graph.posts, graph.user_count
    assert posts is not None
    yield "posts", np.bincount(posts.authors, minlength=count)
    yield "times reposted", np.bincount(posts.authors, posts.reposter_counts, count)
    yield "times mentioned", np.bincount(posts.mentions.indices, minlength=count)
    # Posts may have a clock of their own, so their ages are shares of all the posts since.
    times = np.zeros(len(posts)) if posts.times is None else posts.times
    ages = 1 - np.searchsorted(np.sort(times), times, "right") / max(len(times), 1)
    yield "share of posts since its last", _least(posts.authors, ages, count)
    yield "recent posts", _shares(posts.authors, np.exp2(-ages / 0.05), count)


def _least(users: Array, ages: Array, user_count: int) -> Array:
    least = np.full(user_count, float(_LONGEST))
    np.minimum.at(least, users, ages)
    return least


def _shares(users: Array, weights: Array, user_count: int) -> Array:
    """With a mean of 1, so that a lull or a burst of everyone changes nothing."""
    return np.bincount(users, weights, user_count) * user_count / (weights.sum() or 1)


@kernel
def _scale(pools: Rows, scores: Array, scaled: Array) -> None:
    """The best of a pool is 1. Unscored is 0, and so is a score of 0 or, if lower, the worst."""
    for user in range(len(pools.starts) - 1):
        pairs = range(pools.starts[user], pools.starts[user + 1])
        low, high = 0.0, -np.inf
        for pair in pairs:
            if np.isfinite(scores[pair]):
                low, high = min(low, scores[pair]), max(high, scores[pair])
        for pair in pairs:
            known = high > low and np.isfinite(scores[pair])
            scaled[pair] = (scores[pair] - low) / (high - low) if known else 0
