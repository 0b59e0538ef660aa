"""A data set, and its cut into a start that the model knows and a future that it does not."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommenders import Corpus, Graph, Links
from recommenders.evaluation.splits import split, time_of_share
from recommenders.kernels.compiled import Array
from recommenders.kernels.read_only import ReadOnly
from recommenders.links import SharedLinks, on_one_clock
from recommenders.posts import PostsSoFar


@dataclass(frozen=True)
class Provenance:
    """Where the data came from, for the manifest and the report."""

    title: str
    """A few words, such as the file's or the data set's name."""
    synthetic: str = ""
    """What was generated: `the network and the posts`, `the posts`, or nothing."""
    checksums: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each input, or `in memory`, under its key in the [data] table."""
    notes: list[str] = field(default_factory=list)
    """What was read, dropped and assumed, and any credit: a line each. A run prints them."""
    files: tuple[Path, ...] = ()
    """Those that were read, so that no output replaces one."""

    @property
    def is_generated(self) -> bool:
        """Whether the network is."""
        return self.synthetic.startswith("the network")

    def with_note(self, note: str) -> "Provenance":
        return replace(self, notes=[*self.notes, note])


@dataclass(frozen=True, eq=False)
class Dataset(ReadOnly):
    """Those who are there at the start are numbered first, so the others move no random draw."""

    graph: Graph
    """The starting network, with the posts so far."""
    future: Links
    """The real link events after the start. Some may repeat links that `graph` has."""
    start_time: float | None
    """When the future starts, in seconds since 1970. None without times, or without a cut."""
    corpus: Corpus | None
    """All the posts, the later ones too."""
    users: pd.DataFrame
    """A row a user, in order, with the text columns `group` and `community` where given."""
    provenance: Provenance
    links_from_posts: bool = False
    """Whether the network is who reposted or mentioned whom, and not given apart."""
    posts_start: float | None = None
    """Where `start` cuts the posts. None if it does not."""
    posts_until: float = np.inf
    """The reposts so far are those before this time."""
    known_posts: Array = field(default_factory=lambda: np.empty(0, bool))
    """A mask of the posts so far."""
    concealed: Links | None = None
    """Later links that a repost or mention before the start would give away."""
    arrivals: Array | None = None
    """When each user first appears, on the posts' clock. None if all are there from the start."""
    is_drawn: bool = False
    """Whether `data.seed` has a part in it: it is generated, or cut at random."""

    @property
    def new_links(self) -> Graph:
        """The real later links that the starting network does not have."""
        new = self.future[~self.graph.has(self.future)]
        return Graph.from_links(self.graph.labels, replace(new, times=None), self.graph.directed)

    @cached_property
    def before_its_posts(self) -> "Dataset":
        """For a timeline. A network that is not cut, such as a crawl, precedes all its posts."""
        times = self.corpus.times if self.corpus else None
        if times is None or self.posts_start is not None or self.links_from_posts:
            return self
        first, graph = float(times.min()), self.graph
        concealed = self.concealed if self.provenance.synthetic else None
        earlier = replace(self, posts_start=first, posts_until=first, concealed=concealed)
        return _at_its_start(earlier, graph.events if graph.changes else graph.links())


def _at_its_start(whole: Dataset, before: Links) -> Dataset:
    """With the starting network of these events, and the users and posts before `posts_until`."""
    labels, directed, until = whole.graph.labels, whole.graph.directed, whole.posts_until
    future, corpus, users, arrivals = whole.future, whole.corpus, whole.users, whole.arrivals
    absent = None if arrivals is None or (arrivals < until).all() else arrivals >= until
    if arrivals is not None and absent is not None:
        order = np.argsort(absent, kind="stable")
        number = np.argsort(order).astype(np.int32)
        labels, users = labels[order], users.iloc[order].reset_index(drop=True)
        before, future = before.renumbered(number), future.renumbered(number)
        corpus = None if corpus is None else corpus.renumbered(number, len(labels))
        arrivals, absent = arrivals[order], absent[order]

    graph = Graph.from_links(labels, before, directed)
    concealed, posts, known = None, None, np.empty(0, bool)
    if whole.concealed is not None:
        new = Links(future.sources, future.targets)[~graph.has(future)]
        concealed = SharedLinks.of(new if directed else new + new.reversed())
    if corpus is not None:
        known = np.ones(len(corpus), bool) if corpus.times is None else corpus.times < until
        known &= True if absent is None else ~absent[corpus.authors]
        posts = PostsSoFar(corpus, known, until, concealed)
    graph = graph if whole.start_time is None else graph.starting_at(whole.start_time)
    return replace(
        whole,
        graph=replace(graph, absent=absent, posts_so_far=posts),
        future=SharedLinks.of(future),
        corpus=corpus,
        users=users,
        known_posts=known,
        concealed=concealed,
        arrivals=arrivals,
    )


class Roster(NamedTuple):
    """Where users appear besides the link events."""

    first_posts: Array
    """When each first appears in the posts: −∞ if they have no times, and ∞ for never."""
    nodes: Array
    """Those that a graph lists, linked or not."""


@dataclass(frozen=True, eq=False)
class Population:
    """Everything that is known about the users, before it is cut into a start and a future."""

    labels: pd.Index
    links: Links
    directed: bool
    test_links: Links | None
    """A future that was given apart. It joins whatever the cut holds out."""
    corpus: Corpus | None
    users: pd.DataFrame
    provenance: Provenance
    links_from_posts: bool = False
    roster: Roster | None = None
    """None where everyone is there from the beginning, as generated users are."""

    def cut(self, start: float | datetime, seed: int = 0) -> Dataset:
        before, future, time = split(self.links, start, self.directed, seed)
        if self.test_links is not None:
            future = future + self.test_links.without_self_links()
        posts_start = self._posts_start(start, time)
        until = self._first_test_link() if posts_start is None else posts_start
        concealed = None
        # Generated reposts, and those that no time cuts, may be held-out links under another name.
        if self.corpus is not None and (self.provenance.synthetic or until == np.inf):
            concealed = future
        unlinked = Graph.from_links(self.labels, Links.none(), self.directed)
        whole = Dataset(
            unlinked,
            future,
            time,
            self.corpus,
            self.users,
            self.provenance,
            self.links_from_posts,
            posts_start,
            until,
            concealed=concealed,
            arrivals=self._arrivals(start != 1, before, future, time),
            is_drawn=bool(self.provenance.synthetic) or (start != 1 and self.links.times is None),
        )
        return _at_its_start(whole, before)

    @property
    def _has_undated_interactions(self) -> bool:
        return self.links_from_posts and self.links.times is None

    @property
    def _post_times(self) -> Array | None:
        return self.corpus.times if self.corpus else None

    def _posts_start(self, start: float | datetime, time: float | None) -> float | None:
        """Where the links' cut does not apply to posts, a share cuts them by their own times."""
        if self._post_times is None:
            return None
        if time is not None and on_one_clock(self._post_times, np.array([time])):
            return time
        return None if isinstance(start, datetime) else time_of_share(self._post_times, start)

    def _first_test_link(self) -> float:
        """Posts from then on would give the test links away."""
        times = None if self.test_links is None else self.test_links.times
        if self.links_from_posts or not on_one_clock(times, self._post_times):
            return np.inf
        assert times is not None
        return float(times.min())

    def _arrivals(
        self, is_cut: bool, before: Links, future: Links, time: float | None
    ) -> Array | None:
        if self.roster is None:
            return None
        arrivals = self.roster.first_posts.copy()
        if self._has_undated_interactions and is_cut and self.corpus is not None:
            # A repost or a mention that is held out has not happened yet.
            arrivals[:] = np.inf
            arrivals[self.corpus.authors] = -np.inf
        if not is_cut and self.test_links is None:
            arrivals[arrivals == np.inf] = -np.inf
        # Otherwise a list of users says nothing of when they came, unless it is the start's own.
        if not is_cut:
            arrivals[self.roster.nodes] = -np.inf
        to_self = self.links[self.links.sources == self.links.targets]
        if time is not None and to_self.times is not None:
            to_self = to_self[to_self.times < time]
        for users in (before.sources, before.targets, to_self.sources):
            arrivals[users] = -np.inf
        if time is not None and on_one_clock(future.times, self._post_times):
            assert future.times is not None
            for users in (future.sources, future.targets):
                np.minimum.at(arrivals, users, np.maximum(future.times, time))
        return arrivals
