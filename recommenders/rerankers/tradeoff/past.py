"""Splits inside the present: its latest links stand in for those to come."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.compiled import Array
from recommenders.links import Links
from recommenders.randomness import stream, uniforms

HIDDEN_SHARE = 0.2
_CUTS_BY_TIME = (0.8, 0.7, 0.6)


class InnerSplit(NamedTuple):
    earlier: Graph
    later: Links


def dated_events(graph: Graph) -> Links:
    """The events of the data that have times, in no order. A run's own links are not among them."""
    if not graph.has_times:
        return Links.none()
    start = graph.changes[0]
    events = start.links if start.number is None else start.links.renumbered(start.number)
    is_dated = events.times is not None and len(events) and np.ptp(events.times) > 0
    return events if is_dated else Links.none()


def share_made_by_run(graph: Graph) -> float:
    """Of all the links that the network has had, those that are not the data's."""
    sizes = [(len(each.links), each.is_loss) for each in graph.changes if each.time is not None]
    made, lost = (sum(size for size, is_loss in sizes if is_loss == kind) for kind in (False, True))
    return min(made / max(graph.link_count + lost, 1), 1)


def inner_splits(graph: Graph, seed: int) -> Iterator[InnerSplit]:
    """Each hides a fifth of the links: by time where there are times, the latest first."""
    events = dated_events(graph)
    if len(events):
        assert events.times is not None
        for cut, end in _periods(events.times).items():
            is_earlier = events.times < cut
            later = events[~is_earlier & (events.times <= end)]
            yield _split(graph, events, is_earlier, later, cut)
        return
    links = graph.links()
    # Both directions are hidden together: a link whose reverse stays is no candidate.
    pairs = links.lower_first()
    draws = uniforms(stream(seed, "inner split"), pairs.sources, pairs.targets)
    folds = (draws / HIDDEN_SHARE).astype(int)
    for fold in range(round(1 / HIDDEN_SHARE)):
        yield _split(graph, links, folds != fold, links[folds == fold], None)


def _periods(times: Array) -> dict[float, float]:
    """From each cut to the last time that it hides. Many equal times leave fewer cuts."""
    shares = np.array(_CUTS_BY_TIME)
    bounds = np.quantile(times, [shares, shares + HIDDEN_SHARE], method="higher")
    cuts, ends = np.maximum(bounds, times[times > times.min()].min()).tolist()
    return {cut: ends[cuts.index(cut)] for cut in cuts}


def _split(
    graph: Graph, links: Links, is_earlier: Array, later: Links, cut: float | None
) -> InnerSplit:
    earlier = Graph.from_links(graph.labels, links[is_earlier], graph.directed)
    later = later if graph.directed else later + later.reversed()
    later = later[~earlier.has(later)]
    posts = graph.posts_so_far and graph.posts_so_far.before(cut, later)
    earlier = earlier if cut is None else earlier.starting_at(cut)
    return InnerSplit(replace(earlier, posts_so_far=posts), later)
