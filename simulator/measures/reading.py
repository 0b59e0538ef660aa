"""What users read."""

import math
from typing import TYPE_CHECKING, ClassVar

from simulator.measures.collector import Collector, Measure, Row

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState


class Reading(Collector):
    """How novel and diverse the hashtags that reach users are."""

    name = "reading"
    section = "Novelty and diversity"
    place = 40
    depends_on = ("spread",)
    measures: ClassVar = {
        "novelty": Measure(
            "Novelty", "The share of received hashtags that the reader has not used itself."
        ),
        "novelty_authors": Measure(
            "Novelty for authors", "The same, among readers who have used any hashtag."
        ),
        "diversity": Measure(
            "Diversity by users", "How evenly hashtags share the users whom they reach."
        ),
        "diversity_receptions": Measure(
            "Diversity by receptions", "How evenly hashtags share all receptions."
        ),
        "receptions": Measure("Receptions", "One for each reader, post and hashtag on it."),
    }

    def collect(self, model: "ModelState") -> Row:
        return model.spread.measures() if model.spread else dict.fromkeys(self.measures, math.nan)
