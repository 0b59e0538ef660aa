"""Neighbour lists that a kernel can add links to and take links from."""

from typing import NamedTuple

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.bits import no_users, put
from recommenders.kernels.compiled import Array, Rows, helper, hot_helper, kernel, rows_of
from recommenders.kernels.prefetch import prefetch


class Adjacency(NamedTuple):
    """Row u is whom u follows, and row `followers + u` who follows u, in no order.

    In an undirected network `followers` is 0, so both are one row.
    """

    starts: Array
    ends: Array
    items: Array
    twins: Array
    """Where each entry's link lies in the other user's row, so that hubs are never searched."""
    followers: int
    hub_of: Array
    hub_rows: Array
    """Whom each hub follows, as `bits`. `hub_of` has a user's row here, or −1."""

    @classmethod
    def of(cls, graph: Graph, room: Array) -> "Adjacency":
        """`room` is how many followers each user may gain; it keeps following as many as now."""
        sizes = graph.degrees("in") + room
        if graph.directed:
            sizes = np.concatenate([graph.degrees("out"), sizes])
        starts = (sizes.cumsum() - sizes).astype(np.uint32)
        items, twins = np.empty((2, sizes.sum()), np.uint32)
        # A hub's bits take no more memory than its row does.
        is_hub = graph.degrees("out") * 64 > graph.user_count
        hub_of = np.where(is_hub, is_hub.cumsum() - 1, -1).astype(np.int32)
        hub_rows = np.tile(no_users(graph.user_count), (is_hub.sum(), 1))
        followers = graph.user_count * graph.directed
        adjacency = cls(starts, starts.copy(), items, twins, followers, hub_of, hub_rows)
        _fill(adjacency, rows_of(graph.follows))
        return adjacency


@helper
def row(adjacency: Adjacency, index: int | np.int64) -> Array:
    return adjacency.items[adjacency.starts[index] : adjacency.ends[index]]


@hot_helper
def prefetch_row(adjacency: Adjacency, index: int) -> None:
    prefetch(adjacency.ends, index)
    # Sixteen entries fill a cache line. A hint past the array's end does no harm.
    for ahead in (0, 16, 32):
        prefetch(adjacency.items, adjacency.starts[index] + ahead)


@hot_helper
def row_size(adjacency: Adjacency, index: int) -> int:
    return int(np.int64(adjacency.ends[index]) - np.int64(adjacency.starts[index]))


@hot_helper
def _tell_hubs(adjacency: Adjacency, source: int, target: int, present: int) -> None:
    if adjacency.hub_of[source] >= 0:
        put(adjacency.hub_rows[adjacency.hub_of[source]], target, present)
    if not adjacency.followers and adjacency.hub_of[target] >= 0:
        put(adjacency.hub_rows[adjacency.hub_of[target]], source, present)


@hot_helper
def link(adjacency: Adjacency, source: int, target: int) -> None:
    _tell_hubs(adjacency, source, target, 1)
    here, there = adjacency.ends[source], adjacency.ends[adjacency.followers + target]
    adjacency.items[here], adjacency.twins[here] = target, there
    adjacency.items[there], adjacency.twins[there] = source, here
    adjacency.ends[source] += 1
    adjacency.ends[adjacency.followers + target] += 1


@hot_helper
def unlink(adjacency: Adjacency, source: int, target: int) -> None:
    _tell_hubs(adjacency, source, target, 0)
    here = np.int64(adjacency.starts[source])
    while adjacency.items[here] != target:
        here += 1
    there = np.int64(adjacency.twins[here])
    for index, place in ((np.int64(source), here), (adjacency.followers + target, there)):
        adjacency.ends[index] -= 1
        last = adjacency.ends[index]
        if last != place:
            adjacency.items[place] = adjacency.items[last]
            adjacency.twins[place] = adjacency.twins[last]
            adjacency.twins[adjacency.twins[place]] = place


@kernel
def _fill(adjacency: Adjacency, follows: Rows) -> None:
    for source in range(len(follows.starts) - 1):
        for target in follows.items[follows.starts[source] : follows.starts[source + 1]]:
            if adjacency.followers or source < target:
                link(adjacency, source, target)
