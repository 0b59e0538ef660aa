"""What the lists hold, beyond their accuracy."""

from typing import TYPE_CHECKING, ClassVar

from recommenders.evaluation.lists import measure_lists
from simulator.measures.collector import Collector, Measure, Row

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState


class ListContents(Collector):
    """Who is recommended, and how unlike each other and the user's followees they are."""

    name = "lists"
    section = "The lists"
    place = 25
    measures: ClassVar = {
        "coverage": Measure("Coverage", "The share of users with links who are on any list."),
        "recommended_gini": Measure(
            "Inequality of being recommended",
            "0 when all users with links are on as many lists, 1 when only one is on any.",
        ),
        "top_accounts_share": Measure(
            "Share of the top 1%", "The share of places that go to the 1% with the most followers."
        ),
        "long_tail_novelty": Measure(
            "Long-tail novelty", "The share of users who do not follow a recommended account."
        ),
        "unexpectedness": Measure(
            "Unexpectedness",
            "The chance that a candidate is of another community than one of the user's followees.",
        ),
        "list_diversity": Measure(
            "Diversity within a list",
            "The chance that two candidates on a list are of different communities.",
        ),
        "without_list": Measure(
            "Users without a list", "Of those who were there for a list, the share who got none."
        ),
    }

    def collect(self, model: "ModelState") -> Row:
        return measure_lists(model.lists, model.recommended_on, model.communities, model.audience)
