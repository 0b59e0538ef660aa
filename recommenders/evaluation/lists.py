"""What lists hold, beyond their accuracy."""

import math

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.compiled import (
    Array,
    Rows,
    as_input,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.lists import Lists
from recommenders.structure.communities import Communities
from recommenders.structure.gini import gini

LIST_MEASURES = (
    "coverage",
    "recommended_gini",
    "top_accounts_share",
    "long_tail_novelty",
    "unexpectedness",
    "list_diversity",
    "without_list",
)
TOP_ACCOUNTS = 0.01


def measure_lists(
    lists: Lists, graph: Graph, communities: Communities, audience: Array
) -> dict[str, float]:
    """For lists that were made on `graph`, for the users in the mask `audience`."""
    values = dict.fromkeys(LIST_MEASURES, math.nan)
    values["without_list"] = mean(lists.candidates[audience, 0] < 0)
    if not (lists.candidates[:, 0] >= 0).any():
        return values
    shown = times_shown(lists)[graph.linked]
    total = shown.sum()
    followers = graph.degrees("in")[graph.linked]
    values |= {
        "coverage": mean(shown > 0),
        "recommended_gini": gini(shown),
        "top_accounts_share": float((shown * _among_top(followers)).sum() / total),
        "long_tail_novelty": float(1 - shown @ followers / total / graph.present.sum()),
    }
    if np.count_nonzero(np.bincount(communities.of_user[graph.linked])) > 1:
        by_user = np.full((2, graph.user_count), np.nan)
        parts = rows_of(graph.follows), communities.of_user, communities.count
        in_parallel(_compare_communities, as_input(lists.candidates), *parts, by_user)
        values["unexpectedness"], values["list_diversity"] = map(mean, by_user)
    return values


def times_shown(lists: Lists) -> Array:
    """For each user, on how many lists it is."""
    return np.bincount(lists.candidates.ravel() + 1, minlength=len(lists.candidates) + 1)[1:]


def mean(values: Array) -> float:
    """Of those that are not NaN. NaN if there is none."""
    values = values[~np.isnan(values)]
    return float(values.mean()) if len(values) else math.nan


def _among_top(followers: Array) -> Array:
    """1 for the accounts with the most followers. Those at the limit share the last places."""
    count = math.ceil(round(TOP_ACCOUNTS * len(followers), 6))
    limit = np.partition(followers, -count)[-count]
    above, at_limit = followers > limit, followers == limit
    return above + at_limit * ((count - above.sum()) / at_limit.sum())


@kernel
def _compare_communities(
    candidates: Array,
    follows: Rows,
    community: Array,
    count: int,
    out: Array,
    part: int,
    parts: int,
) -> None:
    """For each user, the share of pairs that are in different communities.

    Row 0 of `out` pairs a candidate with a followee, and row 1 with another candidate.
    """
    followed, listed = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for user in share_of(len(candidates), part, parts):
        if candidates[user, 0] < 0:
            continue
        followees = follows.items[follows.starts[user] : follows.starts[user + 1]]
        for followee in followees:
            followed[community[followee]] += 1
        size = like_followee = like_candidate = 0
        for candidate in candidates[user]:
            if candidate >= 0:
                like_followee += followed[community[candidate]]
                like_candidate += listed[community[candidate]]
                listed[community[candidate]] += 1
                size += 1
        if len(followees):
            out[0, user] = 1 - like_followee / (size * len(followees))
        if size > 1:
            out[1, user] = 1 - 2 * like_candidate / (size * (size - 1))
        for followee in followees:
            followed[community[followee]] = 0
        for place in range(size):
            listed[community[candidates[user, place]]] = 0
