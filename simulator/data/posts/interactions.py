"""From the rows of a posts table to a Corpus, and to the links that reposts and mentions make."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from recommenders import Links
from recommenders.kernels.compiled import Array
from recommenders.posts import Corpus, incidence
from simulator.data.posts.reposts import Lineage, signatures, trace
from simulator.data.posts.rows import Posts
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
    corpus = Corpus(
        _with_made_up(lineage.ids.take(originals)),
        authors[originals],
        None if posts.times is None else lineage.times[originals],
        as_index(hashtags.filter(used)),
        post_tags[originals],
        incidence(number[original_of[reposts]], authors[reposts], (len(originals), user_count)),
    )

    mentioning = lineage.of_row[posts.mentions.rows]
    own = is_original[mentioning]
    mentions = incidence(mentioning[own], mentioned[own], (count, user_count)).tocoo()
    events = np.append(reposts, mentions.row)
    targets = np.append(authors[original_of[reposts]], mentions.col).astype(np.int32)
    links = Links(
        authors[events], targets, None, None if posts.times is None else lineage.times[events]
    )

    table, when = posts.table, "no times" if posts.times is None else span(posts.times)
    table.note(
        f"{len(corpus):,} posts with {len(corpus.hashtags):,} hashtags, {len(reposts):,} reposts "
        f"and {mentions.nnz:,} mentions; {when}."
    )
    table.count(len(table) - lineage.present.sum(), "repeats of a post, counted once")
    table.count((~lineage.present[originals]).sum(), "missing originals, rebuilt from reposts")
    table.count((~is_original & ~is_known).sum(), "reposts of an unknown post and author, dropped")
    return corpus, links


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
