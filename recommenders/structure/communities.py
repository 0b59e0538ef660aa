"""A partition of the users. It is found once and stays fixed, so that steps and runs compare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders.components.errors import InputError
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, Rows, kernel, rows_of
from recommenders.kernels.read_only import ReadOnly
from recommenders.posts import numbering
from recommenders.randomness import stream

# The Gini has a cell for each pair of communities: 10⁸ of them at this limit.
MOST_COMMUNITIES = 10_000
COVER = 0.99
MOST_KEPT = 30
SMALLEST = 0.002
REST = "rest"


@dataclass(frozen=True, eq=False)
class Communities(ReadOnly):
    of_user: Array
    """int32: each user's community, as an index into `names`."""
    names: list[str]
    merged_share: float = 0.0
    """The share of linked users in `rest`, the community into which small ones were merged."""

    @property
    def count(self) -> int:
        return len(self.names)

    @classmethod
    def given(cls, of_user: Any) -> "Communities":
        """One's own partition, a label for each user in order. Users with none form `rest`."""
        labels = pd.Series(of_user, dtype="object")
        codes, names = pd.factorize(labels.where(labels.notna(), REST).astype(str), sort=True)
        if len(names) > MOST_COMMUNITIES:
            raise InputError(
                f"the partition has {len(names):,} communities; the limit is "
                f"{MOST_COMMUNITIES:,}. Merge the small ones, or leave it out to have it found."
            )
        return cls(codes.astype(np.int32), list(names))

    @classmethod
    def detect(
        cls,
        graph: Graph,
        seed: int = 0,
        cover: float = COVER,
        most: int = MOST_KEPT,
        smallest: float = SMALLEST,
    ) -> "Communities":
        """Seeded Louvain on the unweighted, undirected network.

        Real networks give thousands of tiny communities, which would drown the Gini. The largest
        are kept until they `cover` this share of the linked users, `most` at most, and none with
        less than the share `smallest`. The others, and users without links, become one more.
        """
        if graph.absent is not None:
            # Those who are absent have the number −1, and so the added user's community.
            known = cls.detect(graph.among_present, seed, cover, most, smallest).with_users([None])
            return replace(known, of_user=known.of_user[numbering(graph.present)])
        linked = graph.linked
        if not linked.any():
            return cls(np.zeros(graph.user_count, np.int32), [REST])
        found = _louvain(graph, seed)
        sizes = np.bincount(found[linked], minlength=found.max() + 1)
        by_size = np.argsort(-sizes, kind="stable")
        covered = np.cumsum(sizes[by_size]) / linked.sum()
        kept = min(most, int(np.searchsorted(covered, cover)) + 1)
        kept = min(kept, int((sizes >= smallest * linked.sum()).sum()))
        of_user = np.minimum(np.argsort(by_size), kept)[found].astype(np.int32)
        names = [str(rank + 1) for rank in range(kept)] + [REST] * bool((of_user == kept).any())
        return cls(of_user, names, float((of_user[linked] == kept).mean()))

    def with_users(self, communities: Sequence[str | None]) -> "Communities":
        """With more users, in the communities of these names. None is `rest`."""
        given = [REST if name is None else name for name in communities]
        names = list(dict.fromkeys([*self.names, *given]))
        of_user = np.append(self.of_user, pd.Index(names).get_indexer(given)).astype(np.int32)
        return replace(self, of_user=of_user, names=names)

    def among(self, present: Array) -> "Communities":
        """For `graph.among_present`. A community with nobody present counts in no measure."""
        self._require_users(len(present))
        if present.all():
            return self
        of_user = self.of_user[present]
        used = np.bincount(of_user, minlength=self.count) > 0
        names = list(compress(self.names, used))
        return replace(self, of_user=numbering(used)[of_user], names=names)

    def link_counts(self, graph: Graph) -> Array:
        """Entry (a, b) counts the links from a to b. An undirected link counts both ways."""
        self._require_users(graph.user_count)
        return _count_links(rows_of(graph.follows), self.of_user, self.count)

    def _require_users(self, count: int) -> None:
        if len(self.of_user) != count:
            raise InputError(
                f"the partition has {len(self.of_user):,} users, the network {count:,}."
            )


def _louvain(graph: Graph, seed: int) -> Array:
    from sknetwork.clustering import Louvain

    louvain = Louvain(
        modularity="newman",
        shuffle_nodes=True,
        return_probs=False,
        return_aggregate=False,
        random_state=stream(seed, "communities") % 2**32,
    )
    return louvain.fit_predict(sp.csr_matrix(graph.neighbours("both", weighted=False)))


@kernel
def _count_links(follows: Rows, community: Array, count: int) -> Array:
    cells = np.zeros((count, count), np.int32)
    for user in range(len(community)):
        row = cells[community[user]]
        for entry in range(follows.starts[user], follows.starts[user + 1]):
            row[community[follows.items[entry]]] += 1
    return cells
