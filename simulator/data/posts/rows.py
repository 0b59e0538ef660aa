"""The rows of a posts table, before users have numbers or reposts their originals."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.compiled import Array, thread_count
from simulator.data.posts.handles import Handles
from simulator.data.posts.items import Items, read_hashtags, read_mentions
from simulator.data.posts.platforms import RETWEET, read_platform_posts
from simulator.data.settings import DataSettings
from simulator.data.tabular.ids import Ids, number_together, read_ids, where
from simulator.data.tabular.layouts import CONTENT, POSTS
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


def read_posts(source: Any, settings: DataSettings) -> Posts:
    table = read_platform_posts(source) if isinstance(source, Path) else None
    if table is None:
        table = read_table(source, "posts", POSTS, settings)
    has = table.columns.__contains__
    if not any(map(has, CONTENT)):
        raise InputError(
            f"{table.source} has none of the columns {', '.join(CONTENT)}. "
            "Say what yours are called under [data.columns]."
        )
    if has("repost_of") and not has("post_id"):
        raise InputError(f"{table.source} has a column `repost_of`, but no `post_id`.")
    text = _text(table)
    with ThreadPoolExecutor(thread_count()) as pool:
        numbering, tagging = (
            pool.submit(_number_posts, table),
            pool.submit(read_hashtags, table, text),
        )
        users = read_ids(table, "user", required=True)
        times = read_times(table, "timestamp", settings.day_first) if has("timestamp") else None
        repost_of_users = _without_placeholders(read_ids(table, "repost_of_user"), users)
        (ids, own, reposted), tags = numbering.result(), tagging.result()
    if _spells_out_nothing(table, (reposted < 0) & (repost_of_users.codes < 0)):
        cells = table.columns["hashtags"]
        tags = tags.chosen(~where(pc.is_in(cells, pa.array(_NOTHING, cells.type)))[tags.rows])
    if text is not None:
        unsaid = (repost_of_users.codes < 0) & ((reposted >= 0) | (not has("repost_of")))
        named = Ids.of(pc.struct_field(pc.extract_regex(text, RETWEET.pattern), "handle"))
        both = repost_of_users + named
        repost_of_users = both[np.arange(len(table)) + len(table) * unsaid].in_use()

    is_original = (reposted < 0) & (repost_of_users.codes < 0)
    mentions = read_mentions(table, text, is_original, users.names)
    mentions = Items(mentions.rows, _without_placeholders(mentions.ids, users, _NOTHING))
    handles = Handles(table, users)
    repost_of_users = repost_of_users.renamed(handles.resolved(repost_of_users.names))
    if (untraced := ~is_original & (reposted < 0) & (repost_of_users.codes < 0)).any():
        # A handle that leads to no id does not make a retweet its sender's own post.
        reposted = np.where(untraced, len(ids), reposted)
        ids = pa.concat_arrays([ids, pa.nulls(1, TEXT)])
    resolved = mentions.renamed(handles.resolved(mentions.ids.names))
    table.count(
        (mentions.ids.codes >= 0).sum() - len(resolved.rows),
        "mentions left out, since users go by ids here and these by handles",
    )
    if settings.handles:
        if not handles.pairs:
            raise InputError(f"data.handles is set, but {table.source} has no handles beside ids.")
        users, repost_of_users = map(handles.in_place_of, (users, repost_of_users))
        resolved = Items(resolved.rows, handles.in_place_of(resolved.ids))
    return Posts(table, ids, own, reposted, users, times, repost_of_users, tags, resolved)


def _number_posts(table: Table) -> tuple[pa.Array, Array, Array]:
    if "post_id" not in table.columns:
        return pa.nulls(len(table), TEXT), np.arange(len(table)), np.full(len(table), -1)
    own = read_ids(table, "post_id", required=True, repeating=False)
    reposted = _without_placeholders(read_ids(table, "repost_of", repeating=False), own)
    ids, (own_places, places) = number_together([own, reposted], in_order=False)
    # Some collections mark an original by its own id.
    return ids, own_places, np.where(places == own_places, -1, places)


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
