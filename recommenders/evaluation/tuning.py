"""Grid search on validation links."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recommenders.base import Fitted, Recommender
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.accuracy import accuracy_by_user, judged_users
from recommenders.graph import Graph

# A later grid can change what is best in an earlier one, so each is searched once more.
_PASSES = 2


@dataclass(frozen=True, eq=False)
class Tuning:
    best: Recommender
    trials: pd.DataFrame
    """Each `recommender` tried, with its validation `ndcg`, best first. Empty with no choice."""


def tune(
    recommender: Recommender,
    train: Graph,
    validation: Graph,
    *,
    k: int = 10,
    seed: int = 0,
    recommend_followers: bool = False,
) -> Tuning:
    """Search the recommender's grids in turn for the best nDCG@k on the validation links.

    A parameter that was stated stays as it is. Of equally good settings, the earliest wins.
    """
    allowed = CandidateFilter.for_links(train, recommend_followers=recommend_followers)
    users = judged_users(validation, allowed, "validation")
    ndcg: dict[str, float] = {}

    def accuracy(candidate: Recommender) -> float:
        if str(candidate) not in ndcg:
            lists = Fitted.of(candidate, train, seed).top(k, allowed, users, seed)
            ndcg[str(candidate)] = accuracy_by_user(lists, validation, allowed)["ndcg"].mean()
        return ndcg[str(candidate)]

    best = recommender
    for grid in recommender.grids(train) * _PASSES:
        if keys := [key for key in grid if not _is_stated(recommender, key)]:
            combinations = itertools.product(*(grid[key] for key in keys))
            rivals = [changed(best, dict(zip(keys, each, strict=True))) for each in combinations]
            best = max([best, *rivals], key=accuracy)
    trials = pd.DataFrame({"recommender": list(ndcg), "ndcg": np.array(list(ndcg.values()))})
    return Tuning(best, trials.sort_values("ndcg", ascending=False, kind="stable"))


def trial_count(recommender: Recommender, graph: Graph) -> int:
    """How many settings one pass of `tune` tries. The second finds many of them tried."""
    sizes = (
        [len(grid[key]) for key in grid if not _is_stated(recommender, key)]
        for grid in recommender.grids(graph)
    )
    return sum(math.prod(each) for each in sizes if each)


def changed(recommender: Recommender, values: Mapping[str, Any]) -> Recommender:
    """The recommender with other parameters. A dotted key reaches into one that it holds."""
    parameters = dict(recommender)
    for key, value in values.items():
        outer, _, inner = key.partition(".")
        parameters[outer] = changed(parameters[outer], {inner: value}) if inner else value
    return type(recommender).model_validate(parameters)


def _is_stated(recommender: Recommender, key: str) -> bool:
    outer, _, inner = key.partition(".")
    if inner:
        return _is_stated(getattr(recommender, outer), inner)
    return key in recommender.model_fields_set
