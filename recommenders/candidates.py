"""Who may be recommended to whom."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders.graph import Graph, holds, with_values
from recommenders.kernels.compiled import Array, Rows, rows_of
from recommenders.links import Links


class CandidateFilter(NamedTuple):
    """A user may be shown anyone who is linked, except itself and its row of `barred`."""

    barred: Rows
    linked: Array

    @classmethod
    def for_links(
        cls, graph: Graph, *, recommend_followers: bool = False, hidden: sp.csr_array | None = None
    ) -> "CandidateFilter":
        """Bars whom a user follows, the `hidden` links and, by default, who follows the user."""
        barred = graph.neighbours("out" if recommend_followers else "both")
        if hidden is not None and hidden.nnz:
            barred, hidden = (with_values(m, np.ones(m.nnz, bool)) for m in (barred, hidden))
            barred = barred + hidden
        return cls(rows_of(barred), graph.linked)

    @classmethod
    def for_similar_users(cls, graph: Graph) -> "CandidateFilter":
        """Bars only the user itself."""
        nobody = Rows.of(np.zeros(graph.user_count + 1, np.int32), np.empty(0, np.int32))
        return cls(nobody, graph.linked)

    def allows(self, links: Links) -> Array:
        """Whether each of these links could be recommended."""
        both_linked = self.linked[links.sources] & self.linked[links.targets]
        return both_linked & (links.sources != links.targets) & ~holds(self.barred, links)
