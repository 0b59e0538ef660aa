"""Hiding the links that users have refused."""

import numpy as np
import scipy.sparse as sp

from recommenders import Links
from recommenders.kernels.compiled import Array
from recommenders.kernels.matrices import among, resized

FOREVER = 100_000
"""The longest cooldown, which never ends."""


class Cooldown:
    """The hidden links stay sorted, so that a step only merges its own refusals in."""

    def __init__(self, steps: int) -> None:
        self.steps, self._now = steps, 0
        self._refused_at = sp.csr_array((0, 0), dtype=np.int32)

    def note(self, refused: Links, user_count: int) -> None:
        """Call once a step. A hidden link is not shown, so none is refused twice."""
        self._now += 1
        hidden = resized(self._refused_at, user_count) + refused.as_matrix(user_count, self._now)
        if self.steps < min(self._now, FOREVER):
            hidden.data[hidden.data <= self._now - self.steps] = 0
            hidden.eliminate_zeros()
        self._refused_at = hidden

    def hidden(self, present: Array) -> sp.csr_array:
        """For `graph.among_present`."""
        return among(resized(self._refused_at, len(present)), present)
