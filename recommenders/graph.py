"""The present: a read-only snapshot of who follows whom, since when, and what they posted."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders.components.errors import InputError
from recommenders.feedback import Feedback, require_declared
from recommenders.kernels.bits import has, no_users, put
from recommenders.kernels.compiled import Array, Rows, in_parallel, kernel, rows_of, share_of
from recommenders.kernels.matrices import resized
from recommenders.kernels.read_only import ReadOnly
from recommenders.kernels.search import entry_of, row_holds
from recommenders.links import LinkChange, Links, SharedLinks
from recommenders.posts import Corpus, PostsSoFar, numbering

if TYPE_CHECKING:
    import networkx as nx

Orientation = Literal["out", "in", "both"]
OPPOSITE: dict[Orientation, Orientation] = {"out": "in", "in": "out", "both": "both"}
# No link fades further, so that products of weights stay above 0.
_MOST_HALVINGS = 200


@dataclass(frozen=True, eq=False)
class Graph(ReadOnly):
    """Users are numbered by their labels as text, and those who appear later come last.

    >>> graph = Graph.from_pairs([("ann", "bo"), ("ann", "bo"), ("bo", "cy")])
    >>> graph.user_count, graph.link_count, float(graph.follows[0, 1])
    (3, 2, 2.0)
    """

    labels: pd.Index
    follows: sp.csr_array
    """Entry (u, v) is the weight of u→v. An undirected network holds each link both ways."""
    directed: bool = True
    now: float = 0.0
    """When the snapshot was taken, on the clock of `events`."""
    absent: Array | None = None
    """A mask of the users who have not yet appeared, or have left. They have no links."""
    changes: tuple[LinkChange, ...] = field(default=(), repr=False)
    """What `events` is made from."""
    posts_so_far: PostsSoFar | None = field(default=None, repr=False)
    span: float = 1.0
    """From the first event to the start, on the same clock. 1 where the data has no times."""
    feedback_so_far: Feedback | None = field(default=None, repr=False)

    @classmethod
    def from_links(cls, labels: pd.Index, links: Links, directed: bool = True) -> "Graph":
        """Self-links are dropped, and repeated links add their weights."""
        links = links.without_self_links()
        if not directed:
            links = links.lower_first()
        if links.weights is not None and (links.weights % 1).any():
            # A sum of fractions depends on its order, and results must not depend on row order.
            links = links[np.lexsort((links.weights, links.targets))]
        weights = links.weights_or_ones
        ends = (links.sources.astype(np.int32), links.targets.astype(np.int32))
        follows = sp.csr_array((weights, ends), shape=(len(labels),) * 2, dtype=np.float64)
        graph = cls(labels, follows if directed else follows + follows.T.tocsr(), directed)
        if links.times is None or not len(links):
            return graph
        graph = replace(graph, changes=(LinkChange(SharedLinks.of(links)),))
        return graph.starting_at(float(links.times.max()))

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
        network.add_nodes_from(self.labels[self.present])
        links = self.links()
        ends = (self.labels[end].tolist() for end in (links.sources, links.targets))
        network.add_weighted_edges_from(zip(*ends, np.asarray(links.weights).tolist(), strict=True))
        return network

    @property
    def user_count(self) -> int:
        return len(self.labels)

    @cached_property
    def present(self) -> Array:
        """Whether each user has appeared and not left. In a recommender's network, all have."""
        return np.ones(self.user_count, bool) if self.absent is None else ~self.absent

    @property
    def posts(self) -> Corpus | None:
        """The posts and reposts so far. None where the data has no posts."""
        return self.posts_so_far.corpus if self.posts_so_far else None

    @property
    def feedback(self) -> Feedback:
        """What this run has shown and what was accepted, for a part that `needs` it."""
        require_declared()
        return self.feedback_so_far or Feedback.none(self.user_count)

    def with_feedback(self, feedback: Feedback) -> "Graph":
        return self._of_matrices(self._matrices(), feedback_so_far=feedback)

    @cached_property
    def events(self) -> Links:
        """Each event of today's links, with its weight and time, the earliest first.

        A link that a run made has one event. Where the data has no times, its links have time 0.
        """
        events, entries = self._dated_events()
        links = self.links(both_ways=True)
        undated = np.bincount(entries, minlength=len(links)) == 0
        links = links[undated & (self.directed or links.sources < links.targets)]
        events += replace(links, times=np.zeros(len(links)))
        events = replace(events, weights=events.weights_or_ones)
        keys: Any = (events.weights, events.codes(), events.times)
        return SharedLinks.of(events[np.lexsort(keys)])

    def _dated_events(self) -> tuple[Links, Array]:
        """The events since each of today's links was last lost, and their entries in `follows`."""
        lots = [change.events(self.directed) for change in self.changes]
        events = Links.joined(lots)
        entries, ends = entries_of(rows_of(self.follows), events), np.cumsum(list(map(len, lots)))
        lost_until = np.zeros(self.follows.nnz + 1, np.int32)
        for change, lot, end in zip(self.changes, lots, ends, strict=True):
            if change.is_loss:
                lost_until[entries[end - len(lot) : end]] = end
        lasting = entries >= 0
        if lost_until.any():
            lasting &= np.arange(len(events)) >= lost_until[entries]
        return (events, entries) if lasting.all() else (events[lasting], entries[lasting])

    @property
    def has_times(self) -> bool:
        """Whether the data says when its links were made."""
        return bool(self.changes) and self.changes[0].time is None

    def faded(self, half_life: float) -> "Graph":
        """The same links, whose events each weigh half as much with every `half_life` of age.

        The half-life is on the clock of `events`. The weights are scaled to a mean of 1.

        >>> links = Links(np.array([0, 1]), np.array([1, 2]), times=np.array([0.0, 20.0]))
        >>> Graph.from_links(pd.RangeIndex(3), links).faded(10).follows.data.round(1)
        array([0.4, 1.6])
        """
        if half_life not in self._faded:
            self._faded[half_life] = self._fade(half_life) if self.link_count else self
        return self._faded[half_life]

    @cached_property
    def _faded(self) -> dict[float, "Graph"]:
        return {}

    def _fade(self, half_life: float) -> "Graph":
        (events, entries), follows = self._dated_events(), self.follows
        times = np.empty(0) if events.times is None else events.times
        # Ages count from the latest event. The scaling makes up for that, and less is rounded away.
        latest = times.max() if len(times) else 0

        def left(times: Array | float) -> Array:
            return np.exp2(np.clip((times - latest) / half_life, -_MOST_HALVINGS, 0))

        dated = with_values(
            follows, np.bincount(entries, events.weights_or_ones * left(times), follows.nnz)
        )
        weights = dated.data if self.directed else dated.data + dated.T.tocsr().data
        weights = np.where(weights > 0, weights, follows.data * left(0))
        return replace(self, follows=with_values(follows, weights / weights.mean()), changes=())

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

    def with_links(self, links: Links, time: float | None = None) -> "Graph":
        """The network with these links too, made at `time` or now.

        A new link has weight 1; one it has stays as it is.
        """
        links = links[~self.has(links)].without_self_links()
        if not len(links):
            return self
        new = Graph.from_links(self.labels, Links(links.sources, links.targets), self.directed)
        absent, made = self.absent, self.now if time is None else time
        if absent is not None and (absent[links.sources] | absent[links.targets]).any():
            absent = absent & ~new.linked
        return replace(
            self,
            follows=self.follows + with_values(new.follows, np.ones(new.follows.nnz)),
            absent=absent,
            changes=(*self.changes, LinkChange(SharedLinks.of(links), False, made)),
        )

    def without_links(self, links: Links) -> "Graph":
        if not len(links):
            return self
        gone = Graph.from_links(self.labels, links, self.directed).follows.astype(bool)
        changes = (*self.changes, LinkChange(SharedLinks.of(links), True, self.now))
        return replace(self, follows=self.follows - self.follows * gone, changes=changes)

    def starting_at(self, start: float) -> "Graph":
        """As a starting network, which was cut at this time."""
        times = self.changes[0].links.times if self.has_times else None
        return replace(self, now=start, span=(0 if times is None else start - times.min()) or 1)

    def with_span(self, span: float) -> "Graph":
        """For half-lives that are shares of another length of time."""
        graph = self._of_matrices(self._matrices(), span=span)
        vars(graph).update({name: vars(self)[name] for name in vars(self).keys() & {"events"}})
        return graph

    def at(self, now: float, present: Array, posts: PostsSoFar | None) -> "Graph":
        """The same links at another time."""
        absent = None if present.all() else ~present
        return self._of_matrices(self._matrices(), now=now, absent=absent, posts_so_far=posts)

    def with_users(self, labels: pd.Index) -> "Graph":
        """With more users, who have no links. `labels` starts with the network's own."""
        more = len(labels) - self.user_count
        matrices = {name: resized(each, len(labels)) for name, each in self._matrices().items()}
        absent = None if self.absent is None else np.pad(self.absent, (0, more))
        return self._of_matrices(matrices, labels=labels, absent=absent)

    @property
    def among_present(self) -> "Graph":
        """Only the users who are present, numbered anew: what a recommender is fitted on.

        So nobody else counts in a formula, or moves a random draw.
        """
        return self if self.absent is None else self._among_present

    @cached_property
    def _among_present(self) -> "Graph":
        return self._among(self.present)

    def first_users(self, count: int) -> "Graph":
        """Without the last users, who must be absent. The others keep their numbers."""
        first = np.arange(self.user_count) < count
        return self.among_present if np.array_equal(first, self.present) else self._among(first)

    def _among(self, users: Array) -> "Graph":
        rows, number = np.flatnonzero(users), numbering(users)
        matrices, are_first = self._matrices(), users[: len(rows)].all()
        for name, matrix in matrices.items():
            columns = matrix.indices if are_first else number[matrix.indices]
            starts = matrix.indptr[np.append(rows, -1)]
            matrices[name] = sp.csr_array((matrix.data, columns, starts), (len(rows),) * 2)
        return self._of_matrices(
            matrices,
            labels=self.labels[rows],
            absent=None if self.present[rows].all() else ~self.present[rows],
            changes=tuple(change._replace(number=number) for change in self.changes),
            posts_so_far=self.posts_so_far and self.posts_so_far.renumbered(number),
            feedback_so_far=self.feedback_so_far and self.feedback_so_far.among(users),
        )

    def _matrices(self) -> dict[str, sp.csr_array]:
        """With the transposes that are there already, which are costly to make again."""
        names = ("follows", "followers", "_either") if self.directed else ("follows",)
        return {name: getattr(self, name) for name in names if name in vars(self)}

    def _of_matrices(self, matrices: dict[str, sp.csr_array], **fields: Any) -> "Graph":
        graph = replace(self, follows=matrices["follows"], **fields)
        vars(graph).update(matrices)
        return graph


def with_values(pattern: sp.csr_array, values: Array) -> sp.csr_array:
    """A matrix with other values in the same places. Zeros stay as entries."""
    return sp.csr_array((values, pattern.indices, pattern.indptr), shape=pattern.shape)


def holds(rows: Rows, links: Links) -> Array:
    """Whether each (source, target) is an entry of the sorted `rows`."""
    return entries_of(rows, links) >= 0


def entries_of(rows: Rows, links: Links) -> Array:
    """Each (source, target)'s place among the entries of the sorted `rows`, or −1."""
    found = np.empty(len(links), np.int32)
    in_parallel(_find, rows, links.sources.astype(np.int32), links.targets.astype(np.int32), found)
    return found


@kernel
def _find(rows: Rows, sources: Array, targets: Array, found: Array, part: int, parts: int) -> None:
    for index in range(len(found) * part // parts, len(found) * (part + 1) // parts):
        found[index] = entry_of(rows, sources[index], targets[index])


# Searching a row for one item takes as long as reading this many of its entries.
_SEARCH_COST = 50


def count_shared(matrix: sp.csr_array, links: Links) -> Array:
    """For each (source, target), how many entries their two sorted rows have in common."""
    ends = (links.sources.astype(np.int32), links.targets.astype(np.int32))
    counts = np.zeros(len(links), np.int32)
    in_parallel(_count_shared, rows_of(matrix), matrix.shape[1], *ends, counts)
    return counts


@kernel
def _count_shared(
    rows: Rows, width: int, sources: Array, targets: Array, counts: Array, part: int, parts: int
) -> None:
    marked = no_users(width)
    for index in share_of(len(sources), part, parts):
        short, long = sources[index], targets[index]
        if rows.starts[short + 1] - rows.starts[short] > rows.starts[long + 1] - rows.starts[long]:
            short, long = long, short
        few, shared = rows.items[rows.starts[short] : rows.starts[short + 1]], 0
        many = rows.items[rows.starts[long] : rows.starts[long + 1]]
        if len(many) > _SEARCH_COST * len(few):
            for item in few:
                shared += row_holds(rows, long, item)
        else:
            for item in few:
                put(marked, item, 1)
            for item in many:
                shared += has(marked, item)
            for item in few:
                put(marked, item, 0)
        counts[index] = shared
