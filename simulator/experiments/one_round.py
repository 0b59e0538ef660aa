"""A frontier for `evaluate`: one round of lists, all of them accepted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from recommenders import Communities, Graph, Links, Lists, Recommender
from recommenders.base import pool_size
from recommenders.evaluation.accuracy import accuracy_by_user
from recommenders.evaluation.comparison import Conditions, Listing
from recommenders.evaluation.dial import Dial
from recommenders.evaluation.frontier import JUDGED, MEASURES, TEST, Frontier
from recommenders.evaluation.frontier_search import Setting, as_trials, needed
from recommenders.kernels.compiled import Array
from recommenders.structure.measures import measure_structure
from simulator.data.dataset import Dataset
from simulator.diffusion.schedule import Attention, Publication
from simulator.diffusion.spread import Spread
from simulator.measures.judged import reading


@dataclass(frozen=True, eq=False)
class Split:
    """A starting network, and the links that judge lists on it."""

    dataset: Dataset
    future: Graph
    communities: Communities
    """As `future`, among the users who are present."""

    @property
    def graph(self) -> Graph:
        return self.dataset.graph.among_present

    @cached_property
    def publication(self) -> Publication | None:
        """The posts that no reranker has seen or, where there are none, all."""
        if self.dataset.corpus is None:
            return None
        later = ~self.dataset.known_posts
        is_cut, every = np.isfinite(self.dataset.posts_until) and later.any(), np.ones_like(later)
        return Publication(later if is_cut else every, every)

    def measure(self, links: Links, readers: Array) -> dict[str, float]:
        """With these links added. Those who are present come first, so their numbers hold."""
        whole, corpus, spread = self.dataset.graph.with_links(links), self.dataset.corpus, None
        if corpus is not None and self.publication is not None:
            groups = np.full(whole.user_count, -1, np.int8)
            spread = Spread(whole, corpus, self.publication, corpus.reposters, Attention(), groups)
        among = np.isin(np.arange(whole.user_count), readers)
        row = measure_structure(whole.among_present, self.communities) | reading(spread, among)
        return {name: row[name] for name in MEASURES}

    def judge(self, lists: Lists, listing: Listing, judged_on: str) -> dict[str, float]:
        accuracy = accuracy_by_user(lists, self.future, listing.allowed)["ndcg"]
        links, judged = lists.links(), accuracy.index.to_numpy()
        row = {"ndcg": accuracy.mean(), **self.measure(links, np.arange(self.graph.user_count))}
        if judged_on == TEST:
            theirs = self.measure(links[np.isin(links.sources, judged)], judged)
            row |= {name + JUDGED: value for name, value in theirs.items()}
        return row


def trace_frontier(
    splits: Mapping[str, Split],
    recommenders: Sequence[Recommender],
    dials: Sequence[Dial],
    conditions: Conditions,
    ship_loss: float,
    progress: Callable[[str], object],
) -> Frontier:
    """`splits` has one for the validation links and one for the test links."""
    rows: list[dict[str, object]] = []
    for base, recommender in {str(each): each for each in recommenders}.items():
        done: set[Setting] = set()
        fitted_for = None
        while True:
            settings = needed(Frontier(as_trials(rows), ship_loss), base, dials)
            if not (new := [each for each in settings if each not in done]):
                break
            for setting in new:
                split, reranker = splits[setting.judged_on], setting.reranker
                progress(f"Frontier on {setting.judged_on} links: {base} + {reranker}")
                if fitted_for != setting.judged_on:
                    listing = Listing(recommender, split.graph, split.communities, conditions)
                    fitted_for, pool = setting.judged_on, cache(listing.pool)
                lists = listing.rerank(reranker, pool(pool_size(reranker, conditions.k)))
                measures = split.judge(lists, listing, setting.judged_on)
                rows.append({"base": base, **setting.columns, "replicate": 0, **measures})
            done.update(new)
    return Frontier(as_trials(rows), ship_loss)
