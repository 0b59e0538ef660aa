"""Posts: who wrote each, when, with which hashtags, and who really reposted it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders.kernels.compiled import Array, Rows, rows_of
from recommenders.kernels.read_only import ReadOnly
from recommenders.links import Links, on_one_clock
from recommenders.words import word_counts


@dataclass(frozen=True, eq=False)
class Reposts(ReadOnly):
    """Repost i is `users[i]` passing on `posts[i]`, which may be its own."""

    posts: Array
    users: Array
    times: Array | None

    def __len__(self) -> int:
        return len(self.posts)

    def __getitem__(self, chosen: Array) -> "Reposts":
        times = None if self.times is None else self.times[chosen]
        return Reposts(self.posts[chosen], self.users[chosen], times)


@dataclass(frozen=True, eq=False)
class Corpus(ReadOnly):
    """Original posts, numbered in an order that does not depend on any file's row order.

    A repost carries its original's hashtags.
    """

    ids: pd.Index
    authors: Array
    """int32: the user who wrote each post."""
    times: Array | None
    """float64 seconds since 1970, UTC. None where the posts have no times."""
    hashtags: pd.Index
    """Case-folded, and without `#`. Each is on at least one post."""
    tags: sp.csr_array
    """posts × hashtags, as `incidence` makes it."""
    reposts: Reposts
    mentions: sp.csr_array
    """posts × users."""
    texts: pd.Index | None = None
    """Each post's text, or NaN. None where the data has no text."""

    @classmethod
    def empty(cls, user_count: int) -> "Corpus":
        none, names = np.empty(0, np.int32), pd.Index([], dtype="str")
        tags, mentions = (incidence(none, none, (0, width)) for width in (0, user_count))
        return cls(names, none, None, names, tags, Reposts(none, none, None), mentions)

    def __len__(self) -> int:
        return len(self.authors)

    @cached_property
    def reposters(self) -> sp.csr_array:
        """posts × users: who reposted each."""
        return incidence(self.reposts.posts, self.reposts.users, self.mentions.shape)

    @cached_property
    def reposter_counts(self) -> Array:
        """For each post, how many users besides its author reposted it."""
        posts, users = self.reposters.tocoo().coords
        return np.bincount(posts[users != self.authors[posts]], minlength=len(self))

    @cached_property
    def id_array(self) -> Array:
        """`ids` in a form from which taking a few is quick."""
        return self.ids.to_numpy(object)

    @cached_property
    def hashtag_array(self) -> Array:
        return self.hashtags.to_numpy(object)

    @cached_property
    def has_tags(self) -> Array:
        return np.diff(self.tags.indptr) > 0

    @cached_property
    def by_author(self) -> sp.csr_array:
        """users × posts: what each user wrote."""
        return incidence(self.authors, np.arange(len(self)), self.mentions.shape[::-1])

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
        return Rows.of(starts, order[places])

    @cached_property
    def interests(self) -> sp.csr_array:
        """users × hashtags: those of what each user wrote or reposted."""
        return ((self.by_author + self.by_reposter) @ self.tags).sorted_indices()

    @cached_property
    def words(self) -> sp.csr_array:
        """posts × words: how often each is in the text, in any letter case."""
        if self.texts is None:
            return sp.csr_array((len(self), 0))
        return word_counts(self.texts.fillna(""))

    def hashtags_of(
        self, user: int, among: Array | None = None, posts: sp.csr_array | None = None
    ) -> set[str]:
        """Those of a user's own posts, or its row of `posts`, that are in the mask `among`."""
        own = row_items(self.by_author if posts is None else posts, user)
        own, tags = own if among is None else own[among[own]], self.tags
        return {name for post in own for name in self.hashtag_array[row_items(tags, post)]}

    def interactions(self) -> Links:
        """From each reposter to the author, then from each author to whom it mentions."""
        mentions = self.mentions.tocoo()
        reposts = Links(self.reposts.users, self.authors[self.reposts.posts])
        return reposts + Links(self.authors[mentions.row], mentions.col)

    def only(self, posts: Array) -> "Corpus":
        """The posts in this mask, with their reposts, and no hashtag that is on none of them."""
        if posts.all():
            return self
        kept = np.flatnonzero(posts)
        tags = self.tags[kept]
        used = np.bincount(tags.indices, minlength=len(self.hashtags)) > 0
        reposts = self.reposts[posts[self.reposts.posts]]
        return Corpus(
            self.ids[kept],
            self.authors[kept],
            None if self.times is None else self.times[kept],
            self.hashtags[used],
            with_columns(tags, numbering(used)[tags.indices], int(used.sum())),
            replace(reposts, posts=numbering(posts)[reposts.posts]),
            self.mentions[kept],
            None if self.texts is None else self.texts[kept],
        )

    def without_hashtags(self, ignored: Array) -> "Corpus":
        """The same posts, less the hashtags in this mask."""
        kept = np.flatnonzero(~ignored)
        return replace(self, hashtags=self.hashtags[kept], tags=self.tags[:, kept].sorted_indices())

    def with_users(self, count: int) -> "Corpus":
        """For a network that has grown to so many users."""
        return replace(self, mentions=with_columns(self.mentions, self.mentions.indices, count))

    def renumbered(self, number: Array, user_count: int) -> "Corpus":
        """With `number[user]` for each user, and nothing of those whose number is −1."""
        corpus = self.only(number[self.authors] >= 0)
        reposts = corpus.reposts[number[corpus.reposts.users] >= 0]
        posts, users = corpus.mentions.nonzero()
        kept = number[users] >= 0
        return replace(
            corpus,
            authors=number[corpus.authors],
            reposts=replace(reposts, users=number[reposts.users]),
            mentions=incidence(posts[kept], number[users[kept]], (len(corpus), user_count)),
        )


class PostsSoFar(ReadOnly):
    """The part of a corpus that lies before the present. It is cut when first asked for."""

    def __init__(
        self,
        whole: Corpus,
        written: Array,
        until: float,
        concealed: Links | None = None,
        number: Array | None = None,
    ) -> None:
        """The `written` posts, and their reposts before `until`.

        A repost or mention that would give away one of the `concealed` links is left out.
        `number` is as for `Corpus.renumbered`.
        """
        self._cut, self._number = (whole, written, until, concealed), number
        self._renumbered: tuple[Array, PostsSoFar] | None = None

    def renumbered(self, number: Array) -> "PostsSoFar":
        """For a network of only some of the users. While they stay the same, so does the object."""
        if self._renumbered is None or not np.array_equal(self._renumbered[0], number):
            own = number if self._number is None else np.append(number, -1)[self._number]
            self._renumbered = number, PostsSoFar(*self._cut, own.astype(np.int32))
        return self._renumbered[1]

    def before(self, time: float | None, hidden: Links) -> "PostsSoFar":
        """As they were at an earlier time, and with nothing that gives the `hidden` links away."""
        whole, written, until, concealed = self._cut
        # Posts that have another clock than the links, or none, stay.
        times, cut = whole.times, np.array([time])
        if time is not None and times is not None and on_one_clock(times[written], cut):
            written, until = written & (times < time), min(until, time)
        hidden = Links(hidden.sources, hidden.targets)
        if self._number is not None:
            hidden = hidden.renumbered(np.flatnonzero(self._number >= 0).astype(np.int32))
        concealed = hidden if concealed is None else concealed + hidden
        return PostsSoFar(whole, written, until, concealed, self._number)

    @cached_property
    def terms(self) -> sp.csr_array:
        """posts × terms: the words of each post of `corpus`, or its hashtags if it has none."""
        whole, written = self._cut[:2]
        if self._number is not None:
            written = written & (self._number[whole.authors] >= 0)
        # The texts are read once a run. No trace of the later ones stays.
        words = whole.words[np.flatnonzero(written)]
        used = np.bincount(words.indices, minlength=words.shape[1]) > 0
        words = with_columns(words, numbering(used)[words.indices], int(used.sum()))
        tags = sp.diags_array(np.diff(words.indptr) == 0, dtype=float) @ self.corpus.tags
        return sp.hstack([words, tags], "csr", float).sorted_indices()

    @cached_property
    def corpus(self) -> Corpus:
        whole, written, until, concealed = self._cut
        corpus = whole.only(written)
        reposts, mentions = corpus.reposts, corpus.mentions
        known = np.ones(len(reposts), bool) if reposts.times is None else reposts.times < until
        if concealed is not None and len(concealed):
            shown = ~np.isin(corpus.interactions().codes(), concealed.codes())
            known &= shown[: len(reposts)]
            posts, users = (end[shown[len(reposts) :]] for end in mentions.tocoo().coords)
            mentions = incidence(posts, users, mentions.shape)
        # They come in the order of the file's rows, on which no result may depend.
        reposts = reposts[known]
        pairs = Links(reposts.posts, reposts.users).codes()
        reposts = reposts[np.lexsort([pairs] if reposts.times is None else [pairs, reposts.times])]
        corpus = replace(corpus, reposts=reposts, mentions=mentions)
        if self._number is None:
            return corpus
        return corpus.renumbered(self._number, int(self._number.max(initial=-1)) + 1)


def row_items(matrix: sp.csr_array, row: int) -> Array:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def numbering(kept: Array) -> Array:
    """For each entry of a mask, its place among the true ones, or −1."""
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)


def with_columns(matrix: sp.csr_array, columns: Array, width: int) -> sp.csr_array:
    """The same entries in other columns, which must be in the same order."""
    return sp.csr_array((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], width))


def incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> sp.csr_array:
    """A boolean matrix with sorted rows, true once at each (row, column)."""
    places = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return sp.csr_array((np.ones(len(rows), bool), places), shape=shape)
