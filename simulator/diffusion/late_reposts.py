"""Reposts of what a user read at an earlier step, which is no longer spreading by itself."""

import numpy as np
import scipy.sparse as sp

from recommenders.kernels.compiled import Array, Rows, as_input
from simulator.diffusion.tracing import POST, READER, REPOSTED, LateReposts

_NOBODY = np.empty(0, np.int32)


class PastReaders:
    """Who has read each post that went out once. Kept only where agents choose their reposts."""

    def __init__(self) -> None:
        self._readers: dict[int, Array] = {}
        self._senders: dict[int, Array] = {}

    def note(self, reads: Array) -> None:
        """Add one step's table of reads, in which each post's lie together."""
        for known, rows in ((self._readers, reads), (self._senders, reads[reads[:, REPOSTED] > 0])):
            firsts = np.flatnonzero(np.diff(rows[:, POST], prepend=-1))
            lots = np.split(rows[:, READER].copy(), firsts)[1:]
            for post, users in zip(rows[firsts, POST].tolist(), lots, strict=True):
                known[post] = np.append(known[post], users) if post in known else users

    def late_reposts(self, chosen: sp.csr_array, may_travel: Array) -> LateReposts | None:
        """Of the `chosen` reposts (posts × users), those of a post read and not yet sent."""
        posts, senders = [], []
        for post in np.flatnonzero(may_travel & (np.diff(chosen.indptr) > 0)).tolist():
            if post in self._readers:
                willing = set(
                    chosen.indices[chosen.indptr[post] : chosen.indptr[post + 1]].tolist()
                )
                willing.intersection_update(self._readers[post].tolist())
                if willing := willing.difference(self._senders.get(post, _NOBODY).tolist()):
                    posts.append(post)
                    senders.append(np.array(sorted(willing), np.int32))
                    self._senders[post] = np.append(self._senders.get(post, _NOBODY), senders[-1])
        if not posts:
            return None
        had_read = _rows([self._readers[post] for post in posts])
        return LateReposts(as_input(np.array(posts), np.int64), _rows(senders), had_read)


def _rows(lots: list[Array]) -> Rows:
    return Rows.of(np.cumsum([0, *map(len, lots)]), np.concatenate(lots))
