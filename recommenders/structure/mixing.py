"""Who links to whom: in return, by degree, and among common neighbours."""

import math

import numpy as np

from recommenders.graph import Graph, count_shared, holds
from recommenders.kernels.compiled import Array, Rows, in_parallel, kernel, rows_of, share_of
from recommenders.links import Links


def reciprocity(graph: Graph) -> float:
    """The share of links that are returned. NaN without links, or without directions.

    >>> reciprocity(Graph.from_pairs([(1, 2), (2, 1), (2, 3), (3, 4)]))
    0.5
    """
    if not graph.directed or not graph.link_count:
        return math.nan
    return (2 * graph.link_count - graph.neighbours("both").nnz) / graph.link_count


def degree_assortativity(graph: Graph) -> float:
    """Over links, the correlation of the source's followees with the target's followers.

    NaN where either is the same for all links.
    """
    followees, followers = graph.degrees("out"), graph.degrees("in")
    if not followees.any():
        return math.nan
    links = followees.sum()
    x, y = (degree - degree @ degree / links for degree in (followees, followers))
    sums = np.empty(graph.user_count)
    in_parallel(_sum_over_rows, rows_of(graph.follows), y, sums)
    # Rows without links would add nothing, but their number would change the rounding.
    terms = (followees * x**2, followers * y**2, x * sums)
    xx, yy, xy = (term[graph.linked].sum() for term in terms)
    return float(xy / math.sqrt(xx * yy)) if xx * yy else math.nan


@kernel
def _sum_over_rows(rows: Rows, values: Array, sums: Array, part: int, parts: int) -> None:
    for row in share_of(len(sums), part, parts):
        total = 0.0
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            total += values[rows.items[entry]]
        sums[row] = total


def embeddedness(graph: Graph, links: Links) -> Array:
    """For each link, the share of its ends' other neighbours in `graph` that both have."""
    neighbours, degrees = graph.neighbours("both"), graph.degrees("both")
    shared = count_shared(neighbours, links)
    # Where the two are linked already, each is the other's neighbour.
    themselves = 2 * holds(rows_of(neighbours), links)
    either = degrees[links.sources] + degrees[links.targets] - shared - themselves
    return shared / np.maximum(either, 1)


def local_bridge_share(graph: Graph) -> float:
    """Of the linked pairs, the share with no common neighbour: Granovetter's weak ties.

    >>> local_bridge_share(Graph.from_pairs([(1, 2), (2, 3), (3, 1), (3, 4)]))
    0.25
    """
    neighbours = graph.neighbours("both")
    pairs = Graph(graph.labels, neighbours, directed=False).links()
    return float((count_shared(neighbours, pairs) == 0).mean()) if len(pairs) else math.nan
