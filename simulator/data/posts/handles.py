"""Text names a user by its handle, in any letter case. This finds the user's id."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from simulator.data.tabular.ids import Ids, changed, read_ids, where
from simulator.data.tabular.table import TEXT, Table

_PAIRS = {
    "author.username": "user",
    "retweeted_username": "repost_of_user",
    "in_reply_to_username": "in_reply_to_user_id",
    "quoted_username": "quoted_user_id",
}
_OPAQUE = r"^(-?\d+$|did:)"


class Handles:
    def __init__(self, table: Table, authors: Ids) -> None:
        self.table, self.authors = table, authors.names
        self.opaque = bool(pc.all(pc.match_substring_regex(self.authors, _OPAQUE)).as_py())
        """Whether users go by numbers or DIDs, which no handle can be."""
        self.pairs = set(table.handles)
        for handle, user in _PAIRS.items():
            if handle in table.columns:
                both = pa.table(
                    {column: read_ids(table, column).texts() for column in (handle, user)}
                )
                both = both.drop_null().group_by(both.column_names).aggregate([])
                self.pairs.update(
                    zip(both[handle].to_pylist(), both[user].to_pylist(), strict=True)
                )

    def resolved(self, names: pa.Array) -> pa.Array:
        """The ids of these users. Null for a handle where the data shows none."""
        is_handle = where(pc.starts_with(names, "@"))
        if self.opaque and self.pairs:
            is_handle = ~where(pc.match_substring_regex(names, _OPAQUE))
        marked = pc.all(pc.starts_with(self.authors, "@")).as_py()
        is_handle = is_handle | marked
        if not is_handle.any():
            return names
        is_handle = is_handle & ~where(pc.is_in(names, self.authors))
        authors = [] if self.opaque else self.authors.to_pylist()
        # A later entry wins, and sorting makes that the same one in any row order.
        pairs = [
            (name, name if marked else name.removeprefix("@"))
            for name in names.filter(is_handle).to_pylist()
        ]
        spelled = {_key(name): user for name, user in sorted(pairs)}
        known = {
            _key(name): user
            for name, user in sorted([*self.pairs, *zip(authors, authors, strict=True)])
        }
        exact = set(authors)

        def user(name: str) -> str | None:
            bare = name.removeprefix("@")
            if bare in exact or (self.opaque and re.match(_OPAQUE, bare)):
                return bare
            # In "@bo.Thanks" the sentence has only run on.
            key = _key(name)
            if found := known.get(key) or known.get(re.split("[-.]", key)[0]):
                return found
            if self.opaque:
                return f"@{key}" if self.pairs else None
            return spelled[key]

        return changed(names, is_handle, user)

    def in_place_of(self, ids: Ids) -> Ids:
        """Each user under its handle, where the data shows one."""
        handles = {user: handle for handle, user in sorted(self.pairs)}
        names = [handles.get(name, name.removeprefix("@")) for name in ids.names.to_pylist()]
        return ids.renamed(pa.array(names, TEXT))


def _key(handle: str) -> str:
    return handle.removeprefix("@").casefold()
