"""The rows of a posts table, before users have numbers or reposts their originals."""

import ast
import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.kernels.compiled import Array, side_by_side
from simulator.data.posts.flags import RETWEET, refuse_unread_reposts, repost_flags
from simulator.data.posts.handles import Handles, pairs_in
from simulator.data.posts.items import (
    Items,
    hashtags_in,
    listed_hashtags,
    listed_mentions,
    mentions_in,
    read_lists,
)
from simulator.data.posts.side_tables import join_reposts, side_mentions
from simulator.data.settings import DataSettings
from simulator.data.tabular.cells import ERRORS, NOTHING, among, changed, matches, where
from simulator.data.tabular.ids import Ids, number_together, read_ids
from simulator.data.tabular.schemas import CONTENT, MENTIONS, POSTS, REPOSTS
from simulator.data.tabular.sources import read_table
from simulator.data.tabular.table import TEXT, Table
from simulator.data.tabular.times import read_times

PAIR_THEM = "Give a table of `user` and `handle` as data.users"
_BYTES = r"""^b('([^'\\]|\\.)*'|"([^"\\]|\\.)*")$|^b['"]RT @"""
"""What scripts for Python 2 make of a text when they run on Python 3."""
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


def read_posts(
    sources: Mapping[str, Any], settings: DataSettings, pairs: Iterable[tuple[str, str]]
) -> tuple[Posts, dict[str, Table]]:
    """Also returns each table that was read, by its key. `pairs` are handles with their ids."""
    tables = {
        schema.kind: read_table(sources[schema.kind], schema.kind, schema, settings)
        for schema in (POSTS, REPOSTS, MENTIONS)
        if schema.kind in sources
    }
    table = tables["posts"]
    _empty_lost_cells(table)
    is_flagged, only_refers = repost_flags(table)
    reposters = join_reposts(table, tables.get("reposts"))
    if len(tables) == 1:
        _check_columns(table)
    posts = _as_listed(table)
    if "mentions" in tables:
        posts.mentions = posts.mentions.joined(side_mentions(table, tables["mentions"]))
    if only_refers.any():
        what = "rows that refer to a post but are marked as no repost, taken as own posts"
        table.count((only_refers & (posts.reposted >= 0)).sum(), what)
        posts.reposted = np.where(only_refers, -1, posts.reposted)
        posts.repost_of_users = posts.repost_of_users.without(only_refers)
    if posts.texts is not None:
        _refuse_counts(posts)
        _search_texts(posts, posts.texts, is_flagged, settings.columns.mentions != "")
    if reposters:
        _add_reposts(posts, *reposters)
    others = (posts.repost_of_users + posts.mentions.ids).names
    handles = Handles(table, posts.users, others, pairs_in(table).union(pairs))
    return _under_one_name(posts, handles, is_flagged, "edges" in sources, settings), tables


def _check_columns(table: Table) -> None:
    roles = table.columns.keys()
    if roles.isdisjoint(CONTENT):
        raise InputError(
            f"{table.source} has none of the columns {', '.join(CONTENT[:-1])}. "
            "Say what yours are called under [data.columns]."
        )
    if "repost_of" in roles and "post_id" not in roles:
        raise InputError(f"{table.source} has a column `repost_of`, but no `post_id`.")
    refuse_unread_reposts(table)


def _empty_lost_cells(table: Table) -> None:
    """A few texts may be missing, but a lost list or author leaves wrong links or hashtags."""
    for role in table.columns.keys() & CONTENT:
        cells = table.columns[role]
        if cells.type in (pa.string(), TEXT) and (lost := among(cells, ERRORS)).any():
            table.columns[role] = pc.if_else(lost, None, cells)
            what = f"cells of {role} that hold a spreadsheet's error, left empty"
            remedy = f"The first is in {table.place(int(lost.argmax()))}. Import the column as text"
            table.lose(lost.sum(), len(lost) if role == "text" else lost.sum(), what, remedy)


def _as_listed(table: Table) -> Posts:
    """What the columns say, apart from the text."""
    is_timed = "timestamp" in table.columns
    (ids, own, reposted), (users, credited, mentions), times, tags = side_by_side(
        lambda: _number_posts(table),
        lambda: _read_users(table),
        lambda: read_times(table, "timestamp") if is_timed else None,
        lambda: listed_hashtags(table),
    )
    return Posts(table, ids, own, reposted, users, times, credited, tags, mentions, _text(table))


def _read_users(table: Table) -> tuple[Ids, Ids, Items]:
    """Who wrote each row, whom it reposts, and whom it lists as mentioned."""
    users = read_ids(table, "user", required=True)
    by_id, by_handle = (
        _without_placeholders(read_ids(table, role), users)
        for role in ("repost_of_user", "repost_of_handle")
    )
    mentions = listed_mentions(table, users.names)
    mentioned = _without_placeholders(mentions.ids, users, NOTHING)
    return users, by_id.or_else(by_handle), Items(mentions.rows, mentioned).present()


def _number_posts(table: Table) -> tuple[pa.Array, Array, Array]:
    if "post_id" not in table.columns:
        return pa.nulls(len(table), TEXT), np.arange(len(table)), np.full(len(table), -1)
    posts = read_ids(table, "post_id", required=True, repeating=False)
    parents = _without_placeholders(read_ids(table, "repost_of", repeating=False), posts)
    rows, history = read_lists(table, "versions", ",;|")
    ids, (own, reposted, versions) = number_together([posts, parents, history], in_order=False)
    if len(rows):
        # Each edit of a tweet has a new id. Its history lists them all, from the first.
        first = np.append(np.arange(len(ids)), -1)
        first[versions] = versions[np.searchsorted(rows, rows)]
        own, reposted = first[own], first[reposted]
    # Some collections mark an original by its own id.
    return ids, own, np.where(reposted == own, -1, reposted)


def _refuse_counts(posts: Posts) -> None:
    """Beside the text, a column of lists may only say how many there are, or whether any."""
    table = posts.table
    none = {word for word in _NOTHING_IN_NUMBERS if pc.index(posts.users.names, word).as_py() < 0}
    for role, (rows, ids) in (("hashtags", posts.hashtags), ("mentions", posts.mentions)):
        if (
            pc.all(pc.match_substring_regex(ids.names, r"(?i)^(\d\d?|true|false)$")).as_py()
            and role not in table.mapped
            and np.diff(rows).all()
            and (role == "hashtags" or none.intersection(ids.names.to_pylist()))
        ):
            raise table.doubt(
                f"the {role} look like counts.", role, ["", table.names.get(role, role)]
            )


def _search_texts(posts: Posts, text: pa.Array, is_flagged: Array, for_mentions: bool) -> None:
    """For `RT @name`, and for the hashtags and mentions that no column lists."""
    table, layout, mentions = posts.table, posts.table.layout, posts.mentions
    named = Ids.of(pc.struct_field(pc.extract_regex(text, RETWEET), "handle"))
    # Where a column marks the reposts, any other `RT @name` was typed by hand.
    if "repost_of" in table.columns and (layout.name or (posts.reposted >= 0).any()):
        named = named.without((posts.reposted < 0) & ~is_flagged)
    if len(named.names) and len(mentions.rows):
        # A retweet lists its author among its mentions, so the only one listed is that handle's.
        is_alone = mentions.counts(len(text)) == 1
        is_alone &= where(pc.equal(pc.count_substring(text, "@"), 1)) & (named.codes >= 0)
        only = mentions.chosen(is_alone[mentions.rows])
        both = zip(named[only.rows].texts().to_pylist(), only.ids.texts().to_pylist(), strict=True)
        table.handles |= {(name[1:], user) for name, user in both if user.isdecimal()}
    posts.repost_of_users = posts.repost_of_users.or_else(named)
    is_own = (posts.reposted < 0) & (posts.repost_of_users.codes < 0)
    is_cut = np.zeros(len(text), bool)
    if "whole_text" in table.columns:
        whole = _text(table, "whole_text")
        is_cut = ~among(whole, ["", None, *NOTHING])
        is_cut &= ~is_own | bool(layout.original)
        text = pc.if_else(is_cut, whole, text)

    def unlisted(role: str, items: Items) -> Array:
        if layout.has_whole_lists and role in table.columns:
            return where(table.columns[role].is_null()) | is_cut
        return (items.counts(len(text)) == 0) | is_cut

    searched = unlisted("hashtags", posts.hashtags) | layout.has_cut_hashtags
    posts.hashtags = posts.hashtags.joined(hashtags_in(text, searched))
    if for_mentions:
        found = mentions_in(text, unlisted("mentions", mentions) & is_own, posts.users.names)
        posts.mentions = mentions.joined(found)
    posts.texts = text


def _add_reposts(posts: Posts, originals: Ids, users: Ids, times: Array | None) -> None:
    """Those that have no row of their own among the posts."""
    count, known = len(users), len(posts.ids)
    ids, (old, reposted) = number_together([Ids(np.arange(known), posts.ids), originals], False)
    posts.own = np.append(old[posts.own], len(ids) + np.arange(count))
    posts.reposted = np.append(np.append(old, -1)[posts.reposted], reposted)
    posts.ids = pa.concat_arrays([ids, pa.nulls(count, TEXT)])
    posts.users += users
    posts.repost_of_users += Ids.none(count)
    if posts.times is not None and times is not None:
        posts.times = np.append(posts.times, times)
    if posts.texts is not None:
        posts.texts = pa.concat_arrays([posts.texts, pa.nulls(count, TEXT)])


def _under_one_name(
    posts: Posts, handles: Handles, is_flagged: Array, has_network: bool, settings: DataSettings
) -> Posts:
    """Each user under its id or, if asked, its handle."""
    users, named, listed = posts.users, posts.repost_of_users, posts.mentions
    is_repost = (named.codes >= 0) | (posts.reposted >= 0)
    is_repost[: len(is_flagged)] |= is_flagged
    if posts.table.layout.original:
        # A repost's own mentions are those of a shortened text.
        listed = listed.chosen(~is_repost[listed.rows])
        listed = Items(listed.rows, listed.ids.in_use())
    credited = named.renamed(handles.resolved(named.names, "reposted users", settings.whole_ids))
    mentions = listed.renamed(
        handles.resolved(listed.ids.names, "mentioned users", settings.whole_ids)
    )
    if (untraced := is_repost & (posts.reposted < 0) & (credited.codes < 0)).any():
        # A handle that leads to no id does not make a retweet its sender's own post.
        posts.reposted = np.where(untraced, len(posts.ids), posts.reposted)
        posts.ids = pa.concat_arrays([posts.ids, pa.nulls(1, TEXT)])
    lost = len(listed.rows) - len(mentions.rows)
    what = "mentions left out, since users go by ids here and these by handles"
    # Beside a network that is given, mentions make no links.
    if has_network:
        posts.table.count(lost, what)
    else:
        posts.table.lose(lost, len(listed.rows) + is_repost.sum(), what, PAIR_THEM)
    if settings.handles:
        users, credited = handles.in_place_of(users), handles.in_place_of(credited)
        mentions = Items(mentions.rows, handles.in_place_of(mentions.ids))
    return replace(posts, users=users, repost_of_users=credited, mentions=mentions)


def _text(table: Table, role: str = "text") -> pa.Array | None:
    if role not in table.columns:
        return None
    text = table.columns[role].cast(TEXT).combine_chunks()
    text = changed(text, matches(text, _BYTES), _from_bytes)
    if table.layout.has_html:
        text = pc.replace_substring_regex(text, "</p>|<br ?/?>", " ")
        text = pc.replace_substring_regex(text, "<[^>]*>", "")
        text = changed(text, where(pc.match_substring(text, "&")), html.unescape)
    # twarc-csv spells out line breaks, and a retweet's last word may be cut short.
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), r"\n", " ")
    return pc.replace_substring_regex(text, r"(?s)^(RT @.*\s)\S*…$", r"\1")


def _from_bytes(text: str) -> str:
    try:
        return ast.literal_eval(text).decode(errors="replace")
    except (SyntaxError, ValueError, AttributeError):
        return text[2:]


def _without_placeholders(ids: Ids, real: Ids, words: list[str] | None = None) -> Ids:
    """Unless they are real ids. A number stands for nothing only where no cell is empty."""
    words = words or NOTHING + _NOTHING_IN_NUMBERS * bool((ids.codes >= 0).all())
    found = ids.names.filter(pc.is_in(ids.names, pa.array(words, TEXT)))
    unreal = [
        word for word in pc.unique(found).to_pylist() if pc.index(real.names, word).as_py() < 0
    ]
    return ids.only(~among(ids.names, unreal)) if unreal else ids
