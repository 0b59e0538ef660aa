"""An immutable sparse snapshot of who follows whom."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders.components.errors import InputError
from recommenders.kernels.compiled import Array, Rows, in_parallel, kernel, rows_of
from recommenders.kernels.search import row_holds
from recommenders.links import Links

if TYPE_CHECKING:
    import networkx as nx

Orientation = Literal["out", "in", "both"]
OPPOSITE: dict[Orientation, Orientation] = {"out": "in", "in": "out", "both": "both"}


@dataclass(frozen=True, eq=False)
class Graph:
    """Users are numbered in the sorted order of their labels as text.

    >>> graph = Graph.from_pairs([("ann", "bo"), ("ann", "bo"), ("bo", "cy")])
    >>> graph.user_count, graph.link_count, float(graph.follows[0, 1])
    (3, 2, 2.0)
    """

    labels: pd.Index
    follows: sp.csr_array
    """Entry (u, v) is the weight of u→v. An undirected network holds each link both ways."""
    directed: bool = True

    @classmethod
    def from_links(cls, labels: pd.Index, links: Links, directed: bool = True) -> "Graph":
        """Self-links are dropped, and repeated links add their weights."""
        links = links.without_self_links()
        if not directed:
            links = links.lower_first()
        if links.weights is not None and (links.weights % 1).any():
            # A sum of fractions depends on its order, and results must not depend on row order.
            links = links[np.lexsort((links.weights, links.targets))]
        weights = np.ones(len(links)) if links.weights is None else links.weights
        ends = (links.sources.astype(np.int32), links.targets.astype(np.int32))
        follows = sp.csr_array((weights, ends), shape=(len(labels),) * 2, dtype=np.float64)
        return cls(labels, follows if directed else follows + follows.T.tocsr(), directed)

    @classmethod
    def from_networkx(cls, network: "nx.Graph[Any]") -> "Graph":
        """Reads the edge attribute `weight`, which defaults to 1."""
        nodes = sorted(network, key=str)
        if len(set(map(str, nodes))) < len(nodes):
            raise InputError("two nodes of the graph have the same label as text, like 1 and '1'.")
        number = {node: index for index, node in enumerate(nodes)}
        edges = list(network.edges(data="weight", default=1))
        sources, targets = (np.array([number[e[end]] for e in edges], np.int32) for end in (0, 1))
        weights = pd.to_numeric(pd.Series([e[2] for e in edges]), errors="coerce").to_numpy(float)
        for bad in np.flatnonzero(~(np.isfinite(weights) & (weights > 0))):
            source, target, weight = edges[bad]
            raise InputError(f"link {source}→{target}: a weight must be above 0, not {weight!r}.")
        labels = pd.Index(nodes, tupleize_cols=False)
        return cls.from_links(labels, Links(sources, targets, weights), network.is_directed())

    @classmethod
    def from_pairs(cls, pairs: list[tuple[Any, Any]], directed: bool = True) -> "Graph":
        import networkx as nx

        return cls.from_networkx(nx.MultiDiGraph(pairs) if directed else nx.MultiGraph(pairs))

    def to_networkx(self) -> "nx.Graph[Any]":
        import networkx as nx

        network: nx.Graph[Any] = nx.DiGraph() if self.directed else nx.Graph()
        network.add_nodes_from(self.labels)
        links = self.links()
        ends = (self.labels[end].tolist() for end in (links.sources, links.targets))
        network.add_weighted_edges_from(zip(*ends, np.asarray(links.weights).tolist(), strict=True))
        return network

    @property
    def user_count(self) -> int:
        return len(self.labels)

    @property
    def link_count(self) -> int:
        """An undirected link counts once."""
        return int(self.follows.nnz if self.directed else self.follows.nnz // 2)

    @cached_property
    def followers(self) -> sp.csr_array:
        """Entry (v, u) is the weight of u→v."""
        return self.follows.T.tocsr() if self.directed else self.follows

    @cached_property
    def _either(self) -> sp.csr_array:
        if not self.directed:
            return self.follows
        union = self.follows + self.followers
        if (self.follows.data == 1).all():
            union.data[:] = 1
        return union

    @cached_property
    def linked(self) -> Array:
        """Whether each user has a link, in either direction."""
        return (self.degrees("out") > 0) | (self.degrees("in") > 0)

    def neighbours(self, orientation: Orientation, weighted: bool = True) -> sp.csr_array:
        """Row u is whom u follows (`out`), who follows u (`in`), or their union (`both`)."""
        matrix = getattr(
            self, {"out": "follows", "in": "followers", "both": "_either"}[orientation]
        )
        return matrix if weighted else with_values(matrix, np.ones(matrix.nnz))

    def degrees(self, orientation: Orientation) -> Array:
        """Each user's number of neighbours."""
        return np.diff(self.neighbours(orientation).indptr).astype(np.int64)

    def links(self, both_ways: bool = False) -> Links:
        """Every link, sorted, with its weight. An undirected one comes once, or `both_ways`."""
        entries = self.follows.tocoo()
        links = Links(entries.row, entries.col, entries.data)
        return links if self.directed or both_ways else links[entries.row < entries.col]

    def has(self, links: Links) -> Array:
        """Whether each of these links is in the network."""
        return holds(rows_of(self.follows), links)

    def with_links(self, links: Links) -> "Graph":
        """The network with these links too. A new link has weight 1; one it has stays as it is."""
        new = Graph.from_links(self.labels, links[~self.has(links)], self.directed).follows
        if not new.nnz:
            return self
        return Graph(self.labels, self.follows + with_values(new, np.ones(new.nnz)), self.directed)

    def without_links(self, links: Links) -> "Graph":
        if not len(links):
            return self
        gone = Graph.from_links(self.labels, links, self.directed).follows.astype(bool)
        return Graph(self.labels, self.follows - self.follows * gone, self.directed)


def with_values(pattern: sp.csr_array, values: Array) -> sp.csr_array:
    """A matrix with other values in the same places. Zeros stay as entries."""
    return sp.csr_array((values, pattern.indices, pattern.indptr), shape=pattern.shape)


def holds(rows: Rows, links: Links) -> Array:
    """Whether each (source, target) is an entry of the sorted `rows`."""
    found = np.empty(len(links), bool)
    in_parallel(_holds, rows, links.sources.astype(np.int32), links.targets.astype(np.int32), found)
    return found


@kernel
def _holds(rows: Rows, sources: Array, targets: Array, found: Array, part: int, parts: int) -> None:
    for index in range(len(found) * part // parts, len(found) * (part + 1) // parts):
        found[index] = row_holds(rows, sources[index], targets[index])


def count_shared(matrix: sp.csr_array, links: Links) -> Array:
    """For each (source, target), how many entries their two sorted rows have in common."""
    ends = (links.sources.astype(np.int32), links.targets.astype(np.int32))
    return _count_shared(rows_of(matrix), *ends)


@kernel
def _count_shared(rows: Rows, sources: Array, targets: Array) -> Array:
    sizes = np.diff(rows.starts)
    counts = np.zeros(len(sources), np.int32)
    for index in range(len(sources)):
        short, long = sources[index], targets[index]
        if sizes[short] > sizes[long]:
            short, long = long, short
        for entry in range(rows.starts[short], rows.starts[short + 1]):
            counts[index] += row_holds(rows, long, rows.items[entry])
    return counts
