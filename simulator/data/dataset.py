"""A data set as the model takes it, with users numbered in the sorted order of their labels."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from recommenders import Graph, Links
from recommenders.evaluation.splits import split
from recommenders.posts import Corpus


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

    def with_note(self, note: str) -> "Provenance":
        return replace(self, notes=[*self.notes, note])


@dataclass(frozen=True, eq=False)
class Dataset:
    graph: Graph
    """The starting network."""
    future: Links
    """The real link events after the start. Some may repeat links that `graph` has."""
    start_time: float | None
    """When the future starts, in seconds since 1970. None without times, or without a cut."""
    corpus: Corpus | None
    users: pd.DataFrame
    """A row a user, in order, with the text columns `group` and `community` where given."""
    provenance: Provenance
    links_from_posts: bool = False
    """Whether the network is who reposted or mentioned whom, and not given apart."""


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

    def cut(self, start: float | datetime, seed: int = 0) -> Dataset:
        before, future, time = split(self.links, start, self.directed, seed)
        if self.test_links is not None:
            future = future + self.test_links.without_self_links()
        graph = Graph.from_links(self.labels, before, self.directed)
        return Dataset(
            graph, future, time, self.corpus, self.users, self.provenance, self.links_from_posts
        )
