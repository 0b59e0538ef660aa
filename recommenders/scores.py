"""What fitting a recommender returns: its scores, in a form that the top-k kernel can walk."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from recommenders import top_k
from recommenders.candidates import CandidateFilter
from recommenders.compiled import Array, Rows, in_parallel, rows_of
from recommenders.errors import InputError
from recommenders.lists import LONGEST_LIST, Lists
from recommenders.randomness import stream
from recommenders.top_k import Correction, Selection

NO_CORRECTION = Correction(top_k.PLAIN, np.empty(0), np.empty(0))
_BLOCK_ENTRIES = 2**22


class Scores(ABC):
    """Every user's scores for every candidate, computed only when lists are asked for."""

    def top(
        self, k: int, allowed: CandidateFilter, users: Array | None = None, seed: int = 0
    ) -> Lists:
        """The best k allowed candidates of everyone, or of the `users` with these indices."""
        if not 1 <= k <= LONGEST_LIST:
            raise InputError(f"a list must hold from 1 to {LONGEST_LIST:,} users, not {k}.")
        listed = np.flatnonzero(allowed.linked)
        if users is not None:
            listed = np.intersect1d(listed, users)
        lists = Lists.empty(len(allowed.linked), k)
        tie_key = stream(seed, "ties")
        self.select(
            Selection(listed.astype(np.int32), allowed, tie_key, lists.candidates, lists.scores)
        )
        return lists

    @abstractmethod
    def select(self, selection: Selection) -> None:
        """Fill the selection's lists through a kernel of `top_k`."""


def _require_shape(what: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    # Kernels do not check bounds, so a plugin's slip must be caught before they run.
    if shape != expected:
        raise InputError(f"the recommender's {what} has shape {shape}, but needs {expected}.")


@dataclass(frozen=True, eq=False)
class ProductScores(Scores):
    """The sparse product `query @ terms`. A candidate with no shared term is unscored."""

    query: sp.csr_array
    """users × terms."""
    terms: sp.csr_array
    """terms × candidates."""
    correction: Correction = NO_CORRECTION

    def select(self, selection: Selection) -> None:
        query, terms = (sp.csr_array(part, dtype=np.float64) for part in (self.query, self.terms))
        user_count = len(selection.candidates)
        _require_shape("query", query.shape, (user_count, terms.shape[0]))
        _require_shape("terms", terms.shape, (query.shape[1], user_count))
        factors = (rows_of(query), query.data, rows_of(terms), terms.data)
        in_parallel(top_k.top_of_product, *factors, self.correction, selection)


@dataclass(frozen=True, eq=False)
class BlockScores(Scores):
    """Dense scores, a block of users at a time. NaN means unscored."""

    score_users: Callable[[Array], Array]
    """From user indices to an array with a row for each and a column for every candidate."""

    def select(self, selection: Selection) -> None:
        user_count = len(selection.candidates)
        block_size = max(16, _BLOCK_ENTRIES // max(user_count, 1))
        for first in range(0, len(selection.users), block_size):
            users = selection.users[first : first + block_size]
            block = np.asarray(self.score_users(users))
            _require_shape("block of scores", block.shape, (len(users), user_count))
            block = np.ascontiguousarray(block, np.result_type(block, np.float32))
            in_parallel(top_k.top_of_block, block, selection._replace(users=users))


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
        levels = Rows(starts.astype(np.uint32), ranked.astype(np.uint32))
        in_parallel(top_k.top_of_shared, values, levels, selection)


class RandomScores(Scores):
    """A seeded uniform score for each pair: everyone is tied, and the tie hash is the score."""

    def select(self, selection: Selection) -> None:
        SharedScores(np.zeros(len(selection.candidates))).select(selection)
        top_k.score_by_tie_order(selection)


class NoScores(Scores):
    """Nobody is scored, so every list is empty."""

    def select(self, selection: Selection) -> None:
        return
