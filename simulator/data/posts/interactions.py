"""From the rows of a posts table to a Corpus, and to the links that reposts and mentions make."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from recommenders import Links
from recommenders.kernels.compiled import Array
from recommenders.posts import Corpus, Reposts, incidence
from simulator.data.posts.flags import RETWEET
from simulator.data.posts.reposts import Lineage, signatures, trace
from simulator.data.posts.rows import PAIR_THEM, Posts
from simulator.data.tabular.cells import where
from simulator.data.tabular.ids import as_index, number_together
from simulator.data.tabular.table import TEXT
from simulator.data.tabular.times import span


def corpus_and_links(
    posts: Posts, user_count: int, users: Array, credited: Array, mentioned: Array
) -> tuple[Corpus, Links]:
    """The arrays number the table's users, its `repost_of_user`s and its mentions."""
    hashtags, (tags,) = number_together([posts.hashtags.ids])
    lineage = trace(posts, users, credited, tags)
    authors, original_of, count = lineage.authors, lineage.originals, len(lineage.ids)
    is_original, is_known = original_of == np.arange(count), authors[original_of] >= 0
    reposts = np.flatnonzero(~is_original & is_known)

    # A repost's own hashtags count only towards rebuilding its original.
    tagged = lineage.of_row[posts.hashtags.rows]
    counts = (is_known & (is_original | ~lineage.present[original_of]))[tagged]
    tagged, tags = original_of[tagged[counts]], tags[counts]
    used = np.bincount(tags, minlength=len(hashtags)) > 0
    post_tags = incidence(tagged, (np.cumsum(used) - 1)[tags], (count, used.sum()))

    originals = _in_order(np.flatnonzero(is_original & is_known), lineage, post_tags)
    number = np.empty(count, np.int32)
    number[originals] = np.arange(len(originals))
    mentioning = lineage.of_row[posts.mentions.rows]
    own = (is_original & is_known)[mentioning]
    mentions = incidence(number[mentioning[own]], mentioned[own], (len(originals), user_count))
    times = None if posts.times is None else lineage.times
    corpus = Corpus(
        _with_made_up(lineage.ids.take(originals)),
        authors[originals],
        None if times is None else times[originals],
        as_index(hashtags.filter(used)),
        post_tags[originals],
        Reposts(
            number[original_of[reposts]],
            authors[reposts],
            None if times is None else times[reposts],
        ),
        mentions,
        None if posts.texts is None else _texts(posts, lineage, originals),
    )
    links = corpus.interactions()
    if times is not None:
        mentioned_at = np.repeat(times[originals], np.diff(mentions.indptr))
        links = replace(links, times=np.append(times[reposts], mentioned_at))

    table, when = posts.table, "no times" if posts.times is None else span(posts.times)
    table.note(
        f"{len(corpus):,} posts with {len(corpus.hashtags):,} hashtags, {len(reposts):,} reposts "
        f"and {mentions.nnz:,} mentions; {when}."
    )
    table.count(len(users) - lineage.present.sum(), "repeats of a post, counted once")
    table.count((~lineage.present[originals]).sum(), "missing originals, rebuilt from reposts")
    lost = (~is_original & ~is_known).sum()
    remedy = f"{PAIR_THEM}, or set `repost_of_user` or `is_repost` under [data.columns]"
    table.lose(lost, lost + len(reposts), "reposts of an unknown post and author, dropped", remedy)
    return corpus, links


def first_appearances(
    posts: Posts, user_count: int, users: Array, credited: Array, mentioned: Array
) -> Array:
    """When each user first wrote, reposted, was reposted or was mentioned. ∞ is never."""
    times = np.full(len(users), -np.inf) if posts.times is None else posts.times
    first = np.full(user_count + 1, np.inf)
    for who, when in ((users, times), (credited, times), (mentioned, times[posts.mentions.rows])):
        np.minimum.at(first, who, when)
    return first[:-1]


def _texts(posts: Posts, lineage: Lineage, originals: Array) -> pd.Index:
    """Each original's text as first written. A missing one has that of its first repost."""
    assert posts.texts is not None
    original = lineage.originals[lineage.of_row]
    tells = (original == lineage.of_row) | ~lineage.present[original]
    if posts.times is not None:
        tells &= posts.times == lineage.times[original]
    rows = np.flatnonzero(tells & where(pc.is_valid(posts.texts)))
    repeated = np.bincount(original[rows])[original[rows]] > 1
    # Of several, the same one in any order of the rows.
    rows[repeated] = rows[repeated][pc.sort_indices(posts.texts.take(rows[repeated])).to_numpy()]
    row_of = np.full(len(lineage.ids), -1)
    row_of[original[rows]] = rows
    texts = posts.texts.take(np.ma.masked_less(row_of[originals], 0))
    if not lineage.present[originals].all():
        texts = pc.replace_substring_regex(texts, RETWEET + ":? *", "")
    return as_index(texts)


def _in_order(originals: Array, lineage: Lineage, tags: sp.csr_array) -> Array:
    """By time, author and hashtags, and only then by id, which differs between formats."""
    keys = [lineage.times, lineage.authors, signatures(tags), lineage.ids]
    table = pa.table(keys, ["time", "author", "tags", "id"]).take(originals)
    order = pc.sort_indices(table, [(key, "ascending") for key in table.column_names])
    return originals[order.to_numpy()]


def _with_made_up(ids: pa.Array) -> pd.Index:
    """A post without an id is `post 7`, by its number."""
    if ids.null_count:
        numbers = pa.array(np.arange(len(ids))).cast(TEXT)
        ids = pc.coalesce(ids, pc.utf8_replace_slice(numbers, 0, 0, "post "))
    return as_index(ids)
