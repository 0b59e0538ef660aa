"""Everyone's ranked recommendations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recommenders.components.memory import require_memory
from recommenders.kernels.compiled import Array, in_parallel
from recommenders.kernels.read_only import ReadOnly
from recommenders.links import Links

NOBODY = -1
LONGEST_LIST = 10_000
BYTES_A_PLACE = 12


@dataclass(frozen=True, eq=False)
class Lists:
    """Row u is user u's list, best first. A short list ends in NOBODY, with NaN for a score."""

    candidates: Array
    """int32, users × places."""
    scores: Array
    """float64, users × places."""

    @classmethod
    def empty(cls, user_count: int, size: int) -> "Lists":
        require_memory({"Ask for shorter lists": user_count * size * BYTES_A_PLACE})
        lists = cls(np.empty((user_count, size), np.int32), np.empty((user_count, size)))

        def fill(part: int, parts: int) -> None:
            rows = slice(user_count * part // parts, user_count * (part + 1) // parts)
            lists.candidates[rows], lists.scores[rows] = NOBODY, np.nan

        in_parallel(fill)
        return lists

    @property
    def filled(self) -> Array:
        """Whether each place holds a candidate."""
        return self.candidates != NOBODY

    def top(self, size: int) -> "Lists":
        return Lists(
            *(np.ascontiguousarray(part[:, :size]) for part in (self.candidates, self.scores))
        )

    def among_all(self, present: Array) -> "Lists":
        """Lists that were made for `graph.among_present`, in the whole network's numbers."""
        if len(present) == len(self.candidates):
            return self
        rows = np.flatnonzero(present)
        lists = Lists.empty(len(present), self.candidates.shape[1])
        lists.candidates[rows] = np.append(rows, NOBODY).astype(np.int32)[self.candidates]
        lists.scores[rows] = self.scores
        return lists

    def links(self, chosen: Array | None = None) -> Links:
        """The links that the lists propose: all, or those in the `chosen` places."""
        places = self.filled if chosen is None else self.filled & chosen
        users = np.repeat(np.arange(len(places), dtype=np.int32), places.sum(axis=1))
        return Links(users, self.candidates[places])

    def to_frame(self, labels: pd.Index) -> pd.DataFrame:
        """One row a recommendation: user, candidate, rank (from 1) and score."""
        users, places = np.nonzero(self.filled)
        return pd.DataFrame(
            {
                "user": labels[users],
                "candidate": labels[self.candidates[users, places]],
                "rank": places + 1,
                "score": self.scores[users, places],
            }
        )


class SharedLists(ReadOnly, Lists):
    """Lists that many plug-ins or runs read."""

    @classmethod
    def of(cls, lists: Lists) -> "SharedLists":
        return cls(lists.candidates, lists.scores)


def discounts(size: int) -> Array:
    """1 / lg(rank + 1) for each place of a list: the attention that it gets."""
    return 1 / np.log2(np.arange(size) + 2)


def position_chances(lists: Lists) -> Array:
    """Each place's share of the attention, so that one link of a full list is accepted."""
    attention = discounts(lists.candidates.shape[1])
    return attention / attention.sum()
