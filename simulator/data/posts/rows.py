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
from simulator.data.tabular.ids import Ids, read_ids, where
from simulator.data.tabular.layouts import CONTENT, POSTS
from simulator.data.tabular.sources import read_table
from simulator.data.tabular.table import TEXT, Table
from simulator.data.tabular.times import read_times

# How R, pandas and databases write that there is none.
_NOTHING = ["NA", "N/A", "n/a", "nan", "NaN", "null", "NULL", "None", "<NA>", r"\N", "-"]
_NOTHING_IN_NUMBERS = ["0", "-1"]


@dataclass(eq=False)
class Posts:
    table: Table
    ids: Ids
    users: Ids
    times: Array | None
    repost_of: Ids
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
        hashtags = pool.submit(read_hashtags, table, text)
        ids, users, repost_of, repost_of_users = pool.map(
            lambda column: read_ids(table, column, required=column in ("post_id", "user")),
            ["post_id", "user", "repost_of", "repost_of_user"],
        )
    times = read_times(table, "timestamp", settings.day_first) if has("timestamp") else None
    given = repost_of, repost_of_users
    repost_of = _without_placeholders(repost_of, ids)
    repost_of_users = _without_placeholders(repost_of_users, users)
    tags = hashtags.result()
    if any(
        before is not after
        for before, after in zip(given, (repost_of, repost_of_users), strict=True)
    ):
        tags = _without_missing(tags, table)
    if text is not None:
        unsaid = (repost_of_users.codes < 0) & ((repost_of.codes >= 0) | (not has("repost_of")))
        named = Ids.of(pc.struct_field(pc.extract_regex(text, RETWEET.pattern), "handle"))
        both = repost_of_users + named
        repost_of_users = both[np.arange(len(table)) + len(table) * unsaid].in_use()

    is_original = (repost_of.codes < 0) & (repost_of_users.codes < 0)
    spaced = pc.any(pc.match_substring(users.names, " ")).as_py()
    mentions = read_mentions(table, text, is_original, spaced)
    mentions = Items(mentions.rows, _without_placeholders(mentions.ids, users, _NOTHING))
    handles = Handles(table, users)
    repost_of_users = repost_of_users.renamed(handles.resolved(repost_of_users.names))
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
    return Posts(table, ids, users, times, repost_of, repost_of_users, tags, resolved)


def _text(table: Table) -> pa.Array | None:
    if "text" not in table.columns or pa.types.is_nested(table.columns["text"].type):
        return None
    # twarc-csv spells out line breaks, and a retweet's last word may be cut short.
    text = pc.replace_substring(table.columns["text"].cast(TEXT).combine_chunks(), r"\n", " ")
    return pc.replace_substring_regex(text, r"(?s)^(RT @.*\s)\S*…$", r"\1")


def _without_placeholders(ids: Ids, real: Ids, words: list[str] | None = None) -> Ids:
    """Unless they are real ids. A number stands for nothing only where no cell is empty."""
    words = words or _NOTHING + _NOTHING_IN_NUMBERS * bool((ids.codes >= 0).all())
    found = ids.names.filter(pc.is_in(ids.names, pa.array(words, TEXT)))
    unreal = [word for word in found.to_pylist() if pc.index(real.names, word).as_py() < 0]
    return ids.only(~where(pc.is_in(ids.names, pa.array(unreal, TEXT)))) if unreal else ids


def _without_missing(tags: Items, table: Table) -> Items:
    """A file that spells out a missing repost does so for hashtags too, if no cell is empty."""
    cells = table.columns.get("hashtags")
    if cells is None or not table.separator or pc.min(cells).as_py() == "":
        return tags
    return tags.chosen(~where(pc.is_in(cells, pa.array(_NOTHING, cells.type)))[tags.rows])
