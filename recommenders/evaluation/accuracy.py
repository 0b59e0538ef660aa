"""How well lists predict held-out links."""

import numpy as np
import pandas as pd

from recommenders.candidates import CandidateFilter
from recommenders.components.errors import InputError
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array
from recommenders.lists import Lists, discounts


def accuracy_by_user(lists: Lists, future: Graph, allowed: CandidateFilter) -> pd.DataFrame:
    """nDCG, average precision (`map`), precision and recall at the lists' size.

    Relevant to a user are its `future` links that it could be recommended today. Each user with
    at least one has a row, under its index; an empty list scores 0.
    """
    relevant = relevant_counts(future, allowed)
    users = np.flatnonzero(relevant)
    relevant = relevant[users]

    hits = np.zeros(lists.candidates.shape, bool)
    hits[lists.filled] = future.has(lists.links())
    hits = hits[users]
    size = lists.candidates.shape[1]
    gains = discounts(size)
    found = hits.sum(axis=1)
    precision_at_hits = hits * hits.cumsum(axis=1) / np.arange(1, size + 1)
    columns = {
        "ndcg": (hits * gains).sum(axis=1) / gains.cumsum()[np.minimum(relevant, size) - 1],
        "map": precision_at_hits.sum(axis=1) / relevant,
        "precision": found / size,
        "recall": found / relevant,
    }
    return pd.DataFrame(columns, index=users)


def undisclosed(future: Graph, graph: Graph) -> Graph:
    """The future without the links that the posts so far give away, by a repost or a mention."""
    if graph.posts is None or not future.link_count:
        return future
    return future.without_links(graph.posts.interactions())


def judged_users(future: Graph, allowed: CandidateFilter, kind: str) -> Array:
    """The users with a relevant link. There must be one; `kind` names the links if not."""
    users = np.flatnonzero(relevant_counts(future, allowed))
    if not future.link_count:
        raise InputError(f"there are no {kind} links to judge by among the users of the start.")
    if not len(users):
        raise InputError(
            f"none of the {future.link_count:,} {kind} links could be recommended: each joins two "
            "users who are linked already, or has a user with no earlier link."
        )
    return users


def relevant_counts(future: Graph, allowed: CandidateFilter) -> Array:
    """For each user, how many of its future links it could be recommended today."""
    held_out = future.links(both_ways=True)
    return np.bincount(held_out.sources[allowed.allows(held_out)], minlength=future.user_count)
