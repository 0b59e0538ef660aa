"""Recommenders that read what users post."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from recommenders.base import Grid, Recommender
from recommenders.components.duration import Times, cache_misses
from recommenders.graph import OPPOSITE, Graph, Orientation, with_values
from recommenders.kernels.compiled import Array, Rows, in_parallel, kernel, rows_of, share_of
from recommenders.kernels.hashing import uniform
from recommenders.models.walk_sums import WalkSums
from recommenders.randomness import stream
from recommenders.scores import ProductScores, Scores

_BOUNDS = "terms and a budget, such as terms=20,budget=100"


class Content(Recommender):
    """A model that describes a user by the terms of what it has posted.

    A post's terms are its words, or its hashtags if it has none.
    """

    needs = ("posts",)
    grid: ClassVar[Grid] = {"reposts": (True, False)}
    reposts: bool = True
    """Count what a user reposted, beside what it wrote."""
    terms: int = Field(0, ge=0, le=10**9)
    """For large data: a user keeps only this many of its heaviest terms. 0 is all."""
    budget: int = Field(0, ge=0, le=10**9)
    """For large data: a term leads only to this many of its heaviest candidates. 0 is all."""

    def uses_seed(self) -> bool:
        return bool(self.terms or self.budget)

    @abstractmethod
    def vectors(self, graph: Graph, seed: int) -> sp.csr_array:
        """users × terms."""

    def postings(self, graph: Graph, vectors: sp.csr_array) -> sp.csr_array:
        """terms × candidates."""
        return vectors.T.tocsr()

    def fit(self, graph: Graph, seed: int) -> Scores:
        vectors = self.vectors(graph, seed)
        postings = _heaviest(self.postings(graph, vectors), self.budget, stream(seed, "postings"))
        return ProductScores(vectors, postings)

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        if graph.posts_so_far is None:
            return {}
        # At most so many users' vectors hold each term.
        users = graph.user_count
        holders = np.minimum(self.described(graph) @ self.posted(graph) @ _terms(graph), users)
        holders *= min(1, (self.terms or np.inf) * users / max(holders.sum(), 1))
        paths = (holders * np.minimum(holders, self.budget or np.inf)).sum()
        remedy = "a lower budget" if self.budget else _BOUNDS
        return {f"Give {self.name} {remedy}": share * paths * 1.5e-9 * cache_misses(users)}

    def described(self, graph: Graph) -> Array:
        """For each user, how many vectors its posts go into."""
        return np.ones(graph.user_count)

    def posted(self, graph: Graph) -> sp.csr_array:
        """users × posts."""
        posts = graph.posts
        assert posts is not None
        return posts.by_author + posts.by_reposter if self.reposts else posts.by_author

    def scaled(self, vectors: sp.csr_array, seed: int, norm: int) -> sp.csr_array:
        """Cut to `terms`, and each of length 1 in this norm."""
        vectors = _heaviest(vectors, self.terms, stream(seed, "terms"))
        return _divided(vectors, _lengths(vectors, norm))


class Twittomender(Content):
    """Those who post about the same things as the user (Hannon, Bennett and Smyth 2010).

    The cosine of the two users' tf-idf vectors. Of n users, df use a term, whose idf is
    1 + ln((1 + n) / (1 + df)).
    """

    name = "twittomender"

    def vectors(self, graph: Graph, seed: int) -> sp.csr_array:
        from sklearn.feature_extraction.text import TfidfTransformer

        counts = self.posted(graph) @ _terms(graph)
        if not counts.nnz:
            return counts
        return self.scaled(sp.csr_array(TfidfTransformer(norm=None).fit_transform(counts)), seed, 2)


class Centroid(Twittomender):
    """Those whose neighbours post about the same things as the user's.

    The cosine of the two means of their neighbours' tf-idf vectors, each of length 1.
    """

    name = "centroid"
    orientation: Orientation = "out"
    """Which neighbours describe a user."""

    def grids(self, graph: Graph) -> list[Grid]:
        return [{"orientation": ("out", "in", "both")} if graph.directed else {}, self.grid]

    def vectors(self, graph: Graph, seed: int) -> sp.csr_array:
        sums = graph.neighbours(self.orientation, weighted=False) @ super().vectors(graph, seed)
        return self.scaled(sums, seed, 2)

    def fit(self, graph: Graph, seed: int) -> Scores:
        if self.terms or self.budget:
            return super().fit(graph, seed)
        # Means have many terms. Reaching a candidate through its neighbours' own takes far fewer.
        own = super().vectors(graph, seed)
        neighbours = graph.neighbours(self.orientation, weighted=False)
        sums = neighbours @ own
        lengths = _lengths(sums, 2)
        last = _divided(neighbours, np.where(lengths > 0, lengths, 1))
        moves = [_divided(sums, lengths), own.T.tocsr(), last.T.tocsr()]
        return WalkSums.alone(moves, [0, 0, 0, 1])

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        if self.terms or self.budget or graph.posts_so_far is None:
            return super().core_seconds(graph, share, is_refit)
        users, posted = graph.user_count, self.posted(graph) @ np.diff(_terms(graph).indptr)
        entries = posted.sum() + self.described(graph).sum() + 12 * users
        return {
            f"Give centroid {_BOUNDS}": share * users * entries * 6e-11 * cache_misses(users, 0.37)
        }

    def described(self, graph: Graph) -> Array:
        return graph.degrees(OPPOSITE[self.orientation])


class TopicAuthority(Content):
    """Those who get the reposts and mentions on the user's topics.

    Σ (t's share of the user's terms) · (the candidate's share of the attention on t). A post gives
    attention once to each user whom it mentions, and to its author for each other who reposts it.
    """

    name = "topic_authority"

    def vectors(self, graph: Graph, seed: int) -> sp.csr_array:
        return self.scaled(self.posted(graph) @ _terms(graph), seed, 1)

    def postings(self, graph: Graph, vectors: sp.csr_array) -> sp.csr_array:
        posts = graph.posts
        assert posts is not None
        of_authors = sp.diags_array(posts.reposter_counts, dtype=float) @ posts.by_author.T
        attention = sp.csr_array(_terms(graph).T @ (of_authors + posts.mentions))
        return _divided(attention, attention.sum(axis=1))


def _terms(graph: Graph) -> sp.csr_array:
    assert graph.posts_so_far is not None
    return graph.posts_so_far.terms


def _lengths(vectors: sp.csr_array, norm: int) -> Array:
    return with_values(vectors, vectors.data**norm).sum(axis=1) ** (1 / norm)


def _divided(matrix: sp.csr_array, by_row: Array) -> sp.csr_array:
    return with_values(matrix, matrix.data / np.repeat(by_row, np.diff(matrix.indptr)))


def _heaviest(matrix: sp.csr_array, most: int, key: int) -> sp.csr_array:
    """Of each row, its `most` largest entries, and of equal ones a seeded choice. 0 keeps all."""
    if not most:
        return matrix
    kept = np.ones(matrix.nnz, bool)
    in_parallel(_mark_heaviest, rows_of(matrix), matrix.data, most, key, kept)
    starts = np.append(0, np.minimum(np.diff(matrix.indptr), most).cumsum())
    entries = matrix.data[kept], matrix.indices[kept], starts.astype(matrix.indptr.dtype)
    return sp.csr_array(entries, shape=matrix.shape)


@kernel
def _mark_heaviest(
    rows: Rows, weights: Array, most: int, key: int, kept: Array, part: int, parts: int
) -> None:
    for row in share_of(len(rows.starts) - 1, part, parts):
        first, end = rows.starts[row], rows.starts[row + 1]
        if end - first > most:
            keys = np.empty(end - first)
            for entry in range(first, end):
                keys[entry - first] = -weights[entry] * (
                    1 + 1e-9 * uniform(key, row, rows.items[entry])
                )
            kept[first:end] = False
            for place in np.argsort(keys)[:most]:
                kept[first + place] = True
