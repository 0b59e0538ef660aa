"""Scores that carry what a recommender has learned from one step of a run to the next."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from recommenders.components.errors import InputError
from recommenders.kernels.compiled import Array, Rows
from recommenders.kernels.read_only import read_only
from recommenders.kernels.top_k import Selection
from recommenders.scores import NoScores, Scores


class LearnedScores(Scores):
    """Any scores, with state that `refit` gets back as `previous`. It belongs to one run.

    Each array of `per_user` has a row for each user. As users come and go the rows are moved, and
    a new user's are 0. `common` is whatever does not go by row, such as a fitted model.
    """

    def __init__(
        self, scores: Scores, per_user: Mapping[str, Any] | None = None, common: Any = None
    ) -> None:
        if not isinstance(scores, Scores):
            raise InputError(f"LearnedScores needs scores first, not {type(scores).__name__}.")
        if not isinstance(per_user, Mapping | None):
            raise InputError(f"per_user must be a dict of arrays, not {type(per_user).__name__}.")
        self.scores, self.common = scores, common
        self._per_user = {name: np.array(rows) for name, rows in (per_user or {}).items()}

    @property
    def per_user(self) -> Mapping[str, Array]:
        """Read-only."""
        return MappingProxyType({name: read_only(rows) for name, rows in self._per_user.items()})

    def select(self, selection: Selection) -> None:
        self._require_rows(len(selection.candidates))
        self.scores.select(selection)

    def of_pairs(self, wanted: Rows) -> Array:
        self._require_rows(len(wanted.starts) - 1)
        return self.scores.of_pairs(wanted)

    def importance(self) -> pd.Series | None:
        return self.scores.importance()

    def carried_over(self, earlier: Array) -> "LearnedScores":
        moved = {}
        for name, rows in self._per_user.items():
            moved[name] = np.zeros((len(earlier), *rows.shape[1:]), rows.dtype)
            moved[name][earlier >= 0] = rows[earlier[earlier >= 0]]
        return LearnedScores(self.scores.carried_over(earlier) or NoScores(), moved, self.common)

    def _require_rows(self, user_count: int) -> None:
        for name, rows in self._per_user.items():
            if rows.shape[:1] != (user_count,):
                raise InputError(
                    f"its per_user['{name}'] must be a dense array with a row for each of the "
                    f"{user_count:,} users, not of shape {rows.shape}."
                )
