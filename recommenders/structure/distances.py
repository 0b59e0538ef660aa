"""Who can reach whom, and in how many links."""

import math
from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, Rows, hot_helper, in_parallel, kernel, rows_of
from recommenders.randomness import uniforms

DIAMETER_SHARE = 0.9
# Searches run side by side, one in each bit of a word.
_WORD = 64


def component_sizes(graph: Graph) -> Array:
    """The number of users in each weakly connected component, among the users with a link.

    >>> sorted(component_sizes(Graph.from_pairs([(1, 2), (3, 2), (4, 5)])).tolist())
    [2, 3]
    """
    sizes = np.bincount(_roots(rows_of(graph.follows))[graph.linked])
    return sizes[sizes > 0]


@kernel
def _roots(follows: Rows) -> Array:
    """Union-find. SciPy's search would transpose the network again."""
    parents = np.arange(len(follows.starts) - 1).astype(np.uint32)
    for user in range(len(parents)):
        root = _root(parents, np.uint32(user))
        for entry in range(follows.starts[user], follows.starts[user + 1]):
            if parents[follows.items[entry]] != root:
                other = _root(parents, follows.items[entry])
                parents[max(root, other)] = min(root, other)
                root = min(root, other)
    for user in range(len(parents)):
        parents[user] = parents[parents[user]]
    return parents


@hot_helper
def _root(parents: Array, user: np.uint32) -> np.uint32:
    while parents[user] != user:
        parents[user] = parents[parents[user]]
        user = parents[user]
    return user


class Distances(NamedTuple):
    """Over the ordered pairs that a path joins, with each one's standard error from sampling."""

    mean: float
    mean_error: float
    effective_diameter: float
    """Within this many links lie 90% of the pairs, on a line between whole numbers."""
    effective_diameter_error: float


def distances(graph: Graph, sources: int, key: int) -> Distances:
    """From a sample of so many users who follow anyone. With no more than that, it is exact.

    >>> distances(Graph.from_pairs([(1, 2), (2, 3), (3, 4), (4, 1)]), 10, 0)[:2]
    (2.0, 0.0)
    """
    everyone = np.flatnonzero(graph.degrees("out"))
    if not len(everyone):
        return Distances(*[math.nan] * 4)
    chosen = everyone[np.argsort(uniforms(key, everyone))[:sources]]
    words = np.split(chosen, range(_WORD, len(chosen), _WORD))
    follows = rows_of(graph.follows)

    def search(part: int, parts: int) -> dict[int, Array]:
        return {i: _reached(follows, words[i]) for i in range(part, len(words), parts)}

    found = {index: rows for some in in_parallel(search) for index, rows in some.items()}
    longest = max(map(len, found.values()))
    padded = [np.pad(found[i], ((0, longest - len(found[i])), (0, 0))) for i in range(len(words))]
    counts = np.hstack(padded).T
    total = counts.sum(axis=0)
    values, errors = _summarise(total[None])[:, 0], np.zeros(2)
    if len(chosen) < len(everyone):
        # The jackknife, with the correction for a sample of a finite population.
        spread = _summarise(total - counts).var(axis=1) * (len(chosen) - 1)
        errors = np.sqrt(spread * (1 - len(chosen) / len(everyone)))
    return Distances(*map(float, (values[0], errors[0], values[1], errors[1])))


def _summarise(counts: Array) -> Array:
    """The mean and the effective diameter of each row, which counts pairs by distance from 0."""
    within = counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)
    rows, far = np.arange(len(counts)), (within >= DIAMETER_SHARE).argmax(axis=1)
    nearer = within[rows, far - 1]
    diameter = far - 1 + (DIAMETER_SHARE - nearer) / (within[rows, far] - nearer)
    return np.array([counts @ np.arange(counts.shape[1]) / counts.sum(axis=1), diameter])


@kernel
def _reached(follows: Rows, sources: Array) -> Array:
    """distances × sources: how many others each source first reaches at each distance."""
    count = len(follows.starts) - 1
    words = np.zeros((3, count), np.uint64)
    seen, here, there = words[0], words[1], words[2]
    frontier, following = np.empty(count, np.uint32), np.empty(count + 1, np.uint32)
    for place, source in enumerate(sources):
        seen[source] = here[source] = np.uint64(1) << np.uint64(place)
        frontier[place] = source
    levels, size = [np.zeros(len(sources), np.int64)], len(sources)
    while size:
        found = 0
        for user in frontier[:size]:
            for other in follows.items[follows.starts[user] : follows.starts[user + 1]]:
                new = here[user] & ~seen[other]
                following[found] = other
                found += (new != 0) & (there[other] == 0)
                there[other] |= new
        level = np.zeros(len(sources), np.int64)
        for index in range(found):
            user = frontier[index] = following[index]
            here[user], there[user] = there[user], 0
            seen[user] |= here[user]
            for place in range(len(sources)):
                level[place] += np.int64(here[user] >> np.uint64(place) & np.uint64(1))
        levels.append(level)
        size = found
    counts = np.empty((len(levels), len(sources)), np.int64)
    for distance, level in enumerate(levels):
        for place in range(len(sources)):
            counts[distance, place] = level[place]
    return counts
