"""How many links there are, and how they came and went."""

import math
from typing import TYPE_CHECKING, ClassVar

from recommenders.evaluation.lists import mean
from recommenders.structure.mixing import embeddedness
from simulator.diffusion.spread import share
from simulator.history import RECOMMENDED
from simulator.measures.collector import Collector, Measure, Row

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState


class Growth(Collector):
    """How many links there are, and how they came and went."""

    name = "growth"
    section = "Growth"
    place = 10
    measures: ClassVar = {
        "links": Measure("Links", "Links in the network after the step."),
        "shown": Measure("Links shown", "Recommendations on all the step's lists."),
        "accepted": Measure("Links accepted", "New links that came from the step's lists."),
        "acceptance_rate": Measure(
            "Acceptance rate", "The share of shown links that were accepted."
        ),
        "weak_tie_share": Measure(
            "Weak ties accepted", "The share of accepted links that join two communities."
        ),
        "embeddedness": Measure(
            "Embeddedness of new links",
            "Of the other neighbours that a new link's ends had, the share that both had.",
        ),
        "organic": Measure("Organic links", "New links that formed without the recommender."),
        "unfollowed": Measure("Links dropped", "Links that went at the step."),
        "added": Measure("Links added", "All new links so far, whether or not they stayed."),
        "linked_users": Measure("Users with links", "Users who follow or are followed."),
    }

    def collect(self, model: "ModelState") -> Row:
        step, history, community = model.steps, model.history, model.communities.of_user
        accepted, shown = history.of(step, RECOMMENDED), int(model.lists.filled.sum())
        new = history.added(range(step, step + 1))
        crossing = community[accepted.sources] != community[accepted.targets]
        return {
            "links": model.graph.link_count,
            "shown": shown,
            "accepted": len(accepted),
            "acceptance_rate": share(model.accepted.sum(), shown),
            "weak_tie_share": share(crossing.sum(), len(accepted)),
            "embeddedness": mean(embeddedness(model.recommended_on, new)) if len(new) else math.nan,
            "organic": len(new) - len(accepted),
            "unfollowed": len(history.removed(range(step, step + 1))),
            "added": history.added_count,
            "linked_users": int(model.graph.linked.sum()),
        }
