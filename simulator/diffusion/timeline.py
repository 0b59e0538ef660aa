"""What one user read, as a data frame."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recommenders import Corpus
from recommenders.kernels.compiled import Array
from simulator.diffusion.tracing import HEARD_FROM, POST, READER, REPOSTED

COLUMNS = ("post_id", "author", "heard_from", "reposted", "hashtags", "new")


class Sources(NamedTuple):
    """What turns a table of reads into names."""

    corpus: Corpus
    labels: pd.Index
    written: Array
    """The posts whose hashtags their authors know."""

    def column(self, name: str, reads: Array) -> Any:
        posts = reads[:, POST]
        if name == "post_id":
            return self.corpus.ids.array.take(posts)
        if name == "reposted":
            return reads[:, REPOSTED] > 0
        if name in ("hashtags", "new"):
            return self._hashtags(reads, only_new=name == "new")
        users = {"reader": READER, "heard_from": HEARD_FROM}
        return self.labels.array.take(
            reads[:, users[name]] if name in users else self.corpus.authors[posts]
        )

    def _hashtags(self, reads: Array, only_new: bool) -> Array:
        starts, tags = _entries(self.corpus.tags, reads[:, POST])
        if (
            only_new
            and len(reads)
            and len(known := known_hashtags(self.corpus, reads[0, READER], self.written))
        ):
            is_new = ~np.isin(tags, known)
            starts, tags = np.append(0, is_new.cumsum())[starts], tags[is_new]
        names = self.corpus.hashtag_array[tags].tolist()
        lists = (names[first:end] for first, end in pairwise(starts.tolist()))
        return np.fromiter(lists, object, len(reads))


def known_hashtags(corpus: Corpus, user: int, written: Array | None = None) -> Array:
    """Those of a user's own posts, or of the `written` ones among them. Some may repeat."""
    own = _entries(corpus.by_author, np.array([user]))[1]
    return _entries(corpus.tags, own if written is None else own[written[own]])[1]


def _entries(matrix: Any, rows: Array) -> tuple[Array, Array]:
    """Where each row starts, and their items. SciPy's indexing costs more than a few rows do."""
    firsts = matrix.indptr[rows]
    sizes = matrix.indptr[rows + 1] - firsts
    starts = np.append(0, sizes.cumsum())
    return starts, matrix.indices[np.repeat(firsts - starts[:-1], sizes) + np.arange(starts[-1])]


class Timeline(pd.DataFrame):
    """A frame that is filled when first used. Its length, or one column, does not fill the rest.

    A whole frame costs more than a step does for each user, and most agents want only a part.
    """

    def __init__(self, sources: Sources, reads: Array) -> None:
        self.__dict__["_unfilled"] = sources, reads

    def __len__(self) -> int:
        unfilled = vars(self).get("_unfilled")
        return len(unfilled[1]) if unfilled else super().__len__()

    def __getitem__(self, key: Hashable) -> Any:
        if (unfilled := vars(self).get("_unfilled")) and isinstance(key, str) and key in COLUMNS:
            return pd.Series(unfilled[0].column(key, unfilled[1]), name=key, copy=False)
        return super().__getitem__(key)

    def __getattr__(self, name: str) -> Any:
        """pandas comes here for a column by name, and for its own state while it has none."""
        if "_unfilled" not in vars(self):
            return super().__getattr__(name)
        if name in COLUMNS:
            return self[name]
        sources, reads = self.__dict__.pop("_unfilled")
        super().__init__({name: sources.column(name, reads) for name in COLUMNS}, copy=False)
        return getattr(self, name)
