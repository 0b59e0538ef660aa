"""Several recommenders side by side: accuracy, what they do to the structure, and time."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommenders.base import (
    RECOMMENDERS,
    Context,
    Fitted,
    Recommender,
    Reranker,
    pool_size,
    reranked,
)
from recommenders.candidates import CandidateFilter
from recommenders.components.family import plugins_in
from recommenders.evaluation.accuracy import accuracy_by_user, judged_users
from recommenders.evaluation.frontier import Frontier
from recommenders.evaluation.lists import measure_lists
from recommenders.evaluation.significance import against_best, confidence_interval
from recommenders.evaluation.tuning import Tuning
from recommenders.graph import Graph
from recommenders.links import Links
from recommenders.lists import Lists
from recommenders.posts import Corpus, PostsSoFar
from recommenders.rerankers.weak_ties import NoReranker
from recommenders.structure.communities import Communities
from recommenders.structure.measures import measure_structure

ORIGINAL = "original"
ACCURACY = ["ndcg", "map", "precision", "recall"]


@dataclass(frozen=True, eq=False)
class Evaluation:
    table: pd.DataFrame
    """A row for each recommender and reranker, best first, then one for the `original` network."""
    by_user: pd.DataFrame
    """The accuracy of each row for each judged user."""
    k: int
    importances: dict[str, pd.Series]
    """For each recommender that learns from features, each one's share of what it learned."""
    tunings: list[Tuning] = field(default_factory=list)
    frontier: Frontier | None = None


class Conditions(NamedTuple):
    k: int
    seed: int
    recommend_followers: bool


class Listing:
    """A recommender, fitted once, and its lists under any reranker."""

    def __init__(
        self,
        recommender: Recommender,
        graph: Graph,
        communities: Communities,
        conditions: Conditions,
    ) -> None:
        self._k, self._seed, followers = conditions
        self._communities = communities
        self.allowed = CandidateFilter.for_links(graph, recommend_followers=followers)
        self.fitted = Fitted.of(recommender, graph, self._seed)
        # The structure is measured with every link of every list.
        self._context = Context(self.fitted, self.allowed, followers, lambda lists: lists.filled)

    def pool(self, size: int) -> Lists:
        return self.fitted.top(size, self.allowed, seed=self._seed)

    def rerank(self, reranker: Reranker, pool: Lists) -> Lists:
        return reranked(reranker, self._context, pool, self._k, self._communities, self._seed)


def compare(
    graph: Graph,
    future: Graph,
    recommenders: Sequence[Recommender],
    *,
    rerankers: Sequence[Reranker] = (),
    communities: Communities | None = None,
    k: int = 10,
    seed: int = 0,
    recommend_followers: bool = False,
    progress: Callable[[str], object] = lambda doing: None,
) -> Evaluation:
    """Fit each recommender on `graph` and judge it by `future`, alone and with each reranker."""
    allowed = CandidateFilter.for_links(graph, recommend_followers=recommend_followers)
    users = graph.labels[judged_users(future, allowed, "test")]
    communities = communities or Communities.detect(graph, seed)
    setup = graph, communities, Conditions(k, seed, recommend_followers)
    rerankers = list({str(each): each for each in [NoReranker(), *rerankers]}.values())
    for reranker in rerankers:
        reranker.check(communities)

    rows, accuracies, importances = [], [], {}
    for label, recommender in {str(each): each for each in recommenders}.items():
        progress(f"Evaluating {label}")
        _load_kernels(recommender, rerankers)
        for reranker, lists, seconds, importance in _timed(recommender, rerankers, *setup):
            names = {"recommender": label, "reranker": str(reranker)}
            accuracy = accuracy_by_user(lists, future, allowed)
            accuracies.append(
                pd.DataFrame({**names, "user": users, **accuracy.reset_index(drop=True)})
            )
            structure = measure_structure(graph.with_links(lists.links()), communities)
            contents = measure_lists(lists, graph, communities, graph.linked)
            rows.append({**names, **accuracy.mean(), **structure, "seconds": seconds, **contents})
            if importance is not None:
                importances[label] = importance

    table = pd.DataFrame(rows)
    table["p_value"] = against_best(np.array([accuracy["ndcg"] for accuracy in accuracies]))
    for measure in ACCURACY:
        table[[f"{measure}_low", f"{measure}_high"]] = [
            confidence_interval(accuracy[measure].to_numpy()) for accuracy in accuracies
        ]
    original = {"recommender": ORIGINAL, **measure_structure(graph, communities)}
    best_first = table.sort_values("ndcg", ascending=False, kind="stable")
    table = pd.concat([best_first, pd.DataFrame([original])], ignore_index=True)
    return Evaluation(table, pd.concat(accuracies, ignore_index=True), k, importances)


def _timed(
    recommender: Recommender,
    rerankers: Sequence[Reranker],
    graph: Graph,
    communities: Communities,
    conditions: Conditions,
) -> Iterator[tuple[Reranker, Lists, float, pd.Series | None]]:
    """Each reranker's lists, and the seconds that they took with the fit that they share."""
    start = time.perf_counter()
    # A copy without the cached transposes, so that every recommender pays for its own.
    listing = Listing(recommender, replace(graph), communities, conditions)
    fitting = time.perf_counter() - start
    for reranker in rerankers:
        start = time.perf_counter()
        lists = listing.rerank(reranker, listing.pool(pool_size(reranker, conditions.k)))
        seconds = fitting + time.perf_counter() - start
        yield reranker, lists, seconds, listing.fitted.scores.importance()


def _load_kernels(recommender: Recommender, rerankers: Sequence[Reranker]) -> None:
    """Run the built-in parts on a toy network, so that compiling is not timed as their work."""
    users = np.arange(18) // 2
    ring = Graph.from_links(pd.RangeIndex(9), Links(users, (users + np.tile([1, 2], 9)) % 9))
    if "posts" in recommender.needs:
        ring = replace(ring, posts_so_far=PostsSoFar(Corpus.empty(9), np.empty(0, bool), np.inf))
    if type(recommender) in RECOMMENDERS.built_in.values():
        toy = ring, Communities.given(np.arange(9) % 2), Conditions(1, 0, False)
        built_in = [each for each in rerankers if not (each.needs or any(plugins_in(each)))]
        list(_timed(type(recommender)(), built_in, *toy))
