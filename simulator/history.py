"""Every change to the network: what `links.csv` holds."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommenders import Graph, InputError, Links

RECOMMENDED = "recommended"
UNFOLLOWED = "unfollowed"
REMOVALS = frozenset({UNFOLLOWED})


class Change(NamedTuple):
    step: int
    origin: str
    """`recommended`, the name of an organic rule's table, or `unfollowed`."""
    links: Links


class History(list[Change]):
    """In the order of events."""

    added_count = 0
    """All new links so far, whether or not they stayed."""

    def note_new(self, step: int, graph: Graph, proposed: Mapping[str, Links]) -> Links:
        """Note and return the proposed links that are new, each under its first origin."""
        lots = [links.without_self_links().sorted() for links in proposed.values()]
        links = _joined(lots)
        origins = np.repeat(np.arange(len(lots)), [len(lot) for lot in lots])
        new = links.first_events(graph.directed)
        new = new[~graph.has(links)[new]]
        for index, origin in enumerate(proposed):
            self.append(Change(step, origin, links[new[origins[new] == index]]))
        self.added_count += len(new)
        return links[new]

    def added(self, steps: range) -> Links:
        """The links made at these steps."""
        return _joined([c.links for c in self._during(steps) if c.origin not in REMOVALS])

    def of(self, step: int, origin: str) -> Links:
        return _joined([c.links for c in self._during(range(step, step + 1)) if c.origin == origin])

    def _during(self, steps: range) -> list[Change]:
        first, end = (bisect_left(self, s, key=lambda c: c.step) for s in (steps.start, steps.stop))
        return self[first:end]

    def to_frame(self, labels: pd.Index) -> pd.DataFrame:
        links = _joined([change.links for change in self])
        which = np.repeat(np.arange(len(self)), [len(change.links) for change in self])
        return pd.DataFrame(
            {
                "step": np.array([change.step for change in self], int)[which],
                "source": labels[links.sources],
                "target": labels[links.targets],
                "origin": pd.Index([change.origin for change in self], dtype="str")[which],
            }
        )


def _joined(lots: list[Links]) -> Links:
    lots = [Links.none(), *lots]
    sources = np.concatenate([lot.sources for lot in lots])
    return Links(sources, np.concatenate([lot.targets for lot in lots]))


def network_at(start: Graph, changes: pd.DataFrame, step: int) -> Graph:
    """The network after a step, from the starting one and a table like `links.csv`."""
    changes = changes[changes["step"] <= step]
    labels = start.labels.astype(str)
    sources, targets = (
        labels.get_indexer(changes[end].astype(str)) for end in ("source", "target")
    )
    if (sources < 0).any() or (targets < 0).any():
        raise InputError("the links name users that the starting network does not have.")
    links = Links(sources.astype(np.int32), targets.astype(np.int32))
    removed = changes["origin"].isin(REMOVALS).to_numpy()
    # Only a link's last change counts, and within a step links go after they have come.
    latest_first = np.lexsort((removed, changes["step"].to_numpy()))[::-1]
    last = latest_first[links[latest_first].first_events(start.directed)]
    # A link that is back after having gone weighs 1.
    return start.without_links(links[last]).with_links(links[last[~removed[last]]])
