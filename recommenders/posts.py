"""The posts of a data set: who wrote each, with which hashtags, and who really reposted it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders.kernels.compiled import Array, Rows, rows_of


@dataclass(frozen=True, eq=False)
class Corpus:
    """Original posts, numbered in an order that does not depend on any file's row order.

    A repost is an entry of `reposters`: it carries its original's hashtags and time.
    """

    ids: pd.Index
    authors: Array
    """int32: the user who wrote each post."""
    times: Array | None
    """float64 seconds since 1970, UTC. None where the posts have no times."""
    hashtags: pd.Index
    """Case-folded, without `#`, sorted. Each is on at least one post."""
    tags: sp.csr_array
    """posts × hashtags, as `incidence` makes it."""
    reposters: sp.csr_array
    """posts × users, as `incidence` makes it. It may hold a post's own author."""

    def __len__(self) -> int:
        return len(self.authors)

    @cached_property
    def id_array(self) -> Array:
        """`ids` in a form from which taking a few is quick."""
        return self.ids.to_numpy(object)

    @cached_property
    def text_ids(self) -> pd.Index:
        """`ids` as text, to look posts up by."""
        return self.ids.astype(str)

    @cached_property
    def has_tags(self) -> Array:
        return np.diff(self.tags.indptr) > 0

    @cached_property
    def by_author(self) -> sp.csr_array:
        """users × posts: what each user wrote."""
        return incidence(self.authors, np.arange(len(self)), self.reposters.shape[::-1])

    @cached_property
    def by_reposter(self) -> sp.csr_array:
        """users × posts: what each user really reposted."""
        return self.reposters.T.tocsr()

    @cached_property
    def by_hashtag(self) -> sp.csr_array:
        """hashtags × posts."""
        return self.tags.T.tocsr()

    @cached_property
    def by_hashtag_and_author(self) -> Rows:
        """The same, with each author's posts side by side in a row."""
        order = rows_of(self.by_author).items
        starts, places = rows_of(self.tags[order].T.tocsr())
        return Rows(starts, order[places])

    @cached_property
    def interests(self) -> sp.csr_array:
        """users × hashtags: those of what each user wrote or reposted."""
        return ((self.by_author + self.by_reposter) @ self.tags).sorted_indices()


def incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> sp.csr_array:
    """A boolean matrix with sorted rows, true once at each (row, column)."""
    places = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return sp.csr_array((np.ones(len(rows), bool), places), shape=shape)
