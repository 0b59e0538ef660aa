"""One step's posts on one network. Nothing is computed until something asks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders import Graph
from recommenders.kernels.cascades import Channel, Relays, count_carried, relays_of
from recommenders.kernels.compiled import Array, as_input, in_parallel, rows_of, thread_count
from recommenders.kernels.read_only import read_only
from recommenders.posts import Corpus, incidence, row_items, with_columns
from recommenders.randomness import stream
from recommenders.structure.gini import gini
from simulator.diffusion import tracing
from simulator.diffusion.receptions import Counts, count_receptions
from simulator.diffusion.schedule import Attention, Publication
from simulator.diffusion.timeline import Sources, Timeline
from simulator.diffusion.tracing import POST, READER, LateReposts

_FEW_USERS = 8


def share(part: float, whole: float) -> float:
    """NaN, not 0, when there is nothing to measure."""
    return float(part / whole) if whole else math.nan


@dataclass(frozen=True, eq=False)
class Spread:
    graph: Graph
    corpus: Corpus
    due: Publication
    reposters: sp.csr_array
    """posts × users: who passes a post on if it reaches them."""
    attention: Attention
    groups: Array
    seed: int = 0
    step: int = 0
    late: LateReposts | None = None
    has_chosen_reposts: bool = False
    """Whether `reposters` are not just the real ones."""

    @cached_property
    def channel(self) -> Channel:
        return Channel(
            rows_of(self.graph.followers),
            as_input(self.corpus.authors, np.int32),
            rows_of(self.reposters),
            float(self.attention.read),
            stream(self.seed, "reading", self.step),
            float(self.attention.repost),
            stream(self.seed, "reposting", self.step),
        )

    @cached_property
    def counts(self) -> Counts:
        travel, late = (self.channel, self._relays), None
        if self.late:
            ends = self._late_reads[:, POST], self._late_reads[:, READER]
            late = rows_of(incidence(*ends, self.reposters.shape))
        counts = count_receptions(self.graph, self.corpus, self.due, *travel, self.groups, late)
        return read_only(counts)

    def with_users(self, labels: pd.Index, groups: Array) -> "Spread":
        """The same reads, with a row for each user who has been added since."""
        return replace(
            self,
            graph=self.graph.with_users(labels),
            corpus=self.corpus.with_users(len(labels)),
            reposters=with_columns(self.reposters, self.reposters.indices, len(labels)),
            groups=groups,
        )

    def measures(self) -> dict[str, float]:
        """Of what the population read. Rules may see these, so none tells of real reposts."""
        counts, knows_any = self.counts, self._knows_any
        authors = self._authors_of(self.due.published) | (counts.of_author > 0)
        return {
            "novelty": share(counts.novel.sum(), counts.received.sum()),
            "novelty_authors": share(
                counts.novel[knows_any].sum(), counts.received[knows_any].sum()
            ),
            "diversity": 1 - gini(counts.users_of_hashtag),
            "diversity_receptions": 1 - gini(counts.receptions_of_hashtag),
            "diversity_authors": 1 - gini(counts.of_author[authors & self.graph.present]),
            "receptions": int(counts.received.sum()),
        }

    @cached_property
    def by_reader(self) -> Mapping[str, Array]:
        """Each user's own values, and NaN for those whom a mean over readers leaves out."""
        counts = self.counts
        # With no hashtag at all there is nothing to measure.
        linked = self.graph.linked & bool(len(self.corpus.hashtags))
        with np.errstate(invalid="ignore"):
            novelty = np.where(self._knows_any, counts.novel / counts.received, np.nan)
        values = {
            "reader_novelty": novelty,
            "reader_entropy": np.where(linked, counts.entropy, np.nan),
            "reader_hashtags": np.where(linked, counts.hashtags, np.nan),
        }
        return {name: read_only(array) for name, array in values.items()}

    def reposts_carried(self) -> float:
        """The share of real reposts, whatever the readers' attention or the agents' choices."""
        corpus, published = self.corpus, self.due.published
        if self.attention == Attention() and not self.has_chosen_reposts:
            carried = self._relays.counts.sum()
        else:
            posts = np.flatnonzero(published & (corpus.reposter_counts > 0))
            carried = count_carried(
                rows_of(self.graph.followers), corpus.authors, rows_of(corpus.reposters), posts
            )
        return share(carried, corpus.reposter_counts[published].sum())

    def known_hashtags(self, user: int) -> set[str]:
        return self.corpus.hashtags_of(user, self.due.written, self._knowing)

    def timeline(self, user: int) -> pd.DataFrame:
        """What a user read, a row a post, with its `hashtags` and those that were `new` to it."""
        # One pass serves everyone, but a page that shows one user should not wait for it.
        if len(self._asked_for) <= _FEW_USERS:
            self._asked_for.add(user)
        if len(self._asked_for) <= _FEW_USERS:
            return Timeline(self._sources, self._reads_of(user))
        starts, reads = self._reads_by_reader
        return Timeline(self._sources, reads[starts[user] : starts[user + 1]])

    def reads(self) -> Array:
        """The table of all reads, as `tracing` has it. Measures do without it."""
        return self._trace(np.flatnonzero(self.due.published), -1, self._late_reads)

    def posts_with(self, hashtag: str) -> Array:
        """The indices of this step's posts with a hashtag, in any letter case."""
        tag = self.corpus.hashtags.get_indexer([hashtag.strip().removeprefix("#").casefold()])[0]
        posts = row_items(self.corpus.by_hashtag, tag) if tag >= 0 else np.empty(0, int)
        return posts[self.due.published[posts] | np.isin(posts, self._late_reads[:, POST])]

    def readers_of(self, posts: Array) -> pd.DataFrame:
        """A row for each of these posts and each user who read it."""
        late = self._late_reads[np.isin(self._late_reads[:, POST], posts)]
        reads = self._trace(posts[self.due.published[posts]], -1, late)
        columns = ("post_id", "author", "reader", "heard_from", "reposted")
        return pd.DataFrame({name: self._sources.column(name, reads) for name in columns})

    def reposted_authors(self, asking: Array, key: int) -> Array:
        """For each `asking` user, a random author whom it read only through a repost, or −1."""
        posts = np.flatnonzero(self._relays.counts)
        draw = tracing.draw_reposted_authors
        choices = np.max(in_parallel(draw, self.channel, self._relays, posts, asking, key), axis=0)
        if self.late:
            late = self._late_reads[asking[self._late_reads[:, READER]]]
            tracing.draw_late_authors(self.channel, late, key, choices)
        return choices.astype(np.int32)

    @cached_property
    def _relays(self) -> Relays:
        may_travel = (np.diff(self.reposters.indptr) > 0) | (self.attention.repost > 0)
        # Each thread has room for all real reposts, and its share of one by chance for each link.
        room = thread_count() * self.reposters.nnz + self.graph.follows.nnz
        return relays_of(self.channel, np.flatnonzero(self.due.published & may_travel), room)

    @cached_property
    def _by_reposter(self) -> sp.csr_array:
        return self.reposters.T.tocsr() if self.has_chosen_reposts else self.corpus.by_reposter

    @cached_property
    def _knowing(self) -> sp.csr_array:
        """users × posts: those whose hashtags a user knows, once they are written."""
        if self.due.known_by_reposting is None:
            return self.corpus.by_author
        posts, users = self.due.known_by_reposting.reposts
        return self.corpus.by_author + incidence(users, posts, self.corpus.by_author.shape)

    @cached_property
    def _knows_any(self) -> Array:
        knows = self._authors_of(self.due.written)
        if self.due.known_by_reposting is not None:
            knows[self.due.known_by_reposting.by_hashtag.items] = True
        return knows

    def _authors_of(self, posts: Array) -> Array:
        """Who wrote any of these posts with a hashtag. Both are masks."""
        wrote = np.zeros(self.graph.user_count, bool)
        wrote[self.corpus.authors[posts & self.corpus.has_tags]] = True
        return wrote

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self.corpus, self.graph.labels, self.due.written, self._knowing)

    @cached_property
    def _asked_for(self) -> set[int]:
        return set()

    @cached_property
    def _late_reads(self) -> Array:
        if self.late is None:
            return np.empty((0, 4), np.int32)
        return tracing.trace_late(self.channel, self.late)

    @cached_property
    def _reads_by_reader(self) -> tuple[list[int], Array]:
        posts = np.flatnonzero(self.due.published)
        starts, reads = tracing.reads_by_reader(self.channel, posts, self._late_reads)
        return starts.tolist(), reads

    def _reads_of(self, user: int) -> Array:
        posts = np.flatnonzero(self.due.published)
        if not self.attention.repost:
            followed = row_items(self.graph.follows, user)
            senders = (self.corpus.by_author, self._by_reposter)
            near = np.unique(np.concatenate([sent[followed].indices for sent in senders]))
            posts = near[self.due.published[near]]
        return self._trace(posts, user, self._late_reads[self._late_reads[:, READER] == user])

    def _trace(self, posts: Array, only_reader: int, late_reads: Array) -> Array:
        reads = tracing.trace(self.channel, posts.astype(np.int64), int(only_reader))
        return np.concatenate([late_reads, reads]) if len(late_reads) else reads
