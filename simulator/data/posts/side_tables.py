"""Reposts and mentions that are kept in tables of their own, beside the posts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.kernels.compiled import Array
from simulator.data.posts.items import Items, listed_mentions
from simulator.data.tabular.cells import NOTHING
from simulator.data.tabular.ids import Ids, number_together, read_ids
from simulator.data.tabular.table import Table
from simulator.data.tabular.times import read_times

Reposters = tuple[Ids, Ids, Array | None]
"""The post, the user and the time of each repost that has no row among the posts."""

_CHECK_IDS = "Check that its `post_id` holds the ids of the posts"


def join_reposts(posts: Table, side: Table | None) -> Reposters | None:
    """Rows of `posts` that are reposts get their `repost_of`. The other reposts are returned."""
    if side is None:
        return _reposters_in(posts)
    has = side.columns.keys()
    if has >= {"post_id", "user"} and "repost_of" not in has:
        side.columns["repost_of"] = side.columns.pop("post_id")
    if "repost_of" not in has or has.isdisjoint(("post_id", "user")):
        raise InputError(f"{side.source} needs a column `repost_of`, and `post_id` or `user`.")
    originals, rows = read_ids(side, "repost_of", required=True), _rows_of(side, "post_id", posts)
    if "post_id" in has:
        _, (own, parents) = number_together([read_ids(side, "post_id"), originals], False)
        parent_of = np.zeros(own.max() + 1, int)
        parent_of[own] = parents
        side.refuse(parent_of[own] != parents, "post_id", "reposts two posts. Are they swapped?")
        _refuse_backwards(posts, side, rows)
        joined = Ids(np.full(len(posts), -1), originals.names)
        joined.codes[rows[rows >= 0]] = originals.codes[rows >= 0]
        known = joined.or_else(read_ids(posts, "repost_of"))
        posts.columns["repost_of"] = pa.chunked_array([known.texts()])
    if "user" not in has:
        side.lose((rows < 0).sum(), len(rows), "reposts that are no post, dropped", _CHECK_IDS)
        return None
    return _reposters(side, rows < 0, ("repost_of", "user", "timestamp"), posts)


def _reposters_in(posts: Table) -> Reposters | None:
    """Some tools repeat the original's row for each repost, and add who reposted it."""
    rows = read_ids(posts, "reposted_by")
    chosen = rows.flagged(~np.isin(rows.names.to_pylist(), NOTHING))
    return _reposters(posts, chosen, ("post_id", "reposted_by", "reposted_at"), posts)


def _reposters(
    table: Table, chosen: Array, roles: tuple[str, str, str], posts: Table
) -> Reposters | None:
    if not chosen.any():
        return None
    if "timestamp" in posts.columns and roles[2] not in table.columns:
        raise InputError(
            f"{table.source} does not say when each repost was made, but the posts have times. "
            'Add them, or set timestamp = "" under [data.columns] to do without.'
        )
    table = table.rows(np.flatnonzero(chosen))
    originals, users = (read_ids(table, role, required=True) for role in roles[:2])
    return originals, users, read_times(table, roles[2]) if roles[2] in table.columns else None


def _refuse_backwards(posts: Table, side: Table, rows: Array) -> None:
    originals = _rows_of(side, "repost_of", posts)
    if "timestamp" in posts.columns:
        times, both = read_times(posts, "timestamp"), (rows >= 0) & (originals >= 0)
        if 2 * (early := both & (times[rows] < times[originals])).sum() > both.sum():
            side.refuse(early, "post_id", "is older than the post it reposts. Are they swapped?")


def side_mentions(posts: Table, side: Table) -> Items:
    rows = _rows_of(side, "post_id", posts)
    side.lose((rows < 0).sum(), len(rows), "mentions in an unknown post, dropped", _CHECK_IDS)
    found = listed_mentions(side, read_ids(posts, "user").names)
    kept = found.chosen(rows[found.rows] >= 0)
    return Items(rows[kept.rows], kept.ids.in_use())


def _rows_of(side: Table, column: str, posts: Table) -> Array:
    """The row of the post that each row of `side` names, or -1."""
    if "post_id" not in posts.columns:
        raise InputError(f"{posts.source} needs a `post_id`, to which {side.name} can refer.")
    ids = read_ids(posts, "post_id", required=True, repeating=False).texts()
    return np.asarray(pc.index_in(read_ids(side, column).texts(), ids).fill_null(-1))
