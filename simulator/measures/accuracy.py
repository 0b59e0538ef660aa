"""How well the lists foresee the real future."""

from typing import TYPE_CHECKING, ClassVar

import pandas as pd

from recommenders import Graph, Links
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.accuracy import accuracy_by_user, undisclosed
from simulator.diffusion.spread import share
from simulator.history import RECOMMENDED
from simulator.measures.collector import Collector, Measure, Row

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState


class Accuracy(Collector):
    """How well the lists foresee the links that users really made later."""

    name = "accuracy"
    section = "Accuracy"
    place = 20
    measures: ClassVar = {
        "ndcg": Measure(
            "nDCG", "How near the top of the lists are the links that users really made later."
        ),
        "map": Measure(
            "MAP", "Mean average precision of the lists, against the same real later links."
        ),
        "future_found": Measure(
            "Real future found", "The share of the real later links that the network now has."
        ),
    }

    def collect(self, model: "ModelState") -> Row:
        accuracy = accuracy_of_audience(model)
        return {
            "ndcg": float(accuracy["ndcg"].mean()),
            "map": float(accuracy["map"].mean()),
            "future_found": model.reuse(self._future_found, model.graph),
        }

    def _future_found(self, model: "ModelState") -> float:
        future = model.reuse(self._future_links, model.future)
        return share(model.graph.has(future).sum(), len(future))

    def _future_links(self, model: "ModelState") -> Links:
        return model.future.links()


class CumulativeRecall(Collector):
    """How much of the real future the lists have led to. It is recorded only if listed."""

    name = "cumulative_recall"
    section = "Accuracy"
    place = 21
    is_default = False
    measures: ClassVar = {
        "cumulative_recall": Measure(
            "Cumulative recall",
            "The share of the real later links that users have accepted from a list so far.",
        )
    }

    def collect(self, model: "ModelState") -> Row:
        accepted = Links.joined([c.links for c in model.history if c.origin == RECOMMENDED])
        found = accepted[model.future.has(accepted)].distinct(model.graph.directed)
        return {"cumulative_recall": share(len(found), model.future.link_count)}


def accuracy_of_audience(model: "ModelState") -> pd.DataFrame:
    accuracy = model.reuse(_accuracy, model.lists, model.recommended_on)
    return accuracy[model.audience[accuracy.index]]


def _accuracy(model: "ModelState") -> pd.DataFrame:
    graph, followers = model.recommended_on, model.settings.recommend_followers
    allowed = CandidateFilter.for_links(graph, recommend_followers=followers)
    relevant = model.reuse(_undisclosed, model.future, graph.posts_so_far)
    return accuracy_by_user(model.lists, relevant, allowed)


def _undisclosed(model: "ModelState") -> Graph:
    if model.dataset.concealed is not None:
        # The posts so far leave out whatever would disclose a link.
        return model.future
    return undisclosed(model.future, model.recommended_on)
