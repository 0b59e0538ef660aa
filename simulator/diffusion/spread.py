"""One step's posts on one network. Nothing is computed until something asks."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders import Graph
from recommenders.kernels.cascades import Channel, Relays, find_relays
from recommenders.kernels.compiled import Array, in_parallel, rows_of, thread_count
from recommenders.posts import Corpus
from recommenders.randomness import stream
from recommenders.structure.gini import gini
from simulator.diffusion import tracing
from simulator.diffusion.receptions import Counts, count_receptions
from simulator.diffusion.schedule import Attention, Publication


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

    @cached_property
    def channel(self) -> Channel:
        return Channel(
            rows_of(self.graph.followers),
            self.corpus.authors.astype(np.int32, copy=False),
            rows_of(self.reposters),
            float(self.attention.read),
            stream(self.seed, "reading", self.step),
            float(self.attention.repost),
            stream(self.seed, "reposting", self.step),
        )

    @cached_property
    def counts(self) -> Counts:
        travel = self.channel, self._relays
        return count_receptions(self.graph, self.corpus, self.due, *travel, self.groups)

    def is_like(self, other: "Spread") -> bool:
        """Whether the same posts are sure to reach the same readers."""
        return (
            self.graph is other.graph
            and np.array_equal(self.groups, other.groups)
            and self.attention == other.attention == Attention()
            and (self.due is other.due or all(map(np.array_equal, self.due, other.due)))
            and (self.reposters is other.reposters or not (self.reposters != other.reposters).nnz)
        )

    def measures(self) -> dict[str, float]:
        counts = self.counts
        knows_any = np.zeros(self.graph.user_count, bool)
        knows_any[self.corpus.authors[self.due.written & self.corpus.has_tags]] = True
        return {
            "novelty": share(counts.novel.sum(), counts.received.sum()),
            "novelty_authors": share(
                counts.novel[knows_any].sum(), counts.received[knows_any].sum()
            ),
            "diversity": 1 - gini(counts.users_of_hashtag),
            "diversity_receptions": 1 - gini(counts.receptions_of_hashtag),
            "receptions": int(counts.received.sum()),
        }

    def known_hashtags(self, user: int) -> set[str]:
        own = row_items(self.corpus.by_author, user)
        tags = self.corpus.tags[own[self.due.written[own]]].indices
        return set(self.corpus.hashtags[np.unique(tags)])

    def timeline(self, user: int) -> pd.DataFrame:
        """What a user read, a row a post, with its `hashtags` and those that were `new` to it."""
        posts = np.flatnonzero(self.due.published)
        if not self.attention.repost:
            followed = row_items(self.graph.follows, user)
            senders = (self.corpus.by_author, self._by_reposter)
            near = np.unique(np.concatenate([sent[followed].indices for sent in senders]))
            posts = near[self.due.published[near]]
        read = self._trace(posts, user)
        known, names = self.known_hashtags(user), self.corpus.hashtags.to_numpy(object)
        hashtags = [names[row_items(self.corpus.tags, post)].tolist() for post in read.index]
        new = [[tag for tag in tags if tag not in known] for tags in hashtags]
        return read.drop(columns="reader").assign(hashtags=hashtags, new=new).reset_index(drop=True)

    def posts_with(self, hashtag: str) -> Array:
        """The indices of this step's posts with a hashtag, in any letter case."""
        tag = self.corpus.hashtags.get_indexer([hashtag.strip().removeprefix("#").casefold()])[0]
        posts = row_items(self.corpus.by_hashtag, tag) if tag >= 0 else np.empty(0, int)
        return posts[self.due.published[posts]]

    def readers_of(self, posts: Array) -> pd.DataFrame:
        """A row for each of these posts and each user who read it."""
        return self._trace(posts, -1).reset_index(drop=True)

    def reposted_authors(self, asking: Array, key: int) -> Array:
        """For each `asking` user, a random author whom it read only through a repost, or −1."""
        posts = np.flatnonzero(self._relays.counts)
        draw = tracing.draw_reposted_authors
        choices = in_parallel(draw, self.channel, self._relays, posts, asking, key)
        return np.max(choices, axis=0).astype(np.int32)

    @cached_property
    def _relays(self) -> Relays:
        may_travel = (np.diff(self.reposters.indptr) > 0) | (self.attention.repost > 0)
        # Each thread has room for all real reposts, and its share of one by chance for each link.
        room = thread_count() * self.reposters.nnz + self.graph.follows.nnz
        firsts, counts, sendings = np.zeros((3, len(self.corpus)), np.int64)
        relays = Relays(firsts, counts, np.empty(room, np.uint32), sendings)
        posts = np.flatnonzero(self.due.published & may_travel)
        in_parallel(find_relays, self.channel, posts, relays)
        return relays

    @cached_property
    def _by_reposter(self) -> sp.csr_array:
        are_real = self.reposters is self.corpus.reposters
        return self.corpus.by_reposter if are_real else self.reposters.T.tocsr()

    def _trace(self, posts: Array, only_reader: int) -> pd.DataFrame:
        rows = tracing.trace(self.channel, posts.astype(np.int64), int(only_reader))
        post, reader, spreader, reposted = rows.T
        labels = self.graph.labels
        columns = {
            "post_id": self.corpus.ids[post],
            "author": labels[self.corpus.authors[post]],
            "reader": labels[reader],
            "heard_from": labels[spreader],
            "reposted": reposted.astype(bool),
        }
        return pd.DataFrame(columns, index=post)


def row_items(matrix: sp.csr_array, row: int) -> Array:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
