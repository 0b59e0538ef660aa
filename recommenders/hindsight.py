"""Hiding some of today's links, so that a model can learn from how well it finds them again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.links import Links
from recommenders.randomness import uniforms

FOLDS = 5


class Rehearsal(NamedTuple):
    known: Graph
    """The network and the posts, with no trace of the hidden links."""
    hidden: Graph


def random_folds(graph: Graph, key: int) -> Iterator[Rehearsal]:
    """Each fifth of the linked pairs is hidden in turn."""
    links = graph.links()
    # Both directions are hidden together: a link whose reverse stays is no candidate.
    pairs = links.lower_first()
    folds = (uniforms(key, pairs.sources, pairs.targets) * FOLDS).astype(int)
    for fold in np.unique(folds):
        hidden = links[folds == fold]
        yield _rehearsal(graph.without_links(hidden), hidden)


def thinned(graph: Graph, key: int) -> Iterator[Rehearsal]:
    """Where weights count events, a random quarter of the events is hidden.

    The links that go whole are mostly light ones, as new links are.
    """
    links = graph.links()
    counts = links.weights_or_ones
    if (counts % 1).any() or not 1 < counts.max(initial=0) < 2**31:
        return
    left = np.random.default_rng(key).binomial(counts.astype(int), 0.75).astype(float)
    kept = Graph.from_links(graph.labels, replace(links, weights=left)[left > 0], graph.directed)
    yield _rehearsal(replace(graph, follows=kept.follows), links[left == 0])


def rewound(
    graph: Graph, time: float, last: float = np.inf, events: Links | None = None
) -> Rehearsal:
    """The present of an earlier time, and the links that were new from then to the `last` time.

    Both are made from these `events`, by default the graph's own.
    """
    events = graph.events if events is None else events
    times = np.asarray(events.times)
    known = Graph.from_links(graph.labels, events[times < time], graph.directed).starting_at(time)
    # In a run, the span stays that of the start.
    known = replace(known, span=min(known.span, graph.span), posts_so_far=graph.posts_so_far)
    later = events[(time <= times) & (times <= last)]
    return _rehearsal(known, later[~known.has(later)], time)


def _rehearsal(known: Graph, links: Links, time: float | None = None) -> Rehearsal:
    hidden = Graph.from_links(known.labels, Links(links.sources, links.targets), known.directed)
    posts = known.posts_so_far and known.posts_so_far.before(time, hidden.links(both_ways=True))
    return Rehearsal(replace(known, posts_so_far=posts, feedback_so_far=None), hidden)
