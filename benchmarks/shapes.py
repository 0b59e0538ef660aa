"""Awkward versions of a data set."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recommenders import Communities, Links
from recommenders.posts import incidence
from simulator.data.dataset import Dataset
from simulator.model import SocialNetwork

Reshaped = tuple[Dataset, Communities]


def celebrity(dataset: Dataset, communities: Communities) -> Reshaped:
    """Half of all users follow the first."""
    fans = np.arange(1, dataset.graph.user_count, 2, dtype=np.int32)
    graph = dataset.graph.with_links(Links(fans, np.zeros_like(fans)))
    return replace(dataset, graph=graph), communities


def trend(dataset: Dataset, communities: Communities) -> Reshaped:
    """Half of all posts carry the first hashtag."""
    assert dataset.corpus is not None
    tags, half = dataset.corpus.tags, np.arange(0, len(dataset.corpus), 2)
    tags = tags + incidence(half, np.zeros_like(half), tags.shape)
    return replace(dataset, corpus=replace(dataset.corpus, tags=tags)), communities


def own_communities(dataset: Dataset, communities: Communities) -> Reshaped:
    """A user's own partition into 300, which has nothing to do with the links."""
    return dataset, Communities.given(np.arange(dataset.graph.user_count) % 300)


def grown(dataset: Dataset, communities: Communities) -> Reshaped:
    """The network after 100 steps of BM25."""
    model = SocialNetwork(
        {"seed": 1, "steps": 100, "record": {"every": 100}},
        dataset=dataset,
        communities=communities,
    )
    model.run_model()
    return replace(dataset, graph=replace(model.graph)), communities


SHAPES: dict[str, Callable[[Dataset, Communities], Reshaped]] = {
    "celebrity": celebrity,
    "trend": trend,
    "300 communities": own_communities,
    "100 steps": grown,
}
