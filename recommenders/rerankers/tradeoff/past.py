"""The links of the present that `tradeoff` learns from, and those that it hides to do so."""

from collections.abc import Iterator

import numpy as np

from recommenders.graph import Graph
from recommenders.hindsight import FOLDS, Rehearsal, random_folds, rewound
from recommenders.kernels.compiled import Array
from recommenders.links import Links
from recommenders.randomness import stream

HIDDEN_SHARE = 1 / FOLDS
_CUTS_BY_TIME = (0.8, 0.7, 0.6)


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


def rehearsals(graph: Graph, seed: int) -> Iterator[Rehearsal]:
    """Each hides a fifth of the links: by time where there are times, the latest first."""
    events = dated_events(graph)
    if events.times is None:
        return random_folds(graph, stream(seed, "inner split"))
    return (rewound(graph, cut, last, events) for cut, last in _periods(events.times).items())


def most_rehearsals(graph: Graph) -> int:
    return len(_CUTS_BY_TIME) if graph.has_times else FOLDS


def _periods(times: Array) -> dict[float, float]:
    """From each cut to the last time that it hides. Many equal times leave fewer cuts."""
    shares = np.array(_CUTS_BY_TIME)
    bounds = np.quantile(times, [shares, shares + HIDDEN_SHARE], method="higher")
    cuts, ends = np.maximum(bounds, times[times > times.min()].min()).tolist()
    return {cut: ends[cuts.index(cut)] for cut in cuts}
