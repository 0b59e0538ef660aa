"""What one user read, as a data frame."""

from collections.abc import Hashable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from recommenders import Corpus
from recommenders.kernels.compiled import Array, Rows, kernel, rows_of
from recommenders.kernels.hashing import random_bits
from simulator.diffusion.tracing import HEARD_FROM, POST, READER, REPOSTED

try:
    from pandas.api.internals import create_dataframe_from_blocks
except ImportError:
    # pandas 2 has only the slower way.
    def create_dataframe_from_blocks(blocks: Any, index: pd.Index, columns: pd.Index) -> Any:
        arrays = (values[0] for values, _ in blocks)
        return pd.DataFrame(dict(zip(columns, arrays, strict=True)), index, copy=False)


COLUMNS = ("post_id", "author", "heard_from", "reposted", "hashtags", "new")
_HEADER = pd.Index(COLUMNS)
_PLACES = np.arange(len(COLUMNS))[:, None]


class _Hashtags(list[str]):
    """One list serves every read with these hashtags, since there are millions of reads."""

    def _refuse(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError("this list of hashtags is shared and read-only. Work on a `.copy()`.")

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return list, (self.copy(),)


class Sources:
    """What turns a table of reads into names. It serves every user, so it looks things up once."""

    def __init__(self, corpus: Corpus, labels: pd.Index, written: Array, knowing: Any) -> None:
        """A user knows the hashtags of the `written` posts in its row of `knowing`."""
        self._knowing = knowing
        self._corpus, self._labels, self._written = corpus, labels, written
        self._lists: dict[int, _Hashtags] = {}

    def column(self, name: str, reads: Array) -> Array:
        if name == "post_id":
            return self._ids[reads[:, POST]]
        if name == "reposted":
            return reads[:, REPOSTED] > 0
        if name in ("hashtags", "new"):
            return self._hashtag_lists(reads, only_new=name == "new")
        if name == "author":
            return self._users[self._authors[reads[:, POST]]]
        return self._users[reads[:, READER if name == "reader" else HEARD_FROM]]

    def _hashtag_lists(self, reads: Array, only_new: bool) -> Array:
        signatures, starts, tags = _hashtags_read(*self._tags, reads, only_new)
        keys, lists = signatures.tolist(), self._lists
        if not all(map(lists.__contains__, keys)):
            for key, (first, end) in zip(keys, pairwise(starts.tolist()), strict=True):
                if key not in lists:
                    lists[key] = _Hashtags(self._hashtags[tags[first:end]])
        return np.fromiter(map(lists.__getitem__, keys), object, len(keys))

    @cached_property
    def _ids(self) -> Array:
        return self._corpus.id_array

    @cached_property
    def _authors(self) -> Array:
        return self._corpus.authors

    @cached_property
    def _hashtags(self) -> Array:
        return self._corpus.hashtag_array

    @cached_property
    def _users(self) -> Array:
        return self._labels.to_numpy()

    @cached_property
    def _tags(self) -> tuple[Rows, Rows, Array]:
        return rows_of(self._corpus.tags), rows_of(self._knowing), self._written


@kernel
def _hashtags_read(
    tags: Rows, knowing: Rows, written: Array, reads: Array, only_new: bool
) -> tuple[Array, Array, Array]:
    """For one user's reads: a number for each one's hashtags, where they start, and all of them."""
    known = set()
    if only_new and len(reads):
        user = reads[0, READER]
        for post in knowing.items[knowing.starts[user] : knowing.starts[user + 1]]:
            if written[post]:
                for entry in range(tags.starts[post], tags.starts[post + 1]):
                    known.add(tags.items[entry])
    starts, most = np.zeros(len(reads) + 1, np.int64), 0
    for post in reads[:, POST]:
        most += len(tags.items[tags.starts[post] : tags.starts[post + 1]])
    found, count = np.empty(most, np.int64), 0
    signatures = np.zeros(len(reads), np.uint64)
    for row, post in enumerate(reads[:, POST]):
        for tag in tags.items[tags.starts[post] : tags.starts[post + 1]]:
            if not (len(known) and tag in known):
                signatures[row] += random_bits(0, 0, tag)
                found[count] = tag
                count += 1
        starts[row + 1] = count
    return signatures, starts, found[:count]


class Timeline(pd.DataFrame):
    """A frame that is filled when first used. Its length, or one column, does not fill the rest.

    A whole frame costs more than a step does for each user, and most agents want only a part.
    """

    def __init__(self, sources: Sources, reads: Array) -> None:
        self.__dict__["_unfilled"] = sources, reads

    def __len__(self) -> int:
        unfilled = self.__dict__.get("_unfilled")
        return len(unfilled[1]) if unfilled else super().__len__()

    def __getitem__(self, key: Hashable) -> Any:
        unfilled = self.__dict__.get("_unfilled")
        if unfilled and isinstance(key, str) and key in COLUMNS:
            values = unfilled[0].column(key, unfilled[1])
            return pd.Series(values, _index(len(values)), values.dtype, key, copy=False)
        return super().__getitem__(key)

    def __getattr__(self, name: str) -> Any:
        """pandas comes here for a column by name, and for its own state while it has none."""
        if "_unfilled" not in self.__dict__:
            return super().__getattr__(name)
        if name in COLUMNS:
            return self[name]
        sources, reads = self.__dict__.pop("_unfilled")
        columns = [sources.column(column, reads)[None] for column in COLUMNS]
        blocks = list(zip(columns, _PLACES, strict=True))
        super().__init__(create_dataframe_from_blocks(blocks, _index(len(reads)), _HEADER.view()))
        return getattr(self, name)


def _index(size: int) -> pd.RangeIndex:
    return pd.RangeIndex.from_range(range(size))
