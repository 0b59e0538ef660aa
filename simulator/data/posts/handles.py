"""Users go by ids, handles or display names. This gives each user one name, or refuses."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.kernels.compiled import Array
from simulator.data.tabular.cells import NOTHING, among, changed, matches, where
from simulator.data.tabular.ids import OPAQUE, Ids, are_display_names, kind_of, read_ids
from simulator.data.tabular.schemas import listed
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
            names = both[handle]
            are_spaced = 5 * matches(names, " ").sum() > len(names)
            are_handles = not (are_spaced or _are_shared(names, table))
            if are_handles and (kind_of(names), handle) != ("ids", "user"):
                pairs.update(zip(names.to_pylist(), both[user].to_pylist(), strict=True))
    return {pair for pair in pairs if pair[1] not in NOTHING}


def _are_shared(names: pa.ChunkedArray, table: Table) -> bool:
    """Whether many of these accounts' names repeat. A handle seldom changes hands.

    One word like `unknown` may stand for any number of them.
    """
    counts = np.asarray(pc.value_counts(names).field("counts"))
    return not table.layout.name and (counts > 1).sum() > 0.02 * len(counts)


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
            if (stem := stems.pop()) and not among(called, pc.utf8_lower(self.authors)).sum():
                self.ids += rf"|{re.escape(stem)}\d+"
        self.kind = kind_of(self.authors, self.ids)
        # A handle that was hashed is not the one in the text.
        self.pairs = sorted(
            p for p in pairs if len(p[0]) < _SHORTEST_HASH or not re.fullmatch(OPAQUE, p[0])
        )
        self.are_paired = table.names.get("handle") not in (None, table.names["user"])
        if self.are_paired and self.kind != "ids" and "user" not in table.mapped:
            self._refuse_display_names()

    def _refuse_display_names(self) -> None:
        """Beside handles, a column of names may hold those that several people share."""
        table, authors = self.table, set(self.authors.to_pylist())
        accounts = {(_key(handle), user) for handle, user in self.pairs if user in authors}
        is_shared = _are_shared(pa.array([user for _, user in accounts], TEXT), table)
        if is_shared or (self.kind == "display names" and table.names["user"] != "user"):
            names = [table.names["handle"], table.names["user"]]
            raise table.doubt("more than one column could be the user.", "user", names)

    def resolved(self, names: pa.Array, what: str, whole_ids: bool) -> pa.Array:
        """These users, named as the authors are. Null for a handle whose id is nowhere."""
        is_id = self.kind == "ids"
        # Such an author is not named by chance. But after an `@`, a name ends at its first space.
        shared = self.authors.filter(among(self.authors, pc.utf8_ltrim(names, "@")))
        is_alike = (are_display_names(shared) | matches(shared, f"^({OPAQUE})$")).any()
        if pc.starts_with(names, "@").true_count:
            is_alike &= not matches(self.authors[:_SAMPLE], " ").any()
        marked = pc.all(pc.starts_with(self.authors, "@")).as_py()
        are_handles = is_id or marked or "handle" in self.table.columns or bool(self.pairs)
        unsure = where(pc.starts_with(names, "@")) | are_handles
        if is_id:
            unsure &= ~matches(names, f"^({self.ids})$")
        if unsure.any():
            bare = names if marked else pc.utf8_ltrim(names, "@")
            unsure &= ~among(names, self.authors)
            is_author = unsure & among(bare, self.authors)
            names, unsure = pc.if_else(is_author, bare, names), unsure & ~is_author
        found = self._looked_up(names, unsure, marked) if unsure.any() else names
        if is_id:
            unpaired = pc.unique(found.filter(unsure & where(pc.starts_with(found, "@"))))
            self.table.count(len(unpaired), f"{what} whose id is nowhere, named by @handle")
        elif len(named := pc.unique(found.drop_null())):
            if not (whole_ids or is_alike):
                self._refuse_another_kind(named, what)
            known = among(named, self.authors).sum()
            self.table.note(f"{known:,} of {len(named):,} {what} are authors too.")
        return found

    def _looked_up(self, names: pa.Array, unsure: Array, marked: bool) -> pa.Array:
        authors = set(self.authors.to_pylist())
        # A later entry wins, and sorting makes that the same one in any row order.
        spelled = {_key(name): name for name in sorted(names.filter(unsure).to_pylist())}
        known = {_key(handle): user for handle, user in self.pairs}
        if self.kind != "ids" and authors.isdisjoint(known.values()):
            known = {user: handle for handle, user in self.pairs}
        known |= {_key(name): name for name in sorted(authors)}

        paired = pa.array([handle for handle, _ in self.pairs], TEXT)
        are_handles = 5 * are_display_names(paired).sum() <= len(paired)

        def user(name: str) -> str | None:
            bare, key = name.removeprefix("@"), _key(name)
            # In "@bo.Thanks" the sentence has only run on.
            if found := known.get(key) or known.get(re.split("[-.]", key)[0] * (bare != name)):
                return found
            if self.kind != "ids":
                return spelled[key] if marked else spelled[key].removeprefix("@")
            if re.fullmatch(self.ids, bare):
                return bare
            # What is paired may be display names, and this the handle of one of them.
            return f"@{key}" if self.pairs and (are_handles or not key.isascii()) else None

        return changed(names, unsure, user)

    def _refuse_another_kind(self, names: pa.Array, what: str) -> None:
        names = names[:_SAMPLE]
        strangers = names.filter(~among(names, self.authors))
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
