"""Each repost's way back to its original, which may have to be rebuilt."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from recommenders import InputError
from recommenders.kernels.compiled import Array
from recommenders.posts import incidence
from simulator.data.posts.flags import RETWEET
from simulator.data.posts.rows import Posts
from simulator.data.tabular.cells import matches, where
from simulator.data.tabular.schemas import listed
from simulator.data.tabular.table import TEXT


@dataclass(frozen=True, eq=False)
class Lineage:
    """An entry for every post that the table holds or refers to, in no settled order."""

    ids: pa.Array
    """Null where a post has none."""
    present: Array
    """Whether it has a row."""
    authors: Array
    """-1 where nobody knows."""
    times: Array
    originals: Array
    """An original's is itself."""
    of_row: Array
    """Which post each row of the table is."""


def trace(posts: Posts, users: Array, credited: Array, tags: Array) -> Lineage:
    """The arrays number the table's users, its `repost_of_user`s and its hashtags."""
    row_times = np.zeros(len(users)) if posts.times is None else posts.times
    ids, post, parent = posts.ids, posts.own, posts.reposted
    if ((parent < 0) & (credited >= 0)).any():
        parent = _guess_parents(posts, users, credited, tags, row_times)
        ids = pa.concat_arrays([ids, pa.nulls(max(0, parent.max() + 1 - len(ids)), TEXT)])

    row_of = np.full(len(ids), -1)
    row_of[post[::-1]] = np.arange(len(post))[::-1]
    present = row_of >= 0
    if present.sum() < len(post):
        differs = (users != users[row_of[post]]) | (parent != parent[row_of[post]])
        cause = "is also that of an earlier row, with another user or repost_of."
        posts.table.refuse(differs, "post_id", cause)
        _count_merged(posts, row_times, row_of[post])
    authors, parents = np.full(len(ids), -1, np.int32), np.arange(len(ids))
    authors[post], parents[post] = users, np.where(parent < 0, post, parent)
    originals = _ends_of_chains(parents)
    if len(circle := originals[parents[originals] != originals]):
        raise posts.table.fault(row_of[circle].min(), "this post leads back to itself by reposts.")

    # A missing original has the author that its reposts credit, and the time of the first.
    times, orphans = np.full(len(ids), np.inf), ~present[originals[post]]
    np.minimum.at(times, post, row_times)
    np.minimum.at(times, originals[post[orphans]], row_times[orphans])
    direct = orphans & ~present[parent]
    np.maximum.at(authors, parent[direct], credited[direct])
    reposted = originals[originals != np.arange(len(ids))]
    if (authors[reposted] < 0).all() and ids.take(reposted).null_count < len(reposted):
        raise InputError(
            f"{posts.table.source}: no `repost_of` matches a `post_id`, and no `repost_of_user` "
            f"names the author. Reposts are of {listed(ids.take(reposted[:4]).to_pylist())}, but "
            f"posts are {listed(ids.take(post[:4]).to_pylist())}."
        )
    return Lineage(ids, present, authors, times, originals, post)


def _count_merged(posts: Posts, times: Array, first: Array) -> None:
    """Where most rows share their id with a row of another time or text, it is not the post's."""
    differs = times != times[first]
    if posts.times is None and posts.texts is not None:
        differs = where(pc.not_equal(posts.texts, posts.texts.take(first)))
    if "versions" not in posts.table.columns:
        what = "rows that share their post_id with a different one, merged"
        remedy = 'Name the right column under [data.columns], or set post_id = ""'
        posts.table.lose(np.isin(first, first[differs]).sum(), len(first), what, remedy)


def signatures(tags: sp.csr_array) -> Array:
    """One number for each row's set of hashtags."""
    return tags.astype(np.uint64) @ pd.util.hash_array(np.arange(1, tags.shape[1] + 1))


def _guess_parents(
    posts: Posts,
    users: Array,
    credited: Array,
    tags: Array,
    times: Array,
) -> Array:
    """Reposts that name only an author are of its first post with their hashtags, or a new one."""
    post, parent = posts.own, posts.reposted
    unsaid, is_original = (parent < 0) & (credited >= 0), (parent < 0) & (credited < 0)
    tagged = incidence(posts.hashtags.rows, tags, (len(post), tags.max(initial=0) + 1))
    keys = [np.where(unsaid, credited, users), signatures(tagged)]
    group = pd.MultiIndex.from_arrays(keys).factorize()[0]
    leaders = len(posts.ids) + np.arange(group.max() + 1)
    latest_first = np.flatnonzero(is_original)[np.argsort(-times[is_original])]
    leaders[group[latest_first]] = post[latest_first]
    posts.table.count(unsaid.sum(), "reposts that name no post, matched by author and hashtags")
    parent = np.where(unsaid, leaders[group], parent)
    if posts.texts is None:
        return parent
    # Where a last word was cut short, it has been removed, and the space before it is left.
    is_short = matches(posts.texts, r"(\s|…|\.\.\.)$")
    if (unmatched := unsaid & is_short & (parent >= len(posts.ids))).any():
        rows = np.flatnonzero(unmatched | (is_original & np.isin(users, credited[unmatched])))
        reposts, originals = _by_opening(
            posts.texts.take(rows), keys[0][rows], unmatched[rows], times[rows]
        )
        parent[rows[reposts]] = post[rows[originals]]
    return parent


def _by_opening(
    texts: pa.Array, authors: Array, is_repost: Array, times: Array
) -> tuple[Array, Array]:
    """A shortened retweet has lost hashtags. In sorted order, it comes just before its original."""
    texts = pc.utf8_rtrim(pc.replace_substring_regex(texts, RETWEET + ":? *", ""), " .…").fill_null(
        ""
    )
    keys = pa.table([authors, texts, ~is_repost, times], ["author", "text", "original", "time"])
    order = pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names]).to_numpy()
    places = np.flatnonzero(~is_repost[order])
    before = np.flatnonzero(is_repost[order][: places.max(initial=0)])
    reposts, originals = order[before], order[places[np.searchsorted(places, before)]]
    pairs = zip(texts.take(reposts).to_pylist(), texts.take(originals).to_pylist(), strict=True)
    opens = np.array([bool(cut) and whole.startswith(cut) for cut, whole in pairs], bool)
    opens &= authors[reposts] == authors[originals]
    return reposts[opens], originals[opens]


def _ends_of_chains(parents: Array) -> Array:
    """Each pass doubles the distance covered."""
    ends = parents
    for _ in range(len(parents).bit_length()):
        if np.array_equal(further := ends[ends], ends):
            break
        ends = further
    return ends
