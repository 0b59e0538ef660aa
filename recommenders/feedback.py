"""What a run has shown to whom, and what they accepted."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders.components.errors import InputError
from recommenders.kernels.compiled import Array
from recommenders.kernels.matrices import among, resized
from recommenders.kernels.read_only import ReadOnly
from recommenders.links import Links
from recommenders.posts import numbering

BYTES_A_SHOWING = 5
_IS_UNDECLARED = ContextVar("is_undeclared", default=False)


class Showings(NamedTuple):
    """An entry for each place that was filled, by step, user and place."""

    users: Array
    candidates: Array
    steps: Array
    places: Array
    """0 is the top of a list."""
    accepted: Array


class _Round(NamedTuple):
    """One step's lists, without the empty ones."""

    step: int
    users: Array
    candidates: Array
    accepted: Array

    def showings(self) -> Showings:
        rows, places = np.nonzero(self.candidates >= 0)
        steps = np.full(len(rows), self.step, np.int32)
        candidates, accepted = self.candidates[rows, places], self.accepted[rows, places]
        return Showings(self.users[rows], candidates, steps, places.astype(np.int32), accepted)

    def counts(self, user_count: int) -> Array:
        """How often each candidate was shown, and below that how often accepted."""
        lots = self.candidates[self.candidates >= 0], self.candidates[self.accepted]
        return np.array([np.bincount(lot, minlength=user_count) for lot in lots])

    def of(self, users: Array) -> "_Round":
        rows = np.searchsorted(self.users, users).clip(max=len(self.users) - 1)
        rows = rows[self.users[rows] == users] if len(self.users) else rows[:0]
        return _Round(self.step, self.users[rows], self.candidates[rows], self.accepted[rows])


_NO_ROUND = _Round(0, np.empty(0, np.int32), np.empty((0, 0), np.int32), np.empty((0, 0), bool))


class FeedbackLog:
    """One run's rounds of lists, in the run's own numbering, which never changes.

    A summary is made only once it is asked for, and then grows by a round a step.
    """

    def __init__(self) -> None:
        self.rounds: list[_Round] = []
        self._counts = 0, np.zeros((2, 0), np.int64)
        self._refusals = 0, sp.csr_array((0, 0), dtype=np.int32)
        self._had_list = np.zeros(0, bool)

    def note(self, step: int, candidates: Array, accepted: Array) -> None:
        """Both have a row for each user, and a column for each place."""
        users = np.flatnonzero(candidates[:, 0] >= 0).astype(np.int32)
        shown = candidates[users]
        self.rounds.append(_Round(step, users, shown, accepted[users] & (shown >= 0)))
        self._had_list = np.pad(self._had_list, (0, len(candidates) - len(self._had_list)))
        self._had_list[users] = True

    def so_far(self, present: Array) -> "Feedback":
        """For `graph.among_present`."""
        return Feedback(self, len(self.rounds), present.copy())

    def counts(self, end: int, present: Array) -> Array:
        """Of the first rounds, without what was shown to users who have left since."""
        size = max(len(present), len(self._had_list))
        done, counts = self._counts if self._counts[0] <= end else FeedbackLog()._counts
        counts = np.pad(counts, ((0, 0), (0, max(size - counts.shape[1], 0))))
        for each in self.rounds[done:end]:
            counts += each.counts(counts.shape[1])
        self._counts = end, counts
        both = min(len(present), len(self._had_list))
        left = np.flatnonzero(self._had_list[:both] & ~present[:both])
        if len(left) and end:
            _, *theirs = zip(*(each.of(left) for each in self.rounds[:end]), strict=True)
            counts = counts - _Round(0, *map(np.concatenate, theirs)).counts(counts.shape[1])
        return counts[:, : len(present)][:, present]

    def refusals(self, end: int, present: Array) -> sp.csr_array:
        done, total = self._refusals if self._refusals[0] <= end else FeedbackLog()._refusals
        size = max(len(present), total.shape[0])
        total = resized(total, size)
        if done < end:
            new = _joined([each.showings() for each in self.rounds[done:end]])
            refused = Links(new.users, new.candidates)[~new.accepted]
            total = total + refused.as_matrix(size)
        self._refusals = end, total
        return among(total, np.pad(present, (0, size - len(present))))


@dataclass(frozen=True, eq=False)
class Feedback(ReadOnly):
    """What this run has shown and what was accepted, among the users of a recommender's graph.

    It is empty at the first step, and outside a run.
    """

    _log: FeedbackLog
    rounds: int
    """How many steps have had an audience. There is one more at each `refit`."""
    _present: Array

    @classmethod
    def none(cls, user_count: int) -> "Feedback":
        return FeedbackLog().so_far(np.ones(user_count, bool))

    @cached_property
    def latest(self) -> Showings:
        """Those of the last round."""
        return self._showings(max(self.rounds - 1, 0))

    @cached_property
    def shown(self) -> Showings:
        """Those of all rounds, so it takes longer with each."""
        return self._showings(0)

    @cached_property
    def times_shown(self) -> Array:
        """For each candidate, on how many lists it has been."""
        return self._counts[0]

    @cached_property
    def times_accepted(self) -> Array:
        """For each candidate, how often it was accepted."""
        return self._counts[1]

    @cached_property
    def refusals(self) -> sp.csr_array:
        """Entry (u, v) is how often u was shown v and did not accept."""
        return self._log.refusals(self.rounds, self._present)

    def among(self, users: Array) -> "Feedback":
        """For the users of this mask, numbered anew."""
        present = self._present.copy()
        present[self._present] = users
        return replace(self, _present=present)

    @cached_property
    def _counts(self) -> Array:
        return self._log.counts(self.rounds, self._present)

    def _showings(self, first: int) -> Showings:
        found = _joined([each.showings() for each in self._log.rounds[first : self.rounds]])
        if self._present.all():
            return found
        number = numbering(self._present)
        found = found._replace(users=number[found.users], candidates=number[found.candidates])
        kept = (found.users >= 0) & (found.candidates >= 0)
        return Showings(*(column[kept] for column in found))


def _joined(lots: list[Showings]) -> Showings:
    return Showings(*map(np.concatenate, zip(_NO_ROUND.showings(), *lots, strict=True)))


@contextmanager
def undeclared(is_undeclared: bool) -> Iterator[None]:
    """Around a part's work. If it has not asked for feedback, it would find none, unawares."""
    token = _IS_UNDECLARED.set(is_undeclared)
    try:
        yield
    finally:
        _IS_UNDECLARED.reset(token)


def require_declared() -> None:
    if _IS_UNDECLARED.get():
        raise InputError('to read `graph.feedback`, declare `needs = ("feedback",)`.')
