"""What users read."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from recommenders.evaluation.lists import mean
from recommenders.kernels.compiled import Array
from simulator.measures.collector import Collector, Measure, Row

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState


class Readers(Collector):
    """What one user reads, as a mean over users, so that the heaviest readers do not decide it."""

    name = "readers"
    section = "What a reader reads"
    place = 5
    depends_on = ("spread", "graph")
    measures: ClassVar = {
        "reader_novelty": Measure(
            "A reader's novelty",
            "The share of the hashtags that a user receives which it does not know. A mean over "
            "users who know any.",
        ),
        "reader_entropy": Measure(
            "A reader's entropy",
            "How varied the hashtags that a user receives are, in bits. A mean over linked users.",
        ),
        "reader_hashtags": Measure(
            "A reader's hashtags",
            "How many different hashtags a user receives. A mean over users with links.",
        ),
    }

    def collect(self, model: "ModelState") -> Row:
        return {name: mean(values) for name, values in reading_by_user(model).items()}


def reading_by_user(model: "ModelState") -> Mapping[str, Array]:
    if model.spread is None:
        return dict.fromkeys(Readers.measures, np.full(model.graph.user_count, np.nan))
    # An agent may have left since it read.
    present, values = model.graph.present, model.spread.by_reader
    return {name: np.where(present, values[name], np.nan) for name in values}


class Reading(Collector):
    """How novel and diverse the hashtags that reach users are, over all receptions together."""

    name = "reading"
    section = "Novelty and diversity"
    place = 40
    depends_on = ("spread",)
    measures: ClassVar = {
        "novelty": Measure(
            "Pooled novelty",
            "The share of all receptions whose hashtag is new. Heavy readers weigh most.",
        ),
        "novelty_authors": Measure(
            "Novelty for authors", "The same, among readers who know any hashtag."
        ),
        "diversity": Measure(
            "Diversity by users", "How evenly hashtags share the users whom they reach."
        ),
        "diversity_receptions": Measure(
            "Diversity by receptions", "How evenly hashtags share all receptions."
        ),
        "diversity_authors": Measure(
            "Diversity by authors",
            "How evenly the authors of the step's posts share all receptions.",
        ),
        "reposts_carried": Measure(
            "Reposts carried", "The share of real reposts whose reposter the post reaches."
        ),
        "receptions": Measure("Receptions", "One for each reader, post and hashtag on it."),
    }

    def collect(self, model: "ModelState") -> Row:
        row = dict.fromkeys(self.measures, math.nan)
        if model.spread is None:
            return row
        return row | model.spread.measures() | {"reposts_carried": model.spread.reposts_carried()}
