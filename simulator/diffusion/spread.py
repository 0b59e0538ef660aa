"""One step's posts on one network. Nothing is computed until something asks."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders import Graph
from recommenders.compiled import Array, in_parallel, rows_of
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
    """For each user, those whose author has a group."""
    from_other_groups: Array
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
    def _channel(self) -> Channel:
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
        of_tag = np.zeros((2, len(self.corpus.hashtags)), np.int64)
        groups = np.empty(0, np.int32) if self.groups is None else self.groups
        inputs = (self._channel, rows_of(self.corpus.by_hashtag), *self.due, groups, of_tag)
        of_user = np.sum(in_parallel(receptions.count_receptions, *inputs), axis=0)
        return Counts(
            received=of_user[receptions.ALL],
            novel=of_user[receptions.ALL] - of_user[receptions.KNOWN],
            from_any_group=of_user[receptions.GROUPED],
            from_other_groups=of_user[receptions.OUTSIDE],
            users_of_hashtag=of_tag[receptions.USERS],
            receptions_of_hashtag=of_tag[receptions.RECEPTIONS],
        )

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

    def reposted_authors(self, key: int) -> Array:
        """For each user, a random author whom it read only through a repost; −1 for none."""
        may_travel = (np.diff(self.reposters.indptr) > 0) | (self.attention.repost > 0)
        posts = np.flatnonzero(self.due.published & may_travel)
        choices = in_parallel(receptions.draw_reposted_authors, self._channel, posts, key)
        return np.max(choices, axis=0).astype(np.int32)

    @cached_property
    def _by_reposter(self) -> sp.csr_array:
        return self.reposters.T.tocsr()

    def _trace(self, posts: Array, only_reader: int) -> pd.DataFrame:
        rows = receptions.trace(self._channel, posts.astype(np.int64), int(only_reader))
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
