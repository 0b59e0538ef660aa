"""The rows of a posts table, before users have numbers or reposts their originals."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.kernels.compiled import Array, side_by_side
from simulator.data.posts.handles import Handles
from simulator.data.posts.items import (
    Items,
    listed_mentions,
    read_hashtags,
    read_lists,
    with_mentions_in,
)
from simulator.data.posts.platforms import RETWEET, WHOLE_TEXT, read_platform_posts
from simulator.data.settings import DataSettings
from simulator.data.tabular.ids import Ids, number_together, read_ids, where
from simulator.data.tabular.layouts import CONTENT, POSTS, VERSIONS
from simulator.data.tabular.sources import read_table
from simulator.data.tabular.table import TEXT, Table
from simulator.data.tabular.times import read_times

# How R, pandas and databases write that there is none.
_NOTHING = ["NA", "N/A", "n/a", "nan", "NaN", "null", "NULL", "None", "<NA>", "#N/A", r"\N", "-"]
_NOTHING_IN_NUMBERS = ["0", "-1", "FALSE", "False", "false"]


@dataclass(eq=False)
class Posts:
    table: Table
    ids: pa.Array
    """Of every post that a row is or reposts. Null where the table has none."""
    own: Array
    """Each row's place in `ids`."""
    reposted: Array
    """The place in `ids` of the post that each row reposts, or -1."""
    users: Ids
    times: Array | None
    repost_of_users: Ids
    hashtags: Items
    mentions: Items
    texts: pa.Array | None


def read_posts(source: Any, settings: DataSettings) -> Posts:
    table = _posts_table(source, settings)
    text, is_timed = _text(table), "timestamp" in table.columns
    (ids, own, reposted), (users, credited, mentions), times, tags = side_by_side(
        lambda: _number_posts(table),
        lambda: _read_users(table),
        lambda: read_times(table, "timestamp", settings.day_first) if is_timed else None,
        lambda: read_hashtags(table, text),
    )
    if _spells_out_nothing(table, (reposted < 0) & (credited.codes < 0)):
        cells = table.columns["hashtags"]
        tags = tags.chosen(~where(pc.is_in(cells, pa.array(_NOTHING, cells.type)))[tags.rows])
    if text is not None:
        unsaid = (credited.codes < 0) & ((reposted >= 0) | ("repost_of" not in table.columns))
        named = Ids.of(pc.struct_field(pc.extract_regex(text, RETWEET.pattern), "handle"))
        credited = (credited + named)[np.arange(len(table)) + len(table) * unsaid].in_use()
        mentions = with_mentions_in(text, (reposted < 0) & (credited.codes < 0), mentions)
    mentions = Items(mentions.rows, _without_placeholders(mentions.ids, users, _NOTHING))
    whole = table.columns[WHOLE_TEXT].combine_chunks() if WHOLE_TEXT in table.columns else text
    posts = Posts(table, ids, own, reposted, users, times, credited, tags, mentions, whole)
    return _with_handles_resolved(posts, settings.handles)


def _posts_table(source: Any, settings: DataSettings) -> Table:
    table = read_platform_posts(source) if isinstance(source, Path) else None
    table = table or read_table(source, "posts", POSTS, settings)
    if table.columns.keys().isdisjoint(CONTENT):
        raise InputError(
            f"{table.source} has none of the columns {', '.join(CONTENT)}. "
            "Say what yours are called under [data.columns]."
        )
    if "repost_of" in table.columns and "post_id" not in table.columns:
        raise InputError(f"{table.source} has a column `repost_of`, but no `post_id`.")
    return table


def _read_users(table: Table) -> tuple[Ids, Ids, Items]:
    """Who wrote each row, whom it reposts, and whom it lists as mentioned."""
    users = read_ids(table, "user", required=True)
    credited = _without_placeholders(read_ids(table, "repost_of_user"), users)
    return users, credited, listed_mentions(table, users.names)


def _number_posts(table: Table) -> tuple[pa.Array, Array, Array]:
    if "post_id" not in table.columns:
        return pa.nulls(len(table), TEXT), np.arange(len(table)), np.full(len(table), -1)
    posts = read_ids(table, "post_id", required=True, repeating=False)
    parents = _without_placeholders(read_ids(table, "repost_of", repeating=False), posts)
    rows, history = read_lists(table, VERSIONS, ",;|")
    ids, (own, reposted, versions) = number_together([posts, parents, history], in_order=False)
    if len(rows):
        # Each edit of a tweet has a new id. Its history lists them all, from the first.
        first = np.append(np.arange(len(ids)), -1)
        first[versions] = versions[np.searchsorted(rows, rows)]
        own, reposted = first[own], first[reposted]
    # Some collections mark an original by its own id.
    return ids, own, np.where(reposted == own, -1, reposted)


def _with_handles_resolved(posts: Posts, keep_handles: bool) -> Posts:
    """Each user under one name: its id or, if asked, its handle."""
    table, users, handles = posts.table, posts.users, Handles(posts.table, posts.users)
    credited = posts.repost_of_users.renamed(handles.resolved(posts.repost_of_users.names))
    untraced = (posts.reposted < 0) & (posts.repost_of_users.codes >= 0) & (credited.codes < 0)
    if untraced.any():
        # A handle that leads to no id does not make a retweet its sender's own post.
        reposted = np.where(untraced, len(posts.ids), posts.reposted)
        posts = replace(
            posts, reposted=reposted, ids=pa.concat_arrays([posts.ids, pa.nulls(1, TEXT)])
        )
    mentions = posts.mentions.renamed(handles.resolved(posts.mentions.ids.names))
    table.count(
        (posts.mentions.ids.codes >= 0).sum() - len(mentions.rows),
        "mentions left out, since users go by ids here and these by handles",
    )
    if keep_handles:
        if not handles.pairs:
            raise InputError(f"data.handles is set, but {table.source} has no handles beside ids.")
        users, credited = handles.in_place_of(users), handles.in_place_of(credited)
        mentions = Items(mentions.rows, handles.in_place_of(mentions.ids))
    return replace(posts, users=users, repost_of_users=credited, mentions=mentions)


def _text(table: Table) -> pa.Array | None:
    if "text" not in table.columns or pa.types.is_nested(table.columns["text"].type):
        return None
    # twarc-csv spells out line breaks, and a retweet's last word may be cut short.
    text = pc.replace_substring(
        pc.utf8_trim_whitespace(table.columns["text"].cast(TEXT).combine_chunks()), r"\n", " "
    )
    return pc.replace_substring_regex(text, r"(?s)^(RT @.*\s)\S*…$", r"\1")


def _without_placeholders(ids: Ids, real: Ids, words: list[str] | None = None) -> Ids:
    """Unless they are real ids. A number stands for nothing only where no cell is empty."""
    words = words or _NOTHING + _NOTHING_IN_NUMBERS * bool((ids.codes >= 0).all())
    found = ids.names.filter(pc.is_in(ids.names, pa.array(words, TEXT)))
    unreal = [
        word for word in pc.unique(found).to_pylist() if pc.index(real.names, word).as_py() < 0
    ]
    return ids.only(~where(pc.is_in(ids.names, pa.array(unreal, TEXT)))) if unreal else ids


def _spells_out_nothing(table: Table, is_original: Array) -> bool:
    """Whether the file has a word like NA for an empty cell. Otherwise that is a hashtag."""
    columns = table.columns
    if not (table.separator and is_original.any() and columns.keys() >= {"hashtags", "repost_of"}):
        return False
    word = columns["repost_of"][int(is_original.argmax())].as_py()
    return word in _NOTHING and pc.min(columns["hashtags"]).as_py() != ""
