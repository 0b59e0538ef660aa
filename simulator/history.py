"""Every change to the network: what `links.csv` holds."""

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

    def note_new(self, step: int, graph: Graph, proposed: Mapping[str, Links]) -> Links:
        """Note and return the proposed links that are new, each under its first origin."""
        added = Links.none()
        for origin, links in proposed.items():
            links = links[~graph.has(links)].without_self_links().sorted()
            known = len(added)
            added = _joined([added, links]).distinct(graph.directed)
            self.append(Change(step, origin, added[np.arange(known, len(added))]))
        return added

    def added(self, steps: range) -> Links:
        """The links made at these steps."""
        made = [c.links for c in self if c.step in steps and c.origin not in REMOVALS]
        return _joined(made)

    def of(self, step: int, origin: str) -> Links:
        return _joined([c.links for c in self if (c.step, c.origin) == (step, origin)])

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
    # Only a link's last change counts. It weighs 1 if it is back after having gone.
    last = len(links) - 1 - links[np.arange(len(links))[::-1]].first_events(start.directed)
    return start.without_links(links[last]).with_links(links[last[~removed[last]]])
