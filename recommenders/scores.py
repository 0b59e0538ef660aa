"""What fitting a recommender returns: its scores, in a form that the top-k kernel can walk."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders.candidates import CandidateFilter
from recommenders.components.errors import InputError
from recommenders.kernels import pairs, top_k
from recommenders.kernels.compiled import Array, Rows, as_input, in_parallel, rows_of
from recommenders.kernels.product import PLAIN, Correction, Product
from recommenders.kernels.top_k import Allowed, Selection
from recommenders.lists import LONGEST_LIST, NOBODY, Lists
from recommenders.randomness import stream

NO_CORRECTION = Correction(PLAIN, np.empty(0), np.empty(0))
BATCH_USERS = 2**15
_BLOCK_ENTRIES = 2**22

BlockUse = Callable[[Array, Array], None]


class Scores(ABC):
    """Every user's scores for every candidate, computed only when they are asked for."""

    def top(
        self, k: int, allowed: CandidateFilter, users: Array | None = None, seed: int = 0
    ) -> Lists:
        """The best k allowed candidates of everyone, or of the `users` with these indices."""
        if not 1 <= k <= LONGEST_LIST:
            raise InputError(f"a list must hold from 1 to {LONGEST_LIST:,} users, not {k}.")
        listed = np.flatnonzero(allowed.linked)
        if users is not None:
            listed = listed[np.isin(listed, np.asarray(users, np.int64), kind="table")]
        lists = Lists.empty(len(allowed.linked), k)
        precedence_key = stream(seed, "ties")
        self.select(
            Selection(
                listed.astype(np.int32), allowed, precedence_key, lists.candidates, lists.scores
            )
        )
        return lists

    def top_matrix(
        self, k: int, allowed: Allowed, users: Array, precedence_key: int
    ) -> sp.csr_array:
        """The lists of the linked, sorted `users`, as rows of a sparse matrix of scores."""
        user_count = len(allowed.linked)
        k = min(k, user_count)
        if len(users) * k >= 2**31:
            raise InputError(f"{k:,} others for each of {len(users):,} users are too many to hold.")
        sizes = np.zeros(user_count + 1, np.int32)
        items, values, end = np.empty(len(users) * k, np.int32), np.empty(len(users) * k), 0
        for some in batches(users.astype(np.int32), BATCH_USERS):
            # Kernels want a row for every user, but pages that are never written take no memory.
            candidates, scores = np.empty((user_count, k), np.int32), np.empty((user_count, k))
            candidates[some] = NOBODY
            self.select(Selection(some, allowed, precedence_key, candidates, scores))
            candidates, scores = candidates[some], scores[some]
            filled = candidates != NOBODY
            sizes[some + 1] = filled.sum(axis=1)
            first, end = end, end + int(filled.sum())
            items[first:end], values[first:end] = candidates[filled], scores[filled]
        entries = (values[:end], items[:end], sizes.cumsum(dtype=np.int32))
        return sp.csr_array(entries, shape=(user_count, user_count))

    @abstractmethod
    def select(self, selection: Selection) -> None:
        """Fill the selection's lists through a kernel of `top_k`."""

    def of_pairs(self, wanted: Rows) -> Array:
        """The score of each (user, candidate) entry, allowed or not. NaN means unscored."""
        raise InputError(f"{type(self).__name__} cannot score given pairs, so it is no feature.")

    def importance(self) -> pd.Series | None:
        """For scores that were learned from features, how much each one mattered."""
        return None

    def carried_over(self, earlier: Array) -> "Scores | None":
        """What `refit` may start from once users have come or gone. None means a fresh fit.

        `earlier` has each user's index in these scores, or −1 for a new user.
        """
        return None


def batches(users: Array, size: int) -> list[Array]:
    return [users[first : first + size] for first in range(0, len(users), size)]


def users_of(wanted: Rows) -> Array:
    """The users who are in at least one pair."""
    return np.flatnonzero(np.diff(wanted.starts)).astype(np.int32)


def _require_shape(what: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    # Kernels do not check bounds, so a plugin's slip must be caught before they run.
    if shape != expected:
        raise InputError(f"its {what} has shape {shape}, but needs {expected}.")


@dataclass(frozen=True, eq=False)
class ProductScores(Scores):
    """The sparse product `query @ terms`. A candidate with no shared term is unscored."""

    query: sp.csr_array
    """users × terms."""
    terms: sp.csr_array
    """terms × candidates."""
    correction: Correction = NO_CORRECTION

    @classmethod
    def of_matrix(cls, scores: sp.csr_array) -> "ProductScores":
        """Scores that are already there, as the entries of a users × candidates matrix."""
        return cls(sp.eye_array(scores.shape[0], format="csr"), scores)

    def select(self, selection: Selection) -> None:
        in_parallel(top_k.top_of_product, self.product(len(selection.candidates)), selection)

    def of_pairs(self, wanted: Rows) -> Array:
        scores = np.full(len(wanted.items), np.nan)
        in_parallel(pairs.pairs_of_product, self.product(len(wanted.starts) - 1), wanted, scores)
        return scores

    def product(self, user_count: int) -> Product:
        """The product as kernels take it."""
        query, terms = (sp.csr_array(part, dtype=np.float64) for part in (self.query, self.terms))
        _require_shape("query", query.shape, (user_count, terms.shape[0]))
        _require_shape("terms", terms.shape, (query.shape[1], user_count))
        weights = as_input(query.data), as_input(terms.data)
        return Product(rows_of(query), weights[0], rows_of(terms), weights[1], self.correction)


@dataclass(frozen=True, eq=False)
class LazyScores(Scores):
    """Scores that cost much to set up, and so are set up only for the users asked for."""

    for_users: Callable[[Array], Scores]
    """From sorted user indices to scores that are right for those users."""
    batch_size: int = BATCH_USERS
    """The most users to set up at once, which bounds memory."""

    def select(self, selection: Selection) -> None:
        for users in batches(selection.users, self.batch_size):
            self.for_users(users).select(selection._replace(users=users))

    def of_pairs(self, wanted: Rows) -> Array:
        scores = np.empty(len(wanted.items))
        for users in batches(users_of(wanted), self.batch_size):
            first, end = wanted.starts[users[0]], wanted.starts[users[-1] + 1]
            theirs = Rows.of(wanted.starts.clip(first, end) - first, wanted.items[first:end])
            scores[first:end] = self.for_users(users).of_pairs(theirs)
        return scores


class DenseScores(Scores):
    """Every candidate's score, for a block of users at a time. NaN means unscored."""

    @abstractmethod
    def each_block(self, users: Array, user_count: int, use: BlockUse) -> None:
        """Call `use(some users, a row of scores for each)` until all `users` have had a turn."""

    def select(self, selection: Selection) -> None:
        def use(users: Array, block: Array) -> None:
            top_k.top_of_block(block, selection._replace(users=users), 0, 1)

        self.each_block(selection.users, len(selection.candidates), use)

    def of_pairs(self, wanted: Rows) -> Array:
        scores = np.empty(len(wanted.items))

        def use(users: Array, block: Array) -> None:
            pairs.pairs_of_block(block, users, wanted, scores)

        self.each_block(users_of(wanted), len(wanted.starts) - 1, use)
        return scores


def block_size(user_count: int) -> int:
    """How many users' dense scores to hold at once."""
    return max(16, _BLOCK_ENTRIES // max(user_count, 1))


@dataclass(frozen=True, eq=False)
class BlockScores(DenseScores):
    """Dense scores from a function, which is called on one thread. NaN means unscored."""

    score_users: Callable[[Array], Array]
    """From user indices to an array with a row for each and a column for every candidate."""

    def each_block(self, users: Array, user_count: int, use: BlockUse) -> None:
        for some in batches(users, block_size(user_count)):
            block = np.asarray(self.score_users(some))
            _require_shape("block of scores", block.shape, (len(some), user_count))
            use(some, np.ascontiguousarray(block, np.result_type(block, np.float32)))


@dataclass(frozen=True, eq=False)
class SharedScores(Scores):
    """One score a candidate, the same for every user. NaN means unscored."""

    values: Array

    def select(self, selection: Selection) -> None:
        values = np.array(self.values, np.float64)
        _require_shape("array of scores", values.shape, (len(selection.candidates),))
        scored = np.flatnonzero(selection.allowed.linked & (values > -np.inf))
        ranked = scored[np.argsort(-values[scored])]
        level_starts = np.unique(-values[ranked], return_index=True)[1]
        starts = np.append(level_starts, len(ranked))
        levels = Rows.of(starts, ranked)
        in_parallel(top_k.top_of_shared, values, levels, selection)

    def of_pairs(self, wanted: Rows) -> Array:
        return np.asarray(self.values, np.float64)[wanted.items]


class RandomScores(Scores):
    """A seeded uniform score for each pair: all are equal, and their precedence is the score."""

    def select(self, selection: Selection) -> None:
        SharedScores(np.zeros(len(selection.candidates))).select(selection)
        top_k.score_by_precedence(selection)


class NoScores(Scores):
    """Nobody is scored, so every list is empty."""

    def select(self, selection: Selection) -> None:
        return
