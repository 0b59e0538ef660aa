"""Describing (user, candidate) pairs to a learned ranker."""

from collections.abc import Sequence

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, Rows, kernel
from recommenders.scores import Scores

_TRAITS = ["followers", "followees", "mean weight in", "mean weight out", "share of mutual links"]
TRAIT_NAMES = [f"{whose} {trait}" for whose in ("user's", "candidate's") for trait in _TRAITS]


def describe(graph: Graph, features: Sequence[Scores], pools: Rows) -> Array:
    """A row for each pair: every feature's score, scaled within the pool, then `TRAIT_NAMES`."""
    table = np.empty((len(pools.items), len(features) + len(TRAIT_NAMES)), np.float32)
    for column, feature in enumerate(features):
        _scale(pools, feature.of_pairs(pools), table[:, column])
    traits = _traits(graph)
    table[:, len(features) : -len(_TRAITS)] = np.repeat(traits, np.diff(pools.starts), axis=0)
    table[:, -len(_TRAITS) :] = traits[pools.items]
    return table


def _traits(graph: Graph) -> Array:
    degrees = [graph.degrees("in"), graph.degrees("out")]
    weights = [graph.followers.sum(axis=1), graph.follows.sum(axis=1)]
    mean_weights = np.divide(weights, np.maximum(degrees, 1))
    either = graph.degrees("both")
    mutual = (sum(degrees) - either) / np.maximum(either, 1)
    return np.column_stack([*degrees, *mean_weights, mutual]).astype(np.float32)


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
