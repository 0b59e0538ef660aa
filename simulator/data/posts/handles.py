"""Users go by ids, handles or display names. This gives each user one name, or refuses."""

import re
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.kernels.compiled import Array
from simulator.data.tabular.ids import NOTHING, OPAQUE, Ids, changed, kind_of, read_ids, where
from simulator.data.tabular.schemas import choices, listed
from simulator.data.tabular.table import TEXT, Table

_PAIRS = {
    "handle": "user",
    "user": "author_id",
    "repost_of_handle": "repost_of_user",
    "replied_handle": "replied_user",
    "quoted_handle": "quoted_user",
}
_SAMPLE = 2000
_FEWEST_PSEUDONYMS = 5
_SHORTEST_HASH = 16


def pairs_in(table: Table) -> set[tuple[str, str]]:
    """Each handle that the table shows, with its id."""
    pairs = set(table.handles)
    for handle, user in _PAIRS.items():
        if {handle, user} - table.columns.keys() or table.names[handle] == table.names.get(user):
            continue
        # Ids that were rounded pair nothing. Those that name users are refused elsewhere.
        with suppress(InputError):
            both = pa.table({role: read_ids(table, role).texts() for role in (handle, user)})
            both = both.drop_null().group_by(both.column_names).aggregate([])
            kind = kind_of(both[handle])
            if kind != "display names" and (kind, handle) != ("ids", "user"):
                pairs.update(zip(both[handle].to_pylist(), both[user].to_pylist(), strict=True))
    return {pair for pair in pairs if pair[1] not in NOTHING}


class Handles:
    def __init__(
        self, table: Table, authors: Ids, others: pa.Array, pairs: Iterable[tuple[str, str]]
    ) -> None:
        """`others` are the mentioned and the reposted users."""
        self.table, self.authors, self.ids = table, authors.names, OPAQUE
        stems = {re.sub(r"\d+$", "", name) for name in self.authors[:_SAMPLE].to_pylist()}
        if len(stems) == 1 and len(self.authors) >= _FEWEST_PSEUDONYMS:
            # Names like user7 hide real handles, unless the posts call people by them.
            written = others.filter(pc.starts_with(others, "@"))
            called = pc.utf8_lower(pc.utf8_ltrim(written if len(written) else others, "@"))
            if (stem := stems.pop()) and not pc.is_in(
                called, pc.utf8_lower(self.authors)
            ).true_count:
                self.ids += rf"|{re.escape(stem)}\d+"
        self.kind = kind_of(self.authors, self.ids)
        # A handle that was hashed is not the one in the text.
        self.pairs = sorted(
            p for p in pairs if len(p[0]) < _SHORTEST_HASH or not re.fullmatch(OPAQUE, p[0])
        )
        self.are_paired = table.names.get("handle") not in (None, table.names["user"])
        is_told = "user" in table.mapped or table.names["user"] == "user"
        if self.kind == "display names" and self.are_paired and not is_told:
            remedy = choices({"user": [table.names["handle"], table.names["user"]]})
            raise InputError(f"{table.source}: more than one column could be the user. {remedy}")

    def resolved(self, names: pa.Array, what: str, whole_ids: bool) -> pa.Array:
        """These users, named as the authors are. Null for a handle whose id is nowhere."""
        is_id = self.kind == "ids"
        # Nobody's handle has a space, and none is an id by chance.
        shared = names.filter(pc.is_in(names, self.authors))
        is_alike = pc.match_substring_regex(shared, f" |^({OPAQUE})$").true_count
        is_alike = is_alike and not pc.starts_with(names, "@").true_count
        marked = pc.all(pc.starts_with(self.authors, "@")).as_py()
        are_handles = is_id or marked or "handle" in self.table.columns or bool(self.pairs)
        unsure = where(pc.starts_with(names, "@")) | are_handles
        if is_id:
            unsure &= ~where(pc.match_substring_regex(names, f"^({self.ids})$"))
        if unsure.any():
            bare = names if marked else pc.utf8_ltrim(names, "@")
            unsure &= ~where(pc.is_in(names, self.authors))
            is_author = unsure & where(pc.is_in(bare, self.authors))
            names, unsure = pc.if_else(is_author, bare, names), unsure & ~is_author
        found = self._looked_up(names, unsure, marked) if unsure.any() else names
        if is_id:
            unpaired = pc.unique(found.filter(unsure & where(pc.starts_with(found, "@"))))
            self.table.count(len(unpaired), f"{what} whose id is nowhere, named by @handle")
        elif not (whole_ids or is_alike):
            self._refuse_another_kind(found.drop_null(), what)
        return found

    def _looked_up(self, names: pa.Array, unsure: Array, marked: bool) -> pa.Array:
        authors = set(self.authors.to_pylist())
        # A later entry wins, and sorting makes that the same one in any row order.
        spelled = {_key(name): name for name in sorted(names.filter(unsure).to_pylist())}
        known = {_key(handle): user for handle, user in self.pairs}
        if self.kind != "ids" and authors.isdisjoint(known.values()):
            known = {user: handle for handle, user in self.pairs}
        known |= {_key(name): name for name in sorted(authors)}

        def user(name: str) -> str | None:
            bare, key = name.removeprefix("@"), _key(name)
            # In "@bo.Thanks" the sentence has only run on.
            if found := known.get(key) or known.get(re.split("[-.]", key)[0] * (bare != name)):
                return found
            if self.kind != "ids":
                return spelled[key] if marked else spelled[key].removeprefix("@")
            if re.fullmatch(self.ids, bare):
                return bare
            return f"@{key}" if self.pairs else None

        return changed(names, unsure, user)

    def _refuse_another_kind(self, names: pa.Array, what: str) -> None:
        names = names[:_SAMPLE]
        known = self.authors.filter(pc.is_in(self.authors, names))
        strangers = names.filter(pc.invert(pc.is_in(names, known)))
        if self.pairs and len(ids := strangers.filter(pc.utf8_is_decimal(strangers))):
            strangers = ids
        kind = kind_of(strangers)
        if kind == "handles" and self.are_paired:
            return
        # Some display names look like handles, but hardly any handle looks like an id.
        if kind != self.kind and len(strangers) > len(names) * (0.1 if kind == "ids" else 0.5):
            raise InputError(
                f"{self.table.source}: the authors have {self.kind}, like "
                f"{listed(self.authors[:4].to_pylist())}, but the {what} have {kind}, like "
                f"{listed(strangers[:4].to_pylist())}, so one person would be two users. Under "
                '[data.columns], choose columns of one kind, or set `mentions` or `text` to "". '
                "If the names are right as they are, set data.whole_ids to true."
            )

    def in_place_of(self, ids: Ids) -> Ids:
        """Each user under its handle, where the data shows one."""
        if not self.pairs:
            raise InputError(
                f"data.handles is set, but {self.table.source} has no handles beside ids."
            )
        handles = {user: handle for handle, user in self.pairs}
        names = [handles.get(name, name.removeprefix("@")) for name in ids.names.to_pylist()]
        return ids.renamed(pa.array(names, TEXT))


def _key(handle: str) -> str:
    return handle.removeprefix("@").casefold()
