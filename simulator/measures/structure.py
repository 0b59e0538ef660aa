"""The shape of the network."""

from typing import TYPE_CHECKING, ClassVar

from recommenders.structure.gini import gini
from recommenders.structure.measures import measure_structure
from simulator.measures.collector import Collector, Measure, Row

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState


class Structure(Collector):
    """How many ties are weak, and how unequally links are shared."""

    name = "structure"
    section = "Structure"
    place = 30
    depends_on = ("graph", "communities")
    measures: ClassVar = {
        "clustering_complement": Measure(
            "Clustering complement",
            "The share of friend-of-a-friend paths that no link closes. Higher is more open.",
        ),
        "modularity_complement": Measure(
            "Modularity complement",
            "0 when all links stay inside communities, ½ when they ignore them.",
        ),
        "community_gini_complement": Measure(
            "Community Gini complement",
            "How evenly links spread over all pairs of communities. Higher is more even.",
        ),
        "in_degree_gini": Measure(
            "Inequality of followers",
            "0 when all users have as many followers, 1 when one has all.",
        ),
        "out_degree_gini": Measure(
            "Inequality of followees", "The same, for how many others each user follows."
        ),
    }

    def collect(self, model: "ModelState") -> Row:
        return {
            **measure_structure(model.graph, model.communities),
            "in_degree_gini": gini(model.graph.degrees("in")[model.graph.present]),
            "out_degree_gini": gini(model.graph.degrees("out")[model.graph.present]),
        }
