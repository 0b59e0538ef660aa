"""One step's posts on one network. Nothing is computed until something asks."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders import Graph
from recommenders.compiled import Array, in_parallel, rows_of, thread_count
from recommenders.randomness import stream
from recommenders.structure.gini import gini
from simulator.diffusion import receptions
from simulator.diffusion.corpus import Corpus
from simulator.diffusion.propagation import Channel
from simulator.diffusion.schedule import Attention, Due


class Counts(NamedTuple):
    """Receptions: one is a (reader, post, hashtag)."""

    received: Array
    """For each user."""
    novel: Array
    """For each user, those of hashtags that it does not know."""
    from_any_group: Array
    """For each group, those whose author has a group."""
    from_other_groups: Array
    """For each group, those whose author is of another."""
    users_of_hashtag: Array
    receptions_of_hashtag: Array


def share(part: float, whole: float) -> float:
    """NaN, not 0, when there is nothing to measure."""
    return float(part / whole) if whole else math.nan


@dataclass(frozen=True, eq=False)
class Spread:
    graph: Graph
    corpus: Corpus
    due: Due
    reposters: sp.csr_array
    """posts × users: who passes a post on if it reaches them."""
    attention: Attention
    groups: Array | None = None
    seed: int = 0
    step: int = 0

    @cached_property
    def channel(self) -> Channel:
        return Channel(
            rows_of(self.graph.followers),
            self.corpus.authors.astype(np.int32),
            rows_of(self.reposters),
            float(self.attention.read),
            stream(self.seed, "reading", self.step),
            float(self.attention.repost),
            stream(self.seed, "reposting", self.step),
        )

    @cached_property
    def counts(self) -> Counts:
        by_user = (thread_count(), self.graph.user_count)
        readers = np.zeros(by_user, receptions.READER)
        readers["group"] = 0 if self.groups is None else self.groups + 1
        group_count = readers["group"].max(initial=0)
        # Padded, so that no two threads write to one cache line.
        by_group = np.zeros((2, thread_count(), group_count + 16), np.int64)
        by_hashtag = np.zeros((2, len(self.corpus.hashtags)), np.int64)
        tallies = receptions.Tallies(readers, np.zeros(by_user, np.int32), *by_group, *by_hashtag)
        work = (rows_of(self.corpus.by_hashtag), self._deal_hashtags(), self.due)
        in_parallel(receptions.count_receptions, self.channel, *work, tallies)
        received = readers["received"].sum(axis=0, dtype=np.int64)
        novel = received - tallies.known.sum(axis=0)
        from_own, from_none = by_group.sum(axis=1)[:, 1 : group_count + 1]
        from_any = np.bincount(readers["group"][0], received)[1:].astype(np.int64) - from_none
        return Counts(received, novel, from_any, from_any - from_own, *by_hashtag)

    def _deal_hashtags(self) -> Array:
        # Each spreader costs its followers, and about ten more for being found.
        sendings = self.graph.degrees("in") + 10.0
        of_post = self.due.published * (sendings[self.corpus.authors] + self.reposters @ sendings)
        costs = self.corpus.by_hashtag @ of_post
        return receptions.deal(costs, np.argsort(-costs), thread_count())

    def measures(self) -> dict[str, float]:
        counts = self.counts
        knows_any = np.zeros(self.graph.user_count, bool)
        has_tags = np.diff(self.corpus.tags.indptr) > 0
        knows_any[self.corpus.authors[self.due.written & has_tags]] = True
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
        may_travel = (np.diff(self.reposters.indptr) > 0) | (self.attention.repost > 0)
        posts = np.flatnonzero(self.due.published & may_travel)
        choices = in_parallel(receptions.draw_reposted_authors, self.channel, posts, asking, key)
        return np.max(choices, axis=0).astype(np.int32)

    @cached_property
    def _by_reposter(self) -> sp.csr_array:
        return self.reposters.T.tocsr()

    def _trace(self, posts: Array, only_reader: int) -> pd.DataFrame:
        rows = receptions.trace(self.channel, posts.astype(np.int64), int(only_reader))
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
