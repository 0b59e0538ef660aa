"""Columns that say whether a row is a repost, and those that might say of what."""

import re

import numpy as np
import pyarrow as pa

from recommenders.kernels.compiled import Array
from simulator.data.tabular.cells import FALSE, NOTHING, TRUE, among, matches
from simulator.data.tabular.ids import Ids, read_ids
from simulator.data.tabular.table import TEXT, Table

RETWEET = r"^(?:RT|rt) (?P<handle>@(?:[\w+/]{27,}=*|[\pL\w]+(?:[-.][\pL\w]+)*))"
"""A handle may have been hashed."""
_REFERENCES = {"repost_of", "repost_of_user", "repost_of_handle", "parent"}
_REPOST = "rt|(re-?(tweet|post|blogg?|shar|toot)|shar|boost|forward)(e|ed)?"
_OF_A_REPOST = (
    r"(?i)(retweet|repost|reblog|share|original|referenced|(\b|_)rt(?![a-z]))"
    r".*(id|user|name|author|from|of)$"
)


def repost_flags(table: Table) -> tuple[Array, Array]:
    """Which rows say that they are reposts, and which that they only quote or answer a post."""
    columns, name = table.columns, table.names.get("is_repost", "")
    flags = read_ids(table, "is_repost")
    flags = flags.only(~among(flags.names, NOTHING))
    yes, is_given = flags.matching(_REPOST), flags.codes >= 0
    # Nothing says which `type` a 1 stands for, and `retweet` may be a count or an id.
    is_told = "is_repost" in table.mapped
    if is_told or not re.search("(?i)type|kind|action", name):
        if flags.matching(f"{TRUE}|{FALSE}")[is_given].all():
            # `retweeted` may as well say that others did.
            yes = flags.matching(TRUE) & (is_told or name.lower() != "retweeted")
        elif not yes.any():
            _refuse_references(table, flags)
    # A 1 may be a count, and `share` a kind of post beside `photo`.
    is_vague = not (is_told or table.layout.name or re.match("(?i)is", name))
    if is_vague and yes.any() and flags.matching("1|(shar|boost|forward).*")[yes].all():
        yes &= _is_borne_out(table, yes)
    if "parent" in columns and "repost_of" not in columns.keys() | table.mapped:
        if yes.any():
            columns["repost_of"] = pa.chunked_array(
                [read_ids(table, "parent").without(~yes).texts()]
            )
        else:
            table.note(f"no row is marked as a repost, so '{table.names['parent']}' is not used.")
    if yes.any():
        return yes, is_given & ~yes
    return yes, flags.matching("quote.*|repl.*" + f"|{FALSE}" * bool(table.layout.name))


def _is_borne_out(table: Table, marked: Array) -> bool:
    """Whether the marked rows are those that say what they repost, if any do."""
    refers = np.zeros(len(table), bool)
    for role in table.columns.keys() & _REFERENCES:
        cells = read_ids(table, role)
        is_given = cells.flagged(~among(cells.names, [*NOTHING, "0", "-1"]))
        # Replies have parents too.
        refers |= is_given & (marked | (role != "parent"))
    if "text" in table.columns:
        refers |= matches(table.columns["text"].cast(TEXT), RETWEET)
    if not refers.any() or refers[marked].mean() > 0.5:
        return True
    name = table.names["is_repost"]
    if marked[refers].all():
        raise table.doubt(f"'{name}' may mark the reposts, or count them.", "is_repost", [name, ""])
    table.note(f"'{name}' marks other rows than the reposts, and is not used.")
    return False


def _refuse_references(table: Table, cells: Ids) -> None:
    """Counts are short numbers, and where there is none they are 0 and not empty."""
    if among(cells.names, read_ids(table, "user").names).any() and not cells.matching(r"\d+").any():
        _ask(table, "repost_of_user", [table.names["is_repost"]])
    are_posts = among(cells.names, read_ids(table, "post_id").names)
    is_sparse = (cells.codes < 0).any() and not cells.matching("0").any()
    if cells.matching(r"\d{9,}|\pL.*\d.*").any() or (is_sparse and are_posts.mean() >= 0.5):
        _ask(table, "repost_of", [table.names["is_repost"]])
    table.note(f"'{table.names['is_repost']}' marks no reposts, and is not used.")


def refuse_unread_reposts(table: Table) -> None:
    if unread := [str(name) for name in table.spare if re.search(_OF_A_REPOST, str(name))]:
        is_user = re.search("(?i)user|name|author|from", unread[0])
        _ask(table, "repost_of_user" if is_user else "repost_of", unread)


def _ask(table: Table, role: str, names: list[str]) -> None:
    is_told = any(each.startswith("repost_of") for each in table.columns.keys() | table.mapped)
    if not is_told and not table.layout.name:
        raise table.doubt(f"'{names[0]}' may say what a row reposts.", role, [*names, ""])
