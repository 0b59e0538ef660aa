"""Every change to the network: what `links.csv` holds, and the network that it leads to."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommenders import Graph, InputError, Links

STRINGS = pd.StringDtype(na_value=np.nan)
"""What pandas 3 calls `str`. Under that name, pandas 2 turns a missing value into text."""
RECOMMENDED = "recommended"
UNFOLLOWED = "unfollowed"
JOINED, LEFT = "user joined", "user left"
"""The origins of the links with which a user was added, and of those that went with one."""
REMOVALS = frozenset({UNFOLLOWED, LEFT})
JOINING, LEAVING = "joined", "left"
"""What `user_changes.csv` says of a user."""


class Change(NamedTuple):
    step: int
    origin: str
    """One of the names above, or that of an organic rule's table."""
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

    def removed(self, steps: range) -> Links:
        """The links that went at these steps."""
        return _joined([c.links for c in self._during(steps) if c.origin in REMOVALS])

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
                "origin": pd.Index([change.origin for change in self], dtype=STRINGS)[which],
            }
        )


def _joined(lots: list[Links]) -> Links:
    """In arrays of its own, with neither weights nor times."""
    links = Links.joined(lots)
    return Links(links.sources.copy(), links.targets.copy())


def as_text(labels: pd.Index) -> pd.Index:
    return labels if labels.dtype == STRINGS else pd.Index(list(map(str, labels)), dtype=STRINGS)


def with_added_users(start: Graph, changes: pd.DataFrame, users: pd.DataFrame | None) -> Graph:
    """The starting network with a row for each user that a run added, as yet absent."""
    joining = changes[changes["origin"] == JOINED]
    ids = [*([] if users is None else [users["user"]]), joining["source"], joining["target"]]
    named = pd.Index(pd.concat(ids).unique())
    added = named[~as_text(named).isin(as_text(start.labels))] if len(named) else named
    if not len(added):
        return start
    graph = start.with_users(start.labels.append(added))
    return graph.at(graph.now, np.pad(start.present, (0, len(added))), None)


def numbered_links(labels: pd.Index, changes: pd.DataFrame) -> Links:
    """The links of a table like `links.csv`."""
    # Each id is looked up once, however many links it has.
    codes, ids = pd.concat([changes["source"], changes["target"]]).factorize()
    rows = as_text(labels).get_indexer(as_text(ids))
    if (rows < 0).any():
        raise InputError(
            f"the links name {ids[rows.argmin()]!r}, whom the starting network does not have. "
            "If the run added users, give its `user_changes` too."
        )
    return Links(*rows.astype(np.int32)[codes].reshape(2, -1))


def network_at(
    start: Graph, changes: pd.DataFrame, step: int, user_changes: pd.DataFrame | None = None
) -> Graph:
    """The network after a step, from the starting one and a table like `links.csv`.

    With `user_changes` it also knows who has left, and who has come without a link.
    """
    changes = changes[changes["step"] <= step]
    users = None if user_changes is None else user_changes[user_changes["step"] <= step]
    start = with_added_users(start, changes, users)
    links = numbered_links(start.labels, changes)
    removed = changes["origin"].isin(REMOVALS).to_numpy()
    # Only a link's last change counts, and within a step links go after they have come.
    latest_first = np.lexsort((removed, changes["step"].to_numpy()))[::-1]
    last = latest_first[links[latest_first].first_events(start.directed)]
    # A link that is back after having gone weighs 1.
    graph = start.without_links(links[last]).with_links(links[last[~removed[last]]])
    present = graph.present.copy()
    present[links.sources] = present[links.targets] = True
    if users is not None:
        rows = as_text(graph.labels).get_indexer(as_text(pd.Index(users["user"])))
        present[rows] = True
        present[rows[(users["change"] == LEAVING).to_numpy()]] = False
    return graph.at(graph.now, present, None)
